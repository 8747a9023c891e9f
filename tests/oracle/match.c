#include "tests/oracle/match.h"

#include <ctype.h>
#include <stdio.h>

#include "tests/support/testing.h"

#define FAR 1000000000L
#define EDIT 1000L /* A cost is EDIT for each edit, and 1 more for each gap. */

struct rules {
    bool is_dna, is_text, ignores_case, has_edits, whole_words, is_circular;
    int strands;
    long most, fixed_start, fixed_end, max_positions;
};

/* A letter or a class of a pattern, and how often it is repeated. */
struct element {
    const char *letters;
    size_t count;
    bool is_negated, allows_end;
    long least, most;
    char known[256]; /* For each byte that has been tried: 1 if it does not match, 2 if it does. */
};

/* A pattern on one strand of one record. */
struct search {
    const struct rules *rules;
    struct element *elements;
    long count, longest, fixed_head, fixed_tail;
    bool is_reverse, at_start, at_end;
    const char *text;
    long size;
    long *costs; /* With edits: for each start, that of each length up to `longest`. Otherwise those of one start. */
};

static const char *bases_of(char code)
{
    static const char *const meanings[128] = {
        ['A'] = "A",   ['C'] = "C",   ['G'] = "G",   ['T'] = "T",    ['U'] = "T",    ['R'] = "AG",
        ['Y'] = "CT",  ['S'] = "CG",  ['W'] = "AT",  ['K'] = "GT",   ['M'] = "AC",   ['B'] = "CGT",
        ['D'] = "AGT", ['H'] = "ACT", ['V'] = "ACG", ['N'] = "ACGT", ['I'] = "ACGT", ['X'] = "ACGT"
    };

    return meanings[toupper(code)];
}

static bool holds_base(const struct element *element, char base)
{
    bool is_listed = false;

    for (size_t i = 0; i < element->count; i++)
        is_listed |= strchr(bases_of(element->letters[i]), base) != NULL;
    return is_listed != element->is_negated;
}

static bool stands_for(const struct rules *rules, unsigned char code, unsigned char letter)
{
    if (!rules->ignores_case)
        return code == letter;
    code = toupper(code);
    letter = toupper(letter);
    return code == letter ||
           (!rules->is_text && (code == 'X' || (code == 'B' && strchr("DN", letter)) ||
                                (code == 'Z' && strchr("EQ", letter)) || (code == 'J' && strchr("IL", letter))));
}

static bool element_fits(const struct search *search, const struct element *element, char letter)
{
    bool is_listed = false;

    if (!search->rules->is_dna) {
        for (size_t i = 0; i < element->count; i++)
            is_listed |= stands_for(search->rules, element->letters[i], letter);
        return is_listed != element->is_negated;
    }
    for (const char *base = bases_of(letter); *base; base++) {
        const char paired = *base == 'A' ? 'T' : *base == 'T' ? 'A' : *base == 'C' ? 'G' : 'C';

        if (!holds_base(element, search->is_reverse ? paired : *base))
            return false;
    }
    return true;
}

static bool exists(const struct search *search, long position)
{
    return search->rules->is_circular || (position >= 0 && position < search->size);
}

static long wrapped(const struct search *search, long position)
{
    return position >= 0 && position < search->size ? position
                                                    : (position % search->size + search->size) % search->size;
}

static bool fits(const struct search *search, long index, long position)
{
    struct element *element = &search->elements[index];
    const unsigned char letter = search->text[wrapped(search, position)];

    if (!element->known[letter])
        element->known[letter] = (char)(1 + element_fits(search, element, (char)letter));
    return element->known[letter] == 2;
}

/* Whether a match may have the letter at `position` next to it. */
static bool may_adjoin(const struct search *search, long position, bool is_anchored)
{
    if (!exists(search, position))
        return true;
    const unsigned char letter = search->text[wrapped(search, position)];
    return !is_anchored && !(search->rules->whole_words && (isalnum(letter) || letter == '_'));
}

/* Tries every way through the elements from `index`. `letters` counts those before it as if all were taken. */
static bool try_elements(const struct search *search, long start, long index, long letters, long position,
                         long mismatches)
{
    bool has_match = false;

    for (; index < search->count; letters += search->elements[index++].most) {
        const struct element *element = &search->elements[index];

        for (long times = 0; times < element->most; times++, position++) {
            const bool is_fixed =
                letters + times < search->fixed_head || letters + times >= search->longest - search->fixed_tail;

            if (times >= element->least && (!element->allows_end || !exists(search, position)))
                has_match |= try_elements(search, start, index + 1, letters + element->most, position, mismatches);
            if (!exists(search, position) ||
                (!fits(search, index, position) && (is_fixed || ++mismatches > search->rules->most)))
                return has_match;
        }
    }
    if (!may_adjoin(search, position, search->at_end))
        return has_match;
    search->costs[position - start] = MIN(search->costs[position - start], mismatches * EDIT);
    return true;
}

static bool fits_exactly(const struct search *search, long index, long position, long count)
{
    for (long i = 0; i < count; i++)
        if (!exists(search, position + i) || !fits(search, index + i, position + i))
            return false;
    return true;
}

/* The whole matrix of the pattern between its fixed ends against the text after the first. The caller frees it. */
static long *fill_matrix(const struct search *search, long start)
{
    const long rows = search->count - search->fixed_head - search->fixed_tail, width = search->longest + 1;
    long *matrix = malloc((rows + 1) * width * sizeof *matrix);

    for (long row = 0; row <= rows; row++)
        for (long column = 0; column < width; column++) {
            const long position = start + search->fixed_head + column - 1;
            long *cell = matrix + row * width + column;

            *cell = !row || !column ? (row + column) * (EDIT + 1) : FAR;
            if (row && column && exists(search, position)) {
                const long diagonal =
                    cell[-width - 1] + (fits(search, search->fixed_head + row - 1, position) ? 0 : EDIT);

                *cell = MIN(diagonal, MIN(cell[-width], cell[-1]) + EDIT + 1);
            }
        }
    return matrix;
}

static void clear_costs(const struct search *search, long *costs)
{
    for (long length = 0; length <= search->longest; length++)
        costs[length] = FAR;
}

static void fill_edit_costs(const struct search *search, long start, long *costs)
{
    const long fixed = search->fixed_head + search->fixed_tail, width = search->longest + 1;

    clear_costs(search, costs);
    if (!may_adjoin(search, start - 1, search->at_start) || !fits_exactly(search, 0, start, search->fixed_head))
        return;
    long *matrix = fill_matrix(search, start);
    for (long length = MAX(fixed, 1); length < width && exists(search, start + length - 1); length++)
        if (fits_exactly(search, search->count - search->fixed_tail, start + length - search->fixed_tail,
                         search->fixed_tail) &&
            may_adjoin(search, start + length, search->at_end))
            costs[length] = matrix[(search->count - fixed) * width + length - fixed];
    free(matrix);
}

static long stretch_cost(const struct search *search, long start, long length)
{
    return exists(search, start) ? search->costs[wrapped(search, start) * (search->longest + 1) + length] : FAR;
}

/* The rule of docs/match.md, word for word. */
static bool is_site(const struct search *search, long start, long length)
{
    const long cost = stretch_cost(search, start, length);

    for (long other = 1; other <= search->longest; other++)
        for (long shift = -1; shift <= 1; shift++) {
            const long rival = MIN(stretch_cost(search, start + shift, other),
                                   stretch_cost(search, start + length + shift - other, other));

            if (rival / EDIT < cost / EDIT || (!shift && (rival < cost || (rival == cost && other < length))))
                return false;
        }
    return true;
}

/* Adds `mismatches`, `edits` and `cigar`. From the end, a pair of letters goes before an insertion, and that before a
 * deletion. */
static void add_alignment(const struct search *search, long start, long length, json_t *match)
{
    const long fixed = search->fixed_head + search->fixed_tail, width = search->longest + 1;
    long *matrix = fill_matrix(search, start), row = search->count - fixed, column = length - fixed, mismatches = 0;
    struct bytes steps = { 0 }, cigar = { 0 };

    json_object_set_new(match, "edits", json_integer(matrix[row * width + column] / EDIT));
    for (long i = 0; i < search->fixed_tail; i++)
        bytes_append_byte(&steps, '=');
    while (row || column) {
        const long *cell = matrix + row * width + column;
        const bool is_same =
            row && column && fits(search, search->fixed_head + row - 1, start + search->fixed_head + column - 1);
        const int step = row && column && *cell == cell[-width - 1] + (is_same ? 0 : EDIT) ? (is_same ? '=' : 'X')
                         : row && *cell == cell[-width] + EDIT + 1                         ? 'I'
                                                                                           : 'D';

        bytes_append_byte(&steps, step);
        mismatches += step == 'X';
        row -= step != 'D';
        column -= step != 'I';
    }
    for (long i = 0; i < search->fixed_head; i++)
        bytes_append_byte(&steps, '=');
    for (size_t end = steps.size, run; end; end -= run) {
        for (run = 1; run < end && steps.data[end - 1 - run] == steps.data[end - 1];)
            run++;
        bytes_printf(&cigar, "%zu%c", run, steps.data[end - 1]);
    }
    json_object_update_new(match,
                           json_pack("{sIss}", "mismatches", (json_int_t)mismatches, "cigar", bytes_text(&cigar)));
    bytes_free(&steps);
    bytes_free(&cigar);
    free(matrix);
}

static const char *read_element(const char *at, struct element *element)
{
    *element = (struct element){ .letters = at, .count = 1, .is_negated = *at == '{', .least = 1, .most = 1 };
    if (*at == '[' || *at == '{') {
        element->count = strcspn(++element->letters, ">]}");
        element->allows_end = element->letters[element->count] == '>';
        element->least = !element->allows_end;
        at += strcspn(at, "]}");
    }
    if (*++at != '(')
        return at;
    char *end;
    element->least = element->most = strtol(at + 1, &end, 10);
    if (*end == ',')
        element->most = strtol(end + 1, &end, 10);
    return end + 1;
}

/* Without ranges, each element is one letter. */
static struct search search_for(const struct rules *rules, const json_t *pattern, bool is_reverse)
{
    const char *at = json_string_value(pattern), *end = at + json_string_length(pattern);
    struct search search = { .rules = rules, .is_reverse = is_reverse };
    struct bytes elements = { 0 };

    while (at < end) {
        struct element element = { .letters = at, .count = 1, .least = 1, .most = 1 };

        if (!rules->is_text && strchr("<>-.", *at)) {
            *((*at == '<') != is_reverse ? &search.at_start : &search.at_end) |= *at == '<' || *at == '>';
            at++;
            continue;
        }
        at = rules->is_text ? at + 1 : read_element(at, &element);
        search.longest += element.most;
        for (; element.least == element.most && element.most > 1; element.least = --element.most) {
            struct element one = element;

            one.least = one.most = 1;
            bytes_append(&elements, &one, sizeof one);
        }
        bytes_append(&elements, &element, sizeof element);
    }
    search.elements = BYTES_ITEMS(&elements, struct element);
    search.count = BYTES_COUNT(&elements, struct element);
    for (long i = 0; is_reverse && i < search.count / 2; i++) {
        const struct element first = search.elements[i];

        search.elements[i] = search.elements[search.count - 1 - i];
        search.elements[search.count - 1 - i] = first;
    }
    search.fixed_head = is_reverse ? rules->fixed_end : rules->fixed_start;
    search.fixed_tail = is_reverse ? rules->fixed_start : rules->fixed_end;
    search.longest += rules->has_edits ? rules->most : 0;
    return search;
}

static void enter_record(struct search *search, const json_t *record)
{
    const long width = search->longest + 1;

    search->text = json_string_value(record);
    search->size = (long)json_string_length(record);
    free(search->costs);
    search->costs = malloc((search->rules->has_edits ? search->size + 1 : 1) * width * sizeof *search->costs);
    clear_costs(search, search->costs);
    for (long start = 0; search->rules->has_edits && start < search->size; start++)
        fill_edit_costs(search, start, search->costs + start * width);
}

/* Returns the count, and lists what `matches` still has room for. */
static long search_start(const struct search *search, long start, const char *name, size_t index, json_t *matches)
{
    const struct rules *rules = search->rules;
    const long *costs = search->costs + (rules->has_edits ? start * (search->longest + 1) : 0);
    long count = 0;

    if (!rules->has_edits &&
        !(may_adjoin(search, start - 1, search->at_start) && try_elements(search, start, 0, 0, start, 0)))
        return 0;
    for (long length = 1; length <= MIN(search->longest, search->size); length++) {
        if (costs[length] / EDIT > rules->most || (rules->has_edits && !is_site(search, start, length)))
            continue;
        count++;
        if ((long)json_array_size(matches) >= rules->max_positions)
            continue;
        json_t *match = json_pack("{sssIsIsIsIsssI}", "target", name, "target_index", (json_int_t)index,
                                  "target_length", (json_int_t)search->size, "start", (json_int_t)start + 1, "end",
                                  (json_int_t)wrapped(search, start + length - 1) + 1, "strand",
                                  search->is_reverse ? "-" : "+", "mismatches", (json_int_t)(costs[length] / EDIT));
        if (rules->has_edits)
            add_alignment(search, start, length, match);
        json_array_append_new(matches, match);
    }
    if (!rules->has_edits)
        clear_costs(search, search->costs);
    return count;
}

static long search_record(struct search *searches, const json_t *record, const char *name, size_t index,
                          json_t *matches)
{
    const int strands = searches->rules->strands;
    long count = 0;

    for (int strand = 0; strand < strands; strand++)
        enter_record(&searches[strand], record);
    for (long start = 0; start < searches->size; start++)
        for (int strand = 0; strand < strands; strand++)
            count += search_start(&searches[strand], start, name, index, matches);
    return count;
}

static bool field_is(const json_t *request, const char *name, const char *word)
{
    const char *value = json_string_value(json_object_get(request, name));

    return value && strcmp(value, word) == 0;
}

static long number_in(const json_t *request, const char *name)
{
    return field_is(request, name, "all") ? FAR : (long)json_integer_value(json_object_get(request, name));
}

json_t *oracle_match(const json_t *request)
{
    const json_t *text = json_object_get(request, "text"), *targets = json_object_get(request, "target");
    const struct rules rules = { .is_dna = field_is(request, "alphabet", "dna"),
                                 .is_text = text,
                                 .ignores_case = targets || json_is_true(json_object_get(request, "ignore_case")),
                                 .has_edits = json_object_get(request, "max_edits"),
                                 .whole_words = json_is_true(json_object_get(request, "whole_words")),
                                 .is_circular = json_is_true(json_object_get(request, "circular")),
                                 .strands = field_is(request, "strand", "both") ? 2 : 1,
                                 .most = number_in(request, "max_mismatches") + number_in(request, "max_edits"),
                                 .fixed_start = number_in(request, "fixed_start"),
                                 .fixed_end = number_in(request, "fixed_end"),
                                 .max_positions = number_in(request, "max_positions") };
    json_t *results = json_array(), *pattern;
    size_t number;

    json_array_foreach (json_object_get(request, "patterns"), number, pattern) {
        struct search searches[2] = { search_for(&rules, pattern, false), search_for(&rules, pattern, true) };
        json_t *matches = json_array();
        json_int_t count = text ? search_record(searches, text, "text", 0, matches) : 0;

        for (size_t i = 0; i < json_array_size(targets); i++) {
            char name[32];

            snprintf(name, sizeof name, "target%zu", i + 1);
            count += search_record(searches, json_array_get(targets, i), name, i, matches);
        }
        json_array_append_new(results, json_pack("{sOsIsosb}", "pattern", pattern, "count", count, "matches", matches,
                                                 "truncated", count > (json_int_t)json_array_size(matches)));
        for (int strand = 0; strand < 2; strand++) {
            free(searches[strand].elements);
            free(searches[strand].costs);
        }
    }
    return results;
}
