/* alignctl: alignd from a shell. It uses the public API alone. */
#include <signal.h>

#include "server/cli/alignctl/command_line.h"
#include "server/cli/alignctl/progress.h"

static enum outcome run(const struct invocation *invocation)
{
    struct connection connection = { .curl = curl_easy_init(),
                                     .url = invocation->url,
                                     .api_key = invocation->api_key,
                                     .ca_file = invocation->ca_file,
                                     .retries = invocation->retries };
    enum outcome outcome;

    if (!connection.curl)
        return fail(OUTCOME_SERVER_FAILED, "libcurl did not start");
    signal(SIGPIPE, SIG_IGN);
    if (!invocation->is_quiet)
        progress_enable();
    outcome = invocation->command->run(&connection, invocation);
    progress_clear();
    curl_easy_cleanup(connection.curl);
    return outcome;
}

int main(int count, char **arguments)
{
    struct invocation invocation;
    enum outcome outcome = invocation_parse(&invocation, count, arguments);

    if (outcome == OUTCOME_OK && invocation.command)
        outcome = run(&invocation);
    invocation_free(&invocation);
    /* A shell stops its loop only for a program that the signal ended. The handler is gone by now. */
    if (interruption())
        raise((int)interruption() - OUTCOME_SIGNAL);
    return (int)outcome;
}
