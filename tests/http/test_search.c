/* Search through HTTP on real data: proteins against the oracle, and the copies of a gene in a genome. */
#include "tests/oracle/search.h"
#include "tests/support/examples.h"
#include "tests/support/jobs.h"
#include "tests/support/search_checks.h"
#include "tests/support/server.h"

static json_int_t integer_at(const json_t *hit, const char *name)
{
    return json_integer_value(json_object_get(hit, name));
}

static const json_t *hits_of(const json_t *answer, size_t query)
{
    return json_object_get(json_array_get(json_object_get(answer, "results"), query), "hits");
}

static void store(struct server *server, const char *path, const char *file)
{
    const struct http_response response = HTTP(server, .method = "PUT", .path = path, .file = file);

    assert_int_equal(response.status / 100, 2);
    expect_status(response, response.status);
}

/* A short query, since the oracle visits every cell too; and the first 2,000 proteins, since it traces them all. */
static void test_protein_hits_are_the_oracles(void **state)
{
    struct sequence_set *proteins = read_sequences(EXAMPLE_PROTEINS), *queries = read_sequences(EXAMPLE_QUERIES);
    char *query = strndup((const char *)sequence_letters(queries, 5), sequence_length(queries, 5));
    json_t *fields = json_pack("{s:[s],s:i,s:[]}", "query", query, "top", 10, "target");
    struct hit_list expected = { 0 };
    struct statistics statistics;
    const char *reason;

    for (size_t i = 0; i < 2000; i++)
        append_owned(fields, "target",
                     strndup((const char *)sequence_letters(proteins, i), sequence_length(proteins, i)));
    json_t *answer = http_post_json(*state, "/v1/search", fields);
    struct search_task *task = parse_search(fields);
    assert_int_equal(statistics_look_up(&task->inputs.scoring, &statistics, &reason), STATISTICS_KNOWN);
    oracle_search(
        &(struct oracle_search){ &task->inputs.scoring, &statistics, &task->search.parameters, task->inputs.targets },
        query, &expected);

    assert_int_equal(json_array_size(hits_of(answer, 0)), 10);
    for (size_t rank = 0; rank < 10; rank++) {
        const json_t *hit = json_array_get(hits_of(answer, 0), rank);
        const struct hit *wanted = hit_list_at(&expected, rank);
        struct bytes cigar = { 0 };

        cigar_write(hit_operations(&expected, wanted), wanted->alignment.operation_count, &cigar);
        assert_int_equal(integer_at(hit, "target_index"), wanted->alignment.target_index);
        assert_int_equal(integer_at(hit, "score"), wanted->alignment.score);
        assert_int_equal(integer_at(hit, "target_start"), wanted->alignment.target_begin + 1);
        assert_int_equal(integer_at(hit, "query_start"), wanted->alignment.query_begin + 1);
        assert_string_equal(json_string_value(json_object_get(hit, "cigar")), bytes_text(&cigar));
        bytes_free(&cigar);
    }
    hit_list_free(&expected);
    task_destroy(&task->base);
    json_decref(answer);
    json_decref(fields);
    free(query);
    sequence_set_release(proteins);
    sequence_set_release(queries);
}

/* Every 16S gene has the site of the primer 515F, so its places in the genome, found as plain text, name the copies. */
static void test_the_seven_16s_copies_are_seven_hits(void **state)
{
    static const char *const sites[] = { "GTGCCAGCAGCCGCGGTAA", "TTACCGCGGCTGCTGGCAC" };
    struct sequence_set *genome = read_sequences(EXAMPLE_GENOME);
    char *letters = strndup((const char *)genome->letters, genome->letter_count);
    const char *gene = strstr(letters, sites[0]) - 500;
    json_t *fields = json_pack("{s:s#,s:{s:s}}", "query", gene, 1500, "target", "dataset", "genome"), *hit;
    size_t copies = 0, rank;

    store(*state, "/v1/datasets/genome", EXAMPLE_GENOME);
    json_t *answer = http_post_json(*state, "/v1/search", fields);
    for (size_t strand = 0; strand < 2; strand++) {
        for (const char *site = letters; (site = strstr(site + 1, sites[strand])); copies++) {
            size_t covering = 0;

            json_array_foreach (hits_of(answer, 0), rank, hit)
                covering += integer_at(hit, "target_start") < site - letters &&
                            site - letters < integer_at(hit, "target_end") &&
                            *json_string_value(json_object_get(hit, "strand")) == "+-"[strand] &&
                            integer_at(hit, "score") > 2800;
            assert_int_equal(covering, 1);
        }
    }
    assert_int_equal(copies, 7);
    assert_int_equal(json_array_size(hits_of(answer, 0)), 7);
    json_decref(answer);
    json_decref(fields);
    free(letters);
    sequence_set_release(genome);
}

static struct http_response search_table(struct server *server, const char *target)
{
    return HTTP(server, .path = "/v1/search?format=tsv",
                .body = path_of("{\"query\":\"MKWVTFISLL\",\"top\":60,\"target\":%s}", target).text);
}

static void test_several_datasets_are_searched_as_their_concatenation(void **state)
{
    struct server *server = *state;
    struct bytes parts[] = { random_fasta(1, PROTEIN_LETTERS, 20, 90), random_fasta(2, PROTEIN_LETTERS, 30, 50) },
                 whole = { 0 };
    const json_t *hit;
    size_t rank;

    /* The ids differ, since a table keeps targets that share one together. */
    for (char *id = (char *)parts[1].data; (id = strchr(id, '>')); id++)
        id[1] = 't';
    bytes_printf(&whole, "%s%s", (char *)parts[0].data, (char *)parts[1].data);
    put_dataset(server, "a", (char *)parts[0].data);
    put_dataset(server, "b", ">old\nMKWVTFISLL\n");
    put_dataset(server, "ab", bytes_text(&whole));
    put_dataset(server, "bases", ">n\nACGTACGTTTGACCAGTAGGACCA\n");
    expect_status(search_table(server, "{\"datasets\":[\"a\",\"b\"]}"), 200);
    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/b", .body = parts[1].data), 200);
    expect_same_result(search_table(server, "{\"datasets\":[\"a\",\"b\"]}"),
                       search_table(server, "{\"dataset\":\"ab\"}"));

    const struct job_id id =
        SUBMIT(server,
               .form = FORM({ "kind", .value = "search" }, { "query", .value = "MKWVTFISLL" }, { "top", .value = "60" },
                            { "target_dataset", .value = "a" }, { "target_dataset", .value = "b" }));
    await_job(server, id, "succeeded");
    expect_same_result(HTTP(server, .path = JOB_PATH(id, "/result?format=tsv")),
                       search_table(server, "{\"dataset\":\"ab\"}"));
    json_t *answer = expect_json(HTTP(server, .path = JOB_PATH(id, "/result")), 200);
    assert_int_equal(json_array_size(hits_of(answer, 0)), 50);
    json_array_foreach (hits_of(answer, 0), rank, hit)
        assert_string_equal(json_text(hit, "dataset"), integer_at(hit, "target_index") < 20 ? "a" : "b");
    json_decref(answer);
    json_decref(expect_json(HTTP(server, .path = JOB_PATH(id, "")), 200));

    expect_problem(search_table(server, "{\"datasets\":[\"a\",\"c\"]}"), 404, "not_found", NULL);
    expect_problem(search_table(server, "{\"datasets\":[\"a\",\"a\"]}"), 422, "invalid", "named twice");
    expect_problem(search_table(server, "{\"datasets\":[]}"), 422, "invalid", "1 to 16 names");
    expect_problem(search_table(server, "{\"datasets\":[\"a\",\"bases\"]}"), 422, "invalid",
                   "a is protein, but bases is DNA");
    expect_problem(HTTP(server, .path = "/v1/match",
                        .form = FORM({ "patterns", .value = "MK" }, { "target_dataset", .value = "a,b" })),
                   422, "invalid", "only search takes several");
    bytes_free(&parts[0]);
    bytes_free(&parts[1]);
    bytes_free(&whole);
}

#define READS 400
#define READ_BASES 150
#define READ_STRIDE 2000

/* Read i is a copy from base i * READ_STRIDE, with one substitution. The first also lies at the genome's end. */
static json_t *reads_in_genome(struct server *server)
{
    char *genome = random_letters(&(struct random){ 1 }, DNA_LETTERS, 1000000);
    json_t *fields = json_pack("{s:[],s:{s:s},s:i}", "query", "target", "dataset", "genome", "top", 1);

    memcpy(genome + 1000000 - READ_BASES, genome, READ_BASES);
    put_dataset(server, "genome", genome);
    for (size_t i = 0; i < READS; i++) {
        char *read = strndup(genome + i * READ_STRIDE, READ_BASES);

        read[70] = (char)letter_complement((uint8_t)read[70]);
        append_owned(fields, "query", read);
    }
    free(genome);
    return fields;
}

static void expect_each_read_in_its_place(json_t *answer)
{
    const json_t *stats = json_object_get(answer, "stats");

    for (size_t i = 0; i < READS; i++) {
        const json_t *hit = json_array_get(hits_of(answer, i), 0);

        assert_int_equal(integer_at(hit, "target_start"), i * READ_STRIDE + 1);
        assert_string_equal(json_text(hit, "cigar"), "70=1X79=");
        assert_ptr_equal(json_object_get(json_array_get(json_object_get(answer, "results"), i), "truncated"),
                         i ? json_null() : json_true());
    }
    assert_int_equal(integer_at(stats, "cells"), 120000000000);
    assert_in_range(integer_at(stats, "cells_computed"), READS * READ_BASES * READ_BASES, 1200000000);
    json_decref(answer);
}

static void test_only_the_cells_that_skipping_leaves_count_against_the_limit(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-cells", "2000000000"));
    json_t *fields = reads_in_genome(server);
    struct random random = { 2 };

    (void)state;
    expect_each_read_in_its_place(http_post_json(server, "/v1/search", fields));

    json_object_set_new(fields, "kind", json_string("search"));
    char *body = json_dumps(fields, 0);
    const struct job_id id = SUBMIT(server, .body = body);
    await_job(server, id, "succeeded");
    expect_each_read_in_its_place(expect_json(HTTP(server, .path = JOB_PATH(id, "/result")), 200));
    free(body);

    json_object_del(fields, "kind");
    for (size_t i = 0; i < 10; i++)
        append_owned(fields, "query", random_letters(&random, DNA_LETTERS, READ_BASES));
    body = json_dumps(fields, 0);
    expect_problem(HTTP(server, .path = "/v1/search", .body = body), 422, "limit_exceeded", "max_cells");
    free(body);
    json_decref(fields);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_protein_hits_are_the_oracles),
        cmocka_unit_test(test_several_datasets_are_searched_as_their_concatenation),
        cmocka_unit_test(test_the_seven_16s_copies_are_seven_hits),
        cmocka_unit_test(test_only_the_cells_that_skipping_leaves_count_against_the_limit),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
