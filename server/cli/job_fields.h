/* From a kind's table of fields to operands and options, and from those back to the fields of a request. */
#pragma once

#include "cli/invocation.h"

struct operand_shape {
    char text[96]; /* As the help shows them. */
    size_t least, most;
};

struct operand_shape job_operand_shape(const struct job_kind *kind);
/* False for an option, and for a field that stands in for an operand under a switch. */
bool job_is_operand(const struct job_kind *kind, const struct field_spec *field);
/* Appends a struct field_spec for each option that the kind's fields give. */
void job_add_options(const struct job_kind *kind, struct bytes *options);

struct job_field {
    const struct field_spec *spec;
    enum { SOURCE_VALUE, SOURCE_FILE, SOURCE_DATASET } source;
    const char *text; /* The value itself, a path or "-", or a dataset's name. */
    bool is_one_of_several;
};

/* Starts as { 0 }. */
struct job_fields {
    struct bytes list;  /* Of struct job_field. */
    struct bytes lines; /* The values of a repeated option, as a file would hold them. */
};

/* Borrows the strings of `invocation`. Free `fields` after a failure too. */
enum outcome job_fields_gather(struct job_fields *fields, const struct invocation *invocation);
void job_fields_free(struct job_fields *fields);
