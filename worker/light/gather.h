/* The integrator: light that is found by casting rays from sites in all directions. A ray ends in
 * the sky or in the cache. Where the cache has no answer, it goes on as a path. */
#pragma once

#include "worker/light/cache.h"
#include "worker/light/direct.h"
#include "worker/light/fan.h"

struct uploaded;

struct gather_plan {
    const struct world *world;
    const struct uploaded *uploaded; /* if not NULL, rays end in it where they can */
    const struct cache *cache;       /* its `last` has had `bounces` passes */
    int bounces;
    bool skips_direct; /* leaves out the sky and emitters that a site sees itself */
    /* Hits nearer than this many cell sizes go on as paths. A site in a corner sees only a few
     * cells, and would otherwise show their outlines and their noise. */
    float near_cells;
};

/* What a site's own rays met, for telling whether it is buried. */
struct sightings {
    uint32_t rays;
    uint32_t backs; /* back faces */
    uint32_t lit;   /* those that brought any light */
    uint32_t close; /* those that ended within the width */
    float nearness; /* the sum of 1 / (distance + width) */
    float width;    /* the caller's: the site's size */
};

/* Scratch space for one thread. */
struct gatherer;

/* An array with one for each thread; release it with free(). */
struct gatherer *gatherers_new(int threads);
struct gatherer *gatherer_of(struct gatherer *gatherers, int thread);

/* A shadow queue that is the caller's between calls of gather. */
struct shadows *gatherer_shadows(struct gatherer *gatherer);

/* Adds to `tally` the mean of `samples` stratified rays from each of up to FAN_MOST_SITES
 * sites. `sightings`, one for each site, may be NULL. */
void gather(struct gatherer *gatherer, const struct gather_plan *plan, const struct site *sites,
            size_t count, uint32_t samples, uint32_t seed, struct tally tally,
            struct sightings *sightings);

/* The same for ambient occlusion: the cosine-weighted share of directions that are open as far
 * as `distance`. */
void gather_openness(struct gatherer *gatherer, const struct world *world, const struct site *sites,
                     size_t count, uint32_t samples, uint32_t seed, float distance, vec3 *values);

/* Inside a solid, most rays meet back faces and next to none bring light. */
static inline bool sightings_mean_buried(const struct sightings *seen)
{
    return seen->backs > seen->rays / 2 && seen->lit <= seen->rays / 32;
}
