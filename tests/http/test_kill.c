/* kill -9 at random moments while clients upload, submit and delete. Whatever was acknowledged must be there
 * afterwards, and whatever was in flight must be whole or absent. `test_kill ROUNDS SEED` runs a longer series. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

#define UPLOADERS 2
#define SUBMITTERS 2
#define JOBS_A_ROUND 12 /* For each submitter. */
#define UNSURE (-1)

static unsigned round_count = 5;
static uint64_t first_seed = 1;

/* Everything about a job follows from its seed, which is its Idempotency-Key too. */
struct ledger_entry {
    uint64_t seed;
    struct job_id id;
    bool is_checked;
};

struct client {
    pthread_t thread;
    struct trial *trial;
    struct random random;
    char name[16];
    /* An uploader's versions are seeds; 0 is a deleted dataset. */
    int64_t version, version_in_flight;
    /* A submitter's. */
    struct bytes jobs;
    uint64_t seed_in_flight;
};

struct trial {
    struct server *server;
    struct client clients[UPLOADERS + SUBMITTERS];
    atomic_bool is_over;
    atomic_long unexpected_status;
    atomic_uint uploads, submissions;
    unsigned uploads_cut, submissions_cut, runs_cut;
};

/* From one record to several megabytes. */
static struct bytes dataset_text(int64_t version)
{
    return random_fasta((uint64_t)version, DNA_LETTERS, 1 + version % 40, version % 3 ? 50000 : 100);
}

/* True if the request was answered. Threads cannot fail a test, so a wrong answer is noted for later. */
static bool was_answered(struct client *client, const struct http_response *response)
{
    if (response->status >= 300)
        client->trial->unexpected_status = response->status;
    return response->status >= 200 && response->status < 300;
}

static void *upload(void *context)
{
    struct client *client = context;
    const struct path path = path_of("/v1/datasets/%s", client->name);

    while (!client->trial->is_over) {
        const bool deletes = client->version && random_between(&client->random, 0, 4) == 0;
        const int64_t version = deletes ? 0 : random_between(&client->random, 1, INT32_MAX);
        struct bytes text = deletes ? (struct bytes){ 0 } : dataset_text(version);

        client->version_in_flight = version;
        struct http_response response = HTTP(client->trial->server, .method = deletes ? "DELETE" : "PUT",
                                             .path = path.text, .body = text.data, .may_fail = true);
        const bool is_acknowledged = was_answered(client, &response);
        http_response_free(&response);
        bytes_free(&text);
        if (!is_acknowledged)
            break;
        client->version = version;
        client->version_in_flight = UNSURE;
        client->trial->uploads++;
    }
    return NULL;
}

/* Searches bring a file and use a dataset; sums have a request and a result too large for the catalogue. */
static struct http_response send_job(struct server *server, uint64_t seed, bool is_durable)
{
    const struct path key = path_of("Idempotency-Key: %" PRIu64, seed);
    const bool is_search = seed % 3 != 0;
    struct bytes input = is_search ? random_fasta(seed, PROTEIN_LETTERS, 1 + seed % 8, 400) : (struct bytes){ 0 };

    for (uint64_t i = 0; !is_search && i < 20000; i++)
        bytes_printf(&input, "%s%" PRIu64 "%s", i ? "," : "[", seed + i, i == 19999 ? "]" : "");
    const char *text = bytes_text(&input), *kind = is_search ? "search" : "vector-add";
    const struct form_part *form = FORM({ "kind", .value = kind }, { is_search ? "query" : "a", .value = text },
                                        { is_search ? "target_dataset" : "b", .value = is_search ? "db" : text });
    const struct http_response response =
        is_durable ? HTTP(server, .path = "/v1/jobs", .form = form, .headers = LIST(key.text), .may_fail = true)
                   : HTTP(server, .path = path_of("/v1/%s", kind).text, .form = form + 1);
    bytes_free(&input);
    return response;
}

static bool submit_in_flight(struct client *client)
{
    struct http_response response = send_job(client->trial->server, client->seed_in_flight, true);
    const bool is_acknowledged = was_answered(client, &response);

    if (is_acknowledged) {
        struct ledger_entry entry = { .seed = client->seed_in_flight };

        snprintf(entry.id.text, sizeof entry.id.text, "%s", json_text(http_json(&response), "id"));
        bytes_append(&client->jobs, &entry, sizeof entry);
        client->seed_in_flight = 0;
        client->trial->submissions++;
    }
    http_response_free(&response);
    return is_acknowledged;
}

static void *submit(void *context)
{
    struct client *client = context;

    for (int i = 0; i < JOBS_A_ROUND && !client->trial->is_over; i++) {
        client->seed_in_flight = (uint64_t)random_between(&client->random, 1, (int64_t)1 << 50);
        if (!submit_in_flight(client))
            break;
    }
    return NULL;
}

static bool has_version(struct server *server, const char *name, int64_t version)
{
    struct bytes text = version > 0 ? dataset_text(version) : (struct bytes){ 0 };
    const int last = version > 0 ? (int)(version % 40) : 0;
    struct http_response response = HTTP(server, .path = path_of("/v1/datasets/%s/sequences/s%d", name, last).text);
    bool has_it = version == 0 && response.status == 404;

    /* Any damage is a 500, since this first use checks the whole file. */
    EXPECT(response.status == 200 || response.status == 404, "%s", response.body.data);
    if (version > 0 && response.status == 200) {
        text.data[text.size - 1] = 0;
        has_it = strcmp(json_text(http_json(&response), "sequence"), strrchr((char *)text.data, '\n') + 1) == 0;
    }
    http_response_free(&response);
    bytes_free(&text);
    return has_it;
}

static void check_uploader(struct client *client)
{
    struct server *server = client->trial->server;

    if (client->version_in_flight != UNSURE) {
        client->trial->uploads_cut++;
        if (has_version(server, client->name, client->version_in_flight))
            client->version = client->version_in_flight;
        client->version_in_flight = UNSURE;
    }
    EXPECT(has_version(server, client->name, client->version), "%s has lost its version", client->name);
}

/* Of the jobs that pass, some are deleted and the rest must last to the end. */
static void check_results(struct client *client, bool checks_all)
{
    struct ledger_entry *entries = BYTES_ITEMS(&client->jobs, struct ledger_entry);
    struct server *server = client->trial->server;
    size_t kept = 0;

    for (size_t i = 0; i < BYTES_COUNT(&client->jobs, struct ledger_entry); i++) {
        const struct ledger_entry entry = entries[i];

        if (checks_all || !entry.is_checked) {
            await_job(server, entry.id, "succeeded");
            expect_same_result(HTTP(server, .path = JOB_PATH(entry.id, "/result")),
                               send_job(server, entry.seed, false));
        }
        if (!checks_all && entry.seed % 20 == 0)
            entries[kept++] = (struct ledger_entry){ entry.seed, entry.id, true };
        else
            expect_status(HTTP(server, .method = "DELETE", .path = JOB_PATH(entry.id, "")), 204);
    }
    client->jobs.size = kept * sizeof *entries;
}

static void kill_amid_work(struct trial *trial, struct random *random)
{
    const unsigned acknowledged = trial->uploads + trial->submissions;

    trial->is_over = false;
    for (size_t i = 0; i < COUNT_OF(trial->clients); i++) {
        struct client *client = &trial->clients[i];

        assert_int_equal(pthread_create(&client->thread, NULL, i < UPLOADERS ? upload : submit, client), 0);
    }
    /* Counted in answers, so that the moments spread alike on a fast machine and on a slow one. */
    const unsigned more = (unsigned)random_between(random, 0, SUBMITTERS * JOBS_A_ROUND);
    for (unsigned i = 1; i <= more; i++)
        AWAIT(trial->uploads + trial->submissions >= acknowledged + i || trial->unexpected_status);
    sleep_seconds((double)random_between(random, 0, 10000) * 1e-6);
    trial->is_over = true;
    server_kill(trial->server);
    for (size_t i = 0; i < COUNT_OF(trial->clients); i++)
        pthread_join(trial->clients[i].thread, NULL);
    EXPECT(!trial->unexpected_status, "a client got a %ld; the log is in %s", trial->unexpected_status,
           trial->server->folder);
}

static void restart_and_check(struct trial *trial, struct random *random)
{
    const struct server_options options = { .skips_ready = true, .skips_recording = true };
    size_t job_count = 0;

    server_restart(trial->server, &options);
    trial->runs_cut += (unsigned)(count_jobs(trial->server, "") - count_jobs(trial->server, "&state=succeeded"));
    /* Now and then once more, while it takes its jobs up again. */
    if (random_between(random, 0, 3) == 0) {
        sleep_seconds((double)random_between(random, 0, 500) * 1e-3);
        server_kill(trial->server);
        server_restart(trial->server, &options);
    }
    for (size_t i = 0; i < COUNT_OF(trial->clients); i++) {
        struct client *client = &trial->clients[i];

        if (i < UPLOADERS)
            check_uploader(client);
        trial->submissions_cut += client->seed_in_flight != 0;
        assert_true(!client->seed_in_flight || submit_in_flight(client));
        job_count += BYTES_COUNT(&client->jobs, struct ledger_entry);
    }
    /* None is lost, and no retry has made a second one. */
    assert_int_equal(count_jobs(trial->server, ""), job_count);
}

static void test_nothing_acknowledged_is_lost(void **state)
{
    struct trial trial = { .server = SERVER_START(.skips_recording = true) };
    struct bytes proteins = random_fasta(1, PROTEIN_LETTERS, 1000, 300);
    struct random random = { first_seed };
    size_t datasets = 1;

    (void)state;
    put_dataset(trial.server, "db", bytes_text(&proteins));
    for (size_t i = 0; i < COUNT_OF(trial.clients); i++) {
        trial.clients[i] =
            (struct client){ .trial = &trial, .random = { random_next(&random) }, .version_in_flight = UNSURE };
        snprintf(trial.clients[i].name, sizeof trial.clients[i].name, "set%zu", i);
    }
    for (unsigned round = 1; round <= round_count; round++) {
        kill_amid_work(&trial, &random);
        restart_and_check(&trial, &random);
        /* Otherwise the unfinished jobs meet the next kill too. */
        if (round == round_count || round % 2 == 0)
            for (size_t i = UPLOADERS; i < COUNT_OF(trial.clients); i++)
                check_results(&trial.clients[i], round == round_count);
    }
    print_message("%u rounds, seed %" PRIu64 ": %u changes to datasets and %u jobs acknowledged; kills cut %u changes, "
                  "%u submissions and %u unfinished jobs\n",
                  round_count, first_seed, trial.uploads, trial.submissions, trial.uploads_cut, trial.submissions_cut,
                  trial.runs_cut);
    assert_true(trial.uploads_cut + trial.submissions_cut + trial.runs_cut > 0);
    for (size_t i = 0; i < COUNT_OF(trial.clients); i++) {
        datasets += trial.clients[i].version != 0;
        bytes_free(&trial.clients[i].jobs);
    }
    await_file_count(trial.server, "sets", datasets);
    await_file_count(trial.server, "documents", 0);
    await_file_count(trial.server, "drafts", 0);
    bytes_free(&proteins);
    server_stop(trial.server);
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_nothing_acknowledged_is_lost) };

    if (argument_count > 1)
        round_count = (unsigned)strtoul(arguments[1], NULL, 10);
    if (argument_count > 2)
        first_seed = strtoull(arguments[2], NULL, 10);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
