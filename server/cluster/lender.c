/* Lends ranges of this node's large jobs to the other nodes, and merges what comes back.
 *
 * A loan is settled exactly once, here: by the first answer for it, or by a recall. Any later answer finds no loan and
 * is dropped. So whatever happens to the broker or to a helper, taking every loan back is always safe. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "cluster/internal.h"
#include "store/files.h"

#define LOAN_SECONDS 0.25 /* Hundreds of round trips. Towards a phase's end loans shrink, so that all end together. */
#define LEAST_LEFT_SECONDS 0.05 /* What this node would finish sooner than that is not lent. */
#define POLL_SECONDS 0.01       /* A helper holds a second range meanwhile, so this delay costs nothing... */
#define TAIL_POLL_SECONDS 0.002 /* ...except at the end. */
#define RENEW_SECONDS 0.25

struct open_loan {
    struct loan loan;
    uint64_t number;
    char entry[48]; /* Its id in the stream. */
    double offered_at;
};

struct helper_rate {
    char node[NODE_URL_BYTES];
    double rate;
};

struct lending {
    struct cluster *cluster;
    struct broker *broker;
    struct job *job;
    struct job_outlook outlook;
    char id[33], stream[KEY_BYTES], key[KEY_BYTES], answers[KEY_BYTES];
    bool is_published, has_backlog;
    uint64_t published_phase, loan_numbers;
    double renewed_at;
    struct bytes loans; /* Of struct open_loan. */
    struct bytes rates; /* Of struct helper_rate, as reported for this class of work. */
    double helper_rate; /* Their mean. */
    size_t helpers;
    double distrust; /* Fewer loans by this many. Each overdue one adds to it; answers and time wear it off. */
};

size_t lender_announce(struct job *job, void *context)
{
    struct cluster *cluster = context;

    pthread_mutex_lock(&cluster->lock);
    struct job **place = bytes_extend(&cluster->announced_jobs, sizeof *place);
    if (place)
        *place = job_retain(job);
    pthread_cond_signal(&cluster->announced);
    pthread_mutex_unlock(&cluster->lock);
    return members_count_helpers(cluster);
}

static size_t loan_count(const struct lending *lending)
{
    return BYTES_COUNT(&lending->loans, struct open_loan);
}

static struct open_loan *loan_at(const struct lending *lending, size_t index)
{
    return &BYTES_ITEMS(&lending->loans, struct open_loan)[index];
}

static void settle(struct lending *lending, struct open_loan *open, const char *node, const void *report, size_t size)
{
    if (loan_settle(&open->loan, node, report, size))
        COUNT(lending->cluster, shards_merged);
    else
        COUNT(lending->cluster, shards_recalled);
    *open = *loan_at(lending, loan_count(lending) - 1);
    lending->loans.size -= sizeof *open;
}

/* A helper that runs the range notices when it next renews its lease, and stops. */
static bool recall(struct lending *lending, struct open_loan *open, bool tells_broker)
{
    static const char withdraw[] = "redis.pcall('XACK', KEYS[1], '" GROUP "', ARGV[1]) "
                                   "redis.call('XDEL', KEYS[1], ARGV[1])";
    const struct open_loan recalled = *open;

    settle(lending, open, "", NULL, 0);
    return tells_broker && broker_run(lending->broker, "EVAL %s 1 %s %s", withdraw, lending->stream, recalled.entry);
}

static void withdraw_all(struct lending *lending, bool tells_broker)
{
    while (loan_count(lending))
        tells_broker = recall(lending, loan_at(lending, 0), tells_broker);
    if (tells_broker && lending->is_published)
        broker_run(lending->broker, "DEL %s %s", lending->key, lending->answers);
    lending->is_published = false;
}

static char *describe_job(struct lending *lending, struct error *err)
{
    const struct task *task = job_task(lending->job);
    json_t *packed = cluster_pack_request(lending->cluster, task->kind, job_request(lending->job), err);
    json_t *limits = json_object();

    /* The job passed this node's limits, and a kind may size its units by them. */
#define PACK_LIMIT(name, default_value, meaning)                                                                       \
    json_object_set_new(limits, #name, json_integer((json_int_t)lending->cluster->limits->name));
    LIMITS_TABLE(PACK_LIMIT)
    json_t *description = json_pack("{so? so ss sf}", "request", packed, "limits", limits, "owner",
                                    job_owner(lending->job), "cost", task->cost);
    char *text = packed ? json_dumps(description, JSON_COMPACT) : NULL;

    if (packed && !text)
        error_no_memory(err);
    json_decref(description);
    return text;
}

/* The job's keys expire unless they are renewed, so a node that dies leaves nothing behind. */
static long long key_milliseconds(const struct lending *lending)
{
    return (long long)(2000 * lending->cluster->lease_seconds);
}

/* False if the job cannot be shared at all. A failure of the broker only leaves it unpublished. */
static bool publish(struct lending *lending)
{
    static const char create[] = "redis.call('HSET', KEYS[1], 'job', ARGV[1]) redis.call('PEXPIRE', KEYS[1], ARGV[2])";
    struct error err;

    if (!broker_run(lending->broker, "PING"))
        return true;
    char *text = describe_job(lending, &err);
    if (!text) {
        log_warning("a job stays on this node alone: %s", err.message);
        return false;
    }
    hex_write_random(lending->id, sizeof lending->id - 1);
    cluster_key(lending->cluster, "shards", "", lending->stream);
    cluster_key(lending->cluster, "job", lending->id, lending->key);
    cluster_key(lending->cluster, "answers", lending->id, lending->answers);
    lending->is_published =
        broker_run(lending->broker, "EVAL %s 1 %s %s %lld", create, lending->key, text, key_milliseconds(lending));
    lending->published_phase = 0;
    lending->renewed_at = clock_seconds();
    free(text);
    return true;
}

static bool renew(struct lending *lending)
{
    const double now = clock_seconds(), elapsed = now - lending->renewed_at;

    if (elapsed < RENEW_SECONDS)
        return true;
    lending->renewed_at = now;
    lending->distrust = MAX(lending->distrust - elapsed, 0);
    const redisReply *reply = broker_run(lending->broker, "PEXPIRE %s %lld", lending->key, key_milliseconds(lending));
    return reply && reply->integer == 1;
}

static bool publish_phase(struct lending *lending, const struct loan *loan)
{
    static const char replace[] = "if redis.call('EXISTS', KEYS[1]) == 1 then "
                                  "redis.call('HSET', KEYS[1], 'phase', ARGV[1], 'input', ARGV[2]) end";
    const struct bytes *input = &loan->phase->input;

    if (lending->published_phase == loan->phase_number)
        return true;
    lending->published_phase = loan->phase_number;
    return broker_run(lending->broker, "EVAL %s 1 %s %" PRIu64 " %b", replace, lending->key, loan->phase_number,
                      input->size ? input->data : (const uint8_t *)"", input->size);
}

static bool offer(struct lending *lending, struct open_loan *open, double seconds)
{
    const struct loan *loan = &open->loan;
    struct offer message;

    memset(&message, 0, sizeof message);
    memcpy(message.node, lending->cluster->self.id, sizeof message.node);
    memcpy(message.job, lending->id, sizeof message.job);
    message.loan = open->number = ++lending->loan_numbers;
    message.phase_number = loan->phase_number;
    message.step = loan->phase->step;
    message.rate_class = loan->phase->rate_class;
    message.units = loan->phase->units;
    message.range = loan->range;
    message.seconds = 3 * seconds;
    COUNT(lending->cluster, shards_offered);

    const redisReply *reply = publish_phase(lending, loan) ? broker_run(lending->broker, "XADD %s * offer %b",
                                                                        lending->stream, &message, sizeof message)
                                                           : NULL;
    snprintf(open->entry, sizeof open->entry, "%s", answer_text(reply));
    open->offered_at = clock_seconds();
    return reply;
}

static double remote_rate(const struct lending *lending)
{
    return lending->helper_rate * (double)lending->helpers;
}

/* What is probably left of the open loans, each of which has its part of a helper. */
static double remote_cost(const struct lending *lending)
{
    const double now = clock_seconds();
    double cost = 0;

    for (size_t i = 0; i < loan_count(lending); i++) {
        const struct open_loan *open = loan_at(lending, i);

        cost += MAX(open->loan.cost - (now - open->offered_at) * lending->helper_rate / HELPER_COUNT, 0);
    }
    return cost;
}

static void look_at_job(struct lending *lending)
{
    const struct helper_rate *rates = BYTES_ITEMS(&lending->rates, struct helper_rate);
    const size_t count = BYTES_COUNT(&lending->rates, struct helper_rate);
    const uint32_t rate_class = lending->outlook.rate_class;
    double sum = 0;

    lending->helpers = members_count_helpers(lending->cluster);
    if (lending->helper_rate == 0)
        lending->helper_rate = job_rate(lending->job);
    job_outlook(lending->job, remote_rate(lending), remote_cost(lending), &lending->outlook);
    for (size_t i = 0; i < count; i++)
        sum += rates[i].rate;
    if (lending->outlook.rate_class != rate_class)
        lending->rates.size = 0;
    lending->helper_rate = lending->rates.size ? sum / (double)count : lending->outlook.rate;
}

/* Until the phase ends, at the pace of the whole cluster. */
static double seconds_left(const struct lending *lending)
{
    const struct job_outlook *outlook = &lending->outlook;

    return (outlook->pending_cost + outlook->open_cost + remote_cost(lending)) / (outlook->rate + remote_rate(lending));
}

static bool is_worth_lending(const struct lending *lending)
{
    const struct job_outlook *outlook = &lending->outlook;

    return lending->helpers && outlook->pending_cost > 0 &&
           outlook->pending_cost + outlook->open_cost > LEAST_LEFT_SECONDS * outlook->rate;
}

static bool top_up(struct lending *lending)
{
    struct job_outlook *outlook = &lending->outlook;

    while (is_worth_lending(lending) &&
           (double)loan_count(lending) + lending->distrust < (double)(HELPER_COUNT * lending->helpers)) {
        const double longest = MAX(LOAN_SECONDS, outlook->shard_seconds);
        const double due = seconds_left(lending) - remote_cost(lending) / remote_rate(lending);
        const double seconds = MIN(MAX(due / 3, outlook->least_seconds), longest);
        const struct budget budget = { seconds * lending->helper_rate, MIN(due, 3 * seconds) * lending->helper_rate };
        const double largest_unit = (outlook->pending_cost + outlook->open_cost) * lending->helper_rate / outlook->rate;
        struct open_loan *open = bytes_extend(&lending->loans, sizeof *open);

        if (!open)
            break;
        if (!job_lend(lending->job, budget, largest_unit, &open->loan)) {
            lending->loans.size -= sizeof *open;
            break;
        }
        outlook->pending_cost -= open->loan.cost;
        if (!offer(lending, open, MAX(seconds, open->loan.cost / lending->helper_rate)))
            return false;
    }
    return true;
}

static void note_rate(struct lending *lending, const struct answer_head *head)
{
    struct helper_rate *rates = BYTES_ITEMS(&lending->rates, struct helper_rate), noted = { .rate = head->rate };

    memcpy(noted.node, head->node, sizeof noted.node);
    for (size_t i = 0; i < BYTES_COUNT(&lending->rates, struct helper_rate); i++) {
        if (strcmp(rates[i].node, noted.node) == 0) {
            rates[i] = noted;
            return;
        }
    }
    bytes_append(&lending->rates, &noted, sizeof noted);
}

static void take_answer(struct lending *lending, const redisReply *answer)
{
    struct answer_head head;

    if (!answer->str || answer->len < sizeof head)
        return;
    memcpy(&head, answer->str, sizeof head);
    head.node[sizeof head.node - 1] = '\0';
    for (size_t i = 0; i < loan_count(lending); i++) {
        if (loan_at(lending, i)->number == head.loan) {
            settle(lending, loan_at(lending, i), head.node, answer->str + sizeof head, answer->len - sizeof head);
            if (head.rate > 0) {
                note_rate(lending, &head);
                lending->distrust = MAX(lending->distrust - 1, 0);
            }
            return;
        }
    }
}

static bool collect(struct lending *lending)
{
    if (!loan_count(lending))
        return true;
    const redisReply *answers = broker_run(lending->broker, "LPOP %s %d", lending->answers, (int)loan_count(lending));
    for (size_t i = 0; i < answer_count(answers); i++)
        take_answer(lending, answer_item(answers, i));
    broker_forget(lending->broker);
    return answers;
}

/* Leases mend a helper's death in mid-phase. Near the end even a lease is too long to wait, and so is a helper that is
 * busy or still fetching the data. */
static bool recall_overdue(struct lending *lending)
{
    for (size_t i = loan_count(lending); i--;) {
        struct open_loan *open = loan_at(lending, i);
        const double expected = open->loan.cost / lending->helper_rate;
        const bool is_late = clock_seconds() > open->offered_at + 2 * HELPER_COUNT * expected + 0.1;

        if (!lending->helpers || (is_late && seconds_left(lending) < 2 * expected)) {
            lending->distrust++;
            if (!recall(lending, open, true))
                return false;
        }
    }
    return true;
}

static void set_backlog(struct lending *lending, bool has_backlog)
{
    lending->cluster->backlogs += (unsigned)has_backlog - (unsigned)lending->has_backlog;
    lending->has_backlog = has_backlog;
}

/* Returns the seconds until the next turn, or 0 after the last. */
static double take_turn(struct lending *lending)
{
    bool is_broker_well = !lending->is_published || collect(lending);

    look_at_job(lending);
    if (lending->outlook.is_over)
        return 0;
    set_backlog(lending, lending->outlook.pending_cost > 0);
    if (!lending->is_published && is_worth_lending(lending) && !publish(lending))
        return 0;
    if (!lending->is_published)
        return 5 * POLL_SECONDS;
    is_broker_well = is_broker_well && renew(lending) && recall_overdue(lending) && top_up(lending);
    if (!is_broker_well) {
        withdraw_all(lending, lending->broker->context);
        return RENEW_SECONDS;
    }
    return loan_count(lending) && seconds_left(lending) < 10 * POLL_SECONDS ? TAIL_POLL_SECONDS : POLL_SECONDS;
}

static void lend_job(struct cluster *cluster, struct broker *broker, struct job *job)
{
    struct lending lending = { .cluster = cluster, .broker = broker, .job = job };
    double pause = 0;

    while (cluster_sleep(cluster, pause) && (pause = take_turn(&lending)) > 0)
        continue;
    withdraw_all(&lending, true);
    set_backlog(&lending, false);
    job_outlook(job, 0, 0, &lending.outlook);
    bytes_free(&lending.loans);
    bytes_free(&lending.rates);
}

/* NULL once the cluster is stopping and no job is left to release. */
static struct job *await_job(struct cluster *cluster)
{
    struct bytes *jobs = &cluster->announced_jobs;
    struct job *job = NULL;

    pthread_mutex_lock(&cluster->lock);
    while (!jobs->size && !cluster->is_stopping)
        pthread_cond_wait(&cluster->announced, &cluster->lock);
    if (jobs->size) {
        job = *BYTES_ITEMS(jobs, struct job *);
        jobs->size -= sizeof job;
        memmove(jobs->data, jobs->data + sizeof job, jobs->size);
    }
    pthread_mutex_unlock(&cluster->lock);
    return job;
}

void *lender_main(void *context)
{
    struct cluster *cluster = context;
    struct broker broker = { .address = &cluster->address };

    for (struct job *job; (job = await_job(cluster));) {
        lend_job(cluster, &broker, job);
        job_release(job);
    }
    broker_close(&broker);
    return NULL;
}
