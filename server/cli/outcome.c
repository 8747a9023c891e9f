#include "cli/outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/progress.h"
#include "report/warning_lines.h"

#define LINE_BYTES 4096

const char *program_name = "alignd";
static bool shows_warnings;
static volatile sig_atomic_t noted_signal;

void say(const char *format, ...)
{
    char line[LINE_BYTES];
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

enum outcome outcome_of_error(const struct error *err)
{
    switch (err->code) {
    case ERROR_UNREADABLE:
    case ERROR_INVALID:
    case ERROR_UNKNOWN_FIELD:
    case ERROR_LIMIT:
    case ERROR_TOO_LARGE:
    case ERROR_NOT_FOUND:
    case ERROR_DAMAGED:
        return OUTCOME_BAD_INPUT;
    default:
        return OUTCOME_UNAVAILABLE;
    }
}

enum outcome report_error(const struct error *err)
{
    say_problem(err->pointer, err->code == ERROR_NO_MEMORY ? "out of memory" : err->message, "");
    return outcome_of_error(err);
}

void set_quiet(bool is_quiet)
{
    shows_warnings = !is_quiet;
    if (!is_quiet)
        progress_enable();
}

void warn(const char *format, ...)
{
    static struct bytes told; /* Each between two NULs. Guarded by the lock of standard error. */
    char line[1 + LINE_BYTES] = "";
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + 1, LINE_BYTES, format, arguments);
    va_end(arguments);
    const size_t size = strlen(line + 1) + 2;
    flockfile(stderr);
    if (shows_warnings && !(told.size && memmem(told.data, told.size, line, size))) {
        bytes_append(&told, line, size);
        say("warning: %s", line + 1);
    }
    funlockfile(stderr);
}

void warn_of_all(const struct warnings *warnings)
{
    struct bytes lines = { 0 };

    warnings_write_lines(warnings, "", "\n", &lines);
    for (const char *line = bytes_text(&lines), *end; (end = strchr(line, '\n')); line = end + 1)
        warn("%.*s", (int)(end - line), line);
    bytes_free(&lines);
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

sigset_t block_stopping_signals(void)
{
    sigset_t stopping;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGHUP);

    /* LLVM would undo the two calls above as well. */
    sigset_t blocked = stopping;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);

    /* Under nohup a hang-up must stay ignored. */
    struct sigaction on_hang_up;
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler == SIG_IGN)
        sigdelset(&stopping, SIGHUP);
    return stopping;
}

/* A shell stops its loop only for a program that the signal ended. The handler is gone by now. */
int exit_status(enum outcome outcome)
{
    progress_clear();
    if (noted_signal)
        raise(noted_signal);
    return (int)outcome;
}
