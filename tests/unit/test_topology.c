/* Which records are circular, on the heap and in a set's file. */
#include "seqio/reader.h"
#include "store/datasets/sets.h"
#include "tests/support/stores.h"

#define ENTRY(name, topology) "LOCUS " name " 4 bp DNA " topology "\nORIGIN\n1 acgt\n//\n"
#define WITHOUT_LETTERS "LOCUS x 4 bp DNA circular\n//\n"
#define ENTRIES ENTRY("a", "linear") WITHOUT_LETTERS ENTRY("b", "") ENTRY("c", "circular") ENTRY("d", "linear")

static void expect_topology(const struct sequence_set *set, const char *wanted)
{
    assert_int_equal(set->count, strlen(wanted));
    for (uint64_t i = 0; i < set->count; i++)
        EXPECT(sequence_is_circular(set, i) == (wanted[i] == 'o'), "record %d of %s", (int)i, wanted);
    assert_int_equal(set->topology != NULL, strchr(wanted, 'o') != NULL);
}

static void test_topology_is_read_and_stored(void **state)
{
    static const char *const wanted[] = {
        [TOPOLOGY_AS_STATED] = "--o-", [TOPOLOGY_LINEAR] = "----", [TOPOLOGY_CIRCULAR] = "oooo"
    };
    const struct store_rig *rig = *state;
    struct error err;

    for (enum read_topology topology = 0; topology < COUNT_OF(wanted); topology++) {
        struct sequence_set *set =
            sequence_set_read(ENTRIES, strlen(ENTRIES), &(struct read_options){ .topology = topology }, &err);
        struct set_key key;

        EXPECT_OK(set && store_set_key(rig->store, set, &key, &err), err);
        struct sequence_set *stored = store_set_open(rig->store, &key, &err);
        EXPECT_OK(stored, err);
        expect_topology(set, wanted[topology]);
        expect_topology(stored, wanted[topology]);
        assert_string_equal(sequence_id(stored, 3), "d");
        sequence_set_release(stored);
        sequence_set_release(set);
    }

    const struct dataset dataset = upload_text(rig->store, "plasmids", ENTRIES);
    struct sequence_set *uploaded = store_set_open(rig->store, &dataset.key, &err);
    EXPECT_OK(uploaded, err);
    expect_topology(uploaded, wanted[TOPOLOGY_AS_STATED]);
    sequence_set_release(uploaded);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test_setup_teardown(test_topology_is_read_and_stored,
                                                                        store_rig_setup, store_rig_teardown) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
