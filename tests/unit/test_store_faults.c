/* A fixed series of changes meets a fault at its first write or sync, then at its second, and so on to its last. Each
 * time the store must hold every change that was acknowledged, and the one in progress whole or not at all. */
#include <errno.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/jobs/records.h"
#include "tests/support/stores.h"

enum fault { FULL_ONCE, FULL_FROM_THEN_ON, SUDDEN_EXIT };

static struct {
    enum fault fault;
    long countdown; /* Calls until the fault; below 0 there is none. */
    bool has_struck;
    int changes_done;
    unsigned disk_mebibytes, free_mebibytes;
} plan = { .countdown = -1 };

#define EXIT_UNSTRUCK 100

static bool strikes(bool is_write)
{
    if (plan.countdown < 0 || (!is_write && plan.fault != SUDDEN_EXIT))
        return false;
    if (plan.countdown > 0) {
        plan.countdown--;
        return false;
    }
    if (plan.fault == SUDDEN_EXIT)
        _exit(plan.changes_done);
    if (plan.fault == FULL_ONCE)
        plan.countdown = -1;
    plan.has_struck = true;
    errno = ENOSPC;
    return true;
}

/* These take the place of the C library's, for SQLite too. Syncs do nothing, since no power is cut here. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    return strikes(true) ? -1 : syscall(SYS_pwrite64, descriptor, data, size, offset);
}

ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    return pwrite(descriptor, data, size, offset);
}

int fsync(int descriptor)
{
    (void)descriptor;
    return strikes(false) ? -1 : 0;
}

int fdatasync(int descriptor)
{
    return fsync(descriptor);
}

int fstatvfs(int descriptor, struct statvfs *disk)
{
    (void)descriptor;
    *disk = (struct statvfs){ .f_frsize = 1 << 20, .f_blocks = plan.disk_mebibytes, .f_bavail = plan.free_mebibytes };
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#define JOB_ID "0123456789abcdef0123456789abcdef"
#define RESULT_BYTES 300000

static const struct field_spec test_fields[] = { { "query", .type = FIELD_SEQUENCES }, { 0 } };
static const struct job_kind test_kind = { .name = "test", .fields = test_fields };

static bool replace_dataset(struct store *store, struct error *err)
{
    struct dataset dataset;

    return try_upload(store, "set", "", "@new\nACGTAC\n+\nIIIIII\n", &dataset, err);
}

static bool add_job(struct store *store, struct error *err)
{
    struct request request = { .fields = json_pack("{si}", "top", 5) };
    struct job_record record = { .id = JOB_ID, .kind = "test", .created = 1, .formats = 1 }, earlier = { 0 };
    struct saved_request saved = { 0 };

    bytes_append_text(&record.warnings, "[]");
    const bool ok = request_attach(&request, "query", read_set("GATTACA"), err) &&
                    saved_request_create(&saved, store, &test_kind, &request, err) &&
                    job_records_add(&saved, &record, "key", &earlier, err);
    saved_request_clear(&saved);
    request_clear(&request);
    job_record_clear(&record);
    return ok;
}

static bool end_job(struct store *store, struct error *err)
{
    static const char content[RESULT_BYTES];
    struct job_record record = { .id = JOB_ID, .state = JOB_SUCCEEDED, .formats = 1 };
    struct document_draft result = document_begin(store, "result");
    const bool ok = document_append(&result, content, sizeof content, err) && document_publish(&result, err) &&
                    job_records_end(store, &record, &result, 1, err);

    document_end(&result);
    return ok;
}

static bool delete_dataset(struct store *store, struct error *err)
{
    return dataset_delete(store, "set", "", err);
}

static bool delete_job(struct store *store, struct error *err)
{
    return job_records_delete(store, JOB_ID, err);
}

static bool (*const changes[])(struct store *, struct error *) = { replace_dataset, add_job, end_job, delete_dataset,
                                                                   delete_job };

/* What look() sees after so many changes. */
static const char *const stages[] = {
    "4 letters, no job, 1 files",
    "6 letters, no job, 1 files",
    "6 letters, queued job of 7, 2 files",
    "6 letters, succeeded job of 300000, 2 files",
    "0 letters, succeeded job of 300000, 1 files",
    "0 letters, no job, 0 files",
};

static struct path look_at_job(struct store *store)
{
    struct job_record record = { 0 };
    struct request request = { 0 };
    struct document result;
    struct error err;
    uint64_t size;

    if (!job_records_get(store, JOB_ID, "", &record, &err))
        return path_of("%s", err.code == ERROR_NOT_FOUND ? "no job" : err.message);
    if (record.state == JOB_QUEUED) {
        EXPECT_OK(job_records_read_request(store, JOB_ID, &test_kind, &request, &size, &err), err);
        size = request_attachment(&request, "query")->letter_count;
        request_clear(&request);
    } else {
        EXPECT_OK(document_open(store, JOB_ID, "result", false, &result, &err), err);
        size = result.size;
        document_close(&result);
    }
    const struct path seen = path_of("%s job of %u", job_state_names[record.state], (unsigned)size);
    job_record_clear(&record);
    return seen;
}

static struct path look(const struct store_rig *rig)
{
    const char *folder = rig->folder.text;
    struct error err;
    struct sequence_set *set = dataset_open(rig->store, "set", "", &err);

    EXPECT(set || err.code == ERROR_NOT_FOUND, "%s", err.message);
    const unsigned letters = set ? (unsigned)set->letter_count : 0;
    sequence_set_release(set);
    return path_of("%u letters, %s, %zu files", letters, look_at_job(rig->store).text,
                   folder_count(folder, "sets") + folder_count(folder, "documents") + folder_count(folder, "drafts"));
}

static void make_changes(struct store *store, struct error *err)
{
    while (plan.changes_done < (int)COUNT_OF(changes) && changes[plan.changes_done](store, err))
        plan.changes_done++;
}

static struct store_rig prepare(enum fault fault)
{
    struct store_rig rig = store_rig_open();

    upload_text(rig.store, "set", ">old\nACGT\n");
    plan.fault = fault;
    plan.has_struck = false;
    plan.changes_done = 0;
    return rig;
}

static void fill_the_disk_at_every_write(enum fault fault)
{
    long call = 0;

    do {
        struct store_rig rig = prepare(fault);
        struct error err = { .code = ERROR_DISK_FULL };

        plan.countdown = call++;
        make_changes(rig.store, &err);
        plan.countdown = -1;
        EXPECT(err.code == ERROR_DISK_FULL, "write %ld: %s", call, err.message);
        assert_string_equal(look(&rig).text, stages[plan.changes_done]);
        if (call % 2) {
            store_rig_reopen(&rig);
            assert_string_equal(look(&rig).text, stages[plan.changes_done]);
        }
        make_changes(rig.store, &err);
        assert_string_equal(look(&rig).text, stages[COUNT_OF(changes)]);
        store_rig_close(&rig);
    } while (plan.has_struck);
    assert_true(call > 40); /* Or SQLite's writes have gone past the stand-ins. */
}

static void test_one_write_fails(void **state)
{
    (void)state;
    fill_the_disk_at_every_write(FULL_ONCE);
}

static void test_all_further_writes_fail(void **state)
{
    (void)state;
    fill_the_disk_at_every_write(FULL_FROM_THEN_ON);
}

static int run_until_the_exit(const char *folder, long call)
{
    const pid_t child = fork();
    struct error err;
    int status;

    if (child == 0) {
        struct store *store = store_open(folder, &err);

        plan.countdown = call;
        make_changes(store, &err);
        _exit(EXIT_UNSTRUCK + plan.changes_done);
    }
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status), "the child crashed at call %ld", call);
    return WEXITSTATUS(status);
}

static void test_the_process_ends_at_any_write_or_sync(void **state)
{
    int done = 0;

    (void)state;
    for (long call = 0; done < EXIT_UNSTRUCK; call++) {
        struct store_rig rig = prepare(SUDDEN_EXIT);

        store_close(rig.store);
        rig.store = NULL;
        done = run_until_the_exit(rig.folder.text, call);
        store_rig_reopen(&rig);
        const struct path seen = look(&rig);
        const size_t stage = MIN((size_t)done, COUNT_OF(changes) - 1);
        EXPECT(strcmp(seen.text, stages[stage]) == 0 || strcmp(seen.text, stages[stage + 1]) == 0,
               "call %ld, after %d changes: %s", call, done, seen.text);
        store_rig_close(&rig);
    }
    assert_int_equal(done, EXIT_UNSTRUCK + COUNT_OF(changes));
}

static void test_files_leave_the_last_of_the_disk_free(void **state)
{
    static const struct {
        unsigned disk, free;
        bool fits;
    } cases[] = { { 100000, 64, true }, { 100000, 63, false }, { 100, 5, true }, { 100, 4, false }, { 0, 0, true } };
    struct store_rig rig = store_rig_open();
    struct error err;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        plan.disk_mebibytes = cases[i].disk;
        plan.free_mebibytes = cases[i].free;
        assert_int_equal(replace_dataset(rig.store, &err), cases[i].fits);
        assert_true(cases[i].fits || err.code == ERROR_DISK_FULL);
    }
    store_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_write_fails),
        cmocka_unit_test(test_all_further_writes_fail),
        cmocka_unit_test(test_the_process_ends_at_any_write_or_sync),
        cmocka_unit_test(test_files_leave_the_last_of_the_disk_free),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
