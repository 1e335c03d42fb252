/* 16-bit floats, for values that are not negative. */
#pragma once

#include "worker/base/vec.h"

#include <stdint.h>
#include <string.h>

#define HALF_MAX 65504.0f

typedef uint16_t half;

/* Clamps to 0 and HALF_MAX; NaN gives 0. Scaling by 2^-112 lines the exponents up. */
static inline half half_from_float(float value)
{
    float scaled = clampf(value, 0, HALF_MAX) * 0x1p-112f;
    uint32_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    return (half)((bits + 0x1000) >> 13);
}

static inline float half_to_float(half value)
{
    uint32_t bits = (uint32_t)value << 13;
    float scaled;
    memcpy(&scaled, &bits, sizeof scaled);
    return scaled * 0x1p112f;
}
