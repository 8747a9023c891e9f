#include "tests/support/testing.h"

#include <stdio.h>
#include <zlib.h>

void report_skip(const char *what, const char *reason)
{
    printf("skip - %s: %s\n", what, reason);
    fflush(stdout);
}

struct bytes read_file(const char *path)
{
    gzFile file = gzopen(path, "rb");
    struct bytes content = { 0 };
    char block[65536];
    int size;

    EXPECT(file, "cannot open %s", path);
    while ((size = gzread(file, block, sizeof block)) > 0)
        bytes_append(&content, block, (size_t)size);
    EXPECT(gzclose(file) == Z_OK && size == 0 && !content.failed, "cannot read %s", path);
    return content;
}

json_t *read_json_lines(const char *path)
{
    struct bytes content = read_file(path);
    json_t *values = json_array();

    for (const char *line = bytes_text(&content); *line;) {
        const size_t length = strcspn(line, "\n");
        json_error_t problem;
        json_t *value = json_loadb(line, length, JSON_ALLOW_NUL, &problem);

        EXPECT(value, "%s, line %zu: %s", path, json_array_size(values) + 1, problem.text);
        json_array_append_new(values, value);
        line += length + (line[length] == '\n');
    }
    bytes_free(&content);
    return values;
}
