/* scene.glb: the input with the atlas as TEXCOORD_1, and nothing else lost. */
#pragma once

#include "common/settings.h"
#include "worker/atlas/atlas.h"
#include "worker/input/files.h"

/* `files` and `settings` are those that `geometry` was imported with. `*nodes` becomes a new array
 * with {"node", "name", "page", "scale": [u, v], "bias": [u, v]} for each node of the new file
 * that has a lightmap: its texels are at TEXCOORD_1 * scale + bias on that page. A mesh that
 * spans pages becomes one child node a page. Each GPU instance has its own entry, which adds its
 * number as "instance". */
bool scene_export(struct files *files, const struct settings *settings,
                  const struct geometry *geometry, const struct atlas *atlas, struct buffer *glb,
                  json_t **nodes, struct error *error);
