/* Groups of sites and of the light that reaches them, laid out for vector code. */
#pragma once

#include "worker/light/arrival.h"
#include "worker/light/site.h"

enum {
    FAN_MOST_SITES = 64
};

typedef float site_vectors[3][FAN_MOST_SITES];

static inline vec3 site_get(const site_vectors v, size_t i)
{
    return (vec3){v[0][i], v[1][i], v[2][i]};
}

static inline void site_set(site_vectors v, size_t i, vec3 value)
{
    v[0][i] = value.x;
    v[1][i] = value.y;
    v[2][i] = value.z;
}

struct receivers {
    size_t count;
    site_vectors position, normal, face;
    float clearance[FAN_MOST_SITES];
};

/* There must be room. Returns the site's place. */
static inline size_t receivers_add(struct receivers *receivers, const struct site *site)
{
    size_t i = receivers->count++;
    site_set(receivers->position, i, site->position);
    site_set(receivers->normal, i, site->normal);
    site_set(receivers->face, i, site->face);
    receivers->clearance[i] = site->clearance;
    return i;
}

/* One for each receiver. */
struct arrivals {
    site_vectors direction, irradiance;
    float distance[FAN_MOST_SITES];
};

static inline void arrivals_set(struct arrivals *arrivals, size_t i, struct arrival arrival)
{
    site_set(arrivals->direction, i, arrival.direction);
    site_set(arrivals->irradiance, i, arrival.irradiance);
    arrivals->distance[i] = arrival.distance;
}
