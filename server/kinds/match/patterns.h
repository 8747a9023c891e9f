/* The `patterns` or `primers` of a request, from JSON, from a file of lines, columns or FASTA, or from stored
 * sequences. */
#pragma once

#include "kinds/kind.h"
#include "seqio/lines.h"

struct pattern {
    uint64_t start; /* In the list's text: its id, which may be empty, and then its letters. */
    uint32_t id_size, length;
    uint32_t needles[2]; /* The caller's: for the forward and the reverse strand. */
};

/* Starts as zeros. */
struct pattern_list {
    struct bytes text, patterns;
    size_t count;
    uint64_t letter_count;
    bool has_pairs;
    bool is_array; /* Errors can point at single patterns. */
};

/* Patterns for sequences lose their white space, and must be letters of that `type`; those for a text are exact bytes.
 * Clear `list` whether or not this succeeds. */
MUST_USE bool pattern_list_read(struct pattern_list *list, const struct request *request, enum sequence_type type,
                                const struct limits *limits, struct warnings *warnings, struct error *err);
/* The same for the field `primers`. Pair k is the DNA patterns 2k (forward) and 2k + 1 (reverse), both with its id. */
MUST_USE bool primer_list_read(struct pattern_list *list, const struct request *request, const struct limits *limits,
                               struct warnings *warnings, struct error *err);
void pattern_list_clear(struct pattern_list *list);

static inline struct pattern *pattern_at(const struct pattern_list *list, size_t index)
{
    return BYTES_ITEMS(&list->patterns, struct pattern) + index;
}

static inline struct text_view pattern_letters(const struct pattern_list *list, const struct pattern *pattern)
{
    return (struct text_view){ list->text.data + pattern->start + pattern->id_size, pattern->length };
}

/* Its id, or else its letters. */
static inline struct text_view pattern_name(const struct pattern_list *list, const struct pattern *pattern)
{
    return (struct text_view){ list->text.data + pattern->start,
                               pattern->id_size ? pattern->id_size : pattern->length };
}

/* Puts the pattern's number and name before the message in `err`, and points at it. Always false. */
bool pattern_blame(const struct pattern_list *list, size_t index, struct error *err);
