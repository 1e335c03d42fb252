/* Makes scene.glb fit for importers that renumber and rename nodes, and know no GPU instancing. */
#pragma once

#include "worker/gltf/model.h"

/* Turns each GPU instance into a child node. Then gives every node N that has a mesh or a light
 * an empty child named "bakefarm_N", by which a loader finds it. `regions` is the result of
 * regions_write, and is kept true. */
void markers_write(struct model *model, json_t *regions);
