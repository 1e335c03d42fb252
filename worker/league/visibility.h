/* Which meshes of a map are drawn together.
 *
 * The game draws one state at a time: a layer, a shape of the Baron's pit, a quality, and eye candy
 * or none. The bake's visibility layers are the few states that it takes to draw every mesh. */
#pragma once

#include "worker/league/map.h"

/* A new array with each mesh's visibility layers, as bits. The first is the likeliest state of
 * `layer`, which counts from 0. A mesh has none if the layers ran out before one drew it. */
uint32_t *visibility_layers(const struct map *map, uint32_t layer);
