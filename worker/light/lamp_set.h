/* Lamps sorted by how their light is found. Sharp ones are tested at every site, and their light
 * is never filtered. The rest are sampled at random.
 *
 * With many lamps, the sampled part of each stops growing within the lamp's reach, and the sharp
 * part is the peak above that. Neither part then has an edge of its own. */
#pragma once

#include "worker/light/lamp.h"
#include "worker/light/tree.h"

struct reaching_lamp {
    struct light light;
    float reach; /* 0 if it is nowhere sharp; may be INFINITY */
    float hot;   /* as in hot_spots.h */
};

struct lamp_set {
    struct reaching_lamp *lamps;
    size_t count;
    uint32_t *sampled_suns; /* numbers in `lamps`, as are the tree's ids */
    size_t sampled_sun_count;
    struct tree tree;
};

enum lamp_use {
    LAMPS_SHOWN,    /* the direct light of a result: leaves out lamps that only bounce */
    LAMPS_BOUNCING, /* the direct light of the cache */
    LAMPS_SAMPLED,  /* one pick for a path's vertex: all lamps, none of them sharp */
};

/* `hot_distances` are read for the uses that bounce. */
void lamp_set_build(struct lamp_set *set, const struct light *lights, const float *hot_distances,
                    size_t count, enum lamp_use use);
void lamp_set_clear(struct lamp_set *set);

/* The share of a lamp's light that is in the sharp part, at this distance. */
static inline float lamp_sharp_share(const struct reaching_lamp *lamp, float distance)
{
    float share = maxf(1 - distance * distance / (lamp->reach * lamp->reach), 0);
    return lamp->reach == INFINITY ? 1 : share;
}
