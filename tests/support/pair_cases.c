#include "tests/support/pair_cases.h"

#include <math.h>

#include "kinds/alignment/align.h"
#include "tests/oracle/alignment.h"
#include "tests/support/testing.h"

static uint32_t number_in(const json_t *row, const char *name)
{
    return (uint32_t)json_integer_value(json_object_get(row, name));
}

/* A range without letters has no positions, so it is tried at both ends of its sequence. */
static const char *check_cigar(const struct align_task *task, const json_t *row, int32_t score)
{
    const struct sequence_set *queries = task->inputs.queries, *targets = task->inputs.targets;
    const struct pair pair = { .query = queries->letters,
                               .target = targets->letters,
                               .query_length = queries->longest,
                               .target_length = targets->longest,
                               .mode = task->options.mode };
    const char *fault = "";

    for (int at_end = 0; fault && at_end < 4; at_end++) {
        struct alignment alignment = { .score = score,
                                       .query_begin = number_in(row, "query_start") - 1,
                                       .query_end = number_in(row, "query_end"),
                                       .target_begin = number_in(row, "target_start") - 1,
                                       .target_end = number_in(row, "target_end") };

        if (!alignment.query_end)
            alignment.query_begin = alignment.query_end = at_end & 1 ? pair.query_length : 0;
        if (!alignment.target_end)
            alignment.target_begin = alignment.target_end = at_end & 2 ? pair.target_length : 0;
        fault = oracle_check_cigar(&task->inputs.scoring, &pair, &alignment,
                                   json_string_value(json_object_get(row, "cigar")));
    }
    return fault;
}

static void check_case(json_t *(*align)(void *context, const json_t *fields), void *context, const json_t *line)
{
    const char *id = json_string_value(json_object_get(line, "id"));
    const double expected = json_number_value(json_object_get(line, "score"));
    const struct request request = { .fields = json_deep_copy(line) };
    struct error err;

    json_object_del(request.fields, "id");
    json_object_del(request.fields, "score");
    json_object_del(request.fields, "confirmed_by");
    json_object_set_new(request.fields, "strand", json_string("forward"));
    struct task *task = task_parse(kind_find("align"), &request, &LIMITS_DEFAULT, &err);

    EXPECT(task, "%s: %s", id, err.message);
    for (int with_cigar = 1; with_cigar >= 0; with_cigar--) {
        const struct align_task *parsed = (const struct align_task *)task;
        json_t *results = align(context, request.fields), *row = json_array_get(results, 0);
        const double score = json_number_value(json_object_get(row, "score"));

        EXPECT(json_array_size(results) == 1 && score == expected, "%s scores %g, not %g", id, score, expected);
        const char *fault = with_cigar ? check_cigar(parsed, row, lround(score * parsed->inputs.scoring.scale)) : NULL;

        EXPECT(!fault, "%s: %s", id, fault);
        json_object_set_new(request.fields, "detail", json_string("score"));
        json_decref(results);
    }
    task_destroy(task);
    json_decref(request.fields);
}

void check_pair_cases(json_t *(*align)(void *context, const json_t *fields), void *context)
{
    json_t *lines = read_json_lines("tests/data/pairs.jsonl");

    assert_int_equal(json_array_size(lines), 300);
    for (size_t i = 0; i < json_array_size(lines); i++)
        check_case(align, context, json_array_get(lines, i));
    json_decref(lines);
}
