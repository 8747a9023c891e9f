/* Takes ranges of other nodes' jobs from the stream, runs them, and answers.
 *
 * The consumer group hands each entry to one node, whose lease is the entry's idle time. An entry that disappears was
 * recalled or cancelled, or another node has answered it, so the work on it stops. */
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "cluster/internal.h"

#define READ_MILLISECONDS 250
#define RENEW_SECONDS 0.1   /* Far more often than the lease needs, since a cancellation arrives this way. */
#define BUSY_SECONDS 0.02   /* Between looks at whether this node has come free. */
#define SETBACK_SECONDS 0.5 /* After a failure, so that other nodes get the entries meanwhile. */

struct helper {
    struct cluster *cluster;
    struct broker broker;
    char stream[KEY_BYTES];
    double reclaimed_at;
    char entry[48]; /* The id of the one in hand. */
    struct offer offer;
    bool has_part_ended; /* Guarded by the cluster's lock. */
};

static bool is_sound(const struct offer *offer)
{
    return !offer->node[sizeof offer->node - 1] && !offer->job[sizeof offer->job - 1] && offer->range.count &&
           offer->range.first < offer->units && offer->range.count <= offer->units - offer->range.first;
}

/* An entry that is no offer is left with zeros for one, which no job matches. */
static bool take_entry(struct helper *helper, const redisReply *entry)
{
    const redisReply *value = answer_item(answer_item(entry, 1), 1);

    snprintf(helper->entry, sizeof helper->entry, "%s", answer_text(answer_item(entry, 0)));
    helper->offer = (struct offer){ 0 };
    if (value && value->str && value->len == sizeof helper->offer)
        memcpy(&helper->offer, value->str, sizeof helper->offer);
    if (!is_sound(&helper->offer))
        helper->offer = (struct offer){ 0 };
    return helper->entry[0];
}

static bool reclaim_entry(struct helper *helper)
{
    struct cluster *cluster = helper->cluster;

    if (clock_seconds() < helper->reclaimed_at + cluster->lease_seconds / 4)
        return false;
    const redisReply *reply = broker_run(&helper->broker, "XAUTOCLAIM %s " GROUP " %s %lld 0 COUNT 1", helper->stream,
                                         cluster->self.id, (long long)(1000 * cluster->lease_seconds));
    if (!take_entry(helper, answer_item(answer_item(reply, 1), 0))) {
        helper->reclaimed_at = clock_seconds();
        return false;
    }
    COUNT(cluster, shards_reclaimed);
    return true;
}

static bool read_entry(struct helper *helper)
{
    struct broker *broker = &helper->broker;
    const redisReply *reply = broker_run(broker, "XREADGROUP GROUP " GROUP " %s COUNT 1 BLOCK %d STREAMS %s >",
                                         helper->cluster->self.id, READ_MILLISECONDS, helper->stream);

    if (reply)
        return take_entry(helper, answer_item(answer_item(answer_item(reply, 0), 1), 0));
    if (strncmp(broker->error.message, "NOGROUP", strlen("NOGROUP")) == 0 &&
        (broker_run(broker, "XGROUP CREATE %s " GROUP " 0 MKSTREAM", helper->stream) ||
         strncmp(broker->error.message, "BUSYGROUP", strlen("BUSYGROUP")) == 0))
        return false;
    cluster_sleep(helper->cluster, SETBACK_SECONDS);
    return false;
}

static bool renew_lease(struct helper *helper)
{
    return answer_count(broker_run(&helper->broker, "XCLAIM %s " GROUP " %s 0 %s JUSTID", helper->stream,
                                   helper->cluster->self.id, helper->entry));
}

/* Only the first node to acknowledge an entry gets to answer it. Without a report, the range goes back to its job. */
static void answer(struct helper *helper, double rate, const struct bytes *report)
{
    static const char deliver[] = "if redis.call('XACK', KEYS[1], '" GROUP "', ARGV[1]) == 0 then return end "
                                  "redis.call('XDEL', KEYS[1], ARGV[1]) "
                                  "if redis.call('EXISTS', KEYS[2]) == 0 then return end "
                                  "redis.call('RPUSH', KEYS[3], ARGV[2]) "
                                  "redis.call('PEXPIRE', KEYS[3], ARGV[3])";
    struct cluster *cluster = helper->cluster;
    struct answer_head head = { .loan = helper->offer.loan, .rate = rate };
    char job[KEY_BYTES], answers[KEY_BYTES];

    memcpy(head.node, cluster->self.url, sizeof head.node);
    broker_run(&helper->broker, "EVAL %s 3 %s %s %s %s %b%b %lld", deliver, helper->stream,
               cluster_key(cluster, "job", helper->offer.job, job),
               cluster_key(cluster, "answers", helper->offer.job, answers), helper->entry, &head, sizeof head,
               report ? report->data : (const uint8_t *)"", report ? report->size : 0,
               (long long)(2000 * cluster->lease_seconds));
}

static void note_part_ended(struct job *job, void *context)
{
    struct helper *helper = context;
    struct cluster *cluster = helper->cluster;

    (void)job;
    pthread_mutex_lock(&cluster->lock);
    helper->has_part_ended = true;
    pthread_cond_broadcast(&cluster->part_ended);
    pthread_mutex_unlock(&cluster->lock);
}

static void await_part(struct helper *helper, struct job *job)
{
    struct cluster *cluster = helper->cluster;

    pthread_mutex_lock(&cluster->lock);
    while (!helper->has_part_ended) {
        cluster_wait(cluster, &cluster->part_ended, RENEW_SECONDS);
        if (helper->has_part_ended)
            break;
        const bool is_stopping = cluster->is_stopping;
        pthread_mutex_unlock(&cluster->lock);
        if (is_stopping || !renew_lease(helper))
            job_cancel(job);
        pthread_mutex_lock(&cluster->lock);
    }
    helper->has_part_ended = false;
    pthread_mutex_unlock(&cluster->lock);
}

/* False if this node is the wrong one for the job. */
static bool run_part(struct helper *helper, const struct part *part)
{
    struct error err;
    struct job *job = scheduler_run_part(helper->cluster->scheduler, part, &err);

    if (!job) {
        answer(helper, 0, NULL);
        return false;
    }
    COUNT(helper->cluster, shards_taken);
    await_part(helper, job);
    const enum job_state state = job_state(job);
    if (state == JOB_SUCCEEDED)
        answer(helper, job_rate(job), part_report(job));
    else
        answer(helper, 0, NULL);
    if (state == JOB_FAILED)
        log_warning("a range of another node's job failed here: %s", job_error(job)->message);
    job_release(job);
    return state != JOB_FAILED;
}

static bool serve_offer(struct helper *helper)
{
    struct cluster *cluster = helper->cluster;
    const struct offer *offer = &helper->offer;
    /* This node's own offers come back to it when no other has taken them. */
    const bool is_foreign = offer->job[0] && strcmp(offer->node, cluster->self.id) != 0;
    struct foreign_job *foreign = is_foreign ? foreign_job_open(cluster, &helper->broker, offer->job) : NULL;
    struct part part = {
        .range = offer->range, .seconds = offer->seconds, .on_finish = note_part_ended, .context = helper
    };
    bool is_fit = foreign || !is_foreign;

    if (foreign && renew_lease(helper) && foreign_job_fill_part(cluster, &helper->broker, foreign, offer, &part)) {
        is_fit = run_part(helper, &part);
        foreign_phase_release(cluster, part.phase);
    } else {
        answer(helper, 0, NULL);
    }
    if (foreign)
        foreign_job_close(cluster, foreign);
    return is_fit;
}

/* A node with a large job of its own is of most use on that job, whose data it has. */
static bool is_free_to_help(struct cluster *cluster)
{
    struct error ignored;

    return !cluster->backlogs && cluster_is_connected(cluster) && scheduler_check_ready(cluster->scheduler, &ignored);
}

void *helper_main(void *context)
{
    struct cluster *cluster = context;
    struct helper helper = { .cluster = cluster, .broker.address = &cluster->address };

    for (double pause = 0; cluster_sleep(cluster, pause);) {
        cluster_key(cluster, "shards", "", helper.stream);
        pause = 0;
        if (!is_free_to_help(cluster))
            pause = BUSY_SECONDS;
        else if ((reclaim_entry(&helper) || read_entry(&helper)) && !serve_offer(&helper))
            pause = SETBACK_SECONDS;
    }
    broker_close(&helper.broker);
    return NULL;
}
