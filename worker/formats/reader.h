/* Little-endian numbers taken from the front of a file in memory. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/base/vec.h"

#include <string.h>

struct reader {
    struct bytes rest;
    bool cut_off; /* set once a read has passed the end; such reads give 0 or NULL */
};

static inline const uint8_t *read_bytes(struct reader *in, size_t size)
{
    in->cut_off |= size > in->rest.size;
    if (in->cut_off || !size)
        return NULL;
    const uint8_t *data = in->rest.data;
    in->rest = (struct bytes){data + size, in->rest.size - size};
    return data;
}

static inline uint32_t read_integer(struct reader *in, int bytes)
{
    const uint8_t *data = read_bytes(in, (size_t)bytes);
    uint32_t value = 0;
    for (int i = 0; data && i < bytes; i++)
        value |= (uint32_t)data[i] << 8 * i;
    return value;
}

static inline float read_float(struct reader *in)
{
    uint32_t bits = read_integer(in, 4);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline vec3 read_vec3(struct reader *in)
{
    float x = read_float(in), y = read_float(in);
    return (vec3){x, y, read_float(in)};
}
