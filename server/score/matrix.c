#include "score/matrix.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/embedded.h"
#include "seq/composition.h"
#include "seqio/lines.h"

#define MOST_THOUSANDTHS 1000000000
#define SHOWN(word) (int)MIN((word).size, 20), (const char *)(word).data

#define refuse(err, line_number, format, ...)                                                                          \
    error_set(err, ERROR_INVALID, "line %zu: " format, line_number, __VA_ARGS__)

int32_t greatest_common_divisor(int32_t a, int32_t b)
{
    while (b) {
        const int32_t rest = a % b;

        a = b;
        b = rest;
    }
    return abs(a);
}

/* 0 unless the word is one letter. */
static uint8_t code_of_word(struct text_view word)
{
    return word.size == 1 && (isalpha(word.data[0]) || word.data[0] == '*') ? letter_code(word.data[0]) : 0;
}

static bool parse_thousandths(struct text_view word, int32_t *value)
{
    const bool is_negative = word.data[0] == '-';
    int64_t magnitude = 0, place = 1000;
    size_t at = is_negative || word.data[0] == '+', digits = 0;

    for (; at < word.size && isdigit(word.data[at]) && magnitude <= MOST_THOUSANDTHS; at++, digits++)
        magnitude = magnitude * 10 + (word.data[at] - '0') * place;
    if (at < word.size && word.data[at] == '.') {
        for (at++; at < word.size && isdigit(word.data[at]) && (place > 1 || word.data[at] == '0'); at++, digits++) {
            place = MAX(place / 10, 1);
            magnitude += (word.data[at] - '0') * place;
        }
    }
    if (at < word.size || !digits || magnitude > MOST_THOUSANDTHS)
        return false;
    *value = (int32_t)(is_negative ? -magnitude : magnitude);
    return true;
}

static bool parse_columns(struct text_view line, size_t number, struct matrix *matrix, struct error *err)
{
    for (size_t count = 0; line.size; count++) {
        const struct text_view word = span_take_word(&line);
        const uint8_t code = code_of_word(word);

        if (!code)
            return refuse(err, number,
                          "\"%.*s\" is not a letter; the first line names the columns, with white space between them",
                          SHOWN(word));
        if (matrix->codes & CODE_BIT(code))
            return refuse(err, number, "%c names two columns", letter_of_code(code));
        matrix->codes |= CODE_BIT(code);
        matrix->letters[count] = letter_of_code(code);
    }
    return true;
}

static bool parse_row(struct text_view line, size_t number, struct matrix *matrix, uint32_t *rows, struct error *err)
{
    const struct text_view label = span_take_word(&line);
    const uint8_t code = code_of_word(label);
    const size_t columns = strlen(matrix->letters);
    size_t count = 0;

    if (!(matrix->codes & CODE_BIT(code)))
        return refuse(err, number, "the row starts with \"%.*s\"; it must start with one of the columns' letters, %s",
                      SHOWN(label), matrix->letters);
    if (*rows & CODE_BIT(code))
        return refuse(err, number, "%c has a second row", letter_of_code(code));
    *rows |= CODE_BIT(code);
    for (; line.size; count++) {
        const struct text_view word = span_take_word(&line);
        int32_t value;

        if (!parse_thousandths(word, &value))
            return refuse(err, number, "\"%.*s\" is not a multiple of 0.001 between -1000000 and 1000000", SHOWN(word));
        if (count < columns)
            matrix->thousandths[code][letter_code(matrix->letters[count])] = value;
        matrix->unit = greatest_common_divisor(value, matrix->unit);
    }
    return count == columns ||
           refuse(err, number, "row %c has %zu scores for %zu columns", letter_of_code(code), count, columns);
}

static bool is_for_dna(uint32_t codes)
{
    const uint32_t needed = LETTER_BIT('A') | LETTER_BIT('C') | LETTER_BIT('G');

    return (codes & needed) == needed && codes & (LETTER_BIT('T') | LETTER_BIT('U')) &&
           !(codes & ~(DNA_CODES | LETTER_BIT('*')));
}

bool matrix_parse(struct text_view text, struct matrix *matrix, struct error *err)
{
    uint32_t rows = 0;

    *matrix = (struct matrix){ .name = "custom", .unit = 1000 };
    for (size_t number = 1; text.size; number++) {
        struct text_view line = span_take_line(&text);
        const uint8_t *comment = memchr(line.data, '#', line.size);

        line = span_trim((struct text_view){ line.data, comment ? (size_t)(comment - line.data) : line.size });
        if (line.size &&
            !(matrix->codes ? parse_row(line, number, matrix, &rows, err) : parse_columns(line, number, matrix, err)))
            return false;
    }
    if (!matrix->codes)
        return error_set(err, ERROR_INVALID, "the text has no line of letters and no rows");
    if (rows != matrix->codes)
        return error_set(err, ERROR_INVALID, "there is no row for %c",
                         letter_of_code((uint8_t)__builtin_ctz(matrix->codes & ~rows)));
    matrix->alphabet = is_for_dna(matrix->codes) ? SEQUENCE_DNA : SEQUENCE_PROTEIN;
    return true;
}

static const struct built_in {
    const char *name, *other_name;
} built_ins[] = {
    { "BLOSUM45", "EBLOSUM45" }, { "BLOSUM50", "EBLOSUM50" },
    { "BLOSUM62", "EBLOSUM62" }, { "BLOSUM80", "EBLOSUM80" },
    { "BLOSUM90", "EBLOSUM90" }, { "PAM30", "EPAM30" },
    { "PAM70", "EPAM70" },       { "PAM250", "EPAM250" },
    { "EDNAFULL", "NUC.4.4" },   { "NCBI-BLOSUM80", "NCBI-BLOSUM80" },
    { "IUPAC", "IUPAC" },
};

static struct matrix parsed[COUNT_OF(built_ins)];

static void parse_built_ins(void)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++) {
        struct error err;
        char path[64];

        snprintf(path, sizeof path, "server/score/matrices/%s", built_ins[i].name);
        const struct embedded_file *file = embedded_find(path);
        if (!file || !matrix_parse(text_view_of(file->data), &parsed[i], &err))
            abort(); /* The program was built wrongly. */
        parsed[i].name = built_ins[i].name;
    }
}

const struct matrix *matrix_at(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, parse_built_ins);
    return index < COUNT_OF(parsed) ? &parsed[index] : NULL;
}

const struct matrix *matrix_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (strcasecmp(name, built_ins[i].name) == 0 || strcasecmp(name, built_ins[i].other_name) == 0)
            return matrix_at(i);
    return NULL;
}
