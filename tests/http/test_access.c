/* API keys, the checks of Origin and Host, CORS and TLS. */
#include <stdio.h>

#include "api/route.h"
#include "tests/support/clients.h"

#define ALICE "alice-0123456789"
#define BOB "bob:has:colons"
#define KEYS "\xef\xbb\xbf# The lab\r\nalice:" ALICE "\r\n\r\n bob : " BOB " \nalice:her-next-secret"
#define LISTED "https://lab.example"

/* One server with keys and one without. */
static struct server *keyed, *open_server;

static int start_servers(void **state)
{
    (void)state;
    open_server = SERVER_START(.flags = LIST("--cors-origin", "http://other.example", "--cors-origin", (LISTED "/")));
    keyed = SERVER_START(.flags = LIST("--api-keys-file", folder_file(open_server->folder, "keys", KEYS, strlen(KEYS)),
                                       "--cors-origin", LISTED));
    return 0;
}

static int stop_servers(void **state)
{
    (void)state;
    return server_teardown(&(void *){ keyed }) + server_teardown(&(void *){ open_server });
}

/* The route's path, with `word` for each {name}. */
static const char *fill_path(struct bytes *path, const struct route *route, const char *word)
{
    path->size = 0;
    for (const char *at = route->path; *at; at++) {
        if (*at == '{') {
            bytes_append_text(path, strncmp(at, "{kind}", 6) == 0 ? "search" : word);
            at = strchr(at, '}');
        } else {
            bytes_append_byte(path, (uint8_t)*at);
        }
    }
    return bytes_text(path);
}

static void for_each_route(void (*visit)(const struct route *route, const char *path), const char *word)
{
    struct bytes path = { 0 };

    for (const struct route *const *table = route_tables; *table; table++)
        for (const struct route *route = *table; route->method; route++)
            visit(route, fill_path(&path, route, word));
    bytes_free(&path);
}

static unsigned visits;

/* By its path, and not by what the route says of itself. */
static bool is_public(const struct route *route)
{
    static const char *const paths[] = { "/healthz", "/readyz", "/openapi.yaml", "/", "/web/{file}" };

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (strcmp(route->path, paths[i]) == 0)
            return true;
    return false;
}

static void try_without_key(const struct route *route, const char *path)
{
    static const char *const wrong_keys[] = { "", "alice", "alice:" ALICE, ALICE "0", "alice-012345678" };

    visits++;
    for (size_t i = 0; i < COUNT_OF(wrong_keys); i++) {
        struct http_response response = HTTP(keyed, .method = route->method, .path = path, .key = wrong_keys[i]);

        if (is_public(route)) {
            expect_status(response, 200);
        } else if (route->access == ACCESS_CLUSTER && response.status == 404) {
            expect_problem(response, 404, "not_found", "cluster");
        } else {
            EXPECT(http_header(&response, "WWW-Authenticate"), "%s %s answers without a key", route->method, path);
            expect_problem(response, 401, "unauthorized", NULL);
        }
    }
}

static void test_only_the_public_routes_answer_without_a_key(void **state)
{
    (void)state;
    visits = 0;
    for_each_route(try_without_key, "index.html");
    assert_true(visits >= 22);
    expect_problem(HTTP(keyed, .path = "/v1/absent"), 401, "unauthorized", "Bearer");
    expect_problem(HTTP(keyed, .method = "OPTIONS", .path = "/v1/info"), 401, "unauthorized", NULL);
    expect_status(HTTP(keyed, .method = "HEAD", .path = "/v1/info"), 401);
}

static void test_every_line_of_the_file_is_a_key(void **state)
{
    (void)state;
    for (const char *const *key = LIST(ALICE, BOB, "her-next-secret"); *key; key++)
        expect_results(HTTP(keyed, .path = SMALL_PATH, .body = SMALL_JOB, .key = *key), "[4,6]");
    expect_status(HTTP(keyed, .path = "/v1/info", .headers = LIST("authorization: bearer  " ALICE " ")), 200);
    expect_status(HTTP(keyed, .path = "/v1/info", .headers = LIST("Authorization: Basic " ALICE)), 401);
}

static void test_info_names_the_callers_key(void **state)
{
    json_t *bobs = expect_json(HTTP(keyed, .path = "/v1/info", .key = BOB), 200);
    json_t *nobodys = expect_json(HTTP(open_server, .path = "/v1/info"), 200);

    (void)state;
    assert_string_equal(json_string_value(json_object_get(bobs, "key_name")), "bob");
    assert_true(json_is_null(json_object_get(nobodys, "key_name")));
    json_decref(bobs);
    json_decref(nobodys);
}

static void try_job_as_bob(const struct route *route, const char *path)
{
    if (strncmp(route->path, "/v1/jobs/", strlen("/v1/jobs/")) == 0) {
        expect_problem(HTTP(keyed, .method = route->method, .path = path, .key = BOB), 404, "not_found", NULL);
        visits++;
    }
}

static size_t count_jobs(const char *key)
{
    json_t *page = expect_json(HTTP(keyed, .path = "/v1/jobs", .key = key), 200);
    const size_t count = json_array_size(json_object_get(page, "jobs"));

    json_decref(page);
    return count;
}

static void test_one_key_cannot_reach_the_jobs_of_another(void **state)
{
    static const char body[] = "{\"kind\":\"vector-add\",\"a\":[1,2],\"b\":[3,4]}";
    const char *const *headers = LIST("Idempotency-Key: shared");
    json_t *job = expect_json(HTTP(keyed, .path = "/v1/jobs", .body = body, .key = ALICE, .headers = headers), 202);
    const char *id = json_string_value(json_object_get(job, "id"));
    char path[128];

    (void)state;
    visits = 0;
    for_each_route(try_job_as_bob, id);
    assert_true(visits >= 5);
    assert_int_equal(count_jobs(BOB), 0);
    assert_int_equal(count_jobs("her-next-secret"), 1);

    json_t *other = expect_json(HTTP(keyed, .path = "/v1/jobs", .body = body, .key = BOB, .headers = headers), 202);
    assert_string_not_equal(json_string_value(json_object_get(other, "id")), id);
    snprintf(path, sizeof path, "/v1/jobs/%s?wait=100", id);
    expect_status(HTTP(keyed, .path = path, .key = ALICE), 200);
    snprintf(path, sizeof path, "/v1/jobs/%s/result", id);
    expect_results(HTTP(keyed, .path = path, .key = ALICE), "[4,6]");
    json_decref(other);
    json_decref(job);
}

static void try_from_another_site(const struct route *route, const char *path)
{
    if (route->access == ACCESS_CLUSTER)
        return;
    expect_problem(HTTP(open_server, .method = route->method, .path = path,
                        .headers = LIST("Host: rebound.example:8080", "Origin: http://rebound.example:8080")),
                   403, "forbidden", "Host");
    for (const char *const *origin = LIST("Origin: https://elsewhere.example", "Origin: null",
                                          "Origin: http://127.0.0.1:1", ("Origin: " LISTED ".elsewhere.example"));
         *origin && !is_public(route); origin++) {
        struct http_response response =
            HTTP(open_server, .method = route->method, .path = path, .headers = LIST(*origin));

        assert_null(http_header(&response, "Access-Control-Allow-Origin"));
        expect_problem(response, 403, "forbidden", "--cors-origin");
    }
}

static void test_without_keys_other_sites_are_refused(void **state)
{
    (void)state;
    for_each_route(try_from_another_site, "x");
    for (const char *const *host = LIST("Host: localhost.example", "Host: 127.0.0.1.example", "Host: [example]"); *host;
         host++)
        expect_status(HTTP(open_server, .path = "/v1/info", .headers = LIST(*host)), 403);
}

static void test_own_pages_and_names_are_served(void **state)
{
    static const char *const hosts[] = { "localhost", "LOCALHOST:9000", "127.0.0.1:8080", "[::1]:8080" };
    char host[64], origin[64];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        snprintf(host, sizeof host, "Host: %s", hosts[i]);
        snprintf(origin, sizeof origin, "Origin: http://%s", hosts[i]);
        expect_results(HTTP(open_server, .path = SMALL_PATH, .body = SMALL_JOB, .headers = LIST(host, origin)),
                       "[4,6]");
    }
    expect_status(HTTP(keyed, .path = "/v1/info", .key = BOB, .headers = LIST("Host: align.example")), 200);
}

static void test_allow_anonymous_lifts_the_host_check_alone(void **state)
{
    struct server *server = SERVER_START(.environment = LIST("ALIGND_ALLOW_ANONYMOUS=1"), .skips_ready = true);

    (void)state;
    expect_status(HTTP(server, .path = "/v1/info", .headers = LIST("Host: align.example")), 200);
    expect_status(HTTP(server, .path = "/v1/info", .headers = LIST("Origin: https://elsewhere.example")), 403);
    server_stop(server);
}

static void test_cors_for_listed_origins(void **state)
{
    (void)state;
    for (struct server *const *server = (struct server *[]){ keyed, open_server, NULL }; *server; server++) {
        struct http_response response = HTTP(*server, .method = "OPTIONS", .path = "/v1/datasets/x",
                                             .headers = LIST("Origin: " LISTED, "Access-Control-Request-Method: PUT"));

        assert_string_equal(http_header(&response, "Access-Control-Allow-Origin"), LISTED);
        assert_non_null(strstr(http_header(&response, "Access-Control-Allow-Methods"), "PUT"));
        assert_non_null(strstr(http_header(&response, "Access-Control-Allow-Headers"), "Authorization"));
        expect_status(response, 204);

        response = HTTP(*server, .path = SMALL_PATH, .body = "{}", .key = BOB, .headers = LIST("Origin: " LISTED));
        assert_string_equal(http_header(&response, "Access-Control-Allow-Origin"), LISTED);
        assert_string_equal(http_header(&response, "Vary"), "Origin");
        expect_status(response, 422);

        response = HTTP(*server, .method = "OPTIONS", .path = SMALL_PATH,
                        .headers = LIST("Origin: https://elsewhere.example", "Access-Control-Request-Method: POST"));
        assert_null(http_header(&response, "Access-Control-Allow-Origin"));
        expect_status(response, 403);
    }
}

static void expect_refusal(const char *const *flags, const char *words)
{
    struct bytes output = server_refusal(&(struct server_options){ .flags = flags });

    EXPECT(strstr(bytes_text(&output), words) && !strstr(bytes_text(&output), "hunter2"), "wanted \"%s\" in: %s", words,
           bytes_text(&output));
    bytes_free(&output);
}

/* It is refused before anything is bound. */
static void test_a_public_address_needs_keys(void **state)
{
    (void)state;
    expect_refusal(LIST("--listen", "0.0.0.0:0"), "--allow-anonymous");
    expect_refusal(LIST("--listen", "[::]:0"), "--api-keys-file");
}

static void test_a_bad_keys_file_stops_the_start(void **state)
{
    static const struct {
        const char *content, *words;
    } cases[] = {
        { "# none\n", "holds no key" },
        { "a:b\nhunter2\n", "line 2: it must read name:secret" },
        { "a:\n", "the secret is empty" },
        { ":hunter2\n", "the name" },
        { "a:hunter2\nb:hunter2\n", "line 2: an earlier line has the same secret" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(
            LIST("--api-keys-file", folder_file(keyed->folder, "bad", cases[i].content, strlen(cases[i].content))),
            cases[i].words);
    expect_refusal(LIST("--api-keys-file", "tests/absent"), "No such file");
}

static void make_certificate(const char *certificate, const char *key)
{
    struct bytes command = { 0 };

    bytes_printf(&command,
                 "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
                 "-addext subjectAltName=IP:127.0.0.1 -out '%s' -keyout '%s' 2>/dev/null",
                 certificate, key);
    EXPECT(system(bytes_text(&command)) == 0, "openssl made no certificate");
    bytes_free(&command);
}

static void test_tls(void **state)
{
    const char *certificate = folder_file(keyed->folder, "certificate", "", 0),
               *key = folder_file(keyed->folder, "key", "", 0);
    const char *other_key = folder_file(keyed->folder, "other-key", "", 0);
    struct bytes large = { 0 };

    (void)state;
    expect_refusal(LIST("--tls-cert", certificate, "--tls-key", key), "not a PEM file");
    make_certificate(certificate, other_key);
    make_certificate(certificate, key);
    expect_refusal(LIST("--tls-cert", certificate), "go together");
    expect_refusal(LIST("--tls-cert", certificate, "--tls-key", other_key), "its own private key");

    struct server *server =
        SERVER_START(.flags = LIST("--tls-cert", certificate, "--tls-key", key, "--max-json-bytes", "1K"),
                     .skips_ready = true);
    server->certificate = certificate;
    assert_memory_equal(server->url, "https:", 6);
    server_await_ready(server);
    expect_served(server);
    append_repeated(&large, "ACGT", 1 << 20);
    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/large", .body = bytes_text(&large)), 201);
    expect_problem(HTTP(server, .path = SMALL_PATH, .body = bytes_text(&large), .headers = LIST("Expect:")), 413,
                   "too_large", "max_json_bytes");

    /* A newer libcurl would send the plain request over a TLS connection that it has kept. */
    expect_status(HTTP(server, .path = "/healthz", .headers = LIST("Connection: close")), 200);
    memmove(server->url + 4, server->url + 5, strlen(server->url + 4));
    expect_status(HTTP(server, .path = "/healthz", .may_fail = true), 0);
    server_stop(server);
    bytes_free(&large);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_the_public_routes_answer_without_a_key),
        cmocka_unit_test(test_every_line_of_the_file_is_a_key),
        cmocka_unit_test(test_info_names_the_callers_key),
        cmocka_unit_test(test_one_key_cannot_reach_the_jobs_of_another),
        cmocka_unit_test(test_without_keys_other_sites_are_refused),
        cmocka_unit_test(test_own_pages_and_names_are_served),
        cmocka_unit_test(test_allow_anonymous_lifts_the_host_check_alone),
        cmocka_unit_test(test_cors_for_listed_origins),
        cmocka_unit_test(test_a_public_address_needs_keys),
        cmocka_unit_test(test_a_bad_keys_file_stops_the_start),
        cmocka_unit_test(test_tls),
    };

    return cmocka_run_group_tests(tests, start_servers, stop_servers);
}
