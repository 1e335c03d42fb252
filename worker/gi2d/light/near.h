/* Bounced light changes fastest beside the walls, where probes are too far apart for it. So they
 * leave out the elements that are near them, and each pixel sums those that are near it. */
#pragma once

#include "worker/gi2d/light/gather.h"

enum {
    NEAR_BATCH = 64
};

/* Points that lie close together. Arrays are read in whole eights. */
struct near_points {
    int count;
    struct rect bounds;
    float x[NEAR_BATCH], y[NEAR_BATCH];
};

/* The near elements' part of the mean radiance, and their share of the full turn. */
struct near_light {
    float light[3][NEAR_BATCH], share[NEAR_BATCH];
};

/* Zeroes the weights of the points from which one of the edges hides `target`. */
void near_hide(const edge_list *edges, vec2 target, const struct near_points *points,
               float *weights);

/* `edges` are all within gathering->near of the points. */
void near_sum(const struct gathering *gathering, const edge_list *edges,
              const struct near_points *points, struct near_light *sum);
