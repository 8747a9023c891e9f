/* A trie of the reversed needles, for Set Horspool, and with fallbacks for the automaton.
 *
 * The shallowest states, where a scan spends its time, get a row of next states. The others cost only their own 16
 * bytes, so memory follows the needles' letters whatever the alphabet. */
#include <stdlib.h>

#include "engines/match/builders.h"

/* A needle on its way down the trie. */
struct descent {
    uint64_t ahead; /* Its next few letters, first in the top byte, which spares most visits to the needle itself. */
    uint32_t needle, length, state;
};

struct trie_builder {
    const struct needle_set *needles;
    uint32_t class_of_letter[256];
    struct state *states;
    struct ending *endings;
    uint32_t state_count, ending_count;
};

static uint64_t letters_from(const struct needle_set *needles, const struct descent *descent, uint32_t depth)
{
    const uint8_t *letters = needle_letters(needles, descent->needle);
    uint64_t ahead = 0;

    for (uint32_t i = depth; i < depth + 8; i++)
        ahead = ahead << 8 | (i < descent->length ? letters[descent->length - 1 - i] : 0);
    return ahead;
}

/* By state, then by the next letters; a needle that ends among them ties with those that go on in zeros. */
static int compare_descents(const void *left, const void *right)
{
    const struct descent *a = left, *b = right;

    return a->state != b->state ? COMPARE(a->state, b->state) : COMPARE(a->ahead, b->ahead);
}

/* Loads the next 8 letters of each descent, and sorts those that share a state by them. */
static void look_ahead(const struct needle_set *needles, struct descent *descents, size_t count, uint32_t depth)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && descents[end].state == descents[first].state; end++)
            descents[end].ahead = letters_from(needles, &descents[end], depth);
        if (end - first > 1)
            qsort(descents + first, end - first, sizeof *descents, compare_descents);
    }
}

/* Makes the states of one more level, and returns how many descents go on. A state's `fallback` holds its parent. */
static size_t descend(struct trie_builder *builder, struct descent *descents, size_t count, uint32_t depth)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct descent descent = descents[i];
        const uint32_t class_in = builder->class_of_letter[descent.ahead >> 56];
        struct state *last = &builder->states[builder->state_count - 1];

        if (i == 0 || last->fallback != descent.state || last->class_in != class_in) {
            last = &builder->states[builder->state_count++];
            *last = (struct state){ .class_in = class_in, .fallback = descent.state };
        }
        descent.state = builder->state_count - 1;
        descent.ahead <<= 8;
        if (descent.length > depth + 1) {
            descents[kept++] = descent;
        } else {
            last->ending = builder->ending_count++;
            builder->endings[last->ending].needle = descent.needle;
        }
    }
    return kept;
}

static bool grow_trie(struct trie_builder *builder, const struct table_order *order, struct error *err)
{
    size_t count = order->choice->member_count;
    struct descent *descents = allocate(count, sizeof *descents, err);

    if (!descents)
        return false;
    for (size_t i = 0; i < count; i++) {
        descents[i].needle = order->members[i];
        descents[i].length = needle_at(builder->needles, order->members[i])->length;
    }
    builder->state_count = builder->ending_count = 1;
    for (uint32_t depth = 0; count; depth++) {
        if (depth % 8 == 0)
            look_ahead(builder->needles, descents, count, depth);
        count = descend(builder, descents, count, depth);
    }
    free(descents);

    for (uint32_t state = 0, child = 1; state <= builder->state_count; state++) {
        builder->states[state].first_child = child;
        while (child < builder->state_count && builder->states[child].fallback == state)
            builder->states[child++].fallback = 0;
    }
    return true;
}

static int compare_class(const void *class_in, const void *state)
{
    return COMPARE(*(const uint32_t *)class_in, ((const struct state *)state)->class_in);
}

static uint32_t next_state(const struct state *states, const uint32_t *dense, const struct pass_shape *shape,
                           uint32_t state, uint32_t class_in)
{
    for (; state >= shape->dense_states; state = states[state].fallback) {
        const uint32_t first = states[state].first_child;
        const struct state *child =
            bsearch(&class_in, states + first, states[state + 1].first_child - first, sizeof *states, compare_class);

        if (child)
            return child - states;
    }
    return dense[state * shape->class_count + class_in];
}

/* Fills the rows, and for the automaton the fallbacks. Whatever a state needs is shallower, and so already done. */
static void link_states(struct trie_builder *builder, uint32_t *dense, const struct pass_shape *shape, bool falls_back)
{
    struct state *states = builder->states;

    for (uint32_t state = 0; state < builder->state_count; state++) {
        const uint32_t fallback = states[state].fallback;
        uint32_t *row = state < shape->dense_states ? dense + state * shape->class_count : NULL;

        if (row && falls_back && state)
            memcpy(row, dense + fallback * shape->class_count, shape->class_count * sizeof *row);
        if (states[state].ending)
            builder->endings[states[state].ending].shorter = states[fallback].ending;
        else
            states[state].ending = states[fallback].ending;
        for (uint32_t child = states[state].first_child; child < states[state + 1].first_child; child++) {
            if (falls_back && state)
                states[child].fallback = next_state(states, dense, shape, fallback, states[child].class_in);
            if (row)
                row[states[child].class_in] = child;
        }
    }
}

/* Numbers the needles' letters from 1, in their order, and returns the count of classes. A letter's shift is its least
 * distance from a needle's end, and at most the shortest needle's length. */
static uint32_t classify_bytes(struct trie_builder *builder, const struct table_order *order,
                               struct byte_class classes[256])
{
    const uint32_t shortest = order->choice->shortest;
    uint32_t shifts[256], class_count = 1;

    for (unsigned letter = 0; letter < 256; letter++)
        shifts[letter] = shortest;
    for (uint32_t i = 0; i < order->choice->member_count; i++) {
        const uint8_t *letters = needle_letters(builder->needles, order->members[i]);
        const uint32_t length = needle_at(builder->needles, order->members[i])->length;

        for (uint32_t distance = 0; distance < length; distance++) {
            const uint8_t letter = letters[length - 1 - distance];

            builder->class_of_letter[letter] = 1;
            if (distance && distance < shifts[letter])
                shifts[letter] = distance;
        }
    }
    for (unsigned letter = 0; letter < 256; letter++)
        if (builder->class_of_letter[letter])
            builder->class_of_letter[letter] = class_count++;
    for (unsigned byte = 0; byte < 256; byte++) {
        const uint8_t letter = alphabet_letter(builder->needles->alphabet, byte);

        classes[byte] = (struct byte_class){ builder->class_of_letter[letter], shifts[letter] };
    }
    return class_count;
}

bool trie_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    const struct pass_choice *choice = order->choice;
    struct trie_builder builder = { .needles = &order->problem->needles };
    struct pass_shape *shape = &built->shape;
    struct bytes *tables = built->tables;
    struct byte_class *classes;

    if (!(classes = table_create(&tables[TRIE_CLASSES], 256 * sizeof *classes, err)) ||
        !(builder.states = table_create(&tables[TRIE_STATES], (choice->letters + 2) * sizeof(struct state), err)) ||
        !(builder.endings =
              table_create(&tables[TRIE_ENDINGS], (choice->member_count + 1) * sizeof(struct ending), err)))
        return false;
    shape->class_count = classify_bytes(&builder, order, classes);
    if (!grow_trie(&builder, order, err))
        return false;
    tables[TRIE_STATES].size = (builder.state_count + 1) * sizeof(struct state);

    const size_t row_bytes = shape->class_count * sizeof(uint32_t);
    shape->dense_states = MIN(builder.state_count, TRIE_DENSE_BYTES / row_bytes);
    uint32_t *dense = table_create(&tables[TRIE_DENSE], shape->dense_states * row_bytes, err);
    if (dense)
        link_states(&builder, dense, shape, choice->method == MATCH_AUTOMATON);
    return dense != NULL;
}
