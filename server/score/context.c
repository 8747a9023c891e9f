/* Each column's inputs become a few traits. Two hidden layers then read the column and the traits of a window around
 * it. All three are rectified. The sizes are those of tests/fitting/fit_context.py. */
#include "score/context.h"

#include <stdlib.h>
#include <string.h>

#define TRAITS 12
#define REACH 9 /* Columns on each side. */
#define WINDOW (2 * REACH + 1)
#define FIRST_UNITS 64
#define SECOND_UNITS 48
#define MOST_LAYER_INPUTS (WINDOW * TRAITS)

/* Each matrix has a row for each of its inputs. */
static const struct network {
    float to_traits[CONTEXT_INPUTS * TRAITS];
    float window_to_first[WINDOW * TRAITS * FIRST_UNITS], column_to_first[CONTEXT_INPUTS * FIRST_UNITS];
    float to_second[FIRST_UNITS * SECOND_UNITS], second_offsets[SECOND_UNITS];
    float to_outputs[SECOND_UNITS * CONTEXT_OUTPUTS], output_offsets[CONTEXT_OUTPUTS];
} network = {
#include "score/context_weights.inc"
};

/* Inputs that are not positive count as 0. A branch on that would be mispredicted half of the time, so the others are
 * listed first. */
static inline void add_layer(const float *restrict inputs, size_t input_count, const float *restrict weights,
                             float *restrict sums, size_t sum_count)
{
    uint16_t positive[MOST_LAYER_INPUTS];
    size_t count = 0;

    for (size_t input = 0; input < input_count; input++) {
        positive[count] = (uint16_t)input;
        count += inputs[input] > 0;
    }
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 64
        for (size_t sum = 0; sum < sum_count; sum++)
            sums[sum] += inputs[positive[i]] * weights[positive[i] * sum_count + sum];
}

static void predict_column(struct context_column *column, const float *window)
{
    float first[FIRST_UNITS] = { 0 }, second[SECOND_UNITS];

    memcpy(second, network.second_offsets, sizeof second);
    memcpy(column->outputs, network.output_offsets, sizeof column->outputs);
    add_layer(window, (size_t)WINDOW * TRAITS, network.window_to_first, first, FIRST_UNITS);
    add_layer(column->inputs, CONTEXT_INPUTS, network.column_to_first, first, FIRST_UNITS);
    add_layer(first, FIRST_UNITS, network.to_second, second, SECOND_UNITS);
    add_layer(second, SECOND_UNITS, network.to_outputs, column->outputs, CONTEXT_OUTPUTS);
}

bool context_predict(struct context_column *columns, uint32_t count, struct error *err)
{
    float *traits = allocate((size_t)count + WINDOW, TRAITS * sizeof *traits, err);

    if (!traits)
        return false;
    for (size_t i = 0; i < count; i++)
        add_layer(columns[i].inputs, CONTEXT_INPUTS, network.to_traits, traits + (i + REACH) * TRAITS, TRAITS);
    for (size_t i = 0; i < count; i++)
        predict_column(&columns[i], traits + i * TRAITS);
    free(traits);
    return true;
}
