/* What an engine needs besides the generic results: pages in its own format, regions in its own
 * terms, and a loader. The folders beside this file hold the loaders. */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/task/task.h"

/* Plans the target's stage and the preview, if the job has them. `plan` must hold "pages". */
void targets_plan(json_t *plan, const struct atlas *atlas, const struct settings *settings);
bool targets_run(struct task *task, struct error *error);

/* Adds the engine's form of its region to each of the manifest's `lightmap.nodes`. */
void targets_convert_regions(const struct settings *settings, json_t *nodes);

/* Notes the list from lamps_read, if a loader will read it. */
void targets_note_lights(struct task *task, json_t *light_nodes);
