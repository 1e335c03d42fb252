/* Telling each node of scene.glb where its lightmap is. */
#pragma once

#include "worker/scene/remesh.h"

/* Gives each node whose mesh is in several parts a child for each, writes regions into the nodes'
 * extras, and returns the list that scene_export describes. `parts` has an entry for each mesh. */
json_t *regions_write(const struct remesher *remesher, const struct parts *parts);
