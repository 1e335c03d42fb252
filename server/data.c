#include "server/data.h"

#include "common/memory.h"
#include "common/protocol.h"
#include "common/spool.h"
#include "server/store/db.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIN_TOKEN_LENGTH 16

bool data_sync(const struct data *data, const char *path, struct error *error)
{
    if (data->temporary)
        return true;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (file >= 0 && fsync(file) == 0) ||
                  error_set(error, ERROR_IO, "cannot sync %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return synced;
}

static bool write_admin_token(struct data *data, const char *path, struct error *error)
{
    snprintf(data->admin_token, sizeof data->admin_token, "%s", digest_random(DIGEST_LENGTH).hex);
    if (data->temporary)
        return true;
    struct spool *spool = spool_new(data->scratch, error);
    bool written = spool &&
                   (fchmod(spool->file, 0600) == 0 ||
                    error_set(error, ERROR_IO, "cannot protect %s: %s", path, strerror(errno))) &&
                   spool_write(spool, data->admin_token, DIGEST_LENGTH, error) &&
                   spool_write(spool, "\n", 1, error) && spool_close(spool, error) &&
                   data_sync(data, spool->path, error) && spool_keep(spool, path, error) &&
                   data_sync(data, data->path, error);
    spool_free(spool);
    return written;
}

static bool load_admin_token(struct data *data, struct error *error)
{
    char *path = mem_format("%s/admin.token", data->path);
    FILE *file = fopen(path, "re");
    bool loaded;
    if (file) {
        loaded = (fscanf(file, "%255s", data->admin_token) == 1 &&
                  strlen(data->admin_token) >= MIN_TOKEN_LENGTH) ||
                 error_set(error, ERROR_BAD_INPUT,
                           "%s holds no token of %d characters or more: delete it to get a new one",
                           path, MIN_TOKEN_LENGTH);
        fclose(file);
    } else if (errno == ENOENT) {
        loaded = write_admin_token(data, path, error);
    } else {
        loaded = error_set(error, ERROR_IO, "cannot read %s: %s", path, strerror(errno));
    }
    free(path);
    return loaded;
}

static bool claim_lasting(struct data *data, const char *path, struct error *error)
{
    if (!folder_make(path, 0700, error))
        return false;
    data->path = realpath(path, NULL);
    data->lock = data->path ? folder_lock(data->path) : -1;
    if (data->lock < 0 && errno == EWOULDBLOCK)
        return error_set(error, ERROR_CONFLICT, "another server is using %s", path);
    if (data->lock < 0)
        return error_set(error, ERROR_IO, "cannot lock %s: %s", path, strerror(errno));
    data->database = mem_format("%s/" DATA_DATABASE, data->path);
    return db_check_version(data->database, error);
}

static bool claim_temporary(struct data *data, struct error *error)
{
    data->temporary = temp_folder_new(NULL, error);
    if (data->temporary)
        data->path = mem_format("%s", data->temporary->path);
    return data->temporary;
}

/* The server empties these folders as it sees fit, so it takes none that it did not make. */
static bool check_unused(const char *folder, struct error *error)
{
    return rmdir(folder) == 0 || errno == ENOENT ||
           error_set(error, ERROR_CONFLICT,
                     "%s exists, but there is no bakefarm.db beside it: use another data folder",
                     folder);
}

static bool create_database(const struct data *data, struct error *error)
{
    if (!data->database || access(data->database, F_OK) == 0)
        return true;
    if (!check_unused(data->blobs, error) || !check_unused(data->uploads, error) ||
        !check_unused(data->scratch, error))
        return false;
    int file = open(data->database, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return (file >= 0 && close(file) == 0) ||
           error_set(error, ERROR_IO, "cannot create %s: %s", data->database, strerror(errno));
}

static bool lay_out(struct data *data, struct error *error)
{
    data->blobs = mem_format("%s/" DATA_BLOBS, data->path);
    data->scratch = mem_format("%s/" DATA_SCRATCH, data->path);
    data->uploads = mem_format("%s/uploads", data->path);
    if (!create_database(data, error))
        return false;
    folder_remove(data->scratch);
    return folder_make(data->blobs, 0700, error) && folder_make(data->scratch, 0700, error) &&
           folder_make(data->uploads, 0700, error) && load_admin_token(data, error);
}

struct data *data_open(const char *path, struct error *error)
{
    struct data *data = mem_alloc(1, sizeof *data);
    data->lock = -1;
    if ((path ? claim_lasting(data, path, error) : claim_temporary(data, error)) &&
        lay_out(data, error))
        return data;
    data_close(data);
    return NULL;
}

void data_close(struct data *data)
{
    if (!data)
        return;
    temp_folder_free(data->temporary);
    if (data->lock >= 0)
        close(data->lock);
    free(data->path);
    free(data->blobs);
    free(data->scratch);
    free(data->uploads);
    free(data->database);
    free(data);
}
