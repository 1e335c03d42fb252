/* Writing a bake into a map's files. */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/league/map.h"

/* Gives each mesh that has a place in the atlas its UVs and its baked light channel. `geometry` is
 * what the map was imported as. Returns a new array with each page's path, in `folder`: they count
 * from 0.tex, past the names that other channels still need. The array must outlive the map. */
json_t *relight_meshes(struct map *map, const struct geometry *geometry, const struct atlas *atlas,
                       const char *folder, struct error *error);

/* Takes NO_BAKED_LIGHTING from the materials of lightmapped meshes where that is safe. Returns a
 * new {"lit_materials": [name], "unlit_materials": [{"name", "reason"}]}, and warns of the latter.
 */
json_t *relight_materials(struct map *map, struct report *report);

/* Makes the materials.bin name the grid. */
void relight_name_grid(struct map *map, const char *path, const struct settings *settings,
                       struct report *report);
