/* What the two GapMis launches share. */
#pragma once

#include <string.h>

#include "engines/gapmis/gapmis.h"

#define WARP 32

/* The steps of a vector or a warp that fill one launch, given those for one compute unit. A CPU that stands in for a
 * GPU takes a warp's lanes one by one. */
static inline uint64_t gapmis_launch_steps(const struct device *device, uint64_t steps_per_unit)
{
    return device->compute_units * steps_per_unit / (device->is_cpu && device->family == FAMILY_GPU ? WARP : 1);
}

/* Sends staged letters. Kernels take a letter's low five bits for its code, which is wrong only for `*`. */
static inline MUST_USE bool gapmis_send_letters(struct worker *worker, struct buffer *buffer, uint8_t *staged,
                                                size_t size, struct error *err)
{
    for (uint8_t *stop = staged; (stop = memchr(stop, '*', (size_t)(staged + size - stop)));)
        *stop = LETTER_STOP;
    return buffer_send(worker, buffer, size, err);
}
