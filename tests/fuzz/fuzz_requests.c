/* JSON bodies as /v1/jobs takes them, through to each kind's parse() and plan(). */
#include "api/http/json_body.h"
#include "base/fields.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/tasks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct limits limits = fuzzing_limits();
    struct json_allowance allowance = { .limits = &limits, .claim = &(struct memory_claim){ 0 } };
    struct error err = { 0 };
    struct request request = { .fields = json_read_bounded(data, size, "the body", &allowance, &err) };
    const char *name = json_string_value(field_get(request.fields, "kind"));
    const struct job_kind *kind = name ? kind_find(name) : NULL;

    if (!request.fields)
        require_clear_refusal(&err);
    if (kind) {
        json_object_del(request.fields, "kind");
        try_request(kind, &request);
    }
    request_clear(&request);
    return 0;
}
