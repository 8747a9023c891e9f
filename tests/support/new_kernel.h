#pragma once

#include "base/bytes.h"

/* The body of a vector-add job that makes POCL compile in a server that has been through its self-test and warm-up:
 * large grids get code of their own. `more_fields` comes first, and ends in a comma. */
static inline struct bytes job_with_new_kernel(const char *more_fields)
{
    struct bytes body = { 0 };

    bytes_printf(&body, "{%s", more_fields);
    for (int vector = 0; vector < 2; vector++) {
        bytes_append_text(&body, vector ? "],\"b\":[1" : "\"a\":[1");
        for (int i = 0; i < 70000; i++)
            bytes_append_text(&body, ",1");
    }
    bytes_append_text(&body, "]}");
    bytes_text(&body);
    return body;
}
