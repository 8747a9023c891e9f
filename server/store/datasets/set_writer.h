/* Writes a set's file as a draft, with constant heap. One thread at a time may use a writer. */
#pragma once

#include "seqio/set_sink.h"
#include "store/datasets/sets.h"
#include "store/files.h"

struct set_writer;

/* Borrows `drafts`, the folder to write in. */
struct set_writer *set_writer_create(int drafts, struct error *err);
struct set_sink set_writer_sink(struct set_writer *writer);
/* In place of the sink: all the arrays of a set that is in memory. */
MUST_USE bool set_writer_add_set(struct set_writer *writer, const struct sequence_set *set, struct error *err);
/* Completes the file from the counts, type and warnings of `summary`. The draft remains the writer's. */
struct draft *set_writer_finish(struct set_writer *writer, const struct sequence_set *summary, struct set_key *key,
                                struct error *err);
uint64_t set_writer_circular_count(const struct set_writer *writer); /* Of the records so far. */
void set_writer_destroy(struct set_writer *writer);                  /* Accepts NULL. */
