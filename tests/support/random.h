/* Seeded random numbers and sequences: the same on every machine. */
#pragma once

#include "base/common.h"

#define DNA_LETTERS "ACGT"
#define IUPAC_LETTERS "ACGTUacgtuRYSWKMBDHVNn"
#define PROTEIN_LETTERS "ARNDCQEGHILKMFPSTWYV"
#define ALL_PROTEIN_LETTERS "ARNDCQEGHILKMFPSTWYVarndwBZXJUO*"

struct random {
    uint64_t state; /* The seed, at first. */
};

uint64_t random_next(struct random *random);
/* From `least` to `most`, both included. */
int64_t random_between(struct random *random, int64_t least, int64_t most);
/* These return a string for the caller to free. */
char *random_letters(struct random *random, const char *alphabet, size_t length);
/* A copy of `original`, never empty, in which about `percent` letters in 100 start a substitution or a gap. */
char *random_mutant(struct random *random, const char *alphabet, const char *original, unsigned percent);
