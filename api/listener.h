/* The HTTP server: its socket, its threads, and the steps by which it stops. */
#pragma once

#include "api/service.h"

struct listener;

/* Reads the keys and certificates and binds the socket, so that a wrong setting shows before anything slow begins.
 * Borrows `service`, of which only the config and the limits need be filled yet. */
struct listener *listener_create(const struct service *service, struct error *err);
/* Such as "http://127.0.0.1:8080", with the port that was picked. */
const char *listener_url(const struct listener *listener);
/* Whether the keys have more than one name, so that each must keep to a share. */
bool listener_has_several_keys(const struct listener *listener);
MUST_USE bool listener_start(struct listener *listener, struct error *err);

/* From now on new requests get a 503, and those in flight go on. */
void listener_drain(struct listener *listener);
/* True when no request is in flight. */
bool listener_is_idle(struct listener *listener);
/* Answers what still waits with a 503, closes every connection, and returns when no route's function runs any more. */
void listener_stop(struct listener *listener);
/* After listener_stop(), once nothing holds a reference to an exchange. These two accept NULL. */
void listener_destroy(struct listener *listener);
