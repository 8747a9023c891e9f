#include "tests/support/families.h"

#include <stdlib.h>

#include "base/bytes.h"

struct family family_create(struct random *random, const char *alphabet, size_t length)
{
    struct family family = { alphabet, random_letters(random, alphabet, length), NULL };

    family.variant = random_letters(random, alphabet, length);
    return family;
}

char *family_member(const struct family *family, struct random *random, unsigned percent)
{
    char *member = random_letters(random, family->alphabet, strlen(family->ancestor));

    for (size_t i = 0; member[i]; i++)
        if (random_next(random) % 100 >= percent)
            member[i] = family->ancestor[i];
        else if (i % 4)
            member[i] = family->variant[i];
    return member;
}

json_t *family_alignment(const struct family *family, struct random *random, size_t rows, unsigned percent)
{
    struct bytes fasta = { 0 };

    for (size_t row = 0; row < rows; row++) {
        char *member = family_member(family, random, percent);

        bytes_printf(&fasta, ">row%zu\n%s\n", row + 1, member);
        free(member);
    }
    json_t *text = json_string(bytes_text(&fasta));
    bytes_free(&fasta);
    return text;
}

void family_free(struct family *family)
{
    free(family->ancestor);
    free(family->variant);
}
