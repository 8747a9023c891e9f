/* Statistics fitted to the best local alignments of random sequences. */
#pragma once

#include "score/statistics.h"
#include "seq/alignment.h"

/* `sample` has one traced alignment for each of thousands of pairs, whose sequences have `length` letters. */
struct statistics fit_statistics(const struct scoring *scoring, const struct alignment_list *sample, uint32_t length);
