/* Usage: sample_columns SEQUENCES.fa <HITS.tsv >SAMPLES
 *
 * Makes examples for fit_context.py of what a profile is for: from a query and some of its homologues, to tell the
 * letters and gaps of those that are remote from all of them. The ids are numbers that ascend, and the table has
 * qseqid, sseqid, qstart, sstart and cigar, with each query's best hit first. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "score/background.h"
#include "score/profile.h"
#include "tests/support/examples.h"
#include "tests/support/random.h"

#define MOST_ROWS 256
#define MOST_COLUMNS 1000
#define MOST_KNOWN 60
#define REMOTE_IDENTITY 0.35
#define ALIKE_IDENTITY 0.4
#define BLANK_COLUMNS 12 /* After each example: more than the network's reach. */

/* What is written for each column. The counts are weighted. */
struct sample {
    struct context_column context;
    float letters[CONTEXT_LETTERS];
    float taken[3], offered[3]; /* For each kind of gap chance. */
};

/* The query and its hits. */
struct family {
    uint32_t rows, columns;
    uint8_t codes[MOST_ROWS][MOST_COLUMNS];
    bool is_deleted[MOST_ROWS][MOST_COLUMNS], has_insertion[MOST_ROWS][MOST_COLUMNS];
    float identity[MOST_ROWS][MOST_ROWS];
};

struct row_list {
    uint32_t count, rows[MOST_ROWS];
};

static double draw(struct random *random)
{
    return (double)random_between(random, 0, 999999) / 1e6;
}

static uint64_t index_of(const struct sequence_set *sequences, long id)
{
    uint64_t low = 0, high = sequences->count;

    while (high - low > 1) {
        const uint64_t middle = (low + high) / 2;

        *(strtol(sequence_id(sequences, middle), NULL, 10) <= id ? &low : &high) = middle;
    }
    return low;
}

static void add_row(struct family *family, uint32_t column, const uint8_t *letters, char *cigar)
{
    const uint32_t row = family->rows++;

    for (long length; (length = strtol(cigar, &cigar, 10)); cigar++)
        while (length--)
            if (*cigar == 'D') {
                family->has_insertion[row][column - 1] = true;
                letters++;
            } else if (*cigar == 'I') {
                family->is_deleted[row][column++] = true;
            } else {
                family->codes[row][column++] = letter_code(*letters++);
            }
    for (uint32_t other = 0; other <= row; other++) {
        float shared = 8, same = 2; /* Rows that hardly overlap count as remote. */

        for (column = 0; column < family->columns; column++) {
            shared += (float)(family->codes[row][column] && family->codes[other][column]);
            same += (float)(family->codes[row][column] && family->codes[row][column] == family->codes[other][column]);
        }
        family->identity[row][other] = family->identity[other][row] = same / shared;
    }
}

static uint32_t count_alike(const struct family *family, uint32_t row, const struct row_list *list, double identity)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < list->count; i++)
        count += list->rows[i] == row || family->identity[row][list->rows[i]] >= identity;
    return count;
}

/* The query alone, or with any number of its better hits, from diverse to close. */
static struct row_list choose_known(const struct family *family, struct random *random)
{
    const double wanted = draw(random) < 0.3 ? 0 : floor(pow(fmin(0.7 * family->rows, MOST_KNOWN) + 1, draw(random)));
    const double most_identity = draw(random) < 0.6 ? 0.45 : 0.9, share = 0.3 + 0.7 * draw(random);
    struct row_list known = { .count = 1 };

    for (unsigned tries = 0; tries < 4 * wanted && known.count <= wanted; tries++) {
        const uint32_t row = 1 + (uint32_t)(draw(random) * share * (family->rows - 1));

        if (!count_alike(family, row, &known, most_identity))
            known.rows[known.count++] = row;
    }
    return known;
}

static void count_row(const struct family *family, uint32_t row, float weight, struct sample *samples)
{
    const char *letters = background_of(SEQUENCE_PROTEIN)->letters;

    for (uint32_t column = 0; column < family->columns; column++) {
        const uint8_t code = family->codes[row][column];
        const char *letter = code ? strchr(letters, letter_of_code(code)) : NULL;
        const bool deletes = column + 1 < family->columns && family->is_deleted[row][column + 1];
        const bool offered[] = { code, code, family->is_deleted[row][column] },
                   taken[] = { deletes, family->has_insertion[row][column], deletes };

        if (letter)
            samples[column].letters[letter - letters] += weight;
        for (size_t kind = 0; kind < COUNT_OF(offered); kind++) {
            samples[column].offered[kind] += offered[kind] ? weight : 0;
            samples[column].taken[kind] += offered[kind] && taken[kind] ? weight : 0;
        }
    }
}

static bool write_example(const struct profile_model *model, const struct family *family, struct random *random,
                          struct error *err)
{
    static struct context_column contexts[MOST_COLUMNS];
    static struct sample samples[MOST_COLUMNS + BLANK_COLUMNS];
    const struct row_list known = choose_known(family, random);
    struct row_list remote = { 0 };
    struct msa msa = { .columns = family->columns, .has_seed = true };

    for (uint32_t row = 1; row < family->rows; row++)
        if (!count_alike(family, row, &known, REMOTE_IDENTITY))
            remote.rows[remote.count++] = row;
    if (!remote.count)
        return true;
    for (uint32_t i = 0; i < known.count; i++) {
        uint8_t *codes = msa_add_row(&msa, 0, msa.columns);

        if (codes)
            memcpy(codes, family->codes[known.rows[i]], msa.columns);
    }
    const bool ok = msa_check(&msa, err) && profile_describe(model, &msa, contexts, err);

    msa_free(&msa);
    memset(samples, 0, sizeof samples);
    for (uint32_t column = 0; column < family->columns; column++)
        samples[column].context = contexts[column];
    for (uint32_t i = 0; i < remote.count; i++)
        count_row(family, remote.rows[i], 1 / (float)count_alike(family, remote.rows[i], &remote, ALIKE_IDENTITY),
                  samples);
    return ok && (fwrite(samples, sizeof *samples * (family->columns + BLANK_COLUMNS), 1, stdout) == 1 ||
                  error_set(err, ERROR_INTERNAL, "the samples cannot be written"));
}

static bool write_examples(const struct profile_model *model, const struct family *family, struct random *random,
                           struct error *err)
{
    bool ok = true;

    for (uint32_t rows = family->rows; ok && rows > 1; rows /= 4)
        ok = write_example(model, family, random, err);
    return ok;
}

static bool sample_table(const struct profile_model *model, const struct sequence_set *sequences, struct error *err)
{
    static struct family family;
    static char line[16 * MOST_COLUMNS];
    struct random random = { 1 };

    for (long last_query = -1; fgets(line, sizeof line, stdin);) {
        char *rest = line, whole[16];
        const long query = strtol(rest, &rest, 10), target = strtol(rest, &rest, 10);
        const long query_start = strtol(rest, &rest, 10), target_start = strtol(rest, &rest, 10);

        if (query != last_query) {
            if (!write_examples(model, &family, &random, err))
                return false;
            memset(&family, 0, sizeof family);
            family.columns = (uint32_t)sequence_length(sequences, index_of(sequences, query));
            if (family.columns > MOST_COLUMNS)
                return error_set(err, ERROR_LIMIT, "query %ld has more than %d letters", query, MOST_COLUMNS);
            snprintf(whole, sizeof whole, "%uM", family.columns);
            add_row(&family, 0, sequence_letters(sequences, index_of(sequences, query)), whole);
            last_query = query;
        }
        if (target != query && family.rows < MOST_ROWS)
            add_row(&family, (uint32_t)query_start - 1,
                    sequence_letters(sequences, index_of(sequences, target)) + target_start - 1, rest);
    }
    return write_examples(model, &family, &random, err);
}

int main(int argument_count, char **arguments)
{
    const struct scoring_terms terms = default_terms(SEQUENCE_PROTEIN, 0);
    struct scoring scoring;
    struct profile_model model;
    struct error err = { .message = "usage: sample_columns SEQUENCES.fa <HITS.tsv >SAMPLES" };
    struct sequence_set *sequences = argument_count == 2 ? read_sequences(arguments[1]) : NULL;

    scoring_build(&scoring, SEQUENCE_PROTEIN, &terms);
    const bool ok = sequences && profile_model_init(&model, &scoring) && sample_table(&model, sequences, &err);

    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    sequence_set_release(sequences);
    return !ok;
}
