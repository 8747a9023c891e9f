#include "tests/support/clients.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

void expect_results(struct http_response response, const char *wanted)
{
    json_t *answer = expect_json(response, 200), *expected = json_loads(wanted, 0, NULL);
    const json_t *results = json_object_get(answer, "results");

    EXPECT(json_equal(results, expected), "the results are %.700s, not %.200s", json_dumps(results, JSON_COMPACT),
           wanted);
    json_decref(answer);
    json_decref(expected);
}

void expect_served(struct server *server)
{
    expect_results(HTTP(server, .path = SMALL_PATH, .body = SMALL_JOB), "[4,6]");
}

void raw_printf(int connection, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    EXPECT(length >= 0, "out of memory");
    raw_send(connection, text, (size_t)length);
    free(text);
}

int raw_post(const struct server *server, const char *path, const char *body)
{
    const int connection = raw_connect(server);

    raw_printf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s", path, strlen(body),
               body);
    return connection;
}

void raw_expect_closed(int connection)
{
    char byte;
    const ssize_t size = recv(connection, &byte, 1, 0);

    EXPECT(size == 0 || (size < 0 && errno == ECONNRESET), "the connection is still open");
    close(connection);
}

const char *folder_file(const char *folder, const char *name, const void *data, size_t size)
{
    static char paths[4][512];
    static size_t calls;
    char *path = paths[calls++ % COUNT_OF(paths)];

    snprintf(path, sizeof paths[0], "%s/%s", folder, name);
    FILE *file = fopen(path, "we");
    EXPECT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write %s", path);
    return path;
}

void append_repeated(struct bytes *out, const char *unit, size_t count)
{
    const size_t length = strlen(unit);

    for (size_t i = 0; i < count; i++)
        bytes_append(out, unit, length);
}

void append_gzip(struct bytes *out, const struct bytes *plain)
{
    z_stream stream = { .next_in = plain->data, .avail_in = (uInt)plain->size };

    EXPECT(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK,
           "cannot start zlib");
    stream.avail_out = (uInt)deflateBound(&stream, plain->size);
    stream.next_out = bytes_extend(out, stream.avail_out);
    EXPECT(deflate(&stream, Z_FINISH) == Z_STREAM_END, "cannot zip");
    out->size -= stream.avail_out;
    deflateEnd(&stream);
}

const char *zipped_file(const struct server *server, const char *name, const char *unit, size_t count, size_t members)
{
    struct bytes plain = { 0 }, member = { 0 }, file = { 0 };

    append_repeated(&plain, unit, count);
    append_gzip(&member, &plain);
    for (size_t i = 0; i < members; i++)
        bytes_append(&file, member.data, member.size);
    const char *path = folder_file(server->folder, name, file.data, file.size);
    bytes_free(&plain);
    bytes_free(&member);
    bytes_free(&file);
    return path;
}

void expect_no_start(const struct server_options *options, const char *words)
{
    struct bytes output = server_refusal(options);

    EXPECT(strstr(bytes_text(&output), words), "wanted \"%s\" in: %s", words, bytes_text(&output));
    bytes_free(&output);
}
