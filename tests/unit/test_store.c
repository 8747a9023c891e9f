/* Sets and datasets in the store: what goes in comes out, damage is refused, and files go when nothing needs them. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "seqio/reader.h"
#include "store/datasets/set_file.h"
#include "store/parts.h"
#include "tests/support/stores.h"

#define FASTA ">one first\nACGTacgt\n>empty\n>two\nGGU\n>one again\nTT\n"
#define FASTQ "@read1 a read\nACGT\n+\nIIH!\n@read2\nGG\n+\n@@\n"

static struct sequence_set *open_named(struct store *store, const char *name)
{
    struct error err;
    struct sequence_set *set = dataset_open(store, name, "", &err);

    EXPECT_OK(set, err);
    return set;
}

static void expect_same_sets(const struct sequence_set *set, const struct sequence_set *expected)
{
    const size_t table_size = (expected->count + 1) * sizeof(uint64_t);

    assert_int_equal(set->type, expected->type);
    assert_int_equal(set->count, expected->count);
    assert_int_equal(set->longest, expected->longest);
    assert_int_equal(set->letter_count, expected->letter_count);
    assert_memory_equal(set->letters, expected->letters, set->letter_count);
    assert_memory_equal(set->starts, expected->starts, table_size);
    assert_memory_equal(set->name_starts, expected->name_starts, table_size);
    assert_memory_equal(set->names, expected->names, set->name_starts[set->count]);
    assert_memory_equal(set->histogram, expected->histogram, sizeof set->histogram);
    assert_int_equal(!set->qualities, !expected->qualities);
    if (set->qualities)
        assert_memory_equal(set->qualities, expected->qualities, set->letter_count);
    assert_int_equal(set->warnings.count, expected->warnings.count);
    if (set->warnings.count)
        assert_memory_equal(set->warnings.texts.data, expected->warnings.texts.data, expected->warnings.texts.size);
}

static void test_a_dataset_reads_like_the_same_input_on_the_heap(void **state)
{
    static const uint8_t slack[SEQUENCE_SET_SLACK];
    static const char *const inputs[] = { FASTA, FASTQ, "MKVLAAGIW*" };
    struct store_rig *rig = *state;

    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        upload_text(rig->store, "set", inputs[i]);
        store_rig_reopen(rig);
        struct sequence_set *set = open_named(rig->store, "set"), *expected = read_set(inputs[i]);

        expect_same_sets(set, expected);
        assert_true(set->is_dataset);
        assert_int_equal((uintptr_t)set->letters % 4096, 0);
        assert_memory_equal(set->letters + set->letter_count, slack, sizeof slack);
        sequence_set_release(set);
        sequence_set_release(expected);
    }
}

static void test_a_saved_set_has_a_file_while_it_lives(void **state)
{
    struct store_rig *rig = *state;
    struct error err;
    struct sequence_set *sets[] = { read_set(FASTA), read_set(FASTQ),
                                    sequence_set_read("", 0, &(struct read_options){ .as = READ_TEXT }, &err),
                                    sequence_set_read("a\0\xff", 3, &(struct read_options){ .as = READ_TEXT }, &err) };

    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct set_key key, key_of_copy;

        EXPECT_OK(sets[i] && store_set_key(rig->store, sets[i], &key, &err), err);
        struct sequence_set *copy = store_set_open(rig->store, &key, &err);
        EXPECT_OK(copy && store_set_key(rig->store, copy, &key_of_copy, &err), err);
        expect_same_sets(copy, sets[i]);
        assert_false(copy->is_dataset);
        assert_string_equal(key.text, key_of_copy.text);
        sequence_set_release(copy);
        assert_int_equal(folder_count(rig->folder.text, "sets"), 1);
        sequence_set_release(sets[i]);
        assert_int_equal(folder_count(rig->folder.text, "sets"), 0);
    }
}

static void test_names_share_a_set_and_users_keep_it(void **state)
{
    struct store_rig *rig = *state;
    struct error err;

    upload_text(rig->store, "a", FASTA);
    struct sequence_set *set = open_named(rig->store, "a");
    upload_text(rig->store, "b", FASTA);
    struct sequence_set *same = open_named(rig->store, "b");
    assert_ptr_equal(set, same);
    sequence_set_release(same);

    upload_text(rig->store, "a", FASTQ);
    EXPECT_OK(dataset_delete(rig->store, "b", "", &err), err);
    assert_int_equal(folder_count(rig->folder.text, "sets"), 2);
    assert_memory_equal(set->letters, "ACGTacgtGGUTT", 13);
    sequence_set_release(set);
    assert_int_equal(folder_count(rig->folder.text, "sets"), 1);
}

static void test_a_set_outlives_its_store(void **state)
{
    struct store_rig *rig = *state;

    upload_text(rig->store, "a", FASTA);
    struct sequence_set *set = open_named(rig->store, "a");
    store_rig_reopen(rig);
    assert_string_equal(sequence_id(set, 1), "two");
    sequence_set_release(set);
    sequence_set_release(open_named(rig->store, "a"));
}

static void test_ids_are_found_across_runs_of_the_index(void **state)
{
    const uint64_t count = 2 * SET_FILE_INDEX_RUN + 100;
    struct store_rig *rig = *state;
    struct bytes fasta = { 0 };
    uint64_t record;

    /* The first two ids have the same CRC-32. */
    bytes_append_text(&fasta, ">plumless\nA\n>buckeroo\nC\n");
    for (uint64_t i = 2; i < count; i++)
        bytes_printf(&fasta, ">r%u text\nA\n", (unsigned)i);
    bytes_append_text(&fasta, ">r7 a later duplicate\nG\n");
    upload_text(rig->store, "many", bytes_text(&fasta));
    struct sequence_set *set = open_named(rig->store, "many");

    for (uint64_t i = 0; i < count; i++)
        EXPECT(set_file_find(set, sequence_id(set, i), &record) && record == i, "%s", sequence_id(set, i));
    assert_false(set_file_find(set, "r", &record));
    assert_false(set_file_find(set, "text", &record));
    assert_false(set_file_find(set, "", &record));
    sequence_set_release(set);
    bytes_free(&fasta);
}

static void expect_damaged(struct store *store, uint64_t place)
{
    struct error err;

    EXPECT(!dataset_open(store, "reads", "", &err), "damage at %u goes unseen", (unsigned)place);
    assert_int_equal(err.code, ERROR_DAMAGED);
    assert_non_null(strstr(err.message, "\"reads\""));
}

static void test_any_changed_byte_or_length_is_refused(void **state)
{
    struct store_rig *rig = *state;

    upload_text(rig->store, "reads", FASTQ "@read1\nA\n+\nI\n");
    const struct path file = folder_only_file(rig->folder.text, "sets");
    const uint64_t size = file_size(file.text);
    for (uint64_t at = 0; at < size; at++) {
        file_flip_byte(file.text, at);
        expect_damaged(rig->store, at);
        file_flip_byte(file.text, at);
        /* A date of its own makes the mended file new to the store, however coarse the clock. */
        assert_int_equal(utimensat(AT_FDCWD, file.text, (struct timespec[]){ { 0 }, { .tv_sec = (time_t)at } }, 0), 0);
        sequence_set_release(open_named(rig->store, "reads"));
    }
    for (uint64_t length = size + 1; length-- > 0;) {
        assert_int_equal(truncate(file.text, (off_t)(length == size ? size + 1 : length)), 0);
        expect_damaged(rig->store, length);
    }
    assert_int_equal(unlink(file.text), 0);
    expect_damaged(rig->store, 0);
}

/* What passes without the sums must still be safe to read; the sanitizers judge that. */
static void test_the_structure_check_needs_no_sums(void **state)
{
    struct store_rig *rig = *state;
    size_t refused = 0;
    struct error err;
    uint64_t record;

    upload_text(rig->store, "set", FASTA);
    struct bytes file = read_file(folder_only_file(rig->folder.text, "sets").text);
    for (size_t at = 0; at < file.size; at++) {
        file.data[at] ^= 0x80;
        struct sequence_set *set = set_file_load(file.data, file.size, &err);
        for (uint64_t i = 0; set && i < set->count; i++) {
            assert_true(sequence_letters(set, i)[sequence_length(set, i) - 1] < 128);
            assert_true(strlen(sequence_description(set, i)) < 6);
            assert_true(!set_file_find(set, sequence_id(set, i), &record) || record < set->count);
        }
        refused += !set;
        sequence_set_release(set);
        file.data[at] ^= 0x80;
    }
    assert_true(refused > sizeof(uint64_t[256]));
    ((struct set_file_header *)file.data)->version = SET_FILE_VERSION + 1;
    assert_null(set_file_load(file.data, file.size, &err));
    assert_non_null(strstr(err.message, "format version 3"));
    bytes_free(&file);
}

static bool import_file(struct store *store, const struct set_key *key, const struct bytes *file, size_t size,
                        size_t piece)
{
    struct error err;
    struct set_import *import = set_import_begin(store, key, &err);
    bool ok = true;

    EXPECT_OK(import, err);
    for (size_t at = 0; ok && at < size; at += piece)
        ok = set_import_write(import, file->data + at, MIN(piece, size - at), &err);
    struct sequence_set *set = ok ? set_import_finish(import, &err) : NULL;
    EXPECT(set || err.code == ERROR_DAMAGED, "%s", err.message);
    set_import_destroy(import);
    sequence_set_release(set);
    return set != NULL;
}

static void test_an_import_is_checked_and_cached(void **state)
{
    struct store_rig *rig = *state, other = store_rig_open();
    const struct set_key key = upload_text(other.store, "set", FASTA).key;
    struct bytes file = read_file(folder_only_file(other.folder.text, "sets").text);
    const size_t size = file.size;
    struct error err;

    bytes_append_byte(&file, 0);
    assert_false(import_file(rig->store, &key, &file, 0, 1));
    assert_false(import_file(rig->store, &key, &file, size - 1, 1000));
    assert_false(import_file(rig->store, &key, &file, size + 1, 1000));
    for (size_t at = 0; at < size; at += 97) {
        file.data[at] ^= 1;
        assert_false(import_file(rig->store, &key, &file, size, size));
        file.data[at] ^= 1;
    }
    assert_int_equal(folder_count(rig->folder.text, "sets") + folder_count(rig->folder.text, "drafts"), 0);

    for (size_t piece = 1; piece <= 8192; piece *= 8)
        assert_true(import_file(rig->store, &key, &file, size, piece));
    store_rig_reopen(rig);
    set_cache_expire(rig->store);
    assert_int_equal(folder_count(rig->folder.text, "sets"), 1);
    EXPECT_OK(database_run(rig->store->database, "UPDATE cached_sets SET used = 1", NULL, &err), err);
    set_cache_expire(rig->store);
    assert_int_equal(folder_count(rig->folder.text, "sets"), 0);
    bytes_free(&file);
    store_rig_close(&other);
}

static int64_t created_of(struct store *store, const char *name)
{
    struct dataset dataset;
    struct error err;

    return dataset_describe(store, name, "", &dataset, NULL, &err) ? dataset.created : 0;
}

static void test_the_latest_version_of_a_mirrored_name_wins(void **state)
{
    struct store *store = ((struct store_rig *)*state)->store;
    struct dataset theirs = upload_text(store, "set", FASTA);
    const int64_t first = theirs.created, future = first + 1000000;
    struct error err;

    theirs.created = first - 1;
    EXPECT_OK(dataset_mirror_put(store, &theirs, &err) && dataset_mirror_delete(store, "set", first - 1, &err), err);
    assert_int_equal(created_of(store, "set"), first);
    theirs.created = future;
    EXPECT_OK(dataset_mirror_put(store, &theirs, &err), err);
    assert_int_equal(created_of(store, "set"), future);
    assert_int_equal(upload_text(store, "set", FASTQ).created, future + 1);
    EXPECT_OK(dataset_mirror_delete(store, "set", future + 1, &err) && dataset_mirror_delete(store, "set", 1, &err),
              err);
    assert_int_equal(created_of(store, "set"), 0);
}

/* Returns its argument if it only ever saw one of the two versions, whole, or none. */
static void *churn(void *store)
{
    for (int round = 0; round < 60; round++) {
        struct dataset dataset;
        struct set_key key;
        struct error err;

        if (!try_upload(store, "set", "", round % 2 ? FASTA : FASTQ, &dataset, &err))
            return NULL;
        struct sequence_set *set = dataset_open(store, "set", "", &err);
        if (!set && err.code != ERROR_NOT_FOUND)
            return NULL;
        if (round % 3 == 0 && !dataset_delete(store, "set", "", &err) && err.code != ERROR_NOT_FOUND)
            return NULL;
        if (!set)
            continue;
        struct sequence_set *again = store_set_key(store, set, &key, &err) ? store_set_open(store, &key, &err) : NULL;
        const bool is_right = again && again->letter_count == (set->qualities ? 6 : 13);
        sequence_set_release(again);
        sequence_set_release(set);
        if (!is_right)
            return NULL;
    }
    return store;
}

static void test_threads_put_open_and_delete_at_once(void **state)
{
    struct store_rig *rig = *state;
    pthread_t threads[4];
    size_t good = 0;

    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, rig->store), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result;

        pthread_join(threads[i], &result);
        good += result != NULL;
    }
    assert_int_equal(good, COUNT_OF(threads));
    assert_int_equal(folder_count(rig->folder.text, "sets"), created_of(rig->store, "set") != 0);
}

/* The answer to `sql` after opening with `count` of the steps; -1 if that is refused. */
static int64_t open_and_ask(const char *path, const char *const *steps, int count, const char *sql, struct error *err)
{
    struct database *database = database_open(path, &(struct migrations){ steps, count }, err);
    int64_t answer = -1;

    if (database)
        EXPECT_OK(database_integer(database, sql, NULL, &answer, err), *err);
    database_close(database);
    return answer;
}

static void test_migrations_run_once_and_all_or_none(void **state)
{
    static const char *const steps[] = { "CREATE TABLE t (a); INSERT INTO t VALUES (1)", "UPDATE t SET a = a * 10",
                                         "UPDATE t SET a = a + 5", "UPDATE t SET a = 0", "UPDATE nowhere SET a = 0" };
    const struct path path = path_of("%s/other.sqlite", ((struct store_rig *)*state)->folder.text);
    struct error err;

    assert_int_equal(open_and_ask(path.text, steps, 1, "SELECT a FROM t", &err), 1);
    assert_int_equal(open_and_ask(path.text, steps, 3, "SELECT a FROM t", &err), 15);
    assert_int_equal(open_and_ask(path.text, steps, 5, "SELECT a FROM t", &err), -1);
    assert_int_equal(open_and_ask(path.text, steps, 2, "SELECT a FROM t", &err), -1);
    assert_non_null(strstr(err.message, "store version 3, from a newer alignd"));
    assert_int_equal(open_and_ask(path.text, steps, 3, "SELECT a FROM t", &err), 15);
}

static void test_a_lost_catalogue_costs_no_files(void **state)
{
    struct store_rig *rig = *state;
    const struct path catalogue = path_of("%s/catalogue.sqlite", rig->folder.text);
    struct error err;

    upload_text(rig->store, "set", FASTA);
    store_close(rig->store);
    rig->store = NULL;
    file_flip_byte(catalogue.text, 0);
    assert_null(store_open(rig->folder.text, &err));
    assert_non_null(strstr(err.message, "the catalogue is damaged"));
    assert_int_equal(unlink(catalogue.text), 0);
    assert_null(store_open(rig->folder.text, &err));
    assert_non_null(strstr(err.message, "catalogue.sqlite is missing"));
    assert_int_equal(folder_count(rig->folder.text, "sets"), 1);
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, store_rig_setup, store_rig_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_a_dataset_reads_like_the_same_input_on_the_heap),
        STORE_TEST(test_a_saved_set_has_a_file_while_it_lives),
        STORE_TEST(test_names_share_a_set_and_users_keep_it),
        STORE_TEST(test_a_set_outlives_its_store),
        STORE_TEST(test_ids_are_found_across_runs_of_the_index),
        STORE_TEST(test_any_changed_byte_or_length_is_refused),
        STORE_TEST(test_the_structure_check_needs_no_sums),
        STORE_TEST(test_an_import_is_checked_and_cached),
        STORE_TEST(test_the_latest_version_of_a_mirrored_name_wins),
        STORE_TEST(test_threads_put_open_and_delete_at_once),
        STORE_TEST(test_migrations_run_once_and_all_or_none),
        STORE_TEST(test_a_lost_catalogue_costs_no_files),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
