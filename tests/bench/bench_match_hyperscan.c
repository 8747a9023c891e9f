/* Whole match requests on stored texts, against Hyperscan's scan alone: its compile time is left out. */
#include <hs/hs.h>
#include <inttypes.h>
#include <stdio.h>

#include "tests/bench/match_workloads.h"

#define PIECES 16

struct contest {
    struct match_request ours;
    const struct bytes *text;
    size_t pattern_count, longest;
    size_t *lengths;
    hs_database_t *database;
    struct piece {
        const struct contest *contest;
        size_t size; /* It counts the matches that start within this. */
        hs_scratch_t *scratch;
        uint64_t *counts;
    } pieces[PIECES];
};

static int count_match(unsigned pattern, unsigned long long from, unsigned long long to, unsigned flags, void *context)
{
    struct piece *piece = context;

    (void)from, (void)flags;
    piece->counts[pattern] += to - piece->contest->lengths[pattern] < piece->size;
    return 0;
}

static void scan_piece(void *context, size_t index)
{
    struct contest *contest = context;
    struct piece *piece = &contest->pieces[index];
    const size_t total = contest->text->size, start = total * index / PIECES;

    piece->size = total * (index + 1) / PIECES - start;
    const hs_error_t status =
        hs_scan(contest->database, (const char *)contest->text->data + start,
                MIN(piece->size + contest->longest - 1, total - start), 0, piece->scratch, count_match, piece);
    EXPECT(status == HS_SUCCESS, "Hyperscan's scan failed with status %d", status);
}

static double run_hyperscan(void *context)
{
    struct contest *contest = context;

    for (size_t i = 0; i < PIECES; i++)
        memset(contest->pieces[i].counts, 0, contest->pattern_count * sizeof(uint64_t));
    const double seconds = bench_parallel(BENCH_THREADS, PIECES, scan_piece, contest);
    for (size_t pattern = 0; pattern < contest->pattern_count; pattern++) {
        uint64_t count = 0;

        for (size_t i = 0; i < PIECES; i++)
            count += contest->pieces[i].counts[pattern];
        EXPECT(count == match_request_count(&contest->ours, pattern), "pattern %zu: Hyperscan counts %" PRIu64, pattern,
               count);
    }
    return seconds;
}

static char *as_expression(const char *letters, size_t length)
{
    struct bytes expression = { 0 };

    for (size_t i = 0; i < length; i++)
        bytes_printf(&expression, "\\x%02x", (uint8_t)letters[i]);
    return (char *)bytes_text(&expression);
}

/* Hyperscan 5.4 fails to scan with sets of long literals unless it is given them as expressions. */
static void compile(struct contest *contest, const json_t *patterns)
{
    const size_t count = contest->pattern_count = json_array_size(patterns);
    const char **letters = calloc(count, sizeof *letters);
    unsigned *ids = calloc(count, sizeof *ids), *flags = calloc(count, sizeof *flags);
    hs_compile_error_t *problem;

    contest->lengths = calloc(count, sizeof *contest->lengths);
    EXPECT(letters && ids && flags && contest->lengths, "out of memory");
    for (size_t i = 0; i < count; i++) {
        letters[i] = json_string_value(json_array_get(patterns, i));
        contest->lengths[i] = json_string_length(json_array_get(patterns, i));
        contest->longest = MAX(contest->longest, contest->lengths[i]);
        ids[i] = i;
    }
    const bool needs_expressions = count > 1 && contest->longest > 100;
    for (size_t i = 0; needs_expressions && i < count; i++)
        letters[i] = as_expression(letters[i], contest->lengths[i]);
    const hs_error_t status =
        needs_expressions
            ? hs_compile_multi(letters, flags, ids, count, HS_MODE_BLOCK, NULL, &contest->database, &problem)
            : hs_compile_lit_multi(letters, flags, ids, contest->lengths, count, HS_MODE_BLOCK, NULL,
                                   &contest->database, &problem);
    EXPECT(status == HS_SUCCESS, "%s", problem->message);
    for (size_t i = 0; needs_expressions && i < count; i++)
        free((char *)letters[i]);
    for (struct piece *piece = contest->pieces; piece < contest->pieces + PIECES; piece++) {
        *piece = (struct piece){ .contest = contest, .counts = calloc(count, sizeof *piece->counts) };
        EXPECT(piece->counts && hs_alloc_scratch(contest->database, &piece->scratch) == HS_SUCCESS, "out of memory");
    }
    free(letters);
    free(ids);
    free(flags);
}

struct corpus {
    struct server *server;
    struct bytes text;
    bool is_dna;
};

static struct corpus corpus_create(const struct bytes *once, unsigned times, bool is_dna)
{
    struct corpus corpus = { .server = bench_cpu_server(NULL), .is_dna = is_dna };

    for (unsigned i = 0; i < times; i++)
        bytes_append(&corpus.text, once->data, once->size);
    store_repeated(corpus.server, is_dna ? "dna" : "text", once, times);
    return corpus;
}

static void corpus_free(struct corpus *corpus)
{
    server_stop(corpus->server);
    bytes_free(&corpus->text);
}

/* Takes over `patterns`. */
static void compare(const struct corpus *corpus, json_t *patterns, const char *what, double target, unsigned rounds)
{
    struct contest contest = { .text = &corpus->text };
    char label[100];

    compile(&contest, patterns);
    contest.ours = match_request_create(corpus->server, corpus->is_dna ? "target" : "text", patterns,
                                        json_pack("{ss}", "strand", "forward"));
    const struct bench_comparison result = bench_compare(match_request_run, run_hyperscan, &contest, rounds);
    snprintf(label, sizeof label, "%zu %s", contest.pattern_count, what);
    bench_report(label, result.ratio, "x Hyperscan", AT_LEAST, target);
    bench_report(label, (double)corpus->text.size / result.seconds / 1e9, "GB/s", NO_TARGET, 0);

    for (size_t i = 0; i < PIECES; i++) {
        hs_free_scratch(contest.pieces[i].scratch);
        free(contest.pieces[i].counts);
    }
    hs_free_database(contest.database);
    free(contest.lengths);
    match_request_free(&contest.ours);
}

static void compare_words(bool is_by_frequency, const char *what)
{
    struct bytes english = english_text();
    struct corpus corpus = corpus_create(&english, 8, false);

    for (size_t count = 1; count <= 10000; count *= 10)
        compare(&corpus, draw_words(&english, count, is_by_frequency), what, count == 1 ? 0.9 : 1.2,
                count < 100 ? 11 : 5);
    corpus_free(&corpus);
    bytes_free(&english);
}

static void common_words(void)
{
    compare_words(true, "of English words, drawn from running text");
}

static void any_words(void)
{
    compare_words(false, "of English words, drawn from the vocabulary");
}

static void dna(void)
{
    struct bytes genome = genome_bases();
    struct corpus corpus = corpus_create(&genome, 61, true);

    for (size_t count = 1; count <= 10000; count *= 10)
        compare(&corpus, draw_20_mers(&genome, count), "of DNA 20-mers", 5, count < 100 ? 7 : 3);
    corpus_free(&corpus);
    bytes_free(&genome);
}

static void periodic(void)
{
    struct bytes letters = { 0 };

    for (size_t i = 0; i < 1000000; i++)
        bytes_append_byte(&letters, 'a');
    struct corpus corpus = corpus_create(&letters, 100, false);
    compare(&corpus, json_pack("[s%]", letters.data, (size_t)1000), "run of a thousand a's, in 100 MB of a's", 1, 1);
    corpus_free(&corpus);
    bytes_free(&letters);
}

static void mixed_lengths(void)
{
    struct bytes english = english_text();
    struct corpus corpus = corpus_create(&english, 8, false);

    /* Rare single bytes cost Hyperscan few callbacks, and common ones many. */
    for (const char *const *singles = LIST("#$%@~", "etaoi"); *singles; singles++) {
        json_t *patterns = json_array();
        char what[80];

        for (const char *single = *singles; *single; single++)
            json_array_append_new(patterns, json_stringn(single, 1));
        for (size_t start = 0; json_array_size(patterns) < 55; start += english.size / 101) {
            json_t *passage = json_stringn((const char *)english.data + start, 1000);

            if (passage) /* NULL where the bytes are not UTF-8. */
                json_array_append_new(patterns, passage);
        }
        snprintf(what, sizeof what, "patterns: each of %s, and 50 of 1,000 bytes", *singles);
        compare(&corpus, patterns, what, 1, 3);
    }
    corpus_free(&corpus);
    bytes_free(&english);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "common-words", common_words, false }, { "any-words", any_words, false },         { "dna", dna, false },
        { "periodic", periodic, false },         { "mixed-lengths", mixed_lengths, false }, { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
