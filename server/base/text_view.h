/* Borrowed text without a terminator. */
#pragma once

#include <string.h>

#include "base/common.h"

struct text_view {
    const uint8_t *data;
    size_t size;
};

static inline struct text_view text_view_of(const char *text)
{
    return (struct text_view){ (const uint8_t *)text, strlen(text) };
}
