#include "cli/job_fields.h"

#include <stdio.h>

/* An option that gives a field in another way than its own: a file for an option, or lines for an operand. A kind with
 * that field has it. */
static const struct shorthand {
    const char *field;
    struct field_spec option;
} shorthands[] = {
    { "matrix", { "matrix_file", FIELD_STRING, "FILE", "A matrix in NCBI layout" } },
    { "patterns", { "pattern", FIELD_STRING, "LETTERS", "Instead of PATTERNS; may be repeated" } },
};

static const struct field_spec *shorthand_of(const struct field_spec *field)
{
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (strcmp(shorthands[i].field, field->name) == 0)
            return &shorthands[i].option;
    return NULL;
}

static bool is_input(const struct field_spec *field)
{
    return field_is_attachable(field) || field->type == FIELD_JSON;
}

static bool share_operand(const struct field_spec *first, const struct field_spec *second)
{
    return is_input(first) && is_input(second) && strcmp(first->value, second->value) == 0;
}

bool job_is_operand(const struct job_kind *kind, const struct field_spec *field)
{
    for (const struct field_spec *earlier = kind->fields; earlier < field; earlier++)
        if (share_operand(earlier, field))
            return false;
    return is_input(field);
}

struct operand_shape job_operand_shape(const struct job_kind *kind)
{
    struct operand_shape shape = { 0 };

    for (const struct field_spec *field = kind->fields; field->name; field++) {
        const size_t used = strlen(shape.text);

        if (!job_is_operand(kind, field))
            continue;
        snprintf(shape.text + used, sizeof shape.text - used, shorthand_of(field) ? "%s[%s]" : "%s%s", used ? " " : "",
                 field->value);
        shape.least += !shorthand_of(field);
        shape.most++;
    }
    if (kind->takes_target_datasets) {
        snprintf(shape.text + strlen(shape.text), sizeof shape.text - strlen(shape.text), "...");
        shape.most += MOST_TARGET_DATASETS - 1;
    }
    return shape;
}

void job_add_options(const struct job_kind *kind, struct bytes *options)
{
    for (const struct field_spec *field = kind->fields; field->name; field++) {
        struct field_spec option = *field;

        if (is_input(field) || field->type == FIELD_BOOLEAN)
            option.value = NULL;
        if (!job_is_operand(kind, field))
            bytes_append(options, &option, sizeof option);
        if (shorthand_of(field))
            bytes_append(options, shorthand_of(field), sizeof option);
    }
}

static void add(struct job_fields *fields, struct job_field field)
{
    bytes_append(&fields->list, &field, sizeof field);
}

/* An empty value is most likely a shell variable that was never set, so it does not stand for the default. */
static enum outcome gather_option(struct job_fields *fields, const struct invocation *invocation,
                                  const struct field_spec *spec)
{
    const struct field_spec *shorthand = shorthand_of(spec);

    for (size_t i = invocation->option_count; i--;) {
        const struct given_option *option = &invocation->options[i];
        const bool is_file = shorthand && strcmp(option->name, shorthand->name) == 0;

        if (!is_file && strcmp(option->name, spec->name) != 0)
            continue;
        if (!*option->value)
            return fail(OUTCOME_USAGE, "the value of %s is empty", option->name);
        add(fields, (struct job_field){ spec, is_file ? SOURCE_FILE : SOURCE_VALUE, option->value, false });
        break;
    }
    return OUTCOME_OK;
}

static enum outcome gather_lines(struct job_fields *fields, const struct invocation *invocation,
                                 const struct field_spec *spec, const char *option_name)
{
    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];

        if (strcmp(option->name, option_name) != 0)
            continue;
        if (!*option->value || strpbrk(option->value, "\r\n"))
            return fail(OUTCOME_USAGE, "--%s takes one line that is not empty", option_name);
        bytes_printf(&fields->lines, "%s\n", option->value);
    }
    add(fields, (struct job_field){ spec, SOURCE_VALUE, bytes_text(&fields->lines), false });
    return OUTCOME_OK;
}

/* Takes the operand that `*next` counts, unless the field's shorthand is given in its place. The
 * target comes last, and takes all that are left. */
static enum outcome gather_input(struct job_fields *fields, const struct invocation *invocation,
                                 const struct field_spec *spec, size_t *next)
{
    const struct field_spec *shorthand = shorthand_of(spec);
    const bool has_lines = shorthand && invocation_option(invocation, shorthand->name);

    if (shorthand && has_lines == (invocation->operand_count >= job_operand_shape(invocation->kind).most))
        return fail(OUTCOME_USAGE, "give either a file of %s or --%s, and then the target", spec->name,
                    shorthand->name);
    if (has_lines)
        return gather_lines(fields, invocation, spec, shorthand->name);
    for (const struct field_spec *later = spec + 1; later->name; later++)
        if (share_operand(spec, later) && invocation_switch(invocation, later->name))
            spec = later;
    const size_t count = strcmp(spec->name, "target") == 0 ? invocation->operand_count - *next : 1;
    for (size_t i = 0; i < count; i++) {
        const char *operand = invocation->operands[(*next)++];
        const bool is_dataset = operand[0] == '@';

        add(fields,
            (struct job_field){ spec, is_dataset ? SOURCE_DATASET : SOURCE_FILE, operand + is_dataset, count > 1 });
    }
    return OUTCOME_OK;
}

static enum outcome check_standard_input(const struct job_fields *fields)
{
    const struct job_field *list = BYTES_ITEMS(&fields->list, struct job_field);
    size_t readers = 0;

    for (size_t i = 0; i < BYTES_COUNT(&fields->list, struct job_field); i++)
        readers += list[i].source == SOURCE_FILE && strcmp(list[i].text, "-") == 0;
    return readers <= 1 ? OUTCOME_OK : fail(OUTCOME_USAGE, "only one input can be standard input");
}

enum outcome job_fields_gather(struct job_fields *fields, const struct invocation *invocation)
{
    const struct job_kind *kind = invocation->kind;
    enum outcome outcome = OUTCOME_OK;
    size_t next = 0;

    for (const struct field_spec *spec = kind->fields; !outcome && spec->name; spec++)
        if (!is_input(spec))
            outcome = gather_option(fields, invocation, spec);
    for (const struct field_spec *spec = kind->fields; !outcome && spec->name; spec++)
        if (job_is_operand(kind, spec))
            outcome = gather_input(fields, invocation, spec, &next);
    if (!outcome && (fields->list.failed || fields->lines.failed))
        return fail_no_memory();
    return outcome ? outcome : check_standard_input(fields);
}

void job_fields_free(struct job_fields *fields)
{
    bytes_free(&fields->list);
    bytes_free(&fields->lines);
}
