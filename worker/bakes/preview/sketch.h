/* A plain copy of the scene's geometry, which the dashboard draws until there is a scene.glb, and
 * for jobs that make none. */
#pragma once

#include "worker/light/surface.h"
#include "worker/task/task.h"

/* Emits preview/mesh.bin, and adds `area`, `vertices`, `triangles` and `parts` to `description`. */
void sketch_emit(struct task *task, const struct surfaces *surfaces, json_t *description);

/* A new array. */
json_t *sketch_point(vec3 point);
