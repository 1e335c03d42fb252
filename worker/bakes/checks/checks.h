/* The stage that warns of likely mistakes in a scene. It reads nothing of `quality` or `seed`, and
 * changes no result. docs/checks.md gives each rule. */
#pragma once

#include "worker/task/task.h"

/* Returns the stage. With check_only it also reports what the bake would need, from its param
 * "peak_memory" and the atlas if there is one. */
json_t *checks_plan(json_t *plan, const struct settings *settings, bool has_atlas);
bool checks_run(struct task *task, struct error *error);
