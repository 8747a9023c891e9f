#include "tests/support/stores.h"

#include "seqio/reader.h"

struct store_rig store_rig_open(void)
{
    struct store_rig rig = { .folder = folder_create_temporary() };

    store_rig_reopen(&rig);
    return rig;
}

void store_rig_reopen(struct store_rig *rig)
{
    struct error err;

    store_close(rig->store);
    rig->store = store_open(rig->folder.text, &err);
    EXPECT_OK(rig->store, err);
}

void store_rig_close(struct store_rig *rig)
{
    store_close(rig->store);
    folder_remove(rig->folder.text);
}

int store_rig_setup(void **state)
{
    static struct store_rig rig;

    rig = store_rig_open();
    *state = &rig;
    return 0;
}

int store_rig_teardown(void **state)
{
    store_rig_close(*state);
    return 0;
}

bool try_upload(struct store *store, const char *name, const char *owner, const char *text, struct dataset *dataset,
                struct error *err)
{
    struct dataset_upload *upload =
        dataset_upload_begin(store, &(struct upload_options){ .name = name, .client = owner }, &LIMITS_DEFAULT, err);
    struct warnings warnings = { 0 };
    bool has_replaced;
    const bool ok = upload && dataset_upload_write(upload, text, strlen(text), err) &&
                    dataset_upload_finish(upload, dataset, &warnings, &has_replaced, err);

    dataset_upload_destroy(upload);
    warnings_free(&warnings);
    return ok;
}

struct dataset upload_text(struct store *store, const char *name, const char *text)
{
    struct dataset dataset;
    struct error err;

    EXPECT_OK(try_upload(store, name, "", text, &dataset, &err), err);
    return dataset;
}

struct sequence_set *read_set(const char *text)
{
    struct error err;
    struct sequence_set *set = sequence_set_read(text, strlen(text), &(struct read_options){ 0 }, &err);

    EXPECT_OK(set, err);
    return set;
}
