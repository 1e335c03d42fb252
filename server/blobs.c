#include "server/blobs.h"

#include "common/field.h"
#include "server/store/access.h"
#include "server/store/jobs.h"
#include "server/store/reuse.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* What uploads leave free on the disk. */
#define SPARE_BYTES (32 << 20)
/* How many files a sweep looks at each time that it holds the lock. */
#define SWEEP_BATCH 256

static char *blob_path(const struct farm *farm, const char *sha256)
{
    return mem_format("%s/%s", farm->data->blobs, sha256);
}

bool blobs_check_room(const struct farm *farm, int64_t bytes, struct error *error)
{
    struct statvfs disk;
    return statvfs(farm->data->blobs, &disk) != 0 ||
           (int64_t)(disk.f_bavail * disk.f_frsize) - SPARE_BYTES >= bytes ||
           error_set(error, ERROR_NO_SPACE, "the server's disk is full: delete jobs, or make room");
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

/* Moves the files aside, which is quick, and returns their new paths. */
static json_t *set_aside(const struct farm *farm, const json_t *hashes)
{
    json_t *paths = json_array(), *hash;
    size_t i;
    json_array_foreach (hashes, i, hash) {
        char *from = blob_path(farm, json_string_value(hash));
        char *to = mem_format("%s/%s", farm->data->scratch, json_string_value(hash));
        if (rename(from, to) == 0)
            json_array_append_new(paths, json_string_nocheck(to));
        free(from);
        free(to);
    }
    return paths;
}

void blobs_collect(struct farm *farm)
{
    /* The owners' deletion must be on the disk before the files go, and no new owner may come
     * between the two, so the lock outlasts the transaction. */
    struct error error;
    struct db *db = farm_begin(farm, true);
    json_t *unowned = store_take_unowned_blobs(db), *paths = NULL, *path;
    if (db_end(db, true, &error))
        paths = set_aside(farm, unowned);
    else
        warnx("%s", error.message);
    pthread_mutex_unlock(&farm->lock);

    size_t i;
    json_array_foreach (paths, i, path)
        unlink(json_string_value(path));
    json_decref(paths);
    json_decref(unowned);
}

void blobs_sweep(struct farm *farm)
{
    DIR *listing = opendir(farm->data->blobs);
    if (!listing)
        return;
    for (struct dirent *entry = readdir(listing); entry;) {
        struct db *db = farm_begin(farm, false);
        for (int i = 0; entry && i < SWEEP_BATCH; i++, entry = readdir(listing))
            if (digest_is_valid(entry->d_name))
                store_release_blob(db, entry->d_name);
        struct error error;
        if (!farm_end(farm, true, &error))
            warnx("%s", error.message);
    }
    closedir(listing);
    blobs_collect(farm);
}

static bool remove_if_damaged(const struct farm *farm, const char *sha256)
{
    char *path = blob_path(farm, sha256);
    struct digest digest;
    struct error error;
    int64_t size;
    bool damaged = !digest_of_file(path, &digest, &size, &error) || strcmp(digest.hex, sha256) != 0;
    if (damaged)
        unlink(path);
    free(path);
    return damaged;
}

bool blobs_recover(struct farm *farm, struct error *error)
{
    struct db *db = farm_begin(farm, false);
    json_t *outputs = store_running_outputs(db), *output;
    int64_t restarted = 0;
    size_t i;
    json_array_foreach (outputs, i, output) {
        int64_t job = field_integer(output, "job");
        bool damaged = remove_if_damaged(farm, field_text(output, "sha256"));
        if (damaged)
            store_forget_blob(db, field_text(output, "sha256"));
        if (damaged && job != restarted) {
            warnx("blob %s is damaged, so its job starts again", field_text(output, "sha256"));
            store_restart_job(db, job);
            restarted = job;
        }
    }
    json_decref(outputs);
    return farm_end(farm, true, error);
}
