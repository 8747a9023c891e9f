/* The folder of set files: which are wanted, which have been checked, and which are mapped.
 *
 * A hold stands for a row of the catalogue, or for work in progress. While a key is held its set stays mapped, with all
 * that hangs on it. The file goes when it has neither a hold nor a mapping. */
#pragma once

#include "store/files.h"
#include "store/sets.h"

#define SHELF_FOLDER "sets"

struct shelf;

struct shelf *shelf_open(int directory, struct error *err);
/* Removes no file from now on. Its memory goes with the last of its sets. Accepts NULL. */
void shelf_close(struct shelf *shelf);
/* Removes each file that is not held. */
MUST_USE bool shelf_sweep(struct shelf *shelf, struct error *err);

/* The file need not exist yet. */
MUST_USE bool shelf_hold(struct shelf *shelf, const struct set_key *key, struct error *err);
void shelf_let_go(struct shelf *shelf, const struct set_key *key);
/* Keeps the file of a held key for as long as `set` lives. */
MUST_USE bool shelf_hold_for(struct shelf *shelf, const struct set_key *key, const struct sequence_set *set,
                             struct error *err);

/* Makes a sound `draft` the file of a held key, unless that is known to be sound itself. */
MUST_USE bool shelf_install(struct shelf *shelf, const struct set_key *key, struct draft *draft, struct error *err);

/* A new reference. Checks the whole file if it has not been checked, or has changed since. */
struct sequence_set *shelf_get(struct shelf *shelf, const struct set_key *key, struct error *err);
/* Checks only the header and the size, of a held key's file. */
MUST_USE bool shelf_glance(struct shelf *shelf, const struct set_key *key, struct error *err);
/* What the latest check found. */
bool shelf_is_damaged(struct shelf *shelf, const struct set_key *key);
/* A descriptor of the file, unchecked; -1 on failure. */
int shelf_open_file(struct shelf *shelf, const struct set_key *key, struct error *err);

/* The key of a set that came from shelf_get(), or that went through shelf_hold_for(). */
MUST_USE bool shelf_find_key(struct shelf *shelf, const struct sequence_set *set, struct set_key *key);
