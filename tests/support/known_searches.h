/* Protein searches of very different sizes whose hits the oracle has worked out, for tests with many clients. */
#pragma once

#include "tests/support/random.h"
#include "tests/support/server.h"

struct known_searches;

/* Stores their datasets on `server`, which it borrows. */
struct known_searches *known_searches_create(struct server *server);
void known_searches_destroy(struct known_searches *searches);
/* Sends one, as JSON or a form, against stored or inline targets, and requires its hits. Thread-safe. */
void known_search_run(const struct known_searches *searches, struct random *random);
