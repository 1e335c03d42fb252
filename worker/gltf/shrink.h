/* Making an image as small as a bake needs it. */
#pragma once

#include "worker/scene/scene.h"

/* The sRGB curve in both directions, fast enough for every pixel. */
#define SRGB_STEPS 16383
struct srgb_tables {
    float linear[256];
    uint8_t encoded[SRGB_STEPS + 1];
};

void srgb_tables_init(struct srgb_tables *tables);

static inline struct rgba8 srgb_tables_encode(const struct srgb_tables *tables,
                                              const float color[4])
{
    uint8_t bytes[3];
    for (int i = 0; i < 3; i++)
        bytes[i] = tables->encoded[lrintf(clampf(color[i], 0, 1) * SRGB_STEPS)];
    return (struct rgba8){bytes[0], bytes[1], bytes[2], lrintf(clampf(color[3], 0, 1) * 255)};
}

struct picture {
    struct rgba8 *pixels;
    int width, height;
};

/* The size to shrink to, with no pixels. */
struct picture shrink_size(int width, int height, bool keep_alpha);

/* Fills `small`, which is no larger than `large`, with means taken in linear light.
 * ALPHA_OPAQUE drops alpha. ALPHA_MASK keeps the share of pixels whose alpha reaches `cutoff`. */
void shrink(const struct srgb_tables *tables, struct picture large, enum alpha_mode mode,
            int cutoff, struct picture small);
