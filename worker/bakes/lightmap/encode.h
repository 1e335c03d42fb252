/* A page as 8-bit pixels. */
#pragma once

#include "worker/bakes/lightmap/page.h"

struct tone {
    float exposure, gamma; /* byte = 255 * (exposure * value)^(1 / gamma) */
    int channels;          /* 3, or 1 for red alone */
};

/* Returns new, dithered pixels, and counts in `*clipped` the charts' texels that were too bright.
 */
uint8_t *page_to_bytes(const struct page *page, struct tone tone, size_t *clipped);
