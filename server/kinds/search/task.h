/* The search kind: a request's fields as the parameters of search/pipeline.h. */
#pragma once

#include "kinds/alignment/options.h"
#include "report/report.h"
#include "search/pipeline.h"

struct search_task {
    struct task base;
    struct alignment_inputs inputs;
    struct alignment_options options;
    struct msa alignment; /* Without columns unless the request has query_alignment. */
    struct search search;
    unsigned default_limits;      /* Each enum limit that the request did not set. */
    uint64_t most_top, most_rows; /* The server's limits for one query, and for the whole result. */
    uint64_t most_cells;          /* Its max_cells, if only skipping can keep the job within that. */
    size_t *first_queries;        /* Of a joint task: where each member's queries begin, and the last one's end. */
};

/* parse.c */
struct task *search_parse(const struct request *request, const struct limits *limits, struct error *err);
/* Prepares the search of the task's inputs, and adds what it costs and holds to the task. */
MUST_USE bool search_task_prepare(struct search_task *task, const struct search_parameters *parameters,
                                  struct error *err);
void search_destroy(struct task *base);

/* profile_fields.c */
/* Fills the task's `alignment` and its one query, if the request has query_alignment. */
MUST_USE bool search_parse_alignment(struct search_task *task, const struct request *request,
                                     const struct limits *limits, struct error *err);
/* Sets the default gap cost of a protein profile, unless the request chooses any of its scoring. */
void search_adjust_gaps(struct search_task *task, const json_t *fields);
/* Needs the parameters' mode, translation and `has_evalues`. Sets `*profile_scale` if there will be profiles. */
MUST_USE bool search_parse_rounds(struct search_task *task, const json_t *fields, const char *no_evalues_reason,
                                  struct search_parameters *parameters, int32_t *profile_scale, struct error *err);

/* render.c */
void search_report(const struct task *base, const void *state, struct report *report);
void search_warn(const struct task *base, const void *state, enum result_format format, struct warnings *warnings);

/* join.c */
bool search_can_join(const struct task *first, const struct task *second);
struct task *search_join(const struct task *const *tasks, size_t count, struct error *err);
bool search_split(const struct task *base, const void *joint_state, size_t member, void *state, struct error *err);
