#include "cli/command_line.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/job_fields.h"
#include "kinds/field_reader.h"

#define NAME_BYTES 64
#define HELP_COLUMN 32
#define OPERAND_CODE 1
#define FIRST_OPTION_CODE 256 /* Past every short option's letter. */

static const struct field_spec informing_options[] = {
    { "help", FIELD_BOOLEAN, NULL, "This text; after a command, its options" },
    { "version", FIELD_BOOLEAN, NULL, "The version" },
    { 0 },
};

/* A command as the user types it. A row that runs jobs gives one for each kind. */
struct usage {
    const struct command *command;
    const struct job_kind *kind;
    char words[NAME_BYTES];
    struct operand_shape operands;
    const char *summary;
};

/* Fills the `index`th usage; false when there is none. */
static bool find_usage(const struct command_line *line, size_t index, struct usage *usage)
{
    for (const struct command *command = line->commands; command->words; command++) {
        *usage = (struct usage){ .command = command, .summary = command->summary };
        if (!command->runs_job && index-- == 0) {
            snprintf(usage->words, sizeof usage->words, "%s", command->words);
            usage->operands =
                (struct operand_shape){ .least = command->least_operands, .most = command->most_operands };
            snprintf(usage->operands.text, sizeof usage->operands.text, "%s", command->operands);
            return true;
        }
        for (const struct job_kind *const *kind = kinds_all(); command->runs_job && *kind; kind++) {
            if (index-- > 0)
                continue;
            snprintf(usage->words, sizeof usage->words, "%s%s%s", command->words, *command->words ? " " : "",
                     (*kind)->name);
            usage->kind = *kind;
            usage->summary = (*kind)->summary;
            usage->operands = job_operand_shape(*kind);
            return true;
        }
    }
    return false;
}

static void add_table(struct bytes *options, const struct field_spec *table)
{
    for (; table && table->name; table++)
        bytes_append(options, table, sizeof *table);
}

/* Either of `command` and `kind` may be NULL. */
static void add_options(struct bytes *options, const struct command_line *line, const struct command *command,
                        const struct job_kind *kind)
{
    if (kind)
        job_add_options(kind, options);
    for (size_t i = 0; command && i < MOST_OPTION_TABLES; i++)
        add_table(options, command->options[i]);
    add_table(options, line->options);
    add_table(options, informing_options);
}

static const char *with_dashes(char flag[NAME_BYTES], const char *prefix, const char *name)
{
    snprintf(flag, NAME_BYTES, "%s%s", prefix, name);
    for (char *underscore = flag; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return flag;
}

/* Help. */

static void print_entry(const char *term, const char *value, const char *help)
{
    const int width = printf("  %s%s%s", term, value && *value ? " " : "", value ? value : "");

    printf("%*s%s\n", MAX(2, HELP_COLUMN - width), "", help);
}

static void print_options(const struct command_line *line, const struct command *command, const struct job_kind *kind)
{
    struct bytes options = { 0 };
    char flag[NAME_BYTES];

    add_options(&options, line, command, kind);
    puts("\nOptions:");
    for (size_t i = 0; i < BYTES_COUNT(&options, struct field_spec); i++) {
        const struct field_spec *option = BYTES_ITEMS(&options, struct field_spec) + i;

        print_entry(with_dashes(flag, "--", option->name), option->value, option->help);
    }
    puts("\nDefaults are in brackets. A switch is turned off by --no-NAME or --NAME=false.");
    puts(line->closing_note);
    bytes_free(&options);
}

void command_line_list_commands(const struct command_line *line)
{
    struct usage usage;

    for (size_t i = 0; find_usage(line, i, &usage); i++)
        print_entry(usage.words, usage.operands.text, usage.summary);
}

/* After the words that start a row of jobs, as in `alignd run --help`, it has that row's options too. */
static void print_overview(const struct command_line *line, const struct invocation *invocation)
{
    const struct command *begun = NULL;

    for (const struct command *command = line->commands; command->words; command++)
        if (invocation->operand_count && strcmp(command->words, invocation->operands[0]) == 0)
            begun = command;
    printf("Usage: %s COMMAND [OPTIONS]\n\nCommands:\n", program_name);
    command_line_list_commands(line);
    printf("\n%s\n", line->input_note);
    print_options(line, begun, NULL);
}

static void print_usage(const struct command_line *line, const struct usage *usage)
{
    printf("Usage: %s %s %s%s[OPTIONS]\n\n%s.\n", program_name, usage->words, usage->operands.text,
           *usage->operands.text ? " " : "", usage->summary);
    if (usage->kind) {
        puts("\nInputs:");
        for (const struct field_spec *field = usage->kind->fields; field->name; field++)
            if (job_is_operand(usage->kind, field))
                print_entry(field->value, NULL, field->help);
        printf("\n%s\n", line->input_note);
    }
    print_options(line, usage->command, usage->kind);
}

/* Parsing. */

struct spelling {
    struct field_spec option;
    char flag[NAME_BYTES];
    bool is_negated;
};

struct parser {
    const struct command_line *line;
    struct invocation *invocation;
    struct usage usage;     /* Zeros until the command's words have come. */
    struct bytes spellings; /* Of struct spelling. */
    struct bytes table;     /* The same, for getopt_long(). */
    size_t own_spellings;   /* The first so many are the command's. */
};

static void add_spellings(struct parser *parser, const struct usage *usage)
{
    struct bytes options = { 0 };

    add_options(&options, parser->line, usage->command, usage->kind);
    for (size_t i = 0; i < BYTES_COUNT(&options, struct field_spec); i++) {
        struct spelling spelling = { .option = BYTES_ITEMS(&options, struct field_spec)[i] };

        with_dashes(spelling.flag, "", spelling.option.name);
        bytes_append(&parser->spellings, &spelling, sizeof spelling);
        with_dashes(spelling.flag, "no-", spelling.option.name);
        spelling.is_negated = true;
        if (!spelling.option.value)
            bytes_append(&parser->spellings, &spelling, sizeof spelling);
    }
    parser->spellings.failed |= options.failed;
    bytes_free(&options);
}

/* Every command's options are known, so that one that is out of place is called so. The first of a name counts. */
static bool build_table(struct parser *parser)
{
    struct usage other;

    parser->spellings.size = parser->table.size = 0;
    add_spellings(parser, &parser->usage);
    parser->own_spellings = BYTES_COUNT(&parser->spellings, struct spelling);
    for (size_t i = 0; find_usage(parser->line, i, &other); i++)
        add_spellings(parser, &other);
    for (size_t i = 0; i < BYTES_COUNT(&parser->spellings, struct spelling); i++) {
        const struct spelling *spelling = BYTES_ITEMS(&parser->spellings, struct spelling) + i;
        const int argument = spelling->is_negated ? no_argument : optional_argument;

        bytes_append(&parser->table, &(struct option){ spelling->flag, argument, NULL, FIRST_OPTION_CODE + (int)i },
                     sizeof(struct option));
    }
    bytes_append(&parser->table, &(struct option){ 0 }, sizeof(struct option));
    return !parser->spellings.failed && !parser->table.failed;
}

/* Once the operands so far spell a command, they are taken off and its options come first. */
static enum outcome add_operand(struct parser *parser, const char *operand)
{
    struct invocation *invocation = parser->invocation;
    char words[2 * NAME_BYTES];
    struct usage usage;

    invocation->operands[invocation->operand_count++] = operand;
    if (parser->usage.command || invocation->operand_count > 2)
        return OUTCOME_OK;
    snprintf(words, sizeof words, invocation->operand_count == 1 ? "%s" : "%s %s", invocation->operands[0], operand);
    for (size_t i = 0; find_usage(parser->line, i, &usage); i++) {
        if (strcmp(usage.words, words) == 0) {
            parser->usage = usage;
            invocation->operand_count = 0;
            return build_table(parser) ? OUTCOME_OK : fail_no_memory();
        }
    }
    return OUTCOME_OK;
}

static void give(struct invocation *invocation, const char *name, const char *value)
{
    invocation->options[invocation->option_count++] = (struct given_option){ name, value };
}

/* `next` is the argument after the option, or NULL. It is taken if it is the value. */
static enum outcome add_option(struct parser *parser, const struct spelling *spelling, const char *next)
{
    const char *value = optarg;
    bool is_on = !spelling->is_negated;
    const bool is_truth = next && is_on && (strcmp(next, "true") == 0 || strcmp(next, "false") == 0);

    if (!value && next && (spelling->option.value || is_truth)) {
        value = next;
        optind++;
    }
    if (spelling->option.value && !value)
        return fail(OUTCOME_USAGE, "--%s needs a value", spelling->flag);
    if (!spelling->option.value && value && !boolean_of_text(value, &is_on))
        return fail(OUTCOME_USAGE, "--%s is \"%s\"; it must be true or false", spelling->flag, value);
    give(parser->invocation, spelling->option.name, spelling->option.value ? value : is_on ? "true" : "false");
    return OUTCOME_OK;
}

/* getopt_long() takes abbreviations, whose meaning would change whenever a kind gains a field. */
static const struct spelling *spelled_out(const struct parser *parser, int code, const char *argument)
{
    if (code < FIRST_OPTION_CODE)
        return NULL;
    const struct spelling *spelling = BYTES_ITEMS(&parser->spellings, struct spelling) + (code - FIRST_OPTION_CODE);
    return strcspn(argument + 2, "=") == strlen(spelling->flag) ? spelling : NULL;
}

static enum outcome read_arguments(struct parser *parser, int count, char **arguments)
{
    enum outcome outcome = OUTCOME_OK;

    opterr = 0;
    while (outcome == OUTCOME_OK && optind < count) {
        const char *argument = arguments[optind];
        const int code = getopt_long(count, arguments, "-h", BYTES_ITEMS(&parser->table, struct option), NULL);
        const struct spelling *spelling = spelled_out(parser, code, argument);

        if (code == -1)
            break;
        if (code == OPERAND_CODE)
            outcome = add_operand(parser, argument);
        else if (code == 'h' && !argument[2])
            give(parser->invocation, "help", "true");
        else if (spelling)
            outcome = add_option(parser, spelling, arguments[optind]);
        else
            outcome = fail(OUTCOME_USAGE, "there is no option %s; `%s %s --help` lists them", argument, program_name,
                           parser->usage.command ? parser->usage.words : "COMMAND");
    }
    while (outcome == OUTCOME_OK && optind < count) /* Those after "--". */
        outcome = add_operand(parser, arguments[optind++]);
    return outcome;
}

static enum outcome check_usage(const struct parser *parser)
{
    const struct invocation *invocation = parser->invocation;
    const struct spelling *spellings = BYTES_ITEMS(&parser->spellings, struct spelling);
    const struct usage *usage = &parser->usage;
    char flag[NAME_BYTES];

    if (!usage->command)
        return fail(OUTCOME_USAGE, "%s; `%s --help` lists them",
                    invocation->operand_count ? "there is no such command" : "give a command", program_name);
    for (size_t i = 0; i < invocation->option_count; i++) {
        size_t own = 0;

        while (own < parser->own_spellings && strcmp(spellings[own].option.name, invocation->options[i].name) != 0)
            own++;
        if (own == parser->own_spellings)
            return fail(OUTCOME_USAGE, "%s is not an option of `%s`",
                        with_dashes(flag, "--", invocation->options[i].name), usage->words);
    }
    if (invocation->operand_count < usage->operands.least || invocation->operand_count > usage->operands.most)
        return fail(OUTCOME_USAGE, "usage: %s %s %s", program_name, usage->words, usage->operands.text);
    return OUTCOME_OK;
}

static enum outcome conclude(const struct parser *parser)
{
    struct invocation *invocation = parser->invocation;
    enum outcome outcome = OUTCOME_OK;

    if (invocation_switch(invocation, "help") && parser->usage.command) {
        print_usage(parser->line, &parser->usage);
    } else if (invocation_switch(invocation, "help")) {
        print_overview(parser->line, invocation);
    } else if (invocation_switch(invocation, "version")) {
        printf("%s " ALIGND_VERSION "\n", program_name);
    } else if ((outcome = check_usage(parser)) == OUTCOME_OK) {
        invocation->command = parser->usage.command;
        invocation->kind = parser->usage.kind;
    }
    return outcome;
}

enum outcome command_line_read(const struct command_line *line, int count, char **arguments,
                               struct invocation *invocation)
{
    struct parser parser = { .line = line, .invocation = invocation };
    enum outcome outcome;

    *invocation = (struct invocation){ .operands = calloc((size_t)count, sizeof *invocation->operands),
                                       .options = calloc((size_t)count, sizeof *invocation->options) };
    if (!invocation->operands || !invocation->options || !build_table(&parser))
        outcome = fail_no_memory();
    else if ((outcome = read_arguments(&parser, count, arguments)) == OUTCOME_OK)
        outcome = conclude(&parser);
    bytes_free(&parser.spellings);
    bytes_free(&parser.table);
    return outcome;
}

void invocation_free(struct invocation *invocation)
{
    free((void *)invocation->operands);
    free(invocation->options);
}
