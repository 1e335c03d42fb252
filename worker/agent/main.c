#include "common/machine.h"
#include "common/options.h"
#include "common/process.h"
#include "common/protocol.h"
#include "worker/agent/agent.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>

/* Less is a size whose unit was forgotten. */
#define LEAST_MEMORY (1 << 20)

static _Noreturn void print_help(void)
{
    puts("Usage: bakefarm-worker --server URL [--threads N]\n"
         "\n"
         "Bakes chunks for a farm. It needs no shared disk and opens no port.\n"
         "\n"
         "  --server URL       The farm (" SERVER_VARIABLE ")\n"
         "  --threads N        Threads to bake with (one for each core, within\n"
         "                     any CPU quota)\n"
         "  --memory SIZE      The most that baking may take, such as 8G (nine tenths\n"
         "                     of the machine's or the container's)\n"
         "  --chunk-seconds N  The longest that one chunk may take (7200)\n"
         "  --name NAME        What the farm calls this worker (the host's name)\n"
         "  --cache SIZE       Room for files that later jobs may need (2G)\n"
         "  --exit-when-idle SECONDS\n"
         "                     Exit after so long without a chunk (never)\n"
         "  --server-data DIR  The server sets this for its own workers, which then\n"
         "                     share its files\n"
         "  --help, --version\n"
         "\n"
         "The token comes from " TOKEN_VARIABLE ". Files are kept under TMPDIR.\n"
         "SIGTERM lets it finish its chunk first; SIGINT or a second signal does not.");
    exit(EXIT_SUCCESS);
}

static struct agent_options parse_options(int count, char **arguments)
{
    static const struct option known[] = {
        {"server", required_argument, NULL, 's'},
        {"threads", required_argument, NULL, 't'},
        {"memory", required_argument, NULL, 'm'},
        {"chunk-seconds", required_argument, NULL, 'S'},
        {"server-data", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {"name", required_argument, NULL, 'n'},
        {"cache", required_argument, NULL, 'c'},
        {"exit-when-idle", required_argument, NULL, 'i'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct agent_options options = {.threads = machine_cores(""),
                                    .memory = machine_memory("") / 10 * 9,
                                    .chunk_seconds = 7200,
                                    .cache_bytes = INT64_C(2) << 30};
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        switch (option) {
        case 's':
            options.address.url = optarg;
            break;
        case 't':
            options.threads = options_integer("--threads", optarg, 1, 1024);
            break;
        case 'm':
            options.memory = options_size("--memory", optarg);
            if (options.memory < LEAST_MEMORY)
                options_refuse("--memory takes a size such as 500M or 8G, not '%s'", optarg);
            break;
        case 'S':
            options.chunk_seconds = options_integer("--chunk-seconds", optarg, 1, INT_MAX);
            break;
        case 'n':
            options.name = optarg;
            break;
        case 'c':
            options.cache_bytes = options_size("--cache", optarg);
            break;
        case 'i':
            options.idle_seconds = options_integer("--exit-when-idle", optarg, 1, 86400);
            break;
        case 'd':
            options.server_data = optarg;
            break;
        case 'h':
            print_help();
        case 'V':
            options_print_version();
        default:
            options_refuse(NULL);
        }
    }
    if (optind < count)
        options_refuse("unexpected argument '%s'", arguments[optind]);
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
