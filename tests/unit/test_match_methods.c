/* Every matching method, in every form of the kernels, against the oracle. */
#include <stdio.h>

#include "tests/oracle/match.h"
#include "tests/support/match_cases.h"

static void check_seeds(uint64_t first_seed, unsigned count, size_t most_text, size_t most_patterns)
{
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        const struct flavour *flavour = &flavours[seed % COUNT_OF(flavours)];
        struct random random = { seed };
        struct sizes sizes;
        char name[80];

        sizes.text = random_between(&random, 1, most_text);
        sizes.patterns = random_between(&random, 1, most_patterns);
        sizes.mismatches = random_between(&random, 0, 1) ? random_between(&random, 0, 4) : 0;
        sizes.shortest = sizes.mismatches + random_between(&random, 1, 1 << random_between(&random, 1, 6));
        sizes.longest = sizes.shortest + random_between(&random, 0, 1 << random_between(&random, 0, 7));
        const struct cut cut = { random_between(&random, sizes.text / 6 + 1, sizes.text), 0 };
        snprintf(name, sizeof name, "seed %zu (%s)", (size_t)seed, flavour->name);
        check_all_methods(random_match_request(&random, flavour, sizes),
                          sizes.mismatches || flavour->is_degenerate ? SORT_INEXACT : SORT_EXACT, cut, name);
    }
}

static void test_small_random_jobs(void **state)
{
    (void)state;
    check_seeds(0, 400, 1500, 24);
}

/* Past the chunks and blocks that work-items take. */
static void test_long_random_texts(void **state)
{
    (void)state;
    check_seeds(1000, 16, 400000, 3);
}

/* Which number a device takes depends on the processor, so both are tried on every one. */
static void test_every_number_of_read_streams(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(flavours); seed++) {
        struct random random = { seed };
        const struct sizes sizes = { seed % 3 ? 150000 : 3000, 3, 1 + seed, 4 + seed, seed % 2 };
        json_t *fields = random_match_request(&random, &flavours[seed / 2], sizes), *expected = oracle_match(fields);
        const struct cut cut = { random_between(&random, sizes.text / 3, sizes.text), 0 };

        FOR_EACH_RIG (rig) {
            struct device *device = rig->devices.devices[0];
            const unsigned own_streams = device->read_streams;

            for (device->read_streams = 1; device->read_streams <= 8 && device->family == FAMILY_CPU;
                 device->read_streams *= 8)
                EXPECT(check_match_request(rig, fields, expected, MATCH_RARE_BYTES, cut, "streams") &
                           1u << MATCH_RARE_BYTES,
                       "seed %zu did not use rare bytes", (size_t)seed);
            device->read_streams = own_streams;
        }
        json_decref(expected);
        json_decref(fields);
    }
}

/* Past the counters that a work-group keeps, the trie's rows of next states, and a GPU's local filter. */
static void test_many_patterns(void **state)
{
    static const struct {
        size_t flavour;
        struct sizes sizes;
    } cases[] = { { 2, { 1000, 6000, 4, 40, 0 } }, { 4, { 300, 5000, 30, 40, 0 } }, { 6, { 200, 2500, 16, 24, 2 } } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct flavour *flavour = &flavours[cases[i].flavour];

        check_all_methods(random_match_request(&(struct random){ i }, flavour, cases[i].sizes),
                          cases[i].sizes.mismatches ? SORT_INEXACT : SORT_EXACT, UNCUT, flavour->name);
    }
}

static void test_packed_bases(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct random random = { seed };
        const struct sizes sizes = { seed ? 700 : 600000, 1 + seed % 5, 7 + seed / 2, 10 + seed, 0 };
        json_t *fields = random_match_request(&random, &flavours[4 + seed % 2], sizes),
               *expected = oracle_match(fields);
        const struct cut odd_cut = { random_between(&random, sizes.text / 30, sizes.text) | 1, 0 };

        FOR_EACH_RIG (rig)
            check_match_request(rig, fields, expected, MATCH_NIBBLE_TABLES, odd_cut, "packed");
        json_decref(expected);
        json_decref(fields);
    }
}

static void test_every_border(void **state)
{
    (void)state;
    for (uint64_t units = 1; units <= 24; units++) {
        const struct cut cut = { units, 0 };

        check_all_methods(json_pack("{sss[sssss]si}", "text", "abaababaabaababaababaaba", "patterns", "a", "aba",
                                    "baab", "abaababaab", "abaababaabaababaababaaba", "max_positions", 4),
                          SORT_EXACT, cut, "exact");
        check_all_methods(json_pack("{s[ss]sssss[ss]sisi}", "target", "GAATTCGAATTCGA", "ATTCGAATNC", "alphabet", "dna",
                                    "strand", "both", "patterns", "GAATTC", "TCRAATTCG", "max_mismatches", 1,
                                    "max_positions", 9),
                          SORT_INEXACT, cut, "inexact");
    }
}

static json_t *repeated(char letter, size_t count, const char *tail)
{
    struct bytes text = { 0 };

    for (size_t i = 0; i < count; i++)
        bytes_append_byte(&text, letter);
    bytes_append_text(&text, tail);
    json_t *string = json_string(bytes_text(&text));
    bytes_free(&text);
    return string;
}

static json_t *count_only(json_t *pattern, json_int_t count)
{
    return json_pack("{sOsIs[]sb}", "pattern", pattern, "count", count, "matches", "truncated", count > 0);
}

static void test_filters_fall_back_on_the_automaton(void **state)
{
    const size_t size = 3000000;
    json_t *periodic = repeated('a', 5000, ""), *near_miss = repeated('a', 4000, "b");
    json_t *fields = json_pack("{sos[oo]}", "text", repeated('a', size, "b"), "patterns", periodic, near_miss);
    json_t *expected = json_pack("[oo]", count_only(periodic, size - 4999), count_only(near_miss, 1));

    (void)state;
    FOR_EACH_RIG (rig)
        for (enum match_method method = MATCH_RARE_BYTES; method < MATCH_METHOD_COUNT; method++)
            if (method_applies(method, rig, SORT_EXACT))
                assert_true(check_match_request(rig, fields, expected, method, UNCUT, "periodic") >> MATCH_AUTOMATON &
                            1);
    json_decref(expected);
    json_decref(fields);
}

/* In standard OpenCL C a shuffle takes so long that a filter made of them is ten times slower than another. */
static void test_only_vector_instructions_get_filters_that_shuffle(void **state)
{
    const uint32_t shuffling[] = { 1u << MATCH_NIBBLE_TABLES, 1u << MATCH_NIBBLE_TABLES | 1u << MATCH_RARE_BYTES };

    (void)state;
    for (uint64_t is_dna = 0; is_dna < 2; is_dna++) {
        const struct sizes sizes = { 1000000, is_dna ? 1 : 4, 6, 6, 0 };
        json_t *fields = random_match_request(&(struct random){ 1 }, &flavours[is_dna ? 4 : 2], sizes);
        json_t *expected = oracle_match(fields);

        FOR_EACH_RIG (rig) {
            const uint32_t methods = check_match_request(rig, fields, expected, MATCH_AUTO, UNCUT, "few");

            EXPECT(!(methods & shuffling[is_dna]) == (machine_of(worker_device(rig->worker)) != MACHINE_CPU),
                   "%s used methods %#x", rig->name, methods);
        }
        json_decref(expected);
        json_decref(fields);
    }
}

/* More hits than a launch can keep, and more letters than the first phase. */
static void test_first_positions_in_dense_text(void **state)
{
    (void)state;
    check_all_methods(json_pack("{sos[sssss]si}", "text", repeated('a', 4300000, "baab"), "patterns", "a", "aa", "aaa",
                                "aab", "b", "max_positions", 5),
                      SORT_EXACT, (struct cut){ 3000000, 0 }, "dense");
}

static void test_tiny_jobs(void **state)
{
    struct random random = { 7 };

    (void)state;
    check_all_methods(random_match_request(&random, &flavours[5], (struct sizes){ 90, 3, 2, 20, 0 }), SORT_EXACT, UNCUT,
                      "exact");
    check_all_methods(random_match_request(&random, &flavours[6], (struct sizes){ 90, 2, 8, 20, 1 }), SORT_INEXACT,
                      UNCUT, "inexact");
    check_all_methods(json_pack("{sss[ss]si}", "text", "a rose is a rose is a rose", "patterns", "a rose is a rose",
                                "rose is a rose is", "max_positions", 2),
                      SORT_EXACT, UNCUT, "long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_jobs),
        cmocka_unit_test(test_every_border),
        cmocka_unit_test(test_small_random_jobs),
        cmocka_unit_test(test_long_random_texts),
        cmocka_unit_test(test_every_number_of_read_streams),
        cmocka_unit_test(test_packed_bases),
        cmocka_unit_test(test_many_patterns),
        cmocka_unit_test(test_filters_fall_back_on_the_automaton),
        cmocka_unit_test(test_only_vector_instructions_get_filters_that_shuffle),
        cmocka_unit_test(test_first_positions_in_dense_text),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
