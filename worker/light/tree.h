/* Picks one of many lights, roughly in proportion to what it gives a point, in logarithmic time
 * (after Conty Estevez and Kulla 2018, without their cones). */
#pragma once

#include "worker/light/receivers.h"

#include <stddef.h>
#include <stdint.h>

struct tree_light {
    vec3 center;
    float radius, power;
    float range;   /* it gives nothing from farther than this; may be INFINITY */
    float plateau; /* it grows no brighter within this distance */
    vec3 facing;   /* if not zero, it shines to this side of its centre alone */
    uint32_t id;
};

struct tree_node;

/* {0} is an empty tree. */
struct tree {
    struct tree_node *nodes;
    uint32_t *ids; /* by rank */
    size_t light_count;
};

/* Reorders `lights`. A light's rank is its place in that new order. */
void tree_build(struct tree *tree, struct tree_light *lights, size_t count);
void tree_clear(struct tree *tree);

/* One for each receiver. */
struct picks {
    float chance[FAN_MOST_SITES]; /* 0 if no light can reach the receiver */
    float random[FAN_MOST_SITES]; /* what is left of the random number, stretched back to 0..1 */
    uint32_t id[FAN_MOST_SITES];
};

/* Picks a light for each receiver, whose normal may be zero. The tree must not be empty. */
void tree_pick(const struct tree *tree, const struct receivers *receivers, const float *randoms,
               struct picks *picks);

/* The chance that tree_pick picks the light of this rank. */
float tree_chance(const struct tree *tree, const vec3 *position, const vec3 *normal, size_t rank);
