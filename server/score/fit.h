/* Statistics fitted to the best local alignments of random sequences. */
#pragma once

#include "score/statistics.h"
#include "seq/alignment.h"

/* `sample` has one traced alignment for each of thousands of pairs, whose sequences have `length` letters. It
 * is left sorted by score. The parameters have four digits, so that they do not depend on a machine's last bits. */
struct statistics fit_statistics(const struct scoring *scoring, struct alignment_list *sample, uint32_t length);
