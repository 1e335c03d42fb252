/* Little-endian numbers appended to a file in memory. */
#pragma once

#include "common/memory.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

#include <string.h>

typedef ARRAY(uint8_t) writer;

static inline void write_integer(writer *out, uint32_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        ARRAY_PUSH(*out, (uint8_t)(value >> 8 * i));
}

static inline void write_bytes(writer *out, struct bytes bytes)
{
    ARRAY_RESERVE(*out, out->count + bytes.size + 1);
    if (bytes.size)
        memcpy(out->items + out->count, bytes.data, bytes.size);
    out->count += bytes.size;
}

/* A length of `size` bytes, and the bytes. */
static inline void write_counted(writer *out, struct bytes bytes, int size)
{
    write_integer(out, (uint32_t)bytes.size, size);
    write_bytes(out, bytes);
}

/* Of 32 bits each. */
static inline void write_words(writer *out, const void *words, size_t count)
{
    write_bytes(out, (struct bytes){words, 4 * count});
}

static inline void write_float(writer *out, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    write_integer(out, bits, 4);
}

static inline void write_vec3(writer *out, vec3 value)
{
    write_float(out, value.x);
    write_float(out, value.y);
    write_float(out, value.z);
}
