/* Direct light, exact at every point. For each source, a block of points is quartered again and
 * again, and each part keeps only the edges that may shadow it. So shadows cost time only along
 * their edges, and a source that walls hide from a block costs it one walk of the tree. */
#pragma once

#include "worker/gi2d/light/shaft.h"
#include "worker/gi2d/light/shine.h"

enum {
    BLOCK_LEVELS = 4,
    BLOCK_GROUPS = 1 << 2 * BLOCK_LEVELS,
    BLOCK_SIDE = GROUP_SIDE << BLOCK_LEVELS
};

/* One thread's block of points. Each run of 4, 16 or 64 groups should lie close together. */
struct block {
    struct group groups[BLOCK_GROUPS];

    struct rect bounds[BLOCK_LEVELS + 1][BLOCK_GROUPS];
    ARRAY(struct blocker) blockers; /* a stack of lists, one for each level */
    struct shaft shaft;
    struct shine_scratch scratch;
};

struct block *blocks_new(int count);
void blocks_free(struct block *blocks, int count);

/* Sets the groups' light from their points and bounds. */
void direct_light(const struct plane *plane, struct block *block);
