/* The datasets that a target is made of. Several are read as their concatenation. */
#pragma once

#include "kinds/request.h"
#include "report/report.h"

/* Starts as { 0 }, which is what a target that is no dataset leaves it. */
struct target_datasets {
    struct report_dataset *list;
    size_t count;
    json_t *names;              /* Keeps the list's names alive. */
    struct sequence_set *first; /* The concatenation counts against its budget. */
};

/* For a request that has request_target_datasets(). Returns a new reference, or NULL. Clear `datasets` either way. */
struct sequence_set *target_datasets_read(struct target_datasets *datasets, const struct request *request,
                                          struct error *err);
/* Lists the target's name if it is a single dataset, and does nothing otherwise. */
MUST_USE bool target_datasets_note_one(struct target_datasets *datasets, const struct request *request,
                                       struct error *err);
void target_datasets_clear(struct target_datasets *datasets);
