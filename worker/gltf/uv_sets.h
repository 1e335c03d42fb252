/* Making room for a new TEXCOORD_1. */
#pragma once

#include "worker/gltf/model.h"

/* Where an unwrapped mesh has a material that reads TEXCOORD_1, turns the material to a free set,
 * and gives the old data that name too in every primitive that has the material. Only the JSON
 * changes. `is_unwrapped` has a flag for each mesh. */
void uv_sets_vacate(struct model *model, const bool *is_unwrapped);
