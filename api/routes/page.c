/* The web page: the files of api/web, as they were built into the program. */
#include <stdio.h>

#include "api/route.h"
#include "base/embedded.h"

/* The page shows headers from users' files. Nothing inline runs, nothing comes from elsewhere, and the browser refuses
 * any script that would turn a string into markup. */
#define POLICY                                                                                                         \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "   \
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

static const char *media_type_of(const char *name)
{
    static const struct {
        const char *extension, *media_type;
    } types[] = {
        { ".html", "text/html; charset=utf-8" },
        { ".css", "text/css; charset=utf-8" },
        { ".js", "text/javascript; charset=utf-8" },
        { ".svg", "image/svg+xml" },
    };
    const char *extension = strrchr(name, '.');

    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(extension, types[i].extension) == 0)
            return types[i].media_type;
    return "text/plain; charset=utf-8";
}

static void reply_with_file(struct exchange *exchange, const char *name)
{
    char path[128];
    const struct embedded_file *file;
    struct error err;

    snprintf(path, sizeof path, "api/web/%s", name);
    if (!(file = embedded_find(path))) {
        error_fill(&err, ERROR_NOT_FOUND, "", "the web page has no such file");
        reply_problem(exchange, &err);
        return;
    }
    reply_header(exchange, "Content-Security-Policy", POLICY);
    reply_header(exchange, "Referrer-Policy", "no-referrer");
    /* Modules of two versions must not meet in a browser's cache after an upgrade. */
    reply_header(exchange, "Cache-Control", "no-cache");
    reply_constant(exchange, media_type_of(name), file->data, file->size);
}

static void get_page(struct exchange *exchange)
{
    reply_with_file(exchange, "index.html");
}

static void get_page_file(struct exchange *exchange)
{
    reply_with_file(exchange, exchange_segment(exchange, 0));
}

const struct route page_routes[] = {
    { .method = "GET", .path = "/", .access = ACCESS_OPEN, .parameters = "*", .handle = get_page },
    { .method = "GET", .path = "/web/{file}", .access = ACCESS_OPEN, .parameters = "*", .handle = get_page_file },
    { 0 },
};
