/* Every matching kernel, in two builds for each family: -DGPU_FAMILY=0 or 1, and -DGENERAL=0 or 1. General passes take
 * edits, motifs and whole words, whose verification would slow the others. docs/match.md describes the methods. */
#if !defined(GPU_FAMILY) || !defined(GENERAL)
#error "GPU_FAMILY and GENERAL are required"
#endif

/* What decides whether a filter's candidate is a match. Both have verify_seed(). */
#if GENERAL
#include "match/verify_general.h"
#else
#include "match/verify_plain.h"
#endif

#if GPU_FAMILY
#include "match/gpu_filters.cl"
#else
#include "match/cpu_q_grams.cl"
#endif

#if GENERAL
#include "match/bit_vectors.cl"
#else
#if !GPU_FAMILY
#include "match/cpu_nibble_tables.cl"
#include "match/cpu_rare_bytes.cl"
#endif
#include "match/quick_search.cl"
#include "match/tries.cl"
#endif
