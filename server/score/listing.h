/* The built-in matrices and presets, as clients see them. */
#pragma once

#include "base/bytes.h"

/* Appends {"matrices": [{name, alphabet, letters, scores}], "presets": [{name, protein, dna}]}. `scores` has a row for
 * each of `letters`; a preset's `protein` and `dna` are {alphabet, matrix, match, mismatch, gap_open, gap_extend}, with
 * null for whichever of the matrix and the two scores is not used. */
void catalogue_write_json(struct bytes *out);
