#include "tests/support/cluster.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

unsigned free_port(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);

    EXPECT(probe >= 0 && bind(probe, (struct sockaddr *)&address, size) == 0 &&
               getsockname(probe, (struct sockaddr *)&address, &size) == 0,
           "cannot find a free port");
    close(probe);
    return ntohs(address.sin_port);
}

/* It is the server itself, which goes by the name that it is called with. Debian has it in a package without a service.
 */
static const char *program_of(const struct test_broker *broker)
{
    return broker->is_valkey ? "valkey-check-rdb" : "redis-check-rdb";
}

bool broker_is_installed(const struct test_broker *broker)
{
    return system(path_of("command -v %s >/dev/null", program_of(broker)).text) == 0;
}

static bool answers(struct test_broker *broker)
{
    EXPECT(waitpid(broker->pid, NULL, WNOHANG) == 0, "%s did not start; is it on PATH?", program_of(broker));
    return broker_run(&broker->connection, "PING");
}

void broker_start(struct test_broker *broker)
{
    struct error err;
    char port[8];

    signal(SIGPIPE, SIG_IGN);
    if (!broker->url[0])
        snprintf(broker->url, sizeof broker->url, "redis://:pass%%20word@127.0.0.1:%u/1", free_port());
    EXPECT_OK(broker_address_parse(broker->url, &broker->address, &err), err);
    broker->connection = (struct broker){ .address = &broker->address };
    snprintf(port, sizeof port, "%d", broker->address.port);
    broker->folder = folder_create_temporary();
    broker->pid = fork();
    if (broker->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        execlp(program_of(broker), broker->is_valkey ? "valkey-server" : "redis-server", "--bind", "127.0.0.1",
               "--port", port, "--save", "", "--requirepass", BROKER_PASSWORD, "--masterauth", BROKER_PASSWORD,
               "--repl-diskless-sync-delay", "0", "--dir", broker->folder.text, NULL);
        _exit(127);
    }
    EXPECT(broker->pid > 0, "cannot fork");
    AWAIT(answers(broker));
}

void broker_kill(struct test_broker *broker)
{
    broker_close(&broker->connection);
    if (broker->pid) {
        kill(broker->pid, SIGKILL);
        waitpid(broker->pid, NULL, 0);
        folder_remove(broker->folder.text);
    }
    broker->pid = 0;
}

static long long evaluate(struct test_broker *broker, const char *script, const char *argument)
{
    const redisReply *reply = broker_run(&broker->connection, "EVAL %s 0 %s", script, argument);

    EXPECT_OK(reply, broker->connection.error);
    return reply->integer;
}

void await_clean_broker(struct test_broker *broker)
{
    static const char count_leftovers[] =
        "local count = #redis.call('KEYS', 'alignd:*:job:*') + #redis.call('KEYS', 'alignd:*:answers:*') "
        "for _, key in ipairs(redis.call('KEYS', 'alignd:*:shards')) do "
        "  count = count + redis.call('XLEN', key) + (redis.pcall('XPENDING', key, 'helpers')[1] or 0) "
        "end return count";

    AWAIT(evaluate(broker, count_leftovers, "") == 0);
}

size_t count_leases(struct test_broker *broker, struct job_id node)
{
    static const char count[] = "local count = 0 for _, key in ipairs(redis.call('KEYS', 'alignd:*:shards')) do "
                                "  count = count + #redis.pcall('XPENDING', key, 'helpers', '-', '+', 99, ARGV[1]) "
                                "end return count";

    return (size_t)evaluate(broker, count, node.text);
}

struct server *node_start_with(const struct test_broker *broker, const char *const *flags,
                               const char *const *environment)
{
    const char *all[24] = { "--broker", broker->url, "--devices", "cpu", "--threads", "1", "--cluster-lease-seconds",
                            "1" };

    for (size_t i = 0; flags && flags[i]; i++)
        all[8 + i] = flags[i];
    return SERVER_START(.flags = all, .environment = environment);
}

struct server *node_start(const struct test_broker *broker, const char *const *flags)
{
    return node_start_with(broker, flags, NULL);
}

struct job_id node_id(struct server *node)
{
    json_t *cluster = expect_json(HTTP(node, .path = "/v1/cluster"), 200);
    struct job_id id;

    snprintf(id.text, sizeof id.text, "%s", json_text(cluster, "node"));
    json_decref(cluster);
    return id;
}

static size_t count_partners(struct server *node)
{
    json_t *cluster = expect_json(HTTP(node, .path = "/v1/cluster"), 200), *member;
    size_t count = 0, index;

    json_array_foreach (json_object_get(cluster, "nodes"), index, member)
        count +=
            json_is_true(json_object_get(member, "present")) && json_is_true(json_object_get(member, "compatible"));
    const bool is_connected = strcmp(json_text(cluster, "broker"), "connected") == 0;
    json_decref(cluster);
    return is_connected ? count : 0;
}

void await_cluster(struct server *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        AWAIT(count_partners(nodes[i]) == count);
}

unsigned node_counter(struct server *node, const char *name)
{
    return (unsigned)server_metric(node, path_of("alignd_cluster_%s_total", name).text);
}

size_t count_nodes_that_worked(struct http_response *result)
{
    json_t *nodes = json_object(), *device;
    size_t index;

    json_array_foreach (json_object_get(json_object_get(http_json(result), "stats"), "devices"), index, device)
        json_object_set(nodes, json_text(device, "node"), json_true());
    const size_t count = json_object_size(nodes);
    json_decref(nodes);
    return count;
}
