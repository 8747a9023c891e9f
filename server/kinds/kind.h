/* The interface between a kind of job and everything that runs jobs. The scheduler and the routes never name a kind.
 *
 * A job is a series of phases, and a phase is a row of units. Workers take ranges of units, called shards; a shard's
 * partial result is plain bytes that are merged into the job's state. Unit numbers do not depend on the device, and
 * a shard needs only the task and its phase, so it can run on any device of any node, and run again after a failure. */
#pragma once

#include "base/limits.h"
#include "base/warnings.h"
#include "engines/shard.h"
#include "kinds/request.h"
#include "report/formats.h"

struct report;
struct result;

/* A checked request. Immutable, so any thread may read it. Each kind's own task starts with this. */
struct task {
    const struct job_kind *kind;
    unsigned formats; /* FORMAT_BIT() of each form that the result can take. Set for a kind with report(). */
    double work;      /* What `stats` reports, in the kind's `work_name`. */
    double cost;      /* The expected sum of all shards' costs; progress is measured against it. */
    uint64_t memory;  /* Bytes that task, state and result may come to hold, attachments aside. */
    struct warnings warnings;
};

/* A request, and the text of the `results` that it must give. */
struct known_answer {
    const char *request, *results;
    double tolerance; /* 0: the text must be equal. Otherwise numbers may differ by this share. */
};

struct job_kind {
    const char *name;
    const char *summary;             /* One line, for the help of both command lines. */
    const char *work_name;           /* "cells", or what stands for it in `stats`. */
    const struct field_spec *fields; /* Ends in a NULL name. Unknown fields are refused before parse(). */
    bool takes_target_datasets;      /* See request_target_datasets(). */
    struct known_answer self_test;   /* Run on each device before it takes jobs. */

    /* Checks every field and limit. Keeps its own references to what it needs of `request`. The same request must
     * give the same units on every node. */
    struct task *(*parse)(const struct request *request, const struct limits *limits, struct error *err);
    /* Frees the task, its warnings included. */
    void (*destroy)(struct task *task);

    /* Optional. Whether `device` can run the task; if not, `err` says why. Only such devices get its shards, and a
     * job that none can run is refused with that error. */
    bool (*runs_on)(const struct task *task, const struct device *device, struct error *err);

    /* The job's state starts as `state_size` zero bytes. plan(), merge() and clear_state() never overlap on it. */
    size_t state_size;
    void (*clear_state)(void *state);
    /* Optional, for results that have no useful bound: the bytes that the state holds, and will need for its next
     * plan() or its render. Quick. After each step that much is reserved on top of `task.memory`, and so are the
     * phase's input and each open shard's `partial` and `memory`. So one slice should add no more than some tens of
     * megabytes. */
    uint64_t (*state_memory)(const struct task *task, const void *state);

    /* Fills the zeroed `next`: at the start, and after each phase's last merge. */
    bool (*plan)(const struct task *task, void *state, struct phase *next, struct error *err);
    /* The cost of the phase's first `units` units, in cells or the like. Quick, and never falls as `units` grows. */
    double (*cost)(const struct task *task, const struct phase *phase, uint64_t units);
    /* Optional. For shards that are efficient only when wide and pause between launches: how many slices of time a
     * shard that starts at unit `first` would like to last on `device`. Without it, 1. */
    double (*stretch)(const struct task *task, const struct phase *phase, uint64_t first, const struct device *device);
    /* Optional. The units around `unit` that cost less in one shard than in several. Where there is a choice, shards
     * end between such blocks. */
    struct range (*block)(const struct task *task, const struct phase *phase, uint64_t unit);
    enum step (*run)(const struct task *task, struct shard *shard, struct error *err);
    /* Once for each range, in any order. May take over `partial`'s memory and leave it empty. */
    bool (*merge)(const struct task *task, void *state, const struct phase *phase, struct range range,
                  struct bytes *partial, struct error *err);

    /* Optional, all or none: short jobs that wait at the same time can run as one, where that is faster. can_join() is
     * quick, and an equivalence. The joint task keeps its own references, and has `kind` set. Once it has run, split()
     * fills the new state of tasks[member] as if that job had run alone to its end. */
    bool (*can_join)(const struct task *first, const struct task *second);
    struct task *(*join)(const struct task *const *tasks, size_t count, struct error *err);
    bool (*split)(const struct task *joint, const void *joint_state, size_t member, void *state, struct error *err);

    /* A kind has one of these two. They only read `state`, so several may run at once.
     *
     * report() is for a kind that aligns, which so gets every writer in report/. It fills the zeroed `report`, and is
     * also asked with a NULL `state`, before the job runs, for all but the hits. */
    void (*report)(const struct task *task, const void *state, struct report *report);
    /* Appends the next chunk in one of the task's `formats`: for JSON of the value of `results`, otherwise of the whole
     * document. It may return once `out` holds RENDER_CHUNK_BYTES. */
    void (*render)(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                   struct bytes *out);
    /* Optional, with render(). Why a task may lack a format, as in "needs max_positions above 0". */
    const char *format_reasons[FORMAT_COUNT];
    /* Optional. Adds the fields that a format implies, where that is known before the job is parsed. */
    void (*imply_fields)(json_t *fields, enum result_format format);
    /* Optional. Adds what the finished job has to say of its result in `format`, beyond the task's warnings. */
    void (*warn)(const struct task *task, const void *state, enum result_format format, struct warnings *warnings);
    /* Optional. The cells that were filled, where a proof may spare some of the task's `work`, or rounds repeat it. NAN
     * for a task that does not count them. */
    double (*computed_cells)(const struct task *task, const void *state);
    /* Optional. Appends further members of `stats`, each after a comma. */
    void (*write_stats)(const struct task *task, const void *state, struct bytes *out);
    /* Optional. Builds the `index`th of the kernels that the self-test does not reach; false when none is left. */
    bool (*warm_up)(struct worker *worker, unsigned index);
};

/* Every kind; ends in NULL. */
const struct job_kind *const *kinds_all(void);
/* NULL if there is none. */
const struct job_kind *kind_find(const char *name);

/* Refuses unknown fields, then parses. */
struct task *task_parse(const struct job_kind *kind, const struct request *request, const struct limits *limits,
                        struct error *err);
/* The same for a job whose one result is asked for at the start, which may add to the request's fields. */
struct task *task_parse_for_output(const struct job_kind *kind, struct request *request, const struct limits *limits,
                                   const struct output_request *asked, struct output *output, struct error *err);
void task_destroy(struct task *task); /* Accepts NULL. */

void *task_state_create(const struct task *task, struct error *err);
void task_state_destroy(const struct task *task, void *state); /* Accepts NULL. */

static inline double task_range_cost(const struct task *task, const struct phase *phase, struct range range)
{
    return task->kind->cost(task, phase, range.first + range.count) - task->kind->cost(task, phase, range.first);
}

/* Runs one slice of `shard` on `worker`, for about `seconds`, and then gives the worker's scratch buffers back. */
enum step shard_run_slice(const struct task *task, struct shard *shard, struct worker *worker, double seconds,
                          struct error *err);
/* Frees the partial result and whatever a pause left. */
void shard_clear(struct shard *shard);

/* Runs a whole job on one worker, for self-tests and tests. Shards have at most `shard_units` units and slices last
 * `slice_seconds`. Returns the finished state, or NULL. */
void *task_run_alone(const struct task *task, struct worker *worker, uint64_t shard_units, double slice_seconds,
                     struct error *err);

/* Fills the zeroed `result` of a finished job, to be written in `format`. It borrows `task` and `state`. `devices` is
 * the array of that name in `stats`, and is taken over. */
void task_result(const struct task *task, const void *state, enum result_format format, double seconds, json_t *devices,
                 struct result *result);
/* Appends a whole result at once, for JSON only the value of `results`. */
void task_render_whole(const struct task *task, const void *state, enum result_format format, struct bytes *out);
