/* The two methods that walk a trie of reversed needles: Set Horspool and the automaton. */
#include "match/scan.h"

#define TRIE_CHUNK (GPU_FAMILY ? 256u : 64u << 10)

#define TRIE_PARAMETERS                                                                                                \
    global const struct byte_class *all_classes, global const struct state *states, global const uint *dense,          \
        global const struct ending *endings

/* The child of `state` by a class, or 0. */
INLINE uint find_child(global const struct state *states, uint state, uint class_in)
{
    uint low = states[state].first_child, high = states[state + 1].first_child;

    while (low < high) {
        const uint middle = low + (high - low) / 2;

        if (states[middle].class_in == class_in)
            return middle;
        if (states[middle].class_in < class_in)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* Reports the needles that end at `last`. */
INLINE void read_backwards(struct scan *scan, local const struct byte_class *classes, global const struct state *states,
                           global const uint *dense, global const struct ending *endings, uint last)
{
    const struct pass_shape shape = scan->launch.shape;
    uint start = last + 1, state = 0;

    do {
        const uint class_in = classes[scan->text[--start]].number;

        state = state < shape.dense_states ? dense[state * shape.class_count + class_in]
                                           : find_child(states, state, class_in);
        if (states[state].ending && start < scan->launch.end && lies_in_one_record(scan, start, last + 1 - start))
            report(scan, endings[states[state].ending].needle, start, 0, 0);
    } while (state && start > scan->launch.begin);
    spend(scan, last + 1 - start);
}

/* Reads each window from its end, then shifts by its last byte. A window is as long as the shortest needle. */
kernel void set_horspool(SCAN_PARAMETERS, TRIE_PARAMETERS)
{
    local struct byte_class classes[256];
    const uint end = min(launch.end + launch.shape.longest - 1, launch.limit);

    for (uint byte = GROUP_ITEM; byte < 256; byte += GROUP_SIZE)
        classes[byte] = all_classes[byte];
    SCAN_BEGIN;
    for (uint from, to; next_chunk(scan, launch.begin + launch.shape.shortest - 1, end, TRIE_CHUNK, &from, &to);)
        for (uint last = from; last < to && !scan->is_stopped; last += classes[text[last]].shift)
            read_backwards(scan, classes, states, dense, endings, last);
    scan_end(scan);
}

INLINE uint advance(struct pass_shape shape, global const struct state *states, global const uint *dense, uint state,
                    uint class_in)
{
    for (; state >= shape.dense_states; state = states[state].fallback) {
        const uint child = find_child(states, state, class_in);

        if (child)
            return child;
    }
    return dense[state * shape.class_count + class_in];
}

/* Counts only the longest needle; the host adds that to its prefixes. A prefix is at least as frequent, so it has all
 * its positions as soon as a longer needle has. */
INLINE void report_endings(struct scan *scan, global const struct ending *endings, uint ending, uint start)
{
    count_matches(scan, endings[ending].needle, 1);
    for (; ending && is_wanted(scan, endings[ending].needle) && !scan->is_stopped; ending = endings[ending].shorter)
        keep_hit(scan, endings[ending].needle, start, 0, 0);
}

/* Aho and Corasick's automaton, run from right to left so that it meets each match at its start. */
kernel void automaton(SCAN_PARAMETERS, TRIE_PARAMETERS)
{
    local uint classes[256];
    const uint chunk = max(TRIE_CHUNK, 2 * launch.shape.longest);

    for (uint byte = GROUP_ITEM; byte < 256; byte += GROUP_SIZE)
        classes[byte] = all_classes[byte].number;
    SCAN_BEGIN;
    for (uint from, to; next_chunk(scan, launch.begin, launch.end, chunk, &from, &to);)
        while (to > from) {
            find_record(scan, to - 1);
            const uint stop = max(from, scan->record_begin);
            uint position = min(to + launch.shape.longest - 1, scan->record_end), state = 0;

            while (position > to)
                state = advance(launch.shape, states, dense, state, classes[text[--position]]);
            while (position > stop) {
                state = advance(launch.shape, states, dense, state, classes[text[--position]]);
                if (states[state].ending)
                    report_endings(scan, endings, states[state].ending, position);
            }
            to = stop;
        }
    scan_end(scan);
}
