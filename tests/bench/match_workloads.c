#include "tests/bench/match_workloads.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/random.h"

#define SHORTEST_WORD 6

struct bytes english_text(void)
{
    return read_file("/usr/share/dictd/gcide.dict.dz");
}

struct bytes genome_bases(void)
{
    struct bytes file = read_file(EXAMPLE_GENOME);
    size_t kept = 0;

    for (size_t i = strcspn(bytes_text(&file), "\n"); i < file.size; i++)
        if (isalpha(file.data[i]))
            file.data[kept++] = file.data[i];
    file.size = kept;
    return file;
}

void store_repeated(struct server *server, const char *type, const struct bytes *text, unsigned times)
{
    char file_path[300], route[64];

    snprintf(file_path, sizeof file_path, "%s/corpus", server->folder);
    snprintf(route, sizeof route, "/v1/datasets/corpus?type=%s", type);
    FILE *file = fopen(file_path, "we");
    EXPECT(file, "cannot write %s", file_path);
    for (unsigned i = 0; i < times; i++)
        EXPECT(fwrite(text->data, 1, text->size, file) == text->size, "cannot write %s", file_path);
    EXPECT(fclose(file) == 0, "cannot write %s", file_path);
    struct http_response response =
        BENCH_SEND(server, .method = "PUT", .path = route, .file = file_path, .timeout_seconds = 1800);
    http_response_free(&response);
    unlink(file_path);
}

static void add_if_new(json_t *list, json_t *seen, const uint8_t *letters, size_t length)
{
    if (json_object_getn(seen, (const char *)letters, length))
        return;
    json_object_setn_new(seen, (const char *)letters, length, json_true());
    json_array_append_new(list, json_stringn((const char *)letters, length));
}

/* Adds the word that starts at `start`, if one does and it is long enough. */
static void add_word(json_t *list, json_t *seen, const struct bytes *text, size_t start)
{
    size_t end = start;

    if (start && isalpha(text->data[start - 1]))
        return;
    while (end < text->size && isalpha(text->data[end]))
        end++;
    if (end - start >= SHORTEST_WORD)
        add_if_new(list, seen, text->data + start, end - start);
}

json_t *draw_words(const struct bytes *text, size_t count, bool is_by_frequency)
{
    json_t *words = json_array(), *vocabulary = json_array(), *seen = json_object();
    struct random random = { count };

    for (size_t start = 0; !is_by_frequency && start < text->size / 4; start++)
        add_word(vocabulary, seen, text, start);
    json_object_clear(seen);
    while (json_array_size(words) < count) {
        if (is_by_frequency) {
            add_word(words, seen, text, random_next(&random) % text->size);
            continue;
        }
        const json_t *word = json_array_get(vocabulary, random_next(&random) % json_array_size(vocabulary));
        add_if_new(words, seen, (const uint8_t *)json_string_value(word), json_string_length(word));
    }
    json_decref(vocabulary);
    json_decref(seen);
    return words;
}

json_t *draw_20_mers(const struct bytes *bases, size_t count)
{
    json_t *list = json_array(), *seen = json_object();
    struct random random = { count };

    while (json_array_size(list) < count)
        add_if_new(list, seen, bases->data + random_next(&random) % (bases->size - 20), 20);
    json_decref(seen);
    return list;
}

struct match_request match_request_create(struct server *server, const char *field, json_t *patterns, json_t *options)
{
    json_t *fields = json_pack("{s{ss}so}", field, "dataset", "corpus", "patterns", patterns);

    if (options)
        json_object_update_new(fields, options);
    const struct match_request request = { server, json_dumps(fields, JSON_COMPACT), NULL };
    json_decref(fields);
    return request;
}

double match_request_run(void *context)
{
    struct match_request *request = context;
    struct http_response response = BENCH_SEND(request->server, .path = "/v1/match", .body = request->body);
    const double seconds = response.seconds;

    json_decref(request->answer);
    request->answer = json_incref(http_json(&response));
    http_response_free(&response);
    return seconds;
}

uint64_t match_request_count(const struct match_request *request, size_t pattern)
{
    const json_t *count =
        json_object_get(json_array_get(json_object_get(request->answer, "results"), pattern), "count");

    EXPECT(json_is_integer(count), "the answer has no count for pattern %zu", pattern);
    return json_integer_value(count);
}

void match_request_free(struct match_request *request)
{
    free(request->body);
    json_decref(request->answer);
}
