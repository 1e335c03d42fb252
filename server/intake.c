#include "server/intake.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/blobs.h"
#include "server/limits.h"
#include "server/store/projects.h"
#include "server/store/uploads.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Locks are taken in this order: the intake's, a partial's, the farm's. */
struct partial {
    int64_t project, size;
    struct digest sha256;
    int users; /* guarded by the intake's lock */

    pthread_mutex_t lock; /* guards the rest */
    struct spool *spool;  /* NULL once it is whole or has failed */
    int64_t saved;
    bool whole;
    struct error failure;
};

struct intake {
    struct farm *farm;
    pthread_mutex_t lock;
    ARRAY(struct partial *) partials; /* those that requests are writing to */
};

struct intake *intake_new(struct farm *farm)
{
    struct intake *intake = mem_alloc(1, sizeof *intake);
    intake->farm = farm;
    pthread_mutex_init(&intake->lock, NULL);
    return intake;
}

void intake_free(struct intake *intake)
{
    if (!intake)
        return;
    pthread_mutex_destroy(&intake->lock);
    free(intake->partials.items);
    free(intake);
}

int64_t intake_held_size(struct farm *farm, int64_t project, const char *sha256)
{
    /* A file that was lost must be sent again, whatever the store says. */
    struct error ignored;
    int64_t size;
    int file = store_project_holds(farm->db, project, sha256)
                   ? blobs_open(farm, sha256, &size, &ignored)
                   : -1;
    if (file < 0)
        return -1;
    close(file);
    return size;
}

static char *path_of(const struct intake *intake, const struct upload_name *name)
{
    return mem_format("%s/%lld-%s", intake->farm->data->uploads, (long long)name->project,
                      name->sha256);
}

/* Returns it locked; or NULL. The caller has the intake's lock. */
static struct partial *find_open(const struct intake *intake, const struct upload_name *name)
{
    for (size_t i = 0; i < intake->partials.count; i++) {
        struct partial *partial = intake->partials.items[i];
        if (partial->project != name->project || strcmp(partial->sha256.hex, name->sha256) != 0)
            continue;
        pthread_mutex_lock(&partial->lock);
        if (partial->spool)
            return partial;
        pthread_mutex_unlock(&partial->lock);
    }
    return NULL;
}

/* Where the store says that the upload has come to, if its file bears that out. */
static struct spool_mark find_mark(const struct intake *intake, const struct upload_name *name)
{
    struct spool_mark mark = {0};
    json_t *row = store_find_upload(intake->farm->db, name->project, name->sha256);
    char *path = path_of(intake, name);
    struct stat status;
    if (row && field_integer(row, "size") == name->size && stat(path, &status) == 0 &&
        status.st_size >= field_integer(row, "received"))
        mark.size = field_integer(row, "received");
    for (size_t i = 0; i < COUNT_OF(mark.state); i++)
        mark.state[i] =
            (uint32_t)json_integer_value(json_array_get(json_object_get(row, "state"), i));
    free(path);
    json_decref(row);
    return mark;
}

static void store_mark(struct db *db, const struct upload_name *name, const struct spool_mark *mark)
{
    json_t *state = json_array();
    for (size_t i = 0; i < COUNT_OF(mark->state); i++)
        json_array_append_new(state, json_integer(mark->state[i]));
    store_set_upload(db, name->project, name->sha256, name->size, mark->size, state);
    json_decref(state);
}

int64_t intake_offset(struct intake *intake, const struct upload_name *name)
{
    pthread_mutex_lock(&intake->lock);
    struct partial *open = find_open(intake, name);
    int64_t offset = open && open->size == name->size ? open->spool->size : 0;
    if (open)
        pthread_mutex_unlock(&open->lock);
    farm_begin(intake->farm, false);
    if (intake_held_size(intake->farm, name->project, name->sha256) == name->size)
        offset = -1;
    else if (!open)
        offset = find_mark(intake, name).size;
    struct error ignored;
    farm_end(intake->farm, true, &ignored);
    pthread_mutex_unlock(&intake->lock);
    return offset;
}

/* The whole size counts against the project from the start, so that no upload is refused late. It
 * sets `*held` instead if the project has the file. */
static bool reserve(struct intake *intake, const struct upload_name *name, struct spool_mark *mark,
                    bool *held, struct error *error)
{
    struct farm *farm = intake->farm;
    struct db *db = farm_begin(farm, false);
    *held = intake_held_size(farm, name->project, name->sha256) >= 0;
    *mark = find_mark(intake, name);
    if (!*held)
        store_mark(db, name, mark);
    return farm_end(farm,
                    *held || (store_check_storage(db, name->project, 0, error) &&
                              blobs_check_room(farm, name->size - mark->size, error)),
                    error);
}

static struct spool *open_spool(const struct intake *intake, const struct upload_name *name,
                                const struct spool_mark *mark, struct error *error)
{
    char *path = path_of(intake, name);
    struct spool *spool = spool_resume(path, mark, error);
    free(path);
    if (spool)
        spool->will_sync = !intake->farm->data->temporary;
    return spool;
}

static struct partial *open_partial(struct intake *intake, const struct upload_name *name,
                                    struct error *error)
{
    struct spool_mark mark;
    bool held;
    if (!reserve(intake, name, &mark, &held, error))
        return NULL;
    struct spool *spool = held ? NULL : open_spool(intake, name, &mark, error);
    if (!held && !spool)
        return NULL;
    struct partial *partial = mem_alloc(1, sizeof *partial);
    *partial = (struct partial){.project = name->project,
                                .size = name->size,
                                .users = 1,
                                .spool = spool,
                                .saved = mark.size,
                                .whole = held};
    memcpy(partial->sha256.hex, name->sha256, DIGEST_LENGTH);
    pthread_mutex_init(&partial->lock, NULL);
    ARRAY_PUSH(intake->partials, partial);
    return partial;
}

struct partial *intake_join(struct intake *intake, const struct upload_name *name,
                            struct error *error)
{
    pthread_mutex_lock(&intake->lock);
    struct partial *partial = find_open(intake, name);
    if (partial)
        pthread_mutex_unlock(&partial->lock);
    if (!partial) {
        partial = open_partial(intake, name, error);
    } else if (partial->size == name->size) {
        partial->users++;
    } else {
        error_format(error, ERROR_CONFLICT, "%s is being sent with another size", name->sha256);
        partial = NULL;
    }
    pthread_mutex_unlock(&intake->lock);
    return partial;
}

/* Leaves the file, for a later request to take up from its last mark. */
static void close_partial(struct partial *partial)
{
    spool_leave(partial->spool);
    partial->spool = NULL;
}

/* Releases the lock, and returns whether the partial has not failed. */
static bool unlock_and_judge(struct partial *partial, struct error *error)
{
    bool sound = partial->spool || partial->whole;
    if (!sound)
        *error = partial->failure;
    pthread_mutex_unlock(&partial->lock);
    return sound;
}

bool intake_write(struct partial *partial, int64_t offset, const char *data, size_t size,
                  struct error *error)
{
    if (offset + (int64_t)size > partial->size)
        return error_set(error, ERROR_BAD_REQUEST, "the body goes past the size of %lld bytes",
                         (long long)partial->size);
    pthread_mutex_lock(&partial->lock);
    int64_t there = partial->spool ? partial->spool->size : partial->size, known = there - offset;
    if (known >= 0 && known < (int64_t)size && partial->spool &&
        !spool_write(partial->spool, data + known, size - (size_t)known, &partial->failure))
        close_partial(partial);
    return unlock_and_judge(partial, error) &&
           (known >= 0 ||
            error_set(error, ERROR_CONFLICT, "offset is %lld, but the server has only %lld bytes",
                      (long long)offset, (long long)there));
}

static struct upload_name name_of(const struct partial *partial)
{
    return (struct upload_name){partial->project, partial->sha256.hex, partial->size};
}

static void save_part(struct farm *farm, struct partial *partial)
{
    struct upload_name name = name_of(partial);
    struct spool_mark mark = spool_mark(partial->spool);
    /* The mark vouches for the bytes, so they reach the disk first. */
    bool saved = data_sync(farm->data, partial->spool->path, &partial->failure);
    if (saved) {
        store_mark(farm_begin(farm, false), &name, &mark);
        saved = farm_end(farm, true, &partial->failure);
    }
    partial->saved = mark.size;
    if (!saved)
        close_partial(partial);
}

static void save_whole(struct farm *farm, struct partial *partial)
{
    struct error *error = &partial->failure, ignored;
    struct arrivals arrivals = {0};
    ARRAY_PUSH(arrivals.list, (struct arrival){partial->spool, true});
    bool sound = spool_close(partial->spool, error);
    if (sound && !spool_verify(partial->spool, partial->sha256.hex, error)) {
        error->code = ERROR_BAD_INPUT;
        sound = false;
    }
    sound = sound && blobs_sync(farm, &arrivals, error);

    struct db *db = farm_begin(farm, true);
    sound = sound && blobs_keep(farm, &arrivals, error);
    if (sound)
        store_set_upload(db, partial->project, partial->sha256.hex, partial->size, partial->size,
                         NULL);
    else
        store_remove_upload(db, partial->project, partial->sha256.hex);
    partial->whole = farm_end(farm, true, sound ? error : &ignored) && sound;
    partial->spool = NULL;
    arrivals_clear(&arrivals);
}

int64_t intake_save(struct intake *intake, struct partial *partial, struct error *error)
{
    pthread_mutex_lock(&partial->lock);
    int64_t there = partial->spool ? partial->spool->size : partial->size;
    if (partial->spool && there == partial->size)
        save_whole(intake->farm, partial);
    else if (partial->spool && there > partial->saved)
        save_part(intake->farm, partial);
    return unlock_and_judge(partial, error) ? there : -1;
}

void intake_leave(struct intake *intake, struct partial *partial)
{
    struct error ignored;
    intake_save(intake, partial, &ignored);
    pthread_mutex_lock(&intake->lock);
    if (--partial->users == 0) {
        size_t i = 0;
        while (intake->partials.items[i] != partial)
            i++;
        intake->partials.items[i] = intake->partials.items[--intake->partials.count];
        close_partial(partial);
        pthread_mutex_destroy(&partial->lock);
        free(partial);
    }
    pthread_mutex_unlock(&intake->lock);
}

bool intake_remove(struct intake *intake, const struct upload_name *name, struct error *error)
{
    pthread_mutex_lock(&intake->lock);
    struct partial *open = find_open(intake, name);
    if (open) {
        error_format(&open->failure, ERROR_CONFLICT, "upload %s was deleted", name->sha256);
        close_partial(open);
        pthread_mutex_unlock(&open->lock);
    }
    struct db *db = farm_begin(intake->farm, true);
    bool removed =
        farm_end(intake->farm,
                 store_remove_upload(db, name->project, name->sha256) ||
                     error_set(error, ERROR_NOT_FOUND, "there is no upload %s", name->sha256),
                 error);
    char *path = path_of(intake, name);
    unlink(path);
    free(path);
    pthread_mutex_unlock(&intake->lock);
    return removed;
}

bool intake_expire(struct intake *intake)
{
    double before = clock_wall() - UPLOAD_SECONDS;
    pthread_mutex_lock(&intake->lock);
    DIR *listing = opendir(intake->farm->data->uploads);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            (double)status.st_mtime < before)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    pthread_mutex_unlock(&intake->lock);

    struct error ignored;
    bool expired = store_expire_uploads(farm_begin(intake->farm, false), before);
    return farm_end(intake->farm, true, &ignored) && expired;
}
