/* The stages of lightgrid.dat: "ground" finds each cell's height, "cells" samples them, and
 * "grid-file" writes it. */
#pragma once

#include "worker/task/task.h"

/* Fails if an uploaded grid or the region to rebake cannot be used. */
bool lightgrid_plan(struct task *task, struct error *error);
bool lightgrid_run_ground(struct task *task, struct error *error);
bool lightgrid_run_cells(struct task *task, struct error *error);
bool lightgrid_run_file(struct task *task, struct error *error);
