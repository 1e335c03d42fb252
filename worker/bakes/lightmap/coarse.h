/* A large sheet at a lower resolution. Gathered light changes slowly away from other surfaces, so
 * it is sampled and filtered here, and its cost follows the scene rather than the page.
 *
 * A node is the texels of one square that are linked within it. So a wall parts nodes as it parts
 * texels, and nothing is blended across it. */
#pragma once

#include "worker/bakes/lightmap/sheet.h"

struct coarse {
    struct sheet *fine;
    struct sheet *sheet; /* its texels are the nodes; `fine` itself, if that is small */
    uint32_t *nodes;     /* by fine texel */
    vec2 *centers;       /* by node: where in the page it is sampled */
};

/* `fine` must be linked. */
void coarse_open(struct coarse *coarse, struct sheet *fine);
void coarse_close(struct coarse *coarse);

/* A new array of each node's mean of `values`, which are by fine texel. */
float *coarse_means(const struct coarse *coarse, const float *values);

/* Sets those of `flags` that a node has on its texels. */
void coarse_share_flags(const struct coarse *coarse, uint8_t flags);

/* Interpolates the nodes' values, of which the fourth lane is the caller's own, for each texel. */
void coarse_spread(const struct coarse *coarse, const quad *by_node, quad *by_texel);

/* How far a node's value is from the line between its neighbours, on the worse axis. */
float coarse_bend(const struct coarse *coarse, const vec3 *by_node, uint32_t node);
