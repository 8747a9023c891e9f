/* cmocka, and the few helpers that every test wants. Tests run from the root of the source tree. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#include <jansson.h>

#include "base/bytes.h"

/* Fails the test with a printf-style message. The abort() is never reached; it tells the analyser so. */
#define EXPECT(condition, ...)                                                                                         \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fail_msg(__VA_ARGS__);                                                                                     \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Fails the test with the message that `call` left in `err`. */
#define EXPECT_OK(call, err) EXPECT(call, "%s: %s", #call, (err).message)

/* Has tests/run.sh count and print a skip, for what is less or more than one test. A single one calls skip(). */
void report_skip(const char *what, const char *reason);

/* The whole file, unzipped if it is gzip. */
struct bytes read_file(const char *path);
/* An array with the value on each line of the file. */
json_t *read_json_lines(const char *path);
