/* Lists of patterns and primers, as people type them and as spreadsheets save them. */
#include <ctype.h>

#include "kinds/match/patterns.h"
#include "seqio/reader.h"
#include "seqio/table.h"
#include "tests/support/testing.h"

enum list_kind { DNA, PROTEIN, PAIRS };

static bool describe_row(void *outcome, const struct table_row *row, struct error *err)
{
    bytes_printf(outcome, "[%.*s|%.*s", (int)row->name.size, row->name.data, (int)row->sequences[0].size,
                 row->sequences[0].data);
    if (row->sequences[1].size)
        bytes_printf(outcome, "|%.*s", (int)row->sequences[1].size, row->sequences[1].data);
    bytes_append_byte(outcome, ']');
    return bytes_check(outcome, err);
}

/* `wanted` is all the rows, or a part of the error. */
static void expect_table(enum list_kind kind, const char *text, const char *wanted, uint64_t warning_count)
{
    struct bytes outcome = { 0 };
    struct warnings warnings = { 0 };
    const struct table_options options = { kind == PROTEIN ? SEQUENCE_PROTEIN : SEQUENCE_DNA, kind == PAIRS ? 2 : 1,
                                           describe_row, &outcome };
    struct error err;
    const bool ok = table_read(text_view_of(text), &options, &warnings, &err);

    EXPECT(ok ? strcasecmp(bytes_text(&outcome), wanted) == 0 && warnings.count == warning_count
              : *wanted != '[' && strstr(err.message, wanted),
           "for\n%s\nwanted %s\ngot %s, and %d warnings", text, wanted, ok ? bytes_text(&outcome) : err.message,
           (int)warnings.count);
    bytes_free(&outcome);
    warnings_free(&warnings);
}

static const struct sheet {
    enum list_kind kind;
    const char *rows[4][3]; /* The header first. */
    const char *wanted;
} sheets[] = {
    { DNA,
      { { "Name", "Sequence" },
        { "515F", "GTGYCAGCMGCCGCGGTAA" },
        { "ACTB", "CATGTACGTTGCTATCCAGGC" },
        { "EcoRI", "GAATTC" } },
      "[515F|GTGYCAGCMGCCGCGGTAA][ACTB|CATGTACGTTGCTATCCAGGC][EcoRI|GAATTC]" },
    { PROTEIN,
      { { "protein", "peptide" }, { "ALB", "PQLYAFFPS" }, { "TTR", "PMERQILVLT" }, { "TP53", "SIINFEKL" } },
      "[ALB|PQLYAFFPS][TTR|PMERQILVLT][TP53|SIINFEKL]" },
    { PAIRS,
      { { "id", "forward", "reverse" },
        { "V4", "GTGYCAGCMGCC", "GGACTACNVGGG" },
        { "ACTB", "CATGTACGTTGC", "CTCCTTAATGTC" },
        { "7", "AAGGTGAAGGTC", "AATGAAGGGGTC" } },
      "[V4|GTGYCAGCMGCC|GGACTACNVGGG][ACTB|CATGTACGTTGC|CTCCTTAATGTC][7|AAGGTGAAGGTC|AATGAAGGGGTC]" },
};

enum {
    HAS_HEADER = 1,
    NAME_IS_LAST = 2,
    IS_QUOTED = 4,
    HAS_TITLE = 8,
    HAS_EMPTY_ROWS = 16,
    IS_LOWER_CASE = 32,
    HAS_EMPTY_COLUMNS = 64,
    STYLES = 128
};

static void save_sheet(const struct sheet *sheet, const char *separator, const char *line_end, unsigned style,
                       struct bytes *out)
{
    const size_t width = sheet->kind == PAIRS ? 3 : 2;
    const char *margin = style & HAS_EMPTY_COLUMNS ? separator : "", *quote = style & IS_QUOTED ? "\"" : "";

    if (style & HAS_TITLE)
        bytes_printf(out, "Ordered on the first of March%s%s", margin, line_end);
    for (size_t row = style & HAS_HEADER ? 0 : 1; row < COUNT_OF(sheet->rows); row++) {
        for (size_t i = 0; i < width; i++)
            bytes_printf(out, "%s%s%s%s", i ? separator : margin, quote,
                         sheet->rows[row][(i + !!(style & NAME_IS_LAST)) % width], quote);
        bytes_printf(out, "%s%s", margin, line_end);
        if (style & HAS_EMPTY_ROWS)
            bytes_printf(out, "%s%s%s", separator, line_end, line_end);
    }
    for (size_t i = 0; style & IS_LOWER_CASE && i < out->size; i++)
        out->data[i] = (uint8_t)tolower(out->data[i]);
}

static void test_every_way_of_saving_gives_the_same_rows(void **state)
{
    static const char *const separators[] = { "\t", ",", ";", " ", ", ", "   " }, *const line_ends[] = { "\n", "\r\n",
                                                                                                         "\r" };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(sheets); i++) {
        for (size_t j = 0; j < COUNT_OF(separators); j++) {
            for (unsigned style = 0; style < STYLES; style++) {
                struct bytes text = { 0 };

                save_sheet(&sheets[i], separators[j], line_ends[style % 3], style, &text);
                expect_table(sheets[i].kind, bytes_text(&text), sheets[i].wanted, !!(style & HAS_TITLE));
                bytes_free(&text);
            }
        }
    }
}

static void test_tables(void **state)
{
    static const struct {
        enum list_kind kind;
        const char *text, *wanted;
    } cases[] = {
        { DNA, "Sequence,\nGAATTC,\n# note\nCCT,\n", "[|GAATTC][|CCT]" },
        { DNA, "GTG YCA GCM G\nACGTACGTAC ACGT", "[|GTG YCA GCM G][|ACGTACGTAC ACGT]" },
        { DNA, "my primer A GTG YCA GC\nGGATCC\nsite 2 GAATTC", "[my primer A|GTG YCA GC][|GGATCC][site 2|GAATTC]" },
        { DNA, "No.;Tm;Oligo name;Sequence (5'-3')\n1;60,5;a;5'-ACGT-3'\n2;58,1;;5\u2032 GGCC 3\u2032",
          "[a|ACGT][|GGCC]" },
        { DNA, "\"a, b\",ACGT\nc,GGCC", "[a, b|ACGT][c|GGCC]" },
        { DNA, "name,sequence,note\ng1,GACGTTACGATC,NA", "[g1|GACGTTACGATC]" },
        { DNA, "name\tsequence\nCAT\tGAT", "[CAT|GAT]" },
        { DNA, "primer1\tCCT\nprimer2\tGGA", "[primer1|CCT][primer2|GGA]" },
        { DNA, "a\tACGTACGEACGT\nb2\tGGCC", "[a|ACGTACGEACGT][b2|GGCC]" },
        { DNA, "name,sequence\np1,to be ordered\np2,GGCC\np3,TTAA", "[p1|to be ordered][p2|GGCC][p3|TTAA]" },
        { DNA, "sgRNA,Gene\nGACGTTACGATC,CAT", "[CAT|GACGTTACGATC]" },
        { DNA, "DNA\nGAATTC", "[|GAATTC]" },
        { DNA, "Name,UMI\nu1,GAATTC", "[u1|GAATTC]" },
        { DNA, "Oligo;Sequence;Tm \u00b0C\no1;GACGTTACGATC;61", "[o1|GACGTTACGATC]" },
        { DNA, "site,GAATTC\nother site,GGATCC", "[site|GAATTC][other site|GGATCC]" },
        { PROTEIN, "Peptide,HLA\nSIINFEKL,A2", "[A2|SIINFEKL]" },
        { PROTEIN, "motif,RGD\nretention,KDEL", "columns 1 and 2 could hold protein" },
        { DNA, "GCTCTGAGCTGC\tCACTCCAGAGTA", "columns 1 and 2 could hold DNA sequences (line 1 is" },
        { DNA, "GACGTTACGATC NGG", "columns 1 and 2" },
        { DNA, "GAATTC,GGATCC,AAGCTT", "columns 1, 2 and 3" },
        { DNA, "id,forward,reverse\np,GCTCTGAGCTGC,CACTCCAGAGTA", "columns 2 and 3" },
        { DNA, "p1\tACGT\np2\t\np3\tGGCC", "line 2 has no sequence in column 2" },
        { DNA, "p1,P69905\np2,P68871", "no column could hold DNA" },
        { DNA, "a,ACGT,\"two\r\n\"\"lines\"\"\"\r\nb2,GGCC,5\" gel\r\nc3,TTAA,7\" gel", "[a|ACGT][b2|GGCC][c3|TTAA]" },
        { DNA, "p1,ACGT,\"two\nlines\"\np2,,x", "line 3 has no sequence" },
        { PROTEIN, "peptide\tprotein\n\tALB\n\tTTR", "no column could hold protein" },
        { PROTEIN, "PEPTIDE\nSIINFEKL", "[|PEPTIDE][|SIINFEKL]" },
        { PROTEIN, "Peptide\nSIINFEKL", "[|SIINFEKL]" },
        { PROTEIN, "peptide1\tRGD\npeptide2\tKDEL", "[peptide1|RGD][peptide2|KDEL]" },
        { PROTEIN, "N-{P}-[ST]-x(2,4).\n<M-x-K", "[|N-{P}-[ST]-x(2,4).][|<M-x-K]" },
        { PROTEIN, "N-glycosylation,N-{P}-[ST]-x(2,4)\nIL-6,GxGxxG",
          "[N-glycosylation|N-{P}-[ST]-x(2,4)][IL-6|GxGxxG]" },
        { PROTEIN, "SIINFEKL\tGILGFVFTL", "columns 1 and 2 could hold protein" },
        { PROTEIN, "p1 SIINFEKL\np2 GILGFVFTL 9", "line 1 has 2 columns, and another has 3" },
        { PAIRS, "Reverse primer\tForward primer\tGene\nGGACTA\tGTGYCA\tx1", "[x1|GTGYCA|GGACTA]" },
        { PAIRS, "GTGYCAGC GGACTACN", "[|GTGYCAGC|GGACTACN]" },
        { PAIRS, "515F,GTGYCAGC,806R,GGACTACN", "[515F|GTGYCAGC|GGACTACN]" },
        { PAIRS, "515F\tGTGYCAGC\n806R\tGGACTACN", "only column 2 could hold DNA" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_table(cases[i].kind, cases[i].text, cases[i].wanted, 0);
    /* A further column of DNA gets a warning. */
    expect_table(DNA, "guide\tspacer\tPAM\ng1\tGACGTTACGATC\tTGG", "[g1|GACGTTACGATC]", 1);
    expect_table(PAIRS, "id,probe,forward,reverse\np,ACGTTGCATT,GTGYCAGC,GGACTACN", "[p|GTGYCAGC|GGACTACN]", 1);
}

/* `json` has ' for ". `file`, if there is one, is attached in place of the field. */
static void expect_list(const char *field, enum sequence_type type, const char *json, struct text_view file,
                        const char *wanted)
{
    struct bytes text = { 0 }, outcome = { 0 };
    struct pattern_list list = { 0 };
    struct warnings warnings = { 0 };
    struct error err;

    for (; *json; json++)
        bytes_append_byte(&text, *json == '\'' ? '"' : (uint8_t)*json);
    struct request request = { .fields = json_loads(bytes_text(&text), 0, NULL) };
    if (file.size)
        EXPECT_OK(request_attach(
                      &request, field,
                      sequence_set_read(file.data, file.size, &(struct read_options){ .as = READ_TEXT }, &err), &err),
                  err);
    if (strcmp(field, "primers") == 0 ? !primer_list_read(&list, &request, &LIMITS_DEFAULT, &warnings, &err)
                                      : !pattern_list_read(&list, &request, type, &LIMITS_DEFAULT, &warnings, &err)) {
        bytes_printf(&outcome, "%s: %s", err.pointer, err.message);
        list.count = 0;
    }
    for (size_t i = 0; i < list.count; i++) {
        const struct text_view name = pattern_name(&list, pattern_at(&list, i)),
                               letters = pattern_letters(&list, pattern_at(&list, i));

        bytes_printf(&outcome, "[%.*s|%.*s]", (int)name.size, name.data, (int)letters.size, letters.data);
    }
    warnings_write_json(&warnings, &outcome);
    EXPECT(strstr(bytes_text(&outcome), wanted), "wanted %s\ngot %s", wanted, bytes_text(&outcome));
    pattern_list_clear(&list);
    request_clear(&request);
    warnings_free(&warnings);
    bytes_free(&text);
    bytes_free(&outcome);
}

#define FILE_OF(text) ((struct text_view){ (const uint8_t *)(text), sizeof(text) - 1 })
#define NO_FILE FILE_OF("")

static void test_fields(void **state)
{
    (void)state;
    expect_list("patterns", SEQUENCE_DNA, "{}", FILE_OF("\ufeffMarch\r\na1;GAA TTC\r\n"),
                "[a1|GAATTC][\"patterns: line 1 (\\\"March");
    expect_list("patterns", SEQUENCE_DNA, "{}", FILE_OF("# note\n>a\nGA\n#\nIX\n >b\nC"), "[a|GAIX][b|C][]");
    expect_list("patterns", SEQUENCE_DNA, "{}", FILE_OF("name,sequence,tm\n"), "patterns is empty");
    expect_list("patterns", SEQUENCE_DNA, "{}", FILE_OF("p1,ACGTACGE"), "(p1): letter 8, \"E\", is no IUPAC");
    expect_list("patterns", SEQUENCE_DNA, "{'patterns':'GAATTC\\nCCT'}", NO_FILE, "[GAATTC|GAATTC][CCT|CCT][]");
    expect_list("patterns", SEQUENCE_DNA, "{}", FILE_OF("PK\x03\x04"),
                "/patterns: patterns: the input is a Word or Excel");
    expect_list("patterns", SEQUENCE_TEXT, "{}",
                FILE_OF("\xff\xfe"
                        "a\0\n\0"),
                "UTF-16");
    expect_list("patterns", SEQUENCE_TEXT, "{}", FILE_OF("r\0o\0s\0e\0"), "UTF-16");
    expect_list("patterns", SEQUENCE_TEXT, "{}", FILE_OF("name,a b\n"), "[name,a b|name,a b][]");
    expect_list("patterns", SEQUENCE_TEXT, "{'text':'>a\\nACGTAC\\nGT','patterns':['ACGT']}", NO_FILE,
                "/text: text is a FASTA file");
    expect_list("patterns", SEQUENCE_TEXT, "{'text':'>a\\nACGTAC\\nGT','patterns':['>']}", NO_FILE, "[>|>][]");
    expect_list("patterns", SEQUENCE_PROTEIN, "{'patterns':'GTGYCAGCMGCCGCGGTAA'}", NO_FILE,
                "the patterns are DNA, but the target is protein");
    expect_list("patterns", SEQUENCE_PROTEIN, "{'patterns':'GCTCTGAGCTGC','alphabet':'protein'}", NO_FILE,
                "|GCTCTGAGCTGC][]");
    expect_list("patterns", SEQUENCE_PROTEIN, "{'patterns':['GAGA','CATG','GATTACA']}", NO_FILE, "|GATTACA][]");
    expect_list("patterns", SEQUENCE_DNA, "{'patterns':'MKVIDSKHMVKDIS'}", NO_FILE,
                "the patterns are protein, but the target is DNA");
    expect_list("primers", SEQUENCE_DNA,
                "{'primers':[{'id':7,'forward':'A C','reverse':'G'},{'forward':'T','reverse':'N'}]}", NO_FILE,
                "[7|AC][7|G][pair2|T][pair2|N][]");
    expect_list("primers", SEQUENCE_DNA, "{'primers':{'forward':'A','reverse':'G'}}", NO_FILE, "[pair1|A][pair1|G][]");
    expect_list("primers", SEQUENCE_DNA, "{'primers':[{'forward':'A'}]}", NO_FILE,
                "/primers/0/reverse: reverse primer 1 (pair1): it needs");
    expect_list("primers", SEQUENCE_DNA, "{'primers':['ACGT']}", NO_FILE,
                "/primers/0: forward primer 1 (pair1): it must be {");
    expect_list("primers", SEQUENCE_DNA, "{}", FILE_OF("ACGT\tGGCC"), "[pair1|ACGT][pair1|GGCC][]");
    expect_list("primers", SEQUENCE_DNA, "{}", FILE_OF(">f\nACGT\n>r\nGGCC"),
                "FASTA does not say which primers form a pair");
    expect_list("primers", SEQUENCE_DNA, "{}", NO_FILE, "/primers: primers is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_way_of_saving_gives_the_same_rows),
        cmocka_unit_test(test_tables),
        cmocka_unit_test(test_fields),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
