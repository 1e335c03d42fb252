/* Picks one of many lights, roughly in proportion to what it gives a point, in logarithmic time
 * (after Conty Estevez and Kulla 2018, without their cones). */
#pragma once

#include "worker/base/vec.h"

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
    size_t light_count;
};

/* Reorders `lights`. A light's rank is its place in that new order. */
void tree_build(struct tree *tree, struct tree_light *lights, size_t count);
void tree_clear(struct tree *tree);

/* Picks a light for a receiver whose `normal` may be zero, and returns the chance of that pick,
 * or 0 if no light can reach it. `*random` is stretched back to 0..1 for further use. */
float tree_pick(const struct tree *tree, vec3 position, vec3 normal, float *random, uint32_t *id);

/* The chance that tree_pick picks the light of this rank. */
float tree_chance(const struct tree *tree, vec3 position, vec3 normal, size_t rank);
