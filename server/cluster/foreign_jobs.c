/* Other nodes' jobs that this node helps with. Each is read from the broker and parsed once, and kept while in use. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "cluster/internal.h"
#include "store/datasets/datasets.h"

/* What jansson's tree may take for each byte of a request. */
#define TREE_BYTES_PER_BYTE 4

struct foreign_phase {
    struct phase phase; /* First, so that a pointer to it is a pointer to the whole. */
    uint64_t number;
    unsigned users;
};

struct foreign_job {
    char id[33], owner[OWNER_LENGTH + 1];
    struct task *task; /* NULL if this node cannot help. */
    struct request request;
    struct reservation request_memory, task_memory;

    bool is_prepared;
    unsigned users;
    double used_at;
    struct foreign_phase *phase; /* The latest. */
    struct foreign_job *next;
};

static bool reserve(struct cluster *cluster, struct reservation *reservation, const char *owner, uint64_t bytes,
                    struct error *err)
{
    return (reservation->budget = scheduler_memory(cluster->scheduler, owner, err)) &&
           reservation_add(reservation, bytes, err);
}

static bool parse_description(struct cluster *cluster, struct foreign_job *foreign, json_t *description,
                              struct error *err)
{
    json_t *packed, *their_limits;
    struct limits limits;
    const char *owner;
    double cost;

    if (json_unpack(description, "{so so ss sF}", "request", &packed, "limits", &their_limits, "owner", &owner, "cost",
                    &cost) != 0)
        return error_set(err, ERROR_UNREADABLE, "its description cannot be read");
    snprintf(foreign->owner, sizeof foreign->owner, "%s", owner);
#define UNPACK_LIMIT(name, default_value, meaning)                                                                     \
    limits.name = (uint64_t)json_integer_value(json_object_get(their_limits, #name));
    LIMITS_TABLE(UNPACK_LIMIT)

    const struct job_kind *kind = cluster_unpack_request(cluster, packed, &foreign->request, err);
    if (!kind || !(foreign->task = task_parse(kind, &foreign->request, &limits, err)))
        return false;
    if (foreign->task->cost != cost)
        return error_set(err, ERROR_INTERNAL, "it comes to other work here, so the nodes run different builds");
    return reserve(cluster, &foreign->task_memory, foreign->owner, foreign->task->memory, err);
}

static void empty_foreign_job(struct foreign_job *foreign)
{
    task_destroy(foreign->task);
    foreign->task = NULL;
    request_clear(&foreign->request);
    reservation_clear(&foreign->task_memory);
    reservation_clear(&foreign->request_memory);
}

static void prepare(struct cluster *cluster, struct broker *broker, struct foreign_job *foreign)
{
    char key[KEY_BYTES];
    const redisReply *reply = broker_run(broker, "HGET %s job", cluster_key(cluster, "job", foreign->id, key));
    struct error err;

    if (!reply || !reply->str)
        return; /* The job is over. */
    bool ok = reserve(cluster, &foreign->request_memory, NULL, TREE_BYTES_PER_BYTE * (uint64_t)reply->len, &err);
    json_t *description = ok ? json_loadb(reply->str, reply->len, JSON_ALLOW_NUL, NULL) : NULL;
    broker_forget(broker);
    ok = ok && parse_description(cluster, foreign, description, &err);
    json_decref(description);
    if (!ok) {
        log_warning("this node cannot help with another's job: %s", err.message);
        empty_foreign_job(foreign);
    }
}

struct foreign_job *foreign_job_open(struct cluster *cluster, struct broker *broker, const char *job)
{
    struct foreign_job *foreign;

    pthread_mutex_lock(&cluster->foreign_job_lock);
    for (foreign = cluster->foreign_jobs; foreign && strcmp(foreign->id, job) != 0;)
        foreign = foreign->next;
    if (foreign) {
        foreign->users++;
        while (!foreign->is_prepared)
            pthread_cond_wait(&cluster->foreign_job_prepared, &cluster->foreign_job_lock);
    } else if ((foreign = calloc(1, sizeof *foreign))) {
        *foreign = (struct foreign_job){ .users = 1, .next = cluster->foreign_jobs };
        snprintf(foreign->id, sizeof foreign->id, "%s", job);
        cluster->foreign_jobs = foreign;
        pthread_mutex_unlock(&cluster->foreign_job_lock);
        prepare(cluster, broker, foreign);
        pthread_mutex_lock(&cluster->foreign_job_lock);
        foreign->is_prepared = true;
        foreign->used_at = clock_seconds();
        pthread_cond_broadcast(&cluster->foreign_job_prepared);
    }
    /* A failure is remembered only until the sweep, and then tried again. */
    if (foreign && !foreign->task) {
        foreign->users--;
        foreign = NULL;
    }
    pthread_mutex_unlock(&cluster->foreign_job_lock);
    return foreign;
}

void foreign_job_close(struct cluster *cluster, struct foreign_job *foreign)
{
    pthread_mutex_lock(&cluster->foreign_job_lock);
    foreign->users--;
    foreign->used_at = clock_seconds();
    pthread_mutex_unlock(&cluster->foreign_job_lock);
}

/* Under the lock, unless nobody else can reach the phase. */
static void drop_phase(struct foreign_phase *phase)
{
    if (phase && !--phase->users) {
        bytes_free(&phase->phase.input);
        free(phase);
    }
}

void foreign_phase_release(struct cluster *cluster, const struct phase *phase)
{
    pthread_mutex_lock(&cluster->foreign_job_lock);
    drop_phase((struct foreign_phase *)phase);
    pthread_mutex_unlock(&cluster->foreign_job_lock);
}

/* NULL if the job has moved on. */
static struct foreign_phase *read_phase(struct cluster *cluster, struct broker *broker, const struct offer *offer)
{
    char key[KEY_BYTES];
    const redisReply *reply = broker_run(broker, "HMGET %s phase input", cluster_key(cluster, "job", offer->job, key));
    const redisReply *input = answer_item(reply, 1);

    if (!input || strtoull(answer_text(answer_item(reply, 0)), NULL, 10) != offer->phase_number)
        return NULL;
    struct foreign_phase *phase = malloc(sizeof *phase);
    if (!phase)
        return NULL;
    *phase = (struct foreign_phase){
        .phase = { .step = offer->step, .rate_class = offer->rate_class, .units = offer->units },
        .number = offer->phase_number,
        .users = 1,
    };
    bytes_append(&phase->phase.input, input->str, input->len);
    broker_forget(broker);
    if (!phase->phase.input.failed)
        return phase;
    drop_phase(phase);
    return NULL;
}

bool foreign_job_fill_part(struct cluster *cluster, struct broker *broker, struct foreign_job *foreign,
                           const struct offer *offer, struct part *part)
{
    pthread_mutex_lock(&cluster->foreign_job_lock);
    struct foreign_phase *phase = foreign->phase;
    if (!phase || phase->number != offer->phase_number) {
        pthread_mutex_unlock(&cluster->foreign_job_lock);
        if (!(phase = read_phase(cluster, broker, offer)))
            return false;
        pthread_mutex_lock(&cluster->foreign_job_lock);
        drop_phase(foreign->phase);
        foreign->phase = phase;
    }
    phase->users++;
    pthread_mutex_unlock(&cluster->foreign_job_lock);
    part->task = foreign->task;
    part->owner = foreign->owner;
    part->phase = &phase->phase;
    return true;
}

void foreign_jobs_sweep(struct cluster *cluster, double seconds)
{
    struct foreign_job *idle = NULL;

    pthread_mutex_lock(&cluster->foreign_job_lock);
    for (struct foreign_job **link = &cluster->foreign_jobs, *foreign; (foreign = *link);) {
        if (foreign->users || clock_seconds() < foreign->used_at + seconds) {
            link = &foreign->next;
        } else {
            *link = foreign->next;
            foreign->next = idle;
            idle = foreign;
        }
    }
    pthread_mutex_unlock(&cluster->foreign_job_lock);
    for (struct foreign_job *next; idle; idle = next) {
        next = idle->next;
        drop_phase(idle->phase);
        empty_foreign_job(idle);
        free(idle);
    }
}
