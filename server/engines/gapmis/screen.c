/* The host side of kernels/gapmis/screen.cl. */
#include "engines/gapmis/launch.h"

#define MOST_QUERY_LENGTH 2048
#define MOST_GAP 4096
#define MOST_PAIR_CELLS (1 << 20) /* So that one target never makes a long launch. */
#define MOST_TARGETS 65536        /* A key has 16 bits for the target. */
#define MOST_TARGET_BYTES (16 << 20)
#define STEPS_PER_UNIT (20 << 20)
#define GPU_GROUP_SIZE 128

/* Sequences at a fixed stride, cut or padded with code 0 to fit, and their lengths as cut. */
struct grid {
    struct buffer *letters, *lengths;
};

/* The longest query whose scores stay within `most_score` of zero. */
static uint32_t reach_within(const struct gapmis_rules *rules, int64_t most_score)
{
    const struct scoring *scoring = rules->scoring;
    const int64_t room_below = most_score - scoring_gap_cost(scoring, rules->max_gap);

    if (rules->max_gap > MOST_GAP || room_below < 0)
        return 0;
    const int64_t by_scores = MIN(most_score / MAX(scoring->best, 1), room_below / MAX(-(int64_t)scoring->worst, 1));
    return (uint32_t)MIN(by_scores, MIN(MOST_QUERY_LENGTH, MOST_PAIR_CELLS / (2 * rules->max_gap + 1)));
}

uint32_t gapmis_screen_reach(const struct gapmis_rules *rules)
{
    return reach_within(rules, INT32_MAX);
}

/* Which build of the kernels a screening takes. */
struct build {
    bool is_wide; /* Scores have 32 bits, not 16. */
    size_t score_bytes;
    uint32_t group_queries;
    const char *options;
};

static uint32_t longest_query(const struct gapmis_screening *screening)
{
    return sequence_length(screening->queries, screening->query_indexes[screening->query_count - 1]);
}

static struct build choose_build(const struct device *device, const struct gapmis_rules *rules,
                                 const struct gapmis_screening *screening)
{
    static const char *const options[2][2] = { { "-DGPU_FAMILY=0 -DSCORE_BITS=16", "-DGPU_FAMILY=0 -DSCORE_BITS=32" },
                                               { "-DGPU_FAMILY=1 -DSCORE_BITS=16", "-DGPU_FAMILY=1 -DSCORE_BITS=32" } };
    const bool is_gpu = device->family == FAMILY_GPU,
               is_wide = longest_query(screening) > reach_within(rules, INT16_MAX);
    const size_t score_bytes = is_wide ? sizeof(int32_t) : sizeof(int16_t);

    return (struct build){ is_wide, score_bytes,
                           (is_gpu ? WARP * sizeof(uint32_t) : device->vector_bytes) / score_bytes,
                           options[is_gpu][is_wide] };
}

static uint32_t codes_held(const struct sequence_set *set)
{
    uint32_t codes = 1u << LETTER_PAD;

    for (unsigned letter = 0; letter < COUNT_OF(set->histogram); letter++)
        if (set->histogram[letter])
            codes |= 1u << letter_code((uint8_t)letter);
    return codes;
}

static struct screen_shape choose_shape(const struct device *device, const struct build *build,
                                        const struct gapmis_rules *rules, const struct gapmis_screening *screening)
{
    const uint64_t longest = longest_query(screening);
    const uint64_t groups = divide_up(screening->query_count, build->group_queries);
    const uint64_t target_steps =
        groups * (longest + SCREEN_CHUNK) * (MIN(rules->max_gap, longest) + rules->max_gap + SCREEN_CHUNK);
    const uint64_t rows = longest + 2 * SCREEN_CHUNK, columns = rows + rules->max_gap + 1;
    const uint64_t by_time = MAX(gapmis_launch_steps(device, STEPS_PER_UNIT) / target_steps, 1);
    const uint64_t targets = MIN(MIN(screening->target_count, MOST_TARGETS), MIN(by_time, MOST_TARGET_BYTES / columns));
    /* Longer runs save atomic operations, as long as there are enough of them to even out the load. */
    const uint64_t run = groups * targets / (256 * device->compute_units);

    return (struct screen_shape){ .query_count = groups * build->group_queries,
                                  .target_count = targets,
                                  .rows = rows,
                                  .columns = columns,
                                  .run = MIN(MAX(run, 1), 16),
                                  .target_codes = codes_held(screening->targets),
                                  .max_gap = (int32_t)rules->max_gap,
                                  .gap_open = rules->scoring->gap_open,
                                  .gap_extend = rules->scoring->gap_extend };
}

/* The sequences at `indexes`, or without them those from `first` on. */
static bool send_grid(struct worker *worker, const struct sequence_set *set, const uint32_t *indexes, uint32_t first,
                      size_t count, size_t stride, struct grid *grid, struct error *err)
{
    uint8_t *letters;
    int32_t *lengths;

    if (!(grid->letters = scratch_take(worker, count * stride, err)) ||
        !(grid->lengths = scratch_take(worker, count * sizeof *lengths, err)) ||
        !(letters = buffer_stage(worker, grid->letters, err)) || !(lengths = buffer_stage(worker, grid->lengths, err)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = indexes ? indexes[i] : first + i;
        const size_t length = MIN(sequence_length(set, index), stride);

        memcpy(letters + i * stride, sequence_letters(set, index), length);
        memset(letters + i * stride + length, LETTER_PAD, stride - length);
        lengths[i] = (int32_t)length;
    }
    return gapmis_send_letters(worker, grid->letters, letters, count * stride, err) &&
           buffer_send(worker, grid->lengths, count * sizeof *lengths, err);
}

/* Copies of the last query fill the last group. */
static bool send_queries(struct worker *worker, const struct gapmis_screening *screening,
                         const struct screen_shape *shape, struct grid *grid, struct error *err)
{
    uint32_t indexes[GAPMIS_SCREEN_QUERIES];

    for (uint32_t i = 0; i < shape->query_count; i++)
        indexes[i] = screening->query_indexes[MIN(i, screening->query_count - 1)];
    return send_grid(worker, screening->queries, indexes, 0, shape->query_count, shape->rows, grid, err);
}

static struct buffer *build_profiles(struct worker *worker, const struct build *build, const struct scoring *scoring,
                                     const struct grid *queries, const struct screen_shape *shape, struct error *err)
{
    const struct device *device = worker_device(worker);
    const struct kernel_name kernel = { "gapmis/screen.cl", "gapmis_profile", build->options };
    const size_t cells = (size_t)shape->query_count * shape->rows;
    struct buffer *table, *profiles;

    if (!(table = scratch_upload(worker, scoring->substitution, sizeof scoring->substitution, err)) ||
        !(profiles = scratch_take(worker, cells * LETTER_CODES * build->score_bytes, err)))
        return NULL;

    const struct argument arguments[] = { ARG_BUFFER(queries->letters), ARG_BUFFER(table), ARG_STRUCT(*shape),
                                          ARG_BUFFER(profiles) };
    if (!worker_launch(worker, &kernel, cells / build->group_queries, device->family == FAMILY_GPU ? WARP : 1,
                       arguments, COUNT_OF(arguments), err))
        return NULL;
    return profiles;
}

/* For each query, a key in 16 bits and a struct screen_best in 32. */
static const void *find_best(struct worker *worker, const struct build *build, struct buffer *profiles,
                             const struct grid *queries, const struct grid *targets, const struct screen_shape *shape,
                             struct error *err)
{
    const struct device *device = worker_device(worker);
    const struct kernel_name screen = { "gapmis/screen.cl", "gapmis_screen", build->options };
    const struct kernel_name reduce = { "gapmis/screen.cl", "gapmis_best", build->options };
    const size_t groups = shape->query_count / build->group_queries, runs = divide_up(shape->target_count, shape->run);
    const size_t size = shape->query_count * (build->is_wide ? sizeof(struct screen_best) : sizeof(uint32_t));
    const bool is_gpu = device->family == FAMILY_GPU;
    const size_t group_size = is_gpu ? device_group_size(device, GPU_GROUP_SIZE) : 1;
    struct buffer *results, *counter = NULL;

    if (!(results = build->is_wide ? scratch_take(worker, runs * size, err) : scratch_zeroed(worker, size, err)) ||
        (!is_gpu && !(counter = scratch_zeroed(worker, sizeof(uint32_t), err))))
        return NULL;

    const struct argument arguments[] = { ARG_BUFFER(profiles),         ARG_BUFFER(queries->lengths),
                                          ARG_BUFFER(targets->letters), ARG_BUFFER(targets->lengths),
                                          ARG_STRUCT(*shape),           ARG_BUFFER(results),
                                          ARG_BUFFER(counter) };
    const struct argument reduce_arguments[] = { ARG_BUFFER(results), ARG_STRUCT(*shape) };

    if (!worker_launch(worker, &screen, is_gpu ? divide_up(groups * runs * WARP, group_size) : device->compute_units,
                       group_size, arguments, COUNT_OF(arguments), err) ||
        (build->is_wide && !worker_launch(worker, &reduce, groups, build->group_queries, reduce_arguments,
                                          COUNT_OF(reduce_arguments), err)))
        return NULL;
    return buffer_fetch(worker, results, size, err);
}

static struct screen_best best_of_key(uint32_t key)
{
    return (struct screen_best){ key ? (int32_t)(key >> 16) + INT16_MIN : INT32_MIN, (uint16_t)~key };
}

bool gapmis_screen(struct worker *worker, const struct gapmis_rules *rules, const struct gapmis_screening *screening,
                   struct bytes *candidates, uint32_t *targets_done, struct error *err)
{
    const struct build build = choose_build(worker_device(worker), rules, screening);
    const struct screen_shape shape = choose_shape(worker_device(worker), &build, rules, screening);
    struct grid queries, targets;
    struct buffer *profiles;
    const void *results;

    if (!send_queries(worker, screening, &shape, &queries, err) ||
        !(profiles = build_profiles(worker, &build, rules->scoring, &queries, &shape, err)) ||
        !send_grid(worker, screening->targets, NULL, screening->first_target, shape.target_count, shape.columns,
                   &targets, err) ||
        !(results = find_best(worker, &build, profiles, &queries, &targets, &shape, err)))
        return false;
    for (uint32_t i = 0; i < screening->query_count; i++) {
        const struct screen_best best =
            build.is_wide ? ((const struct screen_best *)results)[i] : best_of_key(((const uint32_t *)results)[i]);
        const struct gapmis_candidate candidate = { .query_index = screening->query_indexes[i],
                                                    .target_index = screening->first_target + best.target,
                                                    .score = best.score };
        if (best.score != INT32_MIN)
            bytes_append(candidates, &candidate, sizeof candidate);
    }
    *targets_done = shape.target_count;
    return true;
}
