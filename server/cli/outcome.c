#include "cli/outcome.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/progress.h"

const char *program_name = "alignd";
static volatile sig_atomic_t noted_signal;

void say(const char *format, ...)
{
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (uint8_t *at = (uint8_t *)line, previous = 0; *at; previous = *at++)
        *at = printable_byte(previous, *at);
    progress_clear();
    fprintf(stderr, "%s: %s\n", program_name, line);
}

void say_problem(const char *pointer, const char *message, const char *advice)
{
    const char *field = pointer + (*pointer == '/');

    if (strncmp(message, field, strcspn(field, "/")) == 0)
        field = "";
    say("%s%s%s%s", field, *field ? ": " : "", message, advice);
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

/* A shell stops its loop only for a program that the signal ended. The handler is gone by now. */
int exit_status(enum outcome outcome)
{
    progress_clear();
    if (noted_signal)
        raise(noted_signal);
    return (int)outcome;
}
