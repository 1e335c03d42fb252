/* The atlas of an uploaded lightmap. Each instance lies in the region that the scene file gives it,
 * whatever that overlaps. */
#pragma once

#include "worker/atlas/draft.h"

/* Fails unless the scene has regions, and on exactly this many pages. Warns of meshes that the
 * lightmap cannot light. */
bool exact_check(const struct geometry *geometry, size_t page_count, struct report *report,
                 struct error *error);

/* Places the draft's meshes, which must have passed exact_check. */
void exact_place(struct draft *draft);
