/* Finished pages (stitched, dilated and linear) for the stages that follow "pages". A page is
 * handed on only if some stage has asked for it. */
#pragma once

#include "worker/bakes/lightmap/images.h"
#include "worker/bakes/lightmap/page.h"
#include "worker/task/task.h"

/* Gives each chunk of `stage`, which has one for each page, that page of `image`. The job must
 * bake the image, and `plan` must hold the stage "pages". */
void finished_need(json_t *plan, json_t *stage, enum image image);

/* For the stage "pages", with each image. */
void finished_offer(struct task *task, enum image image, const struct page *page);

/* The page that finished_need asked for. It is a read-only view of the task's input: do not clear
 * it. Occlusion has the same plane three times. */
bool finished_page(const struct task *task, enum image image, struct page *page,
                   struct error *error);

/* The largest value of any channel. */
float finished_brightest(const struct page *page);
