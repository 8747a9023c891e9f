#include "server/cli/alignctl/input.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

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
        input->size += (curl_off_t)size;
    if (ferror(source))
        outcome = unreadable(input, errno);
    else if (!input->file || ferror(input->file) || !input_rewind(input))
        outcome = fail(OUTCOME_OUTPUT_FAILED, "cannot copy %s to a temporary file: %s", input->name, strerror(errno));
    fclose(source);
    return outcome;
}

bool input_rewind(struct input *input)
{
    return input_seek(input, 0, SEEK_SET) == CURL_SEEKFUNC_OK;
}

void input_close(struct input *input)
{
    if (input->file)
        fclose(input->file);
    input->file = NULL;
}

size_t input_read(char *buffer, size_t size, size_t count, void *context)
{
    struct input *input = context;
    const size_t got = fread(buffer, 1, size * count, input->file);

    input->was_read = true;
    if (!ferror(input->file))
        return got;
    input->read_errno = errno;
    return CURL_READFUNC_ABORT;
}

/* libcurl only ever seeks from the start. */
int input_seek(void *context, curl_off_t offset, int origin)
{
    struct input *input = context;

    if (input->size < 0)
        return input->was_read ? CURL_SEEKFUNC_CANTSEEK : CURL_SEEKFUNC_OK;
    return fseeko(input->file, input->start + offset, origin) == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}
