/* Where the arrays of a sequence set go while it is being read, when they do not stay on the heap. */
#pragma once

#include "base/error.h"

/* Each is the member of struct sequence_set of that name, in this machine's byte order. The letters come without their
 * slack, and the qualities are either as many as the letters or none, and so is the topology for the records. The
 * scratch section is no part of the set: only inputs of very many records use it, and it can be thrown away once
 * reading has finished. */
enum set_section {
    SECTION_LETTERS,
    SECTION_STARTS,
    SECTION_QUALITIES,
    SECTION_TOPOLOGY,
    SECTION_NAMES,
    SECTION_NAME_STARTS,
    SECTION_SCRATCH,
    SECTION_COUNT,
};

struct set_sink {
    /* Adds to the end of a section. The blocks are large, so a sink needs no buffer of its own. */
    bool (*append)(void *context, enum set_section section, const void *data, size_t size, struct error *err);
    /* Reads back exactly `size` bytes that were appended earlier. */
    bool (*read)(void *context, enum set_section section, uint64_t offset, void *data, size_t size, struct error *err);
    void *context;
};
