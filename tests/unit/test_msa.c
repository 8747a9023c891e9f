/* Alignments as queries: what is read from each format, what is refused, and the profile that the rows make. */
#include "score/profile.h"
#include "seqio/msa_reader.h"
#include "tests/support/kind_checks.h"
#include "tests/support/search_checks.h"

#define MOST_COLUMNS 40

/* The query's id and letters, and then the rows. */
static struct bytes describe(const char *text)
{
    struct bytes out = { 0 };
    struct msa msa = { 0 };
    struct error err;
    struct sequence_set *query = msa_read(text_view_of(text), MOST_COLUMNS, &msa, &err);

    if (query)
        bytes_printf(&out, "%s %.*s", sequence_id(query, 0), (int)query->letter_count, query->letters);
    else
        bytes_append_text(&out, err.message);
    for (size_t i = 0; query && i < msa_row_count(&msa); i++) {
        bytes_append_byte(&out, i ? ',' : ' ');
        for (uint32_t column = 0; column < msa.columns; column++) {
            const uint8_t code = msa_code(&msa, msa_row_at(&msa, i), column);

            bytes_append_byte(&out, code == MSA_GAP ? '-' : (uint8_t)letter_of_code(code));
        }
    }
    sequence_set_release(query);
    msa_free(&msa);
    return out;
}

#define STOCKHOLM "# STOCKHOLM 1.0\n"
#define CLUSTAL "CLUSTAL W (1.83) multiple sequence alignment\n\n"
#define TEN "MKVLHWMKVL"

static void test_what_is_read(void **state)
{
    static const struct {
        const char *name, *text, *wanted;
    } cases[] = {
        { "a first row without gaps is the query", ">a\nMKVL\n>b\nM--L\n>c\nM--I", "a MKVL MKVL,M--L,M--I" },
        { "otherwise columns that most rows have", ">a\nM-VL\n>b\nMKVI\n>c\nM-VI", "a MVL MVL,MVI,MVI" },
        { "and their consensus", ">a\nM-VL\n>b\nMKVI\n>c\nMKWI", "consensus MKVI M-VL,MKVI,MKWI" },
        { "fragments have no vote beyond their ends",
          ">a\nMK-VLHWE\n>b\nMKEVLHWE\n>c\nM-------\n>d\n-------E\n>e\nMK-VLHWE",
          "a MKVLHWE MKVLHWE,MKVLHWE,M------,------E,MKVLHWE" },
        { "small letters throughout", ">a\nmkvl\n>b\nm-vl", "a MKVL MKVL,M-VL" },
        { "wrapped, from Windows", "\xef\xbb\xbf>a\r\nMK\r\nVL\r\n\r\n>b\r\nM-\r\nVL\r\n", "a MKVL MKVL,M-VL" },
        { "names that come twice", ">a\nMKVL\n>a\nMKVI", "a MKVL MKVL,MKVI" },
        { "A3M", ">a\nMKVL\n>b\nMKeeV-\n>c\nw-KVL", "a MKVL MKVL,MKV-,-KVL" },
        { "A2M", ">a\nMK..VL\n>b\nMKeeV-", "a MKVL MKVL,MKV-" },
        { "A3M of HH-suite", ">ss_pred\nCCHH\n>ss_conf\n9876\n>a\nMKVL\n>b\nMKeV-", "a MKVL MKVL,MKV-" },
        { "A3M of ColabFold", "#4\t1\n>101\nMKVL\n>b\nMKeV-", "101 MKVL MKVL,MKV-" },
        { "Stockholm in blocks", STOCKHOLM "#=GF ID fam\na MK\nb M.\n#=GR b SS HH\n\na VL\nb VI\n//\n",
          "fam MKVL MKVL,M-VI" },
        { "its reference line", STOCKHOLM "a MKeVL\nb M-eVI\n#=GC RF xx.xx\n//\n", "consensus MKVI MKVL,M-VI" },
        { "Clustal", CLUSTAL "a  MKVL 4\nb  M-VI 3\n   * *:\n", "a MKVL MKVL,M-VI" },
        { "RNA", ">a\nACGU\n>b\nAC-U", "a ACGU ACGU,AC-U" },

        { "uneven rows", ">a\nMKVL\n>b\nMKVL\n>c\nMKV", "row 3 (c) has 3 columns, and row 1 (a) has 4" },
        { "uneven A3M", ">a\nMKVL\n>b\nMKeVL\n>c\nMKeV", "row 3 (c) has 3 columns, and row 1 (a) has 4; in A3M" },
        { "uneven Stockholm", STOCKHOLM "first MKVL\nsecond MKV\n//\n", "second" },
        { "uneven Clustal", CLUSTAL "first  MKVL\nsecond MKV\n", "second" },
        { "an empty row", ">a\nMKVL\n>b\n>c\nMKVL", "row 2 (b) has 0 columns" },
        { "an empty first row", ">a\n>b\nMKVL", "row 1 (a) is empty" },
        { "too many columns", ">a\n" TEN TEN TEN TEN "M",
          "row 1 (a) has 41 columns; the limit max_query_length is 40" },
        { "two alignments", STOCKHOLM "a MK\n//\n" STOCKHOLM "a MK\n//\n", "line 4 begins a second alignment" },
        { "a short reference line", STOCKHOLM "a MKVL\n#=GC RF xx\n//\n", "#=GC RF has 2 columns" },
        { "gaps alone", ">a\n--\n>b\n--", "no column" },
        { "reads", "@r\nACGT\n+\nIIII\n", "no multiple alignment" },
        { "nothing", "", "empty" },
    };
    size_t failures = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes found = describe(cases[i].text);

        if (!strstr(bytes_text(&found), cases[i].wanted)) {
            print_error("%s: %s\n", cases[i].name, bytes_text(&found));
            failures++;
        }
        bytes_free(&found);
    }
    assert_int_equal(failures, 0);
}

static void test_too_many_rows_are_refused(void **state)
{
    struct bytes text = { 0 };

    (void)state;
    for (size_t row = 0; row < MSA_MOST_ROWS; row++)
        bytes_append_text(&text, ">r\nM\n");
    bytes_append_text(&text, ">last\nM\n");
    struct bytes found = describe(bytes_text(&text));
    assert_non_null(strstr(bytes_text(&found), "row 1000001 (last) is one too many"));
    bytes_free(&found);
    bytes_free(&text);
}

/* The profile of rows of 4 letters. */
static void build(const char *rows, int8_t scores[4][SCORING_ROW], int32_t *own_scores)
{
    json_t *fields = json_pack("{s:s,s:s}", "query_alignment", rows, "target", "MKVLHW");
    struct search_task *task = parse_search(fields);
    struct error err;

    EXPECT_OK(
        profile_build(task->search.model, &task->alignment, task->inputs.queries->letters, *scores, own_scores, &err),
        err);
    task_destroy(&task->base);
    json_decref(fields);
}

static void test_copies_of_a_row_count_as_one(void **state)
{
    int8_t once[4][SCORING_ROW], often[4][SCORING_ROW];

    (void)state;
    build(">a\nMKVW\n>b\nLEIF", once, NULL);
    build(">a\nMKVW\n>b\nLEIF\n>b\nLEIF\n>b\nLEIF\n>b\nLEIF", often, NULL);
    assert_memory_equal(once, often, sizeof once);
}

static void test_a_conserved_column_scores_more_than_a_varied_one(void **state)
{
    int8_t scores[4][SCORING_ROW];
    int32_t own_scores[6];

    (void)state;
    build(">a\nLLKE\n>b\nLGKD\n>c\nLKRE\n>d\nLSRD\n>e\nLEKE\n>odd\nLWCH", scores, own_scores);
    assert_true(scores[0][letter_code('L')] > scores[1][letter_code('L')]);
    assert_true(scores[0][letter_code('G')] < 0 && scores[1][letter_code('G')] > scores[0][letter_code('G')]);
    /* No row has I or P. The matrix says which of them L stands for. */
    assert_true(scores[0][letter_code('I')] > scores[0][letter_code('P')]);
    assert_true(own_scores[5] > 2 * own_scores[0] && own_scores[0] > 0);
}

/* In a helix's oily face a leucine is kept; in a loop it is not, and gaps are likelier. */
static void test_a_letter_scores_by_its_context(void **state)
{
    static const char query[] = "SEEELLKKAEELLKEAKELLEKGGSPNGDLSGPNSGDPEEALKLLEEAIELAKKL";
    enum { LENGTH = sizeof query - 1, IN_HELIX = 12, IN_LOOP = 29 };
    const struct scoring_terms terms = default_terms(SEQUENCE_PROTEIN, 0);
    struct msa msa = { .columns = LENGTH, .has_seed = true };
    int8_t scores[LENGTH][SCORING_ROW];
    struct profile_model model;
    struct scoring scoring;
    struct error err;

    (void)state;
    assert_true(query[IN_HELIX] == 'L' && query[IN_LOOP] == 'L');
    scoring_build(&scoring, SEQUENCE_PROTEIN, &terms);
    assert_true(profile_model_init(&model, &scoring));
    msa_add_sequence(&msa, (const uint8_t *)query);
    EXPECT_OK(profile_build(&model, &msa, (const uint8_t *)query, *scores, NULL, &err), err);
    assert_true(scores[IN_HELIX][letter_code('L')] > scores[IN_LOOP][letter_code('L')]);
    assert_true(scores[IN_HELIX][letter_code('P')] < scores[IN_LOOP][letter_code('P')]);
    assert_true(scores[IN_HELIX][PROFILE_DELETION] < scores[IN_LOOP][PROFILE_DELETION]);
    assert_true(scores[IN_HELIX][PROFILE_INSERTION] < scores[IN_LOOP][PROFILE_INSERTION]);
    msa_free(&msa);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_is_read),
        cmocka_unit_test(test_too_many_rows_are_refused),
        cmocka_unit_test(test_copies_of_a_row_count_as_one),
        cmocka_unit_test(test_a_conserved_column_scores_more_than_a_varied_one),
        cmocka_unit_test(test_a_letter_scores_by_its_context),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
