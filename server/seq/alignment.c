#include "seq/alignment.h"

void alignment_list_add(struct alignment_list *list, const struct alignment *alignment, const uint32_t *operations)
{
    struct alignment copy = *alignment;

    copy.first_operation = BYTES_COUNT(&list->operations, uint32_t);
    bytes_append(&list->operations, operations, copy.operation_count * sizeof *operations);
    bytes_append(&list->alignments, &copy, sizeof copy);
}

bool alignment_list_check(const struct alignment_list *list, struct error *err)
{
    return bytes_check(&list->alignments, err) && bytes_check(&list->operations, err);
}

void alignment_list_free(struct alignment_list *list)
{
    bytes_free(&list->alignments);
    bytes_free(&list->operations);
}

void alignment_list_pack(const struct alignment_list *list, struct bytes *packed)
{
    const uint64_t count = alignment_list_count(list);

    bytes_append(packed, &count, sizeof count);
    bytes_append(packed, list->alignments.data, list->alignments.size);
    bytes_append(packed, list->operations.data, list->operations.size);
}

bool alignment_list_unpack(struct alignment_list *list, const struct bytes *packed, struct error *err)
{
    const size_t first = alignment_list_count(list), earlier_operations = BYTES_COUNT(&list->operations, uint32_t);
    uint64_t count = 0;

    if (packed->size >= sizeof count)
        memcpy(&count, packed->data, sizeof count);
    if (packed->size < sizeof count || count > (packed->size - sizeof count) / sizeof(struct alignment))
        return error_set(err, ERROR_INTERNAL, "a shard's list of alignments is cut short");

    const size_t operations_at = sizeof count + count * sizeof(struct alignment);
    bytes_append(&list->alignments, packed->data + sizeof count, count * sizeof(struct alignment));
    bytes_append(&list->operations, packed->data + operations_at, packed->size - operations_at);
    if (!alignment_list_check(list, err))
        return false;
    for (size_t i = first; i < first + count; i++)
        alignment_list_at(list, i)->first_operation += earlier_operations;
    return true;
}
