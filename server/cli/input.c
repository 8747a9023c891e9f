#include "cli/input.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/progress.h"

#define POUR_BYTES ((size_t)256 << 10)

const struct field_spec reading_options[] = {
    { "type", FIELD_STRING, "TYPE", "dna, protein or text; the first two are detected" },
    { "circular", FIELD_BOOLEAN, NULL, "Every record is a circle (as its GenBank or EMBL header says)" },
    { 0 },
};

static enum outcome unreadable(const struct input *input, int number)
{
    return fail(OUTCOME_BAD_INPUT, "cannot read %s: %s", input->name, strerror(number));
}

enum outcome input_open(struct input *input, const char *path)
{
    const bool is_standard = strcmp(path, "-") == 0;
    struct stat status;

    *input = (struct input){ .name = is_standard ? "standard input" : path, .size = -1 };
    input->file = is_standard ? stdin : fopen(path, "rb");
    if (!input->file || fstat(fileno(input->file), &status) != 0)
        return unreadable(input, errno);
    if (S_ISDIR(status.st_mode))
        return unreadable(input, EISDIR);
    if (S_ISREG(status.st_mode)) {
        input->start = ftello(input->file);
        input->size = status.st_size - input->start;
    }
    return OUTCOME_OK;
}

size_t input_read(struct input *input, void *buffer, size_t size)
{
    const size_t got = fread(buffer, 1, size, input->file);

    input->was_read = true;
    if (ferror(input->file))
        input->read_errno = errno;
    return got;
}

bool input_pour(struct input *input, byte_consumer *consume, void *context, struct error *err)
{
    uint8_t buffer[POUR_BYTES];

    for (size_t size = sizeof buffer, done = 0; size == sizeof buffer; done += size) {
        if (input->size > 0)
            progress_show("reading", (double)done / (double)input->size);
        size = input_read(input, buffer, sizeof buffer);
        if (interruption())
            return error_set(err, ERROR_CANCELLED, "interrupted");
        if (input->read_errno)
            return error_set(err, ERROR_UNREADABLE, "cannot read %s: %s", input->name, strerror(input->read_errno));
        if (!consume(context, buffer, size, err))
            return false;
    }
    return true;
}

enum outcome input_spool(struct input *input)
{
    char buffer[1 << 16];
    FILE *source = input->file;
    enum outcome outcome = OUTCOME_OK;
    size_t size;

    if (input->size >= 0)
        return OUTCOME_OK;
    input->file = tmpfile();
    input->size = 0;
    while (input->file && (size = fread(buffer, 1, sizeof buffer, source)) > 0 &&
           fwrite(buffer, 1, size, input->file) == size)
        input->size += (int64_t)size;
    if (ferror(source))
        outcome = unreadable(input, errno);
    else if (!input->file || ferror(input->file) || !input_seek(input, 0))
        outcome = fail(OUTCOME_OUTPUT_FAILED, "cannot copy %s to a temporary file: %s", input->name, strerror(errno));
    fclose(source);
    return outcome;
}

bool input_seek(struct input *input, int64_t offset)
{
    return input->size < 0 ? !input->was_read : fseeko(input->file, input->start + offset, SEEK_SET) == 0;
}

void input_close(struct input *input)
{
    if (input->file)
        fclose(input->file);
    input->file = NULL;
}
