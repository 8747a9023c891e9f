/* Sites in E. coli, as BED, against those of `seqkit locate`. */
#include <stdio.h>

#include "tests/bench/match_workloads.h"

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Cuts `text` into lines and returns them sorted. seqkit's score is always 0, where ours is the mismatches. */
static struct bytes sorted_lines(struct bytes *text)
{
    struct bytes lines = { 0 };
    char *rest = (char *)bytes_text(text);

    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        line[strlen(line) - strlen("0\t+")] = '0';
        bytes_append(&lines, &line, sizeof line);
    }
    EXPECT(lines.size, "there are no sites");
    qsort(lines.data, BYTES_COUNT(&lines, char *), sizeof(char *), compare_lines);
    return lines;
}

static void expect_same_sites(struct server *server, const char *patterns, const char *mismatches,
                              const char *seqkit_option, const char *const *algorithms)
{
    struct bytes theirs = { 0 };
    char path[300];

    snprintf(path, sizeof path, "%s/patterns.fa", server->folder);
    FILE *file = fopen(path, "we");
    EXPECT(file && fputs(patterns, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
    bench_command(LIST("seqkit", "locate", "--bed", seqkit_option, "-f", path, EXAMPLE_GENOME), &theirs);
    struct bytes expected = sorted_lines(&theirs);

    for (; *algorithms; algorithms++) {
        struct http_response ours =
            HTTP(server, .path = "/v1/match?format=bed",
                 .form = FORM({ "patterns", NULL, path }, { "target_dataset", "coli", NULL },
                              { "max_mismatches", mismatches, NULL }, { "max_positions", "1000000", NULL },
                              { "algorithm", *algorithms, NULL }));
        EXPECT(ours.status == 200, "%s", bytes_text(&ours.body));
        struct bytes found = sorted_lines(&ours.body);

        assert_int_equal(found.size, expected.size);
        for (size_t i = 0; i < BYTES_COUNT(&found, char *); i++)
            assert_string_equal(BYTES_ITEMS(&found, char *)[i], BYTES_ITEMS(&expected, char *)[i]);
        bytes_free(&found);
        http_response_free(&ours);
    }
    bytes_free(&expected);
    bytes_free(&theirs);
}

static void test_sites(void **state)
{
    struct http_response stored =
        BENCH_SEND(*state, .method = "PUT", .path = "/v1/datasets/coli", .file = EXAMPLE_GENOME);

    http_response_free(&stored);
    expect_same_sites(*state, ">EcoRI\nGAATTC\n>Dam\nGATC\n>Chi\nGCTGGTGG\n>run\nAAAAAAA\n>27F\nAGAGTTTGATCATGGCTCAG\n",
                      "0", "--max-mismatch=0", LIST("auto", "quick-search", "set-horspool"));
    expect_same_sites(*state, ">BglI\nGCCNNNNNGGC\n>515F\nGTGYCAGCMGCCGCGGTAA\n>AccI\nGTMKAC\n", "0", "--degenerate",
                      LIST("auto"));
    expect_same_sites(*state, ">27F\nAGAGTTTGATCATGGCTCAG\n>REP\nGCCGGATGCGGCGTGAACGC\n", "3", "--max-mismatch=3",
                      LIST("auto"));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_sites) };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
