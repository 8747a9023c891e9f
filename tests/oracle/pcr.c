#include "tests/oracle/pcr.h"

#include "tests/oracle/match.h"
#include "tests/support/testing.h"

static json_int_t number_in(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

/* All matches of the pair's distinct primers, each with the number of its `primer`. */
static json_t *sites_of(const json_t *request, const json_t *pair)
{
    json_t *fields = json_deep_copy(request), *sites = json_array(), *result, *match;
    json_t *forward = json_object_get(pair, "forward"), *reverse = json_object_get(pair, "reverse");
    size_t primer, index;

    json_object_update_new(fields, json_pack("{s[OO*]ssssss}", "patterns", forward,
                                             json_equal(forward, reverse) ? NULL : reverse, "alphabet", "dna", "strand",
                                             "both", "max_positions", "all"));
    json_t *results = oracle_match(fields);
    json_array_foreach (results, primer, result) {
        json_array_foreach (json_object_get(result, "matches"), index, match) {
            json_object_set_new(match, "primer", json_integer((json_int_t)primer));
            json_object_set_new(match, "length", json_integer((json_int_t)strlen(text_in(result, "pattern"))));
            json_array_append(sites, match);
        }
    }
    json_decref(results);
    json_decref(fields);
    return sites;
}

static json_t *letters_of(const char *record, json_int_t start, json_int_t size, bool is_reverse)
{
    const size_t length = strlen(record);
    struct bytes letters = { 0 };

    for (json_int_t i = 0; i < size; i++) {
        const char letter = record[(start + (is_reverse ? size - 1 - i : i)) % length];

        bytes_append_byte(&letters, !is_reverse     ? letter
                                    : letter == 'A' ? 'T'
                                    : letter == 'T' ? 'A'
                                    : letter == 'C' ? 'G'
                                                    : 'C');
    }
    json_t *text = json_string(bytes_text(&letters));
    bytes_free(&letters);
    return text;
}

/* NULL unless the two sites make one. */
static json_t *amplicon_of(const json_t *request, const json_t *first, const json_t *last, bool has_one_primer)
{
    const json_int_t index = number_in(first, "target_index"), length = number_in(first, "target_length");
    const json_int_t opener = number_in(first, "primer"), closer = number_in(last, "primer");
    json_int_t distance = number_in(last, "start") - number_in(first, "start");

    if (distance < 0 && json_is_true(json_object_get(request, "circular")))
        distance += length;
    const json_int_t size = distance + number_in(last, "length");
    if (*text_in(first, "strand") != '+' || *text_in(last, "strand") != '-' ||
        number_in(last, "target_index") != index || distance <= 0 || size <= number_in(first, "length") ||
        size > length || size < number_in(request, "min_size") || size > number_in(request, "max_size"))
        return NULL;
    const bool is_reverse = opener == 1 && closer == 0;
    const char *record = json_string_value(json_array_get(json_object_get(request, "target"), index));
    return json_pack("{sssIsIsIsIsssIsIsIssso}", "target", text_in(first, "target"), "target_index", index,
                     "target_length", length, "start", number_in(first, "start"), "end", number_in(last, "end"),
                     "strand", is_reverse ? "-" : "+", "size", size, "forward_mismatches",
                     number_in(is_reverse ? last : first, "mismatches"), "reverse_mismatches",
                     number_in(is_reverse ? first : last, "mismatches"), "primed_by",
                     opener != closer || has_one_primer ? "both"
                     : opener                           ? "reverse"
                                                        : "forward",
                     "sequence", letters_of(record, number_in(first, "start") - 1, size, is_reverse));
}

static int compare_amplicons(const void *left, const void *right)
{
    static const char *const numbers[] = { "target_index", "start", "size" };
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (number_in(a, numbers[i]) != number_in(b, numbers[i]))
            return COMPARE(number_in(a, numbers[i]), number_in(b, numbers[i]));
    const int by_strand = strcmp(text_in(a, "strand"), text_in(b, "strand"));
    return by_strand ? by_strand : strcmp(text_in(a, "primed_by"), text_in(b, "primed_by"));
}

static json_t *result_of(const json_t *request, const json_t *pair)
{
    const bool has_one_primer = strcmp(text_in(pair, "forward"), text_in(pair, "reverse")) == 0;
    json_t *sites = sites_of(request, pair), *listed = json_array();
    struct bytes all = { 0 };

    for (size_t i = 0; i < json_array_size(sites); i++)
        for (size_t j = 0; j < json_array_size(sites); j++) {
            json_t *amplicon = amplicon_of(request, json_array_get(sites, i), json_array_get(sites, j), has_one_primer);

            if (amplicon)
                bytes_append(&all, &amplicon, sizeof(json_t *));
        }
    const json_int_t count = BYTES_COUNT(&all, json_t *);
    if (count)
        qsort(all.data, count, sizeof(json_t *), compare_amplicons);
    for (json_int_t i = 0; i < count; i++) {
        if (i < number_in(request, "max_amplicons"))
            json_array_append(listed, BYTES_ITEMS(&all, json_t *)[i]);
        json_decref(BYTES_ITEMS(&all, json_t *)[i]);
    }
    bytes_free(&all);
    json_decref(sites);
    return json_pack("{sssIsbso}", "primers", text_in(pair, "id"), "count", count, "truncated",
                     count > (json_int_t)json_array_size(listed), "amplicons", listed);
}

json_t *oracle_pcr(const json_t *request)
{
    const json_t *pairs = json_object_get(request, "primers");
    json_t *results = json_array();

    for (size_t i = 0; i < json_array_size(pairs); i++)
        json_array_append_new(results, result_of(request, json_array_get(pairs, i)));
    return results;
}
