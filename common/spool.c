#include "common/spool.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITE_BACK_BYTES (8 << 20)

static bool fail_to_write(const char *path, struct error *error)
{
    return error_set(error, error_from_errno(errno), "cannot write %s: %s", path, strerror(errno));
}

struct spool *spool_new(const char *folder, struct error *error)
{
    struct spool *spool = mem_alloc(1, sizeof *spool);
    spool->path = mem_format("%s/.bakefarm-%s", folder, digest_random(16).hex);
    spool->file = open(spool->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (spool->file < 0) {
        error_format(error, error_from_errno(errno), "cannot write in %s: %s", folder,
                     strerror(errno));
        spool_free(spool);
        return NULL;
    }
    sha256_init(&spool->context);
    return spool;
}

struct spool_mark spool_mark(const struct spool *spool)
{
    struct spool_mark mark = {.size = spool->size};
    memcpy(mark.state, spool->context.state, sizeof mark.state);
    return mark;
}

struct spool *spool_resume(const char *path, const struct spool_mark *mark, struct error *error)
{
    struct spool *spool = mem_alloc(1, sizeof *spool);
    spool->path = mem_format("%s", path);
    spool->size = mark->size;
    spool->file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    uint8_t tail[SHA256_BLOCK_SIZE];
    ssize_t tail_size = mark->size % SHA256_BLOCK_SIZE;
    if (spool->file < 0 || ftruncate(spool->file, mark->size) != 0 ||
        pread(spool->file, tail, (size_t)tail_size, mark->size - tail_size) != tail_size) {
        fail_to_write(path, error);
        spool_leave(spool);
        return NULL;
    }
    sha256_init(&spool->context);
    if (mark->size)
        memcpy(spool->context.state, mark->state, sizeof mark->state);
    spool->context.count = (uint64_t)mark->size / SHA256_BLOCK_SIZE;
    sha256_update(&spool->context, (size_t)tail_size, tail);
    return spool;
}

struct spool *spool_adopt(const char *path, const char *sha256, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_format(error, ERROR_BAD_REQUEST, "no file was handed over for blob %s", sha256);
        return NULL;
    }
    struct spool *spool = mem_alloc(1, sizeof *spool);
    *spool = (struct spool){.path = mem_format("%s", path), .file = -1, .size = status.st_size};
    snprintf(spool->digest.hex, sizeof spool->digest.hex, "%s", sha256);
    return spool;
}

/* Waits for what the last call started, and starts on the rest. */
static bool write_back(const struct spool *spool, struct error *error)
{
    return sync_file_range(spool->file, 0, 0,
                           SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0 ||
           errno == ENOSYS || fail_to_write(spool->path, error);
}

bool spool_write(struct spool *spool, const void *data, size_t size, struct error *error)
{
    sha256_update(&spool->context, size, data);
    int64_t steps = spool->size / WRITE_BACK_BYTES;
    spool->size += (int64_t)size;
    for (size_t done = 0; done < size;) {
        ssize_t count = write(spool->file, (const char *)data + done, size - done);
        if (count < 0)
            return fail_to_write(spool->path, error);
        done += (size_t)count;
    }
    return !spool->will_sync || spool->size / WRITE_BACK_BYTES == steps || write_back(spool, error);
}

bool spool_close(struct spool *spool, struct error *error)
{
    int status = close(spool->file);
    spool->file = -1;
    if (status != 0)
        return fail_to_write(spool->path, error);
    spool->digest = digest_finish(&spool->context);
    return true;
}

bool spool_verify(const struct spool *spool, const char *sha256, struct error *error)
{
    return strcmp(spool->digest.hex, sha256) == 0 ||
           error_set(error, ERROR_IO, "the data is damaged: its SHA-256 is %s, not %s",
                     spool->digest.hex, sha256);
}

bool spool_keep(struct spool *spool, const char *path, struct error *error)
{
    return rename(spool->path, path) == 0 || fail_to_write(path, error);
}

void spool_leave(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->file >= 0)
        close(spool->file);
    free(spool->path);
    free(spool);
}

void spool_free(struct spool *spool)
{
    if (spool)
        unlink(spool->path);
    spool_leave(spool);
}

bool spool_save(const char *path, const void *data, size_t size, struct error *error)
{
    char *copy = mem_format("%s", path);
    struct spool *spool = spool_new(dirname(copy), error);
    bool saved = spool && spool_write(spool, data, size, error) && spool_close(spool, error) &&
                 spool_keep(spool, path, error);
    spool_free(spool);
    free(copy);
    return saved;
}
