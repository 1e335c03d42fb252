#include "common/clock.h"
#include "common/process.h"
#include "common/protocol.h"
#include "server/cache.h"
#include "server/crew.h"
#include "server/http/daemon.h"
#include "server/janitor.h"
#include "server/options.h"
#include "server/restore.h"

#include <err.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#define TICK_MS 100
/* Under the 30 seconds that Kubernetes and Slurm allow. */
#define DRAIN_SECONDS 25

static void announce(const struct data *data, const char *url)
{
    if (data->temporary)
        printf(LISTENING_PREFIX "%s" LISTENING_TOKEN "%s\n", url, data->admin_token);
    else
        printf(LISTENING_PREFIX "%s\nThe admin token is in %s/admin.token\n", url, data->path);
    fflush(stdout);
}

/* After SIGTERM, a lasting farm serves on until its own workers have finished their chunks. Others
 * keep theirs for the next server. */
static bool tend_until_stopped(struct service *service, struct crew *crew, int stop,
                               struct error *error)
{
    struct farm *farm = service->farm;
    bool may_drain = !farm->data->temporary;
    double deadline = INFINITY;
    while (!crew_has_left(crew) && clock_steady() < deadline) {
        poll(&(struct pollfd){stop, POLLIN, 0}, 1, TICK_MS);
        int caught = process_take_signal(stop);
        if (caught && (caught != SIGTERM || !may_drain))
            break;
        if (caught) {
            crew_dismiss(crew);
            may_drain = false;
            deadline = clock_steady() + DRAIN_SECONDS;
        }
        farm_tick(farm);
        service_tick(service);
        if (!crew_tend(crew, error))
            return false;
    }
    return true;
}

/* Takes the listener's socket. */
static bool serve(struct farm *farm, const struct listener *listener, const struct options *options,
                  int stop, struct error *error)
{
    /* A certificate seldom names the loopback, so the server's own workers get a plain socket. */
    struct listener inner = {0};
    if (listener->certificate && options->workers && !listener_bind(&inner, "127.0.0.1:0", error))
        return false;
    struct crew *crew =
        crew_new(farm, inner.url ? inner.url : listener->url, options->workers, error);
    struct service *service = service_new(farm, &options->limits);
    struct MHD_Daemon *daemon = crew ? daemon_start(service, listener, error) : NULL;
    struct MHD_Daemon *inner_daemon =
        daemon && inner.url ? daemon_start(service, &inner, error) : NULL;
    bool served = inner.url ? inner_daemon : daemon;
    if (served)
        announce(farm->data, listener->url);
    struct janitor *janitor = janitor_new(farm);
    served = served && tend_until_stopped(service, crew, stop, error);
    crew_free(crew);
    daemon_stop(daemon, service);
    daemon_stop(inner_daemon, service);
    service_free(service);
    janitor_free(janitor);
    free(inner.url);
    return served;
}

static bool run(const struct options *options, struct error *error)
{
    int stop = process_watch_stop_signals();
    struct listener listener = {.certificate = options->certificate, .key = options->key};
    struct data *data = data_open(options->data, error);
    bool bound = data && listener_bind(&listener, options->listen, error);
    struct farm *farm = bound ? farm_new(data, options->lease_seconds, error) : NULL;
    bool served = farm && cache_start(farm, options->cache_bytes, error) &&
                  serve(farm, &listener, options, stop, error);
    farm_free(farm);
    data_close(data);
    free(listener.url);
    return served;
}

int main(int count, char **arguments)
{
    /* Several processes share the log, so each line is one write. */
    setlinebuf(stderr);
    struct options options = server_options(count, arguments);
    /* libarchive marks the names in a zip as UTF-8 only in such a locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    struct error error;
    if (options.restore ? restore_backup(options.restore, options.data, &error)
                        : run(&options, &error))
        return EXIT_SUCCESS;
    warnx("%s", error.message);
    return EXIT_FAILURE;
}
