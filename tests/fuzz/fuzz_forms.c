/* The parts of a form, through to each kind's parse() and plan(). The input is KIND&NAME=VALUE&NAME=VALUE... */
#include "api/http/form.h"
#include "seqio/lines.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/tasks.h"

/* Takes the bytes before `separator` off `rest`, and the separator. */
static struct text_view take_until(struct text_view *rest, char separator)
{
    const uint8_t *end = memchr(rest->data, separator, rest->size);
    const struct text_view taken = { rest->data, end ? (size_t)(end - rest->data) : rest->size };

    *rest = span_after(*rest, taken.size + (end != NULL));
    return taken;
}

static void take_name(struct text_view *rest, char separator, char name[FORM_NAME_BYTES])
{
    const struct text_view taken = take_until(rest, separator);
    const size_t size = MIN(taken.size, FORM_NAME_BYTES - 1);

    memcpy(name, taken.data, size);
    name[size] = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct limits limits = fuzzing_limits();
    struct text_view rest = { data, size };
    struct memory_claim claim = { 0 };
    struct request request = { 0 };
    struct form form = { 0 };
    struct error err = { 0 };
    char name[FORM_NAME_BYTES];
    bool ok = true;

    take_name(&rest, '&', name);
    const struct job_kind *kind = kind_find(name);
    if (!kind)
        return 0;
    while (ok && rest.size) {
        struct text_view part = take_until(&rest, '&');

        take_name(&part, '=', name);
        ok = form_begin_field(&form, name, size % 2 ? name : "", &claim, &err) &&
             form_append(&form, part.data, part.size, &claim, &err);
    }
    if (ok && form_convert(&form, kind, &limits, &claim, &request, &err))
        try_request(kind, &request);
    else
        require_clear_refusal(&err);
    request_clear(&request);
    form_clear(&form);
    return 0;
}
