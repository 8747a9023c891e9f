#include "server/cli/alignctl/command_line.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>

#include "server/cli/alignctl/catalogue.h"
#include "server/cli/alignctl/jobs.h"

#define DEFAULT_URL "http://127.0.0.1:8080"
#define DEFAULT_RETRIES 30
#define FIRST_OPTION_CODE 256 /* Past every short option's letter. */

enum option_group {
    ALIGN = 1 << 0,
    SEARCH = 1 << 1,
    GAPMIS = 1 << 2,
    MATCH = 1 << 3,
    NBODY = 1 << 4,
    SUBMIT = 1 << 5,
    RESULT = 1 << 6,
    LISTING = 1 << 7,
    PUT = 1 << 8,
    EVERY = 1 << 9,
    SCORED = ALIGN | SEARCH | GAPMIS,
    JOB = SUBMIT | RESULT,
};

/* clang-format off */
static const struct command commands[] = {
    { "search", NULL, "QUERY TARGET", 2, 2, SEARCH | JOB, job_submit,
      "Find each query's best hits among the targets", { "query", "target" } },
    { "align", NULL, "QUERY TARGET", 2, 2, ALIGN | JOB, job_submit,
      "Align each query with each target", { "query", "target" } },
    { "gapmis", NULL, "QUERY TARGET", 2, 2, GAPMIS | JOB, job_submit,
      "Align from the first letter, with one gap at most", { "query", "target" } },
    { "match", NULL, "[PATTERNS] TARGET", 1, 2, MATCH | JOB, job_submit,
      "Count and locate patterns", { "patterns", "target" } },
    { "nbody", NULL, "BODIES", 1, 1, NBODY | JOB, job_submit,
      "Move a JSON array of bodies under gravity", { "bodies" } },
    { "vector-add", NULL, "A B", 2, 2, JOB, job_submit, "Add two JSON arrays of integers", { "a", "b" } },
    { "dataset", "put", "NAME FILE", 2, 2, PUT | LISTING, dataset_put, "Store a file as @NAME", { 0 } },
    { "dataset", "list", "", 0, 0, LISTING, dataset_list, "List the stored datasets", { 0 } },
    { "dataset", "rm", "NAME...", 1, INT_MAX, 0, dataset_remove, "Delete datasets", { 0 } },
    { "job", "list", "", 0, 0, LISTING, job_list, "List the stored jobs", { 0 } },
    { "job", "get", "ID", 1, 1, LISTING, job_get, "Show a job's state", { 0 } },
    { "job", "result", "ID", 1, 1, RESULT, job_result, "Wait for a job and print its result", { 0 } },
    { "job", "cancel", "ID...", 1, INT_MAX, 0, job_cancel, "Stop jobs", { 0 } },
    { "job", "rm", "ID...", 1, INT_MAX, 0, job_remove, "Stop jobs and delete them", { 0 } },
    { "devices", NULL, "", 0, 0, LISTING, device_list, "List the server's devices", { 0 } },
};
/* clang-format on */

enum option_role {
    SET_FIELD, /* The field of the same name; true if the option takes no value. */
    SET_MATRIX_FILE,
    ADD_PATTERN,
    SET_TEXT,
    SET_TYPE,
    SET_FORMAT,
    SET_DETACH,
    SET_KEEP,
    SET_URL,
    SET_CA_FILE,
    SET_RETRIES,
    SET_QUIET,
    SHOW_HELP,
    SHOW_VERSION,
};

static const struct option_spec {
    const char *name, *value;
    unsigned groups;
    enum option_role role;
    const char *help;
} options[] = {
    { "mode", "MODE", ALIGN | SEARCH, SET_FIELD, "local (default), global, semiglobal or overlap" },
    { "free-ends", "LIST", ALIGN | SEARCH, SET_FIELD, "Any of query_start,query_end,target_start,target_end" },
    { "pairing", "HOW", ALIGN | GAPMIS, SET_FIELD, "all (default) or zip; for gapmis also best" },
    { "strand", "WHICH", ALIGN | SEARCH | MATCH, SET_FIELD, "forward or both" },
    { "top", "N", SEARCH, SET_FIELD, "Hits for each query (10)" },
    { "min-score", "S", SEARCH, SET_FIELD, "Leave out hits that score less" },
    { "max-evalue", "E", SEARCH, SET_FIELD, "Leave out hits with a larger E-value" },
    { "hits-per-target", "N", SEARCH, SET_FIELD, "Hits within one target (1)" },
    { "max-gap", "N", GAPMIS, SET_FIELD, "The longest gap (10)" },
    { "preset", "NAME", SCORED, SET_FIELD, "Scoring: blast, emboss or ssearch" },
    { "matrix", "NAME", SCORED, SET_FIELD, "BLOSUM45/50/62/80/90, PAM30/70/250 or EDNAFULL" },
    { "matrix-file", "FILE", SCORED, SET_MATRIX_FILE, "A matrix in NCBI layout" },
    { "match", "S", SCORED, SET_FIELD, "The score of two equal letters" },
    { "mismatch", "S", SCORED, SET_FIELD, "The score of two others; negative or zero" },
    { "gap-open", "COST", SCORED, SET_FIELD, "The cost of a gap's first letter" },
    { "gap-extend", "COST", SCORED, SET_FIELD, "The cost of each further letter" },
    { "alphabet", "NAME", SCORED | MATCH, SET_FIELD, "auto (default), dna or protein" },
    { "detail", "LEVEL", SCORED, SET_FIELD, "score, cigar (default) or full" },
    { "pattern", "LETTERS", MATCH, ADD_PATTERN, "Instead of PATTERNS; may be repeated" },
    { "text", NULL, MATCH, SET_TEXT, "TARGET is raw bytes, not sequences" },
    { "max-mismatches", "N", MATCH, SET_FIELD, "Letters that may differ (0)" },
    { "max-positions", "N", MATCH, SET_FIELD, "Positions for each pattern (0: counts only)" },
    { "ignore-case", NULL, MATCH, SET_FIELD, "With --text: ASCII letters match in either case" },
    { "algorithm", "NAME", MATCH, SET_FIELD, "auto (default), quick-search or set-horspool" },
    { "dt", "TIME", NBODY, SET_FIELD, "The length of a step" },
    { "steps", "N", NBODY, SET_FIELD, "The number of steps" },
    { "softening", "LENGTH", NBODY, SET_FIELD, "Plummer softening (0)" },
    { "integrator", "NAME", NBODY, SET_FIELD, "leapfrog (default) or single-step" },
    { "precision", "NAME", NBODY, SET_FIELD, "double (default) or single" },
    { "sample-every", "N", NBODY, SET_FIELD, "Steps between samples of the trajectory (0: none)" },
    { "type", "TYPE", PUT, SET_TYPE, "dna, protein or text; the first two are detected" },
    { "format", "FORMAT", RESULT, SET_FORMAT, "tsv (default), json, sam, pair or bed" },
    { "json", NULL, RESULT | LISTING, SET_FORMAT, "Print JSON" },
    { "detach", NULL, SUBMIT, SET_DETACH, "Print the job's id and leave it running" },
    { "keep", NULL, SUBMIT, SET_KEEP, "Leave the finished job on the server" },
    { "url", "URL", EVERY, SET_URL, "The server (ALIGND_URL, else " DEFAULT_URL ")" },
    { "ca-file", "FILE", EVERY, SET_CA_FILE, "Certificates to trust (ALIGND_CA_FILE)" },
    { "retries", "N", EVERY, SET_RETRIES, "Further tries while the server is busy (30)" },
    { "quiet", NULL, EVERY, SET_QUIET, "No progress bar and no warnings" },
    { "help", NULL, EVERY, SHOW_HELP, "This text; after a command, its options" },
    { "version", NULL, EVERY, SHOW_VERSION, "The version" },
};

static void print_entry(const char *prefix, const char *first, const char *second, const char *third, const char *help)
{
    int width = printf("  %s%s", prefix, first);

    width += second ? printf(" %s", second) : 0;
    width += third ? printf(" %s", third) : 0;
    printf("%*s%s\n", MAX(1, 28 - width), "", help);
}

/* Of `command`, or of the program if that is NULL. */
static void print_help(const struct command *command)
{
    puts(command ? "Usage: alignctl [OPTIONS]" : "Usage: alignctl COMMAND [OPTIONS]\n\nCommands:");
    for (const struct command *c = commands; c < commands + COUNT_OF(commands); c++)
        if (!command || c == command)
            print_entry("", c->noun, c->verb, c->operands, c->summary);
    if (!command || command->input_fields[0])
        puts("\nAn input is a file (sequences may be gzipped), - for standard input, or @NAME for a stored dataset.");
    puts("\nOptions:");
    for (const struct option_spec *o = options; o < options + COUNT_OF(options); o++)
        if (o->groups & (EVERY | (command ? command->option_groups : 0)))
            print_entry("--", o->name, o->value, NULL, o->help);
    puts("\nThe API key, if the server wants one, comes from ALIGND_API_KEY.");
}

static void add_setting(struct invocation *invocation, const char *name, const char *value, bool is_path)
{
    struct setting setting = { .value = value, .is_path = is_path };

    for (size_t i = 0; name[i]; i++)
        setting.field[i] = name[i] == '-' ? '_' : name[i];
    /* The last of two wins, as in other programs; the server would refuse both. */
    for (size_t i = 0; i < BYTES_COUNT(&invocation->settings, struct setting); i++) {
        struct setting *earlier = BYTES_ITEMS(&invocation->settings, struct setting) + i;

        if (strcmp(earlier->field, setting.field) == 0) {
            *earlier = setting;
            return;
        }
    }
    bytes_append(&invocation->settings, &setting, sizeof setting);
}

/* `value` is "" for an option that takes none. */
static enum outcome apply_option(struct invocation *invocation, const struct option_spec *option, const char *value)
{
    char *end;

    switch (option->role) {
    case SET_FIELD:
        add_setting(invocation, option->name, option->value ? value : "true", false);
        break;
    case SET_MATRIX_FILE:
        add_setting(invocation, "matrix", value, true);
        break;
    case ADD_PATTERN:
        if (!*value || strpbrk(value, "\r\n"))
            return fail(OUTCOME_USAGE, "--pattern takes one line that is not empty");
        bytes_printf(&invocation->patterns, "%s\n", value);
        break;
    case SET_TEXT:
        invocation->is_text = true;
        break;
    case SET_TYPE:
        invocation->dataset_type = value;
        break;
    case SET_FORMAT:
        invocation->format = option->value ? value : "json";
        break;
    case SET_DETACH:
        invocation->detaches = true;
        break;
    case SET_KEEP:
        invocation->keeps = true;
        break;
    case SET_URL:
        invocation->url = value;
        break;
    case SET_CA_FILE:
        invocation->ca_file = value;
        break;
    case SET_RETRIES:
        invocation->retries = strtol(value, &end, 10);
        if (end == value || *end || invocation->retries < 0)
            return fail(OUTCOME_USAGE, "--retries takes a whole number, 0 or more, not \"%s\"", value);
        break;
    case SET_QUIET:
        invocation->is_quiet = true;
        break;
    case SHOW_HELP:
    case SHOW_VERSION:
        break;
    }
    return OUTCOME_OK;
}

static enum outcome read_options(struct invocation *invocation, int count, char **arguments, bool *given)
{
    struct option table[COUNT_OF(options) + 1] = { 0 };
    enum outcome outcome = OUTCOME_OK;
    int code;

    for (size_t i = 0; i < COUNT_OF(options); i++)
        table[i] = (struct option){ options[i].name, options[i].value ? required_argument : no_argument, NULL,
                                    FIRST_OPTION_CODE + (int)i };
    while (outcome == OUTCOME_OK && (code = getopt_long(count, arguments, "h", table, NULL)) != -1) {
        if (code == '?')
            return fail(OUTCOME_USAGE, "see `alignctl COMMAND --help` for the options");
        for (size_t i = 0; i < COUNT_OF(options); i++) {
            if (code == 'h' ? options[i].role == SHOW_HELP : code == FIRST_OPTION_CODE + (int)i) {
                given[i] = true;
                outcome = apply_option(invocation, &options[i], optarg ? optarg : "");
            }
        }
    }
    invocation->operands = arguments + optind;
    invocation->operand_count = count - optind;
    return outcome;
}

/* Takes the command's words off the front of the operands. NULL if they name none. */
static const struct command *take_command(struct invocation *invocation)
{
    for (const struct command *c = commands; c < commands + COUNT_OF(commands); c++) {
        const int words = c->verb ? 2 : 1;

        if (invocation->operand_count >= words && strcmp(invocation->operands[0], c->noun) == 0 &&
            (!c->verb || strcmp(invocation->operands[1], c->verb) == 0)) {
            invocation->operands += words;
            invocation->operand_count -= words;
            return c;
        }
    }
    return NULL;
}

static enum outcome check_usage(const struct invocation *invocation, const struct command *command, const bool *given)
{
    const char *space = command->verb ? " " : "", *verb = command->verb ? command->verb : "";

    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (given[i] && !(options[i].groups & (command->option_groups | EVERY)))
            return fail(OUTCOME_USAGE, "--%s is not an option of `%s%s%s`", options[i].name, command->noun, space,
                        verb);
    if (invocation->operand_count < command->least_operands || invocation->operand_count > command->most_operands)
        return fail(OUTCOME_USAGE, "usage: alignctl %s%s%s %s", command->noun, space, verb, command->operands);
    if (command->option_groups & MATCH && (invocation->operand_count == 1) != (invocation->patterns.size > 0))
        return fail(OUTCOME_USAGE, "give either a file of patterns or --pattern, and then the target");
    return OUTCOME_OK;
}

static const char *environment(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

enum outcome invocation_parse(struct invocation *invocation, int count, char **arguments)
{
    bool given[COUNT_OF(options)] = { 0 };
    const struct command *command;
    enum outcome outcome;

    *invocation = (struct invocation){ .url = environment("ALIGND_URL", DEFAULT_URL),
                                       .ca_file = environment("ALIGND_CA_FILE", NULL),
                                       .api_key = environment("ALIGND_API_KEY", NULL),
                                       .format = "tsv",
                                       .retries = DEFAULT_RETRIES };
    if ((outcome = read_options(invocation, count, arguments, given)) != OUTCOME_OK)
        return outcome;
    command = take_command(invocation);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (given[i] && options[i].role == SHOW_HELP) {
            print_help(command);
            return OUTCOME_OK;
        }
        if (given[i] && options[i].role == SHOW_VERSION) {
            puts("alignctl " ALIGND_VERSION);
            return OUTCOME_OK;
        }
    }
    if (!command)
        return fail(OUTCOME_USAGE, "%s; `alignctl --help` lists them",
                    invocation->operand_count ? "there is no such command" : "give a command");
    bytes_text(&invocation->patterns);
    if (invocation->settings.failed || invocation->patterns.failed)
        return fail_no_memory();
    invocation->command = command;
    return check_usage(invocation, command, given);
}

void invocation_free(struct invocation *invocation)
{
    bytes_free(&invocation->settings);
    bytes_free(&invocation->patterns);
}
