/* What the files behind api/exchange.h and api/listener.h share. Routes never include this.
 *
 * libmicrohttpd calls exchange_drive() again and again for one request: with its head, with each chunk of its body, at
 * the body's end, and after each resume. A request that cannot go on is parked, that is, its connection is suspended;
 * whoever removes the obstacle resumes it. One lock, the listener's, guards everything that decides this. */
#pragma once

#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>

#include "api/http/access.h"
#include "api/http/form.h"
#include "api/http/target.h"
#include "api/http/tenants.h"
#include "api/http/traffic.h"
#include "api/listener.h"
#include "api/route.h"

enum listener_phase {
    LISTENER_SERVING,
    LISTENER_DRAINING,
    LISTENER_REFUSING, /* What waits is answered with a 503. */
    LISTENER_CLOSING,  /* Nothing is parked any more, and every connection is cut. */
};

struct listener {
    const struct service *service;
    struct access access;
    struct bytes certificate, private_key; /* Empty without TLS. */
    int socket;                            /* -1 once the daemon has it. */
    char url[80];
    struct MHD_Daemon *daemon;
    struct pool *pool;
    struct watchdog *watchdog;
    struct traffic *traffic;
    struct tenants tenants;
    uint32_t id_prefix;
    _Atomic uint64_t next_id;
    _Atomic enum listener_phase phase;
    _Atomic size_t in_flight; /* Exchanges from their head to the end of their finish(). */
    _Atomic size_t resuming;  /* Threads inside MHD_resume_connection(), which uses the daemon to its last line. */

    pthread_mutex_t lock;
    struct connection *connections;
    size_t connection_count;  /* Without the surplus. */
    size_t keyed_connections; /* Those that have a tenant. */
};

struct connection {
    struct MHD_Connection *handle;
    int socket;
    char client[INET6_ADDRSTRLEN];
    double opened;

    /* Under the listener's lock. */
    struct connection *previous, *next;
    bool is_surplus; /* Past max_connections: served only for a key that has not had its share, or for /healthz. */
    struct tenant *tenant; /* Whose latest request it carried, where keys have shares. */
    struct exchange *exchange;
    double deadline; /* For the client's next move; INFINITY while it is the server's turn. */
    bool was_cut;
};

/* A request's body on its way in. */
struct intake {
    bool is_coming, has_length, expects_continue;
    uint64_t length, received;
    struct bytes data;      /* The whole body, or the block of a stream that is being filled. */
    struct bytes passing;   /* The block of a stream that receive() has. */
    size_t passed, portion; /* Of that block, and how much receive() gets at a time. */
    struct multipart *splitter;
    struct form form;
    bool is_form, is_large;
    struct error error;     /* Why the body is refused; it waits here while the pool has the exchange. */
    _Atomic bool has_error; /* Tells the pool so. */
    bool is_refused;        /* The rest is dropped. */
    struct memory_claim claim;
    struct memory_claim reader_claim; /* Of a stream's receive(), on the pool. */
};

struct reply {
    unsigned status; /* 0 until there is a reply. */
    enum error_code code;
    struct bytes headers; /* Each a name, a NUL, a value and a NUL. */
    struct bytes body;    /* Of a stream, the current chunk. */
    const void *constant;
    int descriptor;
    uint64_t offset, size; /* Of the file, or the constant's size. */
    exchange_pull pull;    /* NULL once the last chunk has been pulled. */
    size_t taken;          /* Of `body`, by the stream's reader. */
    uint64_t sent;
    bool never_sleeps, closes;
    double heartbeat; /* When the next one is due; INFINITY except for events. */
};

enum exchange_stage { STAGE_HEAD, STAGE_BEGIN, STAGE_BODY, STAGE_STEPS, STAGE_REPLY };

struct exchange {
    struct listener *listener;
    struct connection *connection; /* For HTTP threads only, and gone when the exchange ends. */
    _Atomic unsigned references;
    char id[24], method[16], client[INET6_ADDRSTRLEN];
    double started;
    struct target target;
    struct bytes headers; /* Like a reply's. */
    const struct route *route;
    const struct route *named_route; /* The one in the table, even if `route` serves in its place. */
    bool is_routed;                  /* The route's functions may run, finish() included. */
    struct tenant *tenant;
    void *state;
    enum exchange_stage stage;
    struct intake intake;
    struct reply reply;
    struct pool_task pool_task;
    exchange_step next;
    _Atomic bool is_abandoned; /* No answer can reach the client any more. */

    /* Written by steps; read under the listener's lock while no step runs. */
    bool is_waiting, is_offloading;
    double wait_deadline;

    /* Under the listener's lock. */
    bool is_accepted; /* Its head has passed listener_admit(). */
    bool is_busy;     /* The pool has it. */
    bool is_parked, is_woken, has_ended;
    bool was_told;      /* A refusal has gone out past libmicrohttpd, while the body was still coming. */
    bool is_being_read; /* The client's deadline is for taking the reply. */
    bool has_timed_out;
};

static inline bool listener_has_tls(const struct listener *listener)
{
    return listener->certificate.size > 0;
}

/* How long a connection has to show a key once max_connections are open. */
#define SURPLUS_SECONDS 2.0

/* listener.c */

/* Counts the connection for `tenant`, unless that has its share or the server is full. */
MUST_USE bool listener_admit(struct listener *listener, struct connection *connection, struct tenant *tenant,
                             struct error *err);

/* exchange.c. On HTTP threads, in this order. */

struct exchange *exchange_create(struct listener *listener, struct connection *connection, const char *target);
enum MHD_Result exchange_drive(struct exchange *exchange, const char *method, const char *data, size_t *size);
void exchange_end(struct exchange *exchange);

enum parking { GO_ON, PARKED, HUNG_UP };

/* Parks the exchange if the pool has it, or if it waits and has not been woken. */
enum parking exchange_park(struct exchange *exchange);
/* Passes the exchange to the pool, which runs `step` while the HTTP thread is free to go on reading. */
void exchange_lend(struct exchange *exchange, exchange_step step);
bool exchange_is_lent(struct exchange *exchange);
/* Under the listener's lock: the connection that the caller must now resume, or NULL if it stays as it is. */
struct MHD_Connection *exchange_unpark(struct exchange *exchange);
/* Gives the client `seconds` for its next move. False if the connection has been cut. */
bool exchange_allow(struct exchange *exchange, double seconds);
/* Bytes that moved buy the client time at min_client_rate, but no more than max_stall_seconds can be saved up. */
void exchange_credit(struct exchange *exchange, size_t size);

/* head.c */

/* Copies the head, finds the route and checks the client's right to it. Replies if the request goes no further. */
void head_accept(struct exchange *exchange, const char *method);
/* In a list of names and values, the name after `name`, or the first for NULL; NULL at the end. */
const char *header_next(const struct bytes *headers, const char *name);

static inline const char *header_value(const char *name)
{
    return name + strlen(name) + 1;
}

/* The value, or NULL if it is absent. Case is ignored. */
const char *header_find(const struct bytes *headers, const char *name);

/* intake.c */

MUST_USE bool intake_prepare(struct exchange *exchange, struct error *err);
/* Takes a chunk of the body and sets `*size` to 0, or parks the exchange. */
enum MHD_Result intake_take(struct exchange *exchange, const char *data, size_t *size);
/* At the body's end: chooses the first step, and where it runs. */
void intake_end(struct exchange *exchange);
/* For a reply that is ready while the body is still to come. */
void intake_refuse(struct exchange *exchange);
void intake_clear(struct intake *intake);

/* reply.c */

enum MHD_Result reply_queue(struct exchange *exchange);
/* Writes a whole response straight to a connection without TLS, and ends its sending side. libmicrohttpd takes no reply
 * in the middle of a body. */
void reply_send_directly(const struct reply *reply, const char *id, int socket);
void reply_fill_problem(struct reply *reply, const struct error *err);
void reply_clear(struct reply *reply);

/* watchdog.c: keeps the deadlines of clients and waits, and notices a client that leaves a parked connection. */

struct watchdog *watchdog_start(struct listener *listener, struct error *err);
/* Under the listener's lock, when the first connection opens. */
void watchdog_wake(struct watchdog *watchdog);
void watchdog_stop(struct watchdog *watchdog); /* Accepts NULL. */
