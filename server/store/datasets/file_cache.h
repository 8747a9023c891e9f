/* The folder of set files: which are wanted, which have been checked, and which are mapped.
 *
 * A hold stands for a row of the catalogue, or for work in progress. While a key is held its set stays mapped, with all
 * that hangs on it, unless memory is short. The file goes when it has neither a hold nor a mapping. */
#pragma once

#include "store/datasets/sets.h"
#include "store/files.h"

#define SETS_FOLDER "sets"

struct file_cache;
struct scheduler;
struct set_file_header;

struct file_cache *file_cache_open(int directory, struct error *err);
/* Removes no file from now on. Its memory goes with the last of its sets. Accepts NULL. */
void file_cache_close(struct file_cache *cache);
/* As store_count_memory(). */
void file_cache_count_memory(struct file_cache *cache, struct scheduler *scheduler);
/* Removes each file that is not held. */
MUST_USE bool file_cache_sweep(struct file_cache *cache, struct error *err);

/* The file need not exist yet. */
MUST_USE bool file_cache_hold(struct file_cache *cache, const struct set_key *key, struct error *err);
void file_cache_let_go(struct file_cache *cache, const struct set_key *key);
/* Keeps the file of a held key for as long as `set` lives. */
MUST_USE bool file_cache_hold_for(struct file_cache *cache, const struct set_key *key, const struct sequence_set *set,
                                  struct error *err);

/* Makes a sound `draft` the file of a held key, unless that is known to be sound itself. */
MUST_USE bool file_cache_install(struct file_cache *cache, const struct set_key *key, struct draft *draft,
                                 struct error *err);

/* A new reference. Checks the whole file if it has not been checked, or has changed since. */
struct sequence_set *file_cache_get(struct file_cache *cache, const struct set_key *key, struct error *err);
/* Checks only the header and the size, of a held key's file, and gives that header. */
MUST_USE bool file_cache_glance(struct file_cache *cache, const struct set_key *key, struct set_file_header *header,
                                struct error *err);
/* What the latest check found. */
bool file_cache_is_damaged(struct file_cache *cache, const struct set_key *key);
/* 0 for a file that is not here. */
uint64_t file_cache_size(struct file_cache *cache, const struct set_key *key);
/* A descriptor of the file, unchecked; -1 on failure. */
int file_cache_open_file(struct file_cache *cache, const struct set_key *key, struct error *err);

/* The key of a set that came from file_cache_get(), or that went through file_cache_hold_for(). */
MUST_USE bool file_cache_find_key(struct file_cache *cache, const struct sequence_set *set, struct set_key *key);
