#include "cli/alignd/local_request.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/fields.h"
#include "base/text_view.h"
#include "cli/alignd/packed.h"
#include "cli/job_fields.h"
#include "kinds/field_reader.h"

struct memory_count {
    uint64_t held, most;
};

static bool claim(void *context, uint64_t bytes, struct error *err)
{
    struct memory_count *count = context;

    if (count->held + bytes > count->most)
        return error_set(err, ERROR_TOO_LARGE,
                         "reading it takes more than %" PRIu64
                         " bytes of memory (--max-job-memory); a database from `alignd pack` is mapped instead",
                         count->most);
    count->held += bytes;
    return true;
}

static void release(void *context, uint64_t bytes)
{
    ((struct memory_count *)context)->held -= bytes;
}

static json_t *read_json(void *context, const uint8_t *text, size_t size, const char *what, struct error *err)
{
    (void)context;
    return json_read_text(text, size, what, err);
}

static bool feed_unzip(void *unzip, const uint8_t *data, size_t size, struct error *err)
{
    return unzip_feed(unzip, data, size, err);
}

static bool pour_input(void *input, struct unzip *unzip, struct error *err)
{
    return input_pour(input, feed_unzip, unzip, err);
}

static bool read_file(struct request *request, const struct job_kind *kind, const struct field_spec *spec,
                      struct input *input, const struct field_budget *budget, struct error *err)
{
    if (!field_is_attachable(spec) || !packed_is_recognized(input))
        return field_read(request, kind, spec->name, pour_input, input, budget, err);
    struct sequence_set *set = packed_open(input, err);
    return set && request_attach(request, spec->name, set, err);
}

/* It is opened once all of them are known. */
static enum outcome add_target_database(struct request *request, const char *path)
{
    if (!request_target_datasets(request) &&
        json_object_set_new(request->fields, "target", json_pack("{s[]}", "datasets")) != 0)
        return fail_no_memory();
    return json_array_append_new((json_t *)request_target_datasets(request), json_string(path)) == 0
               ? OUTCOME_OK
               : fail(OUTCOME_USAGE, "the name %s is not text in UTF-8", path);
}

static struct sequence_set *open_target_database(void *unused, const char *path, struct error *err)
{
    struct input input = { .name = path, .file = fopen(path, "rbe") };
    struct sequence_set *set = NULL;
    struct stat status;

    (void)unused;
    if (!input.file || fstat(fileno(input.file), &status) != 0) {
        error_fill(err, ERROR_UNREADABLE, "", "cannot read %s: %s", path, strerror(errno));
    } else {
        input.size = status.st_size;
        if (packed_is_recognized(&input))
            set = packed_open(&input, err);
        else
            error_fill(err, ERROR_INVALID, "", "several targets must each come from `alignd pack`, and %s does not",
                       path);
    }
    input_close(&input);
    return set;
}

static enum outcome read_field(struct request *request, const struct job_kind *kind, const struct job_field *field,
                               const struct field_budget *budget)
{
    struct text_view value = text_view_of(field->text);
    struct input input;
    enum outcome outcome;
    struct error err;

    if (field->source == SOURCE_DATASET)
        return fail(OUTCOME_USAGE,
                    "@%s names a server's dataset; give a file or a packed database, as ./@%s if need be", field->text,
                    field->text);
    if (field->is_one_of_several)
        return add_target_database(request, field->text);
    if (field->source == SOURCE_VALUE)
        return field_read(request, kind, field->spec->name, field_source_view, &value, budget, &err)
                   ? OUTCOME_OK
                   : report_error(&err);
    if (!(outcome = input_open(&input, field->text)) && !read_file(request, kind, field->spec, &input, budget, &err))
        outcome = report_error(&err);
    input_close(&input);
    return outcome;
}

enum outcome local_request_read(const struct invocation *invocation, const struct limits *limits,
                                struct request *request, uint64_t *memory)
{
    struct memory_count count = { .most = limits->max_job_memory };
    const struct field_budget budget = { NULL, claim, release, read_json, &count };
    struct job_fields fields = { 0 };
    struct error err;
    enum outcome outcome =
        (request->fields = json_object()) ? job_fields_gather(&fields, invocation) : fail_no_memory();

    for (size_t i = 0; !outcome && i < BYTES_COUNT(&fields.list, struct job_field); i++)
        outcome = read_field(request, invocation->kind, BYTES_ITEMS(&fields.list, struct job_field) + i, &budget);
    if (!outcome && !request_attach_datasets(request, invocation->kind->fields, open_target_database, NULL, &err))
        outcome = fail(outcome_of_error(&err), "%s", err.message);
    job_fields_free(&fields);
    *memory = count.held;
    return outcome;
}
