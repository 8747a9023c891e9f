#include "tests/support/reading.h"

#include "api/http/multipart.h"

void describe_set(const struct sequence_set *set, struct bytes *out)
{
    bytes_append_text(out, set->type == SEQUENCE_DNA ? "dna " : set->type == SEQUENCE_PROTEIN ? "protein " : "text ");
    for (uint64_t i = 0; i < set->count; i++) {
        bytes_printf(out, "[%s|%s|", sequence_id(set, i), sequence_description(set, i));
        bytes_append(out, sequence_letters(set, i), sequence_length(set, i));
        if (set->qualities) {
            bytes_append_byte(out, '|');
            bytes_append(out, set->qualities + set->starts[i], sequence_length(set, i));
        }
        bytes_append_text(out, sequence_is_circular(set, i) ? "|circular]" : "]");
    }
    bytes_append_byte(out, ' ');
    warnings_write_json(&set->warnings, out);
}

struct bytes reading_outcome(const uint8_t *data, size_t size, size_t chunk, const struct read_options *options)
{
    struct bytes outcome = { 0 };
    struct error err;
    struct sequence_reader *reader = sequence_reader_create(options, NULL, &err);
    bool ok = reader;

    for (size_t at = 0, taken; ok && at < size; at += taken) {
        taken = MIN(chunk, size - at);
        ok = sequence_reader_feed(reader, data + at, taken, &err);
    }

    struct sequence_set *set = ok ? sequence_reader_finish_set(reader, &err) : NULL;
    if (set)
        describe_set(set, &outcome);
    else
        bytes_printf(&outcome, "%s: %s", error_code_name(err.code), err.message);
    sequence_set_release(set);
    sequence_reader_destroy(reader);
    return outcome;
}

static bool describe_part(void *outcome, const char *name, const char *file_name, struct error *err)
{
    bytes_printf(outcome, "%s[%s%s|", ((struct bytes *)outcome)->size ? "]" : "", name, *file_name ? "*" : "");
    return bytes_check(outcome, err);
}

static bool describe_content(void *outcome, const void *data, size_t size, struct error *err)
{
    bytes_append(outcome, data, size);
    return bytes_check(outcome, err);
}

struct bytes form_outcome(const char *media_type, struct text_view body, size_t chunk)
{
    struct bytes outcome = { 0 };
    struct error err;
    struct multipart *form =
        multipart_create(media_type, &(struct multipart_sink){ describe_part, describe_content, &outcome }, &err);
    bool ok = form;

    for (size_t at = 0, taken; ok && at < body.size; at += taken) {
        taken = MIN(chunk, body.size - at);
        ok = multipart_feed(form, body.data + at, taken, &err);
    }
    if (ok && multipart_finish(form, &err)) {
        bytes_append_byte(&outcome, ']');
    } else {
        outcome.size = 0;
        bytes_printf(&outcome, "%s: %s", error_code_name(err.code), err.message);
    }
    multipart_destroy(form);
    return outcome;
}
