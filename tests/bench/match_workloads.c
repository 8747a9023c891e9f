#include "tests/bench/match_workloads.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/random.h"

#define SHORTEST_WORD 6

struct bytes english_text(void)
{
    return read_file("/usr/share/dictd/gcide.dict.dz");
}

struct bytes genome_bases(void)
{
    struct bytes file = read_file(EXAMPLE_GENOME);
    size_t kept = 0;

    for (size_t i = strcspn(bytes_text(&file), "\n"); i < file.size; i++)
        if (isalpha(file.data[i]))
            file.data[kept++] = file.data[i];
    file.size = kept;
    return file;
}

void store_repeated(struct server *server, const char *type, const struct bytes *text, unsigned times)
{
    char file_path[300], route[64];

    snprintf(file_path, sizeof file_path, "%s/corpus", server->folder);
    snprintf(route, sizeof route, "/v1/datasets/corpus?type=%s", type);
    FILE *file = fopen(file_path, "we");
    EXPECT(file, "cannot write %s", file_path);
    for (unsigned i = 0; i < times; i++)
        EXPECT(fwrite(text->data, 1, text->size, file) == text->size, "cannot write %s", file_path);
    EXPECT(fclose(file) == 0, "cannot write %s", file_path);
    struct http_response response =
        BENCH_SEND(server, .method = "PUT", .path = route, .file = file_path, .timeout_seconds = 1800);
    http_response_free(&response);
    unlink(file_path);
}

static void add_if_new(json_t *list, json_t *seen, const uint8_t *letters, size_t length)
{
    if (json_object_getn(seen, (const char *)letters, length))
        return;
    json_object_setn_new(seen, (const char *)letters, length, json_true());
    json_array_append_new(list, json_stringn((const char *)letters, length));
}

/* Adds the word that starts at `start`, if one does and it is long enough. */
static void add_word(json_t *list, json_t *seen, const struct bytes *text, size_t start)
{
    size_t end = start;

    if (start && isalpha(text->data[start - 1]))
        return;
    while (end < text->size && isalpha(text->data[end]))
        end++;
    if (end - start >= SHORTEST_WORD)
        add_if_new(list, seen, text->data + start, end - start);
}

json_t *draw_words(const struct bytes *text, size_t count, bool is_by_frequency)
{
    json_t *words = json_array(), *vocabulary = json_array(), *seen = json_object();
    struct random random = { count };

    for (size_t start = 0; !is_by_frequency && start < text->size / 4; start++)
        add_word(vocabulary, seen, text, start);
    json_object_clear(seen);
    while (json_array_size(words) < count) {
        if (is_by_frequency) {
            add_word(words, seen, text, random_next(&random) % text->size);
            continue;
        }
        const json_t *word = json_array_get(vocabulary, random_next(&random) % json_array_size(vocabulary));
        add_if_new(words, seen, (const uint8_t *)json_string_value(word), json_string_length(word));
    }
    json_decref(vocabulary);
    json_decref(seen);
    return words;
}

json_t *draw_20_mers(const struct bytes *bases, size_t count)
{
    json_t *list = json_array(), *seen = json_object();
    struct random random = { count };

    while (json_array_size(list) < count)
        add_if_new(list, seen, bases->data + random_next(&random) % (bases->size - 20), 20);
    json_decref(seen);
    return list;
}

json_t *draw_primer_pairs(const struct bytes *bases, size_t count)
{
    json_t *pairs = json_array();
    struct random random = { count };

    while (json_array_size(pairs) < count) {
        const uint8_t *start = bases->data + random_next(&random) % (bases->size - 1000);
        const uint8_t *end = start + random_between(&random, 100, 1000);
        char reverse[20];

        for (size_t i = 0; i < sizeof reverse; i++)
            reverse[i] = (char)letter_complement(*(end - 1 - i));
        json_array_append_new(pairs, json_pack("{soss%ss%}", "id", json_sprintf("%zu", json_array_size(pairs)),
                                               "forward", start, sizeof reverse, "reverse", reverse, sizeof reverse));
    }
    return pairs;
}

struct path write_beside(const struct server *server, const char *name, struct bytes *content)
{
    const struct path path = path_of("%s/%s", server->folder, name);

    file_write_text(path.text, bytes_text(content));
    return path;
}

static const char *member_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static json_int_t member_number(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* Counts each amplicon of primersearch's report under "PAIR START SIZE MISMATCHES". */
static json_t *read_amplimers(char *report)
{
    json_t *found = json_object();
    long pair = 0, start = 0, mismatches = 0;

    for (char *line, *at; (line = strsep(&report, "\n"));) {
        if ((at = strstr(line, "Primer name ")))
            pair = strtol(at + strlen("Primer name "), NULL, 10);
        if ((at = strstr(line, "forward strand at "))) {
            start = strtol(at + strlen("forward strand at "), NULL, 10);
            mismatches = 0;
        }
        if (strstr(line, " strand at ") && (at = strstr(line, " with ")))
            mismatches += strtol(at + strlen(" with "), NULL, 10);
        const long size =
            (at = strstr(line, "Amplimer length: ")) ? strtol(at + strlen("Amplimer length: "), NULL, 10) : 0;
        if (size > 20 && size <= 5000)
            json_object_set_new(found, path_of("%ld %ld %ld %ld", pair, start, size, mismatches).text, json_true());
    }
    return found;
}

double compare_with_primersearch(const struct server *server, const char *genome_path, const json_t *pairs,
                                 size_t count, const json_t *results)
{
    struct bytes table = { 0 }, report = { 0 };
    json_t *ours = json_object(), *amplicon;
    size_t index;

    for (size_t i = 0; i < count; i++) {
        const json_t *pair = json_array_get(pairs, i);

        bytes_printf(&table, "%zu %s %s\n", i, member_text(pair, "forward"), member_text(pair, "reverse"));
        json_array_foreach (json_object_get(json_array_get(results, i), "amplicons"), index, amplicon) {
            const struct path key =
                path_of("%zu %lld %lld %lld", i, member_number(amplicon, "start"), member_number(amplicon, "size"),
                        member_number(amplicon, "forward_mismatches") + member_number(amplicon, "reverse_mismatches"));

            if (strcmp(member_text(amplicon, "primed_by"), "both") == 0)
                json_object_set_new(ours, key.text, json_true());
        }
    }
    const double seconds = bench_command(LIST("primersearch", "-seqall", genome_path, "-infile",
                                              write_beside(server, "primers.txt", &table).text, "-mismatchpercent",
                                              "10", "-stdout", "-auto"),
                                         &report);
    json_t *theirs = read_amplimers((char *)bytes_text(&report));
    EXPECT(json_object_size(theirs) >= count && json_equal(ours, theirs), "%.900s\nbut primersearch has\n%.900s",
           json_dumps(ours, JSON_SORT_KEYS), json_dumps(theirs, JSON_SORT_KEYS));
    json_decref(ours);
    json_decref(theirs);
    bytes_free(&table);
    bytes_free(&report);
    return seconds;
}

struct match_request match_request_create(struct server *server, const char *field, json_t *patterns, json_t *options)
{
    json_t *fields = json_pack("{s{ss}so}", field, "dataset", "corpus", "patterns", patterns);

    if (options)
        json_object_update_new(fields, options);
    const struct match_request request = { server, json_dumps(fields, JSON_COMPACT), NULL };
    json_decref(fields);
    return request;
}

double match_request_run(void *context)
{
    struct match_request *request = context;
    struct http_response response = BENCH_SEND(request->server, .path = "/v1/match", .body = request->body);
    const double seconds = response.seconds;

    json_decref(request->answer);
    request->answer = json_incref(http_json(&response));
    http_response_free(&response);
    return seconds;
}

uint64_t match_request_count(const struct match_request *request, size_t pattern)
{
    const json_t *count =
        json_object_get(json_array_get(json_object_get(request->answer, "results"), pattern), "count");

    EXPECT(json_is_integer(count), "the answer has no count for pattern %zu", pattern);
    return json_integer_value(count);
}

void match_request_free(struct match_request *request)
{
    free(request->body);
    json_decref(request->answer);
}
