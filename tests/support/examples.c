#include "tests/support/examples.h"

#include "seqio/reader.h"
#include "tests/support/testing.h"

struct sequence_set *read_sequences(const char *path)
{
    struct bytes content = read_file(path);
    struct error err;
    struct sequence_set *set = sequence_set_read(content.data, content.size, &(struct read_options){ 0 }, &err);

    EXPECT(set, "%s: %s", path, err.message);
    bytes_free(&content);
    return set;
}
