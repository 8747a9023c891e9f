/* A scan goes through its range in rounds. The next round's stretch is sized by how long this one took and how many
 * hits it listed. */
#include "engines/match/scan.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engines/match/origins.h"
#include "engines/match/packed_bases.h"
#include "engines/match/positions.h"
#include "engines/match/round.h"
#include "seqio/reader.h"

#define FIRST_STRETCH_WITH_POSITIONS (1u << 20)
#define MOST_ORIGINS_A_ROUND (1u << 16)
#define STRETCH_CUT 8 /* After a void round. */

struct match_scan {
    struct matcher *matcher;
    uint64_t first, next, end;
    uint64_t stretch; /* Letters for the next round; 0 before the first. */
    bool has_fallen_back;
    struct findings findings;
    uint8_t *wanted; /* For each needle, whether its positions are still needed. */
    uint32_t wanted_count;
    struct margins margins;
    struct origin_copy origins;
    uint8_t *all_wanted; /* Hits around origins are all listed, since only some of them count. */
};

uint64_t match_scan_bytes(const struct matcher *matcher, bool keeps_positions)
{
    const struct needle_set *needles = &matcher->problem.needles;
    const uint64_t origin_bytes = origin_copy_bytes(matcher), hits = round_hit_capacity(needles);

    return needles->count * (2 * sizeof(uint32_t) + 3) + origin_bytes +
           (keeps_positions || origin_bytes ? hits * sizeof(struct match_hit) : 0);
}

struct match_scan *match_scan_create(struct matcher *matcher, uint64_t first, uint64_t count, struct row_bounds bounds,
                                     const struct bytes *full, struct error *err)
{
    const uint32_t needle_count = matcher->problem.needles.count;
    struct match_scan *scan = allocate(1, sizeof *scan, err);

    if (!scan)
        return NULL;
    *scan = (struct match_scan){
        .matcher = matcher, .first = first, .next = first, .end = first + count, .margins = match_margins(matcher)
    };
    if (!findings_start(&scan->findings, needle_count, bounds, err) ||
        !(scan->wanted = allocate(needle_count, 1, err)) ||
        (scan->margins.end && !(scan->all_wanted = allocate(needle_count, 1, err)))) {
        match_scan_destroy(scan);
        return NULL;
    }
    if (scan->all_wanted)
        memset(scan->all_wanted, true, needle_count);
    for (uint32_t needle = 0; bounds.per_needle && needle < needle_count; needle++)
        scan->wanted_count += scan->wanted[needle] =
            needle / 8 >= full->size || !(full->data[needle / 8] >> needle % 8 & 1);
    return scan;
}

void match_scan_destroy(struct match_scan *scan)
{
    if (!scan)
        return;
    findings_clear(&scan->findings);
    origin_copy_free(&scan->origins);
    free(scan->wanted);
    free(scan->all_wanted);
    free(scan);
}

double match_scan_progress(const struct match_scan *scan)
{
    return (double)(scan->next - scan->first) / (double)MAX(scan->end - scan->first, 1);
}

struct findings *match_scan_findings(struct match_scan *scan)
{
    return &scan->findings;
}

/* Finds the stretch in its piece of the text, and gets that piece with the starts of its records. A piece leaves its
 * first starts to the one before, so that there are always letters to look back at. */
static bool place_stretch(const struct match_scan *scan, struct round *round, struct error *err)
{
    const struct sequence_set *text = scan->matcher->problem.text;
    const uint64_t piece = (scan->next - MIN(scan->next, MATCH_LOOK_BEHIND)) / RESIDENT_PIECE_LETTERS;
    const uint64_t base = piece * RESIDENT_PIECE_LETTERS;
    const uint64_t piece_end = MIN(base + RESIDENT_PIECE_LETTERS + MATCH_LOOK_BEHIND, text->letter_count);
    const uint64_t first_record = record_holding(text, base), own_record = record_holding(text, scan->next);
    const uint64_t start_count = record_holding(text, piece_end - 1) + 2 - first_record;
    uint64_t end = MIN(MIN(scan->next + scan->stretch, scan->end), piece_end);
    struct resident_owner *owner = resident_owner_of(text, err);

    if (scan->margins.end)
        end = MIN(end, text->starts[MIN(own_record + MOST_ORIGINS_A_ROUND, text->count)]);
    round->launch = (struct launch){
        .base = base,
        .begin = scan->next - base,
        .end = end - base,
        .limit = MIN(text->letter_count - base, RESIDENT_PIECE_LETTERS + RESIDENT_PIECE_OVERLAP),
        .first_record = own_record - first_record,
        .end_record = record_holding(text, end - 1) + 1 - first_record,
        .start_margin = scan->margins.start,
        .end_margin = scan->margins.end,
    };
    return owner && (round->text = resident_letters(round->worker, text, piece, err)) &&
           (!round->needs_packed_bases || (round->packed_bases = packed_bases_of(round->worker, text, piece, err))) &&
           (round->record_starts = resident_bytes(round->worker, owner, text->starts + first_record,
                                                  start_count * sizeof *text->starts, err));
}

/* The same for the letters from `first` to `end` of the copy around origins. */
static bool place_origins(const struct origin_copy *copy, struct round *round, uint32_t first, uint32_t end,
                          struct error *err)
{
    const size_t size = copy->letters.size;

    round->launch = (struct launch){
        .begin = first, .end = end, .limit = size, .end_record = BYTES_COUNT(&copy->starts, uint64_t) - 1
    };
    if (!(round->text = scratch_upload(round->worker, copy->letters.data, size + SEQUENCE_SET_SLACK, err)) ||
        !(round->record_starts = scratch_upload(round->worker, copy->starts.data, copy->starts.size, err)))
        return false;
    if (!round->needs_packed_bases)
        return true;
    const size_t packed_size = divide_up(size, 4) + SEQUENCE_SET_SLACK;
    round->packed_bases = scratch_take(round->worker, packed_size, err);
    uint8_t *packed = round->packed_bases ? buffer_stage(round->worker, round->packed_bases, err) : NULL;
    if (packed)
        pack_bases(copy->letters.data, size, packed);
    return packed && buffer_send(round->worker, round->packed_bases, packed_size, err);
}

static void add_count(struct match_scan *scan, uint32_t needle, uint64_t count)
{
    findings_count(&scan->findings, needle, count);
    if (scan->wanted[needle] && findings_are_full(&scan->findings, needle)) {
        scan->wanted[needle] = false;
        scan->wanted_count--;
    }
}

/* The automaton counted only the longest needle at each start; its prefixes match there too. */
static bool add_prefix_counts(struct match_scan *scan, const struct pass *pass, const uint32_t *counts,
                              struct error *err)
{
    const struct ending *endings = BYTES_ITEMS(&pass->built.tables[TRIE_ENDINGS], struct ending);
    uint32_t *inherited = allocate(pass->choice->member_count + 1, sizeof *inherited, err);

    if (!inherited)
        return false;
    for (uint32_t i = pass->choice->member_count; i > 0; i--) {
        inherited[endings[i].shorter] += inherited[i] + counts[endings[i].needle];
        if (inherited[i])
            add_count(scan, endings[i].needle, inherited[i]);
    }
    free(inherited);
    return true;
}

static bool add_round(struct match_scan *scan, const struct round *round, struct error *err)
{
    struct match_row *rows =
        round->hit_count ? bytes_extend(&scan->findings.rows, round->hit_count * sizeof *rows) : NULL;

    for (uint32_t i = 0; rows && i < round->hit_count; i++) {
        const struct match_hit hit = round->hits[i];

        rows[i] = (struct match_row){ round->launch.base + hit.start, hit.needle, hit.differences, hit.length_change };
    }
    for (uint32_t needle = 0; needle < round->launch.needle_count; needle++)
        if (round->counts[needle])
            add_count(scan, needle, round->counts[needle]);
    for (unsigned i = 0; i < round->pass_count; i++) {
        const struct pass *pass = round->passes[i];

        scan->findings.methods |= 1u << pass->choice->method;
        if (pass->choice->method == MATCH_AUTOMATON && !add_prefix_counts(scan, pass, round->counts, err))
            return false;
    }
    return findings_settle(&scan->findings, err);
}

/* These may start before the matches that have just filled a needle, so they are kept even if it is full. */
static bool add_origin_round(struct match_scan *scan, const struct round *round, struct error *err)
{
    struct match_row row;

    for (uint32_t i = 0; i < round->hit_count; i++)
        if (origin_copy_takes(&scan->origins, scan->matcher, round->hits[i], &row)) {
            add_count(scan, row.needle, 1);
            if (scan->findings.bounds.per_needle)
                bytes_append(&scan->findings.rows, &row, sizeof row);
        }
    return findings_settle(&scan->findings, err);
}

static bool scan_origin_copy(struct match_scan *scan, struct worker *worker, struct error *err)
{
    const size_t size = scan->origins.letters.size, mark = worker_mark(worker);

    for (size_t next = 0, stretch = scan->stretch; next < size; worker_rewind(worker, mark)) {
        struct round round = { .matcher = scan->matcher,
                               .worker = worker,
                               .uses_automaton = scan->has_fallen_back,
                               .wanted = scan->all_wanted };
        const size_t end = MIN(next + stretch, size);

        if (!round_choose_passes(&round, err) || !place_origins(&scan->origins, &round, next, end, err) ||
            !round_run(&round, err))
            return false;
        scan->has_fallen_back |= round.outcome == ROUND_NEEDS_AUTOMATON;
        if (round.outcome != ROUND_HOLDS) {
            stretch = divide_up(end - next, STRETCH_CUT);
            continue;
        }
        if (!add_origin_round(scan, &round, err))
            return false;
        stretch = (end - next) * (round.hit_count < round.launch.hit_capacity / 4 ? 2 : 1);
        next = end;
    }
    return true;
}

/* Adds the matches near origins that start from the scan's next letter up to `end`. */
static bool scan_origins(struct match_scan *scan, struct worker *worker, uint64_t end, struct error *err)
{
    for (uint64_t next = scan->next; scan->margins.end && next < end;)
        if (!origin_copy_fill(&scan->origins, scan->matcher, &next, end, err) || !scan_origin_copy(scan, worker, err))
            return false;
    return true;
}

static void resize_stretch(struct match_scan *scan, const struct round *round, double seconds)
{
    const uint64_t done = round->launch.end - round->launch.begin;
    double factor = fmax(fmin(ROUND_SECONDS / seconds, 16), 0.5);

    if (scan->wanted_count)
        factor = fmin(factor, round_hit_capacity(&scan->matcher->problem.needles) / (2.0 * round->hit_count + 1));
    /* A stretch that a piece's end cut short says little, and a short one is mostly the launch's own delay. */
    if (done == scan->stretch && (factor > 1 || seconds > 2 * ROUND_SECONDS || round->hit_count))
        scan->stretch = fmin(ceil((double)done * factor), RESIDENT_PIECE_LETTERS);
}

static bool run_round(struct match_scan *scan, struct worker *worker, struct error *err)
{
    struct round round = { .matcher = scan->matcher,
                           .worker = worker,
                           .uses_automaton = scan->has_fallen_back,
                           .wanted = scan->wanted_count ? scan->wanted : NULL };

    if (!round_choose_passes(&round, err))
        return false;
    if (!scan->stretch)
        scan->stretch = fmin(round_expected_letters(&round),
                             scan->wanted_count ? FIRST_STRETCH_WITH_POSITIONS : RESIDENT_PIECE_LETTERS);
    if (!place_stretch(scan, &round, err))
        return false;
    const double started = clock_seconds();
    if (!round_run(&round, err))
        return false;
    double seconds = clock_seconds() - started;
    if (round.outcome != ROUND_HOLDS) {
        scan->has_fallen_back |= round.outcome == ROUND_NEEDS_AUTOMATON;
        scan->stretch =
            round.outcome == ROUND_NEEDS_AUTOMATON ? 0 : divide_up(round.launch.end - round.launch.begin, STRETCH_CUT);
        return true;
    }
    const uint64_t end = round.launch.base + round.launch.end;
    if (!add_round(scan, &round, err) || !scan_origins(scan, worker, end, err))
        return false;
    if (scan->margins.end)
        seconds = clock_seconds() - started;
    scan->next = end;
    resize_stretch(scan, &round, seconds);
    return true;
}

enum step match_scan_step(struct match_scan *scan, struct worker *worker, double deadline, struct error *err)
{
    const size_t mark = worker_mark(worker);

    while (scan->next < scan->end) {
        if (!run_round(scan, worker, err))
            return STEP_FAILED;
        worker_rewind(worker, mark);
        if (scan->next < scan->end && clock_seconds() >= deadline)
            return STEP_PAUSED;
    }
    return STEP_DONE;
}

bool match_scan_warm_up(struct worker *worker, enum match_method method, bool is_general, struct error *err)
{
    static const uint8_t word[] = "warm";
    struct sequence_set *text = sequence_set_read(word, sizeof word, &(struct read_options){ .as = READ_TEXT }, err);
    struct needle_set needles = { .alphabet = MATCH_BYTES };
    struct matcher *matcher = NULL;
    struct match_scan *scan = NULL;
    uint32_t number;
    const bool ok =
        text && needle_set_reserve(&needles, 1, sizeof word, err) &&
        needle_set_add(&needles, &(struct needle_source){ .letters = word, .length = sizeof word }, false, &number,
                       err) &&
        (matcher = matcher_create(text, &needles, (struct match_rules){ .whole_words = is_general }, method, err)) &&
        (scan = match_scan_create(matcher, 0, sizeof word, (struct row_bounds){ 0 }, NULL, err)) &&
        match_scan_step(scan, worker, INFINITY, err) == STEP_DONE;

    worker_rewind(worker, 0);
    match_scan_destroy(scan);
    matcher_destroy(matcher);
    needle_set_clear(&needles);
    sequence_set_release(text);
    return ok;
}
