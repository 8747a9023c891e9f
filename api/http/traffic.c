#include "api/http/traffic.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "api/routes/metrics.h"
#include "base/log.h"
#include "base/text_out.h"

#define MOST_STATUSES 24
#define LOGGED_SEGMENT_BYTES 128

static const double bucket_seconds[] = { 0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                         0.25,    0.5,   1,      2.5,   10,   30,    100,  300 };

/* Labels come from the route table alone, so no client can add to the number of series. */
struct route_tally {
    const struct route *route;
    const struct job_kind *kind; /* Each kind counts as a route of its own. */
    struct {
        unsigned status;
        uint64_t count;
    } statuses[MOST_STATUSES];
    uint64_t buckets[COUNT_OF(bucket_seconds) + 1];
    double seconds;
};

struct traffic {
    pthread_mutex_t lock;
    struct bytes tallies;
    uint64_t bytes_in, bytes_out;
};

struct traffic *traffic_create(struct error *err)
{
    struct traffic *traffic = allocate(1, sizeof *traffic, err);

    if (traffic)
        pthread_mutex_init(&traffic->lock, NULL);
    return traffic;
}

void traffic_destroy(struct traffic *traffic)
{
    if (!traffic)
        return;
    pthread_mutex_destroy(&traffic->lock);
    bytes_free(&traffic->tallies);
    free(traffic);
}

/* NULL without memory. */
static struct route_tally *find_tally(struct traffic *traffic, const struct route *route, const struct job_kind *kind)
{
    struct route_tally *tallies = BYTES_ITEMS(&traffic->tallies, struct route_tally);

    for (size_t i = 0; i < BYTES_COUNT(&traffic->tallies, struct route_tally); i++)
        if (tallies[i].route == route && tallies[i].kind == kind)
            return &tallies[i];
    struct route_tally *tally = bytes_extend(&traffic->tallies, sizeof *tally);
    if (tally)
        *tally = (struct route_tally){ .route = route, .kind = kind };
    return tally;
}

static void count(struct route_tally *tally, const struct traffic_entry *entry)
{
    size_t slot = 0, bucket = 0;

    while (slot + 1 < MOST_STATUSES && tally->statuses[slot].count && tally->statuses[slot].status != entry->status)
        slot++;
    tally->statuses[slot].status = entry->status;
    tally->statuses[slot].count++;
    while (bucket < COUNT_OF(bucket_seconds) && entry->seconds > bucket_seconds[bucket])
        bucket++;
    tally->buckets[bucket]++;
    tally->seconds += entry->seconds;
}

static void write_text_member(struct bytes *line, const char *name, const char *text)
{
    bytes_append_text(line, name);
    json_write_string(line, text);
}

/* The query, and a path that matches no route, are left out: a client may have put a sequence or a secret there. */
static void log_entry(const struct traffic_entry *entry)
{
    struct bytes line = { 0 }, path = { 0 };

    bytes_grow(&line, 320);
    write_text_member(&line, "\"request_id\":", entry->id);
    write_text_member(&line, ",\"client\":", entry->client);
    if (*entry->owner)
        write_text_member(&line, ",\"key\":", entry->owner);
    write_text_member(&line, ",\"method\":", entry->method);
    for (size_t i = 0; entry->route && i < entry->target->segment_count; i++) {
        bytes_append_byte(&path, '/');
        bytes_append(&path, entry->target->segments[i], strnlen(entry->target->segments[i], LOGGED_SEGMENT_BYTES));
    }
    if (entry->route)
        write_text_member(&line, ",\"path\":", bytes_text(&path));
    bytes_append_text(&line, ",\"status\":");
    bytes_append_integer(&line, entry->status);
    if (entry->code)
        write_text_member(&line, ",\"code\":", error_code_name(entry->code));
    bytes_append_text(&line, ",\"milliseconds\":");
    bytes_append_thousandths(&line, (int64_t)(entry->seconds * 1e6));
    bytes_append_text(&line, ",\"bytes_in\":");
    bytes_append_integer(&line, (int64_t)entry->bytes_in);
    bytes_append_text(&line, ",\"bytes_out\":");
    bytes_append_integer(&line, (int64_t)entry->bytes_out);
    log_members("info", &line);
    bytes_free(&path);
    bytes_free(&line);
}

void traffic_record(struct traffic *traffic, const struct traffic_entry *entry)
{
    const bool names_kind = entry->route && strstr(entry->route->path, "{kind}");
    const struct job_kind *kind = names_kind ? kind_find(target_variable(entry->target, entry->route, 0)) : NULL;

    pthread_mutex_lock(&traffic->lock);
    struct route_tally *tally = find_tally(traffic, entry->route, kind);
    if (tally)
        count(tally, entry);
    traffic->bytes_in += entry->bytes_in;
    traffic->bytes_out += entry->bytes_out;
    pthread_mutex_unlock(&traffic->lock);
    log_entry(entry);
}

/* The sample's name and its first labels; the brace stays open. */
static void open_sample(const char *name, const struct route_tally *tally, struct bytes *out)
{
    const char *path = tally->route ? tally->route->path : "other";

    bytes_printf(out, "%s{method=\"%s\",route=\"%.*s%s\"", name, tally->route ? tally->route->method : "other",
                 (int)strcspn(path, tally->kind ? "{" : ""), path, tally->kind ? tally->kind->name : "");
}

static void write_statuses(const struct route_tally *tally, struct bytes *out)
{
    for (size_t i = 0; i < MOST_STATUSES && tally->statuses[i].count; i++) {
        open_sample("alignd_http_requests_total", tally, out);
        bytes_printf(out, ",status=\"%u\"} %" PRIu64 "\n", tally->statuses[i].status, tally->statuses[i].count);
    }
}

static void write_histogram(const struct route_tally *tally, struct bytes *out)
{
    uint64_t total = 0;

    for (size_t i = 0; i < COUNT_OF(tally->buckets); i++) {
        total += tally->buckets[i];
        open_sample("alignd_http_request_duration_seconds_bucket", tally, out);
        if (i < COUNT_OF(bucket_seconds))
            bytes_printf(out, ",le=\"%g\"} %" PRIu64 "\n", bucket_seconds[i], total);
        else
            bytes_printf(out, ",le=\"+Inf\"} %" PRIu64 "\n", total);
    }
    open_sample("alignd_http_request_duration_seconds_sum", tally, out);
    bytes_printf(out, "} %.15g\n", tally->seconds);
    open_sample("alignd_http_request_duration_seconds_count", tally, out);
    bytes_printf(out, "} %" PRIu64 "\n", total);
}

void traffic_write_metrics(struct traffic *traffic, struct bytes *out)
{
    pthread_mutex_lock(&traffic->lock);
    const struct route_tally *tallies = BYTES_ITEMS(&traffic->tallies, struct route_tally);
    const size_t tally_count = BYTES_COUNT(&traffic->tallies, struct route_tally);

    metric_describe(out, "alignd_http_requests_total", "counter", "Requests that have ended.");
    for (size_t i = 0; i < tally_count; i++)
        write_statuses(&tallies[i], out);
    metric_describe(out, "alignd_http_request_duration_seconds", "histogram",
                    "From a request's first line to the last byte of its answer.");
    for (size_t i = 0; i < tally_count; i++)
        write_histogram(&tallies[i], out);
    metric_write(out, "alignd_http_received_bytes_total", "counter", "Bytes of request bodies.",
                 (double)traffic->bytes_in);
    metric_write(out, "alignd_http_sent_bytes_total", "counter", "Bytes of response bodies.",
                 (double)traffic->bytes_out);
    pthread_mutex_unlock(&traffic->lock);
}
