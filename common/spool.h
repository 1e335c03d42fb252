/* A file on its way in: hashed as it is written, and given its real name only once it is whole. */
#pragma once

#include "common/digest.h"

struct spool {
    char *path;
    int file; /* -1 once closed */
    int64_t size;
    bool will_sync; /* set it to keep the disk abreast, so that a later fsync is short */
    struct sha256_ctx context;
    struct digest digest; /* set by spool_close */
};

struct spool *spool_new(const char *folder, struct error *error);

/* How far a file has come. With it, writing goes on without reading the file again. */
struct spool_mark {
    int64_t size;
    uint32_t state[8]; /* of the hash, after the last whole block; unused if `size` is 0 */
};

struct spool_mark spool_mark(const struct spool *spool);

/* Opens or makes the file at `path`, and drops what it holds past the mark. */
struct spool *spool_resume(const char *path, const struct spool_mark *mark, struct error *error);

/* Takes over a whole file that a trusted process has hashed already. It needs no spool_close. */
struct spool *spool_adopt(const char *path, const char *sha256, struct error *error);

bool spool_write(struct spool *spool, const void *data, size_t size, struct error *error);
bool spool_close(struct spool *spool, struct error *error);

/* Fails unless the closed file has this hash. */
bool spool_verify(const struct spool *spool, const char *sha256, struct error *error);

/* Moves the closed file to `path` on the same disk, replacing what is there. */
bool spool_keep(struct spool *spool, const char *path, struct error *error);

/* Frees the spool, but leaves its file. */
void spool_leave(struct spool *spool);

/* Removes the file unless it was kept. */
void spool_free(struct spool *spool);

/* Replaces the file at `path` with these bytes, or leaves it as it is. */
bool spool_save(const char *path, const void *data, size_t size, struct error *error);
