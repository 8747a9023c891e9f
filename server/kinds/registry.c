/* The list of job kinds. Adding a kind takes its own files and one line here. */
#include "kinds/kind.h"

#define KINDS(X)                                                                                                       \
    X(search_kind)                                                                                                     \
    X(align_kind)                                                                                                      \
    X(match_kind)                                                                                                      \
    X(gapmis_kind)                                                                                                     \
    X(nbody_kind)                                                                                                      \
    X(vector_add_kind)

#define DECLARE(name) extern const struct job_kind name __attribute__((weak));
KINDS(DECLARE)

static const struct job_kind *present[8];

__attribute__((constructor)) static void list_present_kinds(void)
{
    size_t count = 0;
#define ADD(name)                                                                                                      \
    if (&name)                                                                                                         \
        present[count++] = &name;
    KINDS(ADD)
}

const struct job_kind *const *kinds_all(void)
{
    return present;
}
