#include "tests/oracle/match.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct rules {
    bool is_dna, ignores_case;
    int strands;
    json_int_t max_mismatches, max_positions;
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

static bool fits(const struct rules *rules, char letter, char wanted, bool is_reverse)
{
    if (!rules->is_dna)
        return rules->ignores_case ? toupper((unsigned char)letter) == toupper((unsigned char)wanted)
                                   : letter == wanted;
    for (const char *base = bases_of(letter); *base; base++) {
        const char paired = *base == 'A' ? 'T' : *base == 'T' ? 'A' : *base == 'C' ? 'G' : 'C';

        if (!strchr(bases_of(wanted), is_reverse ? paired : *base))
            return false;
    }
    return true;
}

static json_int_t count_mismatches(const struct rules *rules, const char *text, const char *pattern, size_t length,
                                   bool is_reverse)
{
    json_int_t mismatches = 0;

    for (size_t i = 0; i < length && mismatches <= rules->max_mismatches; i++)
        mismatches += !fits(rules, text[is_reverse ? length - 1 - i : i], pattern[i], is_reverse);
    return mismatches;
}

static json_int_t search_record(const struct rules *rules, const json_t *pattern, const json_t *record,
                                const char *name, size_t index, json_t *matches)
{
    const char *text = json_string_value(record), *letters = json_string_value(pattern);
    const size_t size = json_string_length(record), length = json_string_length(pattern);
    json_int_t count = 0;

    for (size_t start = 0; start + length <= size; start++)
        for (int strand = 0; strand < rules->strands; strand++) {
            const json_int_t mismatches = count_mismatches(rules, text + start, letters, length, strand);

            if (mismatches > rules->max_mismatches)
                continue;
            count++;
            if ((json_int_t)json_array_size(matches) < rules->max_positions)
                json_array_append_new(matches, json_pack("{sssIsIsIsIsssI}", "target", name, "target_index",
                                                         (json_int_t)index, "target_length", (json_int_t)size, "start",
                                                         (json_int_t)start + 1, "end", (json_int_t)start + length,
                                                         "strand", strand ? "-" : "+", "mismatches", mismatches));
        }
    return count;
}

static bool field_is(const json_t *request, const char *name, const char *word)
{
    const char *value = json_string_value(json_object_get(request, name));

    return value && strcmp(value, word) == 0;
}

json_t *oracle_match(const json_t *request)
{
    const json_t *text = json_object_get(request, "text"), *targets = json_object_get(request, "target");
    const struct rules rules = { .is_dna = field_is(request, "alphabet", "dna"),
                                 .ignores_case = targets || json_is_true(json_object_get(request, "ignore_case")),
                                 .strands = field_is(request, "strand", "both") ? 2 : 1,
                                 .max_mismatches = json_integer_value(json_object_get(request, "max_mismatches")),
                                 .max_positions = json_integer_value(json_object_get(request, "max_positions")) };
    json_t *results = json_array(), *pattern;
    size_t number;

    json_array_foreach (json_object_get(request, "patterns"), number, pattern) {
        json_t *matches = json_array();
        json_int_t count = text ? search_record(&rules, pattern, text, "text", 0, matches) : 0;

        for (size_t i = 0; i < json_array_size(targets); i++) {
            char name[32];

            snprintf(name, sizeof name, "target%zu", i + 1);
            count += search_record(&rules, pattern, json_array_get(targets, i), name, i, matches);
        }
        json_array_append_new(results, json_pack("{sOsIsosb}", "pattern", pattern, "count", count, "matches", matches,
                                                 "truncated", count > (json_int_t)json_array_size(matches)));
    }
    return results;
}
