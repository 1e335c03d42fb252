/* The stages that bake a 2D scene. docs/gi2d.md describes the model and the method.
 *
 * gi2d-scene ─ for each layer: walls ─ probes ─ pixels ─ images */
#pragma once

#include "worker/task/task.h"

/* For a 3D scene's planner: fails if gi2d is among the outputs. */
bool gi2d_refuse_for_3d(const struct settings *settings, struct error *error);

bool gi2d_run_scene(struct task *task, struct error *error);
bool gi2d_run_walls(struct task *task, struct error *error);
bool gi2d_run_probes(struct task *task, struct error *error);
bool gi2d_run_pixels(struct task *task, struct error *error);
bool gi2d_run_images(struct task *task, struct error *error);
