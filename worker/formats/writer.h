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

static inline void write_bytes(writer *out, const void *data, size_t size)
{
    ARRAY_RESERVE(*out, out->count + size);
    if (size)
        memcpy(out->items + out->count, data, size);
    out->count += size;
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
