#include "search/calibrate.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "engines/pairs/pairs.h"
#include "score/fit.h"
#include "score/regime.h"

#define CELLS 1e9
/* N pairs give lambda to about 0.8 / sqrt(N) of itself. */
#define LEAST_PAIRS 2048
/* The sequences are long enough that their edges are a small correction. */
#define SPANS_IN_LENGTH 12
#define LEAST_LENGTH 320
#define REMEMBERED 64

/* What statistics depend on. It has no padding. */
struct scoring_key {
    int32_t alphabet, gap_open, gap_extend;
    int32_t substitution[BACKGROUND_MOST_LETTERS][BACKGROUND_MOST_LETTERS];
};

static struct {
    pthread_mutex_t lock;
    size_t added; /* The oldest entry gives way. */
    struct remembered {
        struct scoring_key key;
        struct statistics statistics;
    } entries[REMEMBERED];
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct scoring_key key_of(const struct scoring *scoring)
{
    const struct background *background = background_of(scoring->alphabet);
    struct scoring_key key = { .alphabet = scoring->alphabet,
                               .gap_open = scoring->gap_open,
                               .gap_extend = scoring->gap_extend };

    for (unsigned i = 0; i < background->count; i++)
        for (unsigned j = 0; j < background->count; j++)
            key.substitution[i][j] =
                scoring->substitution[letter_code(background->letters[i])][letter_code(background->letters[j])];
    return key;
}

/* Under the cache's lock. */
static const struct statistics *find_remembered(const struct scoring_key *key)
{
    for (size_t i = 0; i < MIN(cache.added, REMEMBERED); i++)
        if (memcmp(&cache.entries[i].key, key, sizeof *key) == 0)
            return &cache.entries[i].statistics;
    return NULL;
}

enum statistics_state calibration_look_up(const struct scoring *scoring, struct statistics *statistics)
{
    const char *reason;
    const enum statistics_state state = statistics_look_up(scoring, statistics, &reason);

    if (state != STATISTICS_TO_SIMULATE)
        return state;

    const struct scoring_key key = key_of(scoring);

    pthread_mutex_lock(&cache.lock);
    const struct statistics *found = find_remembered(&key);
    if (found)
        *statistics = *found;
    pthread_mutex_unlock(&cache.lock);
    return found ? STATISTICS_KNOWN : STATISTICS_TO_SIMULATE;
}

void calibration_remember(const struct scoring *scoring, const struct statistics *statistics)
{
    const struct scoring_key key = key_of(scoring);

    pthread_mutex_lock(&cache.lock);
    if (!find_remembered(&key))
        cache.entries[cache.added++ % REMEMBERED] = (struct remembered){ key, *statistics };
    pthread_mutex_unlock(&cache.lock);
}

struct calibration {
    const struct scoring *scoring;
    struct pair_run *run;
    struct statistics result;
    uint32_t length;
    uint8_t letters[];
};

double calibration_cells(void)
{
    return CELLS;
}

static void draw_letters(const struct background *background, uint8_t *letters, size_t count)
{
    enum { BITS = 14 };
    uint8_t urn[1 << BITS] = { 0 };
    uint64_t state = 1, weight = 0;

    for (size_t letter = 0, filled = 0; letter < background->count; letter++)
        for (weight += background->weights[letter]; filled * BACKGROUND_TOTAL < weight << BITS; filled++)
            urn[filled] = (uint8_t)background->letters[letter];
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u; /* Knuth's generator for MMIX. */
        letters[i] = urn[state >> (64 - BITS)];
    }
}

struct calibration *calibration_create(const struct scoring *scoring, struct error *err)
{
    const double wanted_length =
        fmin(fmax(SPANS_IN_LENGTH * regime_of(scoring).typical_span, LEAST_LENGTH), MOST_SIMULATED_LENGTH);
    const uint32_t length = (uint32_t)round_up((uint64_t)wanted_length, 32);
    const size_t count = MAX((size_t)(CELLS / length / length), LEAST_PAIRS), letters = 2 * count * length;
    struct calibration *calibration = allocate(1, sizeof *calibration + letters + SEQUENCE_SET_SLACK, err);
    struct pair *pairs = allocate(count, sizeof *pairs, err);

    if (calibration && pairs) {
        calibration->scoring = scoring;
        calibration->length = length;
        draw_letters(background_of(scoring->alphabet), calibration->letters, letters);
        for (size_t i = 0; i < count; i++) {
            const uint8_t *query = calibration->letters + 2 * i * length;

            pairs[i] = (struct pair){ .query = query,
                                      .target = query + length,
                                      .query_length = length,
                                      .target_length = length,
                                      .mode = MODE_LOCAL };
        }
        calibration->run = pair_run_create(scoring, PAIR_CIGAR, pairs, count, err);
    }
    free(pairs);
    if (calibration && calibration->run)
        return calibration;
    free(calibration);
    return NULL;
}

enum step calibration_step(struct calibration *calibration, struct worker *worker, double deadline, struct error *err)
{
    const enum step step = pair_run_step(calibration->run, worker, deadline, err);

    if (step == STEP_DONE)
        calibration->result =
            fit_statistics(calibration->scoring, pair_run_results(calibration->run), calibration->length);
    return step;
}

double calibration_progress(const struct calibration *calibration)
{
    return pair_run_progress(calibration->run);
}

const struct statistics *calibration_result(const struct calibration *calibration)
{
    return &calibration->result;
}

void calibration_destroy(struct calibration *calibration)
{
    if (!calibration)
        return;
    pair_run_destroy(calibration->run);
    free(calibration);
}
