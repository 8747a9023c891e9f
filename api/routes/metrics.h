/* Prometheus's text format. */
#pragma once

#include "api/exchange.h"

/* The HELP and TYPE lines that go before a metric's samples. */
void metric_describe(struct bytes *out, const char *name, const char *type, const char *help);
/* A whole metric that has no labels. */
void metric_write(struct bytes *out, const char *name, const char *type, const char *help, double value);

/* The metrics of the listener that `exchange` came through. */
void exchange_write_http_metrics(const struct exchange *exchange, struct bytes *out);
/* The body of /metrics. */
void metrics_write_all(const struct exchange *exchange, struct bytes *out);
