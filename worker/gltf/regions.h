/* Telling each node of scene.glb where its lightmap is, and reading that back. */
#pragma once

#include "worker/gltf/remesh.h"

#define REGION_KEY "lightmap_region"
#define INSTANCE_REGIONS_KEY "lightmap_regions"

/* Gives each node whose mesh is in several parts a child for each, writes regions into the nodes'
 * extras, and returns the list that scene_export describes. `parts` has an entry for each mesh. */
json_t *regions_write(const struct remesher *remesher, const struct parts *parts);

/* The region of one of a node's copies: all of page 0, if its extras say nothing. */
struct lightmap_region regions_read(const json_t *node, size_t copy);
