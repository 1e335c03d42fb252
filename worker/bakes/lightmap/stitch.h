/* Where two charts meet in the scene, reads from either side should agree. */
#pragma once

#include "common/memory.h"
#include "worker/bakes/lightmap/page.h"

/* One point of a seam, as it lies in the page on each side, in texels. */
struct stitch {
    vec2 sides[2];
};

typedef ARRAY(struct stitch) stitch_list;

/* Nudges the texels along the seams until they agree. */
void stitches_close(struct page *page, const stitch_list *stitches);
