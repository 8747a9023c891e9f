#include "cli/alignctl/resources.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text_out.h"
#include "cli/output.h"

#define JSON_STYLE (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static const char *const dataset_columns[] = { "name", "type", "sequences", "letters", "sha256", NULL };
static const char *const job_columns[] = { "id", "kind", "state", "progress", "created", "finished", "error", NULL };
static const char *const device_columns[] = {
    "index", "name", "type", "compute_units", "memory_bytes", "health", NULL
};

static void write_json(struct bytes *out, const json_t *value, size_t flags)
{
    char *text = json_dumps(value, JSON_STYLE | flags);

    bytes_append_text(out, text ? text : "");
    out->failed |= !text;
    free(text);
}

static void write_cell(struct bytes *out, const json_t *value)
{
    if (json_is_object(value)) /* A job's error. */
        value = json_object_get(value, "detail");
    if (json_is_string(value))
        tsv_write_cell(out, json_string_value(value), json_string_length(value));
    else if (value && !json_is_null(value))
        write_json(out, value, JSON_COMPACT);
}

static void write_row(struct bytes *out, const json_t *item, const char *const *columns)
{
    for (; *columns; columns++) {
        write_cell(out, json_object_get(item, *columns));
        bytes_append_byte(out, columns[1] ? '\t' : '\n');
    }
}

/* `items` is one object or an array of them. */
static enum outcome print_items(const struct invocation *invocation, const json_t *items, const char *const *columns)
{
    struct bytes out = { 0 };
    enum outcome outcome;

    if (invocation_switch(invocation, "json")) {
        write_json(&out, items, JSON_INDENT(2));
        bytes_append_byte(&out, '\n');
    } else {
        for (const char *const *column = columns; *column; column++)
            bytes_printf(&out, "%s%c", *column, column[1] ? '\t' : '\n');
        if (json_is_object(items))
            write_row(&out, items, columns);
        for (size_t i = 0; i < json_array_size(items); i++)
            write_row(&out, json_array_get(items, i), columns);
    }
    outcome = out.failed ? fail_no_memory() : write_output(out.data, out.size);
    bytes_free(&out);
    return outcome;
}

static enum outcome print_reply(struct connection *connection, const struct invocation *invocation,
                                const struct call *call, const char *const *columns)
{
    json_t *reply = NULL;
    enum outcome outcome = connection_call(connection, call, &reply);

    report_warnings(reply);
    if (outcome == OUTCOME_OK)
        outcome = print_items(invocation, reply, columns);
    json_decref(reply);
    return outcome;
}

/* Prints all the pages of a collection as one list. */
static enum outcome print_collection(struct connection *connection, const struct invocation *invocation,
                                     const char *collection, const char *const *columns)
{
    struct call call = { .collection = collection, .parameters = { { .name = "cursor" } } };
    json_t *items = json_array(), *page = NULL;
    enum outcome outcome;

    do {
        json_t *previous = page; /* It holds the cursor. */

        page = NULL;
        outcome = connection_call(connection, &call, &page);
        json_decref(previous);
        json_array_extend(items, json_object_get(page, collection));
        call.parameters[0].value = json_string_value(json_object_get(page, "next"));
    } while (call.parameters[0].value);
    if (outcome == OUTCOME_OK)
        outcome = print_items(invocation, items, columns);
    json_decref(page);
    json_decref(items);
    return outcome;
}

/* "@name" is how the other commands spell a dataset, so it is accepted here too. */
static const char *bare_name(const char *operand)
{
    return operand + (operand[0] == '@');
}

/* Makes the call for each operand. As with rm, a name that is wrong does not stop the rest. */
static enum outcome call_for_each(struct connection *connection, const struct invocation *invocation, struct call call)
{
    enum outcome worst = OUTCOME_OK;

    for (size_t i = 0; i < invocation->operand_count && worst <= OUTCOME_BAD_INPUT; i++) {
        enum outcome outcome;

        call.item = bare_name(invocation->operands[i]);
        outcome = connection_call(connection, &call, NULL);
        worst = MAX(worst, outcome);
    }
    return worst;
}

enum outcome dataset_put(const struct invocation *invocation, void *connection)
{
    const bool replaces = !invocation_option(invocation, "replace") || invocation_switch(invocation, "replace");
    struct input input;
    const struct call call = { .method = "PUT",
                               .collection = "datasets",
                               .item = bare_name(invocation->operands[0]),
                               .parameters = { { "type", invocation_option(invocation, "type") },
                                               { "circular", invocation_option(invocation, "circular") },
                                               { "readers", invocation_option(invocation, "readers") } },
                               .header = replaces ? NULL : "If-None-Match: *",
                               .body = &input };
    enum outcome outcome = input_open(&input, invocation->operands[1]);

    if (outcome == OUTCOME_OK)
        outcome = print_reply(connection, invocation, &call, dataset_columns);
    input_close(&input);
    return outcome;
}

static enum outcome add_id(json_t *ids, const char *id, size_t length)
{
    return json_array_append_new(ids, json_stringn(id, length)) == 0
               ? OUTCOME_OK
               : fail(OUTCOME_BAD_INPUT, "id %zu is not text in UTF-8", json_array_size(ids) + 1);
}

static enum outcome add_listed_ids(json_t *ids, const char *path)
{
    struct input input;
    enum outcome outcome = input_open(&input, path);
    char *line = NULL;
    size_t capacity = 0;

    for (ssize_t size; !outcome && (size = getline(&line, &capacity, input.file)) >= 0;) {
        const char *id = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), *end = line + size;

        for (id += strspn(id, " \t"); end > id && isspace((unsigned char)end[-1]);)
            end--;
        if (end > id)
            outcome = add_id(ids, id, (size_t)(end - id));
    }
    if (!outcome && ferror(input.file))
        outcome = fail(OUTCOME_BAD_INPUT, "cannot read %s: %s", input.name, strerror(errno));
    free(line);
    input_close(&input);
    return outcome;
}

/* A list that turns out empty, as that of a search without hits does, fetches nothing. */
enum outcome dataset_get(const struct invocation *invocation, void *connection)
{
    const char *path = invocation_option(invocation, "ids");
    json_t *ids = path || invocation->operand_count > 1 ? json_array() : json_null();
    json_t *body = json_pack("{sosb}", "ids", ids, "skip_missing", invocation_switch(invocation, "skip_missing"));
    const struct call call = { .collection = "datasets",
                               .item = bare_name(invocation->operands[0]),
                               .action = "sequences",
                               .json = body,
                               .prints_reply = true };
    enum outcome outcome = body ? OUTCOME_OK : fail_no_memory();

    for (size_t i = 1; !outcome && i < invocation->operand_count; i++)
        outcome = add_id(ids, invocation->operands[i], strlen(invocation->operands[i]));
    if (!outcome && path)
        outcome = add_listed_ids(ids, path);
    if (!outcome)
        outcome = connection_call(connection, &call, NULL);
    json_decref(body);
    return outcome;
}

/* NULL if a name is not UTF-8. */
static json_t *readers_of(const char *list)
{
    json_t *names = strcmp(list, "all") == 0 ? json_string(list) : json_array();

    for (size_t length; json_is_array(names) && *(list += strspn(list, ",")); list += length) {
        length = strcspn(list, ",");
        if (json_array_append_new(names, json_stringn(list, length)) != 0) {
            json_decref(names);
            return NULL;
        }
    }
    return names;
}

enum outcome dataset_share(const struct invocation *invocation, void *connection)
{
    const char *list = invocation_option(invocation, "readers");
    json_t *body = list ? json_pack("{so}", "readers", readers_of(list)) : NULL;

    if (!body)
        return fail(OUTCOME_USAGE, "give --readers all, keys' names with commas between, or \"\" for the owner alone");
    const enum outcome outcome = call_for_each(
        connection, invocation, (struct call){ .method = "PATCH", .collection = "datasets", .json = body });
    json_decref(body);
    return outcome;
}

enum outcome dataset_list(const struct invocation *invocation, void *connection)
{
    return print_collection(connection, invocation, "datasets", dataset_columns);
}

enum outcome dataset_remove(const struct invocation *invocation, void *connection)
{
    return call_for_each(connection, invocation, (struct call){ .method = "DELETE", .collection = "datasets" });
}

enum outcome job_list(const struct invocation *invocation, void *connection)
{
    return print_collection(connection, invocation, "jobs", job_columns);
}

enum outcome job_get(const struct invocation *invocation, void *connection)
{
    const struct call call = { .collection = "jobs", .item = invocation->operands[0] };

    return print_reply(connection, invocation, &call, job_columns);
}

enum outcome job_cancel(const struct invocation *invocation, void *connection)
{
    const struct call call = { .method = "POST", .collection = "jobs", .action = "cancel" };

    return call_for_each(connection, invocation, call);
}

enum outcome job_remove(const struct invocation *invocation, void *connection)
{
    return call_for_each(connection, invocation, (struct call){ .method = "DELETE", .collection = "jobs" });
}

enum outcome device_list(const struct invocation *invocation, void *connection)
{
    return print_collection(connection, invocation, "devices", device_columns);
}
