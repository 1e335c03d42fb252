/* Writing every instance out in world space, straight into the blobs. */
#pragma once

#include "worker/scene/import.h"
#include "worker/scene/instances.h"
#include "worker/scene/surfaces.h"

/* Sets imported->geometry and imported->materials, even if it then fails. */
bool flatten(const struct model *model, const struct pose *poses, const struct instances *instances,
             const struct surfaces *surfaces, struct pool *pool, struct imported *imported,
             struct report *report, struct error *error);
