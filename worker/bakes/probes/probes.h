/* The stages of the .probe file: "probes" samples them, and "probe-file" writes it. */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

/* Fails if there would be too many probes. */
bool probes_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings,
                 struct error *error);
bool probes_run(struct task *task, struct error *error);
bool probes_run_file(struct task *task, struct error *error);
