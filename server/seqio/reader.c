/* Bytes pass through these stages: unzip, a head held back to tell the format, lines, the format's parser, builder. */
#include "seqio/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "seqio/file_format.h"

/* Limits count an input's bytes, but records of a letter or two take over ten times their bytes in memory. */
#define HEAP_PER_INPUT_BYTE 3
#define HEAP_ALLOWANCE ((size_t)64 << 20)

struct sequence_reader {
    struct set_sink sink;
    struct byte_budget *budget;
    struct unzip *unzip; /* NULL if the input is taken as it is. */
    struct bytes head;
    struct detected_format detected;
    void *format_state; /* Set once the format is known. */
    struct line_splitter splitter;
    uint64_t line_bytes;
    struct set_builder builder;
};

static bool take_line(void *context, const struct line *line, struct error *err)
{
    struct sequence_reader *reader = context;

    reader->line_bytes += line->text.size + 1;
    if (line->number < reader->detected.first_line)
        return true;
    if (line->number % 4096 == 0 &&
        set_builder_memory(&reader->builder) > HEAP_PER_INPUT_BYTE * reader->line_bytes + HEAP_ALLOWANCE)
        return error_set(err, ERROR_TOO_LARGE,
                         "the input has too many tiny records to hold in memory (%" PRIu64 " by line %" PRIu64
                         "); upload it as a dataset",
                         reader->builder.record_number, line->number);
    return reader->detected.format->take(reader->format_state, &reader->builder, line, err);
}

static bool parse(struct sequence_reader *reader, struct text_view bytes, struct error *err)
{
    if (reader->detected.format->take_bytes)
        return reader->detected.format->take_bytes(reader->format_state, bytes, err);
    return line_splitter_feed(&reader->splitter, bytes.data, bytes.size, err);
}

static bool start_parsing(struct sequence_reader *reader, struct error *err)
{
    const struct text_view head =
        reader->head.size ? (struct text_view){ reader->head.data, reader->head.size } : text_view_of("");

    return file_format_detect(head, &reader->detected, &reader->builder.summary.warnings, err) &&
           (reader->format_state = allocate(1, reader->detected.format->state_size, err)) && parse(reader, head, err);
}

static bool take_unzipped(void *context, const uint8_t *data, size_t size, struct error *err)
{
    struct sequence_reader *reader = context;
    size_t held = 0;

    if (reader->builder.as == READ_TEXT)
        return set_builder_add_bytes(&reader->builder, SECTION_LETTERS, (struct text_view){ data, size }, err);
    if (!reader->format_state) {
        held = MIN(size, FORMAT_HEAD_BYTES - reader->head.size);
        bytes_append(&reader->head, data, held);
        if (!bytes_check(&reader->head, err))
            return false;
        if (reader->head.size < FORMAT_HEAD_BYTES)
            return true;
        if (!start_parsing(reader, err))
            return false;
    }
    return parse(reader, (struct text_view){ data + held, size - held }, err);
}

struct sequence_reader *sequence_reader_create(const struct read_options *options, const struct set_sink *sink,
                                               struct error *err)
{
    struct sequence_reader *reader = allocate(1, sizeof *reader, err);

    if (!reader)
        return NULL;
    if (sink)
        reader->sink = *sink;
    reader->budget = options->budget;
    reader->splitter = (struct line_splitter){ .take = take_line, .context = reader };
    set_builder_init(&reader->builder, options, sink ? &reader->sink : NULL);
    if ((options->is_unzipped || (reader->unzip = unzip_create(options->budget, take_unzipped, reader, err))) &&
        (options->as != READ_TEXT || set_builder_begin(&reader->builder, 0, text_view_of(""), text_view_of(""), err)))
        return reader;
    sequence_reader_destroy(reader);
    return NULL;
}

bool sequence_reader_feed(struct sequence_reader *reader, const void *data, size_t size, struct error *err)
{
    if (reader->unzip)
        return unzip_feed(reader->unzip, data, size, err);
    return !size || (byte_budget_spend(reader->budget, size, err) && take_unzipped(reader, data, size, err));
}

static bool end_input(struct sequence_reader *reader, struct error *err)
{
    if (reader->unzip && !unzip_finish(reader->unzip, err))
        return false;
    if (reader->builder.as == READ_TEXT)
        return set_builder_end(&reader->builder, err);
    return (reader->format_state || start_parsing(reader, err)) && line_splitter_finish(&reader->splitter, err) &&
           reader->detected.format->finish(reader->format_state, &reader->builder, err);
}

bool sequence_reader_finish(struct sequence_reader *reader, struct sequence_set *summary, struct error *err)
{
    return end_input(reader, err) && set_builder_finish(&reader->builder, summary, err);
}

struct sequence_set *sequence_reader_finish_set(struct sequence_reader *reader, struct error *err)
{
    return end_input(reader, err) ? set_builder_finish_set(&reader->builder, err) : NULL;
}

void sequence_reader_destroy(struct sequence_reader *reader)
{
    if (!reader)
        return;
    if (reader->format_state && reader->detected.format->clear)
        reader->detected.format->clear(reader->format_state);
    free(reader->format_state);
    unzip_destroy(reader->unzip);
    bytes_free(&reader->head);
    line_splitter_free(&reader->splitter);
    set_builder_free(&reader->builder);
    free(reader);
}

struct sequence_set *sequence_set_read(const void *data, size_t size, const struct read_options *options,
                                       struct error *err)
{
    struct sequence_reader *reader = sequence_reader_create(options, NULL, err);
    struct sequence_set *set = NULL;

    if (reader && sequence_reader_feed(reader, data, size, err))
        set = sequence_reader_finish_set(reader, err);
    sequence_reader_destroy(reader);
    return set;
}
