#include "common/machine.h"
#include "common/options.h"
#include "common/process.h"
#include "common/protocol.h"
#include "worker/agent/agent.h"

#include <err.h>
#include <limits.h>

/* Less is a size whose unit was forgotten. */
#define LEAST_MEMORY (1 << 20)

#define AT(member) OPTION_AT(struct agent_options, member)

static const struct option_row rows[] = {
    {"server", "URL", "The farm", AT(address.url)},
    {"threads", "N", "Threads to bake with (one for each core, within any CPU quota)", AT(threads),
     1, 1024},
    {"memory", "SIZE",
     "The most that baking may take, such as 8G (nine tenths of the machine's or the container's)",
     AT(memory), .min = LEAST_MEMORY},
    {"chunk-seconds", "N", "The longest that one chunk may take (7200)", AT(chunk_seconds), 1,
     INT_MAX},
    {"name", "NAME", "What the farm calls this worker (the host's name)", AT(name)},
    {"cache", "SIZE", "Room for files that later jobs may need (2G)", AT(cache_bytes)},
    {"exit-when-idle", "SECONDS", "Exit after so long without a chunk (never)", AT(idle_seconds), 1,
     86400},
    {"server-data", "DIR", "The server sets this for its own workers, which then share its files",
     AT(server_data)},
    {0},
};

static const struct term variables[] = {
    {SERVER_VARIABLE, "The farm, unless --server names it"},
    {TOKEN_VARIABLE, "A worker's token"},
    {CA_VARIABLE, "A file of the only authorities that HTTPS trusts"},
    {"TMPDIR", "Where files are kept"},
    {0},
};

static const struct program program = {
    "bakefarm-worker",
    "--server URL [--threads N]",
    "bake chunks for a lighting bake farm",
    "Bakes chunks for a farm. It needs no shared disk and opens no port. SIGTERM lets it finish "
    "its chunk first; SIGINT or a second signal does not.",
    rows,
    .variables = variables,
};

static struct agent_options parse_options(int count, char **arguments)
{
    struct agent_options options = {.threads = machine_cores(""),
                                    .memory = machine_memory("") / 10 * 9,
                                    .chunk_seconds = 7200,
                                    .cache_bytes = INT64_C(2) << 30};
    options_parse(&program, count, arguments, &options);
    struct error error;
    if (!farm_address_complete(&options.address, &error))
        options_refuse("%s", error.message);
    return options;
}

int main(int count, char **arguments)
{
    /* Several processes share the log, so each line is one write. */
    setlinebuf(stderr);
    struct agent_options options = parse_options(count, arguments);
    options.stop = process_watch_stop_signals();
    /* The baker reads users' files, so it must not inherit the token. */
    char *token = mem_format("%s", options.address.token);
    options.address.token = token;
    unsetenv(TOKEN_VARIABLE);

    struct error error;
    bool worked = agent_run(&options, &error);
    if (!worked)
        warnx("%s", error.message);
    free(token);
    return worked ? EXIT_SUCCESS : EXIT_FAILURE;
}
