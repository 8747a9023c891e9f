/* Requests and sets on their way between nodes. A set is named by its content and fetched only from a member, so no
 * request can say where a node should connect. */
#include <stdio.h>

#include "base/log.h"
#include "cluster/internal.h"

#define SILENCE_SECONDS 10

static struct sequence_set *import_body(struct cluster *cluster, struct peer_call *call, const struct set_key *key,
                                        struct error *err)
{
    struct set_import *import = set_import_begin(cluster->store, key, err);
    enum step step = import ? STEP_PAUSED : STEP_FAILED;
    struct bytes block = { 0 };

    while (step == STEP_PAUSED) {
        block.size = 0;
        step = peer_call_wait(call, &block, err);
        if (step != STEP_FAILED && peer_call_status(call) != 200) {
            error_fill(err, ERROR_NOT_FOUND, "", "it answered with status %u", peer_call_status(call));
            step = STEP_FAILED;
        }
        if (step != STEP_FAILED && block.size && !set_import_write(import, block.data, block.size, err))
            step = STEP_FAILED;
    }
    struct sequence_set *set = step == STEP_DONE ? set_import_finish(import, err) : NULL;
    set_import_destroy(import);
    bytes_free(&block);
    return set;
}

static struct sequence_set *fetch_from(struct cluster *cluster, const struct member *member, const struct set_key *key,
                                       struct error *err)
{
    char target[sizeof "/v1/cluster/sets/" + DIGEST_TEXT_LENGTH];

    snprintf(target, sizeof target, "/v1/cluster/sets/%s", key->text);
    struct peer_call *call =
        cluster_call(cluster, member, &(struct peer_request){ "GET", target, .seconds = SILENCE_SECONDS }, err);
    struct sequence_set *set = call ? import_body(cluster, call, key, err) : NULL;

    peer_call_end(call);
    if (set)
        COUNT(cluster, sets_fetched);
    else if (err->code != ERROR_NOT_FOUND && member->is_present)
        log_warning("the set %s did not come from %s: %s", key->text, member->url, err->message);
    return set;
}

/* The holder is asked first, and nodes that seem to be away last. */
static int turn_of(const struct member *member, const char *holder)
{
    return strcmp(member->id, holder) == 0 ? 0 : member->is_present ? 1 : 2;
}

static struct sequence_set *fetch_from_any(struct cluster *cluster, const struct set_key *key, const char *holder,
                                           struct error *err)
{
    struct sequence_set *set = NULL;
    struct bytes members = { 0 };
    struct error cause = { 0 };

    cluster_members(cluster, &members);
    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 1; !set && cause.code != ERROR_DISK_FULL && i < BYTES_COUNT(&members, struct member); i++) {
            const struct member *member = &BYTES_ITEMS(&members, struct member)[i];

            if (member->is_compatible && turn_of(member, holder) == turn)
                set = fetch_from(cluster, member, key, &cause);
        }
    }
    bytes_free(&members);
    if (!set && cause.code == ERROR_DISK_FULL)
        *err = cause;
    else if (!set)
        error_fill(err, ERROR_UNAVAILABLE, "", "no node that holds the data can be reached; try again later");
    return set;
}

struct sequence_set *transfer_set(struct cluster *cluster, const struct set_key *key, const char *holder,
                                  struct error *err)
{
    pthread_mutex_t *lock = &cluster->fetch_locks[(key->text[0] * 7u + key->text[1]) % FETCH_LOCK_COUNT];
    struct sequence_set *set = store_set_open(cluster->store, key, err);

    if (set)
        return set;
    pthread_mutex_lock(lock);
    /* Whoever held the lock may have brought it. */
    if (!(set = store_set_open(cluster->store, key, err)))
        set = fetch_from_any(cluster, key, holder, err);
    pthread_mutex_unlock(lock);
    return set;
}

json_t *cluster_pack_request(struct cluster *cluster, const struct job_kind *kind, const struct request *request,
                             struct error *err)
{
    json_t *packed = json_pack("{ss ss sO sO* s{}}", "node", cluster->self.id, "kind", kind->name, "fields",
                               request->fields, "origins", request->origins, "sets");
    bool ok = packed || error_no_memory(err);

    for (size_t i = 0; ok && i < request->attachment_count; i++) {
        const struct attachment *attachment = &request->attachments[i];
        struct set_key key;

        ok = store_set_key(cluster->store, attachment->set, &key, err) &&
             (json_object_set_new(json_object_get(packed, "sets"), attachment->field, json_string(key.text)) == 0 ||
              error_no_memory(err));
    }
    if (ok)
        return packed;
    json_decref(packed);
    return NULL;
}

const struct job_kind *cluster_unpack_request(struct cluster *cluster, json_t *packed, struct request *request,
                                              struct error *err)
{
    const struct job_kind *kind = NULL;
    const char *node, *name;
    json_t *fields, *sets;

    if (json_unpack(packed, "{ss ss so so}", "node", &node, "kind", &name, "fields", &fields, "sets", &sets) != 0 ||
        !json_is_object(fields) || !(kind = kind_find(name))) {
        error_fill(err, ERROR_UNREADABLE, "", "the request from another node cannot be read");
        return NULL;
    }
    request->fields = json_incref(fields);
    request->origins = json_incref(json_object_get(packed, "origins"));
    for (const struct field_spec *field = kind->fields; field->name; field++) {
        for (size_t part = 0; (name = request_part_name(request, field->name, part)); part++) {
            const char *text = json_string_value(json_object_get(sets, name));
            struct set_key key;

            if (text && set_key_parse(text, &key)) {
                struct sequence_set *set = transfer_set(cluster, &key, node, err);

                if (!set || !request_attach(request, name, set, err))
                    return NULL;
            }
        }
    }
    return kind;
}
