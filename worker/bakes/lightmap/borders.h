/* Seams between pages. Only the texels that their stitches read, the borders, leave a page:
 *
 *   seams (finds them) -> borders (copies them, a chunk a page) -> stitch (closes them) -> pages */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/bakes/lightmap/page.h"

/* Adds those three stages, for a job that has planned the texels of several pages.
 * `texel_chunks` holds each page's range of them. */
void borders_plan(json_t *plan, const struct atlas *atlas, const struct geometry *geometry,
                  json_t *texel_chunks);

/* For the stage "pages" of such a job. */
void borders_need(json_t *stage);

bool borders_run_seams(struct task *task, struct error *error);
bool borders_run_copy(struct task *task, struct error *error);
bool borders_run_stitch(struct task *task, struct error *error);

/* Puts the stitched border into the task's page. `*pinned` becomes NULL if there is none, or else
 * marks its texels and is the caller's to free. */
bool borders_apply(const struct task *task, enum image image, struct page *page, bool **pinned,
                   struct error *error);
