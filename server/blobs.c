#include "server/blobs.h"

#include "common/clock.h"
#include "server/limits.h"
#include "server/log.h"
#include "server/store/damage.h"
#include "server/store/owners.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* How many files are looked at each time that the lock is held. */
#define BATCH_FILES 64
/* How many are taken up with one durable commit. */
#define ROUND_FILES 2048

static char *blob_path(const struct farm *farm, const char *sha256)
{
    return mem_format("%s/%s", farm->data->blobs, sha256);
}

int64_t blobs_room(const struct farm *farm)
{
    struct statvfs disk;
    /* Some network and FUSE file systems give no size. */
    if (statvfs(farm->data->blobs, &disk) != 0 || !disk.f_blocks)
        return INT64_MAX;
    return (int64_t)(disk.f_bavail * disk.f_frsize);
}

static bool check_room(const struct farm *farm, int64_t bytes, int64_t spare, struct error *error)
{
    return blobs_room(farm) - spare >= bytes ||
           error_set(error, ERROR_NO_SPACE, "the server's disk is full: delete jobs, or make room");
}

bool blobs_check_room(const struct farm *farm, int64_t bytes, struct error *error)
{
    return check_room(farm, bytes, UPLOAD_SPARE_BYTES, error);
}

bool blobs_check_room_for_result(struct farm *farm, int64_t bytes, struct error *error)
{
    if (farm->data->temporary || check_room(farm, bytes, RESULT_SPARE_BYTES, error))
        return true;
    farm->refused_at = clock_steady();
    return false;
}

struct spool *blobs_new_spool(const struct farm *farm, bool durable, struct error *error)
{
    struct spool *spool = spool_new(farm->data->scratch, error);
    /* One long fsync would hold up the other connections of its thread, workers' polls among them.
     */
    if (spool)
        spool->will_sync = durable && !farm->data->temporary;
    return spool;
}

bool blobs_sync(const struct farm *farm, const struct arrivals *arrivals, struct error *error)
{
    for (size_t i = 0; i < arrivals->list.count; i++) {
        const struct arrival *arrival = &arrivals->list.items[i];
        if (arrival->durable && !data_sync(farm->data, arrival->spool->path, error))
            return false;
    }
    return true;
}

bool blobs_keep(struct farm *farm, const struct arrivals *arrivals, struct error *error)
{
    bool kept = true, durable = false;
    for (size_t i = 0; kept && i < arrivals->list.count; i++) {
        const struct arrival *arrival = &arrivals->list.items[i];
        char *path = blob_path(farm, arrival->spool->digest.hex);
        /* A synced file replaces an equal one that may not be, but never the other way round. */
        if (arrival->durable || access(path, F_OK) != 0)
            kept = spool_keep(arrival->spool, path, error);
        durable |= arrival->durable;
        free(path);
    }
    return kept && (!durable || data_sync(farm->data, farm->data->blobs, error));
}

void arrivals_clear(struct arrivals *arrivals)
{
    for (size_t i = 0; i < arrivals->list.count; i++)
        spool_free(arrivals->list.items[i].spool);
    free(arrivals->list.items);
    *arrivals = (struct arrivals){0};
}

int blobs_open(const struct farm *farm, const char *sha256, int64_t *size, struct error *error)
{
    char *path = blob_path(farm, sha256);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0) {
        *size = status.st_size;
    } else {
        error_format(error, ERROR_IO, "cannot read blob %s: %s", sha256, strerror(errno));
        if (file >= 0)
            close(file);
        file = -1;
    }
    free(path);
    return file;
}

/* Moves the file aside, which is quick, and returns its new path; or NULL. */
static char *set_aside(const struct farm *farm, const char *sha256)
{
    char *from = blob_path(farm, sha256);
    char *to = mem_format("%s/%s", farm->data->scratch, sha256);
    bool moved = rename(from, to) == 0;
    free(from);
    if (moved)
        return to;
    free(to);
    return NULL;
}

/* No new owner may come between the check and the move, so both hold the lock. */
static void collect_batch(struct farm *farm, const json_t *released, size_t first)
{
    char *paths[BATCH_FILES] = {0};
    struct db *db = farm_begin(farm, false);
    for (size_t i = 0; i < BATCH_FILES; i++) {
        const char *sha256 = json_string_value(json_array_get(released, first + i));
        if (sha256 && store_blob_may_go(db, sha256))
            paths[i] = set_aside(farm, sha256);
    }
    farm_commit(farm);
    for (size_t i = 0; i < BATCH_FILES; i++) {
        if (paths[i])
            unlink(paths[i]);
        free(paths[i]);
    }
}

static void drop_spent_owners(struct farm *farm)
{
    for (;;) {
        struct db *db = farm_begin(farm, false);
        bool more = store_drop_spent_owners(db);
        db_defer(db);
        if (!farm_commit(farm) || !more)
            return;
        /* The lock is not fair: without a pause, this thread would get it straight back. */
        poll(NULL, 0, 1);
    }
}

/* False if there may be more. */
static bool collect_round(struct farm *farm)
{
    /* Durable, since the owners' deletion must be on the disk before the files go. */
    json_t *released = store_take_released_blobs(farm_begin(farm, true), ROUND_FILES);
    size_t count = farm_commit(farm) ? json_array_size(released) : 0;
    for (size_t first = 0; first < count; first += BATCH_FILES)
        collect_batch(farm, released, first);
    json_decref(released);
    return count < ROUND_FILES;
}

void blobs_collect(struct farm *farm)
{
    /* A caller may count on the files being gone, even if another took them up first. */
    pthread_mutex_lock(&farm->collecting);
    drop_spent_owners(farm);
    while (!collect_round(farm))
        continue;
    pthread_mutex_unlock(&farm->collecting);
}

void blobs_sweep(struct farm *farm)
{
    DIR *listing = opendir(farm->data->blobs);
    if (!listing)
        return;
    for (struct dirent *entry = readdir(listing); entry;) {
        struct db *db = farm_begin(farm, false);
        for (int i = 0; entry && i < BATCH_FILES; i++, entry = readdir(listing))
            if (digest_is_valid(entry->d_name))
                store_release_blob(db, entry->d_name);
        farm_commit(farm);
    }
    closedir(listing);
}

/* Tells one file at a path from the next. It is 0 if there is none. */
static json_int_t identify(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (json_int_t)status.st_ino : 0;
}

/* Adds the file's identity to `damaged`, under its hash, if it is. A failure that may pass, such as
 * a lack of descriptors, is no damage. */
static void examine(const struct farm *farm, const char *sha256, json_t *damaged)
{
    char *path = blob_path(farm, sha256);
    json_int_t identity = identify(path);
    struct digest digest;
    struct error error;
    int64_t size;
    if (digest_of_file(path, &digest, &size, &error) ? strcmp(digest.hex, sha256) != 0
                                                     : errno == ENOENT || errno == EIO)
        json_object_set_new(damaged, sha256, json_integer(identity));
    free(path);
}

static void discard(struct farm *farm, json_t *damaged)
{
    struct db *db = farm_begin(farm, true);
    json_t *lost = json_array(), *identity;
    const char *sha256;
    json_object_foreach (damaged, sha256, identity) {
        /* A sound file may have taken its place meanwhile. */
        char *path = blob_path(farm, sha256);
        if (identify(path) == json_integer_value(identity)) {
            if (unlink(path) == 0)
                log_line("blob %s was damaged, and is removed", sha256);
            json_array_append_new(lost, json_string(sha256));
        }
        free(path);
    }
    farm_announce_changes(farm, store_lose_blobs(db, lost));
    json_decref(lost);
    farm_commit(farm);
}

bool blobs_audit(struct farm *farm, const char *sha256)
{
    json_t *damaged = json_object();
    examine(farm, sha256, damaged);
    bool found = json_object_size(damaged);
    if (found) {
        /* A loss of power damages many at once, and one restart should mend them all. */
        json_t *others = store_list_companions(farm_begin(farm, false), sha256);
        farm_commit(farm);
        for (size_t i = 0; i < json_array_size(others); i++)
            examine(farm, json_string_value(json_array_get(others, i)), damaged);
        json_decref(others);
        discard(farm, damaged);
    }
    json_decref(damaged);
    return found;
}
