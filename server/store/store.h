/* The data directory: datasets, the sets behind them, and durable jobs. Everything under store/ is thread-safe.
 *
 * What a call reports as done is on disk. A crash at any moment leaves each change whole or absent. */
#pragma once

#include "base/error.h"

struct scheduler;
struct store;

/* Creates `directory` if need be, and locks it. Refuses one that another server holds or a newer version wrote. Reads
 * no more than the header of each stored set, and removes what a crash left behind. */
struct store *store_open(const char *directory, struct error *err);
/* Accepts NULL. No call may be in progress; sets that are still referenced stay readable. */
void store_close(struct store *store);

/* Counts what jobs work out from stored sets against the scheduler's budget, and gives it up when memory is short. Call
 * it before any set is opened, and destroy the scheduler before the store closes. */
void store_count_memory(struct store *store, struct scheduler *scheduler);

#define STORE_ID_LENGTH 8

/* Random hexadecimal digits, chosen when the directory was created. The ids of its jobs start with them. */
const char *store_id(const struct store *store);
