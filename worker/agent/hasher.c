#include "worker/agent/hasher.h"

#include "common/memory.h"

struct hasher {
    uv_loop_t *loop;
    hasher_done *done; /* NULL once freed, while files are pending */
    void *context;
    size_t pending;
};

struct errand {
    uv_work_t work;
    struct hasher *hasher;
    char *path;
    struct hashed file;
};

struct hasher *hasher_new(uv_loop_t *loop, hasher_done *done, void *context)
{
    struct hasher *hasher = mem_alloc(1, sizeof *hasher);
    *hasher = (struct hasher){.loop = loop, .done = done, .context = context};
    return hasher;
}

void hasher_free(struct hasher *hasher)
{
    if (hasher && hasher->pending)
        hasher->done = NULL;
    else
        free(hasher);
}

static void hash(uv_work_t *work)
{
    struct hashed *file = &((struct errand *)work->data)->file;
    file->succeeded = digest_of_file(file->path, &file->digest, &file->size, &file->error);
}

static void on_hashed(uv_work_t *work, int status)
{
    (void)status;
    struct errand *errand = work->data;
    struct hasher *hasher = errand->hasher;
    hasher->pending--;
    if (hasher->done)
        hasher->done(hasher->context, &errand->file);
    else
        hasher_free(hasher);
    json_decref(errand->file.subject);
    free(errand->path);
    free(errand);
}

void hasher_add(struct hasher *hasher, const char *path, json_t *subject)
{
    struct errand *errand = mem_alloc(1, sizeof *errand);
    errand->work.data = errand;
    errand->hasher = hasher;
    errand->file.path = errand->path = mem_format("%s", path);
    errand->file.subject = json_incref(subject);
    hasher->pending++;
    uv_queue_work(hasher->loop, &errand->work, hash, on_hashed);
}

bool hasher_is_busy(const struct hasher *hasher)
{
    return hasher && hasher->pending;
}
