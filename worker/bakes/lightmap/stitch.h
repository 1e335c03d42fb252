/* Where two charts meet in the scene, reads from either side should agree. */
#pragma once

#include "common/memory.h"
#include "worker/bakes/lightmap/page.h"

/* A bilinear read: the left texel of each of its two rows, and the weights of the right texels and
 * of the lower row. */
struct tap {
    uint32_t rows[2];
    vec2 weights;
};

/* One point of a seam, as it is read on each side. */
struct stitch {
    struct tap sides[2];
};

typedef ARRAY(struct stitch) stitch_list;

/* `point` is in texels of a page. */
struct tap tap_at(size_t size, vec2 point);

/* Nudges the texels along the seams until they agree. `pinned` is NULL, or says for each texel
 * whether it must stay as it is. */
void stitches_close(struct page *page, const struct stitch *stitches, size_t count,
                    const bool *pinned);

/* The same, with more rounds wherever a gap is left, as between two unlike grids of texels. */
void stitches_close_tightly(struct page *page, const struct stitch *stitches, size_t count);
