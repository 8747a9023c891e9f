#include "cli/alignctl/connection.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/progress.h"

#define CONNECT_SECONDS 10L
#define CLEANUP_SECONDS 10L
#define RESTART_PAUSE_SECONDS 2
#define MOST_REPLY_BYTES ((size_t)64 << 20) /* Results are streamed; this bounds what a wrong URL can cost. */

/* One attempt at a call. */
struct transfer {
    CURL *curl;
    const struct call *call;
    struct bytes reply;
    enum outcome output;
    bool has_printed;
    long status;
    curl_off_t retry_after;
    CURLcode code;
    char failure[CURL_ERROR_SIZE];
};

const char *text_member(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));

    return text ? text : "";
}

static enum outcome outcome_of_status(long status)
{
    if (status == 401 || status == 403)
        return OUTCOME_DENIED;
    return status >= 400 && status < 500 && status != 408 && status != 429 ? OUTCOME_BAD_INPUT : OUTCOME_UNAVAILABLE;
}

enum outcome report_problem(const json_t *problem)
{
    const long status = (long)json_integer_value(json_object_get(problem, "status"));
    const json_t *missing = json_object_get(problem, "missing");

    say_problem(text_member(problem, "pointer"), text_member(problem, "detail"),
                status == 401 ? " (alignctl takes the key from ALIGND_API_KEY)" : "");
    for (size_t i = 0; json_array_size(missing) > 1 && i < json_array_size(missing); i++)
        say("not found: %s", json_string_value(json_array_get(missing, i)));
    return outcome_of_status(status);
}

void report_warnings(const json_t *reply)
{
    const json_t *texts = json_object_get(reply, "warnings");
    struct warnings warnings = { 0 };

    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));

        if (text) {
            bytes_append(&warnings.texts, text, strlen(text) + 1);
            warnings.count++;
        }
    }
    warn_of_all(&warnings);
    warnings_free(&warnings);
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;

    size *= count;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    if (transfer->call->prints_reply && transfer->status == 200) {
        transfer->has_printed = true;
        transfer->output = write_output(data, size);
        return transfer->output == OUTCOME_OK ? size : 0;
    }
    bytes_append(&transfer->reply, data, size);
    return transfer->reply.failed || transfer->reply.size > MOST_REPLY_BYTES ? 0 : size;
}

static size_t receive_header(char *line, size_t size, size_t count, void *unused)
{
    static const char name[] = "Alignd-Warning: ";
    const size_t length = size * count;

    (void)unused;
    if (length > sizeof name && strncasecmp(line, name, strlen(name)) == 0)
        warn("%.*s", (int)(length - strlen(name) - (line[length - 2] == '\r' ? 2 : 1)), line + strlen(name));
    return length;
}

/* Returns whether to give up. */
static int watch(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send, curl_off_t sent)
{
    const struct call *call = ((struct transfer *)context)->call;

    (void)to_receive, (void)received;
    if (to_send > 0)
        progress_show("sending", (double)sent / (double)to_send);
    /* A form that is all sent becomes a job, and only the reply says which one to cancel. */
    if (call->is_cleanup || (call->form && to_send > 0 && sent == to_send))
        return false;
    return interruption() != OUTCOME_OK;
}

static void append_escaped(struct bytes *url, const char *before, const char *text)
{
    char *escaped = text ? curl_easy_escape(NULL, text, 0) : NULL;

    if (escaped)
        bytes_printf(url, "%s%s", before, escaped);
    url->failed |= text && !escaped;
    curl_free(escaped);
}

static void set_url(struct connection *connection, const struct call *call)
{
    struct bytes url = { 0 };

    bytes_append_text(&url, connection->url);
    while (url.size && url.data[url.size - 1] == '/')
        url.size--;
    append_escaped(&url, "/v1/", call->collection);
    append_escaped(&url, "/", call->item);
    append_escaped(&url, "/", call->action);
    for (size_t i = 0, sent = 0; i < MOST_PARAMETERS; i++) {
        if (call->parameters[i].value) {
            append_escaped(&url, sent++ ? "&" : "?", call->parameters[i].name);
            append_escaped(&url, "=", call->parameters[i].value);
        }
    }
    curl_easy_setopt(connection->curl, CURLOPT_URL, bytes_text(&url));
    curl_easy_setopt(connection->curl, CURLOPT_PATH_AS_IS, 1L);
    bytes_free(&url);
}

static void set_body(CURL *curl, const struct call *call, curl_mime *form, const char *json)
{
    if (json) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json);
    } else if (form) {
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
    } else if (call->body) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->body->size);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, upload_read);
        curl_easy_setopt(curl, CURLOPT_READDATA, call->body);
        curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, upload_seek);
        curl_easy_setopt(curl, CURLOPT_SEEKDATA, call->body);
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
}

static void attempt(struct connection *connection, const struct call *call, struct transfer *transfer)
{
    CURL *curl = connection->curl;
    curl_mime *form = call->form ? form_encode(call->form, curl) : NULL;
    char *json = call->json ? json_dumps(call->json, JSON_COMPACT) : NULL;
    const char *header = call->json ? "Content-Type: application/json" : call->header;
    struct curl_slist *headers = header ? curl_slist_append(NULL, header) : NULL;
    const bool lacks_memory = (call->form && !form) || (call->json && !json) || (header && !headers);

    bytes_free(&transfer->reply);
    *transfer = (struct transfer){ .curl = curl, .call = call };
    set_url(connection, call);
    set_body(curl, call, form, json);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "alignctl/" ALIGND_VERSION);
    if (connection->api_key) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, connection->api_key);
    }
    if (connection->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, connection->ca_file);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, call->is_cleanup ? CLEANUP_SECONDS : 0L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->failure);
    if (call->prints_reply)
        curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    transfer->code = lacks_memory ? CURLE_OUT_OF_MEMORY : curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &transfer->retry_after);
    curl_easy_reset(curl); /* The open connection stays. */
    curl_mime_free(form);
    curl_slist_free_all(headers);
    free(json);
}

/* How long to wait before the next attempt; 0 if there should be none. */
static unsigned pause_seconds(const struct transfer *transfer)
{
    const struct call *call = transfer->call;

    if (call->is_cleanup || transfer->has_printed || interruption())
        return 0;
    if (transfer->status == 429 || transfer->status == 503)
        return call->body && !input_seek(call->body, 0) ? 0 : (unsigned)MAX(transfer->retry_after, 1);
    return transfer->code != CURLE_OK && call->outlasts_restart ? RESTART_PAUSE_SECONDS : 0;
}

static enum outcome conclude(const struct connection *connection, struct transfer *transfer, json_t **reply)
{
    const struct input *body = transfer->call->body;
    const bool is_success = transfer->status >= 200 && transfer->status < 300;
    json_t *parsed;
    enum outcome outcome = OUTCOME_OK;

    if (transfer->output != OUTCOME_OK)
        return transfer->output;
    if (interruption() && !transfer->call->is_cleanup && (transfer->code != CURLE_OK || !is_success))
        return interruption();
    if (body && body->read_errno)
        return fail(OUTCOME_BAD_INPUT, "cannot read %s: %s", body->name, strerror(body->read_errno));
    parsed = json_loads(bytes_text(&transfer->reply), JSON_ALLOW_NUL, NULL);
    /* A refusal says more than the broken upload that it causes. */
    if (!is_success && *text_member(parsed, "detail"))
        outcome = report_problem(parsed);
    else if (transfer->code != CURLE_OK)
        outcome = fail(OUTCOME_UNAVAILABLE, "%s %s: %s", transfer->status ? "lost" : "cannot reach", connection->url,
                       *transfer->failure ? transfer->failure : curl_easy_strerror(transfer->code));
    else if (!is_success || (reply && !parsed))
        outcome = fail(OUTCOME_UNAVAILABLE, "%s gave an answer (HTTP %ld) that is not alignd's", connection->url,
                       transfer->status);
    else if (reply)
        *reply = json_incref(parsed);
    json_decref(parsed);
    return outcome;
}

enum outcome connection_call(struct connection *connection, const struct call *call, json_t **reply)
{
    struct transfer transfer = { 0 };
    enum outcome outcome;
    unsigned pause;

    attempt(connection, call, &transfer);
    for (long retry = 0; retry < connection->retries && (pause = pause_seconds(&transfer)); retry++) {
        say("the server is %s; trying again in %u s", transfer.status == 429 ? "busy" : "not available", pause);
        sleep(pause);
        if (interruption())
            break;
        attempt(connection, call, &transfer);
    }
    outcome = conclude(connection, &transfer, reply);
    bytes_free(&transfer.reply);
    return outcome;
}
