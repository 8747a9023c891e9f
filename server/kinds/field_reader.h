/* Builds a request from fields that come as text or as files, as in a form or on a command line. The kind's table says
 * what each one becomes. */
#pragma once

#include "kinds/kind.h"
#include "seqio/unzip.h"

/* What follows an input's name in the field that names a dataset for it, as in "target_dataset". */
#define DATASET_SUFFIX "_dataset"

/* The caller's bounds on what a request may take. */
struct field_budget {
    struct byte_budget *unzipped; /* For all fields together; NULL for no bound. */
    /* Both or neither: memory is claimed before it is used. What the request still holds at the end stays claimed. */
    bool (*claim)(void *context, uint64_t bytes, struct error *err);
    void (*release)(void *context, uint64_t bytes);
    /* Any JSON value, or NULL. `what` names the text in errors. */
    json_t *(*read_json)(void *context, const uint8_t *text, size_t size, const char *what, struct error *err);
    void *context;
};

/* Passes all of one field's bytes, which may be compressed, to `unzip` with unzip_feed(). */
typedef bool field_source(void *context, struct unzip *unzip, struct error *err);

/* Adds the field `name` to `request`, whose `fields` is an object. Sequences and bytes are attached, and a dataset's
 * name becomes {"dataset": name}, as in JSON. A name that the kind lacks becomes a field, for task_parse() to refuse.
 */
MUST_USE bool field_read(struct request *request, const struct job_kind *kind, const char *name, field_source *source,
                         void *source_context, const struct field_budget *budget, struct error *err);

/* The field_source of a `struct text_view`. */
bool field_source_view(void *view, struct unzip *unzip, struct error *err);

/* Reads true, 1, yes or on, and their opposites, in any case. False for any other text. */
MUST_USE bool boolean_of_text(const char *text, bool *value);
