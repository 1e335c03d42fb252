/* Pieces of SQL that the scheduler's statements share. */
#pragma once

/* Whether a row of `workers` has the memory and the features for one of `queue` or `stages`. */
#define HAS_MEMORY(worker, stage) "(NOT " worker ".memory OR " stage ".memory <= " worker ".memory)"
#define HAS_FEATURES(worker, stage)                            \
    "(" stage ".features IN ('[]', " worker                    \
    ".features) OR NOT EXISTS (SELECT 1 FROM json_each(" stage \
    ".features) WHERE value NOT IN (SELECT value FROM json_each(" worker ".features))))"
#define FITS(worker, stage) HAS_MEMORY(worker, stage) " AND " HAS_FEATURES(worker, stage)

/* Both are worded as the partial indexes that serve them. */
#define IS_IDLE(worker) worker ".available AND " worker ".held = 0"
#define IS_RUNNABLE(queue) queue ".ready > 0 AND NOT " queue ".paused"
