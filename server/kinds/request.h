/* What a client asked for, in a form that can be run, stored, or sent to another node.
 *
 * Bulk input never becomes JSON: a field that named a dataset or was a file in a form is taken out of `fields` and
 * attached under its name. The attachment pins that version of the data. */
#pragma once

#include <jansson.h>

#include "seq/sequence_set.h"

/* What a field holds. Forms and command lines, where every value is text, are converted by it. */
enum field_type {
    FIELD_STRING,
    FIELD_NUMBER,
    FIELD_BOOLEAN,
    FIELD_WORDS,     /* An array of strings; in a form, repeated or with commas between. */
    FIELD_JSON,      /* In a form, JSON text. */
    FIELD_SEQUENCES, /* May be attached. In a form, read as sequences. */
    FIELD_BYTES,     /* May be attached. In a form, kept as raw text. */
};

struct field_spec {
    const char *name;
    enum field_type type;
};

#define REQUEST_MOST_ATTACHMENTS 4

struct attachment {
    const char *field; /* The name in the kind's own field_spec, so it is never freed. */
    struct sequence_set *set;
};

struct request {
    json_t *fields;
    struct attachment attachments[REQUEST_MOST_ATTACHMENTS];
    size_t attachment_count;
};

/* Takes over the reference to `set`, on failure too. */
MUST_USE bool request_attach(struct request *request, const char *field, struct sequence_set *set, struct error *err);
/* Borrowed; NULL if nothing is attached under that name. */
struct sequence_set *request_attachment(const struct request *request, const char *field);
/* Releases the fields and the attachments, and leaves the request empty. */
void request_clear(struct request *request);
