/* Short jobs that wait at the same time run as one, where their kind gains by it. Nothing ever waits for company.
 *
 * The joint job is the scheduler's own. Its members leave the queue but are otherwise ordinary jobs: one that is
 * cancelled ends at once, and if the joint job fails they all go back and run alone. */
#include "sched/internal.h"

#define SHORT_SLICES 2 /* The longest job that joins, in slices of the whole machine... */
#define JOINT_SLICES 5 /* ...and the longest that they make together. */
#define MOST_MEMBERS 64
#define MOST_LOOKED_AT 256

static size_t member_count(const struct job *joint)
{
    return BYTES_COUNT(&joint->members, struct job *);
}

static bool may_join(const struct job *job, double slice_cost)
{
    return job->stage == STAGE_TO_PLAN && job->public_state == JOB_QUEUED &&
           job->task->cost <= SHORT_SLICES * slice_cost;
}

/* From the first one's own band, so that no job is held up by much larger ones, or by another owner's. */
static size_t gather(struct job *first, struct job *members[MOST_MEMBERS])
{
    const struct job_kind *kind = first->task->kind;
    const double slice_cost = first->scheduler->options.slice_seconds * job_machine_rate(first);
    double cost = first->task->cost;
    size_t count = 1, looked_at = 0;

    if (!may_join(first, slice_cost))
        return 0;
    members[0] = first;
    for (struct job *job = TAILQ_NEXT(first, in_band); job && count < MOST_MEMBERS && looked_at++ < MOST_LOOKED_AT;
         job = TAILQ_NEXT(job, in_band)) {
        if (job->task->kind == kind && may_join(job, slice_cost) &&
            cost + job->task->cost <= JOINT_SLICES * slice_cost && kind->can_join(first->task, job->task)) {
            cost += job->task->cost;
            members[count++] = job;
        }
    }
    return count;
}

static void send_back_alone(struct job *member)
{
    if (member->stage == STAGE_JOINED)
        job_enqueue(member, STAGE_TO_PLAN);
}

/* Without the lock. Only the joint job's end touches a member's state while it is joined. */
static bool take_share(struct job *member, const struct job *joint, size_t index)
{
    struct error ignored; /* It shows again when the job runs alone. */

    member->state = task_state_create(member->task, &ignored);
    if (member->state && joint->task->kind->split(joint->task, joint->state, index, member->state, &ignored) &&
        job_count_memory(member, NULL, &ignored))
        return true;
    task_state_destroy(member->task, member->state);
    member->state = NULL;
    return false;
}

static void distribute_results(struct job *joint, void *context)
{
    struct scheduler *scheduler = joint->scheduler;

    (void)context;
    for (size_t i = 0; i < member_count(joint); i++) {
        struct job *member = BYTES_ITEMS(&joint->members, struct job *)[i];
        const bool has_share =
            job_state(joint) == JOB_SUCCEEDED && job_state(member) == JOB_RUNNING && take_share(member, joint, i);

        scheduler_lock(scheduler);
        if (has_share && member->stage == STAGE_JOINED) {
            for (size_t device = 0; device < scheduler->executor_count; device++)
                member->executors[device].shards = joint->executors[device].shards;
            scheduler->status.jobs_joined++;
            job_end(member, NULL);
        } else {
            send_back_alone(member);
            pool_wake(scheduler);
        }
        scheduler_unlock(scheduler);
        job_release(member);
    }
}

/* Without the lock. NULL if the members must run alone after all. */
static struct job *create_joint(struct job *const *members, size_t count)
{
    const struct task *tasks[MOST_MEMBERS];
    struct error ignored;

    for (size_t i = 0; i < count; i++) {
        tasks[i] = members[i]->task;
        if (members[i]->submission.on_start)
            members[i]->submission.on_start(members[i], members[i]->submission.context);
    }
    struct task *task = members[0]->task->kind->join(tasks, count, &ignored);
    struct job *joint = task ? job_create(members[0]->scheduler, task, &ignored) : NULL;
    if (!joint) {
        task_destroy(task);
        return NULL;
    }
    joint->submission = (struct submission){ .task = task, .on_finish = distribute_results };
    joint->is_internal = true;
    bytes_append(&joint->members, members, count * sizeof *members);
    return joint;
}

bool joint_try(struct job *first)
{
    struct scheduler *scheduler = first->scheduler;
    struct job *members[MOST_MEMBERS];
    const size_t count = first->task->kind->join ? gather(first, members) : 0;
    struct error ignored;

    if (count < 2)
        return false;
    for (size_t i = 0; i < count; i++) {
        queue_remove(members[i]);
        job_mark_started(members[i]);
        members[i]->stage = STAGE_JOINED;
        members[i]->busy_steps++; /* So that no on_finish comes before its on_start. */
    }
    pool_wake(scheduler);
    scheduler_unlock(scheduler);
    struct job *joint = create_joint(members, count);
    scheduler_lock(scheduler);

    /* While the scheduler drains, nothing new is enlisted, and the members finish alone. */
    const bool ok = joint && !joint->members.failed && job_enlist(joint, first->owner->name, &ignored);
    if (ok) {
        joint->number = first->number;
        job_enqueue(joint, STAGE_TO_PLAN);
    }
    for (size_t i = 0; i < count; i++) {
        if (ok)
            job_retain(members[i]);
        else
            send_back_alone(members[i]);
        job_step_returned(members[i]);
    }
    scheduler_unlock(scheduler);
    job_release(joint);
    scheduler_lock(scheduler);
    return true;
}
