#include "server/farm.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/log.h"
#include "server/store/load.h"
#include "server/store/queue.h"
#include "server/store/tokens.h"
#include "server/store/views.h"

#include <math.h>
#include <poll.h>
#include <search.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* So many streams are woken in a tick, and the rest in later ones. A crowd of watchers then sees
 * fewer events, instead of holding up the workers. */
#define WAKES_PER_TICK 50
/* A gap between two ticks that means that the server itself stood still. */
#define STALL_SECONDS 0.5
#define LAG_DECAY 0.98
#define HISTORY_SECONDS 300

struct farm *farm_new(struct data *data, double lease_seconds, struct error *error)
{
    struct db *db = db_open(data->database, error);
    if (!db)
        return NULL;
    struct farm *farm = mem_alloc(1, sizeof *farm);
    farm->data = data;
    farm->lease_seconds = lease_seconds;
    farm->chores = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    farm->db = db;
    farm->refused_at = -INFINITY;
    farm->wakes_left = WAKES_PER_TICK;
    farm->ticked_at = farm->reviewed_at = clock_steady();
    farm->history = json_array();
    farm->vetted = json_object();
    TAILQ_INIT(&farm->watchers);
    TAILQ_INIT(&farm->polls);
    pthread_mutex_init(&farm->lock, NULL);
    pthread_mutex_init(&farm->collecting, NULL);

    farm_begin(farm, true);
    store_set_token(db, "admin", ROLE_ADMIN, data->admin_token);
    store_resume_workers(db);
    json_t *load = store_view_load(db);
    farm->chunks_done = field_integer(load, "chunks_done_total");
    json_decref(load);
    if (farm_end(farm, true, error))
        return farm;
    farm_free(farm);
    return NULL;
}

void farm_free(struct farm *farm)
{
    if (!farm)
        return;
    db_close(farm->db);
    close(farm->chores);
    pthread_mutex_destroy(&farm->lock);
    pthread_mutex_destroy(&farm->collecting);
    json_decref(farm->history);
    json_decref(farm->vetted);
    free(farm);
}

struct db *farm_begin(struct farm *farm, bool durable)
{
    pthread_mutex_lock(&farm->lock);
    db_begin(farm->db, durable);
    return farm->db;
}

bool farm_end(struct farm *farm, bool succeeded, struct error *error)
{
    succeeded = db_end(farm->db, succeeded, error);
    pthread_mutex_unlock(&farm->lock);
    return succeeded;
}

bool farm_commit(struct farm *farm)
{
    struct error error;
    if (farm_end(farm, true, &error))
        return true;
    log_line("%s", error.message);
    return false;
}

void farm_call_janitor(struct farm *farm)
{
    eventfd_write(farm->chores, 1);
}

static int compare_polls(const void *a, const void *b)
{
    int64_t first = ((const struct waiter *)a)->worker.number;
    int64_t second = ((const struct waiter *)b)->worker.number;
    return (first > second) - (first < second);
}

static struct waiters *list_of(struct farm *farm, const struct waiter *waiter)
{
    return waiter->kind == WAIT_FOR_WORK ? &farm->polls : &farm->watchers;
}

bool farm_wait(struct farm *farm, struct waiter *waiter)
{
    if (farm->closing || clock_steady() >= waiter->deadline)
        return false;
    TAILQ_INSERT_TAIL(list_of(farm, waiter), waiter, link);
    if (waiter->kind == WAIT_FOR_WORK)
        tsearch(waiter, &farm->polls_by_worker, compare_polls);
    waiter->due = false;
    MHD_suspend_connection(waiter->connection);
    return true;
}

void farm_resume(struct farm *farm, struct waiter *waiter)
{
    TAILQ_REMOVE(list_of(farm, waiter), waiter, link);
    if (waiter->kind == WAIT_FOR_WORK)
        tdelete(waiter, &farm->polls_by_worker, compare_polls);
    waiter->resumed_at = clock_steady();
    MHD_resume_connection(waiter->connection);
}

struct waiter *farm_find_poll(struct farm *farm, int64_t worker)
{
    struct waiter **found =
        tfind(&(struct waiter){.worker.number = worker}, &farm->polls_by_worker, compare_polls);
    return found ? *found : NULL;
}

void farm_close(struct farm *farm)
{
    pthread_mutex_lock(&farm->lock);
    farm->closing = true;
    while (!TAILQ_EMPTY(&farm->polls))
        farm_resume(farm, TAILQ_FIRST(&farm->polls));
    while (!TAILQ_EMPTY(&farm->watchers))
        farm_resume(farm, TAILQ_FIRST(&farm->watchers));
    pthread_mutex_unlock(&farm->lock);
    farm_call_janitor(farm);
}

static void wake(struct farm *farm, struct waiter *watcher)
{
    watcher->due = true;
    if (watcher->kind == WAIT_FOR_END || farm->wakes_left-- > 0)
        farm_resume(farm, watcher);
}

void farm_announce_change(struct farm *farm, int64_t job)
{
    bool ended = store_job_has_ended(farm->db, job);
    for (struct waiter *waiter = TAILQ_FIRST(&farm->watchers), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (waiter->job == job && (ended || waiter->kind == WAIT_FOR_CHANGE))
            wake(farm, waiter);
    }
    if (ended)
        farm_call_janitor(farm);
}

void farm_announce_progress(struct farm *farm, int64_t job)
{
    farm->progressed[job % PROGRESS_SLOTS] = true;
}

void farm_announce_changes(struct farm *farm, json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++)
        farm_announce_change(farm, json_integer_value(json_array_get(jobs, i)));
    if (json_array_size(jobs))
        farm_offer_work(farm, NULL);
    json_decref(jobs);
}

bool waiter_has_left(const struct waiter *waiter)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(waiter->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return poll(&(struct pollfd){info->connect_fd, POLLRDHUP, 0}, 1, 0) > 0;
}

static void wake_waiters(struct farm *farm, double now)
{
    while (!TAILQ_EMPTY(&farm->polls) && now >= TAILQ_FIRST(&farm->polls)->deadline)
        farm_resume(farm, TAILQ_FIRST(&farm->polls));
    farm->wakes_left = WAKES_PER_TICK;
    for (struct waiter *waiter = TAILQ_FIRST(&farm->watchers), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (waiter->due || now >= waiter->deadline ||
            (waiter->kind == WAIT_FOR_CHANGE && farm->progressed[waiter->job % PROGRESS_SLOTS]))
            wake(farm, waiter);
    }
    memset(farm->progressed, 0, sizeof farm->progressed);
}

static void record_load(struct farm *farm, double seconds)
{
    static const char *const kept[] = {"chunks_queued", "chunks_running", "workers",
                                       "workers_busy"};
    json_t *load = store_view_load(farm->db);
    int64_t done = field_integer(load, "chunks_done_total");
    json_t *sample =
        json_pack("{sI sf}", "time", (json_int_t)clock_wall(), "chunks_per_second",
                  round(10 * fmax((double)(done - farm->chunks_done), 0) / seconds) / 10);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_object_set(sample, kept[i], json_object_get(load, kept[i]));
    if (load) {
        farm->chunks_done = done;
        json_array_append(farm->history, sample);
    }
    if (json_array_size(farm->history) > HISTORY_SECONDS)
        json_array_remove(farm->history, 0);
    json_decref(sample);
    json_decref(load);
}

void farm_tick(struct farm *farm)
{
    struct db *db = farm_begin(farm, false);
    db_catch_up(db);
    double now = clock_steady();
    if (now > farm->ticked_at + STALL_SECONDS)
        store_excuse_workers(db, now - farm->ticked_at);
    farm->ticked_at = now;
    /* An overloaded server is late to answer a poll, and as late to read the next. To take away
     * leases for that would only add to its load. */
    farm->lag = farm->lag * LAG_DECAY;
    farm_announce_changes(farm, store_lose_silent_workers(db, farm->lease_seconds + 2 * farm->lag));
    farm_rescue_chunks(farm);
    if (now >= farm->reviewed_at + 1) {
        db_reserve_room(db);
        store_review_workers(db);
        store_level_projects(db);
        farm_offer_work(farm, NULL);
        record_load(farm, now - farm->reviewed_at);
        farm->reviewed_at = now;
    }
    wake_waiters(farm, now);
    struct error error;
    bool was_failing = farm->failing;
    farm->failing = !farm_end(farm, true, &error);
    if (farm->failing && !was_failing)
        log_line("%s", error.message);
}
