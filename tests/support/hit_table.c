#include "tests/support/hit_table.h"

#include "tests/bench/harness.h"
#include "tests/support/examples.h"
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

struct hit_table hit_table_parse(struct bytes text)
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
    return hit_table_parse(text);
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
    return hit_table_parse(text);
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

size_t hit_table_count(const struct hit_table *table, double evalue)
{
    size_t count = 0;

    for (size_t i = 0; i < table->count; i++)
        count += table->rows[i].evalue <= evalue;
    return count;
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

struct bytes example_records(const char *path, size_t count, bool is_backwards)
{
    struct sequence_set *set = read_sequences(path);
    struct bytes fasta = { 0 }, letters = { 0 };

    for (size_t i = 0; i < MIN(count, set->count); i++, letters.size = 0) {
        for (size_t at = 0, length = sequence_length(set, i); at < length; at++)
            bytes_append_byte(&letters, sequence_letters(set, i)[is_backwards ? length - 1 - at : at]);
        append_numbered_record(&fasta, i, letters.data, letters.size);
    }
    bytes_free(&letters);
    sequence_set_release(set);
    return fasta;
}
