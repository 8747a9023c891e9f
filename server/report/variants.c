#include "report/variants.h"

static void copy_bases(struct bytes *bases, const uint8_t *letters, size_t count)
{
    uint8_t *room = bytes_extend(bases, count);

    for (size_t i = 0; room && i < count; i++)
        room[i] = (uint8_t) "NANCNNNGNNNNNNNNNNNNTTNNNNNNNNNN"[letter_code(letters[i])];
}

static void add_unknown(struct variant_list *list, uint32_t begin, uint32_t end)
{
    const size_t count = BYTES_COUNT(&list->unknown, struct letter_range);
    struct letter_range *last = count ? BYTES_ITEMS(&list->unknown, struct letter_range) + count - 1 : NULL;

    if (last && last->end >= begin)
        last->end = MAX(last->end, end);
    else
        bytes_append(&list->unknown, &(struct letter_range){ begin, end }, sizeof *last);
}

static bool has_empty_side(const struct variant *variant)
{
    return variant->target.begin == variant->target.end || variant->query.begin == variant->query.end;
}

static struct variant *last_variant(const struct variant_list *list)
{
    const size_t count = BYTES_COUNT(&list->variants, struct variant);

    return count ? BYTES_ITEMS(&list->variants, struct variant) + count - 1 : NULL;
}

/* Takes the last variant off the list and into `variant`. */
static void absorb_last(struct variant_list *list, struct variant *variant)
{
    const struct variant *last = last_variant(list);

    *variant = (struct variant){ { last->target.begin, MAX(last->target.end, variant->target.end) },
                                 { last->query.begin, MAX(last->query.end, variant->query.end) } };
    list->variants.size -= sizeof *last;
}

/* Drops equal last letters and takes in letters from the left until the last ones differ, which is the normalisation of
 * Tan, Abecasis and Kang (2015). Between two variants both sequences are the same, so one that reaches the variant
 * before it is joined with that. False if the two cancel out, or a side stays empty at the start of the alignment. */
static bool move_left(struct variant_list *list, struct variant *variant)
{
    struct letter_range *target = &variant->target, *query = &variant->query;

    for (;;) {
        const struct variant *last = last_variant(list);

        if (target->begin == target->end && query->begin == query->end)
            return false;
        if (last && target->begin < last->target.end + has_empty_side(variant)) {
            absorb_last(list, variant);
        } else if (has_empty_side(variant)) {
            if (!target->begin || !query->begin)
                return false;
            target->begin--;
            query->begin--;
        } else if (list->target.data[target->end - 1] == list->query.data[query->end - 1]) {
            target->end--;
            query->end--;
        } else {
            return true;
        }
    }
}

static void add_variant(struct variant_list *list, struct variant variant, bool starts_target)
{
    struct letter_range *target = &variant.target, *query = &variant.query;

    if (move_left(list, &variant)) {
        for (; target->end - target->begin > 1 && query->end - query->begin > 1 &&
               list->target.data[target->begin] == list->query.data[query->begin];
             target->begin++)
            query->begin++;
    } else if (target->begin == target->end && query->begin == query->end) {
        return;
    } else if (starts_target && !target->begin && target->end < list->target.size && query->end < list->query.size) {
        target->end++;
        query->end++;
    } else {
        /* A gap that can stand first is no more than a later start of the alignment. */
        list->first_called = MAX(list->first_called, target->end);
        return;
    }
    bytes_append(&list->variants, &variant, sizeof variant);
}

bool variants_find(struct variant_list *list, struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;
    const struct row_letters *letters = row_letters(row);
    const bool starts_target = alignment->target_begin == 0;
    uint32_t target = 0, query = 0;

    list->target.size = list->query.size = list->variants.size = list->unknown.size = list->first_called = 0;
    if (!letters)
        return false;
    copy_bases(&list->target, letters->target, alignment->target_end - alignment->target_begin);
    copy_bases(&list->query, letters->query, alignment->query_end - alignment->query_begin);
    if (list->target.failed || list->query.failed)
        return false;
    for (uint32_t i = 0; i < alignment->operation_count;) {
        struct variant gap = { { target, target }, { query, query } };

        for (; i < alignment->operation_count && OPERATION_KIND(row->operations[i]) >= OPERATION_INSERTION; i++)
            *(OPERATION_KIND(row->operations[i]) == OPERATION_INSERTION ? &query : &target) +=
                OPERATION_LENGTH(row->operations[i]);
        gap.target.end = target;
        gap.query.end = query;
        add_variant(list, gap, starts_target);
        for (uint32_t left = i < alignment->operation_count ? OPERATION_LENGTH(row->operations[i++]) : 0; left;
             left--, target++, query++) {
            if (list->query.data[query] == 'N') {
                list->query.data[query] = list->target.data[target];
                add_unknown(list, target, target + 1);
            } else if (list->query.data[query] != list->target.data[target]) {
                add_variant(list, (struct variant){ { target, target + 1 }, { query, query + 1 } }, starts_target);
            }
        }
    }
    return !list->variants.failed && !list->unknown.failed;
}

void variant_list_free(struct variant_list *list)
{
    bytes_free(&list->target);
    bytes_free(&list->query);
    bytes_free(&list->variants);
    bytes_free(&list->unknown);
}
