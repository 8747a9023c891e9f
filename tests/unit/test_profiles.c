/* Profile searches: scores against the oracle, rounds, statistics, and the same result however a job is cut. */
#include <math.h>
#include <stdio.h>

#include "tests/oracle/alignment.h"
#include "tests/support/families.h"
#include "tests/support/folders.h"
#include "tests/support/kind_checks.h"
#include "tests/support/search_checks.h"

static const struct job_kind *search_kind(void)
{
    return kind_find("search");
}

/* The first query's result on the first rig, with these further members. For the caller to release. */
static json_t *result_with(const json_t *fields, const char *members)
{
    json_t *all = json_of("{%s}", members);

    json_object_update_missing(all, (json_t *)fields);
    json_t *results = rig_results(rigs_all(), search_kind(), all, UNCUT);
    json_t *result = json_incref(json_array_get(results, 0));
    json_decref(results);
    json_decref(all);
    return result;
}

static const json_t *hit_in(const json_t *result, size_t target)
{
    const json_t *hit;
    size_t i;

    json_array_foreach (json_object_get(result, "hits"), i, hit)
        if ((size_t)json_integer_value(json_object_get(hit, "target_index")) == target)
            return hit;
    return NULL;
}

static double number_in(const json_t *object, const char *name)
{
    EXPECT(json_is_number(json_object_get(object, name)), "%s is no number", name);
    return json_number_value(json_object_get(object, name));
}

static void append_unrelated(json_t *fields, struct random *random, const char *alphabet, size_t count, size_t length)
{
    while (count--)
        append_owned(fields, "target", random_letters(random, alphabet, length));
}

/* Against the oracle. */

/* One strand or frame, as letters that the profile's forward strand is aligned with. For the caller to free. */
static char *side_of(const struct search_task *task, const char *target, unsigned index)
{
    const size_t length = strlen(target);
    uint8_t *letters = calloc(length + 1, 1);

    EXPECT(letters, "no memory");
    if (task->inputs.translation.of_target)
        translate_frame(1, (const uint8_t *)target, length, frame_at(index), 0, frame_length(length, frame_at(index)),
                        letters);
    else
        for (size_t i = 0; i < length; i++)
            letters[i] = index ? letter_complement((uint8_t)target[length - 1 - i]) : (uint8_t)target[i];
    return (char *)letters;
}

static int32_t best_score(const struct search_task *task, const int8_t *scores, const char *target)
{
    int32_t best = 0;

    for (unsigned index = 0; index < search_matrices(&task->search); index++) {
        char *letters = side_of(task, target, index);
        const struct pair pair = { .query = task->inputs.queries->letters,
                                   .query_length = task->alignment.columns,
                                   .target = (const uint8_t *)letters,
                                   .target_length = (uint32_t)strlen(letters),
                                   .mode = MODE_LOCAL,
                                   .scores = scores };
        const int32_t score = oracle_find_end(search_result_scoring(&task->search), &pair).score;

        best = MAX(best, score);
        free(letters);
    }
    return best;
}

static void expect_oracle_scores(const json_t *fields, struct rig *rig, struct cut cut, size_t seed)
{
    const json_t *targets = json_object_get(fields, "target");
    struct search_task *task = parse_search(fields);
    struct search_state *state = run_search(task, rig, cut);
    int8_t *scores = malloc((size_t)task->alignment.columns * SCORING_ROW);
    struct error err;

    EXPECT_OK(profile_build(task->search.model, &task->alignment, task->inputs.queries->letters, scores, NULL, &err),
              err);
    assert_int_equal(hit_list_count(&state->result.hits), json_array_size(targets));
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const struct alignment *found = &hit_list_at(&state->result.hits, i)->alignment;
        const int32_t wanted =
            best_score(task, scores, json_string_value(json_array_get(targets, found->target_index)));

        EXPECT(found->score == wanted, "%s, seed %zu, target %u: %d, not %d", rig->name, seed, found->target_index,
               found->score, wanted);
    }
    free(scores);
    task_state_destroy(&task->base, state);
    task_destroy(&task->base);
}

static char *encoded(struct random *random, const char *protein)
{
    char *gene = random_letters(random, DNA_LETTERS, 3 * strlen(protein));

    for (size_t i = 0; protein[i]; i++)
        for (uint8_t letter = 0; letter != (uint8_t)protein[i];) {
            gene[3 * i + random_next(random) % 3] = DNA_LETTERS[random_next(random) % 4];
            translate_frame(1, (const uint8_t *)gene + 3 * i, 3, 1, 0, 1, &letter);
        }
    return gene;
}

/* Protein, DNA on both strands, and protein against frames. Close relatives overflow 8 bits; long DNA has windows. */
static void test_scores_match_the_oracle(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 6; seed++) {
        struct random random = { seed };
        const char *alphabet = seed % 3 == 1 ? DNA_LETTERS : PROTEIN_LETTERS;
        struct family family = family_create(&random, alphabet, seed < 3 ? 30 : 90);
        json_t *fields = json_of("{'composition':false,'hits_per_target':1,'top':100,'target':[]}");

        json_object_set_new(fields, "query_alignment", family_alignment(&family, &random, 8, 60));
        for (size_t i = 0; i < 40; i++) {
            char *member = family_member(&family, &random, 5 * (unsigned)(i % 20)),
                 *copy = random_mutant(&random, alphabet, member, 8);
            char *gene = seed % 3 == 2 ? encoded(&random, copy) : strdup(copy);
            char *target = random_letters(&random, seed % 3 ? DNA_LETTERS : alphabet, i == 7 ? 5000 : 300);

            if (seed % 3)
                plant(&random, gene, target, i);
            else
                memcpy(target + i, gene, strlen(gene)); /* NOLINT(bugprone-not-null-terminated-result) */
            append_owned(fields, "target", target);
            free(member);
            free(copy);
            free(gene);
        }
        FOR_EACH_RIG (rig)
            if (seed < 3 || rig == rigs_all())
                expect_oracle_scores(fields, rig, seed % 2 ? (struct cut){ 1, 0 } : UNCUT, seed);
        family_free(&family);
        json_decref(fields);
    }
}

static void test_one_sequence_gives_the_plain_scores(void **state)
{
    static const char *const alphabets[] = { PROTEIN_LETTERS "BX", DNA_LETTERS DNA_LETTERS DNA_LETTERS "N" };

    (void)state;
    for (size_t seed = 0; seed < 4; seed++) {
        struct random random = { seed };
        char *query = random_letters(&random, alphabets[seed % 2], 70);
        json_t *fields = json_of("{'top':10,'hits_per_target':1,'composition':false,'target':[],'preset':'%s'}",
                                 seed == 2 ? "ssearch" : "blast");

        for (unsigned i = 0; i < 10; i++)
            append_owned(fields, "target", random_mutant(&random, alphabets[seed % 2], query, 8 * i));
        json_object_set_new(fields, "query_alignment", json_sprintf(">q\n%s\n>copy\n%s\n", query, query));
        json_t *by_profile = result_with(fields, "");
        json_object_del(fields, "query_alignment");
        json_object_set_new(fields, "query", json_sprintf(">q\n%s\n", query));
        json_t *plain = result_with(fields, "");

        for (size_t target = 0; target < 10; target++) {
            const json_t *found = hit_in(by_profile, target), *wanted = hit_in(plain, target);

            assert_true(number_in(found, "score") == number_in(wanted, "score"));
            assert_true(json_equal(json_object_get(found, "cigar"), json_object_get(wanted, "cigar")));
        }
        json_decref(by_profile);
        json_decref(plain);
        json_decref(fields);
        free(query);
    }
}

/* Rounds. */

/* A query, its family from close to remote, and after those unrelated targets. */
static json_t *family_search(struct random *random, const char *alphabet, size_t queries, size_t members)
{
    struct family family = family_create(random, alphabet, 100);
    json_t *fields = json_of("{'query':[],'target':[]}");

    for (size_t i = 0; i < queries; i++)
        append_owned(fields, "query",
                     i % 3 == 2 ? random_letters(random, alphabet, 50 + i)
                                : family_member(&family, random, 5 * (unsigned)i));
    for (size_t i = 0; i < members; i++)
        append_owned(fields, "target", family_member(&family, random, 15 + (unsigned)(85 * i / members)));
    append_unrelated(fields, random, alphabet, 100, 120);
    family_free(&family);
    return fields;
}

static void test_later_rounds_reach_remote_members(void **state)
{
    enum { MEMBERS = 60 };

    (void)state;
    for (size_t seed = 0; seed < 2; seed++) {
        struct random random = { 10 + seed };
        json_t *fields = family_search(&random, seed ? DNA_LETTERS : PROTEIN_LETTERS, 1, MEMBERS);
        json_t *first = result_with(fields, "'max_evalue':1"),
               *last = result_with(fields, "'max_evalue':0.003,'iterations':10");
        json_t *cut_short = result_with(fields, "'iterations':2");
        json_t *sure = result_with(fields, "'max_evalue':0.003");
        const size_t first_found = json_array_size(json_object_get(sure, "hits")),
                     found = json_array_size(json_object_get(last, "hits"));

        EXPECT(found >= first_found + 10, "seed %zu: %zu hits, after %zu", seed, found, first_found);
        for (size_t target = 0; target < json_array_size(json_object_get(fields, "target")); target++) {
            const json_t *hit = hit_in(last, target);

            assert_true(!hit || target < MEMBERS);
            const double alone = hit_in(first, target) ? number_in(hit_in(first, target), "evalue") : 1;
            assert_true(alone > 1e-5 || number_in(hit, "round") == 1);
            assert_true(!hit || alone < 1 || number_in(hit, "round") > 1);
        }
        assert_true(json_is_true(json_object_get(last, "converged")));
        assert_in_range(number_in(last, "rounds"), 3, 9);
        assert_true(json_is_false(json_object_get(cut_short, "converged")) && number_in(cut_short, "rounds") == 2);
        assert_null(json_object_get(first, "rounds"));
        json_decref(first);
        json_decref(last);
        json_decref(cut_short);
        json_decref(sure);
        json_decref(fields);
    }
}

static void test_what_is_listed_does_not_change_the_profile(void **state)
{
    struct random random = { 20 };
    json_t *fields = family_search(&random, PROTEIN_LETTERS, 1, 40);

    (void)state;
    json_object_set_new(fields, "iterations", json_integer(3));
    json_object_set_new(fields, "hits_per_target", json_integer(1));
    json_t *whole = result_with(fields, "'top':1000");
    const json_t *all = json_object_get(whole, "hits");
    char members[][64] = { "'top':1", "'top':90", "'max_targets':7", "'max_evalue':1e-12", "" };

    snprintf(members[4], sizeof *members, "'min_score':%g", number_in(json_array_get(all, 9), "score"));
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        json_t *part = result_with(fields, members[i]);
        const json_t *hit;
        size_t index;

        assert_true(json_array_size(json_object_get(part, "hits")) > 0);
        json_array_foreach (json_object_get(part, "hits"), index, hit)
            EXPECT(json_equal(hit, i < 3 ? json_array_get(all, index)
                                         : hit_in(whole, (size_t)number_in(hit, "target_index"))),
                   "%s: hit %zu differs", members[i], index);
        json_decref(part);
    }
    json_decref(whole);
    json_decref(fields);
}

/* The sum over alignments can lift a hit past a threshold or a limit that its score alone falls short of. */
static void test_a_list_is_the_start_of_the_whole_ranking(void **state)
{
    struct random random = { 25 };
    struct family family = family_create(&random, PROTEIN_LETTERS, 60);
    json_t *fields = json_of("{'hits_per_target':1,'target':[]}");
    size_t lifted = 0;

    (void)state;
    json_object_set_new(fields, "query_alignment", family_alignment(&family, &random, 3, 40));
    for (size_t i = 0; i < 40; i++) {
        char *member = family_member(&family, &random, 50),
             *piece = random_mutant(&random, PROTEIN_LETTERS, member, 10 + (unsigned)i);

        json_array_append_new(json_object_get(fields, "target"), json_sprintf("%.*s", 40, piece));
        free(member);
        free(piece);
    }
    append_unrelated(fields, &random, USUAL_PROTEIN_LETTERS, 60, 60);
    json_t *whole = result_with(fields, "'top':1000"), *alone = result_with(fields, "'top':1000,'composition':false");
    const json_t *all = json_object_get(whole, "hits");

    for (size_t place = 0; place < 45; place += 3) {
        const json_t *last = json_array_get(all, place), *hit;
        const size_t target = (size_t)number_in(last, "target_index");
        json_t *by_limit = result_with(fields, path_of("'top':%zu", place + 1).text);
        json_t *by_threshold = result_with(fields, path_of("'max_evalue':%g", number_in(last, "evalue")).text);
        size_t index;

        lifted += number_in(last, "evalue") < number_in(hit_in(alone, target), "evalue") / 2;
        json_array_foreach (all, index, hit) {
            assert_true(index > place || json_equal(hit, json_array_get(json_object_get(by_limit, "hits"), index)));
            assert_true(!hit_in(by_threshold, (size_t)number_in(hit, "target_index")) ==
                        (number_in(hit, "evalue") > number_in(last, "evalue")));
        }
        json_decref(by_limit);
        json_decref(by_threshold);
    }
    EXPECT(lifted >= 2, "the sum lifted only %zu hits", lifted);
    json_decref(whole);
    json_decref(alone);
    json_decref(fields);
    family_free(&family);
}

static void test_every_cut_and_rig_gives_one_result(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 2; seed++) {
        struct random random = { 30 + seed };
        json_t *fields = family_search(&random, seed ? DNA_LETTERS : PROTEIN_LETTERS, 3, 16);

        json_object_set_new(fields, "iterations", json_integer(3));
        json_t *wanted = rig_results(rigs_all(), search_kind(), fields, UNCUT);
        assert_true(number_in(json_array_get(wanted, 0), "rounds") > 1);
        assert_true(number_in(json_array_get(wanted, 2), "rounds") == 1);
        FOR_EACH_RIG (rig) {
            json_t *found = rig_results(rig, search_kind(), fields, (struct cut){ 1, 0 });

            EXPECT(json_equal(found, wanted), "%s, seed %zu", rig->name, seed);
            json_decref(found);
        }
        json_decref(wanted);
        json_decref(fields);
    }
}

/* A profile scores its own members well, whatever they are. That must not pass for significance. */
static void test_a_chance_hit_that_enters_stays_a_chance_hit(void **state)
{
    struct random random = { 40 };
    json_t *fields = json_of("{'query':[],'target':[],'iterations':4,'inclusion_evalue':5,'top':10}");

    (void)state;
    append_owned(fields, "query", random_letters(&random, PROTEIN_LETTERS, 150));
    append_unrelated(fields, &random, PROTEIN_LETTERS, 200, 200);
    json_t *result = result_with(fields, "");
    const json_t *hit;
    size_t i;

    assert_true(number_in(result, "rounds") > 1);
    json_array_foreach (json_object_get(result, "hits"), i, hit)
        EXPECT(number_in(hit, "evalue") > 0.001, "a chance hit has E %g", number_in(hit, "evalue"));
    json_decref(result);
    json_decref(fields);
}

/* The query has a second domain that the family lacks. Some members go on in unrelated letters, which the first
 * round's alignments run into; the targets that hold only those letters must stay out. */
static void test_what_lies_beside_the_domain_stays_out(void **state)
{
    struct random random = { 50 };
    struct family family = family_create(&random, PROTEIN_LETTERS, 120);
    char *own = family_member(&family, &random, 20), *beside = random_letters(&random, PROTEIN_LETTERS, 60);
    char *neighbour = random_letters(&random, PROTEIN_LETTERS, 60);
    json_t *fields = json_of("{'query':'%s%s','target':[],'iterations':5}", own, beside);

    (void)state;
    for (size_t i = 0; i < 60; i += 5)
        neighbour[i] = beside[i];
    for (size_t i = 0; i < 10; i++) {
        char *member = family_member(&family, &random, 30);

        json_array_append_new(json_object_get(fields, "target"), json_sprintf("%s%s", member, neighbour));
        free(member);
    }
    for (size_t i = 0; i < 60; i += 5)
        neighbour[i] = beside[i] == 'G' ? 'P' : 'G';
    json_array_append_new(json_object_get(fields, "target"), json_string(neighbour));
    append_unrelated(fields, &random, PROTEIN_LETTERS, 200, 200);

    json_t *first = result_with(fields, "'iterations':1"), *last = result_with(fields, "");
    assert_true(number_in(hit_in(first, 0), "query_end") > 160);
    assert_non_null(hit_in(last, 0));
    assert_null(hit_in(last, 10));
    json_decref(first);
    json_decref(last);
    json_decref(fields);
    family_free(&family);
    free(own);
    free(beside);
    free(neighbour);
}

static void test_chance_hits_match_their_evalues(void **state)
{
    enum { FAMILIES = 6, EVALUE = 20 };

    (void)state;
    for (size_t kind = 0; kind < 3; kind++) {
        struct random random = { 60 + kind };
        size_t hits = 0;

        for (size_t i = 0; i < FAMILIES; i++) {
            struct family family = family_create(&random, kind == 1 ? DNA_LETTERS : PROTEIN_LETTERS, 40 + 30 * i);
            json_t *fields = json_of("{'max_evalue':%d,'target':[]}", EVALUE);

            json_object_set_new(fields, "query_alignment", family_alignment(&family, &random, 3 + 6 * i, 50));
            append_unrelated(fields, &random, kind ? DNA_LETTERS : USUAL_PROTEIN_LETTERS, 150, 500);
            json_t *result = result_with(fields, "");
            hits += json_array_size(json_object_get(result, "hits"));
            json_decref(result);
            json_decref(fields);
            family_free(&family);
        }
        EXPECT(hits >= FAMILIES * EVALUE / 4 && hits <= FAMILIES * EVALUE * 3 / 2,
               "kind %zu: %zu hits, where %d are due", kind, hits, FAMILIES * EVALUE);
    }
}

/* The decoys are pieces of the targets, and here nearly every piece is a homologue's. */
static void test_a_database_of_one_family_is_still_found(void **state)
{
    enum { MEMBERS = 2000 };
    struct random random = { 65 };
    struct family family = family_create(&random, PROTEIN_LETTERS, 100);
    json_t *fields = json_of("{'target':[],'max_evalue':0.001,'max_targets':%d}", MEMBERS);

    (void)state;
    json_object_set_new(fields, "query_alignment", family_alignment(&family, &random, 12, 50));
    for (size_t i = 0; i < MEMBERS; i++) {
        char *member = family_member(&family, &random, 50);

        append_owned(fields, "target", random_mutant(&random, PROTEIN_LETTERS, member, 20));
        free(member);
    }
    json_t *result = result_with(fields, "");
    assert_in_range(json_array_size(json_object_get(result, "hits")), MEMBERS * 9 / 10, MEMBERS);
    json_decref(result);
    json_decref(fields);
    family_free(&family);
}

/* Without context, one sequence's scores come in coarse steps, and its true statistics are known. */
static void test_the_fit_agrees_with_known_statistics(void **state)
{
    enum { QUERIES = 8 };

    (void)state;
    for (size_t is_dna = 0; is_dna < 2; is_dna++) {
        const char *alphabet = is_dna ? DNA_LETTERS : USUAL_PROTEIN_LETTERS;
        struct random random = { 70 + is_dna };
        double log_ratio = 0;

        for (size_t i = 0; i < QUERIES; i++) {
            char *query = random_letters(&random, alphabet, 100);
            json_t *fields = json_of("{'query':'%s','target':['A'],'top':1,'preset':'%s','composition':false}", query,
                                     is_dna ? "blast" : "ssearch");

            append_unrelated(fields, &random, alphabet, 100, 200);
            json_array_set_new(json_object_get(fields, "target"), 0,
                               json_sprintf("%.*s%s", is_dna ? 18 : 13, query,
                                            json_string_value(json_array_get(json_object_get(fields, "target"), 1))));
            json_t *known = result_with(fields, ""),
                   *fitted = result_with(fields, "'iterations':2,'inclusion_evalue':0");
            log_ratio += log(number_in(hit_in(fitted, 0), "evalue") / number_in(hit_in(known, 0), "evalue")) / QUERIES;
            json_decref(known);
            json_decref(fitted);
            json_decref(fields);
            free(query);
        }
        EXPECT(log_ratio > log(0.7) && log_ratio < log(2.5), "the fitted E-values are %g times the known ones",
               exp(log_ratio));
    }
}

static void test_refusals(void **state)
{
#define PAIR "'query':'MKVLHW','target':'MKVLHW',"
#define FAMILY "'query_alignment':'>a\\nMKVLHW\\n>b\\nMKI-HW','target':'MKVLHW'"
    static const struct refusal refusals[] = {
        { "{" PAIR "'iterations':0}", ERROR_INVALID, "/iterations", "10" },
        { "{" PAIR "'iterations':11}", ERROR_INVALID, "/iterations", "10" },
        { "{" PAIR "'iterations':2,'inclusion_evalue':-1}", ERROR_INVALID, "/inclusion_evalue", "negative" },
        { "{" PAIR "'iterations':2,'mode':'global'}", ERROR_INVALID, "/iterations", "needs mode local" },
        { "{" PAIR "'iterations':2,'preset':'emboss'}", ERROR_INVALID, "/iterations", "needs E-values" },
        { "{'query':'ACGTACGTA','target':'MKVLHW','translate':'query','iterations':2}", ERROR_INVALID, "/iterations",
          "not translated" },
        { "{'query':'ACGT','target':'ACGT','iterations':2,'match':100,'mismatch':-300,'gap_open':700,'gap_extend':200}",
          ERROR_INVALID, "/iterations", "-128 to 127" },
        { "{" FAMILY ",'query':'MK'}", ERROR_INVALID, "/query_alignment", "not both" },
        { "{" FAMILY ",'mode':'semiglobal'}", ERROR_INVALID, "/query_alignment", "needs mode local" },
        { "{'query_alignment':['MK'],'target':'MK'}", ERROR_INVALID, "/query_alignment", "an alignment's text" },
        { "{'query_alignment':'>a\\nMKV\\n>b\\nMK','target':'MK'}", ERROR_INVALID, "/query_alignment", "row 2 (b)" },
    };

    (void)state;
    expect_refusals(rigs_all(), search_kind(), refusals, COUNT_OF(refusals));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scores_match_the_oracle),
        cmocka_unit_test(test_one_sequence_gives_the_plain_scores),
        cmocka_unit_test(test_later_rounds_reach_remote_members),
        cmocka_unit_test(test_what_is_listed_does_not_change_the_profile),
        cmocka_unit_test(test_a_list_is_the_start_of_the_whole_ranking),
        cmocka_unit_test(test_every_cut_and_rig_gives_one_result),
        cmocka_unit_test(test_a_chance_hit_that_enters_stays_a_chance_hit),
        cmocka_unit_test(test_what_lies_beside_the_domain_stays_out),
        cmocka_unit_test(test_chance_hits_match_their_evalues),
        cmocka_unit_test(test_a_database_of_one_family_is_still_found),
        cmocka_unit_test(test_the_fit_agrees_with_known_statistics),
        cmocka_unit_test(test_refusals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
