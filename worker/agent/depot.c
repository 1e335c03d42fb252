#include "worker/agent/depot.h"

#include "common/folder.h"
#include "common/memory.h"
#include "common/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* What a file costs besides its bytes, so that tiny ones cannot pile up without end. */
#define FILE_BYTES 4096

struct depot {
    struct temp_folder *root;
    char *cache, *job_folder;
    char *server_scratch; /* NULL unless the server shares the disk */
    char *job;
    unsigned folders_made;
    json_t *cached;   /* sizes by hash, the least recently used first */
    json_t *rejected; /* its keys are hashes */
    int64_t cached_bytes, cache_bytes;
};

struct depot *depot_new(const char *server_data, int64_t cache_bytes, struct error *error)
{
    struct depot *depot = mem_alloc(1, sizeof *depot);
    depot->job = mem_format("%s", "");
    depot->cached = json_object();
    depot->rejected = json_object();
    depot->cache_bytes = cache_bytes;
    if (server_data)
        depot->server_scratch = mem_format("%s/" DATA_SCRATCH, server_data);
    depot->root = temp_folder_new(depot->server_scratch, error);
    if (depot->root) {
        depot->job_folder = mem_format("%s/job", depot->root->path);
        depot->cache = server_data ? mem_format("%s/" DATA_BLOBS, server_data)
                                   : mem_format("%s/cache", depot->root->path);
        if (folder_make(depot->job_folder, 0700, error) && folder_make(depot->cache, 0700, error))
            return depot;
    }
    depot_free(depot);
    return NULL;
}

void depot_free(struct depot *depot)
{
    if (!depot)
        return;
    temp_folder_free(depot->root);
    json_decref(depot->cached);
    json_decref(depot->rejected);
    free(depot->cache);
    free(depot->job_folder);
    free(depot->server_scratch);
    free(depot->job);
    free(depot);
}

void depot_set_job(struct depot *depot, const char *job)
{
    if (*depot->job) {
        /* If this fails, so does the first use of the folder, with a better message. */
        struct error ignored;
        folder_remove(depot->job_folder);
        folder_make(depot->job_folder, 0700, &ignored);
    }
    json_object_clear(depot->rejected);
    free(depot->job);
    depot->job = mem_format("%s", job);
}

const char *depot_job(const struct depot *depot)
{
    return depot->job;
}

char *depot_make_folder(struct depot *depot, struct error *error)
{
    char *path = mem_format("%s/outputs-%u", depot->job_folder, depot->folders_made++);
    if (folder_make(path, 0700, error))
        return path;
    free(path);
    return NULL;
}

const char *depot_scratch(const struct depot *depot)
{
    return depot->root->path;
}

char *depot_path(const struct depot *depot, const char *sha256)
{
    return mem_format("%s/%s", depot->job_folder, sha256);
}

static char *cache_path(const struct depot *depot, const char *sha256)
{
    return mem_format("%s/%s", depot->cache, sha256);
}

static void note_use(struct depot *depot, const char *sha256)
{
    json_t *size = json_incref(json_object_get(depot->cached, sha256));
    if (json_object_del(depot->cached, sha256) == 0)
        json_object_set_new(depot->cached, sha256, size);
}

enum depot_source depot_obtain(struct depot *depot, const char *sha256)
{
    char *path = depot_path(depot, sha256), *cached = cache_path(depot, sha256);
    enum depot_source source = DEPOT_LACKS;
    if (access(path, F_OK) == 0)
        source = DEPOT_HOLDS;
    else if (!json_object_get(depot->rejected, sha256) && link(cached, path) == 0)
        source = DEPOT_CACHED;
    note_use(depot, sha256);
    free(cached);
    free(path);
    return source;
}

static void evict(struct depot *depot, const char *sha256)
{
    char *path = cache_path(depot, sha256);
    unlink(path);
    depot->cached_bytes -= field_integer(depot->cached, sha256);
    json_object_del(depot->cached, basename(path));
    free(path);
}

static void shrink_cache(struct depot *depot, int64_t bytes)
{
    while (depot->cached_bytes > bytes)
        evict(depot, json_object_iter_key(json_object_iter(depot->cached)));
}

void depot_empty_cache(struct depot *depot)
{
    shrink_cache(depot, 0);
}

void depot_reject(struct depot *depot, const char *sha256)
{
    char *path = depot_path(depot, sha256);
    unlink(path);
    free(path);
    json_object_set_new(depot->rejected, sha256, json_true());
    if (json_object_get(depot->cached, sha256))
        evict(depot, sha256);
}

static void add_to_cache(struct depot *depot, const char *path, const char *sha256, int64_t size)
{
    char *cached = cache_path(depot, sha256);
    size += FILE_BYTES;
    if (size <= depot->cache_bytes && link(path, cached) == 0) {
        depot->cached_bytes += size - field_integer(depot->cached, sha256);
        json_object_set_new(depot->cached, sha256, json_integer(size));
    }
    free(cached);
    shrink_cache(depot, depot->cache_bytes);
}

bool depot_add(struct depot *depot, const char *path, const char *sha256, int64_t size,
               struct error *error)
{
    char *place = depot_path(depot, sha256);
    /* An equal file stays as it is, since the baker may have it open. */
    bool added = (access(place, F_OK) == 0 ? unlink(path) : rename(path, place)) == 0 ||
                 error_set(error, ERROR_IO, "cannot move %s: %s", path, strerror(errno));
    if (added && !depot->server_scratch)
        add_to_cache(depot, place, sha256, size);
    free(place);
    return added;
}

char *depot_hand_over(const struct depot *depot, const char *sha256, const char *lease,
                      size_t index)
{
    if (!depot->server_scratch)
        return NULL;
    char *path = depot_path(depot, sha256);
    char *handed = mem_format(HANDOVER_FORMAT, depot->server_scratch, lease, index);
    if (link(path, handed) != 0) {
        free(handed);
        handed = NULL;
    }
    free(path);
    return handed;
}
