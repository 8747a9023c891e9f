/* The parts of a multipart form, held until they can become a request. */
#pragma once

#include "api/http/claim.h"
#include "kinds/kind.h"

#define FORM_MOST_PARTS 1024
#define FORM_NAME_BYTES 64

struct form_field {
    char name[FORM_NAME_BYTES];
    char file_name[256];  /* "" unless it is a file. */
    struct bytes content; /* As it was sent, so perhaps gzip. */
};

/* Parts are kept until the end, since "kind" may come last. Starts as { 0 }. */
struct form {
    struct bytes fields; /* Of struct form_field. */
};

/* Begins a part. form_append() adds to the latest one. */
MUST_USE bool form_begin_field(struct form *form, const char *name, const char *file_name, struct memory_claim *claim,
                               struct error *err);
MUST_USE bool form_append(struct form *form, const void *data, size_t size, struct memory_claim *claim,
                          struct error *err);
/* The text of the field `name`, or NULL. */
const char *form_text(struct form *form, const char *name);

/* Fills the zeroed `request` with field_read(), and frees each part once it is read. */
MUST_USE bool form_convert(struct form *form, const struct job_kind *kind, const struct limits *limits,
                           struct memory_claim *claim, struct request *request, struct error *err);
/* Leaves the claim to the caller. */
void form_clear(struct form *form);
