#include "server/farm.h"

#include "common/clock.h"
#include "server/store/access.h"
#include "server/store/views.h"

#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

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
    pthread_mutex_init(&farm->lock, NULL);

    farm_begin(farm, true);
    store_set_token(db, "admin", ROLE_ADMIN, data->admin_token);
    store_resume_workers(db);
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
    free(farm->waiters.items);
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

bool farm_wait(struct farm *farm, struct waiter *waiter)
{
    if (farm->closing || clock_steady() >= waiter->deadline)
        return false;
    ARRAY_PUSH(farm->waiters, waiter);
    MHD_suspend_connection(waiter->connection);
    return true;
}

/* Moves the last waiter to its place, so loops that call it count down. */
static void resume(struct farm *farm, size_t index)
{
    struct waiter *waiter = farm->waiters.items[index];
    farm->waiters.items[index] = farm->waiters.items[--farm->waiters.count];
    MHD_resume_connection(waiter->connection);
}

void farm_close(struct farm *farm)
{
    pthread_mutex_lock(&farm->lock);
    farm->closing = true;
    while (farm->waiters.count)
        resume(farm, 0);
    pthread_mutex_unlock(&farm->lock);
}

void farm_announce_change(struct farm *farm, int64_t job)
{
    bool ended = store_job_has_ended(farm->db, job);
    for (size_t i = farm->waiters.count; i--;) {
        const struct waiter *waiter = farm->waiters.items[i];
        if (waiter->job == job && (ended || waiter->kind == WAIT_FOR_CHANGE))
            resume(farm, i);
    }
    if (ended)
        eventfd_write(farm->chores, 1);
}

bool waiter_has_left(const struct waiter *waiter)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(waiter->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    char byte;
    ssize_t count = recv(info->connect_fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return count == 0 || (count < 0 && errno != EAGAIN);
}

void farm_make_offer(struct farm *farm, struct waiter *waiter)
{
    int64_t job;
    waiter->offer = store_offer_work(farm->db, &waiter->worker, &job);
    if (job)
        farm_announce_change(farm, job);
}

static bool is_poll_of(const struct waiter *waiter, const char *worker)
{
    return waiter->kind == WAIT_FOR_WORK && (!worker || strcmp(waiter->worker.id, worker) == 0);
}

void farm_offer_work(struct farm *farm, const char *worker)
{
    /* An offer resumes other waiters, so the polls are taken off the list first. */
    ARRAY(struct waiter *) polls = {0};
    size_t kept = 0;
    for (size_t i = 0; i < farm->waiters.count; i++) {
        struct waiter *waiter = farm->waiters.items[i];
        if (is_poll_of(waiter, worker))
            ARRAY_PUSH(polls, waiter);
        else
            farm->waiters.items[kept++] = waiter;
    }
    farm->waiters.count = kept;
    for (size_t i = 0; i < polls.count; i++) {
        struct waiter *waiter = polls.items[i];
        bool left = waiter_has_left(waiter);
        if (!left)
            farm_make_offer(farm, waiter);
        if (left || waiter->offer)
            MHD_resume_connection(waiter->connection);
        else
            ARRAY_PUSH(farm->waiters, waiter);
    }
    free(polls.items);
}

void farm_dismiss_polls(struct farm *farm, const char *worker)
{
    for (size_t i = farm->waiters.count; i--;)
        if (is_poll_of(farm->waiters.items[i], worker)) {
            farm->waiters.items[i]->offer = json_object();
            resume(farm, i);
        }
}

void farm_tick(struct farm *farm)
{
    struct db *db = farm_begin(farm, false);
    double now = clock_steady();
    for (size_t i = farm->waiters.count; i--;)
        if (now >= farm->waiters.items[i]->deadline)
            resume(farm, i);
    if (store_remove_silent_workers(db, farm->lease_seconds))
        farm_offer_work(farm, NULL);
    struct error error;
    if (!farm_end(farm, true, &error))
        warnx("%s", error.message);
}
