/* Little-endian fields taken from, and added to, a file in memory. */
#pragma once

#include "worker/formats/writer.h"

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

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_start_with(struct bytes bytes, const char *text)
{
    return bytes.size >= strlen(text) && memcmp(bytes.data, text, strlen(text)) == 0;
}

/* For the caller to free. */
static inline char *bytes_to_text(struct bytes bytes)
{
    char *text = mem_alloc(bytes.size + 1, 1);
    return bytes.size ? memcpy(text, bytes.data, bytes.size) : text;
}

static inline void put_bytes(writer *out, struct bytes bytes)
{
    ARRAY_RESERVE(*out, out->count + bytes.size + 1);
    if (bytes.size)
        memcpy(out->items + out->count, bytes.data, bytes.size);
    out->count += bytes.size;
}

static inline void put_counted(writer *out, struct bytes bytes, int size)
{
    write_integer(out, (uint32_t)bytes.size, size);
    put_bytes(out, bytes);
}

/* Blocks that are freed together. {0} is empty. */
typedef ARRAY(void *) block_list;

/* Takes a block from malloc, and returns it. */
static inline void *blocks_keep(block_list *blocks, void *block)
{
    ARRAY_PUSH(*blocks, block);
    return block;
}

static inline void blocks_free(block_list *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        free(blocks->items[i]);
    free(blocks->items);
}
