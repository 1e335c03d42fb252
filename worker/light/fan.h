/* The stratified rays of a group of sites, made a batch at a time. Rays of one stratum follow each
 * other, so that packets are coherent. On a surface they are spread by the cosine; in the air,
 * evenly over the sphere. */
#pragma once

#include "worker/light/pattern.h"
#include "worker/light/receivers.h"
#include "worker/trace/trace.h"

struct fan {
    const struct pattern *pattern;
    struct receivers at;
    uint32_t samples, seed, next_sample;
    bool in_air;
    site_vectors span_u, span_v, tangent, bitangent;
    uint32_t place[FAN_MOST_SITES];
};

/* The sites are all on surfaces or all in the air. */
void fan_begin(struct fan *fan, const struct pattern *pattern, const struct site *sites,
               size_t count, uint32_t samples, uint32_t seed);

/* Refills `rays`, or returns false when all are made. Owners are site numbers, weights 1. */
bool fan_next(struct fan *fan, float far, struct rays *rays);

/* The direction that `random` stands for, from one site. */
vec3 fan_direction(const struct site *site, vec2 random);
