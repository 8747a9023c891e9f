/* A family's alignment: any bytes give rows that lie within its columns, or a clear error. */
#include "seqio/msa_reader.h"
#include "tests/fuzz/fuzzing.h"

#define MOST_COLUMNS 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct msa msa = { 0 };
    struct error err;
    struct sequence_set *query = msa_read((struct text_view){ data, size }, MOST_COLUMNS, &msa, &err);

    if (query) {
        REQUIRE(query->count == 1 && msa.columns && query->letter_count == msa.columns && msa_row_count(&msa));
        for (size_t i = 0; i < msa_row_count(&msa); i++)
            REQUIRE(msa_row_at(&msa, i)->begin <= msa_row_at(&msa, i)->end && msa_row_at(&msa, i)->end <= msa.columns);
    } else {
        require_clear_refusal(&err);
    }
    sequence_set_release(query);
    msa_free(&msa);
    return 0;
}
