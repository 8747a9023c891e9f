#include "tests/bench/example_search.h"

#include "base/text_out.h"

#define EXAMPLES "/usr/share/doc/mmseqs2/example-data/"

void example_search_upload(struct server *server)
{
    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/proteins", .file = EXAMPLES "DB.fasta.gz"), 201);
}

struct bytes example_search_body(const char *members, size_t count)
{
    struct bytes file = read_file(EXAMPLES "QUERY.fasta.gz"), body = { 0 };
    const char *first = bytes_text(&file), *record = first;

    bytes_printf(&body, "{%s\"target\":{\"dataset\":\"proteins\"},\"query\":[", members);
    for (size_t i = 0; i < count; i++) {
        const char *letters = strchr(record, '\n'), *next = strstr(record, "\n>");

        EXPECT(letters, "a query has no letters");
        bytes_append_text(&body, i ? "," : "");
        json_write_bytes(&body, letters, next ? (size_t)(next - letters) : strlen(letters));
        record = next ? next + 1 : first;
    }
    bytes_append_text(&body, "]}");
    bytes_free(&file);
    return body;
}
