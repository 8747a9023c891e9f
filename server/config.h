/* The server's settings. Each is a flag and an environment variable: --data-dir is ALIGND_DATA_DIR. */
#pragma once

#include <stdio.h>

#include "base/limits.h"
#include "device/device.h"
#include "kinds/request.h"

/* So many connections past max_connections are accepted, to be told that the server is full. */
#define CONFIG_SURPLUS_CONNECTIONS 128

/* Strings point into the command line or the environment, and are NULL when not set. */
struct config {
    const char *listen;
    const char *data_dir; /* Never NULL for a server. */
    struct device_options devices;
    uint64_t workers; /* On each device. */
    uint64_t threads; /* CPU threads; never 0. */
    const char *api_keys_file;
    bool allow_anonymous;
    const char *cors_origins; /* With commas between. */
    const char *tls_cert, *tls_key;
    const char *broker, *advertise, *cluster_secret_file;
    uint64_t cluster_lease_seconds;
    uint64_t drain_seconds;
    struct limits limits; /* With the defaults that depend on the machine worked out. */
    bool wants_help, wants_version, wants_device_list;
    char *owned_data_dir, *owned_cors_origins;
};

/* Flags win over the environment. Clear `config` whether or not this succeeds. */
MUST_USE bool config_read(struct config *config, int argument_count, char **arguments, struct error *err);
void config_clear(struct config *config);
void config_print_help(FILE *out);

/* The settings that `alignd run` has too: those of the devices, and the limits on a job. */
#define CONFIG_JOB_SETTINGS 15
void config_describe_job_settings(struct field_spec described[CONFIG_JOB_SETTINGS]);
/* Reads only those. `given` returns the value of the flag for the setting `name`, or NULL. There is nothing to clear.
 */
MUST_USE bool config_read_for_job(struct config *config, const char *(*given)(const void *context, const char *name),
                                  const void *context, struct error *err);

/* Which instructions a device's kernels use, as --list-devices and /v1/devices name them. */
const char *config_device_instructions(const struct device *device);
