/* Lists of patterns and primers: any bytes give rows that lie in the text, in order, or a clear error. */
#include "seqio/table.h"
#include "tests/fuzz/fuzzing.h"

struct reading {
    struct text_view text;
    size_t sequence_count;
    uint64_t line;
};

static bool lies_in(struct text_view cell, struct text_view text)
{
    return !cell.size || (cell.data >= text.data && cell.data + cell.size <= text.data + text.size);
}

static bool check_row(void *context, const struct table_row *row, struct error *err)
{
    struct reading *reading = context;

    (void)err;
    REQUIRE(row->line > reading->line && lies_in(row->name, reading->text));
    for (size_t i = 0; i < reading->sequence_count; i++)
        REQUIRE(lies_in(row->sequences[i], reading->text));
    reading->line = row->line;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct table_options kinds[] = { { .type = SEQUENCE_DNA, .sequence_count = 1 },
                                                  { .type = SEQUENCE_DNA, .sequence_count = 2 },
                                                  { .type = SEQUENCE_PROTEIN, .sequence_count = 1 } };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct reading reading = { { data, size }, kinds[i].sequence_count, 0 };
        const struct table_options options = { kinds[i].type, kinds[i].sequence_count, check_row, &reading };
        struct warnings warnings = { 0 };
        struct error err;

        if (!table_read(reading.text, &options, &warnings, &err))
            require_clear_refusal(&err);
        warnings_free(&warnings);
    }
    return 0;
}
