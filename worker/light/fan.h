/* The stratified rays of a group of sites, made a batch at a time. Rays of one stratum follow each
 * other, so that packets are coherent. On a surface they are spread by the cosine; in the air,
 * evenly over the sphere. */
#pragma once

#include "worker/light/pattern.h"
#include "worker/light/site.h"
#include "worker/trace/trace.h"

enum {
    FAN_MOST_SITES = 64
};

struct fan {
    const struct pattern *pattern;
    size_t count;
    uint32_t samples, seed, next_sample;
    bool in_air;
    /* By site, with room to read a whole packet past the last. */
    float position[3][FAN_MOST_SITES + LANES], span_u[3][FAN_MOST_SITES + LANES],
        span_v[3][FAN_MOST_SITES + LANES], tangent[3][FAN_MOST_SITES + LANES],
        bitangent[3][FAN_MOST_SITES + LANES], normal[3][FAN_MOST_SITES + LANES],
        face[3][FAN_MOST_SITES + LANES];
    uint32_t place[FAN_MOST_SITES + LANES];
};

/* The sites are all on surfaces or all in the air. */
void fan_begin(struct fan *fan, const struct pattern *pattern, const struct site *sites,
               size_t count, uint32_t samples, uint32_t seed);

/* Refills `rays`, or returns false when all are made. Owners are site numbers, weights 1. */
bool fan_next(struct fan *fan, float far, struct rays *rays);

/* The direction that `random` stands for, from one site. */
vec3 fan_direction(const struct site *site, vec2 random);
