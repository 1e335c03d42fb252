#include "server/options.h"

#include "common/options.h"
#include "server/limits.h"

#define AT(member) OPTION_AT(struct options, member)

static const struct option_row rows[] = {
    {"data", "DIR", "Where jobs and results are kept. The first start writes DIR/admin.token",
     AT(data)},
    {"temporary", NULL, "In place of --data: keep nothing, and print the token", AT(temporary)},
    {"listen", "HOST:PORT", "Port 0 is any free one (127.0.0.1:8420)", AT(listen)},
    {"workers", "N", "Workers to run on this machine, sharing its cores (1)", AT(workers), 0, 256},
    {"lease", "SECONDS", "How long a silent worker keeps its chunks (8)", AT(lease_seconds), 1,
     3600},
    {"cache", "SIZE",
     "Room for stages that later jobs may reuse, such as 20G (a tenth of the disk)",
     AT(cache_bytes)},
    {"tls-cert", "FILE", "Serve HTTPS with this chain of certificates, as PEM", AT(certificate)},
    {"tls-key", "FILE", "The certificate's key, as PEM", AT(key)},
    {"max-upload", "SIZE", "The most that one job's files may hold (16G)", AT(limits.upload_bytes)},
    {"max-connections", "N", "Connections at once (16384)", AT(limits.connections), 16, 1000000},
    {"timeout", "SECONDS", "How long a client may keep the server waiting (60)",
     AT(limits.timeout_seconds), 1, 3600},
    {"restore", "FILE", "Fill a new --data folder from a backup, and exit", AT(restore)},
    {0},
};

static const struct program program = {
    "bakefarm-server",
    "--data DIR [--listen HOST:PORT] [--workers N]",
    "run a lighting bake farm",
    "Runs a bake farm: the REST API, the dashboard and the scheduler.",
    rows,
    .lists_settings = true,
};

struct options server_options(int count, char **arguments)
{
    struct options options = {
        .listen = "127.0.0.1:8420",
        .workers = 1,
        .lease_seconds = 8,
        .cache_bytes = -1,
        .limits = {DEFAULT_UPLOAD_BYTES, DEFAULT_CONNECTIONS, DEFAULT_TIMEOUT_SECONDS}};
    options_parse(&program, count, arguments, &options);
    if (!options.data == !options.temporary)
        options_refuse("give either --data DIR or --temporary");
    if (!options.certificate != !options.key)
        options_refuse("give both --tls-cert and --tls-key");
    if (options.restore && !options.data)
        options_refuse("--restore needs --data DIR");
    return options;
}
