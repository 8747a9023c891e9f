/* The tables that a pass's kernel reads, in the order of its parameters. kernels/match/layout.h has their rows. */
#pragma once

#include "engines/match/plan.h"
#include "engines/match/table.h"

#define PASS_TABLES 4

struct pass_tables {
    struct pass_shape shape;
    struct bytes tables[PASS_TABLES];
};

enum { TRIE_CLASSES, TRIE_STATES, TRIE_DENSE, TRIE_ENDINGS };
#define PACKED_TEXT_TABLE 3 /* Of nibble tables; the scan supplies it. */
#define WINDOW_WORD_BYTES (WINDOW_ROWS * WINDOW_LANES * sizeof(uint32_t))
#define TRIE_DENSE_BYTES ((size_t)4 << 20)

/* What a builder is given. The shape already holds what does not depend on the method. */
struct table_order {
    const struct match_problem *problem;
    const struct pass_choice *choice;
    const uint32_t *members;
    enum kernel_family family;
};

/* Each fills `built`, whose tables the caller frees on failure too. */
MUST_USE bool rare_bytes_build(struct pass_tables *built, const struct table_order *order, struct error *err);
MUST_USE bool nibble_tables_build(struct pass_tables *built, const struct table_order *order, struct error *err);
MUST_USE bool q_grams_build(struct pass_tables *built, const struct table_order *order, struct error *err);
MUST_USE bool bit_vectors_build(struct pass_tables *built, const struct table_order *order, struct error *err);
MUST_USE bool trie_build(struct pass_tables *built, const struct table_order *order, struct error *err);
