/* Who may ask: API keys, and without them the checks that keep other sites' pages away. Immutable once loaded. */
#pragma once

#include "base/bytes.h"
#include "config.h"

struct access {
    const struct config *config;
    struct bytes keys; /* Of struct api_key. */
};

/* Reads the keys file, if there is one. Borrows `config`. Clear `access` whether or not this succeeds. */
MUST_USE bool access_load(struct access *access, const struct config *config, struct error *err);
void access_clear(struct access *access);

/* Several keys may have one name. */
size_t access_key_count(const struct access *access);
const char *access_key_name(const struct access *access, size_t index);

/* Each of these takes a header's value, or NULL when it is absent. */

/* Sets `*owner` to the name of the key. Without keys anyone passes, and `*owner` stays. With
 * `takes_password`, the secret may be the password of HTTP Basic, whatever the user's name. */
MUST_USE bool access_check_key(const struct access *access, const char *authorization, bool takes_password,
                               const char **owner, struct error *err);
/* A name that someone else's DNS could point at this machine would make their pages look like our own. */
MUST_USE bool access_check_host(const struct access *access, const char *host, struct error *err);
/* A browser sends simple requests to any site without asking, so without keys the origin is all that tells them apart.
 * It adds a password that it has been given by itself, so the same holds for HTTP Basic. */
MUST_USE bool access_check_origin(const struct access *access, const char *origin, const char *host,
                                  const char *authorization, struct error *err);
bool access_lists_origin(const struct access *access, const char *origin);
