/* Keeps each response that a test program gets. When the program ends, tests/http/check_responses.py holds them to
 * openapi.yaml, and a mismatch fails the program. ALIGND_TEST_OPENAPI=off switches that off, and says so. */
#pragma once

#include "tests/support/server.h"

/* Thread-safe. `is_whole` is false for a body that was cut off. */
void record_response(const char *method, const struct http_request *request, const struct http_response *response,
                     bool is_whole);
