#include "seqio/set_builder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "seq/composition.h"

#define FLUSH_BYTES ((size_t)256 << 10)
#define SHOWN_ID_BYTES 60
#define CONTIG "a contig record, which only lists its parts; download it as FASTA or with its sequence"
/* No protein is this long on A, C, G, T and N alone. */
#define SURELY_DNA_LETTERS 100

enum byte_class { IS_LETTER = 1, IS_DNA = 2, IS_LAYOUT = 4, IS_PLAIN_DNA = 8, IS_GAP = 16 };

#define LETTER(capital, classes) [capital] = (classes), [(capital) | 32] = (classes)
#define BASE(capital) LETTER(capital, IS_LETTER | IS_DNA)
#define PLAIN(capital) LETTER(capital, IS_LETTER | IS_DNA | IS_PLAIN_DNA)
#define RESIDUE(capital) LETTER(capital, IS_LETTER)
#define LAYOUT(byte) [byte] = IS_LAYOUT
#define GAP(byte) [byte] = (IS_LAYOUT | IS_GAP)

/* clang-format off */
static const uint8_t byte_classes[256] = {
    PLAIN('A'), PLAIN('C'), PLAIN('G'), PLAIN('T'), PLAIN('U'), PLAIN('N'),
    BASE('B'), BASE('D'), BASE('H'), BASE('I'), BASE('K'), BASE('M'), BASE('R'), BASE('S'), BASE('V'), BASE('W'),
    BASE('X'), BASE('Y'),
    RESIDUE('E'), RESIDUE('F'), RESIDUE('J'), RESIDUE('L'), RESIDUE('O'), RESIDUE('P'), RESIDUE('Q'), RESIDUE('Z'),
    ['*'] = IS_LETTER, GAP('-'), GAP('.'), GAP('~'),
    LAYOUT(' '), LAYOUT('\t'), LAYOUT('\n'), LAYOUT('\v'), LAYOUT('\f'), LAYOUT('\r'),
    LAYOUT('0'), LAYOUT('1'), LAYOUT('2'), LAYOUT('3'), LAYOUT('4'), LAYOUT('5'), LAYOUT('6'), LAYOUT('7'), LAYOUT('8'),
    LAYOUT('9'),
};
/* clang-format on */

static void append_offset(struct set_builder *builder, enum set_section section, uint64_t offset)
{
    bytes_append(&builder->sections[section], &offset, sizeof offset);
}

void set_builder_init(struct set_builder *builder, const struct read_options *options, const struct set_sink *sink)
{
    *builder = (struct set_builder){ .as = options->as,
                                     .topology = options->topology,
                                     .most_rows = options->most_rows,
                                     .most_columns = options->most_columns,
                                     .sink = sink };
    builder->unnamed = options->unnamed ? options->unnamed : "sequence";
    append_offset(builder, SECTION_STARTS, 0);
    append_offset(builder, SECTION_NAME_STARTS, 0);
}

void set_builder_free(struct set_builder *builder)
{
    for (size_t i = 0; i < COUNT_OF(builder->sections); i++)
        bytes_free(&builder->sections[i]);
    bytes_free(&builder->name);
    duplicate_ids_free(&builder->ids);
    warnings_free(&builder->summary.warnings);
}

size_t set_builder_memory(const struct set_builder *builder)
{
    size_t size = builder->ids.run.size;

    for (size_t i = 0; i < COUNT_OF(builder->sections); i++)
        size += builder->sections[i].size;
    return size;
}

static struct record_place describe_place(const struct set_builder *builder, uint64_t line_number)
{
    struct record_place place;
    const int size = snprintf(place.text, sizeof place.text, "record %" PRIu64 " (%.*s)", builder->record_number,
                              (int)MIN(builder->id_size, SHOWN_ID_BYTES), (const char *)builder->name.data);

    if (line_number)
        snprintf(place.text + size, sizeof place.text - (size_t)size, ", line %" PRIu64, line_number);
    return place;
}

void set_builder_fill_error(const struct set_builder *builder, uint64_t line_number, struct error *err,
                            const char *format, ...)
{
    char reason[sizeof err->message];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const struct record_place place = describe_place(builder, line_number);
    error_fill(err, ERROR_INVALID, "", "%s: %s", place.text, reason);
}

static bool flush(struct set_builder *builder, enum set_section section, struct error *err)
{
    struct bytes *held = &builder->sections[section];
    const size_t size = held->size;

    if (section == SECTION_LETTERS)
        composition_count(builder->summary.histogram, held->data, size);
    if (!builder->sink || !size)
        return true;
    held->size = 0;
    return builder->sink->append(builder->sink->context, section, held->data, size, err);
}

/* After every addition to a section. */
static inline bool settle(struct set_builder *builder, enum set_section section, struct error *err)
{
    const struct bytes *held = &builder->sections[section];

    return bytes_check(held, err) && (!builder->sink || held->size < FLUSH_BYTES || flush(builder, section, err));
}

bool set_builder_rename(struct set_builder *builder, struct text_view id, struct text_view description,
                        struct error *err)
{
    struct bytes *name = &builder->name;

    name->size = 0;
    bytes_append(name, id.data, id.size);
    if (!id.size && builder->as != READ_TEXT) {
        bytes_append_text(name, builder->unnamed);
        bytes_append_integer(name, (int64_t)builder->record_number);
    }
    builder->id_size = name->size;
    bytes_append_byte(name, 0);
    bytes_append(name, description.data, description.size);
    bytes_append_byte(name, 0);
    if (!bytes_check(name, err))
        return false;

    const char *text = (const char *)name->data;
    return (strlen(text) == builder->id_size && strlen(text + builder->id_size + 1) == description.size) ||
           set_builder_refuse(builder, builder->record_line, err, "the name holds a NUL byte; it must be plain text");
}

bool set_builder_begin(struct set_builder *builder, uint64_t line_number, struct text_view id,
                       struct text_view description, struct error *err)
{
    builder->record_number++;
    builder->record_line = line_number;
    builder->record_length = 0;
    builder->is_circular = builder->is_contig = false;
    builder->record_classes = UINT8_MAX;
    builder->gaps.last_dots = 0;
    return set_builder_rename(builder, id, description, err);
}

/* How the character that `text` starts with reads in a message. */
static void describe_character(struct text_view text, char shown[16])
{
    const uint8_t byte = text.data[0];
    size_t size = 1;

    while (byte >= 0xc2 && size < MIN(text.size, 4) && (text.data[size] & 0xc0) == 0x80)
        size++;
    if (size > 1 || (byte > ' ' && byte < 0x7f))
        snprintf(shown, 16, "\"%.*s\"", (int)size, (const char *)text.data);
    else
        snprintf(shown, 16, "byte 0x%02X", byte);
}

static bool refuse_character(const struct set_builder *builder, const struct line *line, size_t at, struct error *err)
{
    const uint8_t byte = line->text.data[at];
    const char *reason = "is not a sequence letter; A to Z and * are, and white space, digits, -, . and ~ are dropped";
    char shown[16];

    if (byte_classes[byte] & IS_LETTER)
        reason = "is no " DNA_LETTER_DESCRIPTION ", and the type is dna";
    else if (byte == '>' && line->number)
        reason = "is not a sequence letter; a FASTA header must start its own line";
    else if (byte == '>')
        reason = "is not a sequence letter; give FASTA text as one string, not in an array";
    describe_character(span_after(line->text, at), shown);
    return set_builder_refuse(builder, line->number, err, "%s at column %" PRIu64 " (letter %" PRIu64 ") %s", shown,
                              line->offset + at + 1, builder->record_length + 1, reason);
}

static uint8_t classes_of_all(struct text_view text)
{
    uint8_t classes = 0xff;

#pragma GCC unroll 8
    for (size_t i = 0; i < text.size; i++)
        classes &= byte_classes[text.data[i]];
    return classes;
}

/* Counts the latest dots once the record has gone on past them to `position`. */
static void count_inner_dots(struct set_builder *builder, uint64_t position)
{
    struct dropped_gaps *gaps = &builder->gaps;

    if (!gaps->last_dots || position == gaps->last_position)
        return;
    if (!gaps->dots) {
        gaps->first_dot = describe_place(builder, 0);
        gaps->first_position = gaps->last_position;
    }
    gaps->dots += gaps->last_dots;
    gaps->runs++;
    gaps->last_dots = 0;
}

static void note_gap(struct set_builder *builder, uint8_t mark, uint64_t position)
{
    builder->gaps.has_dashes |= mark != '.';
    if (builder->gaps.has_dashes)
        return;
    count_inner_dots(builder, position);
    builder->gaps.last_position = position;
    builder->gaps.last_dots++;
}

static bool filter_letters(struct set_builder *builder, const struct line *line, uint8_t wanted, struct error *err)
{
    struct bytes *letters = &builder->sections[SECTION_LETTERS];
    const struct text_view text = line->text;
    uint8_t *room = bytes_extend(letters, text.size);
    size_t kept = 0, at = 0;

    if (!room)
        return error_no_memory(err);
    for (size_t step; at < text.size; at += step) {
        const uint8_t classes = byte_classes[text.data[at]];

        if (classes & IS_GAP)
            note_gap(builder, text.data[at], builder->record_length + kept);
        builder->record_classes &= classes & wanted ? classes : UINT8_MAX;
        room[kept] = text.data[at];
        kept += (classes & wanted) != 0;
        step = classes & (wanted | IS_LAYOUT) ? 1 : span_leading_space(span_after(text, at));
        if (!step)
            break;
    }
    letters->size -= text.size - kept;
    builder->record_length += kept;
    return at == text.size ? settle(builder, SECTION_LETTERS, err) : refuse_character(builder, line, at, err);
}

/* Tests eight bytes at a time, and so says no to a shorter text. */
static bool is_alphabetic(struct text_view text)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t inside = text.size >= sizeof inside ? UINT64_MAX : 0, word;

    /* A byte's top bit stays set if it is from a to z in lower case. */
    for (size_t at = 0; inside && at < text.size; at += sizeof word) {
        memcpy(&word, text.data + MIN(at, text.size - sizeof word), sizeof word);
        word |= 32 * ones;
        inside &= (word + (128 - 'a') * ones) & ~(word + (127 - 'z') * ones) & ~word;
    }
    return (inside & 128 * ones) == 128 * ones;
}

bool set_builder_add_letters(struct set_builder *builder, const struct line *line, struct error *err)
{
    const uint8_t wanted = builder->as == READ_DNA       ? IS_DNA
                           : builder->as == READ_ALIGNED ? IS_LETTER | IS_GAP
                                                         : IS_LETTER;
    const bool needs_classes =
        wanted == IS_DNA || (builder->record_classes & IS_PLAIN_DNA && !builder->first_dna_record.text[0] &&
                             builder->record_length < SURELY_DNA_LETTERS);

    if (needs_classes || !is_alphabetic(line->text)) {
        const uint8_t classes = classes_of_all(line->text);

        if (!(classes & wanted))
            return filter_letters(builder, line, wanted, err);
        builder->record_classes &= classes;
    }
    bytes_append(&builder->sections[SECTION_LETTERS], line->text.data, line->text.size);
    builder->record_length += line->text.size;
    return settle(builder, SECTION_LETTERS, err);
}

bool set_builder_add_bytes(struct set_builder *builder, enum set_section section, struct text_view bytes,
                           struct error *err)
{
    if (section == SECTION_LETTERS)
        builder->record_length += bytes.size;
    for (size_t chunk; bytes.size; bytes = span_after(bytes, chunk)) {
        chunk = builder->sink ? MIN(bytes.size, FLUSH_BYTES) : bytes.size;
        bytes_append(&builder->sections[section], bytes.data, chunk);
        if (!settle(builder, section, err))
            return false;
    }
    return true;
}

static void warn_of_empty_record(struct set_builder *builder)
{
    struct warnings *warnings = &builder->summary.warnings;
    struct record_place place = { "" };

    if (warnings->count < WARNINGS_KEPT)
        place = describe_place(builder, builder->record_line);
    builder->has_contigs |= builder->is_contig;
    warnings_add(warnings, "%s has no letters and was skipped%s", place.text,
                 builder->is_contig ? ": it is " CONTIG : "");
}

/* The section is written only from the first circular record on, so the linear ones before are made up for. */
static bool fill_topology(struct set_builder *builder, uint64_t count, uint8_t is_circular, struct error *err)
{
    for (; builder->topology_size < count; builder->topology_size++) {
        bytes_append_byte(&builder->sections[SECTION_TOPOLOGY], is_circular);
        if (!settle(builder, SECTION_TOPOLOGY, err))
            return false;
    }
    return true;
}

static bool add_topology(struct set_builder *builder, struct error *err)
{
    const uint64_t index = builder->summary.count;
    const bool is_circular =
        builder->topology == TOPOLOGY_AS_STATED ? builder->is_circular : builder->topology == TOPOLOGY_CIRCULAR;

    if (!is_circular && !builder->topology_size)
        return true;
    return fill_topology(builder, index, false, err) && fill_topology(builder, index + 1, is_circular, err);
}

static bool check_row(const struct set_builder *builder, struct error *err)
{
    const int shown = (int)MIN(builder->id_size, SHOWN_ID_BYTES);
    const char *id = (const char *)builder->name.data;

    if (builder->record_number > builder->most_rows)
        return error_set(err, ERROR_LIMIT,
                         "row %" PRIu64 " (%.*s) is one too many; an alignment may have %" PRIu64 " rows",
                         builder->record_number, shown, id, builder->most_rows);
    if (builder->record_length > builder->most_columns)
        return error_set(err, ERROR_LIMIT,
                         "row %" PRIu64 " (%.*s) has %" PRIu64 " columns; the limit max_query_length is %" PRIu64,
                         builder->record_number, shown, id, builder->record_length, builder->most_columns);
    return true;
}

bool set_builder_end(struct set_builder *builder, struct error *err)
{
    struct sequence_set *summary = &builder->summary;

    if (builder->as == READ_ALIGNED && !check_row(builder, err))
        return false;
    if (!builder->record_length && builder->as != READ_TEXT && builder->as != READ_ALIGNED) {
        warn_of_empty_record(builder);
        return true;
    }
    if (summary->count == UINT32_MAX)
        return error_set(err, ERROR_TOO_LARGE, "the input has more than %" PRIu32 " records", UINT32_MAX);
    if (!add_topology(builder, err))
        return false;
    count_inner_dots(builder, builder->record_length);
    if (!builder->first_dna_record.text[0] && builder->record_classes & IS_PLAIN_DNA &&
        builder->record_length >= SURELY_DNA_LETTERS)
        builder->first_dna_record = describe_place(builder, builder->record_line);
    summary->count++;
    summary->letter_count += builder->record_length;
    summary->longest = MAX(summary->longest, builder->record_length);
    builder->names_size += builder->name.size;
    bytes_append(&builder->sections[SECTION_NAMES], builder->name.data, builder->name.size);
    append_offset(builder, SECTION_STARTS, summary->letter_count);
    append_offset(builder, SECTION_NAME_STARTS, builder->names_size);
    return settle(builder, SECTION_NAMES, err) && settle(builder, SECTION_STARTS, err) &&
           settle(builder, SECTION_NAME_STARTS, err) &&
           duplicate_ids_add(&builder->ids, (const char *)builder->name.data, builder->id_size, builder->sink, err);
}

static bool read_back(const struct set_builder *builder, enum set_section section, uint64_t offset, void *data,
                      size_t size, struct error *err)
{
    if (builder->sink)
        return builder->sink->read(builder->sink->context, section, offset, data, size, err);
    memcpy(data, builder->sections[section].data + offset, size);
    return true;
}

static bool warn_of_duplicates(struct set_builder *builder, struct error *err)
{
    struct warnings *warnings = &builder->summary.warnings, ahead = { 0 };
    char id[SHOWN_ID_BYTES + 1] = "";
    struct repeats repeats;
    uint64_t start;

    if (!duplicate_ids_find(&builder->ids, builder->sink, &repeats, err))
        return false;
    if (!repeats.count)
        return true;
    if (!read_back(builder, SECTION_NAME_STARTS, repeats.first * sizeof start, &start, sizeof start, err) ||
        !read_back(builder, SECTION_NAMES, start, id, MIN(SHOWN_ID_BYTES, builder->names_size - start), err))
        return false;
    /* It goes first, where many warnings of single records cannot crowd it out. */
    if (repeats.count == 1)
        warnings_add(&ahead, "duplicate id \"%s\": two records have it, and both are kept", id);
    else
        warnings_add(&ahead, "duplicate ids: %" PRIu64 " records repeat an earlier id, first \"%s\"; all are kept",
                     repeats.count, id);
    warnings_add_all(&ahead, NULL, warnings);
    warnings_free(warnings);
    *warnings = ahead;
    return true;
}

static bool refuse_no_letters(const struct set_builder *builder, struct error *err)
{
    if (!builder->record_number)
        return error_set(
            err, ERROR_INVALID,
            "the input is empty: it has no sequence letters; give a sequence, or a sequence file such as FASTA");
    if (builder->has_contigs)
        return error_set(err, ERROR_INVALID, "there are no sequence letters: the input is " CONTIG);
    if (builder->record_number > 1)
        return error_set(err, ERROR_INVALID, "there are no sequence letters in any of the %" PRIu64 " records",
                         builder->record_number);
    return set_builder_refuse(builder, builder->record_line, err, "there are no sequence letters%s",
                              builder->record_line ? "; they belong on the lines below the header" : "");
}

static enum sequence_type type_of(const struct set_builder *builder)
{
    if (builder->as == READ_DETECT)
        return evidence_type(composition_evidence(builder->summary.histogram));
    return builder->as == READ_DNA ? SEQUENCE_DNA : builder->as == READ_PROTEIN ? SEQUENCE_PROTEIN : SEQUENCE_TEXT;
}

/* Stop codons come singly, where an alignment has runs of dots, or dashes too. */
static bool check_dots(const struct set_builder *builder, struct error *err)
{
    const struct dropped_gaps *gaps = &builder->gaps;

    return !gaps->dots || gaps->has_dashes || 2 * gaps->dots >= 3 * gaps->runs ||
           error_set(err, ERROR_INVALID,
                     "%s: the \".\" after letter %" PRIu64
                     " could be a stop codon or a gap; in protein, write stops as "
                     "* and gaps as -, in place of the dots",
                     gaps->first_dot.text, gaps->first_position);
}

/* A request can still say what an inline set is, but a stored one keeps its type. */
static bool check_detected_type(struct set_builder *builder, struct error *err)
{
    const struct alphabet_evidence evidence = composition_evidence(builder->summary.histogram);
    const uint32_t others = composition_codes(builder->summary.histogram) & ~DNA_CODES;

    if (evidence.verdict == VERDICT_FLAWED_DNA)
        return error_set(
            err, ERROR_INVALID,
            "nearly all letters are bases, but there is \"%c\" too, which DNA cannot have; say which alphabet "
            "it is: type=dna names the letter's place, and type=protein reads all as amino acids",
            letter_of_code((uint8_t)__builtin_ctz(others)));
    if (evidence_is_ambiguous(evidence))
        return error_set(err, ERROR_INVALID,
                         "the letters fit either alphabet; say which with type=dna or type=protein");
    if (evidence.verdict == VERDICT_PROTEIN && builder->first_dna_record.text[0])
        warnings_add(&builder->summary.warnings,
                     "%s looks like DNA, but others are protein, so all are stored as protein",
                     builder->first_dna_record.text);
    return true;
}

bool set_builder_finish(struct set_builder *builder, struct sequence_set *summary, struct error *err)
{
    if (!builder->summary.count)
        return refuse_no_letters(builder, err);
    for (enum set_section section = 0; section < COUNT_OF(builder->sections); section++)
        if (!bytes_check(&builder->sections[section], err) || !flush(builder, section, err))
            return false;
    builder->summary.type = type_of(builder);
    if ((builder->sink && builder->as == READ_DETECT && !check_detected_type(builder, err)) ||
        (builder->summary.type == SEQUENCE_PROTEIN && !check_dots(builder, err)) ||
        (builder->as != READ_ALIGNED && !warn_of_duplicates(builder, err)))
        return false;
    *summary = builder->summary;
    builder->summary.warnings = (struct warnings){ 0 };
    return true;
}

static void free_sections(void *storage)
{
    struct bytes *sections = storage;

    for (size_t i = 0; i < SECTION_SCRATCH; i++)
        bytes_free(&sections[i]);
    free(sections);
}

struct sequence_set *set_builder_finish_set(struct set_builder *builder, struct error *err)
{
    static const uint8_t slack[SEQUENCE_SET_SLACK];
    struct sequence_set view;
    struct bytes *sections;

    if (!set_builder_finish(builder, &view, err))
        return NULL;
    bytes_append(&builder->sections[SECTION_LETTERS], slack, sizeof slack);
    if (!bytes_check(&builder->sections[SECTION_LETTERS], err) ||
        !(sections = allocate(SECTION_SCRATCH, sizeof *sections, err))) {
        warnings_free(&view.warnings);
        return NULL;
    }
    memcpy(sections, builder->sections, sizeof builder->sections);
    memset(builder->sections, 0, sizeof builder->sections);
    view.letters = sections[SECTION_LETTERS].data;
    view.starts = BYTES_ITEMS(&sections[SECTION_STARTS], uint64_t);
    view.qualities = sections[SECTION_QUALITIES].data;
    view.topology = sections[SECTION_TOPOLOGY].data;
    view.names = (const char *)sections[SECTION_NAMES].data;
    view.name_starts = BYTES_ITEMS(&sections[SECTION_NAME_STARTS], uint64_t);
    return sequence_set_create(&view, free_sections, sections, err);
}
