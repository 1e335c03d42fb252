/* Finding where charts meet. */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/bakes/lightmap/stitch.h"
#include "worker/light/world.h"

/* The points of the seams that have both sides on this page, within meshes and between them. */
stitch_list seams_find(const struct world *world, const struct atlas *atlas, uint32_t page);
