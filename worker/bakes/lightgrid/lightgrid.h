/* The stages of lightgrid.dat: "ground" finds each cell's height, "cells" samples them, and
 * "grid-file" writes it. */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

void lightgrid_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings);
bool lightgrid_run_ground(struct task *task, struct error *error);
bool lightgrid_run_cells(struct task *task, struct error *error);
bool lightgrid_run_file(struct task *task, struct error *error);
