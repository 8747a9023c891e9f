#include "tests/bench/search_workloads.h"

#include <sys/resource.h>

#include "tests/support/random.h"

json_t *sequences_of(const char *path, size_t count)
{
    struct sequence_set *set = read_sequences(path);
    json_t *sequences = json_array();

    for (size_t i = 0; i < MIN(count, set->count); i++)
        json_array_append_new(sequences, json_stringn((const char *)sequence_letters(set, i), sequence_length(set, i)));
    sequence_set_release(set);
    return sequences;
}

struct bytes repeated_proteins(unsigned times)
{
    struct bytes once = read_file(EXAMPLE_PROTEINS), all = { 0 };

    while (times--)
        bytes_append(&all, once.data, once.size);
    EXPECT(!all.failed, "out of memory");
    bytes_free(&once);
    return all;
}

json_t *reads_of(const char *genome, size_t length, size_t count)
{
    struct random random = { 1 };
    json_t *reads = json_array();

    for (size_t i = 0; i < count; i++) {
        const size_t size = 150 + 850 * i / (count - 1);
        const char *source = genome + random_between(&random, 0, (int64_t)(length - size));
        char exact[1001] = "";

        for (size_t j = 0; j < size; j++)
            exact[j] = i % 2 ? (char)letter_complement((uint8_t)source[size - 1 - j]) : source[j];
        char *read = random_mutant(&random, DNA_LETTERS, exact, 3);
        json_array_append_new(reads, json_string(read));
        free(read);
    }
    return reads;
}

json_t *peptides_of(size_t count, size_t length)
{
    struct sequence_set *queries = read_sequences(EXAMPLE_QUERIES);
    json_t *peptides = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            peptides,
            json_stringn((const char *)queries->letters + (queries->letter_count - length) / count * i, length));
    sequence_set_release(queries);
    return peptides;
}

struct path write_fasta(const struct server *server, const char *name, const json_t *sequences)
{
    const struct path path = path_of("%s/%s.fa", server->folder, name);
    struct bytes fasta = { 0 };
    const json_t *letters;
    size_t index;

    json_array_foreach (sequences, index, letters)
        bytes_printf(&fasta, ">%zu\n%s\n", index, json_string_value(letters));
    file_write_text(path.text, bytes_text(&fasta));
    bytes_free(&fasta);
    return path;
}

static double children_cpu_seconds(void)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

double command_cpu_seconds(const char *const *command, struct bytes *output)
{
    const double before = children_cpu_seconds();

    bench_command(command, output);
    return children_cpu_seconds() - before;
}

double search_cpu_seconds(struct server *server, json_t *fields, json_t **answer, double *seconds)
{
    char *body = json_dumps(fields, 0);
    const double before = server_metric(server, "process_cpu_seconds_total");
    const struct http_response response = BENCH_SEND(server, .path = "/v1/search", .body = body);
    const double cpu_seconds = server_metric(server, "process_cpu_seconds_total") - before;

    if (seconds)
        *seconds = response.seconds;
    *answer = expect_json(response, 200);
    json_decref(fields);
    free(body);
    return cpu_seconds;
}

static double send_search(struct searches *searches, json_t *queries)
{
    json_t *fields =
               json_pack("{s:O,s:{s:s},s:s,s:i,s:i,s:b}", "query", queries, "target", "dataset", searches->dataset,
                         "detail", searches->detail, "top", 10, "hits_per_target", 1, "composition", false),
           *result, *hit;

    json_object_update_new(fields, json_loads(searches->fields ? searches->fields : "{}", 0, NULL));
    char *body = json_dumps(fields, 0);
    struct http_response response =
        BENCH_SEND(searches->server, .path = "/v1/search", .body = body, .timeout_seconds = 300);
    const double seconds = response.seconds, cells = json_number_value(json_object_get(
                                                 json_object_get(http_json(&response), "stats"), "cells_computed"));
    size_t query, rank;

    json_array_foreach (json_object_get(http_json(&response), "results"), query, result) {
        json_array_foreach (json_object_get(result, "hits"), rank, hit) {
            json_object_del(hit, "query");
            json_object_del(hit, "query_index");
        }
        json_array_append(searches->results, json_object_get(result, "hits"));
    }
    searches->cells += cells;
    http_response_free(&response);
    json_decref(fields);
    free(body);
    return seconds;
}

double run_searches(void *context)
{
    struct searches *searches = context;
    double seconds = 0;

    json_decref(searches->results);
    searches->results = json_array();
    searches->cells = 0;
    if (searches->is_one_request)
        return send_search(searches, searches->queries);
    for (size_t i = 0; i < json_array_size(searches->queries); i++)
        seconds += send_search(searches, json_array_get(searches->queries, i));
    return seconds;
}

double searches_gcups(struct searches *searches, unsigned rounds)
{
    const double seconds = bench_median(run_searches, searches, rounds);

    return searches->cells / seconds / 1e9;
}

void example_search_upload(struct server *server)
{
    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/proteins", .file = EXAMPLE_PROTEINS), 201);
}

struct bytes example_search_body(const char *members, size_t count)
{
    struct sequence_set *queries = read_sequences(EXAMPLE_QUERIES);
    struct bytes body = { 0 };

    bytes_printf(&body, "{%s\"target\":{\"dataset\":\"proteins\"},\"query\":[", members);
    for (size_t i = 0; i < count; i++)
        bytes_printf(&body, "%s\"%.*s\"", i ? "," : "", (int)sequence_length(queries, i % queries->count),
                     sequence_letters(queries, i % queries->count));
    bytes_append_text(&body, "]}");
    sequence_set_release(queries);
    return body;
}
