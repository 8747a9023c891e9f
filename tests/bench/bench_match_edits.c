/* Matching with edits, against edlib and on the GPU, and PCR against EMBOSS primersearch. */
#include <edlib.h>
#include <stdio.h>
#include <time.h>

#include "tests/bench/match_workloads.h"
#include "tests/support/random.h"

static double cpu_seconds(pid_t process)
{
    struct timespec now;
    clockid_t clock;

    EXPECT(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &now) == 0, "cannot read the CPU time");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct edit_contest {
    struct match_request ours;
    struct bytes genome;
    json_t *patterns;
    int max_edits;
};

/* The CPU time of all the server's threads, for the whole request. */
static double run_ours(void *context)
{
    struct edit_contest *contest = context;
    const double before = cpu_seconds(contest->ours.server->pid);

    match_request_run(&contest->ours);
    return cpu_seconds(contest->ours.server->pid) - before;
}

/* edlib gives only a strand's fewest edits, and the ends that have them. Our best site must be among those. */
static void expect_same_best(const json_t *matches, char strand, const EdlibAlignResult *theirs)
{
    json_int_t fewest = -1, end = 0;
    bool has_end = false;

    for (size_t i = 0; i < json_array_size(matches); i++) {
        const json_t *match = json_array_get(matches, i);
        const json_int_t edits = json_integer_value(json_object_get(match, "edits"));

        if (*json_string_value(json_object_get(match, "strand")) == strand && (fewest < 0 || edits < fewest)) {
            fewest = edits;
            end = json_integer_value(json_object_get(match, "end"));
        }
    }
    for (int i = 0; i < theirs->numLocations; i++)
        has_end |= theirs->endLocations[i] + 1 == end;
    EXPECT(fewest == theirs->editDistance && (fewest < 0 || has_end), "%lld edits up to %lld, but edlib has %d", fewest,
           end, theirs->editDistance);
}

static double run_edlib(void *context)
{
    const struct edit_contest *contest = context;
    const EdlibAlignConfig config =
        edlibNewAlignConfig(contest->max_edits, EDLIB_MODE_HW, EDLIB_TASK_DISTANCE, NULL, 0);
    const double before = cpu_seconds(0);

    for (size_t i = 0; i < 2 * json_array_size(contest->patterns); i++) {
        const char *pattern = json_string_value(json_array_get(contest->patterns, i / 2));
        const json_t *result = json_array_get(json_object_get(contest->ours.answer, "results"), i / 2);
        const size_t length = strlen(pattern);
        char letters[256];

        for (size_t at = 0; at < length; at++)
            letters[at] = (char)(i % 2 ? letter_complement(pattern[length - 1 - at]) : pattern[at]);
        EdlibAlignResult theirs =
            edlibAlign(letters, (int)length, (const char *)contest->genome.data, (int)contest->genome.size, config);
        expect_same_best(json_object_get(result, "matches"), i % 2 ? '-' : '+', &theirs);
        edlibFreeAlignResult(theirs);
    }
    return cpu_seconds(0) - before;
}

/* Stretches of `length` + 1 bases, each without its middle one and with `changes` others made A. */
static json_t *draw_near_misses(const struct bytes *bases, size_t count, size_t length, size_t changes)
{
    json_t *patterns = json_array();
    struct random random = { length };

    while (json_array_size(patterns) < count) {
        const uint8_t *source = bases->data + random_next(&random) % (bases->size - length);
        char letters[256];

        for (size_t i = 0; i < length; i++)
            letters[i] = (char)source[i + (i >= length / 2)];
        for (size_t i = 0; i < changes; i++)
            letters[random_next(&random) % length] = 'A';
        json_array_append_new(patterns, json_stringn(letters, length));
    }
    return patterns;
}

static void against_edlib(size_t count, size_t length, int max_edits, double target)
{
    struct server *server = bench_cpu_server(NULL);
    struct edit_contest contest = { .genome = genome_bases(), .max_edits = max_edits };
    char what[80];

    contest.patterns = draw_near_misses(&contest.genome, count, length, max_edits - 1);
    store_repeated(server, "dna", &contest.genome, 1);
    server_await_warm(server);
    contest.ours = match_request_create(server, "target", json_incref(contest.patterns),
                                        json_pack("{siss}", "max_edits", max_edits, "max_positions", "all"));
    const struct bench_comparison result = bench_compare(run_ours, run_edlib, &contest, count > 1 ? 1 : 15);
    snprintf(what, sizeof what, "%zu of %zu bases, %d edits, both strands of E. coli", count, length, max_edits);
    bench_report(what, result.ratio, "x edlib in CPU time", AT_LEAST, target);
    bench_report(what, result.seconds * 1e3, "ms of CPU time", NO_TARGET, 0);
    match_request_free(&contest.ours);
    json_decref(contest.patterns);
    bytes_free(&contest.genome);
    server_stop(server);
}

static void short_patterns(void)
{
    against_edlib(100, 23, 3, 20);
}

static void long_pattern(void)
{
    against_edlib(1, 100, 10, 10);
}

static double run_pcr(void *context)
{
    struct match_request *request = context;
    struct http_response response = BENCH_SEND(request->server, .path = "/v1/pcr", .body = request->body);
    const double seconds = response.seconds;

    json_decref(request->answer);
    request->answer = expect_json(response, 200);
    return seconds;
}

/* primersearch takes minutes for all pairs. It gets only the first, so the true ratio is 20 times as high. */
static void primer_pairs(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes genome = genome_bases(), fasta = read_file(EXAMPLE_GENOME);
    json_t *pairs = draw_primer_pairs(&genome, 1000);
    json_t *fields = json_pack("{sos{ss}si}", "primers", pairs, "target", "dataset", "corpus", "fixed_end", 0);
    struct match_request ours = { server, json_dumps(fields, JSON_COMPACT), NULL };

    store_repeated(server, "dna", &genome, 1);
    const double seconds = bench_median(run_pcr, &ours, 5);
    const double peer_seconds = compare_with_primersearch(server, write_beside(server, "genome.fa", &fasta).text, pairs,
                                                          50, json_object_get(ours.answer, "results"));
    bench_report("1,000 primer pairs on E. coli", peer_seconds / seconds, "x primersearch on only 50 of them", AT_LEAST,
                 50);
    bench_report("1,000 primer pairs on E. coli", seconds * 1e3, "ms", NO_TARGET, 0);
    match_request_free(&ours);
    json_decref(fields);
    bytes_free(&genome);
    bytes_free(&fasta);
    server_stop(server);
}

/* The genome is stored many times over, so the counts must be those in one copy times that. */
static void gpu_guides(void)
{
    struct server *server = bench_gpu_server(NULL);
    struct bytes genome = genome_bases();
    const unsigned times = divide_up(3000000000, genome.size);
    json_t *guides = json_array();
    struct random random = { 1 };

    while (json_array_size(guides) < 100) {
        const char *site = (const char *)genome.data + random_next(&random) % (genome.size - 23);

        if (site[21] == 'G' && site[22] == 'G')
            json_array_append_new(guides, json_sprintf("%.20sNGG", site));
    }
    struct match_request request = match_request_create(
        server, "target", guides, json_pack("{sisiss}", "max_edits", 3, "fixed_end", 3, "max_positions", "all"));
    uint64_t counts[100];
    store_repeated(server, "dna", &genome, 1);
    match_request_run(&request);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = match_request_count(&request, i);
    store_repeated(server, "dna", &genome, times);
    const double seconds = bench_median(match_request_run, &request, 5);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        EXPECT(counts[i] && match_request_count(&request, i) == times * counts[i], "guide %zu", i);
    bench_report("100 guides, 3 edits, every site on both strands of 3 Gb", seconds, "s", AT_MOST, 2);
    match_request_free(&request);
    server_stop(server);
    bytes_free(&genome);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "short", short_patterns, false },
        { "long", long_pattern, false },
        { "pcr", primer_pairs, false },
        { "gpu", gpu_guides, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
