/* The worker's files: a folder for the job at hand, which is all that the baker is shown, and a
 * cache of blobs that outlasts it. Both hold hard links, so nothing is copied. A file gets its
 * hash for a name only once that has been checked. */
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

struct depot;

/* With `server_data`, the server's data folder, its blobs serve as the cache. Otherwise the least
 * recently used leave it when it holds more than `cache_bytes`. */
struct depot *depot_new(const char *server_data, int64_t cache_bytes, struct error *error);
/* Removes all the files. */
void depot_free(struct depot *depot);

/* Empties the job's folder for another job, or for none with "". */
void depot_set_job(struct depot *depot, const char *job);
const char *depot_job(const struct depot *depot);

/* A folder in the job's that nothing has used. The caller frees the path. */
char *depot_make_folder(struct depot *depot, struct error *error);

/* Where downloads may be put until depot_add. */
const char *depot_scratch(const struct depot *depot);

/* The blob's place in the job's folder. The caller frees it. */
char *depot_path(const struct depot *depot, const char *sha256);

enum depot_source {
    DEPOT_LACKS,
    DEPOT_HOLDS,  /* the job's folder had the blob */
    DEPOT_CACHED, /* it has just got it from the cache, where it may have rotted */
};
enum depot_source depot_obtain(struct depot *depot, const char *sha256);

/* Removes a damaged blob. This job takes it from the cache no more. */
void depot_reject(struct depot *depot, const char *sha256);

void depot_empty_cache(struct depot *depot);

/* Moves a file, whose hash is known, into the job's folder and the cache. */
bool depot_add(struct depot *depot, const char *path, const char *sha256, int64_t size,
               struct error *error);

/* Links a lease's output where a server on the same disk will look for it. Returns that path, for
 * the caller to remove and free; or NULL if the bytes have to be sent. */
char *depot_hand_over(const struct depot *depot, const char *sha256, const char *lease,
                      size_t index);
