/* Other nodes' jobs that this node helps with. Each is read from the broker and parsed once, and kept while in use. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "cluster/internal.h"
#include "store/datasets/datasets.h"

/* What jansson's tree may take for each byte of a request. */
#define TREE_BYTES_PER_BYTE 4

struct guest_phase {
    struct phase phase; /* First, so that a pointer to it is a pointer to the whole. */
    uint64_t number;
    unsigned users;
};

struct guest {
    char id[33], owner[OWNER_LENGTH + 1];
    struct task *task; /* NULL if this node cannot help. */
    struct request request;
    struct reservation request_memory, task_memory;

    bool is_prepared;
    unsigned users;
    double used_at;
    struct guest_phase *phase; /* The latest. */
    struct guest *next;
};

static bool reserve(struct cluster *cluster, struct reservation *reservation, const char *owner, uint64_t bytes,
                    struct error *err)
{
    return (reservation->budget = scheduler_memory(cluster->scheduler, owner, err)) &&
           reservation_add(reservation, bytes, err);
}

static bool parse_description(struct cluster *cluster, struct guest *guest, json_t *description, struct error *err)
{
    json_t *packed, *their_limits;
    struct limits limits;
    const char *owner;
    double cost;

    if (json_unpack(description, "{so so ss sF}", "request", &packed, "limits", &their_limits, "owner", &owner, "cost",
                    &cost) != 0)
        return error_set(err, ERROR_UNREADABLE, "its description cannot be read");
    snprintf(guest->owner, sizeof guest->owner, "%s", owner);
#define UNPACK_LIMIT(name, default_value, meaning)                                                                     \
    limits.name = (uint64_t)json_integer_value(json_object_get(their_limits, #name));
    LIMITS_TABLE(UNPACK_LIMIT)

    const struct job_kind *kind = cluster_unpack_request(cluster, packed, &guest->request, err);
    if (!kind || !(guest->task = task_parse(kind, &guest->request, &limits, err)))
        return false;
    if (guest->task->cost != cost)
        return error_set(err, ERROR_INTERNAL, "it comes to other work here, so the nodes run different builds");
    return reserve(cluster, &guest->task_memory, guest->owner, guest->task->memory, err);
}

static void empty_guest(struct guest *guest)
{
    task_destroy(guest->task);
    guest->task = NULL;
    request_clear(&guest->request);
    reservation_clear(&guest->task_memory);
    reservation_clear(&guest->request_memory);
}

static void prepare(struct cluster *cluster, struct broker *broker, struct guest *guest)
{
    char key[KEY_BYTES];
    const redisReply *reply = broker_run(broker, "HGET %s job", cluster_key(cluster, "job", guest->id, key));
    struct error err;

    if (!reply || !reply->str)
        return; /* The job is over. */
    bool ok = reserve(cluster, &guest->request_memory, NULL, TREE_BYTES_PER_BYTE * (uint64_t)reply->len, &err);
    json_t *description = ok ? json_loadb(reply->str, reply->len, JSON_ALLOW_NUL, NULL) : NULL;
    broker_forget(broker);
    ok = ok && parse_description(cluster, guest, description, &err);
    json_decref(description);
    if (!ok) {
        log_warning("this node cannot help with another's job: %s", err.message);
        empty_guest(guest);
    }
}

struct guest *guest_open(struct cluster *cluster, struct broker *broker, const char *job)
{
    struct guest *guest;

    pthread_mutex_lock(&cluster->guest_lock);
    for (guest = cluster->guests; guest && strcmp(guest->id, job) != 0;)
        guest = guest->next;
    if (guest) {
        guest->users++;
        while (!guest->is_prepared)
            pthread_cond_wait(&cluster->guest_prepared, &cluster->guest_lock);
    } else if ((guest = calloc(1, sizeof *guest))) {
        *guest = (struct guest){ .users = 1, .next = cluster->guests };
        snprintf(guest->id, sizeof guest->id, "%s", job);
        cluster->guests = guest;
        pthread_mutex_unlock(&cluster->guest_lock);
        prepare(cluster, broker, guest);
        pthread_mutex_lock(&cluster->guest_lock);
        guest->is_prepared = true;
        guest->used_at = clock_seconds();
        pthread_cond_broadcast(&cluster->guest_prepared);
    }
    /* A failure is remembered only until the sweep, and then tried again. */
    if (guest && !guest->task) {
        guest->users--;
        guest = NULL;
    }
    pthread_mutex_unlock(&cluster->guest_lock);
    return guest;
}

void guest_close(struct cluster *cluster, struct guest *guest)
{
    pthread_mutex_lock(&cluster->guest_lock);
    guest->users--;
    guest->used_at = clock_seconds();
    pthread_mutex_unlock(&cluster->guest_lock);
}

/* Under the lock, unless nobody else can reach the phase. */
static void drop_phase(struct guest_phase *phase)
{
    if (phase && !--phase->users) {
        bytes_free(&phase->phase.input);
        free(phase);
    }
}

void guest_phase_release(struct cluster *cluster, const struct phase *phase)
{
    pthread_mutex_lock(&cluster->guest_lock);
    drop_phase((struct guest_phase *)phase);
    pthread_mutex_unlock(&cluster->guest_lock);
}

/* NULL if the job has moved on. */
static struct guest_phase *read_phase(struct cluster *cluster, struct broker *broker, const struct offer *offer)
{
    char key[KEY_BYTES];
    const redisReply *reply = broker_run(broker, "HMGET %s phase input", cluster_key(cluster, "job", offer->job, key));
    const redisReply *input = answer_item(reply, 1);

    if (!input || strtoull(answer_text(answer_item(reply, 0)), NULL, 10) != offer->phase_number)
        return NULL;
    struct guest_phase *phase = malloc(sizeof *phase);
    if (!phase)
        return NULL;
    *phase = (struct guest_phase){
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

bool guest_fill_part(struct cluster *cluster, struct broker *broker, struct guest *guest, const struct offer *offer,
                     struct part *part)
{
    pthread_mutex_lock(&cluster->guest_lock);
    struct guest_phase *phase = guest->phase;
    if (!phase || phase->number != offer->phase_number) {
        pthread_mutex_unlock(&cluster->guest_lock);
        if (!(phase = read_phase(cluster, broker, offer)))
            return false;
        pthread_mutex_lock(&cluster->guest_lock);
        drop_phase(guest->phase);
        guest->phase = phase;
    }
    phase->users++;
    pthread_mutex_unlock(&cluster->guest_lock);
    part->task = guest->task;
    part->owner = guest->owner;
    part->phase = &phase->phase;
    return true;
}

void guests_sweep(struct cluster *cluster, double seconds)
{
    struct guest *idle = NULL;

    pthread_mutex_lock(&cluster->guest_lock);
    for (struct guest **link = &cluster->guests, *guest; (guest = *link);) {
        if (guest->users || clock_seconds() < guest->used_at + seconds) {
            link = &guest->next;
        } else {
            *link = guest->next;
            guest->next = idle;
            idle = guest;
        }
    }
    pthread_mutex_unlock(&cluster->guest_lock);
    for (struct guest *next; idle; idle = next) {
        next = idle->next;
        drop_phase(idle->phase);
        empty_guest(idle);
        free(idle);
    }
}
