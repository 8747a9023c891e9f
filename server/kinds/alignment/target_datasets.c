#include "kinds/alignment/target_datasets.h"

#include <stdlib.h>

#include "seq/concatenation.h"

static bool check_parts(const struct target_datasets *datasets, const struct sequence_set *const *parts,
                        struct error *err)
{
    static const char *const types[] = { [SEQUENCE_DNA] = "DNA", [SEQUENCE_PROTEIN] = "protein" };

    for (size_t i = 0; i < datasets->count; i++) {
        const char *name = datasets->list[i].name;

        if (!parts[i] || parts[i]->type == SEQUENCE_TEXT)
            return error_at(err, ERROR_INVALID, "/target/datasets", "%s is not a stored dataset of sequences", name);
        if (parts[i]->type != parts[0]->type)
            return error_at(err, ERROR_INVALID, "/target/datasets", "%s is %s, but %s is %s; search them apart",
                            datasets->list[0].name, types[parts[0]->type], name, types[parts[i]->type]);
    }
    return datasets->count || error_at(err, ERROR_INVALID, "/target/datasets", "datasets names no dataset");
}

struct sequence_set *target_datasets_read(struct target_datasets *datasets, const struct request *request,
                                          struct error *err)
{
    const struct sequence_set *parts[MOST_TARGET_DATASETS];
    uint64_t records = 0;

    datasets->names = json_incref((json_t *)request_target_datasets(request));
    datasets->count = MIN(json_array_size(datasets->names), MOST_TARGET_DATASETS);
    if (!(datasets->list = allocate(datasets->count, sizeof *datasets->list, err)))
        return NULL;
    for (size_t i = 0; i < datasets->count; i++) {
        const char *name = json_string_value(json_array_get(datasets->names, i));

        parts[i] = request_attachment(request, request_part_name(request, "target", i));
        datasets->list[i] = (struct report_dataset){ name ? name : "an item", records };
        records += parts[i] ? parts[i]->count : 0;
    }
    if (!check_parts(datasets, parts, err))
        return NULL;
    datasets->first = sequence_set_retain(parts[0]);

    const struct sequence_set *whole = datasets->count == 1 ? parts[0] : concatenation_of(parts, datasets->count, err);
    if (!whole)
        error_fill(err, err->code, "/target/datasets", "the datasets cannot be searched as one: %s", err->message);
    return whole ? sequence_set_retain(whole) : NULL;
}

bool target_datasets_note_one(struct target_datasets *datasets, const struct request *request, struct error *err)
{
    json_t *name = json_object_get(json_object_get(request->origins, "target"), "dataset");

    if (datasets->count || !json_is_string(name))
        return true;
    if (!(datasets->list = allocate(1, sizeof *datasets->list, err)))
        return false;
    datasets->names = json_incref(name);
    datasets->list[datasets->count++].name = json_string_value(name);
    return true;
}

void target_datasets_clear(struct target_datasets *datasets)
{
    free(datasets->list);
    json_decref(datasets->names);
    sequence_set_release(datasets->first);
    *datasets = (struct target_datasets){ 0 };
}
