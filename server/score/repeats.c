#include "score/repeats.h"

#include <string.h>

/* Log-odds in units of about a bit, for a repeat whose units agree in 90% of their bases or half of their amino acids.
 * A stretch counts once it passes `least`, and ends where it has lost as much. */
static const struct self_scoring {
    int8_t same, different, least;
} self_scorings[] = { [SEQUENCE_DNA] = { 2, -3, 14 }, [SEQUENCE_PROTEIN] = { 3, -1, 12 } };

typedef int8_t period_scores __attribute__((vector_size(LONGEST_PERIOD)));

/* Element LONGEST_PERIOD - p is set if period p has a stretch that counts. Most have none, so all are tried at once. */
static period_scores screen_periods(struct self_scoring scoring, const uint8_t *codes, size_t count)
{
    period_scores score = { 0 }, is_found = { 0 }, earlier;

    for (size_t i = 0; i < count; i++) {
        memcpy(&earlier, codes + i - LONGEST_PERIOD, sizeof earlier);
        score += ((earlier == (int8_t)codes[i]) & (int8_t)(scoring.same - scoring.different)) + scoring.different;
        is_found |= score > scoring.least;
        score &= (score > 0) & ~is_found;
    }
    return is_found;
}

/* Letters from `begin` to `end` repeat those `period` before them. */
struct stretch {
    size_t begin, end;
    unsigned period;
    int score;
};

static void mark_stretch(struct self_scoring scoring, struct stretch stretch, struct repeat_mark *marks,
                         int16_t *best_scores)
{
    const uint8_t strength = (uint8_t)MIN(stretch.score - scoring.least, FULL_STRENGTH);

    for (size_t i = stretch.begin - stretch.period; i < stretch.begin; i++)
        if (!marks[i].period)
            marks[i].period = (uint8_t)stretch.period;
    for (size_t i = stretch.begin; i < stretch.end; i++)
        if (stretch.score > best_scores[i]) {
            best_scores[i] = (int16_t)stretch.score;
            marks[i] = (struct repeat_mark){ (uint8_t)stretch.period, strength };
        }
}

static void mark_period(struct self_scoring scoring, const uint8_t *codes, size_t count, unsigned period,
                        struct repeat_mark *marks, int16_t *best_scores)
{
    struct stretch best = { period, period, period, 0 };
    int score = 0;

    for (size_t i = period; i < count; i++) {
        score += codes[i] == codes[i - period] ? scoring.same : scoring.different;
        if (score > best.score) {
            best.score = score;
            best.end = i + 1;
        }
        if (score > 0 && score > best.score - scoring.least && i + 1 < count)
            continue;
        if (best.score > scoring.least)
            mark_stretch(scoring, best, marks, best_scores);
        best = (struct stretch){ i + 1, i + 1, period, 0 };
        score = 0;
    }
}

bool repeats_mark(enum sequence_type alphabet, const uint8_t *codes, size_t count, struct repeat_mark *marks)
{
    const period_scores is_found = screen_periods(self_scorings[alphabet], codes, count);
    int16_t best_scores[REPEATS_MOST_CODES];
    bool has_any = false;

    for (unsigned period = 1; period <= LONGEST_PERIOD; period++) {
        if (!is_found[LONGEST_PERIOD - period])
            continue;
        if (!has_any) {
            memset(marks, 0, count * sizeof *marks);
            memset(best_scores, 0, count * sizeof *best_scores);
        }
        has_any = true;
        mark_period(self_scorings[alphabet], codes, count, period, marks, best_scores);
    }
    return has_any;
}
