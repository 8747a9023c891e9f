/* NCBI's URL API, request by request. tests/client/test_blast_clients.mjs runs the real clients. */
#include <stdio.h>

#include "tests/support/cluster.h"

#define CGI "/blast/Blast.cgi"
#define PROTEIN "MVLSPADKTNVKAAWGKVGAHAGEYGAEALERMFLSFPTTKTYFPHF"
#define RELATIVE "MVLSGEDKSNIKAAWGKIGGHGAEYEALERMFASFPTTKTYFPHF"
#define GENE "ATGGTGCTGTCTCCTGCCGACAAGACCAACGTCAAGGCCGCCTGAGGTAAGGTCGGCGCGCACGCTGGCGAGTATGGTGCGGAGGCC"
#define VARIANT "ATGGTGCTGTCTCCTGCCGACAAGTCCAACGTCAAGGCCGCCTGAGGTAAGGTCGCGCACGCTGGCGAGTATGGTGCGGAGGCC"
#define BIASED "QQQQPQQQQQQHQQQQQQQQPQQQQQQQQQQQHQQQQ"
#define BLASTP "CMD=Put&PROGRAM=blastp&DATABASE=proteins&QUERY=" PROTEIN

static void put_datasets(struct server *server)
{
    put_dataset(server, "proteins", ">same\n" PROTEIN "\n>near\n" RELATIVE "\n>biased\nMKT" BIASED "WLD\n");
    put_dataset(server, "more", ">other\nGG" RELATIVE "\n");
    put_dataset(server, "genes", ">gene\n" VARIANT "\n");
}

static int start(void **state)
{
    server_setup(state);
    put_datasets(*state);
    return 0;
}

static struct job_id expect_rid(struct http_response response)
{
    const char *line = strstr(bytes_text(&response.body), "\n    RID = ");
    struct job_id id;

    EXPECT(response.status == 200 && line && sscanf(line, " RID = %32s", id.text) == 1, "%s",
           bytes_text(&response.body));
    http_response_free(&response);
    return id;
}

static struct http_response get(struct server *server, struct job_id id, const char *more)
{
    return HTTP(server, .path = CGI, .body = path_of("CMD=Get&RID=%s&%s", id.text, more).text);
}

static void expect_page(struct http_response response, long status, const char *words)
{
    EXPECT(response.status == status && strstr(bytes_text(&response.body), words), "wanted %ld and \"%s\", not %ld: %s",
           status, words, response.status, bytes_text(&response.body));
    http_response_free(&response);
}

static struct bytes table_of(struct server *server, const char *parameters)
{
    const struct job_id id = expect_rid(HTTP(server, .path = CGI, .body = parameters));
    struct bytes table = { 0 };

    await_job(server, id, "succeeded");
    struct http_response response = get(server, id, "FORMAT_TYPE=Tabular");
    assert_memory_equal(response.body.data, "# Status=READY\n", strlen("# Status=READY\n"));
    bytes_append_text(&table, bytes_text(&response.body) + strlen("# Status=READY\n"));
    http_response_free(&response);
    return table;
}

/* Each case must give what its fields give, and that must differ from what the first case of its program gives. */
static void test_each_parameter_is_honoured(void **state)
{
    static const struct {
        const char *program, *database, *query, *parameters, *fields;
    } cases[] = {
        { "blastp", "proteins", PROTEIN, "", "" },
        { "blastp", "proteins", PROTEIN, "EXPECT=1e-27", "\"max_evalue\":1e-27" },
        { "blastp", "proteins", PROTEIN, "hitlist_size=1", "\"max_targets\":1" },
        { "blastp", "proteins", PROTEIN, "PERC_IDENT=90", "\"min_identity\":90" },
        { "blastp", "proteins", PROTEIN, "GAPCOSTS=9+2", "\"gap_open\":11,\"gap_extend\":2" },
        { "blastp", "proteins", PROTEIN, "MATRIX_NAME=PAM30", "\"matrix\":\"PAM30\",\"gap_open\":10,\"gap_extend\":1" },
        { "blastp", "proteins", PROTEIN, "MATRIX_NAME=BLOSUM80", "\"matrix\":\"NCBI-BLOSUM80\",\"gap_open\":11" },
        { "blastp", "proteins+more", PROTEIN, "", "\"target\":{\"datasets\":[\"proteins\",\"more\"]}" },
        { "blastp", "proteins", BIASED, "COMPOSITION_BASED_STATISTICS=0&FILTER=F", "\"composition\":false" },
        { "blastp", "proteins", BIASED, "COMPOSITION_BASED_STATISTICS=0&FILTER=L", "\"composition\":true" },
        { "blastp", "proteins", BIASED, "COMPOSITION_BASED_STATISTICS=2", "\"composition\":true" },
        { "blastn", "genes", GENE, "WORD_SIZE=7&ENTREZ_QUERY=(none)&LCASE_MASK=no&EMAIL=", "" },
        { "blastn", "genes", GENE, "NUCL_REWARD=1&NUCL_PENALTY=-3", "\"match\":1,\"mismatch\":-3,\"gap_open\":7" },
        { "blastn", "genes", GENE, "MEGABLAST=on", "\"match\":1,\"mismatch\":-2,\"gap_open\":2.5,\"gap_extend\":2.5" },
        { "blastx", "proteins", GENE, "DB_GENETIC_CODE=4", "" },
        { "blastx", "proteins", GENE, "GENETIC_CODE=4", "\"genetic_code\":4" },
        { "tblastn", "genes", PROTEIN, "GENETIC_CODE=4", "" },
        { "tblastn", "genes", PROTEIN, "DB_GENETIC_CODE=4", "\"genetic_code\":4" },
        { "tblastx", "genes", GENE, "", "\"translate\":\"both\"" },
    };
    struct bytes plain = { 0 };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *fields = json_pack("{sss{ss}sisi}", "query", cases[i].query, "target", "dataset", cases[i].database,
                                   "max_evalue", 10, "max_targets", 100);
        struct bytes table = table_of(*state, path_of("CMD=Put&PROGRAM=%s&DATABASE=%s&QUERY=%s&%s", cases[i].program,
                                                      cases[i].database, cases[i].query, cases[i].parameters)
                                                  .text);

        assert_int_equal(json_object_update_new(fields, json_loads(path_of("{%s}", cases[i].fields).text, 0, NULL)), 0);
        char *body = json_dumps(fields, 0);
        struct http_response direct = HTTP(*state, .path = "/v1/search?format=tsv", .body = body);
        assert_string_equal(bytes_text(&table), bytes_text(&direct.body));
        if (i && strcmp(cases[i].program, cases[i - 1].program) == 0 &&
            strcmp(cases[i].query, cases[i - 1].query) == 0) {
            EXPECT(strcmp(bytes_text(&table), bytes_text(&plain)) != 0, "%s changes nothing", cases[i].parameters);
            bytes_free(&table);
        } else {
            EXPECT(table.size, "%s finds nothing", cases[i].program);
            bytes_free(&plain);
            plain = table;
        }
        http_response_free(&direct);
        free(body);
        json_decref(fields);
    }
    bytes_free(&plain);
}

static void test_what_cannot_be_honoured_is_refused(void **state)
{
    static const char *const additions[] = {
        "ENTREZ_QUERY=mouse", "LCASE_MASK=yes",   "UNGAPPED_ALIGNMENT=T", "QUERY_FROM=5",
        "SERVICE=psi",        "FILTER=R",         "OTHER_ADVANCED=-G+1",  "SHORT_QUERY_ADJUST=true",
        "I_THRESH=0.1",       "NUCL_REWARD=1",    "MEGABLAST=on",         "NOVELTY=1",
        "EXPECT=small",       "HITLIST_SIZE=1.5", "GAPCOSTS=11",          "PROGRAM=blastn",
        "FORMAT_TYPE=XML2",   "DATABASE=more",
    };
    const size_t jobs = count_jobs(*state, "");

    for (size_t i = 0; i < COUNT_OF(additions); i++)
        expect_problem(HTTP(*state, .path = CGI, .body = path_of(BLASTP "&%s", additions[i]).text), 422, "invalid",
                       path_of("%.*s", (int)strcspn(additions[i], "="), additions[i]).text);
    static const struct {
        const char *body, *words;
    } cases[] = {
        { "PROGRAM=blastp", "CMD is missing" },
        { "CMD=Put&PROGRAM=blastp&QUERY=" PROTEIN, "DATABASE is missing" },
        { "CMD=Put&PROGRAM=blastn&DATABASE=proteins&QUERY=" GENE, "DATABASE of DNA" },
        { "CMD=Put&PROGRAM=blastp&DATABASE=proteins&QUERY=" GENE, "DNA" },
        { "CMD=Put&PROGRAM=blastn&DATABASE=genes&QUERY=" PROTEIN, "query" },
        { "CMD=Put&PROGRAM=tblastn&DATABASE=genes&QUERY=" GENE, "DNA" },
        { "CMD=Put&PROGRAM=blastx&DATABASE=proteins&QUERY=" PROTEIN, "query" },
        { "CMD=Put&PROGRAM=tblastx&DATABASE=genes&GENETIC_CODE=4&QUERY=" GENE, "same GENETIC_CODE" },
        { "CMD=Get", "RID is missing" },
        { "CMD=Get&RID=1&EXPECT_HIGH=1", "EXPECT_HIGH" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_problem(HTTP(*state, .path = CGI, .body = cases[i].body), 422, "invalid", cases[i].words);
    expect_problem(HTTP(*state, .path = CGI, .body = BLASTP "%00"), 400, "unreadable", "%00");
    expect_problem(HTTP(*state, .path = CGI, .form = FORM({ "CMD", .value = "Put" })), 400, "unreadable", "urlencoded");
    expect_page(
        HTTP(*state, .path = CGI, .body = BLASTP "&FILTER=<script>", .headers = LIST("User-Agent: BiopythonClient")),
        200, "&lt;script");
    assert_int_equal(count_jobs(*state, ""), jobs);
}

static void test_a_search_is_followed_to_its_end(void **state)
{
    struct server *server = *state;
    const struct job_id found = expect_rid(HTTP(server, .method = "PUT", .path = CGI "?" BLASTP));
    const struct job_id none = expect_rid(HTTP(server, .path = CGI "?EXPECT=1e-200", .body = BLASTP "WW\n"));

    await_job(server, found, "succeeded");
    await_job(server, none, "succeeded");
    expect_page(get(server, found, "FORMAT_OBJECT=SearchInfo"), 200, "\tStatus=READY\n\tThereAreHits=yes\n");
    expect_page(get(server, none, "FORMAT_OBJECT=SearchInfo"), 200, "\tStatus=READY\n\tThereAreHits=no\n");
    expect_page(HTTP(server, .path = path_of(CGI "?CMD=Get&RID=%s&FORMAT_TYPE=XML", found.text).text), 200,
                "<BlastOutput_db>proteins<");
    expect_page(get(server, none, ""), 200, "No hits found");
    expect_status(HTTP(server, .path = CGI, .body = path_of("CMD=Delete&RID=%s", found.text).text), 200);
    expect_page(get(server, found, "FORMAT_OBJECT=SearchInfo"), 200, "Status=UNKNOWN\n");
    expect_page(get(server, found, "FORMAT_TYPE=XML"), 404, "Status=UNKNOWN\n");

    struct bytes genome = random_fasta(1, DNA_LETTERS, 1, 20000000), search = random_fasta(2, DNA_LETTERS, 1, 900000);
    put_dataset(server, "genome", bytes_text(&genome));
    const struct job_id slow = expect_rid(HTTP(server, .path = CGI "?CMD=Put&PROGRAM=blastn&DATABASE=genome",
                                               .body = memcpy(search.data, "QUERY=", 6), .size = search.size));
    expect_page(get(server, slow, "FORMAT_OBJECT=SearchInfo"), 200, "Status=WAITING\n");
    expect_status(HTTP(server, .method = "POST", .path = JOB_PATH(slow, "/cancel")), 200);
    await_job(server, slow, "cancelled");
    expect_page(get(server, slow, "FORMAT_OBJECT=SearchInfo"), 200, "Status=FAILED\n");
    expect_page(get(server, slow, "FORMAT_TYPE=XML"), 409, "cancelled");
    bytes_free(&genome);
    bytes_free(&search);
}

static void test_another_site_cannot_start_a_job(void **state)
{
    const size_t jobs = count_jobs(*state, "");

    expect_problem(HTTP(*state, .path = CGI "?" BLASTP), 405, "method_not_allowed", "POST");
    expect_status(HTTP(*state, .method = "HEAD", .path = CGI "?" BLASTP), 405);
    expect_problem(HTTP(*state, .path = CGI "?CMD=Delete&RID=1"), 405, "method_not_allowed", "POST");
    expect_problem(HTTP(*state, .path = CGI, .body = BLASTP, .headers = LIST("Origin: https://example.org")), 403,
                   "forbidden", "example.org");
    expect_problem(HTTP(*state, .path = CGI, .body = BLASTP, .headers = LIST("Host: example.org")), 403, "forbidden",
                   "Host");
    assert_int_equal(count_jobs(*state, ""), jobs);
}

static void test_keys_hold_on_any_node(void **state)
{
    /* "blast:" and FIRST_KEY. */
    static const char password[] = "Authorization: Basic Ymxhc3Q6Zmlyc3Qtc2VjcmV0LW9mLXRoZS10ZXN0";
    const struct path keys = write_two_keys(*state);
    struct test_broker broker = { 0 };
    struct server *nodes[2];

    broker_start(&broker);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        nodes[i] = node_start(&broker, LIST("--api-keys-file", keys.text, "--cluster-lease-seconds", "20"));
        nodes[i]->key = FIRST_KEY;
    }
    await_cluster(nodes, COUNT_OF(nodes));
    put_datasets(nodes[0]);
    expect_status(HTTP(nodes[0], .path = CGI, .body = BLASTP, .key = ""), 401);
    expect_problem(HTTP(nodes[0], .path = CGI, .body = BLASTP, .key = SECOND_KEY), 404, "not_found", "proteins");
    /* A browser sends a password that it remembers with any site's form. */
    expect_status(HTTP(nodes[0], .path = CGI, .body = BLASTP, .key = "",
                       .headers = LIST(password, "Origin: https://example.org")),
                  403);

    const struct job_id id =
        expect_rid(HTTP(nodes[0], .path = CGI, .body = BLASTP, .key = "", .headers = LIST(password)));
    const struct path asking = path_of("CMD=Get&RID=%s&FORMAT_TYPE=XML&TOOL=a+%%26+b", id.text);
    await_job(nodes[0], id, "succeeded");
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        expect_page(HTTP(nodes[i], .path = CGI, .body = asking.text, .key = "", .headers = LIST(password)), 200,
                    "<Hit_len>");
        expect_page(HTTP(nodes[i], .path = CGI, .body = asking.text, .key = SECOND_KEY), 404, "Status=UNKNOWN");
    }
    expect_status(HTTP(nodes[1], .path = CGI, .body = path_of("CMD=Delete&RID=%s", id.text).text), 200);
    assert_int_equal(count_jobs(nodes[0], ""), 0);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        server_stop(nodes[i]);
    broker_kill(&broker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_parameter_is_honoured),
        cmocka_unit_test(test_what_cannot_be_honoured_is_refused),
        cmocka_unit_test(test_a_search_is_followed_to_its_end),
        cmocka_unit_test(test_another_site_cannot_start_a_job),
        cmocka_unit_test(test_keys_hold_on_any_node),
    };

    return cmocka_run_group_tests(tests, start, server_teardown);
}
