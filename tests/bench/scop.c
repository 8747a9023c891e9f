#include "tests/bench/scop.h"

#include "tests/bench/harness.h"
#include "tests/support/examples.h"

enum { FOLD = 2, SUPERFAMILY = 3 };

/* Whether two ids' classes agree in their first `levels` parts. */
static bool share_level(const char *first, const char *second, unsigned levels)
{
    first = strrchr(first, '/');
    second = strrchr(second, '/');
    EXPECT(first && second, "an id has no class after a slash");
    for (; *first && *first == *second; first++, second++)
        if (*first == '.' && !--levels)
            return true;
    return false;
}

static size_t count_homologues(const struct sequence_set *domains, const char *id)
{
    size_t count = 0;

    for (size_t i = 0; i < domains->count; i++)
        count += share_level(id, sequence_id(domains, i), SUPERFAMILY);
    return count - 1;
}

/* Of equal E-values the false hits come first, so that rounding gains nothing. */
static int compare_evalues(const void *left, const void *right)
{
    const struct table_row *a = left, *b = right;

    return a->evalue != b->evalue
               ? COMPARE(a->evalue, b->evalue)
               : COMPARE(share_level(a->query, a->target, FOLD), share_level(b->query, b->target, FOLD));
}

static bool has_odd_fold(const char *id)
{
    const char *class = strrchr(id, '/'), *dot = class ? strchr(class, '.') : NULL;

    EXPECT(dot, "%s has no class after a slash", id);
    return strtol(dot + 1, NULL, 10) % 2;
}

bool scop_open(struct scop *scop, enum scop_folds folds, size_t stride)
{
    const char *path = getenv("ALIGND_SCOP40");

    if (!path) {
        bench_not_run("SCOP40", "ALIGND_SCOP40 does not name its FASTA file");
        return false;
    }
    *scop = (struct scop){ .domains = read_sequences(path) };
    for (size_t i = 0, eligible = 0; i < scop->domains->count; i++) {
        const char *id = sequence_id(scop->domains, i);
        const size_t start = scop->targets.size;

        bytes_printf(&scop->targets, ">%s\n%.*s\n", id, (int)sequence_length(scop->domains, i),
                     sequence_letters(scop->domains, i));
        if ((folds == SCOP_ODD_FOLDS && !has_odd_fold(id)) || eligible++ % stride)
            continue;
        bytes_append(&scop->queries, scop->targets.data + start, scop->targets.size - start);
        scop->query_count++;
        scop->queries_with_homologues += count_homologues(scop->domains, id) > 0;
    }
    return true;
}

double scop_coverage(const struct scop *scop, struct hit_table *table, double false_hits_a_query)
{
    double sum = 0, false_hits = 0;

    qsort(table->rows, table->count, sizeof *table->rows, compare_evalues);
    for (size_t i = 0; i < table->count && false_hits <= false_hits_a_query * (double)scop->query_count; i++) {
        const struct table_row *row = &table->rows[i];

        false_hits += !share_level(row->query, row->target, FOLD);
        if (share_level(row->query, row->target, SUPERFAMILY) && strcmp(row->query, row->target) != 0)
            sum += 1.0 / (double)count_homologues(scop->domains, row->query);
    }
    return 100 * sum / (double)scop->queries_with_homologues;
}

void scop_keep_false_hits(struct hit_table *table)
{
    size_t kept = 0;

    for (size_t i = 0; i < table->count; i++)
        if (!share_level(table->rows[i].query, table->rows[i].target, FOLD))
            table->rows[kept++] = table->rows[i];
    table->count = kept;
}

void scop_close(struct scop *scop)
{
    sequence_set_release(scop->domains);
    bytes_free(&scop->queries);
    bytes_free(&scop->targets);
}
