#include "server/janitor.h"

#include "common/clock.h"
#include "server/blobs.h"
#include "server/limits.h"
#include "server/log.h"
#include "server/store/load.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define ROUND_MS 100
/* Held on the disk until something else has filled it. The database then still has room to record
 * deletions, which are the way out. */
#define BALLAST_BYTES (8 << 20)
/* A worker whose result found no room sends it again within this. */
#define REFUSAL_SECONDS 3

struct janitor {
    struct farm *farm;
    pthread_t thread;
    int ballast; /* a file without a name, or -1 */
};

static void tend_ballast(struct janitor *janitor, int64_t room)
{
    if (janitor->ballast >= 0 && room < BALLAST_BYTES / 2) {
        close(janitor->ballast);
        janitor->ballast = -1;
    } else if (janitor->ballast < 0 && room > UPLOAD_SPARE_BYTES + BALLAST_BYTES) {
        janitor->ballast =
            open(janitor->farm->data->scratch, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
        if (janitor->ballast >= 0)
            fallocate(janitor->ballast, 0, 0, BALLAST_BYTES);
    }
}

static void watch_disk(struct janitor *janitor)
{
    struct farm *farm = janitor->farm;
    int64_t room = blobs_room(farm);
    tend_ballast(janitor, room);
    bool full = room < RESULT_SPARE_BYTES || clock_steady() < farm->refused_at + REFUSAL_SECONDS;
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
    json_t *suspects = farm->suspects, *unused;
    farm->suspects = json_object();
    bool closing = farm->closing;
    pthread_mutex_unlock(&farm->lock);
    const char *sha256;
    if (!closing) {
        blobs_collect(farm);
        json_object_foreach (suspects, sha256, unused)
            blobs_audit(farm, sha256);
    }
    json_decref(suspects);
    return !closing;
}

static void *work(void *context)
{
    struct janitor *janitor = context;
    struct farm *farm = janitor->farm;
    if (!farm->data->temporary)
        blobs_sweep(farm);
    for (;;) {
        if (!farm->data->temporary)
            watch_disk(janitor);
        poll(&(struct pollfd){farm->chores, POLLIN, 0}, 1, ROUND_MS);
        eventfd_t count;
        if (eventfd_read(farm->chores, &count) == 0 && !do_chores(farm))
            return NULL;
    }
}

struct janitor *janitor_new(struct farm *farm)
{
    struct janitor *janitor = mem_alloc(1, sizeof *janitor);
    *janitor = (struct janitor){.farm = farm, .ballast = -1};
    if (pthread_create(&janitor->thread, NULL, work, janitor) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    return janitor;
}

void janitor_free(struct janitor *janitor)
{
    farm_close(janitor->farm);
    pthread_join(janitor->thread, NULL);
    if (janitor->ballast >= 0)
        close(janitor->ballast);
    free(janitor);
}
