/* The match kind: known answers, the forms of its result, its limits and its refusals. */
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "engines/match/origins.h"
#include "seqio/reader.h"
#include "tests/oracle/match.h"
#include "tests/support/match_cases.h"

static bool has_plain_bases(const json_t *patterns)
{
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const char *letters = json_string_value(json_array_get(patterns, i));

        if (letters[strspn(letters, "ACGTUacgtu")])
            return false;
    }
    return true;
}

static void expect_counts(const json_t *results, const json_t *known)
{
    const json_t *counts = json_object_get(known, "counts");

    assert_int_equal(json_array_size(results), json_array_size(counts));
    for (size_t i = 0; i < json_array_size(counts); i++)
        EXPECT(json_equal(json_object_get(json_array_get(results, i), "count"), json_array_get(counts, i)),
               "%s, pattern %zu", json_string_value(json_object_get(known, "id")), i);
}

static void check_known_case(json_t *known)
{
    static const char *const algorithms[] = { "auto", "quick-search", "set-horspool" };
    const bool is_dna = strcmp(json_string_value(json_object_get(known, "alphabet")), "dna") == 0;
    json_t *text = json_object_get(known, "text"), *patterns = json_object_get(known, "patterns");
    json_t *mismatches = json_object_get(known, "max_mismatches");
    json_t *fields =
        is_dna ? json_pack("{s[O]ss}", "target", text, "alphabet", "dna") : json_pack("{sO}", "text", text);
    const bool is_exact = !json_integer_value(mismatches) && (!is_dna || has_plain_bases(patterns));

    json_object_update_new(fields, json_pack("{sOsOsOsi}", "patterns", patterns, "max_mismatches", mismatches, "strand",
                                             json_object_get(known, "strand"), "max_positions", 50));
    json_t *expected = oracle_match(fields);
    expect_counts(expected, known);
    for (size_t i = 0; i < (is_exact ? COUNT_OF(algorithms) : 1); i++)
        FOR_EACH_RIG (rig) {
            json_object_set_new(fields, "algorithm", json_string(algorithms[i]));
            json_t *results = rig_results(rig, &match_kind, fields, UNCUT);

            EXPECT(json_equal(results, expected), "%s by %s on %s", json_string_value(json_object_get(known, "id")),
                   algorithms[i], rig->name);
            json_decref(results);
        }
    json_decref(expected);
    json_decref(fields);
}

static void test_known_counts(void **state)
{
    json_t *cases = read_json_lines("tests/data/match.jsonl");

    (void)state;
    assert_int_equal(json_array_size(cases), 61);
    for (size_t i = 0; i < json_array_size(cases); i++)
        check_known_case(json_array_get(cases, i));
    json_decref(cases);
}

static void expect_rendered(const char *request, enum result_format format, const char *expected)
{
    json_t *fields = fields_of(request);
    struct bytes out = { 0 };
    struct error err;

    EXPECT_OK(rig_render(rigs_all(), &match_kind, fields, UNCUT, format, &out, &err), err);
    assert_string_equal(bytes_text(&out), expected);
    bytes_free(&out);
    json_decref(fields);
}

static void test_tables(void **state)
{
    const char *sites = "{'target':'>one\\nttGAATTC\\n>=two\\nGGTCCGGACT\\n','max_positions':2,'max_mismatches':1,"
                        "'patterns':[{'id':'EcoRI','pattern':'GAA TTC'},'GGACC',{'id':7,'pattern':'CCCCCCC'}]}";

    (void)state;
    expect_rendered(sites, FORMAT_TSV,
                    "pattern\tcount\ttruncated\ttarget\tstart\tend\tstrand\tmismatches\n"
                    "EcoRI\t2\tfalse\tone\t3\t8\t+\t0\nEcoRI\t2\tfalse\tone\t3\t8\t-\t0\n"
                    "GGACC\t3\ttrue\t'=two\t1\t5\t+\t1\nGGACC\t3\ttrue\t'=two\t1\t5\t-\t0\n"
                    "7\t0\tfalse\tNA\tNA\tNA\tNA\tNA\n");
    expect_rendered(
        sites, FORMAT_BED,
        "one\t2\t8\tEcoRI\t0\t+\none\t2\t8\tEcoRI\t0\t-\n'=two\t0\t5\tGGACC\t1\t+\n'=two\t0\t5\tGGACC\t0\t-\n");
    expect_rendered("{'text':'a\\tb a\\tb','patterns':['a\\tb','c']}", FORMAT_TSV, "pattern\tcount\na\\tb\t2\nc\t0\n");
    expect_rendered("{'text':'','patterns':'a','max_positions':1}", FORMAT_JSON,
                    "[{\"pattern\":\"a\",\"count\":0,\"matches\":[],\"truncated\":false}]");
    expect_rendered("{'target':'MKNGSangs*','patterns':['ngs','S*']}", FORMAT_TSV, "pattern\tcount\nngs\t2\nS*\t1\n");
    expect_rendered("{'target':'ACGNT','alphabet':'protein','patterns':['N']}", FORMAT_TSV, "pattern\tcount\nN\t1\n");
}

/* Worked out by hand from docs/match.md. */
static void test_sites_and_motifs(void **state)
{
    static const char *const cases[][2] = {
        { "{'target':'ttGATTACAGGCATcc','patterns':'GATTACAGGCAT','max_edits':3}", "3\t14\t+\t0\t0\t12=\n" },
        { "{'target':'ttGATTAtCAGGCATcc','patterns':'GATTACAGGCAT','max_edits':3}", "3\t15\t+\t0\t1\t5=1D7=\n" },
        { "{'target':'ggATGCTGTAATCaa','patterns':'GATTACAGGCAT','max_edits':3}", "3\t13\t-\t0\t1\t3=1I8=\n" },
        { "{'target':'ttCATTACAGGCAGTc','patterns':'GATTACAGGCAT','max_edits':2}", "3\t14\t+\t2\t2\t1X10=1X\n" },
        { "{'target':'CAAAAAC','patterns':'AAAAA','max_edits':1}", "2\t6\t+\t0\t0\t5=\n" },
        { "{'target':'GGCATttGATTA','patterns':'GATTACGGCAT','max_edits':1,'circular':true}",
          "8\t5\t+\t0\t1\t5=1I5=\n" },
        { "{'text':'colours, a color','patterns':'colors','max_edits':1,'fixed_end':1}", "1\t7\t+\t0\t1\t4=1D2=\n" },
        { "{'text':'discolor, color','patterns':'colour','max_edits':1,'whole_words':true}",
          "11\t15\t+\t0\t1\t4=1I1=\n" },
        { "{'target':'MNPSANGTE','patterns':'N-{P}-[ST]-x(1,4).'}", "6\t9\t+\t0\n" },
        { "{'target':'MKEMKEF','patterns':'<M-x-Z'}", "1\t3\t+\t0\n" },
        { "{'target':'MFGAMFL','patterns':'F-J-[G>]'}", "6\t7\t+\t0\n" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *fields = fields_of(cases[i][0]);
        struct bytes out = { 0 };
        struct error err;
        char row[80];

        json_object_set_new(fields, "max_positions", json_string("all"));
        snprintf(row, sizeof row, "\t1\tfalse\t%s\t%s", json_object_get(fields, "text") ? "text" : "target1",
                 cases[i][1]);
        EXPECT_OK(rig_render(rigs_all(), &match_kind, fields, UNCUT, FORMAT_TSV, &out, &err), err);
        EXPECT(strstr(bytes_text(&out), row), "%s gave %s", cases[i][0], bytes_text(&out));
        bytes_free(&out);
        json_decref(fields);
    }
    expect_rendered("{'target':'TTCaaGAA','patterns':'GAATTC','circular':true,'strand':'forward','max_positions':1}",
                    FORMAT_BED, "target1\t5\t8\tGAATTC\t0\t+\ntarget1\t0\t3\tGAATTC\t0\t+\n");
    /* Quotation marks, a dash, a no-break space and an emoji end a word; an accented letter and an underscore do not.
     */
    expect_rendered("{'text':'\\u201cros\\u201d ros\\u2014ros\\u00a0ros\\ud83c\\udf39 ros\\u00e9 \\u00e9ros ros_ 2ros',"
                    "'patterns':'ros','whole_words':true}",
                    FORMAT_TSV, "pattern\tcount\nros\t4\n");
}

/* A result of many chunks must pick each pattern's two strands up where it left them. */
static void test_long_result(void **state)
{
    char *bases = random_letters(&(struct random){ 1 }, DNA_LETTERS, 30000);
    json_t *fields = fields_of("{'patterns':['A','CG','RT'],'alphabet':'dna','strand':'both','max_positions':9000}");

    (void)state;
    json_object_set_new(fields, "target", json_pack("[ss]", bases + 20000, bases));
    json_t *results = rig_results(rigs_all(), &match_kind, fields, (struct cut){ 7001, 0 });
    json_t *expected = oracle_match(fields);
    assert_true(json_equal(results, expected));
    json_decref(results);
    json_decref(expected);
    json_decref(fields);
    free(bases);
}

static void attach_text(struct request *request, const char *field, const void *data, size_t size)
{
    struct error err;
    struct sequence_set *set = sequence_set_read(data, size, &(struct read_options){ .as = READ_TEXT }, &err);

    EXPECT_OK(set && request_attach(request, field, set, &err), err);
}

/* The result as tab-separated values, or "POINTER: MESSAGE". Clears the request. */
static struct bytes outcome(struct rig *rig, struct request *request, const struct limits *limits, uint64_t shard_units)
{
    struct bytes out = { 0 };
    struct error err;
    struct task *task = task_parse(&match_kind, request, limits, &err);
    void *state = task ? task_run_alone(task, rig->worker, shard_units, 0, &err) : NULL;

    if (state)
        task_render_whole(task, state, FORMAT_TSV, &out);
    else
        bytes_printf(&out, "%s: %s", err.pointer, err.message);
    task_state_destroy(task, state);
    task_destroy(task);
    request_clear(request);
    return out;
}

static void expect_outcome(struct request *request, const struct limits *limits, const char *words)
{
    struct bytes out = outcome(rigs_all(), request, limits, 3);

    EXPECT(strstr(bytes_text(&out), words), "\"%s\" lacks \"%s\"", bytes_text(&out), words);
    bytes_free(&out);
}

static void test_pattern_files(void **state)
{
    static const struct {
        const char *fields, *file, *words;
    } cases[] = {
        { "{'target':'GAATTCAAGG'}", "GAATTC\nCCT", "count\nGAATTC\t2\nCCT\t1\n" },
        { "{'target':'GAATTCAAGG'}", "\xef\xbb\xbfGAATTC \r\n\r\n \r\n\tCCT\xc2\xa0\r\n",
          "count\nGAATTC\t2\nCCT\t1\n" },
        { "{'target':'GAATTCAAGG'}", "GAATTC\rCCT\r", "count\nGAATTC\t2\nCCT\t1\n" },
        { "{'target':'GAATTCAAGG'}", "\n> a EcoRI\r\n;note\r\nGAA\r\nttc\r\n\r\n>\r\nCCT", "count\na\t2\nCCT\t1\n" },
        { "{'target':'GAATTCAAGG'}", ">a\nGAATTC\n>b\n", "/patterns: pattern 2 (b): it is empty" },
        { "{'target':'GAATTCAAGG'}", "GAATTC\nCC?T\n", "/patterns: pattern 2 (CC?T): letter 3, \"?\", is no IUPAC" },
        { "{'target':'GAATTCAAGG'}", "\r\n\n", "/patterns: patterns is empty" },
        { "{'text':'a >b  c'}", " \n\n  c\r\n", "count\n \t3\n  c\t1\n" },
        { "{'text':'a >b  c'}", ">b\n", "count\n>b\t1\n" },
        { "{'text':'a >b  c'}", ">gap\nb \n c\n", "count\ngap\t1\n" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct request request = { .fields = fields_of(cases[i].fields) };

        attach_text(&request, "patterns", cases[i].file, strlen(cases[i].file));
        expect_outcome(&request, &LIMITS_DEFAULT, cases[i].words);
    }
}

/* Every byte that a line can hold, as a pattern of one and of nine bytes. */
static void test_all_byte_values(void **state)
{
    static const char *const options[] = { "{}", "{'algorithm':'quick-search'}", "{'algorithm':'set-horspool'}",
                                           "{'ignore_case':true}" };
    uint8_t text[9 * 256];
    struct bytes lines = { 0 };

    (void)state;
    for (size_t byte = 0; byte < 256; byte++) {
        memset(text + 9 * byte, (int)byte, 9);
        for (size_t length = 1; length <= 9 && byte != '\n' && byte != '\r'; length += 8) {
            bytes_append(&lines, text + 9 * byte, length);
            bytes_append_byte(&lines, '\n');
        }
    }
    FOR_EACH_RIG (rig)
        for (size_t i = 0; i < COUNT_OF(options); i++) {
            struct request request = { .fields = fields_of(options[i]) };
            size_t counts[20] = { 0 };

            attach_text(&request, "text", text, sizeof text);
            attach_text(&request, "patterns", lines.data, lines.size);
            struct bytes out = outcome(rig, &request, &LIMITS_DEFAULT, 1000);
            for (const char *tab = bytes_text(&out); (tab = strchr(tab + 1, '\t'));)
                counts[strtoul(tab + 1, NULL, 10) % COUNT_OF(counts)]++;
            const size_t letters = i == 3 ? 52 : 0;
            EXPECT(counts[1] == 254 - letters && counts[9] == 254 - letters && counts[2] == letters &&
                       counts[18] == letters,
                   "%s on %s", options[i], rig->name);
            bytes_free(&out);
        }
    bytes_free(&lines);
}

static void test_refusals(void **state)
{
    static const char *const cases[][2] = {
        { "{'text':'a','patterns':['a','']}", "/patterns/1: pattern 2: it is empty" },
        { "{'target':'ACGT','patterns':[{'id':'p','pattern':' '}]}", "/patterns/0: pattern 1 (p): it is empty" },
        { "{'target':'ACGT','patterns':['ACET']}", "/patterns/0: pattern 1 (ACET): letter 3, \"E\", is no IUPAC" },
        { "{'target':'ACGT','patterns':['A\\u0000']}", "letter 2, byte 0x00, is no IUPAC" },
        { "{'target':'MKLEF','patterns':['K#E']}", "pattern 1 (K#E): letter 2, \"#\", is no protein letter" },
        { "{'target':'ACGT','patterns':['ACGT','AC'],'max_mismatches':2}", "/patterns/1: pattern 2 (AC): it has 2" },
        { "{'text':'ab','patterns':['ab'],'max_mismatches':1,'algorithm':'quick-search'}", "use algorithm auto" },
        { "{'target':'ACGT','patterns':['ARG'],'algorithm':'set-horspool'}", "(ARG): set-horspool takes only A, C" },
        { "{'text':'a','patterns':['a'],'algorithm':'q-grams'}", "/algorithm: " },
        { "{'text':'a','patterns':[]}", "/patterns: patterns is empty" },
        { "{'text':'a'}", "/patterns: patterns is missing" },
        { "{'text':'a','patterns':['a',5]}", "/patterns/1: pattern 2: it must be a string" },
        { "{'text':'a','patterns':[{'id':'x'}]}", "/patterns/0/pattern: pattern 1 (x): it needs a string" },
        { "{'text':'a','patterns':[{'patern':'a'}]}", "/patterns/0/patern: " },
        { "{'patterns':['a']}", "give either text (exact bytes) or target" },
        { "{'text':'a','target':'A','patterns':['a']}", "not both" },
        { "{'text':['a'],'patterns':['a']}", "/text: text must be a string" },
        { "{'text':'ACGT','patterns':['A'],'strand':'both'}", "/strand: " },
        { "{'target':'MKLEF','patterns':['K'],'strand':'both'}", "/strand: " },
        { "{'text':'ACGT','patterns':['A'],'alphabet':'dna'}", "/alphabet: " },
        { "{'target':'MKLEF','patterns':['K'],'alphabet':'dna'}", "/target: " },
        { "{'text':'a','patterns':['a'],'max_positions':-1}", "/max_positions: " },
        { "{'text':'a','patterns':['a'],'max_positions':'any'}", "0 or more, or \"all\"" },
        { "{'text':'abc','patterns':['abc'],'max_edits':1,'max_mismatches':1}", "/max_edits: give either" },
        { "{'text':'abc','patterns':['abc'],'max_edits':3}", "it has 3 letters, so with max_edits 3" },
        { "{'text':'abc','patterns':['abc'],'max_edits':101}", "/max_edits: " },
        { "{'text':'abc','patterns':['abc'],'fixed_start':2,'fixed_end':2}", "fewer than the 4 that fixed_start and" },
        { "{'text':'abc','patterns':['abc'],'circular':true}", "/circular: " },
        { "{'target':'ACGT','patterns':['AC'],'whole_words':true}", "/whole_words: " },
        { "{'target':'MKLEF','patterns':['KXE'],'algorithm':'quick-search'}", "quick-search takes only plain" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_outcome(&(struct request){ .fields = fields_of(cases[i][0]) }, &LIMITS_DEFAULT, cases[i][1]);
}

static void test_bad_motifs(void **state)
{
    static const char *const cases[][2] = {
        { "N-{P}-[ST", "column 10: expected an amino acid or \"]\", but found the pattern's end" },
        { "N-[]-S", "column 4: expected an amino acid, but found \"]\"" },
        { "N--S", "column 3: expected an amino acid, \"[\" or \"{\", but found \"-\"" },
        { "N-S-", "column 5: expected an amino acid" },
        { "N-x(2-S", "column 6: expected \",\" or \")\"" },
        { "N-x(,2)", "column 5: expected a number" },
        { "N-x(4,2)", "column 5: the range ends below its start" },
        { "N-x(0)", "column 5: a letter must be allowed" },
        { "N-<S", "column 3: " },
        { "N>-S", "column 3: expected the pattern's end" },
        { "N-[G>]-S", "column 3: only the last class" },
        { "N-{X}", "column 3: the class leaves out every letter" },
        { "C-x(0,200)-C-x(1,99)-C", "column 14: with this range its matches could differ in length by 298" },
        { "C-x(99999999999999999999)", "column 3: with this it has 4294967296 letters; max_pattern_length" },
        { "C(0,2)", "all its letters are optional" },
        { "x(0,120)-A-x(0,120)", "over 100 comparisons at every position" },
        { "x(60000)", "over 100 comparisons at every position" },
        { "C-x(0,200)-C-C','max_mismatches':1,'strand':'forward", "or allow fewer mismatches" },
        { "C-x(1,2)-C','max_edits':1,'strand':'forward", "it has a range, which max_edits cannot take" },
        { "C-x(1,2)-C','fixed_end':2,'strand':'forward", "fixed_end reaches into one of its ranges" },
    };
    char request[200];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        snprintf(request, sizeof request, "{'target':'MKLEF','patterns':'%s'}", cases[i][0]);
        expect_outcome(&(struct request){ .fields = fields_of(request) }, &LIMITS_DEFAULT, cases[i][1]);
    }
    expect_outcome(&(struct request){ .fields = fields_of("{'target':'ACGT','patterns':'A-[CE]'}") }, &LIMITS_DEFAULT,
                   "column 5: expected an IUPAC nucleotide code or");
}

static void test_limits(void **state)
{
    static const char *const cases[][2] = {
        { "{'text':'abc','patterns':['a','b','c']}", "max_patterns" },
        { "{'text':'abc','patterns':['abcde']}", "pattern 1 (abcde): " },
        { "{'text':'aaaaaaaa','patterns':['a'],'max_positions':6}", "a\t8\ttrue\ttext\t6\t6" },
        { "{'text':'aaaaaa','patterns':['a','b'],'max_positions':1e15}", "a\t6\tfalse\ttext\t6\t6" },
        { "{'target':'ATATATATATATAT','patterns':['A'],'max_positions':6}", "A\t14\ttrue\ttarget1\t6\t6\t-" },
        { "{'text':'aaaaaaaa','patterns':['a'],'max_positions':7}",
          "/max_positions: the result would list more than 6" },
        { "{'text':'aaaa','patterns':['a','a'],'max_positions':4}",
          "/max_positions: the result would list more than 6" },
        { "{'target':'ATAT','patterns':['W'],'max_positions':7}", "/max_positions: the result would list more than 6" },
    };
    struct limits limits = LIMITS_DEFAULT;

    (void)state;
    limits.max_patterns = 2;
    limits.max_pattern_length = 4;
    limits.max_result_rows = 6;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_outcome(&(struct request){ .fields = fields_of(cases[i][0]) }, &limits, cases[i][1]);
    limits.max_job_memory = 100;
    expect_outcome(&(struct request){ .fields = fields_of(cases[2][0]) }, &limits, "max_job_memory");
}

#define LARGE_SIZE (((uint64_t)1 << 32) + 100000)

static void unmap_large(void *letters)
{
    munmap(letters, LARGE_SIZE + SEQUENCE_SET_SLACK);
}

/* Matches lie across the border between two pieces, and across where the second takes over. */
static void expect_large_matches(struct rig *rig, const struct sequence_set *set, enum match_method method,
                                 uint32_t edits)
{
    const uint64_t border = (uint64_t)1 << 32, change = border + MATCH_LOOK_BEHIND;
    const uint64_t starts[] = { border - 7, border - 3, border + 1, change - 4, change, LARGE_SIZE - 8 };
    const struct match_rules rules = { .max_differences = edits, .allows_gaps = true };
    struct needle_set needles = { .alphabet = MATCH_BYTES };
    struct error err;
    uint32_t number;

    EXPECT_OK(needle_set_reserve(&needles, 1, 8, &err), err);
    EXPECT_OK(needle_set_add(&needles, &(struct needle_source){ .letters = (const uint8_t *)"edgeedge", .length = 8 },
                             false, &number, &err),
              err);
    struct matcher *matcher = matcher_create(set, &needles, rules, method, &err);
    EXPECT_OK(matcher, err);
    struct match_scan *scan =
        match_scan_create(matcher, border - 100000, 200000, (struct row_bounds){ 9, 9 }, &(struct bytes){ 0 }, &err);
    EXPECT_OK(scan && match_scan_step(scan, rig->worker, INFINITY, &err) == STEP_DONE, err);
    struct findings *findings = match_scan_findings(scan);
    EXPECT_OK(findings_sort(findings, &err), err);
    assert_int_equal(findings->counts[0], COUNT_OF(starts));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        assert_int_equal(BYTES_ITEMS(&findings->rows, struct match_row)[i].start, starts[i]);
    match_scan_destroy(scan);
    matcher_destroy(matcher);
}

/* 2^32 is also a border between the text's pieces. Pages that are never touched cost nothing. */
static void test_positions_past_32_bits(void **state)
{
    static const uint64_t starts[] = { 0, LARGE_SIZE };
    uint8_t *letters = mmap(NULL, LARGE_SIZE + SEQUENCE_SET_SLACK, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct sequence_set view = { .type = SEQUENCE_TEXT, .count = 1, .letters = letters, .starts = starts };
    struct error err;

    (void)state;
    EXPECT(letters != MAP_FAILED, "cannot map the text");
    view.letter_count = view.longest = view.histogram[0] = LARGE_SIZE;
    memcpy(letters + ((uint64_t)1 << 32) - 7, "edgeedgeedgeedge", sizeof "edgeedgeedgeedge");
    memcpy(letters + ((uint64_t)1 << 32) + MATCH_LOOK_BEHIND - 4, "edgeedgeedge", sizeof "edgeedgeedge");
    /* The last word lies past the text's end. */
    memcpy(letters + LARGE_SIZE - 8, "edgeedgeedge", sizeof "edgeedgeedge");
    struct sequence_set *set = sequence_set_create(&view, unmap_large, letters, &err);
    EXPECT_OK(set, err);
    FOR_EACH_RIG (rig)
        for (enum match_method method = MATCH_AUTO; method < MATCH_METHOD_COUNT; method++) {
            expect_large_matches(rig, set, method, 0);
            if (method_applies(method, rig, SORT_GENERAL))
                expect_large_matches(rig, set, method, 2);
        }
    sequence_set_release(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_counts),     cmocka_unit_test(test_tables),
        cmocka_unit_test(test_sites_and_motifs), cmocka_unit_test(test_long_result),
        cmocka_unit_test(test_pattern_files),    cmocka_unit_test(test_all_byte_values),
        cmocka_unit_test(test_refusals),         cmocka_unit_test(test_bad_motifs),
        cmocka_unit_test(test_limits),           cmocka_unit_test(test_positions_past_32_bits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
