#include "api/blast/put.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* NCBI's defaults. */
#define DEFAULT_EXPECT 10
#define DEFAULT_HITLIST_SIZE 100

enum program { BLASTP, BLASTN, BLASTX, TBLASTN, TBLASTX, MEGABLAST };

static const char *const program_names[] = { "blastp", "blastn", "blastx", "tblastn", "tblastx", "megablast", NULL };
static const char *const translated_sides[] = { "none", "none", "query", "target", "both", "none" };

struct search {
    struct exchange *exchange;
    struct parameters *parameters;
    enum program program;
    json_t *fields;
};

/* Takes over `value`. */
static bool set(const struct search *search, const char *field, json_t *value, struct error *err)
{
    return json_object_set_new(search->fields, field, value) == 0 || error_no_memory(err);
}

static bool require(const struct search *search, const char *name, struct error *err)
{
    return parameter_take(search->parameters, name) || error_set(err, ERROR_INVALID, "%s is missing", name);
}

static bool read_program(struct search *search, struct error *err)
{
    const char *service = json_string_value(json_object_get(search->parameters->given, "SERVICE"));
    bool is_megablast = service && strcasecmp(service, "megablast") == 0;
    int program = 0;

    if (is_megablast)
        parameter_take(search->parameters, "SERVICE");
    if (!require(search, "PROGRAM", err) ||
        !parameter_choice(search->parameters, "PROGRAM", program_names, &program, err) ||
        !parameter_switch(search->parameters, "MEGABLAST", &is_megablast, err))
        return false;
    if (is_megablast && program != BLASTN && program != MEGABLAST)
        return error_set(err, ERROR_INVALID, "MEGABLAST goes with PROGRAM=blastn");
    search->program = is_megablast ? MEGABLAST : (enum program)program;
    return set(search, "translate", json_string(translated_sides[program]), err);
}

static bool read_limits(const struct search *search, struct error *err)
{
    double expect = DEFAULT_EXPECT, identity = 0;
    uint32_t targets = DEFAULT_HITLIST_SIZE;

    return parameter_number(search->parameters, "EXPECT", &expect, err) &&
           parameter_count(search->parameters, "HITLIST_SIZE", &targets, err) &&
           parameter_number(search->parameters, "PERC_IDENT", &identity, err) &&
           set(search, "max_evalue", json_real(expect), err) &&
           set(search, "max_targets", json_integer(targets), err) &&
           (identity == 0 || set(search, "min_identity", json_real(identity), err));
}

/* BLAST charges its opening cost on top of a gap's first letter, where gap_open includes that letter. Its "0 0" stands
 * for `linear_cost` a letter, which only DNA has. */
static bool read_gap_costs(const struct search *search, const char *default_costs, double linear_cost,
                           struct error *err)
{
    const char *given = parameter_take(search->parameters, "GAPCOSTS"), *text = given ? given : default_costs;
    char *middle, *end;
    const double open = strtod(text, &middle);
    const char *second = middle + (*middle == ',');
    double extend = strtod(second, &end);

    if (middle == text || end == second || *end || !isfinite(open + extend) || open < 0 || extend < 0)
        return parameter_refuse(search->parameters, "GAPCOSTS", "it must be two costs, such as \"11 1\"", err);
    if (open == 0 && extend == 0)
        extend = linear_cost;
    return set(search, "gap_open", json_real(open + extend), err) && set(search, "gap_extend", json_real(extend), err);
}

static bool read_dna_scoring(const struct search *search, struct error *err)
{
    const bool is_megablast = search->program == MEGABLAST;
    double reward = is_megablast ? 1 : 2, penalty = is_megablast ? -2 : -3;

    return parameter_number(search->parameters, "NUCL_REWARD", &reward, err) &&
           parameter_number(search->parameters, "NUCL_PENALTY", &penalty, err) &&
           set(search, "match", json_real(reward), err) && set(search, "mismatch", json_real(penalty), err) &&
           read_gap_costs(search, is_megablast ? "0 0" : "5 2", reward / 2 - penalty, err);
}

static bool read_protein_scoring(const struct search *search, struct error *err)
{
    static const char *const matrices[] = { "BLOSUM62", "BLOSUM45", "BLOSUM50", "BLOSUM80", "BLOSUM90",
                                            "PAM30",    "PAM70",    "PAM250",   NULL };
    static const char *const usual_costs[] = { "11 1", "14 2", "13 2", "10 1", "10 1", "9 1", "10 1", "14 2" };
    int matrix = 0;

    if (!parameter_choice(search->parameters, "MATRIX_NAME", matrices, &matrix, err))
        return false;
    /* The BLOSUM80 of EMBOSS and Biopython is on another scale. */
    const char *name = strcmp(matrices[matrix], "BLOSUM80") == 0 ? "NCBI-BLOSUM80" : matrices[matrix];
    return set(search, "matrix", json_string(name), err) && read_gap_costs(search, usual_costs[matrix], 0, err);
}

/* alignd keeps low-complexity sequence from making hits by correcting their scores, not by masking letters. "m" alone
 * would mask only the seeds, of which there are none. */
static bool read_composition(const struct search *search, struct error *err)
{
    static const char *const filters[] = { "F",  "none", "no",   "off", "false", "m",    "L",
                                           "mL", "Lm",   "L;m;", "T",   "on",    "true", NULL };
    static const char *const statistics[] = { "0", "F", "no",  "off", "false", "1", "2",
                                              "3", "T", "yes", "on",  "true",  NULL };
    enum { FIRST_FILTER_ON = 6, FIRST_STATISTICS_ON = 5 };
    int filter = 0, corrects = FIRST_STATISTICS_ON;

    return parameter_choice(search->parameters, "FILTER", filters, &filter, err) &&
           parameter_choice(search->parameters, "COMPOSITION_BASED_STATISTICS", statistics, &corrects, err) &&
           set(search, "composition", json_boolean(filter >= FIRST_FILTER_ON || corrects >= FIRST_STATISTICS_ON), err);
}

/* As at NCBI, the code of a side that is not translated has no effect. */
static bool read_genetic_code(const struct search *search, struct error *err)
{
    uint32_t query_code = 1, target_code = 1;

    if (!parameter_count(search->parameters, "GENETIC_CODE", &query_code, err) ||
        !parameter_count(search->parameters, "DB_GENETIC_CODE", &target_code, err))
        return false;
    if (search->program == TBLASTX && query_code != target_code)
        return error_set(err, ERROR_INVALID, "tblastx needs the same GENETIC_CODE and DB_GENETIC_CODE here");
    return (search->program != BLASTX && search->program != TBLASTN && search->program != TBLASTX) ||
           set(search, "genetic_code", json_integer(search->program == BLASTX ? query_code : target_code), err);
}

static bool read_databases(const struct search *search, struct error *err)
{
    const char *text = parameter_take(search->parameters, "DATABASE");
    json_t *names = json_array();

    if (!set(search, "target", json_pack("{so}", "datasets", names), err))
        return false;
    for (size_t length; *(text += strspn(text, " ,")); text += length) {
        length = strcspn(text, " ,");
        if (json_array_size(names) == MOST_TARGET_DATASETS)
            return error_set(err, ERROR_INVALID, "DATABASE names more than %d datasets", MOST_TARGET_DATASETS);
        if (json_array_append_new(names, json_stringn(text, length)) != 0)
            return error_no_memory(err);
    }
    return true;
}

static struct sequence_set *open_database(void *context, const char *name, struct error *err)
{
    const struct search *search = context;
    const bool wants_protein = search->program == BLASTP || search->program == BLASTX;
    struct sequence_set *set = exchange_open_dataset(search->exchange, name, err);

    if (!set || set->type == (wants_protein ? SEQUENCE_PROTEIN : SEQUENCE_DNA))
        return set;
    error_fill(err, ERROR_INVALID, "", "%s needs a DATABASE of %s, and \"%s\" is not one",
               program_names[search->program], wants_protein ? "protein" : "DNA", name);
    sequence_set_release(set);
    return NULL;
}

bool blast_read_search(struct exchange *exchange, struct parameters *parameters, struct request *request,
                       struct error *err)
{
    struct search search = { .exchange = exchange,
                             .parameters = parameters,
                             .fields = request->fields = json_object() };

    if (!read_program(&search, err) || !require(&search, "DATABASE", err) || !require(&search, "QUERY", err))
        return false;
    const bool scores_dna = search.program == BLASTN || search.program == MEGABLAST;
    return set(&search, "query", json_incref(json_object_get(parameters->given, "QUERY")), err) &&
           (scores_dna ? read_dna_scoring : read_protein_scoring)(&search, err) && read_limits(&search, err) &&
           read_composition(&search, err) && read_genetic_code(&search, err) && read_databases(&search, err) &&
           parameters_check_taken(parameters, err) &&
           request_attach_datasets(request, kind_find("search")->fields, open_database, &search, err);
}
