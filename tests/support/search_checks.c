#include "tests/support/search_checks.h"

#include "tests/oracle/search.h"
#include "tests/support/testing.h"

void append_owned(json_t *fields, const char *name, char *sequence)
{
    json_array_append_new(json_object_get(fields, name), json_string(sequence));
    free(sequence);
}

void plant(struct random *random, const char *query, char *target, size_t place)
{
    char *copy = random_mutant(random, DNA_LETTERS, query, random_next(random) % 2 ? 0 : 15);
    const size_t length = MIN(strlen(copy), strlen(target + place));
    const bool is_reverse = random_next(random) % 2;

    for (size_t i = 0; i < length; i++)
        target[place + i] = is_reverse ? (char)letter_complement((uint8_t)copy[length - 1 - i]) : copy[i];
    free(copy);
}

struct search_task *parse_search(const json_t *fields)
{
    struct error err;
    struct task *task =
        task_parse(kind_find("search"), &(struct request){ .fields = (json_t *)fields }, &LIMITS_DEFAULT, &err);

    EXPECT_OK(task, err);
    return (struct search_task *)task;
}

struct search_state *run_search(const struct search_task *task, struct rig *rig, struct cut cut)
{
    struct error err;
    struct search_state *state = task_run_alone(&task->base, rig->worker, cut.shard_units, cut.slice_seconds, &err);

    EXPECT_OK(state, err);
    return state;
}

static void describe_list(const struct search_task *task, const struct hit_list *list, struct query_hits own,
                          struct bytes *out)
{
    bytes_printf(out, "%zu hits%s\n", own.count, own.is_truncated ? ", truncated" : "");
    for (size_t i = own.first; i < own.first + own.count; i++) {
        const struct hit *hit = hit_list_at(list, i);
        const struct alignment *at = &hit->alignment;

        bytes_printf(out, "target %u score %d bias %.3f E %.3g", at->target_index, at->score, hit->bias, hit->evalue);
        if (task->options.detail != DETAIL_SCORE) {
            bytes_printf(out, " %c %d %d %u-%u %u-%u ", "+-"[at->is_reverse], hit -> query_frame, hit -> target_frame,
                         at -> query_begin, at -> query_end, at -> target_begin, at -> target_end);
            cigar_write(hit_operations(list, hit), at->operation_count, out);
        }
        bytes_append_byte(out, '\n');
    }
}

static void count_list(const struct hit_list *hits, bool is_truncated, struct search_tally *tally)
{
    for (size_t i = 0; i < hit_list_count(hits); i++) {
        size_t earlier = 0;

        while (hit_list_at(hits, earlier)->alignment.target_index != hit_list_at(hits, i)->alignment.target_index)
            earlier++;
        tally->hits++;
        tally->further_hits += earlier < i;
        tally->biased_hits += hit_list_at(hits, i)->bias > 1;
    }
    tally->truncated_lists += is_truncated;
    tally->whole_lists += !is_truncated;
}

static struct bytes expected_lists(const json_t *fields, const struct search_task *task,
                                   const struct statistics *statistics, struct bytes *truncations,
                                   struct search_tally *tally)
{
    const struct oracle_search search = { &task->inputs.scoring, statistics, &task->search.parameters,
                                          task->inputs.targets };
    struct bytes text = { 0 };

    for (size_t query = 0; query < task->inputs.queries->count; query++) {
        struct hit_list hits = { 0 };
        const bool is_truncated =
            oracle_search(&search, json_string_value(json_array_get(json_object_get(fields, "query"), query)), &hits);

        describe_list(task, &hits, (struct query_hits){ 0, hit_list_count(&hits), .is_truncated = is_truncated },
                      &text);
        bytes_append_byte(truncations, is_truncated);
        count_list(&hits, is_truncated, tally);
        hit_list_free(&hits);
    }
    return text;
}

static void expect_same_lines(const char *found, const char *expected, const char *rig, size_t seed)
{
    size_t line = 0;

    for (size_t i = 0; found[i] && found[i] == expected[i]; i++)
        line = found[i] == '\n' ? i + 1 : line;
    EXPECT(strcmp(found, expected) == 0, "%s, seed %zu: found\n%.400s\nnot\n%.400s", rig, seed, found + line,
           expected + line);
}

void check_search(json_t *fields, struct random *random, size_t seed, struct search_tally *tally)
{
    struct bytes expected = { 0 }, truncations = { 0 };

    FOR_EACH_RIG (rig) {
        const struct cut cut =
            random_next(random) % 3 ? (struct cut){ (uint64_t)random_between(random, 1, 3), 0 } : UNCUT;
        struct search_task *task = parse_search(fields);
        struct bytes found = { 0 };

        if (tally->adjust)
            tally->adjust(task, seed);
        struct search_state *state = run_search(task, rig, cut);
        if (!expected.size)
            expected = expected_lists(fields, task, &state->statistics, &truncations, tally);
        for (size_t query = 0; query < state->result.query_count; query++) {
            struct query_hits own = state->result.queries[query];

            assert_true(!own.may_be_truncated || (task->search.parameters.may_leave_open && own.count));
            tally->open_lists += own.may_be_truncated;
            own.is_truncated |= own.may_be_truncated && bytes_text(&truncations)[query];
            describe_list(task, &state->result.hits, own, &found);
        }
        tally->skipping_searches += state->scanned_cells < task->base.work / 2;
        tally->rescanned_searches += state->scanned_cells > task->search.scan_cost;
        expect_same_lines(bytes_text(&found), bytes_text(&expected), rig->name, seed);
        tally->rescans += state->depth > 1;
        bytes_free(&found);
        task_state_destroy(&task->base, state);
        task_destroy(&task->base);
    }
    bytes_free(&expected);
    bytes_free(&truncations);
    json_decref(fields);
}
