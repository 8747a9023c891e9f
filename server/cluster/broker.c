#include "cluster/broker.h"

#include <curl/curl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SILENCE_SECONDS 2
#define MOST_REPLICAS_PASSED 3

/* Leaves `text` as it is if the URL has no such part. False if it does not fit. */
static bool copy_part(CURLU *url, CURLUPart which, char *text, size_t size)
{
    char *part = NULL;
    const bool fits = curl_url_get(url, which, &part, CURLU_URLDECODE) != CURLUE_OK ||
                      (size_t)snprintf(text, size, "%s", part) < size;

    curl_free(part);
    return fits;
}

bool broker_address_parse(const char *text, struct broker_address *address, struct error *err)
{
    char scheme[16] = "", host[sizeof address->host] = "", port[8] = "6379", path[8] = "/";
    CURLU *url = curl_url();

    *address = (struct broker_address){ 0 };
    const bool ok =
        url && curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
        copy_part(url, CURLUPART_SCHEME, scheme, sizeof scheme) && copy_part(url, CURLUPART_HOST, host, sizeof host) &&
        copy_part(url, CURLUPART_PORT, port, sizeof port) && copy_part(url, CURLUPART_PATH, path, sizeof path) &&
        copy_part(url, CURLUPART_USER, address->user, sizeof address->user) &&
        copy_part(url, CURLUPART_PASSWORD, address->password, sizeof address->password);
    curl_url_cleanup(url);
    /* The text is not quoted, since it may hold a password. */
    if (!ok || (strcmp(scheme, "redis") != 0 && strcmp(scheme, "valkey") != 0) || !host[0] ||
        path[1 + strspn(path + 1, "0123456789")])
        return error_set(err, ERROR_INVALID,
                         "--broker must read redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE]; rediss:// is not "
                         "supported");
    /* As redis-cli reads it, a single word before the @ is the password. */
    const char *credentials = strstr(text, "://") + strlen("://");
    if (credentials[strcspn(credentials, ":@")] == '@') {
        memcpy(address->password, address->user, sizeof address->user);
        address->user[0] = '\0';
    }
    const char *name = host + (host[0] == '['); /* An IPv6 address comes in brackets. */
    memcpy(address->host, name, strcspn(name, "]"));
    address->port = (int)strtol(port, NULL, 10);
    address->database = (int)strtol(path + 1, NULL, 10);
    return true;
}

void broker_forget(struct broker *broker)
{
    freeReplyObject(broker->reply);
    broker->reply = NULL;
}

void broker_close(struct broker *broker)
{
    broker_forget(broker);
    redisFree(broker->context);
    broker->context = NULL;
}

/* A connection that has failed or timed out cannot be used again. */
static bool keep_reply(struct broker *broker, redisReply *reply)
{
    broker_forget(broker);
    broker->reply = reply;
    if (reply)
        return reply->type != REDIS_REPLY_ERROR || error_set(&broker->error, ERROR_UNAVAILABLE, "%s", reply->str);
    error_fill(&broker->error, ERROR_UNAVAILABLE, "", "%s", broker->context->errstr);
    broker_close(broker);
    return false;
}

static bool log_in(struct broker *broker)
{
    const struct broker_address *address = broker->address;
    const char *user = address->user[0] ? address->user : "default";

    return ((!address->user[0] && !address->password[0]) ||
            keep_reply(broker, redisCommand(broker->context, "AUTH %s %s", user, address->password))) &&
           (!address->database || keep_reply(broker, redisCommand(broker->context, "SELECT %d", address->database)));
}

static bool connect_to(struct broker *broker, const char *host, int port)
{
    const struct timeval limit = { .tv_sec = SILENCE_SECONDS };

    broker->context = redisConnectWithTimeout(host, port, limit);
    if (!broker->context)
        return error_no_memory(&broker->error);
    if (broker->context->err || redisSetTimeout(broker->context, limit) != REDIS_OK)
        return keep_reply(broker, NULL);
    if (log_in(broker))
        return true;
    broker_close(broker);
    return false;
}

/* A server that may not be asked for its role is taken for the primary. */
static bool open_connection(struct broker *broker)
{
    char host[sizeof broker->address->host];
    int port = broker->address->port;

    memcpy(host, broker->address->host, sizeof host);
    for (int passed = 0; passed <= MOST_REPLICAS_PASSED; passed++) {
        if (!connect_to(broker, host, port)) {
            if (passed)
                error_fill(&broker->error, ERROR_UNAVAILABLE, "", "it is a replica of %s:%d, which fails: %s", host,
                           port, broker->error.message);
            return false;
        }
        keep_reply(broker, redisCommand(broker->context, "ROLE"));
        if (answer_count(broker->reply) < 3 || strcmp(answer_text(answer_item(broker->reply, 0)), "slave") != 0)
            return broker->context;
        snprintf(host, sizeof host, "%s", answer_text(answer_item(broker->reply, 1)));
        port = (int)answer_item(broker->reply, 2)->integer;
        broker_close(broker);
    }
    return error_set(&broker->error, ERROR_UNAVAILABLE, "it is a replica, and leads to no primary");
}

/* Such a command has changed nothing. From a script, Redis 6 gives the word in the middle of its message. */
static bool is_refusal_of_a_replica(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_ERROR &&
           (strstr(reply->str, "READONLY") || strstr(reply->str, "MASTERDOWN"));
}

static bool run_once(struct broker *broker, const char *format, va_list arguments)
{
    return (broker->context || open_connection(broker)) &&
           keep_reply(broker, redisvCommand(broker->context, format, arguments));
}

const redisReply *broker_run(struct broker *broker, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    bool ok = run_once(broker, format, arguments);
    va_end(arguments);
    if (is_refusal_of_a_replica(broker->reply)) {
        broker_close(broker);
        va_start(arguments, format);
        ok = run_once(broker, format, arguments);
        va_end(arguments);
    }
    return ok ? broker->reply : NULL;
}

size_t answer_count(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_ARRAY ? reply->elements : 0;
}

const redisReply *answer_item(const redisReply *reply, size_t index)
{
    return index < answer_count(reply) ? reply->element[index] : NULL;
}

const char *answer_text(const redisReply *reply)
{
    return reply && reply->str ? reply->str : "";
}
