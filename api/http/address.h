/* Socket addresses. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"

/* A listening socket on "HOST:PORT" or "[IPV6]:PORT", or -1. `bound` gets the address, with the port that was picked.
 * Unless `may_be_public`, an address beyond loopback is refused. */
int address_listen(const char *text, bool may_be_public, struct sockaddr_storage *bound, struct error *err);
/* The numeric host, without brackets. Returns the port. */
unsigned address_describe(const struct sockaddr *address, char *host, size_t size);
