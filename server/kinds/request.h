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

/* A row of a kind's table of fields. Both command lines are made from these rows.
 *
 * A field of JSON, sequences or bytes is an operand, in the table's order; any other is an option of the field's name.
 * A later operand with the same `value` stands in for the earlier one, under a switch of its name. */
struct field_spec {
    const char *name;
    enum field_type type;
    const char *value; /* What stands for the value in the help, such as "N" or "QUERY". NULL for a boolean. */
    const char *help;  /* One line, with the default in brackets. */
};

static inline bool field_is_attachable(const struct field_spec *field)
{
    return field->type == FIELD_SEQUENCES || field->type == FIELD_BYTES;
}

#define MOST_TARGET_DATASETS 16
#define REQUEST_MOST_ATTACHMENTS (MOST_TARGET_DATASETS + 3)

struct attachment {
    const char *field; /* From request_part_name(), so it is never freed. */
    struct sequence_set *set;
};

struct request {
    json_t *fields;
    json_t *origins; /* NULL, or by field {"dataset": name} or {"file": name}. They change no hit. */
    struct attachment attachments[REQUEST_MOST_ATTACHMENTS];
    size_t attachment_count;
};

/* Takes over the reference to `set`, on failure too. */
MUST_USE bool request_attach(struct request *request, const char *field, struct sequence_set *set, struct error *err);
/* `what` is "dataset" or "file". */
MUST_USE bool request_note_origin(struct request *request, const char *field, const char *what, const char *name,
                                  struct error *err);
/* Borrowed; NULL if nothing is attached under that name. */
struct sequence_set *request_attachment(const struct request *request, const char *field);

/* A target that is {"datasets": names} stays among the fields, and each of them is attached as a part of its own. This
 * gives the array, or NULL. */
const json_t *request_target_datasets(const struct request *request);
/* What the field's `part`th attachment goes under: for the first, `field` itself. NULL after the last. */
const char *request_part_name(const struct request *request, const char *field, size_t part);

/* A new reference to the dataset `name`, or NULL. */
typedef struct sequence_set *dataset_opener(void *context, const char *name, struct error *err);
/* Replaces each input of the table `fields` that is {"dataset": name} with that dataset, attached. */
MUST_USE bool request_attach_datasets(struct request *request, const struct field_spec *fields, dataset_opener *open,
                                      void *context, struct error *err);

/* Releases the fields and the attachments, and leaves the request empty. */
void request_clear(struct request *request);
