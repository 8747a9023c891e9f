/* Requests to one server, with retries. Every failure is told to the user here. */
#pragma once

#include <jansson.h>

#include "cli/alignctl/form.h"

struct connection {
    CURL *curl;
    const char *url, *api_key, *ca_file; /* Borrowed; the last two may be NULL. */
    long retries;
};

#define MOST_PARAMETERS 4

struct call {
    const char *method;     /* NULL for GET. */
    const char *collection; /* The path is /v1/COLLECTION/ITEM/ACTION, without the parts left NULL. */
    const char *item, *action;
    struct given_option parameters[MOST_PARAMETERS]; /* Those without a value are left out. */
    struct form *form;
    struct input *body;
    const json_t *json;    /* The body, in place of those two. */
    const char *header;    /* A whole line, without its end. */
    bool prints_reply;     /* A successful reply goes to standard output as it arrives. */
    bool outlasts_restart; /* A server that cannot be reached is tried again, too. */
    bool is_cleanup;       /* Made even after an interruption, briefly and once. */
};

/* On success, sets `*reply` to a new reference, unless `reply` is NULL. */
enum outcome connection_call(struct connection *connection, const struct call *call, json_t **reply);

/* Tells the user of an RFC 9457 problem, and returns the outcome that its status stands for. */
enum outcome report_problem(const json_t *problem);
void report_warnings(const json_t *reply);

/* "" unless the member is a string. */
const char *text_member(const json_t *object, const char *name);
