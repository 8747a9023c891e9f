#include "kinds/match/patterns.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/fields.h"
#include "engines/match/needles.h"
#include "seq/composition.h"
#include "seqio/file_format.h"
#include "seqio/foreign_files.h"
#include "seqio/table.h"

#define ACCEPTED "an array of strings or of {\"id\", \"pattern\"}, or in a form a file of lines, columns or FASTA"
#define PRIMERS_ACCEPTED "an array of {\"id\", \"forward\", \"reverse\"}, or a file of those three columns"
#define MOST_NAME_SHOWN 40
#define FEWEST_TELLING_LETTERS 12
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct pattern_reader {
    struct pattern_list *list;
    enum sequence_type type;
    const struct limits *limits;
    struct warnings *warnings;
};

static const char *pointer_of(const struct pattern_list *list)
{
    return list->has_pairs ? "/primers" : "/patterns";
}

bool pattern_blame(const struct pattern_list *list, size_t index, struct error *err)
{
    const struct text_view name = pattern_name(list, pattern_at(list, index));
    const size_t item = list->has_pairs ? index / 2 : index;
    const char *what = !list->has_pairs ? "pattern" : index % 2 ? "reverse primer" : "forward primer";
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "%s", pointer_of(list));
    if (list->is_array)
        snprintf(pointer, sizeof pointer, "%s/%zu%.80s", pointer_of(list), item, err->pointer);
    if (!name.size)
        return error_at(err, err->code, pointer, "%s %zu: %s", what, item + 1, err->message);
    return error_at(err, err->code, pointer, "%s %zu (%.*s%s): %s", what, item + 1,
                    (int)MIN(name.size, MOST_NAME_SHOWN), name.data, name.size > MOST_NAME_SHOWN ? "..." : "",
                    err->message);
}

static bool begin_pattern(const struct pattern_reader *reader, struct text_view id, struct error *err)
{
    struct pattern_list *list = reader->list;
    const struct pattern pattern = { .start = list->text.size, .id_size = MIN(id.size, NEEDLE_MOST_LETTERS) };

    if (list->count >= reader->limits->max_patterns)
        return check_limit(reader->limits, max_patterns, list->count + 1, pointer_of(list),
                           "the number of patterns so far", err);
    bytes_append(&list->text, id.data, pattern.id_size);
    bytes_append(&list->patterns, &pattern, sizeof pattern);
    list->count++;
    return bytes_check(&list->text, err) && bytes_check(&list->patterns, err);
}

static void add_letters(const struct pattern_reader *reader, struct text_view letters)
{
    while (letters.size) {
        size_t run = reader->type == SEQUENCE_TEXT ? letters.size : 0;

        while (run < letters.size && (isgraph(letters.data[run]) || !span_leading_space(span_after(letters, run))))
            run++;
        bytes_append(&reader->list->text, letters.data, run);
        letters = span_skip_space(span_after(letters, run));
    }
}

static bool check_letters(enum sequence_type type, struct text_view letters, struct error *err)
{
    for (size_t i = 0; type != SEQUENCE_TEXT && i < letters.size; i++) {
        const uint8_t letter = letters.data[i];
        char shown[16];

        if (type == SEQUENCE_DNA ? isalpha(letter) && letter_is_dna(letter) : isalpha(letter) || letter == '*')
            continue;
        snprintf(shown, sizeof shown, isgraph(letter) ? "\"%c\"" : "byte 0x%02x", letter);
        return error_set(err, ERROR_INVALID, "letter %zu, %s, is no %s", i + 1, shown,
                         type == SEQUENCE_DNA ? DNA_LETTER_DESCRIPTION ", and the target is DNA"
                                              : "protein letter (A to Z and *); use text to look for any bytes");
    }
    return true;
}

static bool check_length(const struct limits *limits, size_t length, struct error *err)
{
    if (!length)
        return error_set(err, ERROR_INVALID, "it is empty; a pattern needs at least one letter");
    if (length > limits->max_pattern_length)
        return check_limit(limits, max_pattern_length, length, "", "its length", err);
    return length <= NEEDLE_MOST_LETTERS ||
           error_set(err, ERROR_LIMIT, "its length is %zu; no server takes more than %u", length, NEEDLE_MOST_LETTERS);
}

static bool end_pattern(const struct pattern_reader *reader, struct error *err)
{
    struct pattern_list *list = reader->list;
    struct pattern *pattern = pattern_at(list, list->count - 1);
    const size_t length = list->text.size - pattern->start - pattern->id_size;

    if (!bytes_check(&list->text, err))
        return false;
    pattern->length = MIN(length, UINT32_MAX);
    list->letter_count += length;
    const struct text_view letters = pattern_letters(list, pattern);
    return (check_length(reader->limits, length, err) &&
            (check_letters(reader->type, letters, err) || (!list->has_pairs && pattern_has_motif_marks(letters)))) ||
           pattern_blame(list, list->count - 1, err);
}

static bool add_pattern(const struct pattern_reader *reader, struct text_view id, struct text_view letters,
                        struct error *err)
{
    if (!begin_pattern(reader, id, err))
        return false;
    add_letters(reader, letters);
    return end_pattern(reader, err);
}

static struct text_view span_of_string(const json_t *string)
{
    return (struct text_view){ (const uint8_t *)json_string_value(string), json_string_length(string) };
}

/* `members` is "id" and then those that hold letters, which a bare string may stand for if there is only one. */
static bool check_item(const json_t *item, const char *const *members, const char *member, struct error *err)
{
    char pointer[16];

    if (!json_is_object(item))
        return (json_is_string(item) && !members[2]) ||
               error_set(err, ERROR_INVALID, "it must be %s",
                         members[2] ? "{\"id\", \"forward\", \"reverse\"}" : "a string or {\"id\", \"pattern\"}");
    const json_t *id = field_get(item, "id");
    if (!fields_check_known(item, "", members, err))
        return false;
    if (id && !json_is_string(id) && !json_is_integer(id))
        return error_at(err, ERROR_INVALID, "/id", "its id must be a string");
    snprintf(pointer, sizeof pointer, "/%s", member);
    return json_is_string(field_get(item, member)) ||
           error_at(err, ERROR_INVALID, pointer, "it needs a string as its \"%s\"", member);
}

struct made_id {
    char text[32];
};

/* A pair without an id is named by its number, where a pattern goes by its letters. */
static struct text_view id_or_default(const struct pattern_list *list, struct text_view id, struct made_id *room)
{
    if (id.size || !list->has_pairs)
        return id;
    snprintf(room->text, sizeof room->text, "pair%zu", list->count / 2 + 1);
    return text_view_of(room->text);
}

static bool read_item(const struct pattern_reader *reader, const json_t *item, struct error *err)
{
    static const char *const of_pattern[] = { "id", "pattern", NULL }, *const of_pair[] = { "id", "forward", "reverse",
                                                                                            NULL };
    const char *const *members = reader->list->has_pairs ? of_pair : of_pattern;
    const json_t *id = json_object_get(item, "id");
    struct made_id room;
    struct text_view name =
        id_or_default(reader->list, json_is_string(id) ? span_of_string(id) : text_view_of(""), &room);

    if (json_is_integer(id)) {
        snprintf(room.text, sizeof room.text, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
        name = text_view_of(room.text);
    }
    for (const char *const *member = members + 1; *member; member++) {
        if (!begin_pattern(reader, name, err))
            return false;
        if (!check_item(item, members, *member, err))
            return pattern_blame(reader->list, reader->list->count - 1, err);
        add_letters(reader, span_of_string(json_is_string(item) ? item : json_object_get(item, *member)));
        if (!end_pattern(reader, err))
            return false;
    }
    return true;
}

static bool read_array(const struct pattern_reader *reader, const json_t *array, struct error *err)
{
    bool ok = check_limit(reader->limits, max_patterns, json_array_size(array), pointer_of(reader->list),
                          "the number of patterns", err);

    reader->list->is_array = true;
    for (size_t i = 0; ok && i < json_array_size(array); i++)
        ok = read_item(reader, json_array_get(array, i), err);
    return ok;
}

static bool read_text_lines(const struct pattern_reader *reader, struct text_view rest, struct error *err)
{
    bool ok = true;

    while (ok && rest.size) {
        const struct text_view line = span_take_line(&rest);

        ok = !line.size || add_pattern(reader, text_view_of(""), line, err);
    }
    return ok;
}

static bool take_row(void *context, const struct table_row *row, struct error *err)
{
    const struct pattern_reader *reader = context;
    struct made_id room;
    const struct text_view id = id_or_default(reader->list, row->name, &room);

    for (size_t i = 0; i <= reader->list->has_pairs; i++)
        if (!add_pattern(reader, id, row->sequences[i], err))
            return error_at(err, err->code, err->pointer, "%s; see line %" PRIu64, err->message, row->line);
    return true;
}

static bool read_table(struct pattern_reader reader, struct text_view file, struct error *err)
{
    const struct table_options options = { reader.type, reader.list->has_pairs ? 2 : 1, take_row, &reader };
    struct warnings warnings = { 0 };
    const bool ok = table_read(file, &options, &warnings, err);

    warnings_add_all(reader.warnings, pointer_of(reader.list) + 1, &warnings);
    warnings_free(&warnings);
    return ok;
}

/* `rest` starts with a header. */
static bool read_fasta(const struct pattern_reader *reader, struct text_view rest, struct error *err)
{
    const bool is_text = reader->type == SEQUENCE_TEXT;

    if (reader->list->has_pairs)
        return error_set(err, ERROR_INVALID, "FASTA does not say which primers form a pair; give " PRIMERS_ACCEPTED);
    while (rest.size) {
        struct text_view header = span_after(span_skip_space(span_take_line(&rest)), 1);

        if (!begin_pattern(reader, span_take_word(&header), err))
            return false;
        for (struct text_view after = rest; after.size; rest = after) {
            const struct text_view line = span_take_line(&after), content = is_text ? line : span_skip_space(line);

            if (span_starts_with(content, ">"))
                break;
            if (is_text || !(span_starts_with(content, ";") || span_starts_with(content, "#")))
                add_letters(reader, line);
        }
        if (!end_pattern(reader, err))
            return false;
    }
    return true;
}

/* From the first FASTA header on, if only comments come before it; else empty. */
static struct text_view find_fasta(struct text_view rest, enum sequence_type type)
{
    struct text_view after;

    for (rest = span_skip_space(rest);; rest = span_skip_space(after)) {
        after = rest;
        span_take_line(&after);
        if (type == SEQUENCE_TEXT || !(span_starts_with(rest, "#") || span_starts_with(rest, ";")))
            break;
    }
    /* A single line is no record, and in a text it can be a pattern. */
    return span_starts_with(rest, ">") && (after.size || type != SEQUENCE_TEXT) ? rest : text_view_of("");
}

static bool read_file(const struct pattern_reader *reader, struct text_view file, struct error *err)
{
    if (!foreign_files_check_text(file, err))
        return false;
    if (span_starts_with(file, BYTE_ORDER_MARK))
        file = span_after(file, strlen(BYTE_ORDER_MARK));
    const struct text_view fasta = find_fasta(file, reader->type);

    if (fasta.size)
        return read_fasta(reader, fasta, err);
    return reader->type == SEQUENCE_TEXT ? read_text_lines(reader, file, err) : read_table(*reader, file, err);
}

static bool read_attached(const struct pattern_reader *reader, const struct sequence_set *set, struct error *err)
{
    bool ok = true;

    if (set->type == SEQUENCE_TEXT)
        return read_file(reader, (struct text_view){ set->letters, set->letter_count }, err);
    if (reader->list->has_pairs)
        return error_set(err, ERROR_INVALID, "the dataset holds sequences; upload the table with type=text");
    for (uint64_t i = 0; ok && i < set->count; i++)
        ok = add_pattern(reader, text_view_of(sequence_id(set, i)),
                         (struct text_view){ sequence_letters(set, i), sequence_length(set, i) }, err);
    return ok;
}

/* A string of several lines or columns is the text of a file. */
static bool read_field(const struct pattern_reader *reader, const json_t *field, struct error *err)
{
    if (json_is_array(field))
        return read_array(reader, field, err);
    if (json_is_string(field) && reader->type != SEQUENCE_TEXT &&
        (reader->list->has_pairs || span_count_of(span_trim(span_of_string(field)), "\r\n\t")))
        return read_file(reader, span_of_string(field), err);
    return read_item(reader, field, err);
}

static bool read_list(const struct pattern_reader *reader, const struct request *request, struct error *err)
{
    const char *pointer = pointer_of(reader->list), *name = pointer + 1;
    const char *accepted = reader->list->has_pairs ? PRIMERS_ACCEPTED : ACCEPTED;
    const struct sequence_set *attached = request_attachment(request, name);
    const json_t *field = field_get(request->fields, name);

    if (!attached && !json_is_string(field) && !json_is_array(field) &&
        !(reader->list->has_pairs && json_is_object(field)))
        return error_at(err, ERROR_INVALID, pointer, "%s is %s; give %s", name, field ? "of the wrong type" : "missing",
                        accepted);
    if (attached ? !read_attached(reader, attached, err) : !read_field(reader, field, err))
        return err->pointer[0] ? false : error_at(err, err->code, pointer, "%s: %s", name, err->message);
    return reader->list->count || error_at(err, ERROR_INVALID, pointer, "%s is empty; give %s", name, accepted);
}

static struct text_view inline_text_of(const struct request *request)
{
    const struct sequence_set *attached = request_attachment(request, "text");
    const json_t *field = field_get(request->fields, "text");

    if (attached && !attached->is_dataset)
        return (struct text_view){ attached->letters, attached->letter_count };
    return json_is_string(field) ? span_of_string(field) : text_view_of("");
}

/* As text, a sequence file would lose the matches across its line ends, in the other case and on the other strand. */
static bool check_text_is_no_sequence_file(const struct pattern_list *list, struct text_view text, struct error *err)
{
    const char *format = sequence_file_format_name(text);

    for (size_t i = 0; format && i < list->count; i++) {
        const struct text_view letters = pattern_letters(list, pattern_at(list, i));

        if (span_count_of(letters, "ABCDEFGHIKLMNPQRSTUVWXYZ*") < letters.size &&
            span_count_of(letters, "acgtun") < letters.size)
            return true;
    }
    return !format || error_at(err, ERROR_INVALID, "/text",
                               "text is a %s file and the patterns are sequences; give the file as target. To search "
                               "its bytes, names and line ends included, store it as a dataset with type=text",
                               format);
}

/* Letters that both alphabets have pass check_letters(), and would quietly match nothing. */
static bool check_same_alphabet(const struct pattern_list *list, const json_t *fields, enum sequence_type type,
                                struct error *err)
{
    const char *alphabet = json_string_value(field_get(fields, "alphabet"));
    uint64_t histogram[256] = { 0 };

    if (alphabet && strcasecmp(alphabet, "auto") != 0)
        return true;
    for (size_t i = 0; i < list->count; i++) {
        const struct text_view letters = pattern_letters(list, pattern_at(list, i));

        if (letters.size >= FEWEST_TELLING_LETTERS)
            composition_count(histogram, letters.data, letters.size);
    }

    const bool is_dna = type == SEQUENCE_DNA;
    return histogram['-'] || histogram['['] || histogram['('] || histogram['{'] ||
           composition_evidence(histogram).verdict != (is_dna ? VERDICT_PROTEIN : VERDICT_DNA) ||
           error_at(err, ERROR_INVALID, "/patterns",
                    "the patterns are %s, but the target is %s; set alphabet to %s to read them as %s",
                    is_dna ? "protein" : "DNA", is_dna ? "DNA" : "protein", is_dna ? "dna" : "protein",
                    is_dna ? "ambiguity codes" : "amino acids");
}

bool pattern_list_read(struct pattern_list *list, const struct request *request, enum sequence_type type,
                       const struct limits *limits, struct warnings *warnings, struct error *err)
{
    return read_list(&(struct pattern_reader){ list, type, limits, warnings }, request, err) &&
           (type == SEQUENCE_TEXT ? check_text_is_no_sequence_file(list, inline_text_of(request), err)
                                  : check_same_alphabet(list, request->fields, type, err));
}

bool primer_list_read(struct pattern_list *list, const struct request *request, const struct limits *limits,
                      struct warnings *warnings, struct error *err)
{
    list->has_pairs = true;
    return read_list(&(struct pattern_reader){ list, SEQUENCE_DNA, limits, warnings }, request, err);
}

void pattern_list_clear(struct pattern_list *list)
{
    bytes_free(&list->text);
    bytes_free(&list->patterns);
}
