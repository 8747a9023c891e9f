/* Splits a multipart/form-data body (RFC 7578) into its parts, from chunks of any size, with constant memory.
 *
 * libmicrohttpd's post processor refuses forms that the RFC allows and that .NET and Java send. */
#pragma once

#include "base/error.h"

struct multipart_sink {
    /* `file_name` is "" if the part has none. */
    bool (*begin_part)(void *context, const char *name, const char *file_name, struct error *err);
    bool (*append)(void *context, const void *data, size_t size, struct error *err);
    void *context;
};

struct multipart;

/* `media_type` is the Content-Type header, which names the boundary. Copies `sink`. NULL on failure. */
struct multipart *multipart_create(const char *media_type, const struct multipart_sink *sink, struct error *err);
/* After a failure, only destroy. */
MUST_USE bool multipart_feed(struct multipart *form, const void *data, size_t size, struct error *err);
/* Fails if the form is cut off or has no part. */
MUST_USE bool multipart_finish(const struct multipart *form, struct error *err);
void multipart_destroy(struct multipart *form); /* Accepts NULL. */
