/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Stops the run, so that libFuzzer saves the input. */
#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);                                  \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Bad input is the client's fault, and the error says something. */
static inline void require_clear_refusal(const struct error *err)
{
    REQUIRE(err->code >= ERROR_UNREADABLE && err->code <= ERROR_TOO_LARGE);
    REQUIRE(err->message[0] && (!err->pointer[0] || err->pointer[0] == '/'));
}
