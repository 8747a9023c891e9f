/* An immutable, reference-counted list of sequences, or one run of raw text. Thread-safe.
 *
 * Inline input lives on the heap and a stored dataset in a mapped file; readers cannot tell which. */
#pragma once

#include "base/reservation.h"
#include "base/warnings.h"
#include "seq/letters.h"

/* This many readable bytes follow the last letter, so that vector loads may run past it. */
#define SEQUENCE_SET_SLACK 256

struct sequence_set {
    enum sequence_type type; /* Declared, or else detected. Text is one record without a name. */
    bool is_dataset;         /* Stored under a name, so its type fixes a job's alphabet. */
    uint64_t count;          /* Under 2^32. A sequence has at least one letter; text may be empty. */
    uint64_t letter_count, longest;
    const uint8_t *letters;              /* As uploaded, back to back with nothing between records. */
    const uint64_t *starts;              /* count + 1 offsets into `letters`. */
    const uint8_t *qualities;            /* FASTQ qualities, indexed like `letters`, or NULL. */
    const uint8_t *topology;             /* Per record 1 if it is circular, else 0; NULL if all are linear. */
    const char *names;                   /* Per record its id, a NUL, its description and a NUL. */
    const uint64_t *name_starts;         /* count + 1 offsets into `names`. */
    uint64_t histogram[256];             /* How often each byte occurs in `letters`. */
    struct warnings warnings;            /* From reading the input. */
    struct memory_budget *memory_budget; /* For its memos. NULL for a request's own set, whose task counts them. */
};

/* A set with the members of `view`, which takes over its warnings. After the last reference goes, and at once on
 * failure, `release(storage)` frees what the members point to. */
struct sequence_set *sequence_set_create(const struct sequence_set *view, void (*release)(void *storage), void *storage,
                                         struct error *err);
struct sequence_set *sequence_set_retain(const struct sequence_set *set);
void sequence_set_release(const struct sequence_set *set); /* Accepts NULL. */
/* A number that no other set of this process ever has. */
uint64_t sequence_set_serial(const struct sequence_set *set);

static inline const uint8_t *sequence_letters(const struct sequence_set *set, uint64_t index)
{
    return set->letters + set->starts[index];
}

static inline uint64_t sequence_length(const struct sequence_set *set, uint64_t index)
{
    return set->starts[index + 1] - set->starts[index];
}

static inline bool sequence_is_circular(const struct sequence_set *set, uint64_t index)
{
    return set->topology && set->topology[index];
}

static inline uint64_t sequence_circular_count(const struct sequence_set *set)
{
    uint64_t count = 0;

    for (uint64_t i = 0; set->topology && i < set->count; i++)
        count += set->topology[i];
    return count;
}

static inline const char *sequence_id(const struct sequence_set *set, uint64_t index)
{
    return set->names + set->name_starts[index];
}

const char *sequence_description(const struct sequence_set *set, uint64_t index);

/* Something worked out from a set and kept as long as the set lives, such as an order by length. */
struct set_memo {
    void *(*build)(const struct sequence_set *set, uint64_t variant, struct error *err);
    void (*destroy)(void *value); /* Runs before the set's storage is released. */
};

/* For a memo's build(), before it allocates. What is not given back counts until the set goes. */
MUST_USE bool sequence_set_reserve(const struct sequence_set *set, uint64_t bytes, struct error *err);
void sequence_set_unreserve(const struct sequence_set *set, uint64_t bytes);
/* What would come back if the caller's reference went: nothing, unless that is the only one. */
uint64_t sequence_set_idle_memory(const struct sequence_set *set);

/* Builds on first use; callers wanting the same `memo` and `variant` share one build. NULL on failure. */
void *sequence_set_memo(const struct sequence_set *set, const struct set_memo *memo, uint64_t variant,
                        struct error *err);
