#include "common/options.h"
#include "common/process.h"
#include "common/protocol.h"
#include "common/settings.h"
#include "server/blobs.h"
#include "server/cache.h"
#include "server/crew.h"
#include "server/http/daemon.h"
#include "server/limits.h"

#include <err.h>
#include <getopt.h>
#include <locale.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TICK_MS 100

struct options {
    const char *data, *listen;
    bool temporary;
    int workers, lease_seconds;
    int64_t cache_bytes; /* -1 for the default */
};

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
         "  --help, --version\n"
         "\n"
         "Settings of a job:");
    settings_print_help(stdout);
    exit(EXIT_SUCCESS);
}

static struct options parse_options(int count, char **arguments)
{
    static const struct option known[] = {
        {"data", required_argument, NULL, 'd'},
        {"temporary", no_argument, NULL, 't'},
        {"listen", required_argument, NULL, 'l'},
        {"workers", required_argument, NULL, 'w'},
        {"lease", required_argument, NULL, 'L'},
        {"help", no_argument, NULL, 'h'},
        {"cache", required_argument, NULL, 'C'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct options options = {
        .listen = "127.0.0.1:8420", .workers = 1, .lease_seconds = 8, .cache_bytes = -1};
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'd':
            options.data = optarg;
            break;
        case 't':
            options.temporary = true;
            break;
        case 'l':
            options.listen = optarg;
            break;
        case 'w':
            options.workers = options_integer("--workers", optarg, 0, 256);
            break;
        case 'L':
            options.lease_seconds = options_integer("--lease", optarg, 1, 3600);
            break;
        case 'C':
            options.cache_bytes = options_size("--cache", optarg);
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
    if (!options.data == !options.temporary)
        options_refuse("give either --data DIR or --temporary");
    return options;
}

static void announce(const struct data *data, const char *url)
{
    if (data->temporary)
        printf(LISTENING_PREFIX "%s" LISTENING_TOKEN "%s\n", url, data->admin_token);
    else
        printf(LISTENING_PREFIX "%s\nThe admin token is in %s/admin.token\n", url, data->path);
    fflush(stdout);
}

static void *sweep(void *farm)
{
    blobs_sweep(farm);
    return NULL;
}

static bool tend_until_stopped(struct farm *farm, struct crew *crew, int stop, struct error *error)
{
    for (;;) {
        struct pollfd events[] = {{stop, POLLIN, 0}, {farm->chores, POLLIN, 0}};
        poll(events, COUNT_OF(events), TICK_MS);
        if (events[0].revents)
            return true;
        eventfd_t count;
        if (eventfd_read(farm->chores, &count) == 0)
            blobs_collect(farm);
        farm_tick(farm);
        if (!crew_tend(crew, error))
            return false;
    }
}

/* Takes the listener. */
static bool serve(struct farm *farm, int listener, const char *url, int workers, int stop,
                  struct error *error)
{
    struct crew *crew = crew_new(farm, url, workers, error);
    struct service *service =
        service_new(farm, &(struct limits){.upload_bytes = DEFAULT_UPLOAD_BYTES});
    struct MHD_Daemon *daemon = crew ? daemon_start(service, listener, error) : NULL;
    if (!daemon) {
        crew_free(crew);
        return false;
    }
    announce(farm->data, url);
    pthread_t sweeper;
    bool sweeping = !farm->data->temporary && pthread_create(&sweeper, NULL, sweep, farm) == 0;
    bool stopped = tend_until_stopped(farm, crew, stop, error);
    crew_free(crew);
    daemon_stop(daemon, farm);
    service_free(service);
    if (sweeping)
        pthread_join(sweeper, NULL);
    return stopped;
}

int main(int count, char **arguments)
{
    /* Several processes share the log, so each line is one write. */
    setlinebuf(stderr);
    struct options options = parse_options(count, arguments);
    int stop = process_watch_stop_signals();
    /* libarchive marks the names in a zip as UTF-8 only in such a locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    struct error error;
    char *url = NULL;
    struct data *data = data_open(options.data, &error);
    int listener = data ? daemon_listen(options.listen, &url, &error) : -1;
    struct farm *farm = listener >= 0 ? farm_new(data, options.lease_seconds, &error) : NULL;
    bool served = farm && cache_start(farm, options.cache_bytes, &error) &&
                  blobs_recover(farm, &error) &&
                  serve(farm, listener, url, options.workers, stop, &error);
    if (!served)
        warnx("%s", error.message);
    farm_free(farm);
    data_close(data);
    free(url);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
