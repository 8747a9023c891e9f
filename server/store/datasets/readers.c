#include "store/datasets/readers.h"

#include <stdio.h>
#include <string.h>

bool readers_are_all(const struct readers *readers)
{
    return strcmp(readers->text, READERS_ALL.text) == 0;
}

bool readers_next(const struct readers *readers, struct text_view *name)
{
    const char *start = name->data ? (const char *)name->data + name->size + 1 : readers->text;
    const char *colon = strchr(start, ':');

    if (colon)
        *name = (struct text_view){ (const uint8_t *)start, (size_t)(colon - start) };
    return colon != NULL;
}

bool readers_include(const struct readers *readers, const char *name)
{
    for (struct text_view reader = { 0 }; readers_next(readers, &reader);)
        if (reader.size == strlen(name) && memcmp(reader.data, name, reader.size) == 0)
            return true;
    return readers_are_all(readers);
}

bool readers_add(struct readers *readers, const char *name, struct error *err)
{
    const size_t length = strlen(readers->text), room = sizeof readers->text - length;

    if (readers_include(readers, name))
        return true;
    if (strlen(name) + 1 >= room)
        return error_set(err, ERROR_LIMIT, "the readers' names may have %zu characters together",
                         sizeof readers->text - 1);
    snprintf(readers->text + length, room, "%s:", name);
    return true;
}
