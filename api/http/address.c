#include "api/http/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct addrinfo *resolve(const char *text, struct error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : "";
    const int is_bracketed = *text == '[' && colon && colon[-1] == ']';
    struct addrinfo *found = NULL;
    char host[256];

    if (!*port || colon == text || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX) {
        error_fill(err, ERROR_INVALID, "",
                   "--listen is \"%s\"; it must be HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080", text);
        return NULL;
    }
    snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * is_bracketed, text + is_bracketed);
    const int status = getaddrinfo(host, port, &hints, &found);
    if (status)
        error_fill(err, ERROR_INVALID, "", "cannot listen on %s: %s", text, gai_strerror(status));
    return status ? NULL : found;
}

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static int open_socket(struct sockaddr_storage *address, socklen_t size)
{
    const int descriptor = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;

    if (descriptor < 0)
        return -1;
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(descriptor, (struct sockaddr *)address, size) == 0 && listen(descriptor, SOMAXCONN) == 0 &&
        getsockname(descriptor, (struct sockaddr *)address, &size) == 0)
        return descriptor;
    const int reason = errno;
    close(descriptor);
    errno = reason;
    return -1;
}

int address_listen(const char *text, bool may_be_public, struct sockaddr_storage *bound, struct error *err)
{
    struct addrinfo *found = resolve(text, err);

    if (!found)
        return -1;
    const socklen_t size = found->ai_addrlen;
    memcpy(bound, found->ai_addr, size);
    freeaddrinfo(found);
    if (!may_be_public && !is_loopback(bound)) {
        error_fill(err, ERROR_INVALID, "",
                   "other machines could reach %s; give --api-keys-file, or --allow-anonymous to let anyone in", text);
        return -1;
    }
    const int descriptor = open_socket(bound, size);
    if (descriptor < 0)
        error_fill_system(err, errno, "cannot listen on %s (--listen)", text);
    return descriptor;
}

unsigned address_describe(const struct sockaddr *address, char *host, size_t size)
{
    char port[8] = "";

    *host = 0;
    getnameinfo(address, address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6), host,
                (socklen_t)size, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return (unsigned)strtoul(port, NULL, 10);
}
