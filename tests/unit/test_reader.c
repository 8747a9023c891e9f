/* Sequence files: what they give, how they fail, and that neither depends on where the stream is cut. */
#include <ctype.h>
#include <glob.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "seqio/file_format.h"
#include "tests/support/random.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

static const struct read_options detect = { 0 };

static struct bytes raw_file(const char *path)
{
    struct bytes content = { 0 };
    FILE *file = fopen(path, "rb");

    EXPECT(file, "cannot open %s", path);
    for (int byte; (byte = getc(file)) != EOF;)
        bytes_append_byte(&content, (uint8_t)byte);
    fclose(file);
    return content;
}

static void append_gzip(struct bytes *out, const void *data, size_t size)
{
    z_stream stream = { .next_in = data, .avail_in = (uInt)size };

    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = bytes_extend(out, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size -= stream.avail_out;
    deflateEnd(&stream);
}

/* The outcome of reading `input` whole, which chunks of other sizes must give too. */
static struct bytes outcome_at_every_cut(const struct bytes *input, const struct read_options *options)
{
    struct bytes whole = reading_outcome(input->data, input->size, SIZE_MAX, options);

    for (size_t chunk = 1; chunk < input->size; chunk += input->size < 4096 ? 1 : 1 + chunk * 2) {
        struct bytes cut = reading_outcome(input->data, input->size, chunk, options);

        EXPECT(strcmp(bytes_text(&whole), bytes_text(&cut)) == 0, "whole: %.300s\nin chunks of %zu: %.300s",
               bytes_text(&whole), chunk, bytes_text(&cut));
        bytes_free(&cut);
    }
    return whole;
}

/* Empties `input`. */
static void expect_outcome(struct bytes *input, const struct read_options *options, const char *wanted)
{
    struct bytes outcome = outcome_at_every_cut(input, options);

    EXPECT(strstr(bytes_text(&outcome), wanted), "for %.200s\nwanted %.300s\ngot %.600s", bytes_text(input), wanted,
           bytes_text(&outcome));
    bytes_free(&outcome);
    bytes_free(input);
}

static struct sequence_set *read_path(const char *path)
{
    struct bytes content = raw_file(path), outcome = outcome_at_every_cut(&content, &detect);
    struct error err;
    struct sequence_set *set = sequence_set_read(content.data, content.size, &detect, &err);

    EXPECT(set, "%s: %s", path, err.message);
    bytes_free(&content);
    bytes_free(&outcome);
    return set;
}

static void test_every_way_of_saving_gives_the_same_records(void **state)
{
    struct sequence_set *clean = read_path("tests/data/files/clean.fa");
    glob_t paths;

    (void)state;
    assert_int_equal(clean->count, 3);
    assert_int_equal(clean->letter_count, 150 + 60 + 83);
    assert_int_equal(clean->longest, 150);
    assert_string_equal(sequence_id(clean, 1), "seq2");
    assert_string_equal(sequence_description(clean, 1), "second record");
    assert_int_equal(glob("tests/data/files/*.*", 0, NULL, &paths), 0);
    assert_true(paths.gl_pathc >= 25);
    for (char **path = paths.gl_pathv; *path; path++) {
        struct sequence_set *set = read_path(*path);

        EXPECT(set->count == 3 && set->type == SEQUENCE_DNA &&
                   !memcmp(set->starts, clean->starts, 4 * sizeof(uint64_t)) &&
                   !strncasecmp((const char *)set->letters, (const char *)clean->letters, clean->letter_count),
               "%s has other letters", *path);
        EXPECT(set->name_starts[3] == clean->name_starts[3] && !memcmp(set->names, clean->names, clean->name_starts[3]),
               "%s has other names", *path);
        EXPECT(!set->qualities == !strstr(*path, ".fq"), "%s: qualities", *path);
        EXPECT(set->warnings.count == (strstr(*path, "title-line") != NULL), "%s: warnings", *path);
        sequence_set_release(set);
    }
    globfree(&paths);
    sequence_set_release(clean);
}

static void test_refused_files_name_their_cause(void **state)
{
    static const char *const causes[][2] = {
        { "bad-checksum.fa.gz", "unreadable: the gzip data is damaged: its checksum does not match" },
        { "cut-off.fq", "invalid: record 3 (seq3), line 9: the FASTQ input is cut off" },
        { "error-page.fa", "invalid: the input is an HTML" },
        { "header-only.fa", "invalid: record 1 (seq1), line 1: there are no sequence letters" },
        { "short-quality.fq", "invalid: record 2 (seq2), line 8: there are 60 letters but 53 quality values" },
        { "truncated.fa.gz", "unreadable: the gzip data is cut off" },
        { "word.docx", "invalid: the input is a Word" },
        { "word.rtf", "invalid: the input is an RTF" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        char path[100];

        snprintf(path, sizeof path, "tests/data/files/refused/%s", causes[i][0]);
        struct bytes content = raw_file(path);
        expect_outcome(&content, &detect, causes[i][1]);
    }
}

#define LINE "ACGGTCATTGCAGTCCATGGATCCAGTTACGATCGATTAC\n"
#define GENBANK "LOCUS       NAME 8 bp DNA\nDEFINITION  Two\n            lines.\n"
#define ORIGIN "ORIGIN\n        1 acgt acgt\n"

static const char *const cases[][2] = {
    /* Bare sequences and the type. */
    { "acgu", "dna [sequence1||acgu] []" },
    { " 1 AC-GT.\r\n\n 5 N\u00a0N\u200b", "dna [sequence1||ACGTNN] []" },
    { "ACGTACGTAR", "dna [" },
    { "AKGTSDGVR", "protein [" },
    { "ACGTACGTACGTACGTACGTE", "protein [" },
    { "MKV*", "protein [sequence1||MKV*] []" },
    { "", "invalid: the input is empty" },
    { " \n\r\n", "invalid: the input is empty" },
    { "12 -.", "there are no sequence letters" },
    { "ACGT\nAC?T", "record 1 (sequence1), line 2: \"?\" at column 3 (letter 7) is not a sequence letter" },
    { "AC\u2013GT", "\"\u2013\" at column 3" },
    { "AC\x01GT", "byte 0x01 at column 3" },
    { "\x1f", "byte 0x1F at column 1" },
    { "\x1fT", "byte 0x1F at column 1" },
    { "\xff\xfe>", "UTF-16" },
    /* Text that is one sequence, however it is laid out. */
    { "MKVLAAGIVG LLLAQWERTA\nMKV", "[sequence1||MKVLAAGIVGLLLAQWERTAMKV] []" },
    { "        10         20\nMKVLAAGIVG LLLAQWERTA\n\n        30\nMKV", "[sequence1||MKVLAAGIVGLLLAQWERTAMKV] []" },
    { "acgt acgtacgtac\n  61 acgtacgtac gg\n  73 a", "[sequence1||acgtacgtacgtacacgtacgtacgga] []" },
    { "  acgtacgtac gg  12\n  acg  15", "[sequence1||acgtacgtacggacg] []" },
    { "GTG YCA GC", "[sequence1||GTGYCAGC] []" },
    { "m k v l", "[sequence1||mkvl] []" },
    { LINE LINE "ACG", "TTACACG] []" },
    { "ACGTACGT\nACGT", "the short lines were joined" },
    /* Text that is not. */
    { "P69905", "line 1 (\"P69905\") has a name, an accession" },
    { "1ABC", "an accession" },
    { "NM_000518.5", "not names, accessions or a table" },
    { "hemoglobin", "is words" },
    { "It was the best of times", "is words" },
    { "HELLO WORLD", "is words" },
    { "my gene\n" LINE, "a title needs >" },
    { "HBB\n" LINE, "a title that lacks its >" },
    { ";note\nNAME\n" LINE, "IntelliGenetics or MASE" },
    { "Met-Lys-Val", "three-letter code" },
    { "s1\tACGT\ns2\tACGT", "has columns" },
    { "sampleA   ACGTTGCAAGCTTGG", "has columns" },
    { "GCTCTGAGCTGCATGAGC CACTCCAGAGTAAAACAT", "has columns" },
    { "GCTCTGAGCTGCATGAGC\nCACTCCAGAGTAAAACATTG", "line 2 (\"CACTCCAGAGTAAAACATTG\") is not wrapped like" },
    { "GCTCTGAGCTGCATGAGC\nCACTCCAGAGTAAAACA", "a list of several sequences" },
    { "GCTCTGAGCTGCATGAGCAA\nCACTCCAGAGTAAAACATTG\n", "a list of several sequences" },
    { "GILGFVFTL\nSIINFEKL", "a list of several sequences" },
    { LINE "ACGT\n" LINE, "line 3" },
    { "1 ACGTACGT\n2 ACGTACGT", "numbered as in a list" },
    { " 2 4\na         ACGT\nb         ACGA", "a PHYLIP alignment" },
    { "x.msf  MSF: 4  Type: N  Check: 12 ..\n//\na ACGT", "an MSF alignment" },
    { "Notes\n x  Length: 4  Type: N  Check: 12 ..\n 1 ACGT", "a GCG file" },
    { "#nexus\nbegin data;", "a NEXUS file" },
    { "<?xml version=\"1.0\"?>\n<uniprot>", "UniProt XML" },
    /* PIR. */
    { ">P1;a\nA kinase\nC;Note: x\nR;Smith\nA journal, 1\nMK(V.L)\n*E*\n>F1;b\n\nQ*\n",
      "protein [a|A kinase|MKVL*E][b||Q] []" },
    { ">P1;a\nA kinase\nMKVL", "the PIR record is cut off" },
    { ">P1;size=3\n" LINE LINE, "[P1;size=3||ACGG" },
    /* Clustal and Stockholm. */
    { "CLUSTAL W (1.83)\n\na  AC-G 3\nb  A--G 2\n   *  *\n\na  T 4\nb  -\n", "[a||ACGT][b||AG] []" },
    { "MUSCLE (3.8) multiple sequence alignment\r\n\r\na AC GT\r\na A- --\r\n", "[a||ACGT][a||A] [" },
    { "Kalign (3.3) multiple sequence alignment\n\na MK\nb M-\n\na L\nb L", "[a||MKL][b||ML] []" },
    { "CLUSTAL\n\na 0\n", "there are no sequence letters" },
    { "CLUSTAL\n\na AC\nb AC\n\na GT\n", "the block ends without a line for \"b\"" },
    { "CLUSTAL\n\na AC\nb AC\n\na GT\nb G", "record 2 (b), line 4: its row of the Clustal alignment has 3 columns" },
    { "CLUSTAL\n\na AC\nb AC\n\nb GT\na GT",
      "line 6 of the Clustal alignment: it is for \"b\", where the first block has \"a\"" },
    { "# STOCKHOLM 1.0\n#=GS b DE Two words\na A.c\n#=GR a SS <.>\nb ~gC\na U\nb -\n//\n# STOCKHOLM 1.0\nc G\n//",
      "[a||AcU][b|Two words|gC][c||G] []" },
    { "# STOCKHOLM 1.0\na AC\n", "cut off (truncated), without its closing //" },
    { "# STOCKHOLM 1.0\na A?C\n//", "column 4 (\"?C\") is neither a letter nor a gap" },
    /* FASTA. */
    { ">a\nA~~C\n# note\nG", "[a||ACG] []" },
    { ">a\nMKVLE.PQ\n>b\nMK", "record 1 (a): the \".\" after letter 5 could be a stop codon" },
    { ">a\nMKVLE.", "[a||MKVLE] []" },
    { ">a\nMK...VL.E\n>b\nMKLLLVLPE", "[a||MKVLE]" },
    { ">a\nMK.VLE\n>b\nMKlV-E", "[a||MKVLE]" },
    { ">a  two  words \nAC\n>\nGT\n>b\n>c\nT",
      "dna [a|two  words|AC][sequence2||GT][c||T] [\"record 3 (b), line 5 has no" },
    { ">a\nAC\n\ufeff>b\nGT\n  >c\nA", "[a||AC][b||GT][c||A] []" },
    { ">a\rAC\r\rG!", "line 4: \"!\"" },
    { ">a\r\nAC\r\n\r\n\nG!", "line 5: \"!\"" },
    { ">a\nAC>b\nGT", "a FASTA header must start its own line" },
    { ">a\n>b\n", "no sequence letters in any of the 2 records" },
    { ">a Homo sapiens\nbeta globin mRNA\nACGT", "line 2 (\\\"beta globin mRNA\\\") looks like words" },
    { ">a\nACGT\n>b\nHuman insulin\nMALW", "line 4 (\\\"Human insulin\\\") looks like words" },
    { ">a\nAC\n>b gene ACGTACGTACGTACGTACGTacgtacgtacgtacgtacgt\r\nGT", "line 3 ends in 40 letters that look like" },
    { ">b MKVLAAGIVGLLLAQMKVLAAGIVGLLLAQMKVLAAGIVGLLLAQ\nMK", "line 1 ends in 45 letters that look like" },
    { ">g guide ACGTACGTACGTACGTACGTNGG\nGT", "|GT] []" },
    { ">a\nmkv laagi vgl\n>b\n1 MKVLAAGIVU LLAQ", "[a||mkvlaagivgl][b||MKVLAAGIVULLAQ] []" },
    { ">a\nAtg gcuua Gc", "[a||AtggcuuaGc] []" },
    { "# note\n; note\n>a\nAC", "[a||AC] []" },
    { "My genes\n>a\nAC", "[a||AC] [\"the text before line 2 (\\\"My genes\\\") is no record" },
    { "ACGTAC\n>a\nAC", "[sequence1||ACGTAC][a||AC] [\"the letters from line 1 on have no header" },
    { ">a\nA\n>b\nC\n>a x\nG", "[a||A][b||C][a|x|G] [\"duplicate id \\\"a\\\"" },
    { ">a\nA\n>b\nC\n>b\nG\n>a\nT\n>a\nT", "3 records repeat an earlier id, first \\\"b\\\"" },
    { ">12345678\nA\n>123456789\nC\n>1234567\nG", "G] []" },
    /* FASTQ. */
    { "@a\nAC\nGT\n+a\n@I\n+I\n\n@b\nA\n+\n@", "[a||ACGT|@I+I][b||A|@] []" },
    { "@a\nAC\nGT\n+\nII\n@I\n", "[a||ACGT|II@I] []" },
    { "@a\nACGTACGTAC\n+\nIIII\n@III\n+I\n@b\nA\n+\nI", "[a||ACGTACGTAC|IIII@III+I][b||A|I] []" },
    { "@a\nACGTACGT\n+\nIII\n@b\nA\n+\nI\n", "line 4: there are 8 letters but 3 quality values" },
    { "@a x\nAC\n+a x\nII\n@b\nAC\n+c\nII\n", "record 2 (b), line 7: the + line names another record (\"c\")" },
    { "@a\n\n+\n\n@b\nA\n+\nI\n", "[b||A|I] [\"record 1 (a), line 1 has no letters" },
    { "@a\n.AC-\n.G.\n+\n1234\n567\n", "[a||ACG|236] []" },
    { "@a\nAC\n+\nIII\n", "record 1 (a), line 4: there are 2 letters but 3 quality values" },
    { "@a\nACGT\n+\nII\n@b\nA\n+\nI\n", "record 1 (a), line 4: there are 4 letters but 2 quality values" },
    { "@a\nACGT\n+\nII", "cut off" },
    { "@a\nACGTACGTAC\n+\nIII IIIIII\n", "quality value 4 is byte 0x20" },
    { "@a\nACGTACGTAC\n+\nIIIII\x7fIIII\n", "quality value 6 is byte 0x7F" },
    { "@a\nAC\n@b\nAC\n+\nII\n", "line 3: a new FASTQ header comes before" },
    { "@a\nAC\n+\nII\n>b\nAC\n", "line 5: the record is followed by \">b\"" },
    { "@HD\tVN:1.6\n", "a SAM file" },
    /* GenBank and EMBL. */
    { GENBANK "VERSION     AB1.2  GI:5\n" ORIGIN "//\n", "[AB1.2|Two lines|acgtacgt] []" },
    { GENBANK "COMMENT     x\n            ORIGIN of it\n" ORIGIN "//", "[NAME|Two lines|acgtacgt] []" },
    { GENBANK "VERSION     .\n" ORIGIN "//\n", "[NAME|Two lines|acgtacgt] []" },
    { GENBANK "CONTIG      join(A:1..8)\n//\n", "no sequence letters: the input is a contig record" },
    { "ID   X5; SV 2; linear; 2 BP.\nCO   join(A:1..2)\n//\n", "a contig record" },
    { GENBANK ORIGIN, "[NAME|Two lines|acgtacgt] []" },
    { "  LOCUS  A 2 bp\n  ORIGIN\n   1 ac\n  LOCUS  B 1 bp\n  ORIGIN\n   1 g\n  //", "[A||ac][B||g] []" },
    { GENBANK "ORIGIN\n        1 acgt\n", "record 1 (NAME), line 1: the entry is cut off" },
    { GENBANK "ORIGIN\n        1 acgt\n//\n", "states a length of 8 but has 4 letters" },
    { GENBANK "CONTIG      join(A:1..8)\n//\n" GENBANK ORIGIN "//\n", "record 1 (NAME), line 1 has no letters" },
    { GENBANK ORIGIN "//\n>b\nAC\n", "line 7: a record in another format" },
    { "ID   X5; SV 2; linear; 2 BP.\nDE   One\nDE   two.\nSQ   Sequence 2 BP;\n     ac   2\n//\n",
      "[X5.2|One two|ac] []" },
    { GENBANK ORIGIN
      "//\nLOCUS  P 1 bp ds-DNA circular SYN\nORIGIN\n1 a\n//\nLOCUS  circular 1 bp DNA linear\nORIGIN\n1 c\n//",
      "|acgtacgt][P||a|circular][circular||c] []" },
    { "ID   X5; SV 2; circular; 2 BP.\nSQ   Sequence 2 BP;\n     ac   2\n//\n", "[X5.2||ac|circular] []" },
    { "ID   OLD standard; 2 BP.\nSV   X5.1\nSQ   Sequence\n     ac\n//\n", "[X5.1||ac] []" },
    { "ID   HBA_HUMAN  Reviewed;  3 AA.\nAC   P69905;\nSQ   SEQUENCE   3 AA;\n     MVL\n//\n",
      "protein [HBA_HUMAN||MVL] []" },
};

static void test_cases(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes input = { 0 };

        bytes_append_text(&input, cases[i][0]);
        expect_outcome(&input, &detect, cases[i][1]);
    }
}

static void test_every_byte_in_a_long_line(void **state)
{
    (void)state;
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t at = 1; at < 19; at++) {
            char text[] = ">p\nMKVLE\nazAZmkvleMKVLEmkvle";
            struct error err;

            text[9 + at] = (char)byte;
            struct sequence_set *set = sequence_set_read(text, sizeof text - 1, &detect, &err);
            EXPECT((set && set->letter_count == 24) == (isalpha(byte) || byte == '*'), "byte %u at %zu", byte, at);
            sequence_set_release(set);
        }
    }
}

static void test_declared_types(void **state)
{
    struct bytes input = { 0 };

    (void)state;
    bytes_append_text(&input, ">a\nACGT\n>b\nAC\nGE");
    expect_outcome(&input, &(struct read_options){ .as = READ_DNA },
                   "record 2 (b), line 5: \"E\" at column 2 (letter 4) is no IUPAC");
    bytes_append_text(&input, "RYRY");
    expect_outcome(&input, &(struct read_options){ .as = READ_DNA, .unnamed = "query" }, "dna [query1||RYRY]");
    bytes_append_text(&input, "ACGT");
    expect_outcome(&input, &(struct read_options){ .as = READ_PROTEIN }, "protein [");
    append_gzip(&input, "\ufeff<a>\r\n1", 9);
    expect_outcome(&input, &(struct read_options){ .as = READ_TEXT }, "text [||\ufeff<a>\r\n1] []");
    bytes_append_text(&input, "\x1f\x8b!");
    expect_outcome(&input, &(struct read_options){ .as = READ_TEXT, .is_unzipped = true }, "text [||\x1f\x8b!] []");
    expect_outcome(&input, &(struct read_options){ .as = READ_TEXT }, "text [||] []");
    bytes_append(&input, ">a\0b\nAC", 7);
    expect_outcome(&input, &detect, "NUL byte");
}

static void test_what_may_follow_gzip(void **state)
{
    struct bytes input = { 0 };

    (void)state;
    append_gzip(&input, ">a\nA", 4);
    append_gzip(&input, "", 0);
    append_gzip(&input, "C", 1);
    bytes_append(&input, "\0\0\0", 3);
    expect_outcome(&input, &detect, "[a||AC] []");
    append_gzip(&input, ">a\nA", 4);
    bytes_append_text(&input, ">b\nC");
    expect_outcome(&input, &detect, "followed by bytes that are not gzip");
}

/* No prefix and no changed byte gives other records; the first bytes are left alone, since they name the codec. */
static void test_damaged_compression_is_an_error(void **state)
{
    static const char *const paths[] = { "tests/data/files/gzip.fa.gz", "tests/data/files/xz.fa.xz",
                                         "tests/data/files/bzip2.fa.bz2", "tests/data/files/zstd.fa.zst" };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct read_options options = { .as = READ_TEXT };
        struct bytes file = raw_file(paths[i]), whole = reading_outcome(file.data, file.size, SIZE_MAX, &options);

        for (size_t at = 5; at < file.size; at++) {
            struct bytes cut = reading_outcome(file.data, at, SIZE_MAX, &options);

            file.data[at] ^= 0x10;
            struct bytes changed = reading_outcome(file.data, file.size, SIZE_MAX, &options);
            file.data[at] ^= 0x10;
            EXPECT(strstr(bytes_text(&cut), "unreadable: the ") && strstr(bytes_text(&cut), "cut off"), "%s to %zu: %s",
                   paths[i], at, bytes_text(&cut));
            EXPECT(strncmp(bytes_text(&changed), "text", 4) != 0 ||
                       strcmp(bytes_text(&changed), bytes_text(&whole)) == 0,
                   "%s with byte %zu changed", paths[i], at);
            bytes_free(&cut);
            bytes_free(&changed);
        }

        struct byte_budget budget = { .name = "max_x", .most = 300 };
        const _Atomic bool is_cancelled = true;
        struct error err;
        assert_null(sequence_set_read(file.data, file.size, &(struct read_options){ .budget = &budget }, &err));
        assert_int_equal(err.code, ERROR_TOO_LARGE);
        budget = (struct byte_budget){ .most = UINT64_MAX, .is_cancelled = &is_cancelled };
        assert_null(sequence_set_read(file.data, file.size, &(struct read_options){ .budget = &budget }, &err));
        assert_int_equal(err.code, ERROR_CANCELLED);
        bytes_append_text(&file, ">more\nACGTACGTACGT");
        expect_outcome(&file, &detect, "followed by bytes that are not");
        bytes_free(&whole);
    }
}

/* The right values are Biopython's, and seqret's for PIR and GenBank. */
static void test_files_of_other_formats(void **state)
{
    static const char *const files[][2] = {
        { "tests/data/files/other/read.ab1", "dna [clone7_M1||ACGTNACGTR|&5I_!????+] []" },
        { "tests/data/files/other/clustal.aln", "][seq3||" },
        { "tests/data/cases/demo.pir", "protein [demo|kinase domain from yeast|MKVLAAGIVGLLLAQWERT] []" },
        { "tests/data/cases/demo.phy", "PHYLIP" },
        { "tests/data/cases/wrapped-at-plus.fq", "[r1||ACGTACGTACGTACGTACGT|IIIII@IIII+IIIIIIIII] []" },
        { "tests/data/cases/version-dot.gb", "catgca|circular][pBravo|" },
        { "tests/data/cases/dot-stop-t.fa", "in place of the dots" },
        { "tests/data/cases/lines.txt", "a list of several sequences" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct bytes content = raw_file(files[i][0]);

        expect_outcome(&content, &detect, files[i][1]);
    }

    struct bytes trace = raw_file(files[0][0]);
    trace.size--;
    expect_outcome(&trace, &detect, "the .ab1 file is cut off");
}

static void test_alignment_rows_longer_than_a_fragment(void **state)
{
    char *letters = random_letters(&(struct random){ 4 }, DNA_LETTERS, LINE_FRAGMENT_BYTES + 9);
    struct bytes input = { 0 }, wanted = { 0 };

    (void)state;
    bytes_printf(&input, "# STOCKHOLM 1.0\na %s-\n#=GC RF %s?\nb -%s\n//", letters, letters, letters);
    bytes_printf(&wanted, "[a||%s][b||%s] []", letters, letters);
    expect_outcome(&input, &detect, bytes_text(&wanted));
    bytes_free(&wanted);
    free(letters);
}

static void test_budget_counts_unzipped_bytes(void **state)
{
    enum { SIZE = 1 << 20 };
    char *letters = random_letters(&(struct random){ 1 }, "A", SIZE);
    struct bytes zipped = { 0 };
    struct error err;

    (void)state;
    append_gzip(&zipped, letters, SIZE);
    for (unsigned variant = 0; variant < 6; variant++) {
        const bool fits = variant % 2, is_zipped = variant / 2 == 0;
        struct byte_budget budget = { .name = "max_x", .most = 10 + SIZE - !fits, .used = 10 };
        const struct read_options options = { .budget = &budget, .is_unzipped = variant / 2 == 2 };
        struct sequence_set *set = is_zipped ? sequence_set_read(zipped.data, zipped.size, &options, &err)
                                             : sequence_set_read(letters, SIZE, &options, &err);

        EXPECT(fits ? set && set->histogram['A'] == SIZE
                    : !set && err.code == ERROR_TOO_LARGE && strstr(err.message, "max_x"),
               "variant %u", variant);
        sequence_set_release(set);
    }
    bytes_free(&zipped);
    free(letters);
}

static void test_lines_longer_than_a_fragment(void **state)
{
    struct random random = { 2 };

    (void)state;
    for (size_t length = LINE_FRAGMENT_BYTES - 2; length <= LINE_FRAGMENT_BYTES + 1; length++) {
        char *letters = random_letters(&random, DNA_LETTERS, length),
             *qualities = random_letters(&random, "@+I", length);
        struct bytes input = { 0 }, wanted = { 0 };

        bytes_printf(&input, ">a\r\n%s\u3000%s\r\n;%s!\r\n>b\r\nT", letters, letters, letters);
        bytes_printf(&wanted, "[a||%s%s][b||T] []", letters, letters);
        expect_outcome(&input, &detect, bytes_text(&wanted));
        wanted.size = 0;
        bytes_printf(&input, "@a\n%s%s\n+a %s\n%s%s \n@b\nT\n+\nI", letters, letters, letters, qualities, qualities);
        bytes_printf(&wanted, "[a||%s%s|%s%s][b||T|I] []", letters, letters, qualities, qualities);
        expect_outcome(&input, &detect, bytes_text(&wanted));
        bytes_printf(&input, ">a %s%s!\nT", letters, letters);
        expect_outcome(&input, &detect, "|T] [\"the header on line 1 was cut");
        wanted.size = 0;
        bytes_printf(&input, ">a\n%s%s>", letters, letters);
        bytes_printf(&wanted, "line 2: \">\" at column %zu", 2 * length + 1);
        expect_outcome(&input, &detect, bytes_text(&wanted));
        bytes_free(&wanted);
        free(letters);
        free(qualities);
    }
}

/* Line ends meet the chunks' ends only past the head, which is gathered first. */
static void test_line_ends_across_chunks(void **state)
{
    static const char text[] = "\r\n>b x\r\nAC\r\rG\n\r\n\nT\r\n>c\r!";
    struct bytes input = { 0 };

    (void)state;
    bytes_append_text(&input, ">a\n");
    while (input.size < FORMAT_HEAD_BYTES)
        bytes_append_byte(&input, 'A');
    bytes_append_text(&input, text);
    for (size_t chunk = 1; chunk <= sizeof text; chunk++) {
        struct bytes outcome = reading_outcome(input.data, input.size, chunk, &detect);

        EXPECT(strstr(bytes_text(&outcome), "record 3 (c), line 11: \"!\" at column 1"), "%s", bytes_text(&outcome));
        bytes_free(&outcome);
    }
    bytes_free(&input);
}

static bool append_to_file(void *files, enum set_section section, const void *data, size_t size, struct error *err)
{
    return write(fileno(((FILE **)files)[section]), data, size) == (ssize_t)size ||
           error_set(err, ERROR_DISK_FULL, "full");
}

static bool read_from_file(void *files, enum set_section section, uint64_t offset, void *data, size_t size,
                           struct error *err)
{
    return pread(fileno(((FILE **)files)[section]), data, size, (off_t)offset) == (ssize_t)size ||
           error_set(err, ERROR_INTERNAL, "read past the end");
}

static void expect_section(FILE *file, const void *wanted, size_t size)
{
    void *content = malloc(size + 1);

    assert_int_equal(pread(fileno(file), content, size + 1, 0), size);
    assert_true(memcmp(content, wanted, size) == 0);
    free(content);
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void test_sink_gets_the_heap_set_in_bounded_memory(void **state)
{
    enum { RECORDS = 1200000, CHUNK = 100003 };
    FILE *files[SECTION_COUNT];
    const struct set_sink sink = { append_to_file, read_from_file, files };
    struct bytes input = { 0 };
    struct sequence_set summary;
    struct error err;

    (void)state;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        assert_non_null(files[i] = tmpfile());
    for (int64_t i = 0; i < RECORDS; i++) {
        bytes_append_text(&input, "@read");
        bytes_append_integer(&input, i % 100000 == 7 && i > 600000 ? i - 599999 : i);
        bytes_append_text(&input, i % 2 ? " x\nACGTACGTAC\n+\nIIIIIIIII#\n" : "\nGGNt\n+\n@+5I\n");
    }

    const size_t before = heap_in_use();
    struct sequence_reader *reader = sequence_reader_create(&detect, &sink, &err);
    for (size_t at = 0; at < input.size; at += CHUNK)
        EXPECT_OK(sequence_reader_feed(reader, input.data + at, MIN(CHUNK, input.size - at), &err), err);
    EXPECT_OK(sequence_reader_finish(reader, &summary, &err), err);
    assert_true(heap_in_use() < before + (16 << 20));
    sequence_reader_destroy(reader);

    struct sequence_set *set = sequence_set_read(input.data, input.size, &detect, &err);
    EXPECT_OK(set, err);
    assert_int_equal(summary.count, RECORDS);
    assert_int_equal(summary.histogram['G'], RECORDS * 2);
    assert_memory_equal(summary.histogram, set->histogram, sizeof set->histogram);
    assert_string_equal(bytes_text(&summary.warnings.texts),
                        "duplicate ids: 6 records repeat an earlier id, first \"read8\"; all are kept");
    assert_string_equal(bytes_text(&summary.warnings.texts), bytes_text(&set->warnings.texts));
    expect_section(files[SECTION_LETTERS], set->letters, set->letter_count);
    expect_section(files[SECTION_QUALITIES], set->qualities, set->letter_count);
    expect_section(files[SECTION_STARTS], set->starts, (RECORDS + 1) * sizeof(uint64_t));
    expect_section(files[SECTION_NAMES], set->names, set->name_starts[RECORDS]);
    expect_section(files[SECTION_NAME_STARTS], set->name_starts, (RECORDS + 1) * sizeof(uint64_t));
    for (size_t i = 0; i < SECTION_COUNT; i++)
        fclose(files[i]);
    warnings_free(&summary.warnings);
    sequence_set_release(set);
    bytes_free(&input);
}

static void test_tiny_records_cannot_fill_the_heap(void **state)
{
    struct bytes input = { 0 };
    struct error err;

    (void)state;
    while (input.size < 10 << 20)
        bytes_append_text(&input, ">\nA\n");
    assert_null(sequence_set_read(input.data, input.size, &detect, &err));
    assert_int_equal(err.code, ERROR_TOO_LARGE);
    bytes_free(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_way_of_saving_gives_the_same_records),
        cmocka_unit_test(test_refused_files_name_their_cause),
        cmocka_unit_test(test_cases),
        cmocka_unit_test(test_every_byte_in_a_long_line),
        cmocka_unit_test(test_declared_types),
        cmocka_unit_test(test_what_may_follow_gzip),
        cmocka_unit_test(test_damaged_compression_is_an_error),
        cmocka_unit_test(test_files_of_other_formats),
        cmocka_unit_test(test_alignment_rows_longer_than_a_fragment),
        cmocka_unit_test(test_budget_counts_unzipped_bytes),
        cmocka_unit_test(test_lines_longer_than_a_fragment),
        cmocka_unit_test(test_line_ends_across_chunks),
        cmocka_unit_test(test_sink_gets_the_heap_set_in_bounded_memory),
        cmocka_unit_test(test_tiny_records_cannot_fill_the_heap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
