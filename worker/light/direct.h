/* Light that is aimed for: lamps, emitters and the bright parts of a sky, with their shadows. */
#pragma once

#include "worker/light/response.h"
#include "worker/light/world.h"

/* Sites that wait for a light to be picked, so that it is done for many at once. */
struct aims {
    struct receivers at;
    float x[FAN_MOST_SITES], y[FAN_MOST_SITES]; /* random numbers */
    site_vectors weight;
    uint32_t owner[FAN_MOST_SITES];
};

/* A queue of shadow rays that adds what gets through to a tally. One for each thread. */
struct shadows {
    struct rays rays;
    struct aims samples, hot_samples;
    const struct lamp_set *sampled_lamps;
    const struct world *world;
    struct tally tally;
    /* If not NULL, each site's entry collects the marks of the rays that reach their light. */
    uint64_t *reached;
    uint64_t marks[RAY_BATCH], mark;
};

void shadows_begin(struct shadows *shadows, const struct world *world, struct tally tally);

/* The tally is complete only after this. */
void shadows_flush(struct shadows *shadows);

/* The mark of a lamp's rays. Lamps share marks when there are over 64. */
static inline uint64_t direct_mark(size_t lamp)
{
    return (uint64_t)1 << lamp % 64;
}

/* The marks of the lamps that give none of the sites a value of `light`, even unshadowed. */
uint64_t direct_faint(const struct lamp_set *lamps, const struct site *sites, size_t count,
                      float light);

/* Queues the sharp part of the lamps that have one of `marks`, at each site's very position.
 * Site i adds `weight` times its light to entry first_owner + i / group. */
void direct_sharp(struct shadows *shadows, const struct lamp_set *lamps, uint64_t marks,
                  const struct site *sites, size_t count, size_t group, uint32_t first_owner,
                  float weight);

/* Whether direct_sample has anything to find. */
bool direct_has_sampled(const struct world *world, const struct lamp_set *lamps);

/* Queues one sample of each kind of light that is not sharp. `lamps` stay the same until the
 * flush. */
void direct_sample(struct shadows *shadows, const struct lamp_set *lamps, const struct site *site,
                   vec2 random, vec3 weight, uint32_t owner);

/* Queues the mean of `samples` of them for each site, stratified. */
void direct_sampled(struct shadows *shadows, const struct lamp_set *lamps, const struct site *sites,
                    size_t count, uint32_t samples, uint32_t seed);

/* Queues a ray that adds 1 if the arrival reaches the site's front, whatever its strength. */
void direct_visibility(struct shadows *shadows, const struct site *site, struct arrival arrival,
                       uint32_t owner);

/* Queues one sample of the hot spots, whose light has bounced once. */
void direct_hot_spot(struct shadows *shadows, const struct site *site, float random, vec3 weight,
                     uint32_t owner);
