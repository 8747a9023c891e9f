#include "cluster/peer_call.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/queue.h>

#include "base/clock.h"

#define MOST_UNREAD_BYTES ((size_t)1 << 20) /* A transfer pauses until its reader catches up. */
#define CONNECT_MILLISECONDS 3000L

struct peer_call {
    struct peer_client *client;
    CURL *easy;
    struct curl_slist *request_headers;
    struct peer_request request; /* Only the members that are not strings. */
    bool is_added;               /* This and the next belong to the client's thread. */
    struct bytes headers;        /* Each line ends in a NUL. Fixed once `status` is set. */

    unsigned status;
    struct bytes unread;
    double heard_at;
    bool is_paused, is_over, is_ended;
    CURLcode result;
    LIST_ENTRY(peer_call) link;
};

struct peer_client {
    pthread_mutex_t lock;
    pthread_cond_t news;
    pthread_t thread;
    CURLM *multi;
    LIST_HEAD(, peer_call) calls; /* Only the client's thread takes any out. */
    bool is_stopped, is_leaving;
};

/* Under the lock. */
static void tell(struct peer_call *call)
{
    call->heard_at = clock_seconds();
    if (!call->request.wake)
        pthread_cond_broadcast(&call->client->news);
    else if (!call->is_ended)
        call->request.wake(call->request.context);
}

static size_t take_header(char *line, size_t size, size_t count, void *context)
{
    struct peer_call *call = context;
    size_t length = size * count;
    long status = 0;

    while (length && (line[length - 1] == '\r' || line[length - 1] == '\n'))
        length--;
    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    pthread_mutex_lock(&call->client->lock);
    if (!call->status && length) {
        bytes_append(&call->headers, line, length);
        bytes_append_byte(&call->headers, 0);
    } else if (!call->status && status >= 200 && !call->headers.failed) {
        call->status = (unsigned)status;
        tell(call);
    }
    pthread_mutex_unlock(&call->client->lock);
    return call->headers.failed ? 0 : size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    struct peer_call *call = context;
    size_t taken = CURL_WRITEFUNC_PAUSE;

    pthread_mutex_lock(&call->client->lock);
    call->is_paused = call->unread.size >= MOST_UNREAD_BYTES;
    if (!call->is_paused) {
        bytes_append(&call->unread, data, size * count);
        taken = call->unread.failed ? 0 : size * count;
        tell(call);
    }
    pthread_mutex_unlock(&call->client->lock);
    return taken;
}

static void free_call(struct peer_call *call)
{
    curl_easy_cleanup(call->easy);
    curl_slist_free_all(call->request_headers);
    bytes_free(&call->headers);
    bytes_free(&call->unread);
    free(call);
}

/* Under the lock. */
static void conclude(struct peer_call *call, CURLcode result)
{
    if (call->is_over)
        return;
    call->is_over = true;
    call->result = result;
    tell(call);
}

/* Brings libcurl into line with one call. Its functions may run the callbacks, so the lock is released around them. */
static void tend(struct peer_client *client, struct peer_call *call)
{
    if (client->is_stopped || call->is_ended)
        conclude(call, CURLE_ABORTED_BY_CALLBACK);
    else if (!call->is_paused && clock_seconds() > call->heard_at + call->request.seconds)
        conclude(call, CURLE_OPERATION_TIMEDOUT);
    const bool should_run = !call->is_over, should_resume = should_run && call->is_paused && !call->unread.size;

    if (should_run == call->is_added && !should_resume)
        return;
    call->is_paused = false;
    call->heard_at = clock_seconds();
    pthread_mutex_unlock(&client->lock);
    if (should_resume)
        curl_easy_pause(call->easy, CURLPAUSE_CONT);
    else if (should_run)
        curl_multi_add_handle(client->multi, call->easy);
    else
        curl_multi_remove_handle(client->multi, call->easy);
    call->is_added = should_run;
    pthread_mutex_lock(&client->lock);
}

/* False when the thread should leave. */
static bool tend_all(struct peer_client *client)
{
    pthread_mutex_lock(&client->lock);
    const bool is_leaving = client->is_leaving;
    for (struct peer_call *call = LIST_FIRST(&client->calls), *next; call; call = next) {
        tend(client, call);
        next = LIST_NEXT(call, link);
        if (call->is_ended && !call->is_added) {
            LIST_REMOVE(call, link);
            free_call(call);
        }
    }
    pthread_mutex_unlock(&client->lock);
    return !is_leaving;
}

static void *run_calls(void *context)
{
    struct peer_client *client = context;
    int count;

    while (tend_all(client)) {
        curl_multi_perform(client->multi, &count);
        for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));) {
            char *call;

            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
            pthread_mutex_lock(&client->lock);
            conclude((struct peer_call *)call, message->data.result);
            pthread_mutex_unlock(&client->lock);
        }
        curl_multi_poll(client->multi, NULL, 0, 250, NULL);
    }
    return NULL;
}

static void free_client(struct peer_client *client)
{
    curl_multi_cleanup(client->multi);
    pthread_cond_destroy(&client->news);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

struct peer_client *peer_client_create(struct error *err)
{
    struct peer_client *client = allocate(1, sizeof *client, err);

    if (!client)
        return NULL;
    pthread_mutex_init(&client->lock, NULL);
    pthread_cond_init(&client->news, NULL);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK && (client->multi = curl_multi_init()) &&
        pthread_create(&client->thread, NULL, run_calls, client) == 0)
        return client;
    error_fill(err, ERROR_INTERNAL, "", "cannot start the HTTP client for other nodes");
    free_client(client);
    return NULL;
}

/* The wake-up comes under the lock, since the client may be gone right after. */
static void raise_flag(struct peer_client *client, bool *flag)
{
    pthread_mutex_lock(&client->lock);
    *flag = true;
    curl_multi_wakeup(client->multi);
    pthread_mutex_unlock(&client->lock);
}

void peer_client_stop(struct peer_client *client)
{
    raise_flag(client, &client->is_stopped);
}

void peer_client_destroy(struct peer_client *client)
{
    if (!client)
        return;
    raise_flag(client, &client->is_leaving);
    pthread_join(client->thread, NULL);
    free_client(client);
}

static bool add_header(struct peer_call *call, const char *line)
{
    struct curl_slist *list = curl_slist_append(call->request_headers, line);

    call->request_headers = list ? list : call->request_headers;
    return list;
}

static bool prepare(struct peer_call *call, const char *url, const struct peer_request *request)
{
    struct bytes address = { 0 }, authorization = { 0 };
    CURL *easy = call->easy = curl_easy_init();

    bytes_printf(&address, "%s%s", url, request->target);
    bytes_printf(&authorization, "Authorization: %s", request->authorization); /* libcurl drops an empty header. */
    const bool ok = easy && request->target[0] == '/' && add_header(call, bytes_text(&authorization)) &&
                    add_header(call, RELAYED_HEADER ": 1") && add_header(call, "Expect:") &&
                    !curl_easy_setopt(easy, CURLOPT_URL, bytes_text(&address)) &&
                    !curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method) &&
                    !(request->body && curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body)) &&
                    !curl_easy_setopt(easy, CURLOPT_PROXY, "") && !address.failed && !authorization.failed;
    bytes_free(&address);
    bytes_free(&authorization);
    if (!ok)
        return false;
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->request_headers);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_MILLISECONDS);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    return true;
}

struct peer_call *peer_call_start(struct peer_client *client, const char *url, const struct peer_request *request,
                                  struct error *err)
{
    struct peer_call *call = allocate(1, sizeof *call, err);

    if (!call)
        return NULL;
    call->client = client;
    call->request = *request;
    call->heard_at = clock_seconds();
    if (!prepare(call, url, request)) {
        error_fill(err, ERROR_UNAVAILABLE, "", "cannot make a request to the node %s", url);
        free_call(call);
        return NULL;
    }
    pthread_mutex_lock(&client->lock);
    LIST_INSERT_HEAD(&client->calls, call, link);
    pthread_mutex_unlock(&client->lock);
    curl_multi_wakeup(client->multi);
    return call;
}

void peer_call_end(struct peer_call *call)
{
    if (call)
        raise_flag(call->client, &call->is_ended);
}

enum step peer_call_read(struct peer_call *call, struct bytes *out, struct error *err)
{
    pthread_mutex_lock(&call->client->lock);
    bytes_append(out, call->unread.data, call->unread.size);
    call->unread.size = 0;
    if (call->is_paused)
        curl_multi_wakeup(call->client->multi);
    const bool is_over = call->is_over;
    const CURLcode result = call->result;
    pthread_mutex_unlock(&call->client->lock);

    if (result != CURLE_OK)
        error_fill(err, ERROR_UNAVAILABLE, "", "%s", curl_easy_strerror(result));
    return result != CURLE_OK || !bytes_check(out, err) ? STEP_FAILED : is_over ? STEP_DONE : STEP_PAUSED;
}

enum step peer_call_wait(struct peer_call *call, struct bytes *out, struct error *err)
{
    pthread_mutex_lock(&call->client->lock);
    while (!call->is_over && !call->unread.size)
        pthread_cond_wait(&call->client->news, &call->client->lock);
    pthread_mutex_unlock(&call->client->lock);
    return peer_call_read(call, out, err);
}

bool peer_call_finish(struct peer_call *call, struct bytes *out, struct error *err)
{
    enum step step;

    do
        step = peer_call_wait(call, out, err);
    while (step == STEP_PAUSED);
    return step == STEP_DONE;
}

unsigned peer_call_status(struct peer_call *call)
{
    pthread_mutex_lock(&call->client->lock);
    const unsigned status = call->status;
    pthread_mutex_unlock(&call->client->lock);
    return status;
}

const char *peer_call_header(const struct peer_call *call, const char *name)
{
    return peer_call_next_header(call, name, NULL);
}

const char *peer_call_next_header(const struct peer_call *call, const char *name, const char *previous)
{
    const size_t length = strlen(name);

    for (size_t at = 0; at < call->headers.size;) {
        const char *line = (const char *)call->headers.data + at;

        if ((!previous || line > previous) && strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " ");
        at += strlen(line) + 1;
    }
    return NULL;
}
