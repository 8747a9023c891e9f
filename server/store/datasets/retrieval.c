#include "store/datasets/retrieval.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text_out.h"
#include "report/blast.h"
#include "store/datasets/set_file.h"

#define LINE_LETTERS 80
#define NO_RECORD UINT64_MAX

/* What one id asks for. */
struct part {
    uint64_t record;     /* The first with that id. */
    uint64_t start, end; /* From 1 and inclusive; `end` is less across a circle's origin. */
    size_t name_length;  /* Of the id without its region and strand. */
    bool has_range, is_reverse;
};

struct retrieval {
    struct sequence_set *set;
    struct part *parts; /* NULL for the whole set. */
    size_t part_count, next_part;
    struct part current; /* Its record is NO_RECORD between parts. */
    uint64_t written;    /* Of its letters. */
};

/* Reading ids. */

/* Commas may part the digits, as genome browsers write them. */
static bool read_position(const char **at, uint64_t *position)
{
    if (!isdigit((unsigned char)**at))
        return false;
    for (*position = 0; isdigit((unsigned char)**at) || (**at == ',' && isdigit((unsigned char)(*at)[1])); ++*at)
        if (**at != ',')
            *position = *position < UINT64_MAX / 10 ? 10 * *position + (uint64_t)(**at - '0') : UINT64_MAX;
    return true;
}

/* Takes ":START-END", ":+" or ":-", or both in that order, off the end. */
static struct part split_id(const char *id, size_t length)
{
    struct part part = { .record = NO_RECORD, .name_length = length };

    if (length > 2 && id[length - 2] == ':' && (id[length - 1] == '+' || id[length - 1] == '-')) {
        part.is_reverse = id[length - 1] == '-';
        part.name_length -= 2;
    }
    const char *colon = memrchr(id, ':', part.name_length), *at = colon ? colon + 1 : "";
    part.has_range =
        read_position(&at, &part.start) && *at++ == '-' && read_position(&at, &part.end) && at == id + part.name_length;
    if (part.has_range)
        part.name_length = (size_t)(colon - id);
    return part;
}

/* An id may itself end like a region, as those of extracted regions do, so the longest reading that exists wins. */
static struct part find_by_id(const struct sequence_set *set, const char *id, size_t length, struct bytes *scratch)
{
    const struct part split = split_id(id, length);
    const bool has_strand = split.name_length < length && id[length - 2] == ':';
    struct part readings[] = { { .name_length = length },
                               { .name_length = length - (has_strand ? 2 : 0), .is_reverse = split.is_reverse },
                               split };

    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        if (i && readings[i].name_length == readings[i - 1].name_length)
            continue;
        scratch->size = 0;
        bytes_append(scratch, id, readings[i].name_length);
        if (set_file_find(set, bytes_text(scratch), &readings[i].record))
            return readings[i];
    }
    return split;
}

/* Accessions. `wanted` maps each to an array of the records that have it: at most two, with different ids. */

static bool offer(json_t *wanted, const struct sequence_set *set, uint64_t record, const char *name, size_t length)
{
    json_t *records = json_object_getn(wanted, name, length);
    const size_t count = json_array_size(records);

    if (!records || count == 2 ||
        (count && strcmp(sequence_id(set, (uint64_t)json_integer_value(json_array_get(records, 0))),
                         sequence_id(set, record)) == 0))
        return true;
    return json_array_append_new(records, json_integer((json_int_t)record)) == 0;
}

static size_t without_version(const char *name, size_t length)
{
    size_t end = length;

    while (end && isdigit((unsigned char)name[end - 1]))
        end--;
    return end > 1 && end < length && name[end - 1] == '.' ? end - 1 : length;
}

/* Besides by its id, gi|42|ref|NP_000509.1| goes by 42, gi|42, NP_000509.1, ref|NP_000509.1, and the last two without
 * their version. Any id also goes by what the column sacc makes of it. */
static bool offer_accessions(json_t *wanted, const struct sequence_set *set, uint64_t record, struct bytes *scratch)
{
    const char *id = sequence_id(set, record), *previous = NULL;

    scratch->size = 0;
    blast_write_accession(id, false, scratch);
    const char *accession = bytes_text(scratch);
    bool ok = !scratch->failed && offer(wanted, set, record, accession, scratch->size);
    for (const char *field = id; ok; field++) {
        const size_t length = strcspn(field, "|");
        const size_t lengths[] = { length, without_version(field, length) };

        for (size_t i = 0; ok && length && i < 1 + (size_t)(lengths[1] < length); i++)
            ok = ((field == id && field[length]) || offer(wanted, set, record, field, lengths[i])) &&
                 (!previous || offer(wanted, set, record, previous, (size_t)(field - previous) + lengths[i]));
        previous = field;
        if (!*(field += length))
            break;
    }
    return ok;
}

static bool find_by_accession(const struct sequence_set *set, const json_t *wanted, const char *id, struct part *part,
                              struct error *err)
{
    const json_t *records = json_object_getn(wanted, id, part->name_length);

    if (json_array_size(records))
        part->record = (uint64_t)json_integer_value(json_array_get(records, 0));
    return json_array_size(records) < 2 ||
           error_set(err, ERROR_INVALID, "it could be \"%.120s\" or \"%.120s\"; give the whole id",
                     sequence_id(set, part->record),
                     sequence_id(set, (uint64_t)json_integer_value(json_array_get(records, 1))));
}

static bool check_part(const struct sequence_set *set, struct part *part, struct error *err)
{
    const uint64_t length = sequence_length(set, part->record);
    uint64_t other;

    if (part->is_reverse && set->type != SEQUENCE_DNA)
        return error_set(err, ERROR_INVALID, "protein has no reverse strand");
    if (!part->has_range)
        return true;
    if (set_file_find_next(set, part->record, &other))
        return error_set(err, ERROR_INVALID,
                         "records %" PRIu64 " and %" PRIu64 " share that id, so a region is ambiguous",
                         part->record + 1, other + 1);
    if (!part->start || !part->end || part->start > length)
        return error_set(err, ERROR_INVALID, "the sequence has positions 1 to %" PRIu64, length);
    if (part->end < part->start && !sequence_is_circular(set, part->record))
        return error_set(err, ERROR_INVALID,
                         "its end is before its start, and the sequence is no circle; the reverse strand is %" PRIu64
                         "-%" PRIu64 ":-",
                         part->end, part->start);
    part->end = MIN(part->end, length);
    return true;
}

static bool blame_id(const json_t *ids, size_t index, struct error *err)
{
    const char *id = json_string_value(json_array_get(ids, index));
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "/ids/%zu", index);
    return id ? error_at(err, err->code, pointer, "\"%.120s\": %s", id, err->message)
              : error_at(err, ERROR_INVALID, pointer, "ids must be strings, and number %zu is not", index + 1);
}

/* Leaves the names that are no id in `wanted`. */
static bool find_ids(struct retrieval *retrieval, const json_t *ids, json_t *wanted, struct error *err)
{
    struct bytes scratch = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < retrieval->part_count; i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        struct part *part = &retrieval->parts[i];

        if (!id || strlen(id) != json_string_length(json_array_get(ids, i))) {
            error_fill(err, ERROR_INVALID, "", "an id holds no NUL");
            ok = blame_id(ids, i, err);
            break;
        }
        *part = find_by_id(retrieval->set, id, strlen(id), &scratch);
        if (scratch.failed ||
            (part->record == NO_RECORD && json_object_setn_new_nocheck(wanted, id, part->name_length, json_array())))
            ok = error_no_memory(err);
    }
    bytes_free(&scratch);
    return ok;
}

static bool find_parts(struct retrieval *retrieval, const json_t *ids, json_t *missing, struct error *err)
{
    const struct sequence_set *set = retrieval->set;
    json_t *wanted = json_object();
    struct bytes scratch = { 0 };
    bool ok = wanted ? find_ids(retrieval, ids, wanted, err) : error_no_memory(err);

    /* Accessions have no index, so one pass over the ids serves them all. */
    for (uint64_t record = 0; ok && json_object_size(wanted) && record < set->count; record++)
        ok = offer_accessions(wanted, set, record, &scratch) || error_no_memory(err);
    for (size_t i = 0; ok && i < retrieval->part_count; i++) {
        json_t *id = json_array_get(ids, i);
        struct part *part = &retrieval->parts[i];

        if (part->record == NO_RECORD && !find_by_accession(set, wanted, json_string_value(id), part, err))
            ok = blame_id(ids, i, err);
        else if (part->record == NO_RECORD)
            ok = json_array_append(missing, id) == 0 || error_no_memory(err);
        else
            ok = check_part(set, part, err) || blame_id(ids, i, err);
    }
    json_decref(wanted);
    bytes_free(&scratch);
    return ok;
}

struct retrieval *retrieval_create(const struct sequence_set *set, const json_t *ids, json_t *missing,
                                   struct error *err)
{
    struct retrieval *retrieval = allocate(1, sizeof *retrieval, err);

    if (!retrieval)
        return NULL;
    retrieval->set = sequence_set_retain(set);
    retrieval->part_count = ids ? json_array_size(ids) : set->count;
    retrieval->current.record = NO_RECORD;
    if (!ids)
        return retrieval;
    if (set->type == SEQUENCE_TEXT)
        error_fill(err, ERROR_INVALID, "/ids", "the dataset is text, which has no ids; without ids it comes whole");
    else if ((retrieval->parts = allocate(retrieval->part_count, sizeof *retrieval->parts, err)) &&
             find_parts(retrieval, ids, missing, err))
        return retrieval;
    retrieval_destroy(retrieval);
    return NULL;
}

void retrieval_destroy(struct retrieval *retrieval)
{
    if (!retrieval)
        return;
    sequence_set_release(retrieval->set);
    free(retrieval->parts);
    free(retrieval);
}

/* Writing. */

static void write_header(const struct sequence_set *set, const struct part *part, struct bytes *out)
{
    const char *description = sequence_description(set, part->record);

    bytes_append_byte(out, '>');
    line_write_text(out, sequence_id(set, part->record));
    if (part->has_range)
        bytes_printf(out, ":%" PRIu64 "-%" PRIu64, part->start, part->end);
    if (part->is_reverse)
        bytes_append_text(out, ":-");
    if (*description)
        bytes_append_byte(out, ' ');
    bytes_append_text(out, description);
    bytes_append_byte(out, '\n');
}

/* True after the part's last line. */
static bool write_lines(struct retrieval *retrieval, size_t size, struct bytes *out)
{
    const struct part *part = &retrieval->current;
    const uint8_t *letters = sequence_letters(retrieval->set, part->record);
    const uint64_t length = sequence_length(retrieval->set, part->record);
    const uint64_t first = part->has_range ? part->start - 1 : 0, last = part->has_range ? part->end - 1 : length - 1;
    const uint64_t total = (last + length - first) % length + 1;

    do {
        const uint64_t count = MIN(total - retrieval->written, LINE_LETTERS);
        const uint64_t at =
            (part->is_reverse ? last + 1 + length - retrieval->written - count : first + retrieval->written) % length;
        const uint64_t before_origin = MIN(count, length - at);
        uint8_t *line = bytes_extend(out, count + 1), forward[LINE_LETTERS];

        if (!line)
            return true;
        uint8_t *copy = part->is_reverse ? forward : line;
        memcpy(copy, letters + at, before_origin);
        memcpy(copy + before_origin, letters, count - before_origin);
        if (part->is_reverse)
            letters_reverse_complement(forward, count, set_is_rna(retrieval->set), line);
        line[count] = '\n';
        retrieval->written += count;
    } while (retrieval->written < total && out->size < size);
    return retrieval->written == total;
}

static bool continue_text(struct retrieval *retrieval, size_t size, struct bytes *out)
{
    const uint64_t count = MIN(retrieval->set->letter_count - retrieval->written, size);

    bytes_append(out, retrieval->set->letters + retrieval->written, count);
    retrieval->written += count;
    return retrieval->written == retrieval->set->letter_count;
}

bool retrieval_continue(struct retrieval *retrieval, size_t size, struct bytes *out)
{
    struct part *current = &retrieval->current;

    if (retrieval->set->type == SEQUENCE_TEXT)
        return continue_text(retrieval, size, out);
    while (out->size < size && !out->failed) {
        if (current->record == NO_RECORD) {
            const size_t index = retrieval->next_part++;

            if (index >= retrieval->part_count)
                return true;
            *current = retrieval->parts ? retrieval->parts[index] : (struct part){ .record = index };
            continue;
        }
        if (!retrieval->written)
            write_header(retrieval->set, current, out);
        if (!write_lines(retrieval, size, out))
            break;
        retrieval->written = 0;
        /* An id that several records share stands for them all. */
        if (!retrieval->parts || !set_file_find_next(retrieval->set, current->record, &current->record))
            current->record = NO_RECORD;
    }
    return false;
}
