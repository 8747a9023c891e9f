#include "seq/hit.h"

#include <stdlib.h>

void hit_list_add(struct hit_list *list, const struct hit *hit, const uint32_t *operations)
{
    struct hit copy = *hit;

    copy.alignment.first_operation = BYTES_COUNT(&list->operations, uint32_t);
    bytes_append(&list->hits, &copy, sizeof copy);
    bytes_append(&list->operations, operations, hit->alignment.operation_count * sizeof *operations);
}

bool hit_list_check(const struct hit_list *list, struct error *err)
{
    return bytes_check(&list->hits, err) && bytes_check(&list->operations, err);
}

void hit_list_free(struct hit_list *list)
{
    bytes_free(&list->hits);
    bytes_free(&list->operations);
}

void search_result_free(struct search_result *result)
{
    free(result->queries);
    hit_list_free(&result->hits);
    *result = (struct search_result){ 0 };
}
