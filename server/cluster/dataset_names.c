/* Datasets' names, the same on every node.
 *
 * Each name has one record, and the greater record wins wherever two meet, so the order in which nodes and the broker
 * hear of changes does not matter. A record starts with its rank: the version's time of creation, and then its key and
 * the time when its readers changed, or a mark that ranks above every key if that version was deleted. A space and a
 * JSON object follow. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/text_out.h"
#include "cluster/internal.h"
#include "store/datasets/datasets.h"
#include "store/files.h"

#define TIME_DIGITS 16
#define DELETED "gone"
#define REVISION_FIELD ".revision" /* No dataset's name starts with a dot. */

static const char publish_if_greater[] =
    "local rank = string.match(redis.call('HGET', KEYS[1], ARGV[1]) or '', '^%w*') "
    "if rank < string.match(ARGV[2], '^%w*') then "
    "  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2], '" REVISION_FIELD "', ARGV[3]) "
    "end";

static bool outranks(const char *record, const char *other)
{
    return !other || strncmp(record, other, strcspn(record, " ")) > 0;
}

static const char *known_record(const struct cluster *cluster, const char *name)
{
    return json_string_value(json_object_get(cluster->dataset_names, name));
}

static void learn(struct cluster *cluster, const char *name, const char *record)
{
    if (strspn(record, "0123456789") >= TIME_DIGITS && strchr(record, ' ') &&
        outranks(record, known_record(cluster, name)))
        json_object_set_new(cluster->dataset_names, name, json_string(record));
}

static void learn_dataset(struct cluster *cluster, const struct dataset *dataset, bool is_deleted)
{
    struct bytes record = { 0 };

    bytes_printf(&record, "%0*" PRId64, TIME_DIGITS, dataset->created);
    if (is_deleted) {
        bytes_printf(&record, DELETED " {\"deleted\":%" PRId64 "}", wall_clock_milliseconds());
    } else {
        bytes_printf(&record,
                     "%s%0*" PRId64 " {\"sha256\":\"%s\",\"type\":%d,\"sequences\":%" PRIu64 ",\"letters\":%" PRIu64,
                     dataset->key.text, TIME_DIGITS, dataset->readers_changed, dataset->sha256, (int)dataset->type,
                     dataset->sequences, dataset->letters);
        bytes_printf(&record, ",\"circular\":%" PRIu64, dataset->circular_sequences);
        bytes_printf(&record, ",\"bytes\":%" PRIu64 ",\"readers\":", dataset->bytes);
        json_write_string(&record, dataset->readers.text);
        bytes_append_text(&record, ",\"owner\":");
        json_write_string(&record, dataset->owner);
        bytes_append_byte(&record, '}');
    }
    learn(cluster, dataset->name, bytes_text(&record));
    bytes_free(&record);
}

static int64_t created_of(const char *record)
{
    char digits[TIME_DIGITS + 1] = "";

    memcpy(digits, record, TIME_DIGITS);
    return strtoll(digits, NULL, 10);
}

static bool mirror_put(struct cluster *cluster, const char *name, const char *record, json_t *details,
                       struct error *err)
{
    struct dataset dataset = { .created = created_of(record) };
    char key[DIGEST_TEXT_LENGTH + 1];
    const char *sha256, *owner, *readers;
    json_int_t sequences, letters, bytes;
    int type;

    snprintf(key, sizeof key, "%s", record + TIME_DIGITS);
    if (!set_key_parse(key, &dataset.key) ||
        json_unpack(details, "{ss si sI sI sI ss ss}", "sha256", &sha256, "type", &type, "sequences", &sequences,
                    "letters", &letters, "bytes", &bytes, "readers", &readers, "owner", &owner) != 0 ||
        !hex_is_valid(sha256, DIGEST_TEXT_LENGTH) || type < 0 || type > SEQUENCE_TEXT)
        return error_set(err, ERROR_DAMAGED, "its record in the broker cannot be read");
    snprintf(dataset.name, sizeof dataset.name, "%s", name);
    snprintf(dataset.owner, sizeof dataset.owner, "%s", owner);
    snprintf(dataset.sha256, sizeof dataset.sha256, "%s", sha256);
    snprintf(dataset.readers.text, sizeof dataset.readers.text, "%s", readers);
    dataset.readers_changed = strtoll(record + TIME_DIGITS + DIGEST_TEXT_LENGTH, NULL, 10);
    dataset.bytes = (uint64_t)bytes;
    dataset.type = (enum sequence_type)type;
    dataset.sequences = (uint64_t)sequences;
    dataset.circular_sequences = (uint64_t)json_integer_value(json_object_get(details, "circular"));
    dataset.letters = (uint64_t)letters;
    return dataset_mirror_put(cluster->store, &dataset, err);
}

/* Brings the store into line with the record. False for the record of a deletion that is old enough to forget. */
static bool apply(struct cluster *cluster, const char *name, const char *record)
{
    json_t *details = json_loads(strchr(record, ' '), 0, NULL);
    const json_int_t deleted = json_integer_value(json_object_get(details, "deleted"));
    struct error err;

    if (!(deleted ? dataset_mirror_delete(cluster->store, name, created_of(record), &err)
                  : mirror_put(cluster, name, record, details, &err)))
        log_error("another node's change to the dataset \"%s\" was not taken over: %s", name, err.message);
    json_decref(details);
    return !deleted || wall_clock_milliseconds() - deleted < (int64_t)KEEP_SECONDS * 1000;
}

static void learn_own_datasets(struct cluster *cluster)
{
    struct bytes datasets = { 0 };

    dataset_list(cluster->store, "", &datasets);
    for (size_t i = 0; i < BYTES_COUNT(&datasets, struct dataset); i++)
        learn_dataset(cluster, &BYTES_ITEMS(&datasets, struct dataset)[i], false);
    bytes_free(&datasets);
}

static bool publish(struct cluster *cluster, const char *key, const char *name, const char *record)
{
    char revision[sizeof cluster->names_revision];

    hex_write_random(revision, sizeof revision - 1);
    return broker_run(&cluster->directory, "EVAL %s 1 %s %s %s %s", publish_if_greater, key, name, record, revision);
}

static bool reconcile(struct cluster *cluster, const char *key, const json_t *theirs)
{
    const char *name;
    json_t *value;
    void *next;

    json_object_foreach_safe (cluster->dataset_names, next, name, value) {
        const char *record = json_string_value(value);

        if (!apply(cluster, name, record)) {
            broker_run(&cluster->directory, "HDEL %s %s", key, name);
            json_object_del(cluster->dataset_names, name);
        } else if (outranks(record, json_string_value(json_object_get(theirs, name))) &&
                   !publish(cluster, key, name, record)) {
            return false;
        }
    }
    return true;
}

bool dataset_names_exchange(struct cluster *cluster)
{
    char key[KEY_BYTES];
    const redisReply *reply =
        broker_run(&cluster->directory, "HGET %s " REVISION_FIELD, cluster_key(cluster, "datasets", "", key));

    if (!reply || (cluster->names_revision[0] && strcmp(answer_text(reply), cluster->names_revision) == 0))
        return reply;
    char revision[sizeof cluster->names_revision];
    snprintf(revision, sizeof revision, "%s", answer_text(reply));
    if (!(reply = broker_run(&cluster->directory, "HGETALL %s", key)))
        return false;

    json_t *theirs = json_object();
    struct error ignored;
    for (size_t i = 0; i < answer_count(reply); i += 2) {
        const char *name = answer_text(answer_item(reply, i)), *record = answer_text(answer_item(reply, i + 1));

        if (dataset_check_name(name, &ignored)) {
            json_object_set_new(theirs, name, json_string(record));
            learn(cluster, name, record);
        }
    }
    learn_own_datasets(cluster);
    const bool ok = reconcile(cluster, key, theirs);
    json_decref(theirs);
    if (ok)
        memcpy(cluster->names_revision, revision, sizeof revision);
    return ok;
}

/* The client's answer waits for the other nodes, so that its next request may go to any of them. */
static void spread_change(struct cluster *cluster, const struct dataset *dataset, bool is_deleted)
{
    struct dataset version = *dataset;

    pthread_mutex_lock(&cluster->directory_lock);
    const char *known = known_record(cluster, dataset->name);
    /* A clock that is behind another node's must not make an upload older than the deletion before it. */
    if (!is_deleted && known && strncmp(known + TIME_DIGITS, DELETED, strlen(DELETED)) == 0)
        version.created = MAX(version.created, created_of(known) + 1);
    learn_dataset(cluster, &version, is_deleted);
    cluster->names_revision[0] = '\0';
    pthread_mutex_unlock(&cluster->directory_lock);
    if (cluster_is_connected(cluster)) {
        cluster_refresh(cluster);
        members_notify(cluster);
    }
}

static void was_put(void *cluster, const struct dataset *dataset)
{
    spread_change(cluster, dataset, false);
}

static void was_deleted(void *cluster, const struct dataset *dataset)
{
    spread_change(cluster, dataset, true);
}

static struct sequence_set *fetch(void *cluster, const struct set_key *key, struct error *err)
{
    return transfer_set(cluster, key, "", err);
}

void dataset_names_attach(struct cluster *cluster)
{
    const struct dataset_peers peers = {
        .context = cluster, .was_put = was_put, .was_deleted = was_deleted, .fetch = fetch
    };

    dataset_set_peers(cluster->store, &peers);
}
