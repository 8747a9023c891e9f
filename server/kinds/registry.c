/* The list of job kinds. docs/adding-a-job-kind.md tells what else a new one needs. */
#include "kinds/kind.h"

#define KINDS(X)                                                                                                       \
    X(search_kind)                                                                                                     \
    X(align_kind)                                                                                                      \
    X(match_kind)                                                                                                      \
    X(pcr_kind)                                                                                                        \
    X(gapmis_kind)                                                                                                     \
    X(nbody_kind)                                                                                                      \
    X(vector_add_kind)

#define DECLARATION(name) extern const struct job_kind name;
KINDS(DECLARATION)

const struct job_kind *const *kinds_all(void)
{
#define ADDRESS(name) &(name),
    static const struct job_kind *const kinds[] = { KINDS(ADDRESS) NULL };

    return kinds;
}
