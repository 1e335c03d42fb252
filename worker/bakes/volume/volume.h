/* The stages of the irradiance volume: "volume" samples the grid and "points" the given places;
 * "volume-file" and "points-file" write them. */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

/* Fails if the bounds are empty, or there would be too many probes or none. */
bool volume_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings,
                 struct error *error);
bool volume_run(struct task *task, struct error *error);
bool volume_run_file(struct task *task, struct error *error);
bool volume_run_points(struct task *task, struct error *error);
bool volume_run_points_file(struct task *task, struct error *error);
