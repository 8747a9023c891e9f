/* Sequences out of a stored set as FASTA: by id or accession, region and strand, or all of them. */
#pragma once

#include <jansson.h>

#include "seq/sequence_set.h"

/* One thread at a time may use a retrieval. */
struct retrieval;

/* Retains `set`, which is a view of a set's file. `ids` is an array of strings such as "P69905" or "chr1:100-200:-", or
 * NULL for the whole set. Each that names no sequence is appended to the array `missing` and otherwise passed over.
 * Errors point into "/ids". */
struct retrieval *retrieval_create(const struct sequence_set *set, const json_t *ids, json_t *missing,
                                   struct error *err);
/* Appends until `out` holds about `size` bytes. True after the end. A set of raw text comes as it is. */
bool retrieval_continue(struct retrieval *retrieval, size_t size, struct bytes *out);
void retrieval_destroy(struct retrieval *retrieval); /* Accepts NULL. */
