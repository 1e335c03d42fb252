/* The stage that gives the dashboard something to show before the bake is done. Its outputs are no
 * artifacts; docs/dashboard.md has their formats. */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

/* Call it right after bounce_plan, so that the stage runs before the long ones. */
void live_preview_plan(json_t *plan, const struct geometry *geometry,
                       const struct settings *settings);
bool live_preview_run(struct task *task, struct error *error);

/* The same for a stage that passes on the heights of the light grid's "ground", which the grid's
 * file lacks. */
void live_preview_plan_ground(json_t *plan, const struct settings *settings);
bool live_preview_run_ground(struct task *task, struct error *error);
