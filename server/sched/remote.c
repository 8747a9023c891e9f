#include "sched/remote.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "sched/internal.h"

/* A report is a row of these, each followed by its partial result. */
struct report_entry {
    struct range range;
    uint64_t size;
    uint64_t device_index;
    char device[128];
};

struct reported {
    struct report_entry entry;
    const uint8_t *partial;
};

void scheduler_watch_large_jobs(struct scheduler *scheduler, double least_seconds,
                                size_t (*announce)(struct job *job, void *context), void *context)
{
    scheduler_lock(scheduler);
    scheduler->announce = announce;
    scheduler->announce_context = context;
    scheduler->announce_seconds = least_seconds;
    scheduler_unlock(scheduler);
}

void remote_consider(struct job *job)
{
    const struct scheduler *scheduler = job->scheduler;

    if (scheduler->announce && !job->is_announced && job->submission.request.fields &&
        job->pending_cost >= scheduler->announce_seconds * job_machine_rate(job)) {
        job->is_announced = true;
        job->remote_rate = job_machine_rate(job) * (double)scheduler->announce(job, scheduler->announce_context);
    }
}

const struct request *job_request(const struct job *job)
{
    return &job->submission.request;
}

const char *job_owner(const struct job *job)
{
    return job->owner->name;
}

void job_outlook(struct job *job, double remote_rate, double remote_cost, struct job_outlook *outlook)
{
    scheduler_lock(job->scheduler);
    const bool has_pending = job->stage == STAGE_SHARDS && job_next_range(job);

    job->remote_rate = remote_rate;
    job->remote_cost = remote_cost;
    *outlook = (struct job_outlook){
        .is_over = job->stage >= STAGE_ENDING,
        .rate_class = job->phase.rate_class % PHASE_RATE_CLASSES,
        .pending_cost = has_pending ? job->pending_cost : 0,
        .open_cost = job_open_cost(job, NULL),
        .rate = job_machine_rate(job),
        .shard_seconds = has_pending ? shard_aim(job, job->scheduler->executors) : 0,
    };
    outlook->least_seconds = shard_least_seconds(job, outlook->shard_seconds);
    scheduler_unlock(job->scheduler);
}

bool job_lend(struct job *job, struct budget budget, double largest_unit, struct loan *loan)
{
    scheduler_lock(job->scheduler);
    const struct range *next = job->stage == STAGE_SHARDS ? job_next_range(job) : NULL;
    const bool ok = next && task_range_cost(job->task, &job->phase, (struct range){ next->first, 1 }) <= largest_unit;

    if (ok) {
        const struct range range = job_take_range(job, budget);

        *loan =
            (struct loan){ job, &job->phase, job->phase_number, range, task_range_cost(job->task, &job->phase, range) };
        job->remote_cost += loan->cost;
    }
    scheduler_unlock(job->scheduler);
    return ok;
}

static int compare_reported(const void *left, const void *right)
{
    return COMPARE(((const struct reported *)left)->entry.range.first,
                   ((const struct reported *)right)->entry.range.first);
}

/* Lists the report's entries in order of their ranges. False unless they lie apart and inside `lent`. */
static bool read_report(const uint8_t *report, size_t size, struct range lent, struct bytes *list)
{
    for (size_t at = 0; at < size;) {
        struct reported item;

        if (size - at < sizeof item.entry)
            return false;
        memcpy(&item.entry, report + at, sizeof item.entry);
        item.entry.device[sizeof item.entry.device - 1] = '\0';
        at += sizeof item.entry;
        if (item.entry.size > size - at)
            return false;
        item.partial = report + at;
        at += item.entry.size;
        bytes_append(list, &item, sizeof item);
    }
    if (list->size)
        qsort(list->data, BYTES_COUNT(list, struct reported), sizeof(struct reported), compare_reported);

    uint64_t next = lent.first;
    const uint64_t end = lent.first + lent.count;
    for (size_t i = 0; i < BYTES_COUNT(list, struct reported); i++) {
        const struct range range = BYTES_ITEMS(list, struct reported)[i].entry.range;

        if (range.first < next || range.first >= end || !range.count || range.count > end - range.first)
            return false;
        next = range.first + range.count;
    }
    return !list->failed;
}

static bool merge_reported(struct job *job, const struct reported *items, size_t count, struct error *err)
{
    bool ok = true;

    for (const struct reported *item = items; ok && item < items + count; item++) {
        struct bytes partial = { 0 };

        bytes_append(&partial, item->partial, item->entry.size);
        pthread_mutex_lock(&job->state_lock);
        ok = bytes_check(&partial, err) &&
             job->task->kind->merge(job->task, job->state, &job->phase, item->entry.range, &partial, err);
        pthread_mutex_unlock(&job->state_lock);
        bytes_free(&partial);
    }
    return ok && job_count_memory(job, NULL, err);
}

static void credit_device(struct job *job, const char *node, const struct report_entry *entry)
{
    struct contribution *all = BYTES_ITEMS(&job->contributions, struct contribution);
    struct contribution added = { .device_index = entry->device_index, .shards = 1 };

    snprintf(added.name, sizeof added.name, "%s", entry->device);
    snprintf(added.node, sizeof added.node, "%s", node);
    for (size_t i = 0; i < BYTES_COUNT(&job->contributions, struct contribution); i++) {
        if (all[i].device_index == added.device_index && strcmp(all[i].node, added.node) == 0) {
            all[i].shards++;
            return;
        }
    }
    bytes_append(&job->contributions, &added, sizeof added);
}

/* Counts the merged ranges and puts back the gaps between them, last first so that the earliest is taken next. */
static double account_for(const struct loan *loan, const char *node, const struct reported *items, size_t count)
{
    struct job *job = loan->job;
    uint64_t end = loan->range.first + loan->range.count;
    double merged = 0;

    while (count--) {
        const struct range range = items[count].entry.range;
        const double cost = task_range_cost(job->task, &job->phase, range);

        job_put_back(job, (struct range){ range.first + range.count, end - range.first - range.count });
        job_count_merged(job, range, cost);
        credit_device(job, node, &items[count].entry);
        merged += cost;
        end = range.first;
    }
    job_put_back(job, (struct range){ loan->range.first, end - loan->range.first });
    job->expected_seconds += merged / job_machine_rate(job);
    job_update_progress(job);
    if (job->stage == STAGE_SHARDS && !job->unmerged_units)
        job_enqueue(job, STAGE_TO_PLAN);
    pool_wake(job->scheduler);
    return merged;
}

double loan_settle(const struct loan *loan, const char *node, const void *report, size_t size)
{
    struct job *job = loan->job;
    struct scheduler *scheduler = job->scheduler;
    struct bytes list = { 0 };
    const size_t count = read_report(report, size, loan->range, &list) ? BYTES_COUNT(&list, struct reported) : 0;
    double merged = 0;
    struct error err;

    scheduler_lock(scheduler);
    if (job->stage == STAGE_SHARDS) {
        job->busy_steps++;
        scheduler_unlock(scheduler);
        const bool ok = merge_reported(job, BYTES_ITEMS(&list, struct reported), count, &err);
        scheduler_lock(scheduler);
        if (ok)
            merged = account_for(loan, node, BYTES_ITEMS(&list, struct reported), count);
        else
            job_end(job, &err);
        job_step_returned(job);
    }
    scheduler_unlock(scheduler);
    bytes_free(&list);
    return merged;
}

struct job *scheduler_run_part(struct scheduler *scheduler, const struct part *part, struct error *err)
{
    struct job *job = job_create(scheduler, part->task, err);

    if (!job)
        return NULL;
    job->submission = (struct submission){ .on_finish = part->on_finish, .context = part->context };
    job->is_part = job->is_internal = true;
    job->part_seconds = part->seconds;
    job->part_cost = task_range_cost(part->task, part->phase, part->range);
    job->phase = *part->phase;
    job->phase_number = 1;
    job->unmerged_units = part->range.count;

    scheduler_lock(scheduler);
    const bool ok = job_enlist(job, part->owner, err);
    if (ok) {
        job_put_back(job, part->range);
        if (job->stage == STAGE_ADMITTED)
            job_enqueue(job, STAGE_SHARDS);
        pool_wake(scheduler);
    }
    scheduler_unlock(scheduler);
    if (ok)
        return job;
    job_release(job);
    return NULL;
}

void part_collect(struct job *job, const struct active_shard *active)
{
    const struct bytes *partial = &active->shard.partial;
    struct report_entry entry = { .range = active->shard.range,
                                  .size = partial->size,
                                  .device_index = active->executor->index };

    snprintf(entry.device, sizeof entry.device, "%s", active->executor->device->name);
    bytes_append(&job->collected, &entry, sizeof entry);
    bytes_append(&job->collected, partial->data, partial->size);
}

void part_check_time(struct job *job, double now)
{
    if (!job->is_part || now - job->started_at < job->part_seconds)
        return;
    for (const struct range *range; (range = job_next_range(job)); job->pending.size -= sizeof *range)
        job->unmerged_units -= range->count;
    job->pending_cost = 0;
}

const struct bytes *part_report(const struct job *job)
{
    return &job->collected;
}

double job_rate(struct job *job)
{
    scheduler_lock(job->scheduler);
    const double rate = job_machine_rate(job);
    scheduler_unlock(job->scheduler);
    return rate;
}
