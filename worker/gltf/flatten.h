/* Writing every instance out in world space, straight into the blobs. */
#pragma once

#include "worker/gltf/import.h"
#include "worker/gltf/instances.h"
#include "worker/gltf/surfaces.h"

/* Sets imported->geometry and imported->materials, even if it then fails. */
bool flatten(const struct model *model, const struct pose *poses, const struct instances *instances,
             const struct surfaces *surfaces, struct pool *pool, struct imported *imported,
             struct report *report, struct error *error);
