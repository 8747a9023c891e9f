/* How alignctl ends, and what it says on standard error. */
#pragma once

#include "base/common.h"

/* The values are the exit statuses. */
enum outcome {
    OUTCOME_OK = 0,
    OUTCOME_BAD_INPUT = 1,     /* The same command would fail again. */
    OUTCOME_USAGE = 2,         /* Nothing was sent. */
    OUTCOME_SERVER_FAILED = 3, /* Unreachable, busy or broken; the same command may work later. */
    OUTCOME_DENIED = 4,
    OUTCOME_CANCELLED = 5, /* By someone else. */
    OUTCOME_OUTPUT_FAILED = 6,
    OUTCOME_SIGNAL = 128, /* Plus the signal's number, as in the shell. */
};

/* Writes a line to standard error. Control characters, which a file's headers may hold, never reach the terminal. */
void say(const char *format, ...) PRINTF_LIKE(1);

#define fail(outcome, ...) (say(__VA_ARGS__), (outcome))
#define fail_no_memory() fail(OUTCOME_OUTPUT_FAILED, "out of memory")

/* From now on, a first SIGINT, SIGTERM or SIGHUP is only noted; a second one ends the program. */
void interruption_catch(void);
/* OUTCOME_SIGNAL plus the noted signal, or OUTCOME_OK. */
enum outcome interruption(void);

/* Writes to standard output at once. A reader that has left, as `head` does, is reported by the status alone. */
enum outcome write_output(const void *data, size_t size);
