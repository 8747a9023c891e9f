/* HTTP requests to other nodes. One thread runs them all, so a call that waits costs no thread. Thread-safe. */
#pragma once

#include "base/bytes.h"

/* Marks a request as another node's, so that it is answered from this node alone and never passed on again. */
#define RELAYED_HEADER "Alignd-Relayed"

struct peer_client;
struct peer_call;

struct peer_request {
    const char *method, *target; /* The target is a path, with any query, already escaped. */
    const char *authorization;   /* The header's value; "" for none. */
    const char *body;            /* May be NULL. Copied. */
    double seconds;              /* The longest silence. */
    /* Called when there is more to read, under a lock of the client's, and never after peer_call_end(). NULL if the
     * caller uses peer_call_wait(). */
    void (*wake)(void *context);
    void *context;
};

struct peer_client *peer_client_create(struct error *err);
/* Fails every call, those to come too. */
void peer_client_stop(struct peer_client *client);
/* Every call must have ended. Accepts NULL. */
void peer_client_destroy(struct peer_client *client);

struct peer_call *peer_call_start(struct peer_client *client, const char *url, const struct peer_request *request,
                                  struct error *err);
/* Hangs up if need be, and frees the call. Accepts NULL. */
void peer_call_end(struct peer_call *call);

/* Moves the body so far to the end of `out`. STEP_PAUSED while more follows; STEP_FAILED is ERROR_UNAVAILABLE. */
enum step peer_call_read(struct peer_call *call, struct bytes *out, struct error *err);
/* The same, after waiting for something to read. */
enum step peer_call_wait(struct peer_call *call, struct bytes *out, struct error *err);
/* Waits for the whole body. */
MUST_USE bool peer_call_finish(struct peer_call *call, struct bytes *out, struct error *err);

/* 0 until the headers have come. */
unsigned peer_call_status(struct peer_call *call);
/* Once they have: the header's value, which lasts as long as the call, or NULL. */
const char *peer_call_header(const struct peer_call *call, const char *name);
/* The same for a header that may repeat: the value after `previous`, or the first if that is NULL. */
const char *peer_call_next_header(const struct peer_call *call, const char *name, const char *previous);
