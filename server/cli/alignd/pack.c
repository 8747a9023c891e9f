#include "cli/alignd/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/alignd/packed.h"
#include "seqio/reader.h"

static enum outcome choose_reading(const struct invocation *invocation, struct read_options *options)
{
    static const char *const types[] = { [READ_DNA] = "dna", [READ_PROTEIN] = "protein", [READ_TEXT] = "text" };
    const char *type = invocation_option(invocation, "type");

    *options = (struct read_options){ .as = READ_DETECT };
    if (invocation_option(invocation, "circular"))
        options->topology = invocation_switch(invocation, "circular") ? TOPOLOGY_CIRCULAR : TOPOLOGY_LINEAR;
    for (size_t i = 0; type && i < COUNT_OF(types); i++)
        if (types[i] && strcmp(types[i], type) == 0)
            options->as = (enum read_as)i;
    if (type && options->as == READ_DETECT)
        return fail(OUTCOME_USAGE, "--type is \"%s\"; it must be dna, protein or text", type);
    return OUTCOME_OK;
}

/* `alignd pack *.fa` must not cost the second file. */
static enum outcome check_replaceable(const char *path)
{
    struct stat status;
    struct input existing = { 0 };

    if (strcmp(path, "-") == 0)
        return fail(OUTCOME_USAGE, "OUT must be a file, since runs map it");
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return OUTCOME_OK;
    const bool is_packed = S_ISREG(status.st_mode) && !input_open(&existing, path) && packed_is_recognized(&existing);
    input_close(&existing);
    return is_packed ? OUTCOME_OK
                     : fail(OUTCOME_USAGE, "%s exists and is no packed database, so it is left alone", path);
}

static bool feed_reader(void *reader, const uint8_t *data, size_t size, struct error *err)
{
    return sequence_reader_feed(reader, data, size, err);
}

static bool write_packed(struct input *input, const struct read_options *options, int folder, const char *name,
                         struct error *err)
{
    struct set_writer *writer = set_writer_create(folder, err);
    const struct set_sink sink = set_writer_sink(writer);
    struct sequence_reader *reader = writer ? sequence_reader_create(options, &sink, err) : NULL;
    struct sequence_set summary = { 0 };
    bool ok = reader && input_pour(input, feed_reader, reader, err) && sequence_reader_finish(reader, &summary, err);

    if (ok) {
        summary.is_dataset = true;
        struct draft *draft = packed_finish(writer, &summary, err);

        ok = draft && draft_publish(draft, folder, name, err);
        if (ok) {
            futimens(draft->descriptor, NULL); /* The store dates its files back, and make would call this one stale. */
            warn_of_all(&summary.warnings);
        }
        warnings_free(&summary.warnings);
    }
    sequence_reader_destroy(reader);
    set_writer_destroy(writer);
    return ok;
}

static enum outcome report_failure(const struct input *input, const char *path, const struct error *err)
{
    const char *reason = strrchr(err->message, ':'); /* The store's own words speak of a data directory. */

    if (interruption())
        return interruption();
    if (err->code == ERROR_DISK_FULL || err->code == ERROR_INTERNAL)
        return fail(OUTCOME_OUTPUT_FAILED, "cannot write %s%s", path, reason ? reason : "");
    return fail(outcome_of_error(err), "%s: %s", input->name, err->message);
}

static enum outcome pack_into(struct input *input, const struct read_options *options, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    enum outcome outcome = OUTCOME_OK;
    char folder_path[PATH_MAX];
    struct error err;

    snprintf(folder_path, sizeof folder_path, "%.*s.", (int)(name - path), path);
    const int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail(OUTCOME_OUTPUT_FAILED, "cannot write %s: %s", path, strerror(errno));
    signal(SIGXFSZ, SIG_IGN);
    interruption_catch();
    if (!write_packed(input, options, folder, name, &err))
        outcome = report_failure(input, path, &err);
    close(folder);
    return outcome;
}

enum outcome pack(const struct invocation *invocation, void *unused)
{
    const char *path = invocation->operands[1];
    struct read_options options;
    struct input input = { 0 };
    enum outcome outcome;

    (void)unused;
    if (!(outcome = choose_reading(invocation, &options)) && !(outcome = check_replaceable(path)) &&
        !(outcome = input_open(&input, invocation->operands[0])))
        outcome = packed_is_recognized(&input) ? fail(OUTCOME_BAD_INPUT, "%s is packed already", input.name)
                                               : pack_into(&input, &options, path);
    input_close(&input);
    return outcome;
}
