#include "api/http/access.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <nettle/base64.h>
#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <strings.h>

#include "store/datasets/datasets.h"

/* Secrets are compared by digest, so that the time taken tells nothing of their length either. */
struct api_key {
    char name[OWNER_LENGTH + 1];
    uint8_t digest[SHA256_DIGEST_SIZE];
};

static void digest_secret(const char *secret, size_t length, uint8_t *digest)
{
    struct sha256_ctx hash;

    sha256_init(&hash);
    sha256_update(&hash, length, (const uint8_t *)secret);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}

/* Looks at every key, wherever the match is. */
static const struct api_key *find_key(const struct access *access, const uint8_t *digest)
{
    const struct api_key *keys = BYTES_ITEMS(&access->keys, struct api_key), *found = NULL;

    for (size_t i = 0; i < BYTES_COUNT(&access->keys, struct api_key); i++)
        if (memeql_sec(keys[i].digest, digest, SHA256_DIGEST_SIZE))
            found = &keys[i];
    return found;
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = 0;
    return text + strspn(text, " \t");
}

/* Returns what is wrong with the line, in words that never quote it, or NULL. */
static const char *add_key(struct access *access, char *line)
{
    const char *name = trim(strsep(&line, ":"));
    struct api_key key = { 0 };

    if (!line)
        return "it must read name:secret";
    const char *secret = trim(line);
    if (!*name || strlen(name) > OWNER_LENGTH)
        return "the name must have 1 to 128 characters";
    if (!*secret)
        return "the secret is empty";
    memcpy(key.name, name, strlen(name) + 1);
    digest_secret(secret, strlen(secret), key.digest);
    if (find_key(access, key.digest))
        return "an earlier line has the same secret";
    bytes_append(&access->keys, &key, sizeof key);
    return NULL;
}

static bool read_keys(struct access *access, const char *path, struct error *err)
{
    FILE *file = fopen(path, "re");
    const char *flaw = NULL;
    char *line = NULL;
    size_t capacity = 0, number = 0;

    if (!file)
        return error_system(err, errno, "cannot read the API keys in %s", path);
    while (!flaw && getline(&line, &capacity, file) >= 0) {
        char *text = trim(line + (++number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0));

        if (*text && *text != '#')
            flaw = add_key(access, text);
    }
    free(line);
    fclose(file);
    if (flaw)
        return error_set(err, ERROR_INVALID, "%s, line %zu: %s", path, number, flaw);
    return bytes_check(&access->keys, err) &&
           (access->keys.size || error_set(err, ERROR_INVALID, "%s holds no key; write one name:secret a line", path));
}

bool access_load(struct access *access, const struct config *config, struct error *err)
{
    access->config = config;
    return !config->api_keys_file || read_keys(access, config->api_keys_file, err);
}

void access_clear(struct access *access)
{
    bytes_free(&access->keys);
}

size_t access_key_count(const struct access *access)
{
    return BYTES_COUNT(&access->keys, struct api_key);
}

const char *access_key_name(const struct access *access, size_t index)
{
    return BYTES_ITEMS(&access->keys, struct api_key)[index].name;
}

/* What follows `scheme` in the header, or NULL if it has another. */
static const char *credentials_of(const char *authorization, const char *scheme)
{
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return NULL;
    return authorization + strlen(scheme) + strspn(authorization + strlen(scheme), " ");
}

static bool digest_password(const char *encoded, uint8_t *digest, struct error *err)
{
    size_t size = BASE64_DECODE_LENGTH(strlen(encoded));
    char *decoded = allocate(size, 1, err);
    struct base64_decode_ctx decoder;

    if (!decoded)
        return false;
    base64_decode_init(&decoder);
    const char *colon = base64_decode_update(&decoder, &size, (uint8_t *)decoded, strlen(encoded), encoded)
                            ? memchr(decoded, ':', size)
                            : NULL;
    const bool ok = colon || error_set(err, ERROR_UNAUTHORIZED, "HTTP Basic takes USER:SECRET in base64");
    if (ok)
        digest_secret(colon + 1, size - (size_t)(colon + 1 - decoded), digest);
    free(decoded);
    return ok;
}

bool access_check_key(const struct access *access, const char *authorization, bool takes_password, const char **owner,
                      struct error *err)
{
    const char *secret = credentials_of(authorization, "Bearer ");
    const char *password = takes_password ? credentials_of(authorization, "Basic ") : NULL;
    uint8_t digest[SHA256_DIGEST_SIZE];

    if (!access->keys.size)
        return true;
    if (secret)
        digest_secret(secret, strlen(secret), digest);
    else if (!password)
        return error_set(err, ERROR_UNAUTHORIZED, "this server needs an API key; send Authorization: Bearer SECRET%s",
                         takes_password ? ", or the secret as the password" : "");
    else if (!digest_password(password, digest, err))
        return false;
    const struct api_key *key = find_key(access, digest);
    if (!key)
        return error_set(err, ERROR_UNAUTHORIZED, "the API key is not known; send its secret alone, without the name");
    *owner = key->name;
    return true;
}

/* An address is no name, so no one else's DNS has a say in it. */
static bool is_own_host(const char *host, const char *listen)
{
    const bool is_bracketed = *host == '[';
    const size_t length = strcspn(host + is_bracketed, is_bracketed ? "]" : ":");
    struct in6_addr address;
    char name[256];

    if (length >= sizeof name)
        return false;
    memcpy(name, host + is_bracketed, length);
    name[length] = 0;
    return inet_pton(is_bracketed ? AF_INET6 : AF_INET, name, &address) == 1 || strcasecmp(name, "localhost") == 0 ||
           (strncasecmp(listen, name, length) == 0 && listen[length] == ':');
}

bool access_check_host(const struct access *access, const char *host, struct error *err)
{
    return access->keys.size || access->config->allow_anonymous || !host || is_own_host(host, access->config->listen) ||
           error_set(err, ERROR_FORBIDDEN,
                     "the Host \"%.100s\" is not this machine; use localhost or an address, or start the server with "
                     "--api-keys-file or --allow-anonymous",
                     host);
}

bool access_lists_origin(const struct access *access, const char *origin)
{
    const char *list = access->config->cors_origins;

    for (size_t length; origin && list && *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        const size_t compared = length - (list[length - 1] == '/'); /* As copied from an address bar. */

        if ((length == 1 && *list == '*') || (strncasecmp(list, origin, compared) == 0 && !origin[compared]))
            return true;
    }
    return false;
}

bool access_check_origin(const struct access *access, const char *origin, const char *host, const char *authorization,
                         struct error *err)
{
    const char *authority = origin ? strstr(origin, "://") : NULL;

    return (access->keys.size && !credentials_of(authorization, "Basic ")) || !origin ||
           (authority && host && strcasecmp(authority + 3, host) == 0) || access_lists_origin(access, origin) ||
           error_set(err, ERROR_FORBIDDEN, "pages from \"%.100s\" may not use this server; list it with --cors-origin",
                     origin);
}
