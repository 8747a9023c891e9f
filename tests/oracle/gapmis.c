#include "tests/oracle/gapmis.h"

#include <stdlib.h>

/* Fills in the candidate's score and mismatches. Unless it is NULL, `columns` gets a CIGAR letter for each column. */
static void walk(const struct scoring *scoring, const char *pattern, const char *text, struct oracle_gapmis *candidate,
                 char *columns)
{
    const size_t gap_end = candidate->gap_position + candidate->gap_length;
    const bool is_in_text = candidate->gap_in && strcmp(candidate->gap_in, "text") == 0;

    candidate->score = 0;
    candidate->mismatches = 0;
    for (size_t column = 0; *pattern || column < gap_end; column++) {
        char letter;

        if (column >= candidate->gap_position && column < gap_end) {
            candidate->score -= column == candidate->gap_position ? scoring->gap_open : scoring->gap_extend;
            letter = is_in_text ? 'I' : 'D';
        } else {
            candidate->score += scoring->substitution[letter_code(*pattern)][letter_code(*text)];
            letter = letters_are_same(scoring->alphabet, *pattern, *text) ? '=' : 'X';
        }
        candidate->mismatches += letter == 'X';
        pattern += letter != 'D';
        text += letter != 'I';
        if (columns)
            columns[column] = letter;
    }
}

static void try_candidate(const struct scoring *scoring, const char *pattern, const char *text,
                          struct oracle_gapmis candidate, struct oracle_gapmis *best)
{
    walk(scoring, pattern, text, &candidate, NULL);
    if (candidate.score > best->score)
        *best = candidate;
}

/* Candidates are tried in the order of preference among equals. */
struct oracle_gapmis oracle_gapmis(const struct scoring *scoring, const char *pattern, const char *text,
                                   uint64_t max_gap)
{
    const size_t m = strlen(pattern), n = strlen(text);
    struct oracle_gapmis best = { .score = INT64_MIN };

    for (size_t length = MIN(max_gap, m); length >= 1; length--)
        for (size_t position = 0; position <= m - length; position++)
            try_candidate(scoring, pattern, text, (struct oracle_gapmis){ 0, length, position, 0, "text" }, &best);
    try_candidate(scoring, pattern, text, (struct oracle_gapmis){ 0 }, &best);
    for (size_t length = 1; length <= MIN(max_gap, n - m); length++)
        for (size_t position = 0; position <= m; position++)
            try_candidate(scoring, pattern, text, (struct oracle_gapmis){ 0, length, position, 0, "pattern" }, &best);
    return best;
}

char *oracle_gapmis_cigar(const struct scoring *scoring, const char *pattern, const char *text,
                          const struct oracle_gapmis *answer)
{
    char *columns = calloc(strlen(pattern) + answer->gap_length + 1, 1);
    struct oracle_gapmis copy = *answer;
    struct bytes cigar = { 0 };

    if (!columns)
        abort();
    walk(scoring, pattern, text, &copy, columns);
    for (const char *at = columns; *at;) {
        const size_t run = strspn(at, (char[]){ *at, 0 });

        bytes_printf(&cigar, "%zu%c", run, *at);
        at += run;
    }
    free(columns);
    bytes_text(&cigar);
    return (char *)cigar.data;
}
