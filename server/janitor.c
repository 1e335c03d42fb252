#include "server/janitor.h"

#include "common/clock.h"
#include "server/blobs.h"
#include "server/limits.h"
#include "server/log.h"
#include "server/store/load.h"

#include <err.h>
#include <poll.h>
#include <sys/eventfd.h>

#define ROUND_MS 500
/* A worker whose result found no room sends it again within this. */
#define REFUSAL_SECONDS 3

struct janitor {
    struct farm *farm;
    pthread_t thread;
};

static void watch_disk(struct farm *farm)
{
    bool full = blobs_room(farm) < RESULT_SPARE_BYTES ||
                clock_steady() < farm->refused_at + REFUSAL_SECONDS;
    bool changed = store_note_disk(farm_begin(farm, false), full);
    struct error error;
    if (farm_end(farm, true, &error) && changed)
        log_line(full ? "the disk is full: jobs wait until it has room"
                      : "the disk has room again");
}

/* False once the farm closes. */
static bool do_chores(struct farm *farm)
{
    pthread_mutex_lock(&farm->lock);
    bool closing = farm->closing;
    pthread_mutex_unlock(&farm->lock);
    if (!closing)
        blobs_collect(farm);
    return !closing;
}

static void *work(void *context)
{
    struct farm *farm = context;
    if (!farm->data->temporary) {
        blobs_sweep(farm);
        farm_call_janitor(farm);
    }
    for (;;) {
        if (!farm->data->temporary)
            watch_disk(farm);
        poll(&(struct pollfd){farm->chores, POLLIN, 0}, 1, ROUND_MS);
        eventfd_t count;
        if (eventfd_read(farm->chores, &count) == 0 && !do_chores(farm))
            return NULL;
    }
}

struct janitor *janitor_new(struct farm *farm)
{
    struct janitor *janitor = mem_alloc(1, sizeof *janitor);
    janitor->farm = farm;
    if (pthread_create(&janitor->thread, NULL, work, farm) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    return janitor;
}

void janitor_free(struct janitor *janitor)
{
    farm_close(janitor->farm);
    pthread_join(janitor->thread, NULL);
    free(janitor);
}
