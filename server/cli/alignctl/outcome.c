#include "server/cli/alignctl/outcome.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "server/cli/alignctl/progress.h"

static volatile sig_atomic_t noted_signal;

void say(const char *format, ...)
{
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    progress_clear();
    fprintf(stderr, "alignctl: %s\n", line);
}

static void note_signal(int number)
{
    noted_signal = number;
}

void interruption_catch(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESETHAND };

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;

        /* What nohup or the shell has set to be ignored stays so. */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

enum outcome interruption(void)
{
    return noted_signal ? OUTCOME_SIGNAL + noted_signal : OUTCOME_OK;
}

enum outcome write_output(const void *data, size_t size)
{
    progress_clear();
    if (size == 0 || (fwrite(data, 1, size, stdout) == size && fflush(stdout) == 0))
        return OUTCOME_OK;
    if (errno == EPIPE)
        return OUTCOME_SIGNAL + SIGPIPE;
    if (interruption())
        return interruption();
    return fail(OUTCOME_OUTPUT_FAILED, "cannot write the output: %s", strerror(errno));
}
