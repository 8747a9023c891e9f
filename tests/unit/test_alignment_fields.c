/* The fields that aligning kinds share. Requests here use ' for ". */
#include <math.h>
#include <stdio.h>

#include "base/fields.h"
#include "kinds/alignment/options.h"
#include "tests/support/random.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

struct parsed {
    struct task task;
    struct alignment_inputs inputs;
    struct alignment_options options;
    struct error err;
    bool ok;
};

static void swap_bytes(struct bytes *text, uint8_t from, uint8_t to)
{
    for (size_t i = 0; i < text->size; i++)
        text->data[i] = text->data[i] == from ? to : text->data[i];
}

/* A field "dataset" makes the target a stored dataset of that type. */
static struct parsed parse(const char *members)
{
    static const struct input_rules rules = { .default_preset = "blast" };
    struct limits limits = LIMITS_DEFAULT;
    struct parsed parsed = { 0 };
    struct bytes text = { 0 };

    bytes_printf(&text, "{%s}", members);
    swap_bytes(&text, '\'', '"');
    struct request request = { .fields = json_loads(bytes_text(&text), JSON_ALLOW_NUL, NULL) };
    EXPECT(request.fields, "not JSON: %s", members);

    const char *type = json_string_value(field_get(request.fields, "dataset"));
    if (type) {
        const char *letters = json_string_value(field_get(request.fields, "target"));
        const struct read_options options = { .as = *type == 'd' ? READ_DNA : *type == 'p' ? READ_PROTEIN : READ_TEXT };
        struct sequence_set *set = sequence_set_read(letters, strlen(letters), &options, &parsed.err);

        EXPECT_OK(set, parsed.err);
        set->is_dataset = true;
        EXPECT_OK(request_attach(&request, "target", set, &parsed.err), parsed.err);
    }
    limits.max_query_length = 3000;
    parsed.ok =
        alignment_inputs_parse(&parsed.inputs, &request, &limits, &rules, &parsed.task, &parsed.err) &&
        alignment_options_parse(&parsed.options, &request, &parsed.inputs, false, &parsed.task.warnings, &parsed.err);
    request_clear(&request);
    bytes_free(&text);
    return parsed;
}

static void parsed_clear(struct parsed *parsed)
{
    alignment_inputs_clear(&parsed->inputs);
    warnings_free(&parsed->task.warnings);
}

static void expect_parse(const char *members, const char *wanted)
{
    struct parsed parsed = parse(members);
    struct bytes outcome = { 0 };

    if (parsed.ok) {
        describe_set(parsed.inputs.queries, &outcome);
        scoring_write_json(&parsed.inputs.scoring, &outcome);
        bytes_printf(&outcome, " scale %d mode %d warnings ", parsed.inputs.scoring.scale, parsed.options.mode);
        warnings_write_json(&parsed.task.warnings, &outcome);
    } else {
        bytes_printf(&outcome, "%s at %s: %s", error_code_name(parsed.err.code), parsed.err.pointer,
                     parsed.err.message);
    }
    swap_bytes(&outcome, '"', '\'');
    EXPECT(strstr(bytes_text(&outcome), wanted), "for %.200s\nwanted %s\ngot %.900s", members, wanted,
           bytes_text(&outcome));
    bytes_free(&outcome);
    parsed_clear(&parsed);
}

#define DNA "'query':'ACGT','target':'ACGT'"
#define PROTEIN "'query':'MKVL','target':'MKVL'"
#define DNA_MATRIX                                                                                                     \
    "'matrix':'# note\\r\\n A C G T\\r\\nA 1 -1 -0.25 -1\\r\\nC -1 1 -1 -1\\nT -1 -1 -1 +2.\\nG -3 -1 1 -1'"

static const char *const requests[][2] = {
    /* Sequences. */
    { "'query':['AC',{'id':'a b','sequence':'g t\\n','description':'d'},{'id':7,'sequence':'A'},'','C'],'target':'A'",
      "[query1||AC][a b|d|gt][7||A][query5||C]" },
    { "'query':'A','target':['A','']", "['target: record 2 (target2) has no letters and was skipped']" },
    { "'query':'A','target':'>a\\nA\\n>a\\nA','dataset':'dna'", "warnings []" },
    { "'target':'A'", "invalid at /query: query: the field is missing" },
    { "'query':5,'target':'A'", "invalid at /query: query: the field is of the wrong type" },
    { "'query':[],'target':'A'", "invalid at /query: query: the input is empty" },
    { "'query':'A','target':['A','AC!']", "invalid at /target/1: target: record 2 (target2): '!' at column 3" },
    { "'query':'A','target':['A\\u0000']", "byte 0x00" },
    { "'query':['>a\\nAC'],'target':'A'", "give FASTA text as one string" },
    { "'query':[1],'target':'A'", "invalid at /query/0: query: record 1 must be a string" },
    { "'query':[{'seq':'A'}],'target':'A'", "unknown_field at /query/0/seq" },
    { "'query':[{'id':[],'sequence':'A'}],'target':'A'", "invalid at /query/0/id" },
    { DNA ",'dataset':'text'", "invalid at /target: target: the dataset holds raw text" },
    /* The alphabet. */
    { DNA, "{'alphabet':'dna','matrix':null,'match':2,'mismatch':-3,'gap_open':7,'gap_extend':2} scale 1 mode 31 "
           "warnings []" },
    { PROTEIN, "{'alphabet':'protein','matrix':'BLOSUM62','match':null,'mismatch':null,'gap_open':12,'gap_extend':1}" },
    { "'query':'RYRYAC','target':'ACGT'", "{'alphabet':'dna'" },
    { DNA ",'alphabet':'protein'", "'gap_extend':1} scale 1 mode 31 warnings []" },
    { DNA ",'dataset':'protein'", "{'alphabet':'protein'" },
    { PROTEIN ",'matrix':'EDNAFULL'", "letter 4: 'L' is no IUPAC" },
    /* Scoring. */
    { "'query':'ACGTACGTAY','target':'ACGT'", "'IUPAC','match':null,'mismatch':null,'gap_open':7,'gap_extend':2}" },
    { "'query':'ACGU','target':'ACGTACGTNY'", "'matrix':null,'match':2,'mismatch':-3" },
    { "'query':'ACGTACGTAY','target':'ACGT','preset':'blast'", "'matrix':null,'match':2,'mismatch':-3" },
    { "'query':'ACGTACGTAY','target':'ACGT','gap_open':8", "'matrix':null,'match':2,'mismatch':-3" },
    { DNA ",'preset':'emboss'", "'EDNAFULL','match':null,'mismatch':null,'gap_open':10,'gap_extend':0.5} scale 2" },
    { DNA ",'preset':'ssearch'", "'match':5,'mismatch':-4,'gap_open':16,'gap_extend':4}" },
    { PROTEIN ",'preset':'ssearch'", "'BLOSUM50','match':null,'mismatch':null,'gap_open':12,'gap_extend':2}" },
    { PROTEIN ",'preset':'emboss','matrix':'EPAM70','gap_open':0.7",
      "'PAM70','match':null,'mismatch':null,'gap_open':0.7,'gap_extend':0.5} scale 10" },
    { DNA ",'match':0.125", "'match':0.125,'mismatch':-3,'gap_open':7,'gap_extend':2} scale 8" },
    { DNA ",'match':0,'mismatch':0,'gap_open':0,'gap_extend':0", "scale 1 " },
    { DNA ",'gap_extend':0.001", "scale 1000" },
    { PROTEIN ",'match':1,'mismatch':-1", "'matrix':null,'match':1,'mismatch':-1,'gap_open':12" },
    { PROTEIN ",'match':1", "invalid at /mismatch: give both" },
    { DNA ",'matrix':'EDNAFULL','match':1", "invalid at /matrix: give either" },
    { DNA ",'matrix':'BLOSUM63'", "invalid at /matrix: matrix is 'BLOSUM63'; it must be BLOSUM45, " },
    { DNA ",'mismatch':3", "invalid at /mismatch: mismatch is 3; it must be negative or zero" },
    { DNA ",'gap_open':-5", "invalid at /gap_open: gap_open is -5; it must be positive" },
    { DNA ",'gap_open':1",
      "invalid at /gap_extend: gap_extend is 2 (from the preset); it may not exceed gap_open, 1." },
    { DNA ",'gap_open':7.0001", "invalid at /gap_open" },
    { DNA ",'match':500000,'gap_extend':0.001", "scale 1000" },
    { DNA ",'match':500000.001", "limit_exceeded at : scores could pass 32 bits" },
    { DNA ",'gap_open':400000.001,'gap_extend':400000", "scale 1000" },
    { DNA ",'gap_open':400000.001,'gap_extend':400000,'mode':'global'", "scores could pass 32 bits" },
    /* Custom matrices. */
    { DNA "," DNA_MATRIX,
      "{'alphabet':'dna','matrix':'custom','match':null,'mismatch':null,'gap_open':7,'gap_extend':2} scale 4" },
    { "'query':'ACGU','target':'ANT'," DNA_MATRIX, "target: record 1 (target1), letter 2: 'N' is not in the matrix" },
    { PROTEIN ",'matrix':'M K\\nM 1 0\\nK 0 1'", "letter 3: 'V' is not in the matrix, which has no X" },
    { PROTEIN ",'matrix':'M X\\nM 1 0\\nX 0 1'", "{'alphabet':'protein','matrix':'custom'" },
    { PROTEIN ",'matrix':'M K\\nM 1 0\\nK 0'", "invalid at /matrix: matrix: line 3: row K has 1 scores for 2 columns" },
    { PROTEIN ",'matrix':'M K\\nM 1 0 1'", "line 2: row M has 3 scores" },
    { PROTEIN ",'matrix':'M K\\nM 1 0'", "there is no row for K" },
    { PROTEIN ",'matrix':'M K\\n1 0\\n0 1'", "line 2: the row starts with '1'" },
    { PROTEIN ",'matrix':'M m\\n'", "line 1: M names two columns" },
    { PROTEIN ",'matrix':'M\\nM 1\\nM 1'", "line 3: M has a second row" },
    { PROTEIN ",'matrix':'M\\nM 0.0001'", "line 2: '0.0001' is not a multiple of 0.001" },
    { PROTEIN ",'matrix':'M\\nM 99999999999999999999'", "is not a multiple" },
    { PROTEIN ",'matrix':'M\\nM -'", "is not a multiple" },
    { PROTEIN ",'matrix':'#\\n'", "no line of letters" },
    { DNA ",'matrix':'A C G T U\\nA 1 0 0 0 0\\nC 0 1 0 0 0\\nG 0 0 1 0 0\\nT 0 0 0 1 0\\nU 0 0 0 0 1'",
      "T and U have different" },
    { "'query':'R','target':'A','strand':'both','matrix':'A C G T R\\nA 1 0 0 0 0\\nC 0 1 0 0 0\\nG 0 0 1 0 0\\nT 0 0 "
      "0 1 0\\nR 0 0 0 0 1'",
      "'R' has a complement that is not in the matrix" },
    /* Options. */
    { DNA ",'mode':'semiglobal'", "mode 12" },
    { DNA ",'mode':'global','free_ends':['query_end','target_start']", "mode 6" },
    { DNA ",'free_ends':['query_end']", "invalid at /free_ends: free_ends needs mode global" },
    { DNA ",'mode':'global','free_ends':['end']", "invalid at /free_ends" },
    { PROTEIN ",'strand':'auto'", "mode 31" },
    { PROTEIN ",'strand':'both'", "invalid at /strand" },
    { DNA ",'detail':'all'", "invalid at /detail" },
};

static void test_requests(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        expect_parse(requests[i][0], requests[i][1]);
}

static void test_length_limit_names_the_record(void **state)
{
    char *letters = random_letters(&(struct random){ 1 }, DNA_LETTERS, 3000), members[3100];

    (void)state;
    snprintf(members, sizeof members, "'query':['A','%s'],'target':'A'", letters);
    expect_parse(members, letters);
    snprintf(members, sizeof members, "'query':['A','%sA'],'target':'A'", letters);
    expect_parse(
        members,
        "at /query: the length of query record 2 (query2) is 3001; the most allowed is 3000 (max_query_length)");
    free(letters);
}

static void test_substitutions(void **state)
{
    static const struct {
        const char *members, *pair;
        int32_t score;
    } cases[] = {
        { DNA, "aA", 2 },
        { DNA, "UT", 2 },
        { DNA, "NN", -3 },
        { DNA, "RR", -3 },
        { DNA, "AG", -3 },
        { DNA ",'preset':'emboss'", "UU", 10 },
        { DNA ",'preset':'emboss'", "NN", -2 },
        { DNA ",'preset':'emboss'", "AR", 2 },
        { PROTEIN, "WW", 11 },
        { PROTEIN, "UA", 0 },
        { PROTEIN, "JO", -1 },
        { PROTEIN, "**", 1 },
        { PROTEIN, "UT", 0 },
        { PROTEIN ",'matrix':'BLOSUM80'", "AA", 7 },
        { PROTEIN ",'match':3,'mismatch':-1", "NN", 3 },
        { PROTEIN ",'match':3,'mismatch':-1", "UT", -1 },
        { DNA "," DNA_MATRIX, "AG", -1 },
        { DNA "," DNA_MATRIX, "GA", -12 },
        { DNA "," DNA_MATRIX, "UT", 8 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parsed parsed = parse(cases[i].members);
        const int32_t score =
            parsed.inputs.scoring.substitution[letter_code(cases[i].pair[0])][letter_code(cases[i].pair[1])];

        EXPECT(score == cases[i].score, "%s under %s is %d", cases[i].pair, cases[i].members, score);
        parsed_clear(&parsed);
    }

    struct parsed parsed = parse(PROTEIN ",'preset':'emboss'");
    assert_int_equal(parsed.inputs.scoring.best, 22);
    assert_int_equal(parsed.inputs.scoring.worst, -8);
    parsed_clear(&parsed);
}

static void test_free_ends_follow_the_strand(void **state)
{
    (void)state;
    assert_int_equal(alignment_mode_on_strand(FREE_QUERY_START | FREE_TARGET_END, true),
                     FREE_QUERY_END | FREE_TARGET_END);
    assert_int_equal(alignment_mode_on_strand(FREE_QUERY_START | MODE_SEMIGLOBAL, false),
                     FREE_QUERY_START | MODE_SEMIGLOBAL);
    assert_int_equal(alignment_mode_on_strand(MODE_LOCAL, true), MODE_LOCAL);
}

static void test_swapped_sides_get_a_warning(void **state)
{
    static const struct {
        int query_length, target_length;
        const char *mode, *wanted;
    } cases[] = {
        { 1000, 250, "semiglobal", "may be swapped" }, { 1000, 251, "semiglobal", "warnings []" },
        { 999, 20, "semiglobal", "warnings []" },      { 250, 1000, "semiglobal", "warnings []" },
        { 1000, 250, "global", "warnings []" },
    };
    char letters[1000], members[1400];

    (void)state;
    for (size_t i = 0; i < sizeof letters; i++)
        letters[i] = "ACGT"[i % 4];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        snprintf(members, sizeof members, "'query':'%.*s','target':'%.*s','mode':'%s'", cases[i].query_length, letters,
                 cases[i].target_length, letters, cases[i].mode);
        expect_parse(members, cases[i].wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_requests),
        cmocka_unit_test(test_length_limit_names_the_record),
        cmocka_unit_test(test_substitutions),
        cmocka_unit_test(test_swapped_sides_get_a_warning),
        cmocka_unit_test(test_free_ends_follow_the_strand),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
