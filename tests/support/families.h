/* Seeded families of sequences, whose members vary more in some columns than in others. */
#pragma once

#include <jansson.h>

#include "tests/support/random.h"

/* About as common as they are in proteins. */
#define USUAL_PROTEIN_LETTERS "AAAARRRNNDDDCQQEEEGGGGHIIILLLLLKKKMFFPPPSSSSTTTWYYVVV"

struct family {
    const char *alphabet;
    char *ancestor, *variant; /* Each column's two usual letters. */
};

struct family family_create(struct random *random, const char *alphabet, size_t length);
/* Of the ancestor's length, for the caller to free. About `percent` columns in 100 have changed: every fourth column
 * to any letter, and the others to their variant. */
char *family_member(const struct family *family, struct random *random, unsigned percent);
/* So many members as aligned FASTA, in a JSON string. */
json_t *family_alignment(const struct family *family, struct random *random, size_t rows, unsigned percent);
void family_free(struct family *family);
