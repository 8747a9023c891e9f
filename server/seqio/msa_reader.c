#include "seqio/msa_reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "seqio/file_format.h"

/* What a column must have to count for weights and for the consensus. */
#define TELLING_CODES (ALL_LETTER_CODES & ~LETTER_BIT('X') & ~LETTER_BIT('*'))

struct reading {
    const struct file_format *format;
    struct sequence_set *records; /* With their gaps. */
    size_t first_record;          /* The first that is a sequence. */
    bool is_a3m;                  /* Small letters and dots lie between the columns. */
    struct text_view name;        /* The family's, if the file has it. */
    struct bytes kept;            /* For each column, whether the profile has it. Empty until that is known. */
    struct msa all;
    double *weights;
};

static bool is_letter(uint8_t byte)
{
    return isalpha(byte) || byte == '*';
}

static bool is_insertion(uint8_t byte)
{
    return islower(byte) || byte == '.';
}

/* HH-suite writes secondary structure and the like as rows. */
static bool is_annotation(const struct reading *reading, size_t record)
{
    static const char *const names[] = { "ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_pred", "aa_dssp" };

    for (size_t i = 0; i < COUNT_OF(names) && reading->format == &fasta_format; i++)
        if (strcmp(sequence_id(reading->records, record), names[i]) == 0)
            return true;
    return false;
}

static bool read_records(struct reading *reading, struct text_view text, uint64_t most_columns, struct error *err)
{
    const struct read_options options = { .as = READ_ALIGNED,
                                          .unnamed = "row",
                                          .is_unzipped = true,
                                          .most_rows = MSA_MOST_ROWS,
                                          .most_columns = most_columns };
    struct warnings warnings = { 0 };
    struct detected_format detected;
    const bool is_known = file_format_detect((struct text_view){ text.data, MIN(text.size, FORMAT_HEAD_BYTES) },
                                             &detected, &warnings, err);

    warnings_free(&warnings);
    if (!is_known)
        return false;
    reading->format = detected.format;
    if (detected.format != &fasta_format && detected.format != &stockholm_format && detected.format != &clustal_format)
        return error_set(err, ERROR_INVALID, "%s; give aligned FASTA, A3M, Stockholm or Clustal",
                         span_skip_space(text).size ? "this is no multiple alignment" : "the input is empty");
    /* MMseqs2 ends an A3M in a NUL. */
    text.size -= text.data[text.size - 1] == 0;
    if (!(reading->records = sequence_set_read(text.data, text.size, &options, err)))
        return false;
    while (reading->first_record < reading->records->count && is_annotation(reading, reading->first_record))
        reading->first_record++;
    return reading->first_record < reading->records->count ||
           error_set(err, ERROR_INVALID, "there are only rows of annotation, and no sequences");
}

/* Takes a Stockholm file's name and its reference line, and refuses a second alignment in either kind of file. */
static bool read_markup(struct reading *reading, struct text_view text, struct error *err)
{
    unsigned alignments = 0;

    for (uint64_t number = 1; text.size && reading->format != &fasta_format; number++) {
        struct text_view line = span_trim(span_take_line(&text));

        alignments +=
            reading->format == &stockholm_format ? span_starts_with(line, "# STOCKHOLM") : clustal_is_title(line);
        if (alignments > 1)
            return error_set(err, ERROR_INVALID, "line %" PRIu64 " begins a second alignment; a search takes one",
                             number);
        if (!span_starts_with(line, "#=G"))
            continue;
        const struct text_view kind = span_take_word(&line), feature = span_take_word(&line);

        if (span_starts_with(kind, "#=GF") && span_equals_any_case(feature, text_view_of("ID")))
            reading->name = span_take_word(&line);
        if (span_starts_with(kind, "#=GC") && span_equals_any_case(feature, text_view_of("RF")))
            for (size_t i = 0; i < line.size; i++)
                bytes_append_byte(&reading->kept, !strchr(".-_~", line.data[i]));
    }
    return bytes_check(&reading->kept, err);
}

static uint64_t columns_of(const struct reading *reading, size_t record, bool is_a3m)
{
    const uint8_t *letters = sequence_letters(reading->records, record);
    const uint64_t length = sequence_length(reading->records, record);
    uint64_t insertions = 0;

    for (uint64_t i = 0; is_a3m && i < length; i++)
        insertions += is_insertion(letters[i]);
    return length - insertions;
}

/* The first record with other columns than the first row, or 0. */
static size_t find_uneven(const struct reading *reading, bool is_a3m)
{
    const uint64_t columns = columns_of(reading, reading->first_record, is_a3m);

    for (size_t record = reading->first_record + 1; record < reading->records->count; record++)
        if (!is_annotation(reading, record) && columns_of(reading, record, is_a3m) != columns)
            return record;
    return 0;
}

/* A3M has small letters beside capitals. Its rows differ in length, or else dots make them even. */
static bool looks_like_a3m(const struct reading *reading)
{
    const uint8_t *first = sequence_letters(reading->records, reading->first_record);
    bool has_small = false, has_capitals = false;

    for (int letter = 'a'; letter <= 'z'; letter++)
        has_small |= reading->records->histogram[letter] > 0;
    for (uint64_t i = 0; i < sequence_length(reading->records, reading->first_record); i++)
        has_capitals |= isupper(first[i]) != 0;
    return reading->format == &fasta_format && has_small && has_capitals &&
           (find_uneven(reading, false) || (reading->records->histogram['.'] && !find_uneven(reading, true)));
}

static bool check_lengths(struct reading *reading, struct error *err)
{
    const size_t uneven = find_uneven(reading, reading->is_a3m = looks_like_a3m(reading));

    reading->all.columns = (uint32_t)columns_of(reading, reading->first_record, reading->is_a3m);
    if (!reading->all.columns)
        return error_set(err, ERROR_INVALID, "row %zu (%.60s) is empty", reading->first_record + 1,
                         sequence_id(reading->records, reading->first_record));
    if (uneven)
        return error_set(
            err, ERROR_INVALID, "row %zu (%.60s) has %" PRIu64 " columns, and row %zu (%.60s) has %" PRIu32 "%s",
            uneven + 1, sequence_id(reading->records, uneven), columns_of(reading, uneven, reading->is_a3m),
            reading->first_record + 1, sequence_id(reading->records, reading->first_record), reading->all.columns,
            reading->is_a3m ? "; in A3M every row has as many capitals and dashes"
                            : "; the rows of an alignment are of equal length, gaps included");
    return !reading->kept.size || reading->kept.size == reading->all.columns ||
           error_set(err, ERROR_INVALID, "the line #=GC RF has %zu columns, and the rows have %" PRIu32,
                     reading->kept.size, reading->all.columns);
}

static bool gather_rows(struct reading *reading, struct error *err)
{
    for (size_t record = reading->first_record; record < reading->records->count; record++) {
        const uint8_t *letters = sequence_letters(reading->records, record);
        uint8_t *codes = is_annotation(reading, record) ? NULL : msa_add_row(&reading->all, 0, reading->all.columns);

        for (uint64_t i = 0; codes && i < sequence_length(reading->records, record); i++)
            if (!reading->is_a3m || !is_insertion(letters[i]))
                *codes++ = is_letter(letters[i]) ? letter_code(letters[i]) : MSA_GAP;
    }
    return msa_check(&reading->all, err) && (reading->weights = msa_weights(&reading->all, TELLING_CODES, err));
}

/* A row with a letter votes for its column, and one with a gap against. A fragment, which spans under half of the
 * columns, has no vote beyond its ends. */
static void count_votes(const struct reading *reading, double *votes)
{
    const struct msa *all = &reading->all;

    for (size_t i = 0; i < msa_row_count(all); i++) {
        const uint8_t *codes = all->codes.data + msa_row_at(all, i)->first_code;
        const struct msa_row inside = msa_trim_row(all, msa_row_at(all, i));
        const bool is_fragment = 2 * (uint64_t)(inside.end - inside.begin) < all->columns;

        for (uint32_t column = is_fragment ? inside.begin : 0; column < (is_fragment ? inside.end : all->columns);
             column++)
            votes[column] += codes[column] == MSA_GAP ? -reading->weights[i] : reading->weights[i];
    }
}

static bool has_letters(const struct msa *msa, uint32_t column)
{
    for (size_t i = 0; i < msa_row_count(msa); i++)
        if (msa_code(msa, msa_row_at(msa, i), column) != MSA_GAP)
            return true;
    return false;
}

static bool choose_columns(struct reading *reading, struct msa *msa, struct error *err)
{
    const struct msa *all = &reading->all;
    const bool is_marked = reading->kept.size,
               keeps_all = reading->is_a3m || !all->codes.data || !memchr(all->codes.data, MSA_GAP, all->columns);
    double *votes = allocate(all->columns, sizeof *votes, err);

    if (!votes)
        return false;
    if (!is_marked && !keeps_all)
        count_votes(reading, votes);
    for (uint32_t column = 0; !is_marked && column < all->columns; column++)
        bytes_append_byte(&reading->kept, votes[column] >= 0);
    free(votes);
    if (!bytes_check(&reading->kept, err))
        return false;
    for (uint32_t column = 0; column < all->columns; column++)
        msa->columns += reading->kept.data[column] &= has_letters(all, column);
    return msa->columns || error_set(err, ERROR_INVALID, "no column %s",
                                     is_marked ? "that #=GC RF marks has a letter" : "has letters in half of the rows");
}

static bool keep_columns(const struct reading *reading, struct msa *msa, struct error *err)
{
    const struct msa *all = &reading->all;

    for (size_t i = 0; i < msa_row_count(all); i++) {
        uint8_t *codes = msa_add_row(msa, 0, msa->columns);

        for (uint32_t column = 0; codes && column < all->columns; column++)
            if (reading->kept.data[column])
                *codes++ = msa_code(all, msa_row_at(all, i), column);
    }
    return msa_check(msa, err);
}

/* Whether the columns are just its letters. */
static bool is_anchored_on_first_row(const struct reading *reading, const struct msa *msa)
{
    const uint8_t *letters = sequence_letters(reading->records, reading->first_record);
    uint64_t count = 0;

    for (uint64_t i = 0; i < sequence_length(reading->records, reading->first_record); i++)
        count += is_letter(letters[i]);
    return count == msa->columns && !memchr(msa->codes.data, MSA_GAP, msa->columns);
}

static uint8_t commonest_code(const struct msa *msa, const double *weights, uint32_t column)
{
    double sums[LETTER_CODES] = { 0 };
    uint8_t best = letter_code('X');

    for (size_t i = 0; i < msa_row_count(msa); i++) {
        const uint8_t code = msa_code(msa, msa_row_at(msa, i), column);

        sums[code] += TELLING_CODES >> code & 1 ? weights[i] : 0;
    }
    for (uint8_t code = 1; code < LETTER_CODES; code++)
        best = sums[code] > sums[best] ? code : best;
    return best;
}

static struct sequence_set *make_query(const struct reading *reading, const struct msa *msa, struct error *err)
{
    const bool is_anchored = is_anchored_on_first_row(reading, msa);
    const char *id = is_anchored ? sequence_id(reading->records, reading->first_record) : "consensus";
    const char *description = is_anchored ? sequence_description(reading->records, reading->first_record) : "";
    uint8_t *letters = allocate(msa->columns, 1, err);
    struct sequence_set *query = NULL;
    struct set_builder builder;

    if (!letters)
        return NULL;
    for (uint32_t column = 0; column < msa->columns; column++)
        letters[column] = (uint8_t)letter_of_code(is_anchored ? msa->codes.data[column]
                                                              : commonest_code(msa, reading->weights, column));
    set_builder_init(&builder, &(struct read_options){ 0 }, NULL);
    if (set_builder_begin(&builder, 0, reading->name.size ? reading->name : text_view_of(id), text_view_of(description),
                          err) &&
        set_builder_add_letters(&builder, &(struct line){ .text = { letters, msa->columns } }, err) &&
        set_builder_end(&builder, err)) {
        warnings_add_all(&builder.summary.warnings, NULL, &reading->records->warnings);
        query = set_builder_finish_set(&builder, err);
    }
    set_builder_free(&builder);
    free(letters);
    return query;
}

struct sequence_set *msa_read(struct text_view text, uint64_t most_columns, struct msa *msa, struct error *err)
{
    struct reading reading = { 0 };
    struct sequence_set *query = NULL;

    if (read_records(&reading, text, MIN(most_columns, UINT32_MAX), err) && read_markup(&reading, text, err) &&
        check_lengths(&reading, err) && gather_rows(&reading, err) && choose_columns(&reading, msa, err) &&
        keep_columns(&reading, msa, err))
        query = make_query(&reading, msa, err);
    sequence_set_release(reading.records);
    bytes_free(&reading.kept);
    msa_free(&reading.all);
    free(reading.weights);
    return query;
}
