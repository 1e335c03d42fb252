/* Every kind of stage, by name. */
#pragma once

#include "worker/task/task.h"

/* Runs a task whose kind, chunk, params, resolved settings, inputs, pool and `loaded` are set.
 * Warnings and notes also become an output called "notes", for the manifest. */
bool stages_run(struct task *task, struct error *error);
