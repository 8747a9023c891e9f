#include "tests/support/random.h"

#include "tests/support/testing.h"

/* SplitMix64. */
uint64_t random_next(struct random *random)
{
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

int64_t random_between(struct random *random, int64_t least, int64_t most)
{
    return least + (int64_t)(random_next(random) % (uint64_t)(most - least + 1));
}

static void append_random(struct random *random, const char *alphabet, size_t length, struct bytes *out)
{
    const size_t choices = strlen(alphabet);

    for (size_t i = 0; i < length; i++)
        bytes_append_byte(out, (uint8_t)alphabet[random_next(random) % choices]);
}

static char *finish_string(struct bytes *letters)
{
    bytes_append_byte(letters, 0);
    EXPECT(!letters->failed, "out of memory");
    return (char *)letters->data;
}

char *random_letters(struct random *random, const char *alphabet, size_t length)
{
    struct bytes letters = { 0 };

    append_random(random, alphabet, length, &letters);
    return finish_string(&letters);
}

char *random_mutant(struct random *random, const char *alphabet, const char *original, unsigned percent)
{
    const size_t length = strlen(original);
    struct bytes letters = { 0 };

    for (size_t i = 0; i < length; i++) {
        if (random_next(random) % 100 >= percent) {
            bytes_append_byte(&letters, (uint8_t)original[i]);
            continue;
        }
        const int64_t change = random_between(random, 0, 3), gap = random_between(random, 0, 4);
        if (change == 0)
            i += (size_t)gap;
        else
            append_random(random, alphabet, change == 1 ? (size_t)gap + 2 : 1, &letters);
    }
    if (!letters.size)
        append_random(random, alphabet, 1, &letters);
    return finish_string(&letters);
}
