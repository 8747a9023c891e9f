#include "kinds/match/patterns.h"

#include <ctype.h>
#include <stdio.h>

#include "base/fields.h"
#include "engines/match/needles.h"
#include "seq/composition.h"

#define ACCEPTED "an array of strings or of {\"id\", \"pattern\"}, or in a form a file of lines or FASTA"
#define MOST_NAME_SHOWN 40
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct pattern_reader {
    struct pattern_list *list;
    enum sequence_type type;
    const struct limits *limits;
};

bool pattern_blame(const struct pattern_list *list, size_t index, struct error *err)
{
    const struct text_view name = pattern_name(list, pattern_at(list, index));
    char pointer[sizeof err->pointer] = "/patterns";

    if (list->is_array)
        snprintf(pointer, sizeof pointer, "/patterns/%zu%.80s", index, err->pointer);
    if (!name.size)
        return error_at(err, err->code, pointer, "pattern %zu: %s", index + 1, err->message);
    return error_at(err, err->code, pointer, "pattern %zu (%.*s%s): %s", index + 1,
                    (int)MIN(name.size, MOST_NAME_SHOWN), name.data, name.size > MOST_NAME_SHOWN ? "..." : "",
                    err->message);
}

static bool begin_pattern(const struct pattern_reader *reader, struct text_view id, struct error *err)
{
    struct pattern_list *list = reader->list;
    const struct pattern pattern = { .start = list->text.size, .id_size = MIN(id.size, NEEDLE_MOST_LETTERS) };

    if (list->count >= reader->limits->max_patterns)
        return check_limit(reader->limits, max_patterns, list->count + 1, "/patterns", "the number of patterns so far",
                           err);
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
    return (check_length(reader->limits, length, err) &&
            check_letters(reader->type, pattern_letters(list, pattern), err)) ||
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

static bool check_item(const json_t *item, struct error *err)
{
    static const char *const members[] = { "id", "pattern", NULL };

    if (!json_is_object(item))
        return json_is_string(item) || error_set(err, ERROR_INVALID, "it must be a string or {\"id\", \"pattern\"}");
    const json_t *id = field_get(item, "id");
    if (!fields_check_known(item, "", members, err))
        return false;
    if (id && !json_is_string(id) && !json_is_integer(id))
        return error_at(err, ERROR_INVALID, "/id", "its id must be a string");
    return json_is_string(field_get(item, "pattern")) ||
           error_at(err, ERROR_INVALID, "/pattern", "it needs a string as its \"pattern\"");
}

static bool read_item(const struct pattern_reader *reader, const json_t *item, struct error *err)
{
    const json_t *id = json_object_get(item, "id");
    struct text_view name = json_is_string(id) ? span_of_string(id) : text_view_of("");
    char number[24];

    if (json_is_integer(id)) {
        snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
        name = text_view_of(number);
    }
    if (!begin_pattern(reader, name, err))
        return false;
    if (!check_item(item, err))
        return pattern_blame(reader->list, reader->list->count - 1, err);
    add_letters(reader, span_of_string(json_is_string(item) ? item : json_object_get(item, "pattern")));
    return end_pattern(reader, err);
}

static bool read_json(const struct pattern_reader *reader, const json_t *field, struct error *err)
{
    bool ok = true;

    if (json_is_string(field))
        return read_item(reader, field, err);
    if (!json_is_array(field))
        return error_at(err, ERROR_INVALID, "/patterns", "patterns is %s; give " ACCEPTED,
                        field ? "of the wrong type" : "missing");
    if (!check_limit(reader->limits, max_patterns, json_array_size(field), "/patterns", "the number of patterns", err))
        return false;
    reader->list->is_array = true;
    for (size_t i = 0; ok && i < json_array_size(field); i++)
        ok = read_item(reader, json_array_get(field, i), err);
    return ok;
}

static bool read_lines(const struct pattern_reader *reader, struct text_view rest, struct error *err)
{
    bool ok = true;

    while (ok && rest.size) {
        const struct text_view line = span_take_line(&rest);

        if (reader->type == SEQUENCE_TEXT ? line.size : span_skip_space(line).size)
            ok = add_pattern(reader, text_view_of(""), line, err);
    }
    return ok;
}

/* `rest` starts with a header. */
static bool read_fasta(const struct pattern_reader *reader, struct text_view rest, struct error *err)
{
    while (rest.size) {
        struct text_view header = span_after(span_take_line(&rest), 1);

        if (!begin_pattern(reader, span_take_word(&header), err))
            return false;
        while (rest.size && rest.data[0] != '>') {
            const struct text_view line = span_take_line(&rest);

            if (reader->type == SEQUENCE_TEXT || !span_starts_with(line, ";"))
                add_letters(reader, line);
        }
        if (!end_pattern(reader, err))
            return false;
    }
    return true;
}

static bool read_file(const struct pattern_reader *reader, struct text_view file, struct error *err)
{
    if (span_starts_with(file, BYTE_ORDER_MARK))
        file = span_after(file, strlen(BYTE_ORDER_MARK));
    const struct text_view content = span_skip_space(file);
    struct text_view after_first_line = content;

    span_take_line(&after_first_line);
    /* A single line is no record, and in a text it can be a pattern. */
    if (span_starts_with(content, ">") && (after_first_line.size || reader->type != SEQUENCE_TEXT))
        return read_fasta(reader, content, err);
    return read_lines(reader, file, err);
}

static bool read_attached(const struct pattern_reader *reader, const struct sequence_set *set, struct error *err)
{
    bool ok = true;

    if (set->type == SEQUENCE_TEXT)
        return read_file(reader, (struct text_view){ set->letters, set->letter_count }, err);
    for (uint64_t i = 0; ok && i < set->count; i++)
        ok = add_pattern(reader, text_view_of(sequence_id(set, i)),
                         (struct text_view){ sequence_letters(set, i), sequence_length(set, i) }, err);
    return ok;
}

bool pattern_list_read(struct pattern_list *list, const struct request *request, enum sequence_type type,
                       const struct limits *limits, struct error *err)
{
    const struct pattern_reader reader = { list, type, limits };
    const struct sequence_set *attached = request_attachment(request, "patterns");

    if (attached ? !read_attached(&reader, attached, err)
                 : !read_json(&reader, field_get(request->fields, "patterns"), err))
        return false;
    return list->count || error_at(err, ERROR_INVALID, "/patterns", "patterns is empty; give " ACCEPTED);
}

void pattern_list_clear(struct pattern_list *list)
{
    bytes_free(&list->text);
    bytes_free(&list->patterns);
}
