/* KTX 2 textures of linear light in RGB9E5: three 9-bit mantissas that share an exponent. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/base/vec.h"

#include <stdbool.h>

#define RGB9E5_MAX 65408.0f

/* Clamps to 0 and RGB9E5_MAX; NaN gives 0. Each channel is off by at most a 512th of the largest,
 * or by 2^-25. */
uint32_t rgb9e5_pack(vec3 color);

struct ktx2_image {
    const uint32_t *texels; /* from rgb9e5_pack: along a row, then from the top row, then slices */
    size_t width, height;
    size_t depth; /* 0 for a 2D texture */
    bool zstd;
};

/* One level, with no mip maps. On failure the buffer is empty. */
struct buffer ktx2_write(const struct ktx2_image *image);
