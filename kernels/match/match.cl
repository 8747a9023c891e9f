/* Every matching kernel, in one build for each family: -DGPU_FAMILY=0 or 1. docs/match.md describes the methods. */
#ifndef GPU_FAMILY
#error "GPU_FAMILY is required"
#endif

#include "match/scan.h"

#if GPU_FAMILY
#include "match/gpu_filters.cl"
#else
#include "match/cpu_nibble_tables.cl"
#include "match/cpu_q_grams.cl"
#include "match/cpu_rare_bytes.cl"
#endif
#include "match/quick_search.cl"
#include "match/tries.cl"
