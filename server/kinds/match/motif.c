#include "kinds/match/motif.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define ALL_BASES 15u
#define AMINO_ACIDS 20
/* A motif is refused if it is expected, at each position of a random sequence, to take more comparisons than this. */
#define MOST_COMPARISONS 100.0
#define MISMATCH_LEVELS 16 /* That estimate tells so many numbers of mismatches apart. */

static const uint8_t base_sets[32] = BASE_SETS;

struct motif_reader {
    struct motif *motif;
    struct text_view text;
    size_t at;
    bool is_dna;
    uint64_t most_letters;
};

/* A letter or a class, and how often it is repeated. */
struct element {
    size_t at;
    uint32_t members; /* Bases, or the bits of letter codes. */
    bool allows_end;
    uint64_t least, most;
};

/* The members that a letter stands for, or 0. An ambiguous amino acid also matches itself. */
static uint32_t members_of(bool is_dna, uint8_t letter)
{
    if (is_dna)
        return (uint8_t)((letter | 0x20) - 'a') < 26 ? base_sets[letter & 31] : 0;
    switch (toupper(letter)) {
    case 'X':
        return ALL_LETTER_CODES;
    case 'B':
        return LETTER_BIT('B') | LETTER_BIT('D') | LETTER_BIT('N');
    case 'Z':
        return LETTER_BIT('Z') | LETTER_BIT('E') | LETTER_BIT('Q');
    case 'J':
        return LETTER_BIT('J') | LETTER_BIT('I') | LETTER_BIT('L');
    default:
        return isalpha(letter) || letter == '*' ? LETTER_BIT(letter) : 0;
    }
}

static bool is_plain(struct text_view pattern, enum sequence_type type)
{
    for (size_t i = 0; type != SEQUENCE_TEXT && i < pattern.size; i++) {
        const uint32_t members = members_of(type == SEQUENCE_DNA, pattern.data[i]);

        if (!members || (type == SEQUENCE_PROTEIN && members & (members - 1)))
            return false;
    }
    return true;
}

static uint8_t peek(const struct motif_reader *reader)
{
    return reader->at < reader->text.size ? reader->text.data[reader->at] : 0;
}

static bool take(struct motif_reader *reader, char wanted)
{
    const bool is_there = peek(reader) == (uint8_t)wanted;

    reader->at += is_there;
    return is_there;
}

static bool refuse_at(size_t at, const char *complaint, struct error *err)
{
    return error_set(err, ERROR_INVALID, "column %zu: %s", at + 1, complaint);
}

static bool expected(const struct motif_reader *reader, const char *what, struct error *err)
{
    char found[24] = "the pattern's end";

    if (reader->at < reader->text.size)
        snprintf(found, sizeof found, isgraph(peek(reader)) ? "\"%c\"" : "byte 0x%02x", peek(reader));
    return error_set(err, ERROR_INVALID, "column %zu: expected %s, but found %s", reader->at + 1, what, found);
}

/* After the opening bracket. */
static bool read_class(struct motif_reader *reader, char closer, struct element *element, struct error *err)
{
    while (!element->members || !take(reader, closer)) {
        const uint32_t members = members_of(reader->is_dna, peek(reader));
        char what[64];

        if (peek(reader) == '>' && closer == ']' && !reader->is_dna) {
            element->allows_end = true;
        } else if (!members) {
            snprintf(what, sizeof what, element->members ? "%s or \"%c\"" : "%s",
                     reader->is_dna ? "an IUPAC nucleotide code" : "an amino acid", closer);
            return expected(reader, what, err);
        }
        element->members |= members;
        reader->at++;
    }
    if (closer == '}')
        element->members ^= members_of(reader->is_dna, 'X');
    return element->members || refuse_at(element->at, "the class leaves out every letter", err);
}

static bool read_number(struct motif_reader *reader, uint64_t *number, struct error *err)
{
    if (!isdigit(peek(reader)))
        return expected(reader, "a number", err);
    for (*number = 0; isdigit(peek(reader)); reader->at++)
        *number = MIN(*number * 10 + (peek(reader) - '0'), UINT32_MAX);
    return true;
}

/* After the opening parenthesis. */
static bool read_repeat(struct motif_reader *reader, struct element *element, struct error *err)
{
    const size_t first = reader->at;

    if (!read_number(reader, &element->least, err))
        return false;
    element->most = element->least;
    const bool is_range = take(reader, ',');
    if (is_range && !read_number(reader, &element->most, err))
        return false;
    if (!take(reader, ')'))
        return expected(reader, is_range ? "\")\"" : "\",\" or \")\"", err);
    if (element->most < element->least)
        return refuse_at(first, "the range ends below its start", err);
    return element->most || refuse_at(first, "a letter must be allowed at least once", err);
}

static bool read_element(struct motif_reader *reader, struct element *element, struct error *err)
{
    *element = (struct element){
        .at = reader->at, .members = members_of(reader->is_dna, peek(reader)), .least = 1, .most = 1
    };
    if (element->members)
        reader->at++;
    else if (!take(reader, '[') && !take(reader, '{'))
        return expected(
            reader, reader->is_dna ? "an IUPAC nucleotide code, \"[\" or \"{\"" : "an amino acid, \"[\" or \"{\"", err);
    else if (!read_class(reader, reader->text.data[element->at] == '[' ? ']' : '}', element, err))
        return false;
    if (!element->allows_end)
        return !take(reader, '(') || read_repeat(reader, element, err);
    element->least = 0;
    return reader->at + (peek(reader) == '.') == reader->text.size ||
           refuse_at(element->at, "only the last class may hold \">\"", err);
}

static uint8_t letter_for(const struct motif_reader *reader, uint32_t members)
{
    if (reader->is_dna)
        return "-ACMGRSVTWYHKDBN"[members];
    return members & (members - 1) ? CLASS_LETTER : letter_of_code(__builtin_ctz(members));
}

static bool add_element(struct motif_reader *reader, const struct element *element, struct error *err)
{
    struct motif *motif = reader->motif;
    const uint8_t letter = letter_for(reader, element->members);
    const uint64_t length = motif->letters.size + element->most, shortest = motif->shortest + element->least;

    if (length - shortest > MATCH_MOST_OPTIONAL)
        return error_set(err, ERROR_LIMIT,
                         "column %zu: with this range its matches could differ in length by %" PRIu64
                         " letters; the most allowed is %d",
                         element->at + 1, length - shortest, MATCH_MOST_OPTIONAL);
    if (length > reader->most_letters)
        return error_set(err, ERROR_LIMIT,
                         "column %zu: with this it has %" PRIu64 " letters; max_pattern_length allows %" PRIu64,
                         element->at + 1, length, reader->most_letters);
    if (motif->head == motif->letters.size)
        motif->head += element->least;
    motif->tail = element->least == element->most ? motif->tail + element->most : 0;
    motif->shortest = shortest;
    for (uint64_t i = 0; i < element->most; i++) {
        const uint32_t class = (letter == CLASS_LETTER ? element->members : 0) |
                               (i < element->least ? 0 : CLASS_IS_OPTIONAL) | (element->allows_end ? CLASS_OR_END : 0);

        bytes_append_byte(&motif->letters, letter);
        bytes_append(&motif->classes, &class, sizeof class);
    }
    bytes_append(&motif->elements, element, sizeof *element);
    return bytes_check(&motif->letters, err) && bytes_check(&motif->classes, err) && bytes_check(&motif->elements, err);
}

static bool read_elements(struct motif_reader *reader, uint32_t *flags, struct error *err)
{
    struct element element;

    *flags = take(reader, '<') ? NEEDLE_AT_START : 0;
    do {
        if (!read_element(reader, &element, err) || !add_element(reader, &element, err))
            return false;
    } while (take(reader, '-') || (reader->at < reader->text.size && peek(reader) != '>' && peek(reader) != '.'));
    *flags |= take(reader, '>') ? NEEDLE_AT_END : 0;
    take(reader, '.');
    return reader->at == reader->text.size || expected(reader, "the pattern's end", err);
}

/* How many ways through a motif's first elements a random start is expected to have, by their mismatches. */
struct ways {
    double of[MISMATCH_LEVELS];
};

/* Takes one more letter, and returns how many ways tried it. */
static double try_letter(struct ways *ways, uint32_t most_mismatches, double chance)
{
    double tried = 0;

    for (uint32_t level = MIN(most_mismatches, MISMATCH_LEVELS - 1) + 1; level-- > 0;) {
        const bool is_open_ended = level == MISMATCH_LEVELS - 1;

        tried += ways->of[level];
        ways->of[level] =
            ways->of[level] * (is_open_ended ? 1 : chance) + (level ? ways->of[level - 1] * (1 - chance) : 0);
    }
    return tried;
}

/* Stops counting once there are too many. */
static double expected_comparisons(const struct motif *motif, bool is_dna, uint32_t most_mismatches, bool is_reverse)
{
    const size_t count = BYTES_COUNT(&motif->elements, struct element);
    const double lengths = motif->source.length - motif->shortest + 1; /* Ways of one length are followed as one. */
    struct ways ways = { { 1 } };
    double comparisons = 0;

    for (size_t i = 0; i < count && comparisons <= MOST_COMPARISONS; i++) {
        const struct element *element =
            BYTES_ITEMS(&motif->elements, struct element) + (is_reverse ? count - 1 - i : i);
        const double chance = fmin(1, __builtin_popcount(element->members) / (is_dna ? 4.0 : AMINO_ACIDS));

        for (uint64_t times = 0; times < element->least && comparisons <= MOST_COMPARISONS; times++)
            comparisons += fmin(try_letter(&ways, most_mismatches, chance), lengths);
        struct ways longer = ways;
        for (uint64_t times = element->least; times < element->most; times++) {
            comparisons += fmin(try_letter(&longer, most_mismatches, chance), lengths);
            for (unsigned level = 0; level < MISMATCH_LEVELS; level++)
                ways.of[level] += longer.of[level];
        }
    }
    return comparisons;
}

bool motif_check_effort(const struct motif *motif, enum sequence_type type, uint32_t most_mismatches, unsigned strands,
                        struct error *err)
{
    for (unsigned strand = 0; motif->elements.size && strand < strands; strand++)
        if (!(motif->source.flags & (strand ? NEEDLE_AT_END : NEEDLE_AT_START)) &&
            expected_comparisons(motif, type == SEQUENCE_DNA, most_mismatches, strand) > MOST_COMPARISONS)
            return error_set(
                err, ERROR_LIMIT,
                "so little of it must match that it would take over %.0f comparisons at every position; narrow its "
                "ranges, leave out wildcards at its ends%s",
                MOST_COMPARISONS, most_mismatches ? ", or allow fewer mismatches" : ", or add letters");
    return true;
}

bool motif_read(struct motif *motif, struct text_view pattern, enum sequence_type type, uint64_t most_letters,
                struct error *err)
{
    struct motif_reader reader = { motif, pattern, 0, type == SEQUENCE_DNA, most_letters };
    struct needle_source *source = &motif->source;

    *source = (struct needle_source){ .letters = pattern.data, .length = pattern.size };
    motif->is_plain = is_plain(pattern, type);
    motif->shortest = motif->head = motif->tail = motif->is_plain ? pattern.size : 0;
    motif->letters.size = motif->classes.size = motif->elements.size = 0;
    if (motif->is_plain)
        return true;
    if (!read_elements(&reader, &source->flags, err))
        return false;
    if (!motif->shortest)
        return error_set(err, ERROR_INVALID, "all its letters are optional, so it would match everywhere");
    source->letters = motif->letters.data;
    source->length = motif->letters.size;
    if (motif->shortest < source->length || memchr(source->letters, CLASS_LETTER, source->length))
        source->classes = BYTES_ITEMS(&motif->classes, uint32_t);
    motif->is_plain = !source->classes && !source->flags;
    return true;
}

void motif_free(struct motif *motif)
{
    bytes_free(&motif->letters);
    bytes_free(&motif->classes);
    bytes_free(&motif->elements);
}
