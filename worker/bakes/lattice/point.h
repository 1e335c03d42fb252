/* What the files of this folder share. A chunk's blob is a bundle of the samples, response_values
 * for each point, and then the points. */
#pragma once

#include "worker/bakes/lattice/lattice.h"

enum footing {
    FOOTING_OPEN,
    FOOTING_BEHIND, /* it sees the level from the back, as from outside a room of one-sided walls */
    FOOTING_MOVED,  /* it is in a solid, and was sampled just outside or in a pocket */
    FOOTING_BURIED, /* it is deep in a solid, and was not sampled */
};

struct point {
    float nearness; /* as in struct estimates */
    uint8_t footing;
    uint8_t in_level; /* it sees mostly the fronts of faces */
    uint8_t sees_backs;
    uint8_t links; /* bits 0 to 2 say that it sees the next point along that axis */
};

struct sample {
    vec3 sharp, halves[2];
};

/* footing.c: fills in each point's footing and what it sees, and moves the sites that need it. */
void footing_find(const struct lattice *lattice, struct gatherer *gatherer, struct site *sites,
                  size_t count, struct point *points);

/* fill.c: gives the points that are not in the open the light of neighbours that are. */
void fill_points(const struct lattice *lattice, const struct point *points, const float *unseen,
                 struct pool *pool, const struct lattice_light *light);

/* Whether a point and the next along an axis are in the same air. */
static inline bool points_are_linked(const struct point *point, size_t stride, int axis)
{
    return point->links >> axis & 1 && point[stride].footing <= FOOTING_BEHIND;
}
