/* The limits on what a client may ask. A field's name is its name in /v1/info, and with dashes its flag. */
#pragma once

#include <stdint.h>

/* The default of max_bytes_per_key, a pebibyte. From there on nothing is counted. */
#define LIMITS_NO_QUOTA (1ULL << 50)

/* X(name, default, meaning). A default of 0 is worked out from the machine at start. */
#define LIMITS_TABLE(X)                                                                                                \
    X(max_json_bytes, 64 << 20, "Bytes in a JSON body")                                                                \
    X(max_json_values, 2000000, "Values in a JSON body")                                                               \
    X(max_json_depth, 32, "Nesting of a JSON body")                                                                    \
    X(max_multipart_bytes, 1 << 30, "Bytes in a multipart body, after unzipping")                                      \
    X(max_dataset_bytes, 64ULL << 30, "Bytes in a dataset, after unzipping and as stored")                             \
    X(max_bytes_per_key, LIMITS_NO_QUOTA, "Bytes that one key's datasets and jobs take on disk")                       \
    X(max_query_length, 1000000, "Letters in an aligned query")                                                        \
    X(max_target_length, UINT32_MAX, "Letters in an aligned target")                                                   \
    X(max_pattern_length, 65536, "Letters in a pattern")                                                               \
    X(max_patterns, 1000000, "Patterns in a job")                                                                      \
    X(max_top, 100000, "Hits a search returns for one query")                                                          \
    X(max_result_rows, 10000000, "Rows in a result")                                                                   \
    X(max_cells, 1000000000000000, "Cells in a job")                                                                   \
    X(max_waiting_jobs, 1024, "Jobs admitted and not yet finished")                                                    \
    X(max_job_memory, 0, "Bytes held by admitted jobs")                                                                \
    X(max_request_seconds, 300, "Seconds a direct request may take")                                                   \
    X(max_connections, 4096, "Open connections")                                                                       \
    X(max_stall_seconds, 60, "Seconds a client may stay silent, or take over a request's headers")                     \
    X(min_client_rate, 1024, "Bytes a second at which a client must send or read")                                     \
    X(max_job_age_seconds, 7 * 24 * 3600, "Seconds a finished job is kept")

struct limits {
#define LIMIT_FIELD(name, default_value, meaning) uint64_t name;
    LIMITS_TABLE(LIMIT_FIELD)
#undef LIMIT_FIELD
};

#define LIMIT_DEFAULT(name, default_value, meaning) .name = (default_value),
#define LIMITS_DEFAULT ((struct limits){ LIMITS_TABLE(LIMIT_DEFAULT) })
