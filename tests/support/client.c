/* The client half of tests/support/server.h. */
#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/recording.h"

#define DEFAULT_TIMEOUT_SECONDS 300

static pthread_key_t handle_key;

#ifdef __SANITIZE_THREAD__
/* libcurl draws a form's boundary from OpenSSL, whose lock-free tables in version 3.5 the sanitizer cannot follow. This
 * holds for the tests' own process, and not for a server. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libcrypto.so\n";
}
#endif

static void drop_handle(void *handle)
{
    curl_easy_cleanup(handle);
}

static void prepare_curl(void)
{
    EXPECT(curl_global_init(CURL_GLOBAL_DEFAULT) == 0 && pthread_key_create(&handle_key, drop_handle) == 0,
           "cannot set libcurl up");
}

static CURL *thread_handle(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare_curl);
    if (!pthread_getspecific(handle_key))
        pthread_setspecific(handle_key, curl_easy_init());
    CURL *handle = pthread_getspecific(handle_key);
    curl_easy_reset(handle);
    return handle;
}

static size_t take_body(char *data, size_t size, size_t count, void *body)
{
    bytes_append(body, data, size * count);
    return size * count;
}

/* Each line is kept without its line break and with a NUL. A status line drops those of a 100 Continue. */
static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    struct bytes *headers = context;
    size_t length = size * count;

    while (length && (data[length - 1] == '\n' || data[length - 1] == '\r'))
        length--;
    if (length > 5 && memcmp(data, "HTTP/", 5) == 0)
        headers->size = 0;
    bytes_append(headers, data, length);
    bytes_append_byte(headers, 0);
    return size * count;
}

/* What libcurl borrows for the time of one request. */
struct transfer {
    CURL *handle;
    struct curl_slist *headers;
    curl_mime *form;
    FILE *file;
};

static void set_form(struct transfer *transfer, const struct form_part *parts)
{
    transfer->form = curl_mime_init(transfer->handle);
    for (; parts->name; parts++) {
        curl_mimepart *part = curl_mime_addpart(transfer->form);

        curl_mime_name(part, parts->name);
        EXPECT((parts->path ? curl_mime_filedata(part, parts->path)
                            : curl_mime_data(part, parts->value, CURL_ZERO_TERMINATED)) == CURLE_OK,
               "cannot read the form's %s", parts->name);
    }
    curl_easy_setopt(transfer->handle, CURLOPT_MIMEPOST, transfer->form);
}

static void set_body(struct transfer *transfer, const struct http_request *request)
{
    CURL *handle = transfer->handle;
    struct stat status;

    if (request->form) {
        set_form(transfer, request->form);
    } else if (request->file) {
        transfer->file = fopen(request->file, "re");
        EXPECT(transfer->file && fstat(fileno(transfer->file), &status) == 0, "cannot read %s", request->file);
        curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(handle, CURLOPT_READDATA, transfer->file);
        curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)(S_ISREG(status.st_mode) ? status.st_size : -1));
    } else if (request->body) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)(request->size ? request->size : strlen(request->body)));
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
    }
}

static void set_head(struct transfer *transfer, const struct server *server, const struct http_request *request,
                     const char *method)
{
    const char *key = request->key ? request->key : server->key;
    struct bytes text = { 0 };

    bytes_printf(&text, "%s%s", server->url, request->path);
    curl_easy_setopt(transfer->handle, CURLOPT_URL, bytes_text(&text));
    curl_easy_setopt(transfer->handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(transfer->handle, CURLOPT_PROXY, "");
    curl_easy_setopt(transfer->handle, CURLOPT_CUSTOMREQUEST, method);
    if (strcmp(method, "HEAD") == 0)
        curl_easy_setopt(transfer->handle, CURLOPT_NOBODY, 1L);
    if (server->certificate)
        curl_easy_setopt(transfer->handle, CURLOPT_CAINFO, server->certificate);
    for (size_t i = 0; request->headers && request->headers[i]; i++)
        transfer->headers = curl_slist_append(transfer->headers, request->headers[i]);
    if (key && *key) {
        text.size = 0;
        bytes_printf(&text, "Authorization: Bearer %s", key);
        transfer->headers = curl_slist_append(transfer->headers, bytes_text(&text));
    }
    curl_easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, transfer->headers);
    bytes_free(&text);
}

struct http_response http_send(struct server *server, const struct http_request *request)
{
    const char *method = request->method                                   ? request->method
                         : request->body || request->file || request->form ? "POST"
                                                                           : "GET";
    const double timeout = request->timeout_seconds > 0 ? request->timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
    struct transfer transfer = { .handle = thread_handle() };
    struct http_response response = { 0 };

    set_body(&transfer, request);
    set_head(&transfer, server, request, method);
    curl_easy_setopt(transfer.handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer.handle, CURLOPT_TIMEOUT_MS, (long)(timeout * 1000));
    curl_easy_setopt(transfer.handle, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(transfer.handle, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(transfer.handle, CURLOPT_WRITEDATA, &response.body);
    curl_easy_setopt(transfer.handle, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(transfer.handle, CURLOPT_HEADERDATA, &response.headers);

    const double started = clock_seconds();
    const CURLcode outcome = curl_easy_perform(transfer.handle);
    response.seconds = clock_seconds() - started;
    curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &response.status);
    curl_easy_reset(transfer.handle);
    curl_slist_free_all(transfer.headers);
    curl_mime_free(transfer.form);
    if (transfer.file)
        fclose(transfer.file);

    bytes_text(&response.body);
    if (response.status >= 200 && !server->skips_recording && (outcome == CURLE_OK || response.body.size))
        record_response(method, request, &response, outcome == CURLE_OK);
    if (outcome != CURLE_OK && !request->may_fail) {
        server_print_log(server);
        EXPECT(false, "%s %.200s: %s", method, request->path, curl_easy_strerror(outcome));
    }
    if (outcome != CURLE_OK)
        response.status = 0;
    return response;
}

void http_response_free(struct http_response *response)
{
    bytes_free(&response->body);
    bytes_free(&response->headers);
    json_decref(response->json);
    response->json = NULL;
}

const char *http_header(const struct http_response *response, const char *name)
{
    const size_t length = strlen(name);

    for (size_t at = 0; at < response->headers.size;) {
        const char *line = (const char *)response->headers.data + at;

        if (strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " ");
        at += strlen(line) + 1;
    }
    return NULL;
}

json_t *http_json(struct http_response *response)
{
    json_error_t flaw;

    if (!response->json) {
        response->json = json_loadb(bytes_text(&response->body), response->body.size, JSON_ALLOW_NUL, &flaw);
        EXPECT(response->json, "the body is not JSON (%s): %.300s", flaw.text, bytes_text(&response->body));
    }
    return response->json;
}

static void require_status(struct http_response *response, long status)
{
    EXPECT(response->status == status, "the status is %ld, not %ld: %.700s", response->status, status,
           bytes_text(&response->body));
}

void expect_status(struct http_response response, long status)
{
    require_status(&response, status);
    http_response_free(&response);
}

json_t *expect_json(struct http_response response, long status)
{
    require_status(&response, status);
    json_t *body = json_incref(http_json(&response));
    http_response_free(&response);
    return body;
}

void expect_problem(struct http_response response, long status, const char *code, const char *words)
{
    const char *type = http_header(&response, "Content-Type"), *found_code, *detail;
    int found_status;

    require_status(&response, status);
    EXPECT(type && strcmp(type, "application/problem+json") == 0 &&
               json_unpack(http_json(&response), "{si ss ss}", "status", &found_status, "code", &found_code, "detail",
                           &detail) == 0 &&
               found_status == status,
           "this is no problem document: %.700s", bytes_text(&response.body));
    EXPECT(strcmp(found_code, code) == 0 && (!words || strstr(detail, words)), "wanted %s with \"%s\", but got %.700s",
           code, words ? words : "", bytes_text(&response.body));
    http_response_free(&response);
}

json_t *http_post_json(struct server *server, const char *path, const json_t *fields)
{
    char *body = json_dumps(fields, JSON_COMPACT);

    EXPECT(body, "the request cannot be written as JSON");
    struct http_response response = HTTP(server, .path = path, .body = body);
    free(body);
    return expect_json(response, 200);
}

int raw_connect(const struct server *server)
{
    const struct sockaddr_in address = { .sin_family = AF_INET,
                                         .sin_port = htons((uint16_t)server->port),
                                         .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    const struct timeval timeout = { .tv_sec = DEFAULT_TIMEOUT_SECONDS };
    const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    EXPECT(connection >= 0 && connect(connection, (const struct sockaddr *)&address, sizeof address) == 0,
           "cannot connect: %s", strerror(errno));
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    return connection;
}

void raw_send(int connection, const void *data, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        const ssize_t count = send(connection, (const char *)data + sent, size - sent, MSG_NOSIGNAL);

        EXPECT(count > 0, "cannot send: %s", strerror(errno));
        sent += (size_t)count;
    }
}

/* Byte by byte, so that nothing of a later response is taken. */
static bool receive_head(int connection, struct bytes *headers)
{
    struct bytes line = { 0 };
    bool is_whole = false;

    for (char byte; !is_whole && recv(connection, &byte, 1, 0) == 1;) {
        bytes_append_byte(&line, (uint8_t)byte);
        if (byte == '\n') {
            is_whole = line.size <= 2;
            take_header((char *)line.data, 1, line.size, headers);
            line.size = 0;
        }
    }
    bytes_free(&line);
    return is_whole;
}

struct http_response raw_receive(struct server *server, int connection, const char *method, const char *path)
{
    struct http_response response = { 0 };

    if (receive_head(connection, &response.headers)) {
        const char *length = http_header(&response, "Content-Length");
        const size_t size = length ? strtoull(length, NULL, 10) : 0;

        if (!size || recv(connection, bytes_extend(&response.body, size), size, MSG_WAITALL) == (ssize_t)size)
            response.status = strtol(bytes_text(&response.headers) + strlen("HTTP/1.1"), NULL, 10);
    }
    bytes_text(&response.body);
    if (response.status >= 200 && method && !server->skips_recording)
        record_response(method, &(struct http_request){ .path = path }, &response,
                        !http_header(&response, "Transfer-Encoding"));
    return response;
}
