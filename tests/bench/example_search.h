/* A long search for benchmarks: the queries of Debian's mmseqs2-examples against its 20,000 proteins. */
#pragma once

#include "tests/bench/harness.h"

/* Stores the proteins as "proteins". */
void example_search_upload(struct server *server);
/* The body of a search with the first `count` queries, over again if need be. `members` goes first, as in
 * `"kind":"search",`. */
struct bytes example_search_body(const char *members, size_t count);
