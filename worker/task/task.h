/* One chunk of one stage, as the baker sees it: blobs in, blobs out. docs/chunks.md has the whole
 * picture. */
#pragma once

#include "common/memory.h"
#include "common/settings.h"
#include "worker/base/bytes.h"
#include "worker/base/pool.h"
#include "worker/base/report.h"

#include <stdatomic.h>

struct task_input {
    const char *stage, *name;
    struct bytes bytes;
};

struct task_output {
    char *name;
    struct buffer content;
    bool artifact;
};

struct loaded;

struct task {
    const char *kind;
    size_t chunk, chunks;
    const json_t *params, *resolved_settings;
    struct settings settings;
    const struct task_input *inputs;
    size_t input_count;
    struct pool *pool;
    struct loaded *loaded; /* what earlier tasks of the job have built */
    /* Told the units done so far, from any thread. May be NULL. */
    void (*on_progress)(void *listener, uint64_t units);
    void *listener;

    ARRAY(struct task_output) outputs;
    json_t *plan;  /* further stages, or NULL */
    json_t *notes; /* keys for the manifest, or NULL */
    struct report report;
    _Atomic uint64_t units;
};

/* Releases the results. */
void task_clear(struct task *task);

/* Walks the inputs of this stage and name, in chunk order; a NULL for either matches any. Start
 * with `after` NULL. */
const struct task_input *task_next_input(const struct task *task, const char *stage,
                                         const char *name, const struct task_input *after);

/* The first such input, or no bytes. */
struct bytes task_input(const struct task *task, const char *stage, const char *name);

/* Fails for an input that is not what its stage writes. */
bool task_bad_input(const char *stage, struct error *error);

size_t task_param(const struct task *task, const char *key);

/* This chunk's even share of `count` things. */
struct span {
    size_t first, count;
};
struct span task_span(const struct task *task, size_t count);

/* The span cut into groups of `size`, of which the last may be smaller. */
static inline size_t span_groups(struct span span, size_t size)
{
    return (span.count + size - 1) / size;
}

static inline struct span span_group(struct span span, size_t size, size_t group)
{
    size_t skipped = group * size, left = span.count - skipped;
    return (struct span){span.first + skipped, left < size ? left : size};
}

void task_advance(struct task *task, uint64_t units);

/* Both take `content`. */
void task_emit(struct task *task, const char *name, struct buffer content);
void task_emit_artifact(struct task *task, const char *name, struct buffer content);

/* Takes an object, and merges it into the manifest. Arrays are joined. */
void task_note(struct task *task, json_t *keys);
void notes_merge(json_t *into, json_t *keys);

/* Numbers get the digits of a float. */
struct buffer task_json_text(const json_t *json);
