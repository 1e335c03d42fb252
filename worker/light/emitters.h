/* Emissive triangles as lights. */
#pragma once

#include "worker/light/surface.h"
#include "worker/light/tree.h"

struct emitter;

struct emitters {
    const struct surfaces *surfaces;
    struct tree tree;
    struct emitter *items;      /* by the tree's ids */
    uint32_t *rank_of_triangle; /* in the tree; UINT32_MAX for those left to gather rays */
};

/* `classes` are the tracer's. */
void emitters_build(struct emitters *emitters, const struct surfaces *surfaces,
                    const uint8_t *classes);
void emitters_clear(struct emitters *emitters);

/* For each receiver, the aimed share of the light of one point of one emitter, picked by its
 * random numbers `x` and `y`. There must be an emitter. */
void emitters_sample(const struct emitters *emitters, const struct receivers *receivers,
                     const float *x, const float *y, struct arrivals *arrivals);

/* The share of a triangle's emission that is left to a gather ray which met it. */
float emitters_gathered_share(const struct emitters *emitters, vec3 position, vec3 normal,
                              uint32_t triangle, vec3 direction, float distance);
