#include "config.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>

#include "base/control_group.h"
#include "kinds/field_reader.h"
#include "sched/scheduler.h"

/* Descriptors for what is not a connection: datasets, the database, devices. */
#define OTHER_DESCRIPTORS 128
#define NAME_BYTES 48
#define FIRST_FLAG_CODE 256 /* Past every short option's letter. */

enum setting_type { SETTING_TEXT, SETTING_ORIGINS, SETTING_FAMILY, SETTING_NUMBER, SETTING_SWITCH, SETTING_ACTION };

struct setting {
    const char *name; /* With underscores. */
    enum setting_type type;
    size_t offset;
    const char *value, *help; /* For --help. */
    uint64_t default_number;  /* 0 is worked out from the machine. */
};

#define AT(member) offsetof(struct config, member)
#define LIMIT_SETTING(name, default_value, meaning)                                                                    \
    { #name, SETTING_NUMBER, AT(limits.name), "N", meaning, default_value },

static const struct setting settings[] = {
    { "listen", SETTING_TEXT, AT(listen), "HOST:PORT", "Where to listen; port 0 picks one (127.0.0.1:8080)", 0 },
    { "data_dir", SETTING_TEXT, AT(data_dir), "DIR", "Datasets and jobs ($XDG_DATA_HOME/alignd)", 0 },
    { "devices", SETTING_TEXT, AT(devices.selection), "LIST", "all, cpu, gpu, or indexes from --list-devices (all)",
      0 },
    { "kernel_family", SETTING_FAMILY, AT(devices.family), "F", "Run cpu or gpu kernels on any device (auto)", 0 },
    { "portable_kernels", SETTING_SWITCH, AT(devices.portable_kernels), "", "Use standard OpenCL C only", 0 },
    { "workers", SETTING_NUMBER, AT(workers), "N", "Workers on each device", 2 },
    { "threads", SETTING_NUMBER, AT(threads), "N", "CPU threads (what affinity and the control group allow)", 0 },
    { "api_keys_file", SETTING_TEXT, AT(api_keys_file), "FILE", "Lines of name:secret", 0 },
    { "allow_anonymous", SETTING_SWITCH, AT(allow_anonymous), "", "Without keys, serve any address and Host name", 0 },
    { "cors_origin", SETTING_ORIGINS, AT(cors_origins), "ORIGIN", "Let its pages call the API; may be repeated", 0 },
    { "tls_cert", SETTING_TEXT, AT(tls_cert), "FILE", "Serve HTTPS with this PEM certificate chain", 0 },
    { "tls_key", SETTING_TEXT, AT(tls_key), "FILE", "The certificate's private key", 0 },
    { "broker", SETTING_TEXT, AT(broker), "redis://...", "Join a cluster", 0 },
    { "advertise", SETTING_TEXT, AT(advertise), "URL", "Where other nodes reach this one", 0 },
    { "cluster_secret_file", SETTING_TEXT, AT(cluster_secret_file), "FILE",
      "How nodes know each other (one kept in the broker)", 0 },
    { "cluster_lease_seconds", SETTING_NUMBER, AT(cluster_lease_seconds), "N",
      "Silence after which a node loses its shards", 5 },
    { "drain_seconds", SETTING_NUMBER, AT(drain_seconds), "N", "Time for requests in flight after SIGTERM", 25 },
    { "list_devices", SETTING_ACTION, AT(wants_device_list), "", "List the OpenCL devices and exit", 0 },
    { "version", SETTING_ACTION, AT(wants_version), "", "Print the version and exit", 0 },
    { "help", SETTING_ACTION, AT(wants_help), "", "Print this text and exit", 0 },
    { "max_device_memory", SETTING_NUMBER, AT(devices.resident_budget), "N",
      "Bytes of datasets kept on each device (half of its memory)", 0 },
    { "max_pinned_memory", SETTING_NUMBER, AT(devices.pinned_budget), "N",
      "Bytes of larger datasets kept ready to send (a quarter of the memory)", 0 },
    LIMITS_TABLE(LIMIT_SETTING)
};

/* Those that bear on a job without a server. */
static const char *const job_settings[CONFIG_JOB_SETTINGS] = {
    "devices",           "kernel_family",     "portable_kernels", "workers",           "threads",
    "max_device_memory", "max_pinned_memory", "max_query_length", "max_target_length", "max_pattern_length",
    "max_patterns",      "max_top",           "max_result_rows",  "max_cells",         "max_job_memory",
};

static const struct setting *find_setting(const char *name)
{
    const struct setting *setting = settings;

    while (strcmp(setting->name, name) != 0)
        setting++;
    return setting;
}

static void *member_of(struct config *config, const struct setting *setting)
{
    return (char *)config + setting->offset;
}

static const char *flag_of(const struct setting *setting, char flag[NAME_BYTES])
{
    snprintf(flag, NAME_BYTES, "--%s", setting->name);
    for (char *underscore = flag; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return flag;
}

static const char *variable_of(const struct setting *setting, char variable[NAME_BYTES])
{
    snprintf(variable, NAME_BYTES, "ALIGND_%s", setting->name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return variable;
}

static bool counts_bytes(const struct setting *setting)
{
    return strncmp(setting->help, "Bytes", 5) == 0;
}

/* Past these the code that uses a setting would overflow, or the machine could not start that many threads. */
static uint64_t most_of(const struct setting *setting)
{
    if (setting->offset == AT(workers) || setting->offset == AT(threads))
        return 1024;
    if (setting->offset == AT(limits.max_connections) || setting->offset == AT(limits.max_stall_seconds))
        return 1000000;
    if (strstr(setting->name, "_length") || strstr(setting->name, "_seconds") ||
        setting->offset == AT(limits.max_top) || setting->offset == AT(limits.max_patterns))
        return UINT32_MAX;
    return INT64_MAX;
}

static bool read_number(const struct setting *setting, const char *source, const char *text, uint64_t *value,
                        struct error *err)
{
    static const char units[] = "KMGT";
    const uint64_t least = setting->offset != AT(drain_seconds);
    char *end;
    long double number = strtold(text, &end);
    const char *unit = *end && counts_bytes(setting) ? strchr(units, toupper((unsigned char)*end)) : NULL;

    if (unit && (!end[1] || strcmp(end + 1, "iB") == 0)) {
        number = floorl(ldexpl(number, 10 * (int)(unit - units + 1)));
        end += strlen(end);
    }
    if (!isdigit((unsigned char)*text) || *end || number != floorl(number) || number < least ||
        number > most_of(setting))
        return error_set(err, ERROR_INVALID,
                         "%s is \"%s\"; it must be a whole number from %" PRIu64 " to %" PRIu64 "%s", source, text,
                         least, most_of(setting), counts_bytes(setting) ? ", and may end in K, M, G or T" : "");
    *value = (uint64_t)number;
    return true;
}

static bool read_family(const char *source, const char *text, enum kernel_family *family, struct error *err)
{
    static const char *const families[] = { [FAMILY_AUTO] = "auto", [FAMILY_CPU] = "cpu", [FAMILY_GPU] = "gpu" };

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (strcasecmp(families[i], text) == 0) {
            *family = (enum kernel_family)i;
            return true;
        }
    }
    return error_set(err, ERROR_INVALID, "%s is \"%s\"; it must be auto, cpu or gpu", source, text);
}

/* The first flag replaces what the environment gave, and later ones add to it. */
static bool add_origins(struct config *config, const char *source, const char *text, struct error *err)
{
    char *joined;

    if (strcmp(text, "*") != 0 && !strstr(text, "://"))
        return error_set(err, ERROR_INVALID, "%s is \"%s\"; it must be an origin such as https://example.org, or *",
                         source, text);
    if (*source != '-') {
        config->cors_origins = text;
        return true;
    }
    if (asprintf(&joined, "%s,%s", config->owned_cors_origins ? config->owned_cors_origins : "", text) < 0)
        return error_no_memory(err);
    free(config->owned_cors_origins);
    config->cors_origins = config->owned_cors_origins = joined;
    return true;
}

/* `source` is the flag or the variable, for errors. */
static bool apply(struct config *config, const struct setting *setting, const char *source, const char *text,
                  struct error *err)
{
    void *member = member_of(config, setting);

    if (setting->type == SETTING_NUMBER)
        return read_number(setting, source, text, member, err);
    if (setting->type == SETTING_ORIGINS)
        return add_origins(config, source, text, err);
    if (setting->type == SETTING_TEXT) {
        *(const char **)member = text;
        return true;
    }
    if (setting->type == SETTING_FAMILY)
        return read_family(source, text, member, err);
    return boolean_of_text(text, member) ||
           error_set(err, ERROR_INVALID, "%s is \"%s\"; it must be true or false", source, text);
}

static bool read_variable(struct config *config, const struct setting *setting, struct error *err)
{
    char variable[NAME_BYTES];
    const char *text = setting->type == SETTING_ACTION ? NULL : getenv(variable_of(setting, variable));

    return !text || !*text || apply(config, setting, variable, text, err);
}

static bool apply_flag(struct config *config, const struct setting *setting, const char *text, struct error *err)
{
    char flag[NAME_BYTES];

    flag_of(setting, flag);
    if (!*text || strncmp(text, "--", 2) == 0)
        return error_set(err, ERROR_INVALID, "%s needs a value", flag);
    return apply(config, setting, flag, text, err);
}

static bool read_flags(struct config *config, int count, char **arguments, struct error *err)
{
    char flags[COUNT_OF(settings)][NAME_BYTES];
    struct option table[COUNT_OF(settings) + 1] = { 0 };

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        table[i] = (struct option){ flag_of(&settings[i], flags[i]) + 2,
                                    *settings[i].value ? required_argument : optional_argument, NULL,
                                    FIRST_FLAG_CODE + (int)i };
    opterr = optind = 0;
    for (int next = 1; next < count; next = optind) {
        const char *argument = arguments[next];
        const size_t length = strcspn(argument, "=");
        const int code = getopt_long(count, arguments, "+:h", table, NULL);
        const int index = (code == ':' ? optopt : code) - FIRST_FLAG_CODE;

        if (code == 'h' && !argument[2])
            config->wants_help = true;
        else if (index < 0 || length != strlen(flags[index])) /* An abbreviation's meaning could change. */
            return error_set(err, ERROR_INVALID, "there is no %s %.*s%s; --help lists them",
                             *argument == '-' ? "flag" : "command", (int)length, argument,
                             *argument == '-' || next == 1 ? "" : " after a flag");
        else if (!apply_flag(config, &settings[index], code == ':' ? "" : optarg ? optarg : "true", err))
            return false;
    }
    return true;
}

static bool choose_data_dir(struct config *config, struct error *err)
{
    const char *data_home = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    const bool has_data_home = data_home && *data_home;

    if (!has_data_home && !(home && *home))
        return error_set(err, ERROR_INVALID, "neither XDG_DATA_HOME nor HOME is set, so give --data-dir");
    if (asprintf(&config->owned_data_dir, has_data_home ? "%s/alignd" : "%s/.local/share/alignd",
                 has_data_home ? data_home : home) < 0) {
        config->owned_data_dir = NULL;
        return error_no_memory(err);
    }
    config->data_dir = config->owned_data_dir;
    return true;
}

static uint64_t allowed_threads(void)
{
    cpu_set_t allowed;
    const double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;

    return (uint64_t)fmax(1, fmin(cores, ceil(control_group_own().cores)));
}

/* Takes every descriptor that the process may have, and lowers the limit to what they can serve. */
static void fit_connections(struct limits *limits)
{
    const uint64_t others = OTHER_DESCRIPTORS + CONFIG_SURPLUS_CONNECTIONS;
    struct rlimit descriptors;

    if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max }) == 0)
        descriptors.rlim_cur = descriptors.rlim_max;
    limits->max_connections = MIN(limits->max_connections, MAX(descriptors.rlim_cur, others + 16) - others);
}

static void set_defaults(struct config *config)
{
    *config = (struct config){ .listen = "127.0.0.1:8080" };
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings); setting++)
        if (setting->type == SETTING_NUMBER)
            *(uint64_t *)member_of(config, setting) = setting->default_number;
}

static void fit_to_machine(struct config *config)
{
    if (!config->threads)
        config->threads = allowed_threads();
    if (!config->limits.max_job_memory)
        config->limits.max_job_memory = scheduler_default_memory();
    if (!config->devices.pinned_budget)
        config->devices.pinned_budget = scheduler_default_memory() / 2;
}

bool config_read(struct config *config, int argument_count, char **arguments, struct error *err)
{
    set_defaults(config);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (!read_variable(config, &settings[i], err))
            return false;
    if (!read_flags(config, argument_count, arguments, err))
        return false;
    if (config->wants_help || config->wants_version)
        return true;
    if (!config->tls_cert != !config->tls_key)
        return error_set(err, ERROR_INVALID, "--tls-cert and --tls-key go together");
    fit_to_machine(config);
    fit_connections(&config->limits);
    return config->data_dir || choose_data_dir(config, err);
}

void config_describe_job_settings(struct field_spec described[CONFIG_JOB_SETTINGS])
{
    for (size_t i = 0; i < CONFIG_JOB_SETTINGS; i++) {
        const struct setting *setting = find_setting(job_settings[i]);

        described[i] =
            (struct field_spec){ setting->name, FIELD_STRING, *setting->value ? setting->value : NULL, setting->help };
    }
}

bool config_read_for_job(struct config *config, const char *(*given)(const void *context, const char *name),
                         const void *context, struct error *err)
{
    set_defaults(config);
    for (size_t i = 0; i < CONFIG_JOB_SETTINGS; i++) {
        const struct setting *setting = find_setting(job_settings[i]);
        const char *text = given(context, setting->name);

        if (text ? !apply_flag(config, setting, text, err) : !read_variable(config, setting, err))
            return false;
    }
    fit_to_machine(config);
    return true;
}

void config_clear(struct config *config)
{
    free(config->owned_data_dir);
    free(config->owned_cors_origins);
}

static void print_default(const struct setting *setting, FILE *out)
{
    uint64_t number = setting->default_number;
    const char *unit = " KMGT";

    if (setting->offset == AT(limits.max_job_memory))
        fputs(" (half of what the machine or container allows)", out);
    for (; counts_bytes(setting) && number && number % 1024 == 0 && unit[1]; unit++)
        number /= 1024;
    if (number)
        fprintf(out, " (%" PRIu64 "%.*s)", number, *unit != ' ', unit);
}

void config_print_help(FILE *out)
{
    char flag[NAME_BYTES];

    fputs("Flags of the server. Each is also an environment variable: --data-dir is ALIGND_DATA_DIR.\n"
          "Defaults are in brackets.\n",
          out);
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        if (setting->offset == AT(devices.resident_budget))
            fputs("\nLimits (a number of bytes may end in K, M, G or T):\n", out);
        flag_of(setting, flag);
        fprintf(out, "  %s %-*s %s", flag, 26 - (int)strlen(flag), setting->value, setting->help);
        print_default(setting, out);
        fputc('\n', out);
    }
}

const char *config_device_instructions(const struct device *device)
{
    if (device->family == FAMILY_GPU)
        return device->has_dpx ? "dpx" : device->has_ptx ? "ptx" : "portable";
    return device->vector_bytes == 64 ? "avx512" : device->vector_bytes == 32 ? "avx2" : "portable";
}
