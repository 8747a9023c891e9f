/* A target of several datasets, which is read as their concatenation. */
#pragma once

#include "kinds/request.h"
#include "report/report.h"

/* Starts as { 0 }, which is what any other target leaves it. */
struct target_datasets {
    struct report_dataset *list;
    size_t count;
    json_t *names;
    struct sequence_set *first; /* The concatenation counts against its budget. */
};

/* For a request that has request_target_datasets(). Returns a new reference, or NULL. Clear `datasets` either way. */
struct sequence_set *target_datasets_read(struct target_datasets *datasets, const struct request *request,
                                          struct error *err);
void target_datasets_clear(struct target_datasets *datasets);
