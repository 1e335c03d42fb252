/* Where two charts meet along an edge of the scene, reads from either side should agree. */
#pragma once

#include "common/memory.h"
#include "worker/atlas/atlas.h"
#include "worker/bakes/lightmap/page.h"

/* One point of a seam, as it lies in the page on each side, in texels. */
struct stitch {
    vec2 sides[2];
};

typedef ARRAY(struct stitch) stitch_list;

/* The points of the seams that have both sides on this page, within meshes and between them. */
stitch_list seams_find(const struct geometry *geometry, const struct atlas *atlas, uint32_t page);

/* Nudges the texels along the seams until they agree. */
void seams_close(struct page *page, const stitch_list *stitches);
