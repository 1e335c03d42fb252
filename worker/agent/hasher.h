/* Hashes files on the loop's threads. */
#pragma once

#include "common/digest.h"

#include <jansson.h>
#include <uv.h>

struct hasher;

struct hashed {
    const char *path;
    json_t *subject; /* as it was added */
    bool succeeded;
    struct digest digest;
    int64_t size;
    struct error error;
};

/* Runs on the loop, for each file. It may free the hasher. */
typedef void hasher_done(void *context, struct hashed *file);

struct hasher *hasher_new(uv_loop_t *loop, hasher_done *done, void *context);
/* `done` runs no more, but the loop must run on until the files under way are finished. */
void hasher_free(struct hasher *hasher);

/* Keeps a reference to `subject`. */
void hasher_add(struct hasher *hasher, const char *path, json_t *subject);
bool hasher_is_busy(const struct hasher *hasher);
