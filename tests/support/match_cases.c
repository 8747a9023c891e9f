#include "tests/support/match_cases.h"

#include "tests/oracle/match.h"

/* Plans the task again with a method that requests cannot name. */
static void prefer_method(struct task *task, enum match_method method, bool is_stored)
{
    struct site_task *match = (struct site_task *)task;
    struct match_problem *problem = &match->matcher->problem;
    struct error err;

    ((struct sequence_set *)problem->text)->is_dataset = is_stored; /* Only stored DNA is packed. */
    struct matcher *matcher = matcher_create(problem->text, &problem->needles, problem->rules, method, &err);

    EXPECT_OK(matcher, err);
    matcher_destroy(match->matcher);
    match->matcher = matcher;
}

uint32_t check_match_request(struct rig *rig, const json_t *fields, const json_t *expected, enum match_method method,
                             struct cut cut, const char *name)
{
    struct bytes text = { 0 };
    struct error err;
    struct task *task = task_parse(&match_kind, &(struct request){ .fields = (json_t *)fields }, &LIMITS_DEFAULT, &err);

    EXPECT(task, "%s: %s", name, err.message);
    prefer_method(task, method, cut.shard_units % 2);
    struct site_state *state = task_run_alone(task, rig->worker, cut.shard_units, cut.slice_seconds, &err);
    EXPECT(state, "%s on %s: %s", name, rig->name, err.message);
    task_render_whole(task, state, FORMAT_JSON, &text);
    json_t *results = json_loads(bytes_text(&text), JSON_ALLOW_NUL, NULL);
    EXPECT(json_array_size(results) == json_array_size(expected), "%s: %.200s", name, bytes_text(&text));
    for (size_t i = 0; i < json_array_size(expected); i++)
        EXPECT(json_equal(json_array_get(results, i), json_array_get(expected, i)),
               "%s on %s by %s in shards of %zu, pattern %zu:\n%.300s\nshould be\n%.300s", name, rig->name,
               match_method_name(method), (size_t)cut.shard_units, i, json_dumps(json_array_get(results, i), 0),
               json_dumps(json_array_get(expected, i), 0));

    const uint32_t methods = state->findings.methods;
    json_decref(results);
    bytes_free(&text);
    task_state_destroy(task, state);
    task_destroy(task);
    return methods;
}

bool method_applies(enum match_method method, const struct rig *rig, enum needle_sort sort)
{
    const bool is_gpu = worker_device(rig->worker)->family == FAMILY_GPU, is_exact = sort == SORT_EXACT;

    if (method == MATCH_BIT_VECTORS || sort == SORT_GENERAL)
        return sort == SORT_GENERAL && (method == MATCH_BIT_VECTORS || method == MATCH_Q_GRAMS);
    if (method == MATCH_RARE_BYTES || method == MATCH_DIRECT)
        return is_gpu == (method == MATCH_DIRECT);
    if (method == MATCH_NIBBLE_TABLES)
        return is_exact && !is_gpu;
    return is_exact || method == MATCH_AUTO || method == MATCH_Q_GRAMS;
}

void check_all_methods(json_t *fields, enum needle_sort sort, struct cut cut, const char *name)
{
    json_t *expected = oracle_match(fields);

    FOR_EACH_RIG (rig)
        for (enum match_method method = MATCH_AUTO; method < MATCH_METHOD_COUNT; method++)
            if (method_applies(method, rig, sort))
                check_match_request(rig, fields, expected, method, cut, name);
    json_decref(expected);
    json_decref(fields);
}

const struct flavour flavours[FLAVOURS] = {
    { "two letters", NULL, "ab", "ab", false },
    { "look-alikes", NULL, "aAbB@`[{!\x01qQ1\x11 ", "aAbB@`[{!\x01qQ1\x11 ", false },
    { "words", NULL, "eeettaaoinshrdlucmfwypvbgk   ET.,\n", "etaoin", false },
    { "protein", "protein", ALL_PROTEIN_LETTERS, PROTEIN_LETTERS "arndwUO*", false },
    { "plain DNA", "dna", DNA_LETTERS, DNA_LETTERS, false },
    { "DNA as it comes", "dna", "ACGTACGTACGTacgtacgtUuNnRBSDW", "ACGTUacgtu", false },
    { "degenerate patterns", "dna", "ACGTacgt", "ACGTACGTRYSWKMBDHVNn", true },
    { "degenerate on both sides", "dna", "ACGTACGTACGT" IUPAC_LETTERS, "NNNN" IUPAC_LETTERS, true },
};

/* Random letters, with stretches that repeat earlier ones, so that long patterns overlap and nearly match. */
static char *random_text(struct random *random, const struct flavour *flavour, size_t size)
{
    char *text = random_letters(random, flavour->text_letters, size);

    for (size_t at = 1; at < size; at += random_between(random, 1, 100)) {
        const size_t period = random_between(random, 1, random_between(random, 0, 1) ? MIN(at, 4) : at);

        for (size_t left = random_between(random, 0, 120); left && at < size; left--, at++)
            text[at] = text[at - period];
    }
    return text;
}

/* A piece of the text with a few letters changed. It may span records. */
static json_t *random_pattern(struct random *random, const struct flavour *flavour, const char *text, size_t length)
{
    const size_t size = strlen(text), start = random_between(random, 0, size - MIN(size, length));
    const bool takes_any = !flavour->alphabet || flavour->is_degenerate;
    char *letters = random_letters(random, flavour->pattern_letters, length);

    for (size_t i = 0; i < length && start + i < size; i++)
        if (random_between(random, 0, length) && (takes_any || strchr(flavour->pattern_letters, text[start + i])))
            letters[i] = flavour->is_degenerate && !random_between(random, 0, 15) ? 'N' : text[start + i];
    json_t *pattern = json_string(letters);
    free(letters);
    return pattern;
}

static json_t *random_records(struct random *random, const char *text)
{
    const size_t size = strlen(text), longest = random_between(random, 0, 1) ? size : 80;
    json_t *records = json_array();

    for (size_t at = 0, length; at < size; at += length) {
        length = random_between(random, 1, MIN(longest, size - at));
        json_array_append_new(records, json_stringn(text + at, length));
    }
    return records;
}

json_t *random_match_request(struct random *random, const struct flavour *flavour, struct sizes sizes)
{
    static const int position_bounds[] = { 0, 1, 3, 20 };
    char *text = random_text(random, flavour, sizes.text);
    json_t *patterns = json_array();
    json_t *fields = json_pack("{sosisi}", "patterns", patterns, "max_mismatches", (int)sizes.mismatches,
                               "max_positions", position_bounds[random_between(random, 0, 3)]);

    for (size_t i = 0; i < sizes.patterns; i++)
        json_array_append_new(
            patterns, random_pattern(random, flavour, text, random_between(random, sizes.shortest, sizes.longest)));
    if (flavour->alphabet) {
        const bool has_both = strcmp(flavour->alphabet, "dna") == 0 && random_between(random, 0, 3);

        json_object_update_new(fields, json_pack("{sossss}", "target", random_records(random, text), "alphabet",
                                                 flavour->alphabet, "strand", has_both ? "both" : "forward"));
    } else {
        json_object_update_new(fields,
                               json_pack("{sssb}", "text", text, "ignore_case", (int)random_between(random, 0, 1)));
    }
    free(text);
    return fields;
}

json_t *fields_of(const char *text)
{
    char *copy = strdup(text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *fields = json_loads(copy, JSON_ALLOW_NUL, NULL);
    EXPECT(fields, "not JSON: %s", copy);
    free(copy);
    return fields;
}
