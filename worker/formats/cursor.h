/* Little-endian fields taken from the front of a file in memory. */
#pragma once

#include "common/memory.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

/* Past the end it gives zeros and no bytes, so a reader checks `broken` once in a while. */
struct cursor {
    struct bytes rest;
    bool broken;
};

static inline struct bytes cursor_take(struct cursor *cursor, uint64_t size)
{
    cursor->broken |= size > cursor->rest.size;
    struct bytes taken = {cursor->rest.data, cursor->broken ? 0 : (size_t)size};
    if (taken.size)
        cursor->rest = (struct bytes){taken.data + taken.size, cursor->rest.size - taken.size};
    return taken;
}

/* Of up to 8 bytes. */
static inline uint64_t bytes_integer(struct bytes bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value |= (uint64_t)bytes.data[i] << 8 * i;
    return value;
}

static inline uint32_t cursor_integer(struct cursor *cursor, int size)
{
    return (uint32_t)bytes_integer(cursor_take(cursor, (uint64_t)size));
}

static inline void cursor_floats(struct cursor *cursor, float *values, size_t count)
{
    struct bytes taken = cursor_take(cursor, count * sizeof *values);
    if (taken.size)
        memcpy(values, taken.data, taken.size);
}

static inline float cursor_float(struct cursor *cursor)
{
    float value = 0;
    cursor_floats(cursor, &value, 1);
    return value;
}

static inline vec3 cursor_vec3(struct cursor *cursor)
{
    float values[3] = {0};
    cursor_floats(cursor, values, 3);
    return v3_from(values);
}

/* A length of `size` bytes, and that many bytes. */
static inline struct bytes cursor_counted(struct cursor *cursor, int size)
{
    return cursor_take(cursor, cursor_integer(cursor, size));
}

/* A 32-bit count of items that take `least` bytes or more each; 0 if they cannot all be there. */
static inline uint32_t cursor_count(struct cursor *cursor, size_t least)
{
    uint32_t count = cursor_integer(cursor, 4);
    cursor->broken |= count > cursor->rest.size / least;
    return cursor->broken ? 0 : count;
}

/* What was taken since the cursor was `earlier`. */
static inline struct bytes cursor_since(const struct cursor *cursor, struct cursor earlier)
{
    return (struct bytes){earlier.rest.data, earlier.rest.size - cursor->rest.size};
}

/* For the caller to free. */
static inline char *bytes_to_text(struct bytes bytes)
{
    char *text = mem_alloc(bytes.size + 1, 1);
    return bytes.size ? memcpy(text, bytes.data, bytes.size) : text;
}
