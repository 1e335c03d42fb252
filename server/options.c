#include "server/options.h"

#include "common/options.h"
#include "common/settings.h"
#include "server/limits.h"

#include <getopt.h>

static _Noreturn void print_help(void)
{
    puts("Usage: bakefarm-server --data DIR [--listen HOST:PORT] [--workers N]\n"
         "\n"
         "Runs a bake farm: the REST API, the dashboard and the scheduler.\n"
         "\n"
         "  --data DIR          Where jobs and results are kept. The first start writes\n"
         "                      DIR/admin.token\n"
         "  --temporary         In place of --data: keep nothing, and print the token\n"
         "  --listen HOST:PORT  Port 0 is any free one (127.0.0.1:8420)\n"
         "  --workers N         Workers to run on this machine, sharing its cores (1)\n"
         "  --lease SECONDS     How long a silent worker keeps its chunks (8)\n"
         "  --cache SIZE        Room for stages that later jobs may reuse, such as 20G\n"
         "                      (a tenth of the disk)\n"
         "  --tls-cert FILE     Serve HTTPS with this chain of certificates\n"
         "  --tls-key FILE      and this key, both as PEM\n"
         "  --max-upload SIZE   The most that one job's files may hold (16G)\n"
         "  --max-connections N Connections at once (16384)\n"
         "  --timeout SECONDS   How long a client may keep the server waiting (60)\n"
         "  --restore FILE      Fill a new --data folder from a backup, and exit\n"
         "  --help, --version\n"
         "\n"
         "Settings of a job:");
    settings_print_help(stdout);
    exit(EXIT_SUCCESS);
}

static void take_option(int option, struct options *options)
{
    switch (option) {
    case 'd':
        options->data = optarg;
        break;
    case 't':
        options->temporary = true;
        break;
    case 'l':
        options->listen = optarg;
        break;
    case 'w':
        options->workers = options_integer("--workers", optarg, 0, 256);
        break;
    case 'L':
        options->lease_seconds = options_integer("--lease", optarg, 1, 3600);
        break;
    case 'C':
        options->cache_bytes = options_size("--cache", optarg);
        break;
    case 'c':
        options->certificate = optarg;
        break;
    case 'k':
        options->key = optarg;
        break;
    case 'u':
        options->limits.upload_bytes = options_size("--max-upload", optarg);
        break;
    case 'n':
        options->limits.connections = options_integer("--max-connections", optarg, 16, 1000000);
        break;
    case 'T':
        options->limits.timeout_seconds = options_integer("--timeout", optarg, 1, 3600);
        break;
    case 'r':
        options->restore = optarg;
        break;
    case 'h':
        print_help();
    case 'V':
        options_print_version();
    default:
        options_refuse(NULL);
    }
}

struct options options_parse(int count, char **arguments)
{
    static const struct option known[] = {
        {"data", required_argument, NULL, 'd'},
        {"temporary", no_argument, NULL, 't'},
        {"listen", required_argument, NULL, 'l'},
        {"workers", required_argument, NULL, 'w'},
        {"lease", required_argument, NULL, 'L'},
        {"help", no_argument, NULL, 'h'},
        {"cache", required_argument, NULL, 'C'},
        {"tls-cert", required_argument, NULL, 'c'},
        {"tls-key", required_argument, NULL, 'k'},
        {"max-upload", required_argument, NULL, 'u'},
        {"max-connections", required_argument, NULL, 'n'},
        {"timeout", required_argument, NULL, 'T'},
        {"restore", required_argument, NULL, 'r'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct options options = {
        .listen = "127.0.0.1:8420",
        .workers = 1,
        .lease_seconds = 8,
        .cache_bytes = -1,
        .limits = {DEFAULT_UPLOAD_BYTES, DEFAULT_CONNECTIONS, DEFAULT_TIMEOUT_SECONDS}};
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;)
        take_option(option, &options);
    if (optind < count)
        options_refuse("unexpected argument '%s'", arguments[optind]);
    if (!options.data == !options.temporary)
        options_refuse("give either --data DIR or --temporary");
    if (!options.certificate != !options.key)
        options_refuse("give both --tls-cert and --tls-key");
    if (options.restore && !options.data)
        options_refuse("--restore needs --data DIR");
    return options;
}
