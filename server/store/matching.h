/* Pieces of SQL that the scheduler's statements share. `w` must name a row of `workers`, and `q`
 * one of `queue`, or for FITS and HAS_FEATURES of anything with its memory and features. */
#pragma once

#define HAS_FEATURES                                                                        \
    " (q.features IN ('[]', w.features) OR NOT EXISTS (SELECT 1 FROM json_each(q.features)" \
    " WHERE value NOT IN (SELECT value FROM json_each(w.features))))"
/* A worker that names no memory has no limit. */
#define FITS " (NOT w.memory OR q.memory <= w.memory) AND" HAS_FEATURES

/* Both are worded as the partial indexes that serve them. */
#define IS_IDLE " w.available AND w.held = 0"
#define IS_RUNNABLE " q.ready > 0 AND NOT q.paused"
