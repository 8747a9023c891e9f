#include "api/http/tenants.h"

#include <stdlib.h>

struct tenant *tenants_find(const struct tenants *tenants, const char *name)
{
    for (size_t i = 0; i < tenants->count; i++)
        if (strcmp(tenants->all[i].name, name) == 0)
            return &tenants->all[i];
    return NULL;
}

bool tenants_load(struct tenants *tenants, const struct access *access, struct error *err)
{
    if (!(tenants->all = allocate(1 + access_key_count(access), sizeof *tenants->all, err)))
        return false;
    tenants->all[tenants->count++].name = "";
    for (size_t i = 0; i < access_key_count(access); i++)
        if (!tenants_find(tenants, access_key_name(access, i)))
            tenants->all[tenants->count++].name = access_key_name(access, i);
    return true;
}

bool tenants_join_scheduler(struct tenants *tenants, struct scheduler *scheduler, struct error *err)
{
    for (size_t i = 0; i < tenants->count; i++)
        if (!(tenants->all[i].bodies.share = scheduler_memory(scheduler, tenants->all[i].name, err)))
            return false;
    return true;
}

void tenants_clear(struct tenants *tenants)
{
    free(tenants->all);
}
