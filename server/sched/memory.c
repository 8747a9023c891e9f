/* The budget of memory, in a share for each key and one for what is worked out from datasets and cached.
 *
 * A job reserves its task's memory when it is admitted, and more after each step if its results have grown. One that
 * cannot grow ends at once and gives everything back, so no job ever waits for memory while it holds some. */
#include <inttypes.h>

#include "base/fair_share.h"
#include "sched/internal.h"

/* A running job keeps up to so much more than it needs, to spare the lock. */
#define SLACK_BYTES ((uint64_t)1 << 20)
/* A step is counted only after it has run, and a list that grows is copied. So half as much again is reserved ahead, up
 * to the size from which malloc() moves pages instead. */
#define MOST_AHEAD_BYTES ((uint64_t)32 << 20)

enum room {
    ROOM_TAKEN,
    ROOM_IS_CACHED,   /* It would fit, but for the cache. */
    ROOM_ONLY_CACHED, /* Likewise, and nothing else is held. */
    ROOM_IS_HELD,     /* By other work. */
    ROOM_NEVER,
};

/* Under `memory_lock`. */
static bool fits(const struct memory_share *share, uint64_t total, uint64_t bytes)
{
    const uint64_t limit = share->scheduler->options.max_memory;

    return bytes <= limit - total &&
           (!share->scheduler->options.is_shared || fair_share_allows(share->held + bytes, total + bytes, limit));
}

/* `held` is what the taker has already. */
static enum room try_take(struct memory_share *share, uint64_t held, uint64_t bytes)
{
    struct scheduler *scheduler = share->scheduler;
    enum room room = ROOM_IS_HELD;

    if (bytes > share->budget.most || held > share->budget.most - bytes)
        return ROOM_NEVER;
    pthread_mutex_lock(&scheduler->memory_lock);
    const uint64_t uncached = scheduler->memory_held - scheduler->cache.held;
    if (fits(share, scheduler->memory_held, bytes)) {
        scheduler->memory_held += bytes;
        share->held += bytes;
        room = ROOM_TAKEN;
    } else if (share == &scheduler->cache) {
        room = ROOM_IS_CACHED;
    } else if (fits(share, uncached, bytes)) {
        room = uncached == held ? ROOM_ONLY_CACHED : ROOM_IS_CACHED;
    }
    pthread_mutex_unlock(&scheduler->memory_lock);
    return room;
}

/* Without any lock. Evictions take turns, so that false means that nothing is about to come back either. */
static bool evict(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->eviction_lock);
    const bool has_evicted = scheduler->evict && scheduler->evict(scheduler->evict_context);
    pthread_mutex_unlock(&scheduler->eviction_lock);
    return has_evicted;
}

static bool is_cached(enum room room)
{
    return room == ROOM_IS_CACHED || room == ROOM_ONLY_CACHED;
}

static bool refuse(const struct memory_share *share, enum room room, uint64_t bytes, struct error *err)
{
    const struct scheduler *scheduler = share->scheduler;
    const char *what = share == &scheduler->cache ? "preparing the dataset for this job" : "the request";

    if (room == ROOM_NEVER)
        return error_set(err, ERROR_LIMIT,
                         "%s needs at least %" PRIu64 " bytes of memory; max_job_memory allows %" PRIu64 "%s", what,
                         bytes, share->budget.most, scheduler->options.is_shared ? " for one key" : "");
    if (room == ROOM_ONLY_CACHED)
        return error_set(err, ERROR_LIMIT,
                         "the request needs at least %" PRIu64 " bytes of memory and its datasets %" PRIu64
                         "; max_job_memory allows %" PRIu64,
                         bytes, (uint64_t)scheduler->cache.held, share->budget.most);
    return error_set(err, ERROR_BUSY,
                     "%s needs %" PRIu64 " bytes of memory, and other work holds %" PRIu64 " of the %" PRIu64
                     " that max_job_memory allows%s; try again shortly",
                     what, bytes, (uint64_t)scheduler->memory_held, scheduler->options.max_memory,
                     scheduler->options.is_shared ? ", of which some is kept for other keys" : "");
}

/* Without the lock. */
static bool take(struct memory_share *share, uint64_t held, uint64_t bytes, struct error *err)
{
    enum room room = try_take(share, held, bytes);

    for (bool may_evict = true; is_cached(room) && may_evict; room = try_take(share, held, bytes))
        may_evict = evict(share->scheduler);
    return room == ROOM_TAKEN || refuse(share, room, MAX(held + bytes, bytes), err);
}

/* Starts the waiting jobs that fit, and is true if one would but for the cache. `is_cache_in_use` says that nothing
 * can be evicted. */
static bool start_parked_jobs(struct scheduler *scheduler, bool is_cache_in_use)
{
    bool wants_eviction = false;
    struct error err;

    scheduler_lock(scheduler);
    for (struct job *job = TAILQ_FIRST(&scheduler->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, in_scheduler);
        if (job->stage != STAGE_PARKED)
            continue;
        struct memory_share *share = &job->owner->memory;
        enum room room = try_take(share, 0, job->least_memory);
        /* What an earlier run wanted was only a guess. */
        if (room == ROOM_ONLY_CACHED && is_cache_in_use && job->least_memory > job->fixed_memory) {
            job->least_memory = job->fixed_memory;
            room = try_take(share, 0, job->least_memory);
        }
        if (room == ROOM_TAKEN) {
            job->memory = job->least_memory;
            scheduler->parked_jobs--;
            job_enqueue(job, STAGE_TO_PLAN);
        } else if (room == ROOM_ONLY_CACHED && is_cache_in_use) {
            refuse(share, room, job->least_memory, &err);
            job_end(job, &err);
        } else {
            wants_eviction |= is_cached(room);
        }
    }
    pool_wake(scheduler);
    scheduler_unlock(scheduler);
    return wants_eviction;
}

void memory_start_parked_jobs(struct scheduler *scheduler)
{
    for (bool may_evict = true; scheduler->parked_jobs && start_parked_jobs(scheduler, !may_evict) && may_evict;)
        may_evict = evict(scheduler);
}

/* Without the lock. */
static void give_back(struct memory_share *share, uint64_t bytes)
{
    struct scheduler *scheduler = share->scheduler;

    pthread_mutex_lock(&scheduler->memory_lock);
    scheduler->memory_held -= bytes;
    share->held -= bytes;
    pthread_mutex_unlock(&scheduler->memory_lock);
    if (share != &scheduler->cache)
        memory_start_parked_jobs(scheduler);
    else if (scheduler->parked_jobs) /* An eviction may be under way, so it is too soon to judge. */
        start_parked_jobs(scheduler, false);
}

/* Reservations. */

static bool budget_take(struct memory_budget *budget, uint64_t held, uint64_t bytes, struct error *err)
{
    struct memory_share *share = (struct memory_share *)budget;

    if (!take(share, held, bytes, err))
        return false;
    share->scheduler->references += bytes;
    return true;
}

static void budget_give_back(struct memory_budget *budget, uint64_t bytes)
{
    struct memory_share *share = (struct memory_share *)budget;

    give_back(share, bytes);
    scheduler_unreference(share->scheduler, bytes);
}

void memory_share_init(struct memory_share *share, struct scheduler *scheduler)
{
    const uint64_t limit = scheduler->options.max_memory;

    *share = (struct memory_share){
        .budget = { scheduler->options.is_shared ? fair_share_most(limit) : limit, budget_take, budget_give_back },
        .scheduler = scheduler,
    };
}

struct memory_budget *scheduler_memory(struct scheduler *scheduler, const char *owner_name, struct error *err)
{
    scheduler_lock(scheduler);
    struct owner *owner = owner_find(scheduler, owner_name, err);
    scheduler_unlock(scheduler);
    return owner ? &owner->memory.budget : NULL;
}

struct memory_budget *scheduler_cache_memory(struct scheduler *scheduler, bool (*evict_one)(void *context),
                                             void *context)
{
    pthread_mutex_lock(&scheduler->eviction_lock);
    scheduler->evict = evict_one;
    scheduler->evict_context = context;
    pthread_mutex_unlock(&scheduler->eviction_lock);
    return &scheduler->cache.budget;
}

/* Jobs. */

bool job_reserve_memory(struct job *job, struct error *err)
{
    struct memory_share *share = &job->owner->memory;
    const struct submission *submission = &job->submission;

    if (__builtin_add_overflow(job->task->memory, submission->input_memory, &job->fixed_memory))
        job->fixed_memory = UINT64_MAX;
    job->least_memory = MAX(job->fixed_memory, MIN(submission->least_memory, share->budget.most));
    if (submission->is_recovered)
        return job->fixed_memory <= share->budget.most || refuse(share, ROOM_NEVER, job->fixed_memory, err);
    if (!take(share, 0, job->least_memory, err))
        return false;
    job->memory = job->least_memory;
    return true;
}

void job_return_memory(struct job *job)
{
    if (job->memory)
        give_back(&job->owner->memory, job->memory);
}

/* Under `state_lock`. */
static bool fit_reservation(struct job *job, bool is_done, struct error *err)
{
    struct memory_share *share = &job->owner->memory;
    const uint64_t results = job->is_part ? job->collected.size : job->task->kind->state_memory(job->task, job->state);
    const uint64_t needed =
        job->fixed_memory + results + job->phase_memory + (is_done ? 0 : MIN(results / 2, MOST_AHEAD_BYTES));
    const uint64_t kept = is_done ? needed : MAX(needed + SLACK_BYTES, job->least_memory);

    if (needed > job->memory) {
        if (!take(share, job->memory, needed - job->memory, err)) {
            /* Twice as much each time bounds the runs, and the rest of the share stays for small jobs. */
            job->wanted_memory = MAX(needed, MIN(2 * needed, fair_share_most(share->budget.most)));
            return false;
        }
        job->memory = needed;
    } else if (job->memory > kept) {
        give_back(share, job->memory - kept);
        job->memory = kept;
    }
    return true;
}

bool job_count_memory(struct job *job, struct active_shard *active, struct error *err)
{
    if (!job->task->kind->state_memory)
        return true;
    pthread_mutex_lock(&job->state_lock);
    if (active) {
        job->phase_memory -= active->memory;
        active->memory = active->shard.memory + active->shard.partial.size;
        job->phase_memory += active->memory;
    }
    const bool ok = fit_reservation(job, false, err);
    pthread_mutex_unlock(&job->state_lock);
    return ok;
}

bool job_count_phase_memory(struct job *job, const struct phase *next, struct error *err)
{
    if (!job->task->kind->state_memory)
        return true;
    pthread_mutex_lock(&job->state_lock);
    job->phase_memory = next->input.size;
    const bool ok = fit_reservation(job, !next->units, err);
    pthread_mutex_unlock(&job->state_lock);
    return ok;
}

uint64_t job_memory_wanted(const struct job *job)
{
    return MAX(job->wanted_memory, job->least_memory);
}
