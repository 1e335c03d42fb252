/* preview.glb: the scene with its light in its textures, and unlit materials. glTF cannot multiply
 * two textures, so each page is painted with albedo times light.
 *
 *   pages -> preview-pages (a chunk for each) -> preview-file */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/task/task.h"

void preview_plan(json_t *plan, const struct atlas *atlas, const struct settings *settings);
bool preview_run_page(struct task *task, struct error *error);
bool preview_run_file(struct task *task, struct error *error);
