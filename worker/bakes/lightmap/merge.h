/* The merged image: light and ambient occlusion in one, computed as LLightmap does. It is a stage
 * of its own, because normalising needs the brightest texel of all pages. */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/bakes/lightmap/images.h"
#include "worker/bakes/lightmap/page.h"
#include "worker/task/task.h"

/* Both do nothing unless the job merges. The second is for the stage "pages", with each finished
 * image: it hands on the brightest texel. */
void merge_plan(json_t *plan, const struct atlas *atlas, const struct settings *settings);
void merge_offer(struct task *task, enum image image, const struct page *page);

bool merge_run(struct task *task, struct error *error);
