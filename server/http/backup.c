/* The whole farm as a tar, while it runs: blobs/SHA256 for each upload and result, and last the
 * database, so that an archive that was cut off cannot pass for a whole one.
 *
 * No blob is removed from before the database is copied until the download ends. */
#include "common/clock.h"
#include "common/protocol.h"
#include "server/blobs.h"
#include "server/http/pack.h"
#include "server/http/routes.h"
#include "server/log.h"
#include "server/store/owners.h"
#include "server/store/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_SECONDS 0.05

struct backup {
    struct farm *farm;
    int64_t pause;
    char *path; /* of the database's copy */
    pthread_t copier;
    bool copying;
    atomic_bool copied; /* then either of the next two is set */
    struct snapshot *snapshot;
    struct error error;
    char name[sizeof DATA_BLOBS + DIGEST_LENGTH + 1];
    bool database_sent;
};

static void *copy_database(void *context)
{
    struct backup *backup = context;
    backup->snapshot = snapshot_new(backup->farm->data->database, backup->path, &backup->error);
    backup->copied = true;
    return NULL;
}

static bool open_database(struct backup *backup, struct pack_entry *entry)
{
    struct stat status;
    backup->database_sent = true;
    entry->name = DATA_DATABASE;
    entry->file = open(backup->path, O_RDONLY | O_CLOEXEC);
    if (entry->file < 0 || fstat(entry->file, &status) != 0)
        return false;
    entry->size = status.st_size;
    return true;
}

static bool is_lost(const struct farm *farm, const char *sha256)
{
    char *path = mem_format("%s/%s", farm->data->blobs, sha256);
    bool lost = access(path, F_OK) != 0 && errno == ENOENT;
    free(path);
    return lost;
}

static bool open_next(void *context, struct pack_entry *entry)
{
    struct backup *backup = context;
    const char *sha256;
    while (!backup->database_sent) {
        if (!snapshot_next_blob(backup->snapshot, &sha256, &backup->error))
            break;
        if (!sha256)
            return open_database(backup, entry);
        entry->file = blobs_open(backup->farm, sha256, &entry->size, &backup->error);
        if (entry->file >= 0) {
            snprintf(backup->name, sizeof backup->name, DATA_BLOBS "/%s", sha256);
            entry->name = backup->name;
            return true;
        }
        /* A file that is gone for good must not stand in the way of saving the rest. */
        if (!is_lost(backup->farm, sha256))
            break;
        log_line("the backup goes on without a file: %s", backup->error.message);
    }
    if (!backup->database_sent)
        log_line("the backup was broken off: %s", backup->error.message);
    return backup->database_sent;
}

static void free_backup(void *context)
{
    struct backup *backup = context;
    if (backup->copying)
        pthread_join(backup->copier, NULL);
    snapshot_free(backup->snapshot);
    unlink(backup->path);
    store_resume_collection(farm_begin(backup->farm, false), backup->pause);
    farm_commit(backup->farm);
    farm_call_janitor(backup->farm);
    free(backup->path);
    free(backup);
}

static bool start(struct request *request)
{
    struct farm *farm = request->farm;
    struct stat status;
    if (!farm->data->database || stat(farm->data->database, &status) != 0)
        return error_set(&request->error, ERROR_CONFLICT,
                         "a temporary farm has nothing to back up");
    if (!blobs_check_room(farm, status.st_size, &request->error))
        return false;
    int64_t pause = store_pause_collection(farm_begin(farm, true));
    if (!farm_end(farm, true, &request->error))
        return false;
    struct backup *backup = request->state = mem_alloc(1, sizeof *backup);
    backup->farm = farm;
    backup->pause = pause;
    backup->path = mem_format("%s/backup-%s", farm->data->scratch, digest_random(16).hex);
    backup->copying = pthread_create(&backup->copier, NULL, copy_database, backup) == 0;
    return backup->copying ||
           error_set(&request->error, ERROR_UNAVAILABLE, "cannot start a thread");
}

static bool wait_a_moment(struct request *request)
{
    request->waiter.kind = WAIT_FOR_END;
    farm_begin(request->farm, false);
    request->waiter.deadline = clock_steady() + LOOK_SECONDS;
    bool waiting = farm_wait(request->farm, &request->waiter);
    farm_end(request->farm, true, &request->error);
    return waiting || error_set(&request->error, ERROR_UNAVAILABLE, "the server is stopping");
}

static bool answer(struct request *request)
{
    if (!request->state && !start(request))
        return false;
    struct backup *backup = request->state;
    if (!backup->copied)
        return wait_a_moment(request);
    if (!backup->snapshot) {
        request->error = backup->error;
        return false;
    }
    request->state = NULL;
    return request_respond(request, MHD_HTTP_OK, "application/x-tar",
                           pack_tar(request, (struct pack_source){open_next, free_backup, backup}));
}

static void end(struct request *request)
{
    free_backup(request->state);
}

const struct handler backup_handler = {.answer = answer, .end = end};
