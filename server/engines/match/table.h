/* Memory for a table that kernels read at random. */
#pragma once

#include "base/bytes.h"

/* Makes the empty `table` hold `size` zero bytes, on huge pages if it is large and the system has them. NULL on
 * failure. */
void *table_create(struct bytes *table, size_t size, struct error *err);
