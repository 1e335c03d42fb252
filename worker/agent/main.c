#include "common/machine.h"
#include "common/options.h"
#include "common/process.h"
#include "common/protocol.h"
#include "worker/agent/agent.h"

#include <err.h>
#include <getopt.h>

static _Noreturn void print_help(void)
{
    puts("Usage: bakefarm-worker --server URL [--threads N]\n"
         "\n"
         "Bakes chunks for a farm. It needs no shared disk and opens no port.\n"
         "\n"
         "  --server URL       The farm (" SERVER_VARIABLE ")\n"
         "  --threads N        Threads to bake with (one for each core)\n"
         "  --server-data DIR  The server sets this for its own workers, which then\n"
         "                     share its files\n"
         "  --help, --version\n"
         "\n"
         "The token comes from " TOKEN_VARIABLE ". Files are kept under TMPDIR.");
    exit(EXIT_SUCCESS);
}

static struct agent_options parse_options(int count, char **arguments)
{
    static const struct option known[] = {
        {"server", required_argument, NULL, 's'},      {"threads", required_argument, NULL, 't'},
        {"server-data", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},           {0},
    };
    struct agent_options options = {.threads = machine_cores("")};
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        switch (option) {
        case 's':
            options.address.url = optarg;
            break;
        case 't':
            options.threads = options_integer("--threads", optarg, 1, 1024);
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
