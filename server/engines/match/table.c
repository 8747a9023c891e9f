#include "engines/match/table.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *table_create(struct bytes *table, size_t size, struct error *err)
{
    table->data = allocate(size, 1, err);
    table->size = table->capacity = table->data ? size : 0;
    if (table->size >= 2 * HUGE_PAGE_BYTES) {
        const size_t head = -(uintptr_t)table->data % HUGE_PAGE_BYTES;

        madvise(table->data + head, (size - head) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    }
    return table->data;
}
