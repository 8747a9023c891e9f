#include "tests/support/hit_table.h"

#include "tests/bench/harness.h"
#include "tests/support/folders.h"

/* Ends the text after so many columns, and returns what follows. */
static char *cut_columns(char *text, unsigned columns)
{
    while (columns--) {
        text = strchr(text, '\t');
        EXPECT(text, "a row has too few columns");
        text++;
    }
    text[-1] = '\0';
    return text;
}

static struct hit_table parse_table(struct bytes text)
{
    struct bytes rows = { 0 };
    char *rest = NULL;

    for (char *line = text.size ? strtok_r((char *)bytes_text(&text), "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (*line == '#')
            continue;

        char *target = cut_columns(line, 1), *alignment = cut_columns(target, 1);
        const struct table_row row = { line, target, alignment, strtod(cut_columns(alignment, 8), NULL) };

        bytes_append(&rows, &row, sizeof row);
    }
    EXPECT(!rows.failed, "out of memory");
    return (struct hit_table){ text, BYTES_ITEMS(&rows, struct table_row), BYTES_COUNT(&rows, struct table_row) };
}

struct hit_table hit_table_search(struct server *server, const char *queries, const char *targets, json_t *fields)
{
    json_object_set_new(fields, "query", json_string(queries));
    json_object_set_new(fields, "target", json_string(targets));

    char *body = json_dumps(fields, 0);
    struct http_response response = HTTP(server, .path = "/v1/search?format=tsv", .body = body, .timeout_seconds = 900);
    const struct bytes text = response.body;

    EXPECT(response.status == 200, "the search failed: %s", (const char *)text.data);
    response.body = (struct bytes){ 0 };
    http_response_free(&response);
    free(body);
    json_decref(fields);
    return parse_table(text);
}

struct hit_table hit_table_blast(struct server *server, const char *queries, const char *targets,
                                 const char *const *command)
{
    const struct path query_path = path_of("%s/queries.fa", server->folder);
    const struct path target_path = path_of("%s/targets.fa", server->folder);
    const char *type = strcmp(command[0], "blastp") == 0 ? "prot" : "nucl";
    const char *words[32] = { command[0], "-query", query_path.text, "-db", target_path.text, "-outfmt", "6" };
    struct bytes text = { 0 };

    file_write_text(query_path.text, queries);
    file_write_text(target_path.text, targets);
    bench_command(LIST("makeblastdb", "-in", target_path.text, "-dbtype", type), NULL);
    for (size_t i = 1; command[i] && 7 + i < COUNT_OF(words); i++)
        words[6 + i] = command[i];
    bench_command(words, &text);
    return parse_table(text);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct table_row *a = left, *b = right;
    const int order = strcmp(a->query, b->query);

    return order ? order : strcmp(a->target, b->target);
}

static int compare_rows(const void *left, const void *right)
{
    const struct table_row *a = left, *b = right;
    const int order = compare_pairs(a, b);

    return order ? order : a->evalue != b->evalue ? COMPARE(a->evalue, b->evalue) : COMPARE(a->query, b->query);
}

void hit_table_keep_best(struct hit_table *table)
{
    size_t kept = 0;

    if (table->count)
        qsort(table->rows, table->count, sizeof *table->rows, compare_rows);
    for (size_t i = 0; i < table->count; i++)
        if (!kept || compare_pairs(&table->rows[kept - 1], &table->rows[i]) != 0)
            table->rows[kept++] = table->rows[i];
    table->count = kept;
}

const struct table_row *hit_table_find(const struct hit_table *table, const struct table_row *row)
{
    return table->count ? bsearch(row, table->rows, table->count, sizeof *row, compare_pairs) : NULL;
}

void hit_table_free(struct hit_table *table)
{
    bytes_free(&table->text);
    free(table->rows);
    *table = (struct hit_table){ 0 };
}

void append_numbered_record(struct bytes *fasta, size_t number, const void *letters, size_t length)
{
    bytes_printf(fasta, ">s%zu\n", number);
    bytes_append(fasta, letters, length);
    bytes_append_byte(fasta, '\n');
}
