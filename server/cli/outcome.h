/* How a command ends, and what it says on standard error. */
#pragma once

#include <signal.h>

#include "base/warnings.h"

/* The values are the exit statuses. */
enum outcome {
    OUTCOME_OK = 0,
    OUTCOME_BAD_INPUT = 1,   /* The same command would fail again. */
    OUTCOME_USAGE = 2,       /* Nothing was run. */
    OUTCOME_UNAVAILABLE = 3, /* No server or device did the work; the same command may work later. */
    OUTCOME_DENIED = 4,
    OUTCOME_CANCELLED = 5, /* By someone else. */
    OUTCOME_OUTPUT_FAILED = 6,
    OUTCOME_SIGNAL = 128, /* Plus the signal's number, as in the shell. */
};

/* What starts each message. */
extern const char *program_name;

/* `byte`, or a question mark if it is a control character or, after `previous`, ends one in UTF-8. */
static inline uint8_t printable_byte(uint8_t previous, uint8_t byte)
{
    return byte < ' ' || byte == 0x7f || (previous == 0xc2 && byte >= 0x80 && byte < 0xa0) ? '?' : byte;
}

/* Writes a line to standard error. Control characters, which a file's headers may hold, never reach the terminal. */
void say(const char *format, ...) PRINTF_LIKE(1);
/* Says `message` after the field that `pointer` names, unless it starts with that, and then `advice`. */
void say_problem(const char *pointer, const char *message, const char *advice);
/* Says what is wrong, and returns outcome_of_error(). */
enum outcome report_error(const struct error *err);
enum outcome outcome_of_error(const struct error *err);

/* Until this is called with false, there are no warnings and no progress bar. */
void set_quiet(bool is_quiet);
/* Says each text once. A job's warnings come when it is accepted, and again, perhaps with more, with its result. */
void warn(const char *format, ...) PRINTF_LIKE(1);
void warn_of_all(const struct warnings *warnings);

#define fail(outcome, ...) (say(__VA_ARGS__), (outcome))
#define fail_no_memory() fail(OUTCOME_OUTPUT_FAILED, "out of memory")

/* From now on, a first SIGINT, SIGTERM or SIGHUP is only noted; a second one ends the program. */
void interruption_catch(void);
/* OUTCOME_SIGNAL plus the noted signal, or OUTCOME_OK. */
enum outcome interruption(void);

/* For a process that uses OpenCL, before it has threads. LLVM installs handlers of its own for the signals that stop a
 * program, so they are blocked in every thread. Returns them, for sigwait(). */
sigset_t block_stopping_signals(void);

/* For main() to return. After a noted signal the program ends by that signal instead. */
int exit_status(enum outcome outcome);
