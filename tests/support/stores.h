/* A store in a temporary folder, for tests in process. */
#pragma once

#include "store/datasets/datasets.h"
#include "tests/support/folders.h"

struct store_rig {
    struct path folder;
    struct store *store;
};

struct store_rig store_rig_open(void);
void store_rig_reopen(struct store_rig *rig);
void store_rig_close(struct store_rig *rig);
/* For cmocka_unit_test_setup_teardown(): a rig in `*state`. */
int store_rig_setup(void **state);
int store_rig_teardown(void **state);

/* Uploads `text`, with its type detected. */
MUST_USE bool try_upload(struct store *store, const char *name, const char *owner, const char *text,
                         struct dataset *dataset, struct error *err);
/* These two fail the test if they fail. */
struct dataset upload_text(struct store *store, const char *name, const char *text);
struct sequence_set *read_set(const char *text);
