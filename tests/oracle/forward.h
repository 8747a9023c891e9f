/* The plain reference for the sum over alignments: three whole matrices, in long double. */
#pragma once

#include "score/profile.h"

/* The logarithm of the summed odds of all local alignments of `rows` rows of a profile with `columns` letters. */
double oracle_forward(const struct profile_model *model, const int8_t *scores, uint32_t rows, const uint8_t *target,
                      uint32_t columns);
