#include "tests/support/workloads.h"

static const struct workload {
    const char *kind, *list, *alphabet, *rest;
    size_t length;
} workloads[] = {
    { "search", "query", PROTEIN_LETTERS, "\"target\":{\"dataset\":\"proteins\"},\"top\":5", 300 },
    { "rounds", "query", PROTEIN_LETTERS,
      "\"target\":{\"dataset\":\"proteins\"},\"top\":5,\"iterations\":2,\"inclusion_evalue\":3", 300 },
    { "align", "query", DNA_LETTERS, "\"target\":{\"dataset\":\"genome\"},\"mode\":\"semiglobal\"", 60 },
    { "gapmis", "query", PROTEIN_LETTERS, "\"target\":{\"dataset\":\"proteins\"},\"pairing\":\"best\"", 250 },
    { "match", "patterns", DNA_LETTERS, "\"target\":{\"dataset\":\"genome\"},\"max_mismatches\":3,\"max_positions\":3",
      13 },
};

static const char *kind_of(const char *workload)
{
    return strcmp(workload, "rounds") == 0 ? "search" : workload;
}

void workload_put_datasets(struct server *server)
{
    struct bytes proteins = random_fasta(1, PROTEIN_LETTERS, 4000, 300);
    struct bytes genome = random_fasta(2, DNA_LETTERS, 10, 200000);

    put_dataset(server, "proteins", bytes_text(&proteins));
    put_dataset(server, "genome", bytes_text(&genome));
    bytes_free(&proteins);
    bytes_free(&genome);
}

struct bytes workload_body(const char *kind, size_t scale, bool names_kind)
{
    const struct workload *workload = workloads;
    struct random random = { 3 };
    struct bytes body = { 0 };

    while (strcmp(workload->kind, kind) != 0)
        workload++;
    bytes_append_byte(&body, '{');
    if (names_kind)
        bytes_printf(&body, "\"kind\":\"%s\",", kind_of(kind));
    bytes_printf(&body, "%s,\"%s\":[", workload->rest, workload->list);
    for (size_t i = 0; i < scale; i++) {
        char *letters = random_letters(&random, workload->alphabet, workload->length);

        bytes_printf(&body, "%s\"%s\"", i ? "," : "", letters);
        free(letters);
    }
    bytes_append_text(&body, "]}");
    return body;
}

struct http_response workload_run(struct server *server, const char *kind, size_t scale)
{
    struct bytes body = workload_body(kind, scale, false);
    const struct http_response response =
        HTTP(server, .path = path_of("/v1/%s", kind_of(kind)).text, .body = bytes_text(&body), .timeout_seconds = 300);

    EXPECT(response.status == 200, "%s: %ld %s", kind, response.status, (const char *)response.body.data);
    bytes_free(&body);
    return response;
}

struct job_id workload_submit(struct server *server, const char *kind, size_t scale)
{
    struct bytes body = workload_body(kind, scale, true);
    const struct job_id id = SUBMIT(server, .body = bytes_text(&body));

    bytes_free(&body);
    return id;
}

/* Other processes lengthen the time on the clock, and the server's own warm-up the time on the CPU. */
static double busy_seconds(struct server *server, const char *kind, size_t scale)
{
    const double before = server_metric(server, "process_cpu_seconds_total");
    const struct http_response response = workload_run(server, kind, scale);
    const double cpu_seconds = server_metric(server, "process_cpu_seconds_total") - before;

    expect_status(response, 200);
    return MIN(cpu_seconds, response.seconds);
}

size_t workload_scale(struct server *server, const char *kind, double seconds)
{
    for (size_t scale = 2;; scale *= 3) {
        const double first = busy_seconds(server, kind, scale); /* May include a compile. */
        const double taken = first < 0.1 ? first : busy_seconds(server, kind, scale);

        if (taken >= 0.1)
            return (size_t)((double)scale * seconds / taken) + 1;
    }
}
