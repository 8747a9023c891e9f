/* Matching: guide RNAs against seqkit, very large texts and sets, the classic algorithms, and the GPU. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/bench/heap_watch.h"
#include "tests/bench/match_workloads.h"

struct guide_contest {
    struct match_request ours;
    struct path guides_path, genome_path;
};

/* seqkit's BED lines, with guides named by their number, must be exactly our matches. */
static void expect_same_sites(const json_t *answer, const char *lines)
{
    size_t line_count = 0, match_count = 0, number, index;
    const json_t *result, *match;

    for (const char *line = lines; (line = strchr(line, '\n')); line++)
        line_count++;
    json_array_foreach (json_object_get(answer, "results"), number, result) {
        json_array_foreach (json_object_get(result, "matches"), index, match) {
            char line[100];

            snprintf(line, sizeof line, "\t%lld\t%lld\t%zu\t0\t%s\n",
                     json_integer_value(json_object_get(match, "start")) - 1,
                     json_integer_value(json_object_get(match, "end")), number,
                     json_string_value(json_object_get(match, "strand")));
            EXPECT(strstr(lines, line), "seqkit lacks%s", line);
            match_count++;
        }
    }
    EXPECT(match_count == line_count, "%zu matches, but seqkit has %zu", match_count, line_count);
}

static double run_seqkit(void *context)
{
    struct guide_contest *contest = context;
    struct bytes output = { 0 };
    const double seconds = bench_command(LIST("seqkit", "locate", "-j", "2", "-m", "3", "--bed", "-f",
                                              contest->guides_path.text, contest->genome_path.text),
                                         &output);

    expect_same_sites(contest->ours.answer, bytes_text(&output));
    bytes_free(&output);
    return seconds;
}

static void guides(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes genome = genome_bases(), fasta = read_file(EXAMPLE_GENOME);
    json_t *patterns = draw_20_mers(&genome, 100);
    struct guide_contest contest;

    contest.genome_path = write_beside(server, "genome.fa", &fasta);
    fasta.size = 0;
    for (size_t i = 0; i < json_array_size(patterns); i++)
        bytes_printf(&fasta, ">%zu\n%s\n", i, json_string_value(json_array_get(patterns, i)));
    contest.guides_path = write_beside(server, "guides.fa", &fasta);
    store_repeated(server, "dna", &genome, 1);

    contest.ours = match_request_create(server, "target", patterns,
                                        json_pack("{sisi}", "max_mismatches", 3, "max_positions", 10000));
    const struct bench_comparison result = bench_compare(match_request_run, run_seqkit, &contest, 3);
    bench_report("100 guides, 3 mismatches, both strands of E. coli", result.ratio, "x seqkit locate", AT_LEAST, 10);
    bench_report("100 guides, 3 mismatches, both strands of E. coli", result.seconds * 1e3, "ms", NO_TARGET, 0);
    match_request_free(&contest.ours);
    server_stop(server);
    bytes_free(&fasta);
    bytes_free(&genome);
}

/* Occurrences of `word` in `text`, by the C library; `last` gets the start of the last one. */
static uint64_t count_in(const struct bytes *text, const char *word, uint64_t *last)
{
    const uint8_t *end = text->data + text->size;
    uint64_t count = 0;

    for (const uint8_t *at = text->data; (at = memmem(at, end - at, word, strlen(word))); at++, count++)
        *last = at - text->data;
    return count;
}

static void large_text(void)
{
    static const char *const words[] = { "Zythum", "e", "the" };
    const unsigned times = 126;
    struct server *server = bench_cpu_server(NULL);
    struct bytes english = english_text();
    struct heap_watch watch;

    heap_watch_begin(&watch, server);
    store_repeated(server, "text", &english, times);
    struct match_request request = match_request_create(
        server, "text", json_pack("[sss]", words[0], words[1], words[2]), json_pack("{si}", "max_positions", 10000));
    const double seconds = bench_median(match_request_run, &request, 3);
    const double growth = heap_watch_end(&watch);

    uint64_t last = 0;
    for (size_t i = COUNT_OF(words); i-- > 0;)
        EXPECT(match_request_count(&request, i) == times * count_in(&english, words[i], &last), "%s", words[i]);
    const json_t *matches = json_object_get(json_array_get(json_object_get(request.answer, "results"), 0), "matches");
    const uint64_t start =
        json_integer_value(json_object_get(json_array_get(matches, json_array_size(matches) - 1), "start"));
    EXPECT(start > UINT32_MAX && start == (times - 1) * english.size + last + 1, "the last match is at %" PRIu64,
           start);

    bench_report("heap added by storing and searching 5 GB", growth / 1e6, "MB", AT_MOST, 500);
    bench_report("three words with positions in 5 GB", times * (double)english.size / seconds / 1e9, "GB/s", NO_TARGET,
                 0);
    match_request_free(&request);
    server_stop(server);
    bytes_free(&english);
}

static void million_patterns(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes genome = genome_bases();
    const size_t count = 1000000;

    store_repeated(server, "dna", &genome, 20);
    struct match_request request = match_request_create(server, "target", draw_20_mers(&genome, count), NULL);
    const double seconds = bench_median(match_request_run, &request, 1);
    for (size_t i = 0; i < count; i++)
        EXPECT(match_request_count(&request, i) >= 20 && match_request_count(&request, i) % 20 == 0, "pattern %zu", i);
    bench_report("a million 20-mers on both strands of 100 Mb", seconds, "s", NO_TARGET, 0);
    match_request_free(&request);
    server_stop(server);
    bytes_free(&genome);
}

static void expect_same_results(const struct match_request *first, const struct match_request *second)
{
    EXPECT(json_equal(json_object_get(first->answer, "results"), json_object_get(second->answer, "results")),
           "the results differ for %.200s", second->body);
}

static void classic_algorithms(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes english = english_text();

    store_repeated(server, "text", &english, 2);
    for (size_t count = 1; count <= 100; count *= 100) {
        const char *algorithm = count == 1 ? "quick-search" : "set-horspool";
        struct match_request automatic = match_request_create(server, "text", draw_words(&english, count, true), NULL);
        struct match_request classic = match_request_create(server, "text", draw_words(&english, count, true),
                                                            json_pack("{ss}", "algorithm", algorithm));
        const double seconds = bench_median(match_request_run, &classic, 3);
        char what[64];

        match_request_run(&automatic);
        expect_same_results(&automatic, &classic);
        snprintf(what, sizeof what, "%s, %zu of English words", algorithm, count);
        bench_report(what, 2 * (double)english.size / seconds / 1e9, "GB/s", NO_TARGET, 0);
        match_request_free(&automatic);
        match_request_free(&classic);
    }
    server_stop(server);
    bytes_free(&english);
}

/* The CPU then answers the same requests from the same stored text. */
static void on_gpu(struct bytes text, bool is_dna)
{
    static const struct {
        size_t patterns;
        double target;
    } cases[] = { { 1, 500 }, { 1000, 100 } };
    const unsigned times = divide_up(4000000000, text.size);
    struct server *server = bench_gpu_server(NULL);
    struct match_request requests[COUNT_OF(cases)];
    char what[COUNT_OF(cases)][80];

    store_repeated(server, is_dna ? "dna" : "text", &text, times);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t count = cases[i].patterns;

        requests[i] = match_request_create(server, is_dna ? "target" : "text",
                                           is_dna ? draw_20_mers(&text, count) : draw_words(&text, count, true), NULL);
        const double seconds = bench_median(match_request_run, &requests[i], 31);
        snprintf(what[i], sizeof what[i], "%zu of %s in a resident 4 GB", count,
                 is_dna ? "20-mers on both strands" : "English words");
        bench_report(what[i], times * (double)text.size / seconds / 1e9, "GB/s", AT_LEAST, cases[i].target);
    }
    struct server *twin = bench_twin_with_cpu(server);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct match_request together = { server, strdup(requests[i].body), NULL };

        bench_report_together(what[i], server, twin, match_request_run, &together, 31, 0.97);
        expect_same_results(&requests[i], &together);
        match_request_free(&together);
    }
    server_stop(twin);
    bench_restart(server, LIST("--devices", "cpu"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct match_request on_cpu = { server, strdup(requests[i].body), NULL };

        match_request_run(&on_cpu);
        expect_same_results(&requests[i], &on_cpu);
        match_request_free(&on_cpu);
        match_request_free(&requests[i]);
    }
    server_stop(server);
    bytes_free(&text);
}

static void gpu_english(void)
{
    on_gpu(english_text(), false);
}

static void gpu_dna(void)
{
    on_gpu(genome_bases(), true);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "guides", guides, false },
        { "large-text", large_text, false },
        { "million", million_patterns, false },
        { "classic", classic_algorithms, false },
        { "gpu-english", gpu_english, true },
        { "gpu-dna", gpu_dna, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
