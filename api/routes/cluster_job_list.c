/* One list of jobs for the whole cluster. Every node, this one too, is asked for the same page; since all order their
 * jobs alike and read the same cursors, the newest of all those jobs are the page. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "api/routes/cluster.h"
#include "base/clock.h"
#include "cluster/cluster.h"

#define SILENCE_SECONDS 5

struct source {
    char id[STORE_ID_LENGTH + 1];
    struct peer_call *call; /* NULL for a node that is away. */
    enum step step;
    struct bytes body;
};

struct gathering {
    struct source *sources;
    size_t count;
    int64_t limit;
};

static void wake(void *exchange)
{
    exchange_wake(exchange);
}

static const char *text_of(const json_t *job, const char *name)
{
    const char *text = json_string_value(json_object_get(job, name));

    return text ? text : "";
}

/* Timestamps have one width, so their text sorts by time. */
static int compare_newest_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    const int order = strcmp(text_of(b, "created"), text_of(a, "created"));

    return order ? order : strcmp(text_of(b, "id"), text_of(a, "id"));
}

static json_t *cursor_after(const json_t *job)
{
    struct tm parts = { 0 };
    const char *fraction = strptime(text_of(job, "created"), "%FT%T.", &parts);
    const int64_t milliseconds = fraction ? (int64_t)timegm(&parts) * 1000 + strtol(fraction, NULL, 10) : 0;

    return json_sprintf("%" PRId64 "-%s", milliseconds, text_of(job, "id"));
}

/* Adds the source's jobs, each with a reference. False if it gave no page. */
static bool add_jobs(const struct source *source, struct bytes *jobs, bool *has_more)
{
    const bool has_page = source->step == STEP_DONE && peer_call_status(source->call) == 200;
    json_t *page =
        has_page ? json_loadb((const char *)source->body.data, source->body.size, JSON_ALLOW_NUL, NULL) : NULL;
    const json_t *own = json_object_get(page, "jobs");

    for (size_t i = 0; i < json_array_size(own); i++) {
        json_t **place = bytes_extend(jobs, sizeof *place);

        if (place)
            *place = json_incref(json_array_get(own, i));
    }
    *has_more |= json_is_string(json_object_get(page, "next"));
    const bool ok = json_is_array(own);
    json_decref(page);
    return ok;
}

static void write_merged_page(const struct gathering *gathering, struct bytes *out)
{
    json_t *shown = json_array(), *missing = json_array();
    struct bytes jobs = { 0 };
    bool has_more = false;

    for (size_t i = 0; i < gathering->count; i++)
        if (!add_jobs(&gathering->sources[i], &jobs, &has_more))
            json_array_append_new(missing, json_string(gathering->sources[i].id));
    json_t **all = BYTES_ITEMS(&jobs, json_t *);
    const size_t count = BYTES_COUNT(&jobs, json_t *), kept = MIN(count, (size_t)gathering->limit);
    if (count)
        qsort(all, count, sizeof *all, compare_newest_first);
    json_t *next = kept && (has_more || kept < count) ? cursor_after(all[kept - 1]) : json_null();
    for (size_t i = 0; i < count; i++) {
        if (i < kept)
            json_array_append(shown, all[i]);
        json_decref(all[i]);
    }

    json_t *page = json_pack("{so so so}", "jobs", shown, "next", next, "missing_nodes", missing);
    char *text = json_dumps(page, JSON_COMPACT | JSON_REAL_PRECISION(15));
    bytes_printf(out, "%s\n", text ? text : "");
    out->failed |= !text || jobs.failed;
    free(text);
    json_decref(page);
    bytes_free(&jobs);
}

static void await_pages(struct exchange *exchange)
{
    struct gathering *gathering = exchange_state(exchange);
    struct source *own = &gathering->sources[0];
    struct bytes page = { 0 };
    bool is_waiting = false;
    struct error ignored; /* The page names the nodes that are missing from it. */

    for (struct source *source = own; source < own + gathering->count; source++) {
        if (source->step == STEP_PAUSED)
            source->step = peer_call_read(source->call, &source->body, &ignored);
        is_waiting |= source->step == STEP_PAUSED;
    }
    if (is_waiting) {
        exchange_wait(exchange, clock_seconds() + SILENCE_SECONDS, await_pages);
    } else if (own->step == STEP_DONE && peer_call_status(own->call) / 100 == 4) {
        reply_bytes(exchange, peer_call_status(own->call), "application/problem+json", &own->body);
    } else {
        write_merged_page(gathering, &page);
        reply_bytes(exchange, 200, MEDIA_JSON, &page);
    }
}

static bool ask_all(struct exchange *exchange, const struct bytes *members, struct error *err)
{
    const char *authorization = exchange_header(exchange, "Authorization");
    const struct peer_request request = {
        "GET",        exchange_target(exchange), authorization ? authorization : "", .seconds = SILENCE_SECONDS,
        .wake = wake, .context = exchange
    };
    struct gathering *gathering = exchange_state(exchange);
    const size_t count = BYTES_COUNT(members, struct member);

    if (!bytes_check(members, err) || !(gathering->sources = allocate(count, sizeof *gathering->sources, err)))
        return false;
    for (; gathering->count < count; gathering->count++) {
        const struct member *member = &BYTES_ITEMS(members, struct member)[gathering->count];
        struct source *source = &gathering->sources[gathering->count];

        memcpy(source->id, member->id, sizeof source->id);
        if (member->is_present)
            source->call = cluster_call(exchange_service(exchange)->cluster, member, &request, err);
        source->step = source->call ? STEP_PAUSED : STEP_FAILED;
    }
    return true;
}

static void start_gathering(struct exchange *exchange)
{
    struct gathering *gathering = exchange_state(exchange);
    struct bytes members = { 0 };
    struct error err;

    gathering->limit = DEFAULT_PAGE_SIZE;
    cluster_members(exchange_service(exchange)->cluster, &members);
    const bool ok = exchange_integer(exchange, "limit", 1, LARGEST_PAGE_SIZE, &gathering->limit, &err) &&
                    ask_all(exchange, &members, &err);
    bytes_free(&members);
    if (ok)
        await_pages(exchange);
    else
        reply_problem(exchange, &err);
}

static void end_gathering(struct exchange *exchange)
{
    struct gathering *gathering = exchange_state(exchange);

    for (size_t i = 0; i < gathering->count; i++) {
        peer_call_end(gathering->sources[i].call);
        bytes_free(&gathering->sources[i].body);
    }
    free(gathering->sources);
}

const struct route *cluster_divert_job_list(struct exchange *exchange)
{
    static const struct route gathering_route = { "GET",
                                                  "/v1/jobs",
                                                  .parameters = "*",
                                                  .state_size = sizeof(struct gathering),
                                                  .handle = start_gathering,
                                                  .finish = end_gathering };

    return exchange_service(exchange)->cluster && !exchange_header(exchange, RELAYED_HEADER) ? &gathering_route : NULL;
}
