#include "api/blast/view.h"

/* As at NCBI, ALIGNMENTS and DESCRIPTIONS shorten the text report alone. */
bool blast_read_view(struct parameters *parameters, struct blast_view *view, struct error *err)
{
    static const char *const objects[] = { "alignment", "searchinfo", NULL };
    static const char *const types[] = { "text", "xml", "tabular", NULL };
    static const char *const layouts[] = { "pairwise", "tabular", NULL };
    static const enum result_format formats[] = { FORMAT_BLAST_TEXT, FORMAT_BLAST_XML, FORMAT_TSV };
    struct target_limits limits = { true, UINT32_MAX, UINT32_MAX };
    int object = 0, type = 0, is_tabular = 0;

    if (!parameter_choice(parameters, "FORMAT_OBJECT", objects, &object, err) ||
        !parameter_choice(parameters, "FORMAT_TYPE", types, &type, err) ||
        !parameter_choice(parameters, "ALIGNMENT_VIEW", layouts, &is_tabular, err) ||
        !parameter_count(parameters, "DESCRIPTIONS", &limits.descriptions, err) ||
        !parameter_count(parameters, "ALIGNMENTS", &limits.alignments, err))
        return false;
    view->is_status_only = object == 1;
    view->format = formats[type] == FORMAT_BLAST_TEXT && is_tabular ? FORMAT_TSV : formats[type];
    view->limits = limits;
    return true;
}
