/* What the routes serve. main() fills it before the listener starts, and it outlives every exchange. */
#pragma once

#include "config.h"

struct service {
    const struct config *config;
    const struct limits *limits; /* The config's own. */
    const struct device_list *devices;
    struct scheduler *scheduler;
    struct store *store;
    struct job_runner *jobs; /* Runs durable jobs. */
    struct cluster *cluster; /* NULL without a broker. */
};
