#include "report/sam_names.h"

#include <stdlib.h>

#define MOST_QUERY_NAME 254

void sam_write_query_name(const struct sequence_set *queries, uint64_t index, struct bytes *out)
{
    const char *id = sequence_id(queries, index);
    const size_t size = strnlen(id, MOST_QUERY_NAME);
    char *room = bytes_extend(out, size);

    for (size_t i = 0; room && i < size; i++)
        room[i] = id[i] > ' ' && id[i] <= '~' && id[i] != '@' ? id[i] : '_';
    if (room && strcmp(id, "*") == 0)
        room[0] = '_';
}

static char reference_character(const char *id, size_t at)
{
    static const bool is_forbidden['~' + 1] = {
        ['\\'] = true, [','] = true, ['"'] = true, ['\''] = true, ['`'] = true, ['('] = true, [')'] = true,
        ['['] = true,  [']'] = true, ['{'] = true, ['}'] = true,  ['<'] = true, ['>'] = true
    };
    const uint8_t byte = (uint8_t)id[at];

    if (!byte)
        return 0;
    if (byte <= ' ' || byte > '~' || is_forbidden[byte] || (!at && (byte == '*' || byte == '=')))
        return '_';
    return id[at];
}

static int compare_names(const char *first, const char *second)
{
    size_t at = 0;

    while (first[at] && reference_character(first, at) == reference_character(second, at))
        at++;
    return COMPARE(reference_character(first, at), reference_character(second, at));
}

static int compare_records(const void *left, const void *right, void *set)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = compare_names(sequence_id(set, a), sequence_id(set, b));

    return order ? order : COMPARE(a, b);
}

/* For each record, whether an earlier one has its name. */
static void *find_repeated_names(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    uint32_t *order = allocate(set->count, sizeof *order, err);
    bool *is_repeat = order ? allocate(set->count, sizeof *is_repeat, err) : NULL;

    (void)variant;
    if (is_repeat) {
        for (uint64_t i = 0; i < set->count; i++)
            order[i] = (uint32_t)i;
        qsort_r(order, set->count, sizeof *order, compare_records, (void *)set);
        for (uint64_t i = 1; i < set->count; i++)
            is_repeat[order[i]] = compare_names(sequence_id(set, order[i - 1]), sequence_id(set, order[i])) == 0;
    }
    free(order);
    return is_repeat;
}

/* Such a name could equal that of a repeat, so it is treated as one. */
static bool ends_like_repeat(const char *id, size_t size)
{
    const char *mark = memrchr(id, '~', size);

    return mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")];
}

void sam_write_reference_name(const struct sequence_set *targets, uint64_t index, struct bytes *out)
{
    static const struct set_memo repeated_names = { find_repeated_names, free };
    const char *id = sequence_id(targets, index);
    const size_t size = strlen(id);
    struct error err;
    const bool *is_repeat = sequence_set_memo(targets, &repeated_names, 0, &err);
    char *room = bytes_extend(out, size);

    for (size_t i = 0; room && i < size; i++)
        room[i] = reference_character(id, i);
    out->failed |= !is_repeat;
    if (is_repeat && (is_repeat[index] || ends_like_repeat(id, size))) {
        bytes_append_byte(out, '~');
        bytes_append_integer(out, (int64_t)index + 1);
    }
}
