/* The stages of the lightmap and of ambient occlusion:
 *
 *   atlas -> patches -> texels (chunks of patches) -> pages (a chunk for each) -> merge (likewise)
 *                    -> export (scene.glb)
 *
 * With several pages, the stages of borders.h come before "pages". */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

/* Adds the first two stages and returns the second, which plans the others. NULL if the job has no
 * such output. */
json_t *lightmap_plan(json_t *plan, const struct geometry *geometry,
                      const struct settings *settings);

/* Guesses at the cost of the stages that it will plan, and at their memory besides the scene. */
double lightmap_cost(const struct settings *settings);
double lightmap_memory(const struct settings *settings);

bool lightmap_run_atlas(struct task *task, struct error *error);
bool lightmap_run_patches(struct task *task, struct error *error);
bool lightmap_run_texels(struct task *task, struct error *error);
bool lightmap_run_page(struct task *task, struct error *error);
bool lightmap_run_export(struct task *task, struct error *error);
