/* E-values through the service: beside BLAST's, with the bias correction, and for scorings that BLAST lacks. */
#include <math.h>
#include <stdio.h>

#include "tests/support/examples.h"
#include "tests/support/hit_table.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

/* Compares the pairs whose best alignments are the same. Frees the tables. */
static void expect_blasts_evalues(const char *name, struct hit_table ours, struct hit_table theirs, size_t least_count)
{
    size_t compared = 0, close = 0;

    hit_table_keep_best(&ours);
    hit_table_keep_best(&theirs);
    for (const struct table_row *row = theirs.rows; row < theirs.rows + theirs.count; row++) {
        const struct table_row *own = hit_table_find(&ours, row);

        if (!own || strcmp(own->alignment, row->alignment) != 0)
            continue;

        /* BLAST prints 0 below 1e-180. */
        const double expected = log10(fmax(row->evalue, 1e-180)), found = log10(fmax(own->evalue, 1e-180));

        compared++;
        close += fabs(found - expected) <= fmax(0.5, 0.05 * fabs(expected));
    }
    printf("# %s: %zu of %zu E-values agree\n", name, close, compared);
    assert_true(compared >= least_count && (double)close >= 0.95 * (double)compared);
    hit_table_free(&ours);
    hit_table_free(&theirs);
}

/* The first proteins, and as queries short and long stretches of some. */
static void test_evalues_are_blastps(void **state)
{
    struct sequence_set *proteins = read_sequences(EXAMPLE_PROTEINS);
    struct bytes queries = { 0 }, targets = { 0 };

    for (size_t i = 0; i < 1500; i++) {
        append_numbered_record(&targets, i, sequence_letters(proteins, i), sequence_length(proteins, i));
        if (i < 30)
            append_numbered_record(&queries, i, sequence_letters(proteins, i),
                                   MIN(sequence_length(proteins, i), 8 + i * i / 2));
    }
    expect_blasts_evalues(
        "blastp",
        hit_table_search(*state, bytes_text(&queries), bytes_text(&targets),
                         json_of("{'composition':false,'max_evalue':20}")),
        hit_table_blast(*state, bytes_text(&queries), bytes_text(&targets), LIST("blastp", "-comp_based_stats", "0")),
        100);
    bytes_free(&queries);
    bytes_free(&targets);
    sequence_set_release(proteins);
}

static void test_evalues_are_blastns(void **state)
{
    struct sequence_set *genome = read_sequences(EXAMPLE_GENOME);
    struct bytes queries = { 0 }, targets = { 0 };
    struct random random = { 1 };

    for (size_t i = 0; i < 100; i++)
        append_numbered_record(&targets, i, genome->letters + 5000 * i, 500 + 30 * i);
    for (size_t i = 0; i < 40; i++) {
        char *exact = strndup((const char *)genome->letters + 5000 * i, 18 + i * i / 4);
        char *read = random_mutant(&random, DNA_LETTERS, exact, i % 8);

        append_numbered_record(&queries, i, read, strlen(read));
        free(exact);
        free(read);
    }
    expect_blasts_evalues("blastn",
                          hit_table_search(*state, bytes_text(&queries), bytes_text(&targets),
                                           json_of("{'composition':false,'max_evalue':30}")),
                          hit_table_blast(*state, bytes_text(&queries), bytes_text(&targets),
                                          LIST("blastn", "-task", "blastn", "-dust", "no")),
                          100);
    bytes_free(&queries);
    bytes_free(&targets);
    sequence_set_release(genome);
}

static struct hit_table search_case(struct server *server, const char *name, json_t *fields)
{
    char path[64];

    snprintf(path, sizeof path, "tests/data/cases/%s-q.fa", name);
    struct bytes queries = read_file(path);
    snprintf(path, sizeof path, "tests/data/cases/%s-t.fa", name);
    struct bytes targets = read_file(path);
    const struct hit_table table = hit_table_search(server, bytes_text(&queries), bytes_text(&targets), fields);

    bytes_free(&queries);
    bytes_free(&targets);
    return table;
}

/* The right answers are blastp's and blastn's. */
static void test_only_the_homologue_is_significant(void **state)
{
    static const struct {
        const char *name, *fields, *homologue;
    } cases[] = {
        { "lowc", "{}", "homolog" },
        { "lowc", "{'preset':'ssearch'}", "homolog" },
        { "lowc", "{'matrix':'BLOSUM80','gap_open':15,'gap_extend':2.5}", "homolog" },
        { "polya", "{}", "source_gene" },
        { "polya", "{'preset':'ssearch'}", "source_gene" },
        { "polya", "{'match':1.5,'mismatch':-2}", "source_gene" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct hit_table table = search_case(*state, cases[i].name, json_of("%s", cases[i].fields));

        EXPECT(table.count > 0 && table.rows[0].evalue < 1e-6, "%s %s: no clear hit", cases[i].name, cases[i].fields);
        for (size_t row = 0; row < table.count; row++)
            EXPECT(strcmp(table.rows[row].target, cases[i].homologue) == 0, "%s %s: %s has an E-value of %g",
                   cases[i].name, cases[i].fields, table.rows[row].target, table.rows[row].evalue);
        hit_table_free(&table);
    }
}

static void test_a_printed_evalue_keeps_its_hit(void **state)
{
    struct hit_table all = search_case(*state, "lowc", json_of("{'max_evalue':1000,'hits_per_target':1}"));

    assert_true(all.count >= 5);
    for (size_t i = 0; i < all.count; i++) {
        struct hit_table some = search_case(*state, "lowc", json_pack("{s:f}", "max_evalue", all.rows[i].evalue));

        hit_table_keep_best(&some);
        assert_non_null(hit_table_find(&some, &all.rows[i]));
        hit_table_free(&some);
    }
    hit_table_free(&all);
}

/* The first job simulates, and the second finds what the process remembered. */
static void test_align_simulates_a_scoring(void **state)
{
    static const char request[] = "{\"query\":\"TTGACCTGAAGCTTAGCATCGGA\",\"target\":\"CCGACCTGAAGCTTAGCATCTT\","
                                  "\"match\":4,\"mismatch\":-6,\"gap_open\":14,\"gap_extend\":4}";
    struct http_response first = HTTP(*state, .path = "/v1/align?format=tsv", .body = request);
    struct http_response second = HTTP(*state, .path = "/v1/align?format=tsv", .body = request);

    assert_string_equal(bytes_text(&first.body), bytes_text(&second.body));
    /* The scoring is twice blastn's, which gives these 18 matches 33.7 bits. */
    assert_true(fabs(strtod(strrchr(bytes_text(&first.body), '\t'), NULL) - 33.7) < 0.5);
    http_response_free(&first);
    http_response_free(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_evalues_are_blastps),
        cmocka_unit_test(test_evalues_are_blastns),
        cmocka_unit_test(test_only_the_homologue_is_significant),
        cmocka_unit_test(test_a_printed_evalue_keeps_its_hit),
        cmocka_unit_test(test_align_simulates_a_scoring),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
