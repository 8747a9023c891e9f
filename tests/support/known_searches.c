#include "tests/support/known_searches.h"

#include "tests/oracle/alignment.h"

#define TARGETS 100
#define TOP 5
/* The large dataset is the small one so many times over. */
#define COPIES 40

static const size_t query_lengths[] = { 8, 15, 31, 32, 64, 100, 150, 257, 400, 700, 1200 };

struct known_hit {
    size_t target;
    int32_t score;
    char *cigar;
};

struct known_searches {
    struct server *server;
    char *targets[TARGETS], *queries[COUNT_OF(query_lengths)];
    struct bytes fasta;
    struct known_hit hits[COUNT_OF(query_lengths)][2][TOP]; /* In the small dataset, and in the large. */
};

static struct pair pair_of(const char *query, const char *target)
{
    return (struct pair){ .query = (const uint8_t *)query,
                          .target = (const uint8_t *)target,
                          .query_length = (uint32_t)strlen(query),
                          .target_length = (uint32_t)strlen(target),
                          .mode = MODE_LOCAL };
}

static int compare_hits(const void *first, const void *second)
{
    const struct known_hit *a = first, *b = second;

    return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->target, b->target);
}

static void find_hits(struct known_searches *searches, const struct scoring *scoring, size_t query)
{
    struct known_hit *ranking = calloc(TARGETS * COPIES, sizeof *ranking);
    struct alignment_list list = { 0 };
    int32_t scores[TARGETS];

    for (size_t i = 0; i < TARGETS; i++) {
        const struct pair pair = pair_of(searches->queries[query], searches->targets[i]);

        scores[i] = oracle_find_end(scoring, &pair).score;
    }
    for (int is_large = 0; is_large < 2; is_large++) {
        const size_t count = is_large ? TARGETS * COPIES : TARGETS;

        for (size_t i = 0; i < count; i++)
            ranking[i] = (struct known_hit){ .target = i, .score = scores[i % TARGETS] };
        qsort(ranking, count, sizeof *ranking, compare_hits);
        for (size_t rank = 0; rank < TOP; rank++) {
            const struct pair pair =
                pair_of(searches->queries[query], searches->targets[ranking[rank].target % TARGETS]);

            ranking[rank].cigar = oracle_cigar(&list, oracle_align(scoring, &pair, &list));
            searches->hits[query][is_large][rank] = ranking[rank];
        }
    }
    alignment_list_free(&list);
    free(ranking);
}

static void store_copies(struct known_searches *searches, const char *path, size_t copies)
{
    struct bytes file = { 0 };

    for (size_t i = 0; i < copies; i++)
        bytes_append(&file, searches->fasta.data, searches->fasta.size);
    expect_status(HTTP(searches->server, .method = "PUT", .path = path, .body = bytes_text(&file)), 201);
    bytes_free(&file);
}

struct known_searches *known_searches_create(struct server *server)
{
    struct known_searches *searches = calloc(1, sizeof *searches);
    const struct scoring_terms terms = preset_terms(0, SEQUENCE_PROTEIN);
    struct random random = { 64 };
    struct scoring scoring;

    searches->server = server;
    scoring_build(&scoring, SEQUENCE_PROTEIN, &terms);
    for (size_t i = 0; i < COUNT_OF(query_lengths); i++)
        searches->queries[i] = random_letters(&random, PROTEIN_LETTERS, query_lengths[i]);
    /* Each query has a relative, so that scores pass 8 bits and alignments have gaps. */
    for (size_t i = 0; i < TARGETS; i++) {
        searches->targets[i] = i % 9 == 4
                                   ? random_mutant(&random, PROTEIN_LETTERS, searches->queries[i / 9], 15)
                                   : random_letters(&random, PROTEIN_LETTERS, (size_t)random_between(&random, 10, 300));
        bytes_printf(&searches->fasta, ">t%zu\n%s\n", i, searches->targets[i]);
    }
    bytes_text(&searches->fasta);
    for (size_t i = 0; i < COUNT_OF(query_lengths); i++)
        find_hits(searches, &scoring, i);
    store_copies(searches, "/v1/datasets/small", 1);
    store_copies(searches, "/v1/datasets/large", COPIES);
    return searches;
}

void known_searches_destroy(struct known_searches *searches)
{
    for (size_t i = 0; i < TARGETS; i++)
        free(searches->targets[i]);
    for (size_t i = 0; i < COUNT_OF(query_lengths); i++) {
        free(searches->queries[i]);
        for (size_t rank = 0; rank < TOP; rank++) {
            free(searches->hits[i][0][rank].cigar);
            free(searches->hits[i][1][rank].cigar);
        }
    }
    bytes_free(&searches->fasta);
    free(searches);
}

/* Without a dataset's name, the small one goes inline. */
static json_t *send_search(const struct known_searches *searches, const char *query, const char *dataset, bool as_form)
{
    const char *fasta = (const char *)searches->fasta.data;

    if (as_form)
        return expect_json(
            HTTP(searches->server, .path = "/v1/search",
                 .form = FORM({ "query", .value = query }, { "top", .value = "5" }, { "alphabet", .value = "protein" },
                              { "composition", .value = "false" }, { "hits_per_target", .value = "1" },
                              { dataset ? "target_dataset" : "target", .value = dataset ? dataset : fasta })),
            200);
    json_t *fields = json_pack("{ss si sb si ss so}", "query", query, "top", TOP, "composition", false,
                               "hits_per_target", 1, "alphabet", "protein", "target",
                               dataset ? json_pack("{ss}", "dataset", dataset) : json_string(fasta));
    json_t *answer = http_post_json(searches->server, "/v1/search", fields);
    json_decref(fields);
    return answer;
}

void known_search_run(const struct known_searches *searches, struct random *random)
{
    static const char *const datasets[] = { "large", "small", NULL };
    const size_t query = random_next(random) % COUNT_OF(query_lengths),
                 where = random_next(random) % COUNT_OF(datasets);
    json_t *answer = send_search(searches, searches->queries[query], datasets[where], random_next(random) % 2), *hits;

    EXPECT(json_unpack(answer, "{s[{so}]}", "results", "hits", &hits) == 0 && json_array_size(hits) == TOP,
           "query %zu lacks its hits", query);
    for (size_t rank = 0; rank < TOP; rank++) {
        const struct known_hit *known = &searches->hits[query][where == 0][rank];
        const char *cigar;
        int target, score;

        EXPECT(json_unpack(json_array_get(hits, rank), "{si si ss}", "target_index", &target, "score", &score, "cigar",
                           &cigar) == 0 &&
                   (size_t)target == known->target && score == known->score && strcmp(cigar, known->cigar) == 0,
               "query %zu, rank %zu: wanted target %zu, score %d, %s; got %s", query, rank, known->target, known->score,
               known->cigar, json_dumps(json_array_get(hits, rank), 0));
    }
    json_decref(answer);
}
