/* Who may read a dataset besides its owner. */
#pragma once

#include "base/error.h"
#include "base/text_view.h"

/* Plain data, as the catalogue and the broker hold it: "all", or names of keys, each followed by a colon, which no name
 * has. Zeros are nobody. */
struct readers {
    char text[4096];
};

#define READERS_ALL ((struct readers){ "all" })

bool readers_are_all(const struct readers *readers);
bool readers_include(const struct readers *readers, const char *name);
/* Adds a key's name to a list, unless it is there. ERROR_LIMIT if the list is full. */
MUST_USE bool readers_add(struct readers *readers, const char *name, struct error *err);
/* Steps through a list's names. `*name` starts as zeros; false after the last. */
bool readers_next(const struct readers *readers, struct text_view *name);
