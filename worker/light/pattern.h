/* Stratified samples that neighbours share out.
 *
 * A site with n samples puts one in each of n strata. Its place in the stratum comes from its
 * place on a 32 x 32 tile, such that any 2^k x 2^k sites together put one sample in each of the
 * stratum's 4^k parts. Averaging neighbours then gives the error of one large stratified set,
 * which falls much faster than that of independent ones. */
#pragma once

#include "worker/base/random.h"

enum {
    PATTERN_BITS = 5,
    PATTERN_SIDE = 1 << PATTERN_BITS
};

struct pattern {
    uint32_t offsets[PATTERN_SIDE * PATTERN_SIDE]; /* as random_pair reads them */
};

void pattern_init(struct pattern *pattern);

static inline uint32_t pattern_place(uint32_t x, uint32_t y)
{
    return y % PATTERN_SIDE * PATTERN_SIDE + x % PATTERN_SIDE;
}

/* The seeds of two estimates that the filter compares. Each point of the second mirrors one of the
 * first within its stratum. Their errors then tend to be opposed: independent ones would, being
 * periodic, now and then agree across a whole wall and pass for real detail. */
static inline uint32_t pattern_pair_seed(uint32_t seed, uint32_t which)
{
    return seed * 2 + which;
}

/* One part of the unit square. */
struct stratum {
    vec2 corner, size;
    uint32_t shuffle, scramble;
};

/* Stratum `index` of any `count`. Each has an area of 1 / count. `aspect` is about how many
 * times as many cuts y gets as x. */
struct stratum pattern_stratum(uint32_t index, uint32_t count, float aspect, uint32_t seed);

static inline vec2 pattern_point(const struct pattern *pattern, const struct stratum *stratum,
                                 uint32_t place)
{
    uint32_t entry = (place ^ stratum->shuffle) % (PATTERN_SIDE * PATTERN_SIDE);
    vec2 offset = random_pair(pattern->offsets[(int)entry] ^ stratum->scramble);
    return (vec2){minf(stratum->corner.x + offset.x * stratum->size.x, 0x1.fffffep-1f),
                  minf(stratum->corner.y + offset.y * stratum->size.y, 0x1.fffffep-1f)};
}

/* A random point within half of each span from `center`. */
static inline vec3 pattern_spread(const struct stratum *stratum, uint32_t place, vec3 center,
                                  vec3 span_u, vec3 span_v)
{
    vec2 offset = random_pair(random_hash(stratum->scramble + place));
    return v3_madd(v3_madd(center, span_u, offset.x - 0.5f), span_v, offset.y - 0.5f);
}
