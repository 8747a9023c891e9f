/* Whose turn it is. Owners get equal shares of the machine. An owner's jobs fall into bands by size, each four times
 * the one before; smaller bands get larger shares but none gets nothing, and within a band the oldest job goes first,
 * so that a thousand like jobs finish one by one and not all at the very end. */
#include <stdlib.h>

#include "sched/internal.h"

/* Jobs at the head of a band that may decline a device before the band is passed over. Bounds the time locked. */
#define MOST_DECLINES 64
#define FIRST_LONG_BAND 4 /* More than four slices. */

struct owner *owner_find(struct scheduler *scheduler, const char *name, struct error *err)
{
    struct owner *owner;

    name = name ? name : "";
    LIST_FOREACH (owner, &scheduler->owners, link)
        if (strcmp(owner->name, name) == 0)
            return owner;
    const size_t name_size = strlen(name) + 1;
    owner = allocate(1, sizeof *owner + name_size, err);
    if (!owner)
        return NULL;
    owner->name = memcpy(owner + 1, name, name_size);
    memory_share_init(&owner->memory, scheduler);
    for (size_t i = 0; i < BAND_COUNT; i++)
        TAILQ_INIT(&owner->bands[i].jobs);
    LIST_INSERT_HEAD(&scheduler->owners, owner, link);
    return owner;
}

void owners_free(struct scheduler *scheduler)
{
    for (struct owner *owner = LIST_FIRST(&scheduler->owners), *next; owner; owner = next) {
        next = LIST_NEXT(owner, link);
        free(owner);
    }
}

/* By the estimate, unless the job has clearly outrun it. */
static struct band *band_for(const struct job *job)
{
    const double slice = job->scheduler->options.slice_seconds;
    const double cost_left = MAX((job->is_part ? job->part_cost : job->task->cost) - job->merged_cost, 0);
    const double estimate = job->expected_seconds + cost_left / job_machine_rate(job);
    const double jobs =
        (double)MAX(BYTES_COUNT(&job->members, struct job *), 1); /* A joint job ranks as its members. */
    const double size = MAX(estimate, job->served_seconds - 2 * slice) / jobs;
    double bound = slice / 16;
    size_t index = 0;

    for (; index + 1 < BAND_COUNT && size > bound; index++)
        bound *= 4;
    return &job->owner->bands[index];
}

bool job_is_tiny(const struct job *job)
{
    return job->band == job->owner->bands;
}

bool job_is_long(const struct job *job)
{
    return job->band && job->band >= job->owner->bands + FIRST_LONG_BAND;
}

bool owners_have_long_job(const struct scheduler *scheduler)
{
    const struct owner *owner;

    LIST_FOREACH (owner, &scheduler->owners, link)
        for (size_t i = FIRST_LONG_BAND; i < BAND_COUNT; i++)
            if (!TAILQ_EMPTY(&owner->bands[i].jobs))
                return true;
    return false;
}

void queue_remove(struct job *job)
{
    if (!job->band)
        return;
    TAILQ_REMOVE(&job->band->jobs, job, in_band);
    job->band = NULL;
    job->owner->queued_jobs--;
    job->scheduler->queued_jobs--;
}

void queue_place(struct job *job)
{
    struct band *band = band_for(job);

    if (band == job->band)
        return;
    queue_remove(job);
    struct job *before = TAILQ_LAST(&band->jobs, job_queue);
    while (before && before->number > job->number)
        before = TAILQ_PREV(before, job_queue, in_band);
    if (before)
        TAILQ_INSERT_AFTER(&band->jobs, before, job, in_band);
    else
        TAILQ_INSERT_HEAD(&band->jobs, job, in_band);
    job->band = band;
    job->owner->queued_jobs++;
    job->scheduler->queued_jobs++;
}

/* Nobody saves up turns while it has nothing to run. */
static double band_tag(const struct owner *owner, const struct band *band)
{
    return MAX(band->tag, owner->band_tag_served);
}

static double owner_tag(const struct scheduler *scheduler, const struct owner *owner)
{
    return MAX(owner->tag, scheduler->owner_tag_served);
}

static struct job *next_in_band(const struct band *band, struct executor *executor, double now)
{
    unsigned declines = 0;
    struct job *job;

    TAILQ_FOREACH (job, &band->jobs, in_band) {
        if (job_has_step_for(job, executor, now))
            return job;
        if (!job->busy_steps && ++declines == MOST_DECLINES)
            break;
    }
    return NULL;
}

static struct job *next_of_owner(const struct owner *owner, struct executor *executor, double now)
{
    struct job *best = NULL;

    for (const struct band *band = owner->bands; band < owner->bands + BAND_COUNT; band++) {
        struct job *job = !best || band->tag < best->band->tag ? next_in_band(band, executor, now) : NULL;

        if (job)
            best = job;
    }
    return best;
}

struct job *queue_next(struct executor *executor, double now)
{
    const struct owner *owner;
    struct job *best = NULL;

    if (!executor->scheduler->queued_jobs)
        return NULL;
    LIST_FOREACH (owner, &executor->scheduler->owners, link) {
        const bool is_ahead = owner->queued_jobs && (!best || owner->tag < best->owner->tag);
        struct job *job = is_ahead ? next_of_owner(owner, executor, now) : NULL;

        if (job)
            best = job;
    }
    return best;
}

void queue_serve(struct job *job)
{
    struct owner *owner = job->owner;

    job->scheduler->owner_tag_served = owner->tag = owner_tag(job->scheduler, owner);
    owner->band_tag_served = job->band->tag = band_tag(owner, job->band);
}

void queue_charge(struct job *job, double seconds)
{
    job->owner->tag += seconds;
    job->served_seconds += seconds;
    if (job->band)
        job->band->tag += seconds * (double)(1 + (job->band - job->owner->bands));
}
