/* The stage "shadow-maps", whose chunks each trace and write one face of one light's map. */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

/* Notes the maps in the manifest, too. Fails if they would have too many texels. */
bool shadowmap_plan(struct task *task, const struct lights *lights, struct error *error);
bool shadowmap_run(struct task *task, struct error *error);
