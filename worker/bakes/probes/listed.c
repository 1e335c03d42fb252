#include "worker/bakes/probes/listed.h"

#include "worker/light/fan.h"

enum {
    SOFT_SAMPLES = 8
};

/* The runtime ignores a lamp's own falloff, so its colour is what it gives at this distance. */
#define COLOR_DISTANCE 2.0f
/* Exposed light below this is under 1 / 20 of white. The runtime would show it at full strength. */
#define FAINTEST 1e-3f

static float strength_of(const struct light *lamp)
{
    return lamp->type == LIGHT_SUN ? INFINITY : v3_mean(lamp->intensity);
}

static int strongest_first(const void *a, const void *b)
{
    float first = strength_of(a), second = strength_of(b);
    return first != second ? (first < second) - (first > second)
                           : memcmp(a, b, sizeof(struct light));
}

struct listed_lamps listed_choose(const struct lights *lights)
{
    struct listed_lamps chosen = {.lamps = mem_alloc(lights->count, sizeof(struct light))};
    for (size_t i = 0; i < lights->count; i++)
        if (!lights->items[i].indirect_only && v3_largest(lights->items[i].intensity) > 0)
            chosen.lamps[chosen.count++] = lights->items[i];
    if (chosen.count > PROBE_MOST_LIGHTS)
        qsort(chosen.lamps, chosen.count, sizeof *chosen.lamps, strongest_first);
    chosen.listed = chosen.count < PROBE_MOST_LIGHTS ? chosen.count : PROBE_MOST_LIGHTS;
    return chosen;
}

struct probe_light listed_describe(const struct light *lamp, const struct geometry *geometry,
                                   const struct survey *survey)
{
    bool sun = lamp->type == LIGHT_SUN;
    vec3 light = v3_scale(lamp->intensity, 1 / (PI * (sun ? 1 : COLOR_DISTANCE * COLOR_DISTANCE)));
    vec3 color = {survey_display(survey, light.x), survey_display(survey, light.y),
                  survey_display(survey, light.z)};
    /* As bright as a probe's indirect light can be, and no more. */
    color = v3_scale(color, minf(2 / v3_largest(color), 1));
    float reach = sqrtf(v3_largest(lamp->intensity) * survey->exposure / (PI * FAINTEST));
    return (struct probe_light){.type = sun                         ? PROBE_DIRECTIONAL
                                        : lamp->type == LIGHT_POINT ? PROBE_OMNI
                                                                    : PROBE_SPOT,
                                .position = geometry_in_world(geometry, lamp->position),
                                .direction = lamp->direction,
                                .energy = v3_largest(color),
                                .range = sun ? 0 : minf(lamp->range, reach),
                                .color = color,
                                .half_angle = lamp->type == LIGHT_SPOT ? acosf(lamp->cos_outer)
                                              : lamp_is_area(lamp)     ? PI / 2
                                                                       : 0};
}

static void see_lamp(const struct light *lamp, const struct world *world, float faintest,
                     struct rays *rays, const vec3 *positions, size_t count, float *shares)
{
    uint32_t samples = lamp_is_hard(lamp) ? 1 : SOFT_SAMPLES;
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct stratum stratum = pattern_stratum(sample, samples, 2, 0);
        vec2 random = v2_add(stratum.corner, v2_scale(stratum.size, 0.5f));
        rays->count = 0;
        for (uint32_t i = 0; i < count; i++) {
            struct arrival whole = lamp_from_center(lamp, positions[i]);
            if (v3_largest(whole.irradiance) < faintest)
                continue;
            struct arrival arrival = samples > 1 ? lamp_sample(lamp, positions[i], random) : whole;
            if (arrival.distance > 0)
                rays_push(rays, positions[i], arrival.direction, arrival.distance * 0.9999f,
                          v3_splat(lamp_beam(lamp, whole.direction) / (float)samples), i);
        }
        trace_shadow(world->tracer, rays);
        for (size_t i = 0; i < rays->count; i++)
            shares[rays->owner[i]] += v3_mean(rays->weight[i]);
    }
}

void listed_visibilities(const struct listed_lamps *lamps, const struct world *world,
                         const struct survey *survey, struct rays *rays, const vec3 *positions,
                         size_t count, uint8_t *visibilities)
{
    for (size_t lamp = 0; lamp < lamps->listed; lamp++) {
        float shares[FAN_MOST_SITES] = {0};
        see_lamp(&lamps->lamps[lamp], world, FAINTEST * PI / survey->exposure, rays, positions,
                 count, shares);
        for (size_t i = 0; i < count; i++)
            visibilities[i * lamps->listed + lamp] = (uint8_t)(minf(shares[i], 1) * 127.5f);
    }
}
