/* Patches: the unit in which texels are baked. A patch is one chart, or one tile of a large chart.
 * It is sampled and filtered by itself, so charts cannot mix and chunks need nothing of each other.
 * Tiles overlap, and fade into one another there. */
#pragma once

#include "common/memory.h"
#include "worker/atlas/atlas.h"

/* A bilinear read reaches texels whose centres are within one texel; those at the very end of
 * that have no weight. */
#define READ_REACH 0.99f

struct patch {
    uint32_t chart;
    uint32_t texels;                     /* an estimate */
    uint16_t low[2], high[2];            /* x and y; `high` is one past the last */
    uint8_t fades_low[2], fades_high[2]; /* whether another tile overlaps that side */
};

typedef ARRAY(struct patch) patch_list;

/* All of an atlas's patches, page by page. */
patch_list patches_cut(const struct atlas *atlas);

/* How much a texel counts against the tiles that overlap it: 255 where there are none. */
uint8_t patch_weight(const struct patch *patch, int x, int y);
