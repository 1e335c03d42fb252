/* Finding where charts meet. */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/bakes/lightmap/stitch.h"
#include "worker/light/world.h"

/* The points of the seams that have both sides on this page, within meshes and between them. */
stitch_list seams_find(const struct world *world, const struct atlas *atlas, uint32_t page);

/* A stitch whose sides are on two pages. */
struct crossing {
    struct stitch stitch;
    uint32_t pages[2];
};

typedef ARRAY(struct crossing) crossing_list;

/* The points of all other seams. */
crossing_list seams_find_crossings(const struct world *world, const struct atlas *atlas);
