#include "worker/bakes/probes/listed.h"

enum {
    SOFT_SAMPLES = 8
};

/* The runtime ignores a lamp's own falloff, so its colour is what it gives at this distance. */
#define COLOR_DISTANCE 2.0f
/* Exposed light below this is under 1 / 20 of white. */
#define FAINTEST 1e-3f
/* A lamp is listed where this much of it gets through shadow, cone and range, which shows as half
 * of its full strength; and where it gives this much of what the strongest does. */
#define LEAST_SHARE 0.2f
#define LEAST_RIVAL 0.25f

struct ranked {
    float importance;
    struct light lamp;
};

/* About the light that it sheds on a scene of these bounds. */
static float importance_of(const struct light *lamp, struct box bounds)
{
    if (lamp->type == LIGHT_SUN)
        return INFINITY;
    float away = box_distance(bounds, lamp->position);
    float spread = lamp->type == LIGHT_SPOT ? (1 - lamp->cos_outer) / 2
                   : lamp_is_area(lamp)     ? 0.25f
                                            : 1;
    float nearness = 1 / (1 + away / v3_largest(box_size(bounds)));
    return away < lamp->range ? v3_mean(lamp->intensity) * spread * nearness * nearness : 0;
}

static int most_important_first(const void *a, const void *b)
{
    const struct ranked *first = a, *second = b;
    if (first->importance != second->importance)
        return first->importance > second->importance ? -1 : 1;
    return memcmp(a, b, sizeof *first);
}

struct listed_lamps listed_choose(const struct lights *lights, struct box bounds)
{
    struct ranked *ranked = mem_alloc(lights->count, sizeof *ranked);
    size_t count = 0;
    for (size_t i = 0; i < lights->count; i++)
        if (!lights->items[i].indirect_only && v3_largest(lights->items[i].intensity) > 0)
            ranked[count++] =
                (struct ranked){importance_of(&lights->items[i], bounds), lights->items[i]};
    if (count > PROBE_MOST_LIGHTS)
        qsort(ranked, count, sizeof *ranked, most_important_first);
    struct listed_lamps chosen = {mem_alloc(count, sizeof(struct light)), count,
                                  count < PROBE_MOST_LIGHTS ? count : PROBE_MOST_LIGHTS};
    for (size_t i = 0; i < count; i++)
        chosen.lamps[i] = ranked[i].lamp;
    free(ranked);
    return chosen;
}

struct probe_light listed_describe(const struct light *lamp, const struct geometry *geometry,
                                   const struct survey *survey, float meter)
{
    bool sun = lamp->type == LIGHT_SUN;
    float distance = sun ? 1 : COLOR_DISTANCE * meter;
    vec3 light = v3_scale(lamp->intensity, 1 / (PI * distance * distance));
    vec3 color = survey_display_color(survey, light);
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

/* What one probe gets of one lamp. */
struct glimpse {
    vec3 irradiance;
    float share; /* unblocked, times the cone */
    uint8_t lamp;
};

static void see_lamp(const struct light *lamp, const struct world *world, float faintest,
                     const struct lattice_group *group, struct glimpse *glimpses)
{
    struct rays *rays = &gatherer_shadows(group->gatherer)->rays;
    struct arrival centers[FAN_MOST_SITES];
    for (size_t i = 0; i < group->count; i++)
        centers[i] = lamp_from_center(lamp, group->sites[i].position);
    uint32_t samples = lamp_is_hard(lamp) ? 1 : SOFT_SAMPLES;
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct stratum stratum = pattern_stratum(sample, samples, 2, 0);
        vec2 random = v2_add(stratum.corner, v2_scale(stratum.size, 0.5f));
        rays->count = 0;
        for (uint32_t i = 0; i < group->count; i++) {
            if (v3_largest(centers[i].irradiance) < faintest)
                continue;
            vec3 position = group->sites[i].position;
            struct arrival arrival = samples > 1 ? lamp_sample(lamp, position, random) : centers[i];
            if (arrival.distance > 0)
                rays_push(rays, position, arrival.direction, arrival.distance * 0.9999f,
                          v3_splat(1 / (float)samples), i);
        }
        trace_shadow(world->tracer, rays);
        for (size_t k = 0; k < rays->count; k++) {
            uint32_t i = rays->owner[k];
            glimpses[i].irradiance =
                v3_add(glimpses[i].irradiance, v3_mul(centers[i].irradiance, rays->weight[k]));
            glimpses[i].share += v3_mean(rays->weight[k]) * lamp_beam(lamp, centers[i].direction);
        }
    }
}

static bool is_worth_listing(const struct light *lamp, vec3 position, const struct glimpse *glimpse,
                             float faintest)
{
    vec3 apart = v3_sub(lamp->position, position);
    return v3_largest(glimpse->irradiance) >= faintest &&
           glimpse->share * lamp_window(lamp, v3_dot(apart, apart)) >= LEAST_SHARE;
}

/* Puts a glimpse among the strongest, and leaves in it whichever has no place there. */
static void rank_glimpse(struct glimpse strongest[LISTED_MOST], struct glimpse *glimpse)
{
    for (int i = 0; i < LISTED_MOST; i++) {
        if (v3_mean(glimpse->irradiance) > v3_mean(strongest[i].irradiance)) {
            struct glimpse weaker = strongest[i];
            strongest[i] = *glimpse;
            *glimpse = weaker;
        }
    }
}

static void fold(vec3 *indirect, const struct glimpse *glimpse)
{
    *indirect = v3_madd(*indirect, glimpse->irradiance, 1 / (4 * PI));
}

static struct listing list_rivals(const struct glimpse strongest[LISTED_MOST], vec3 *indirect)
{
    struct listing listing = {0};
    for (const struct glimpse *glimpse = strongest; glimpse < strongest + LISTED_MOST; glimpse++) {
        if (!(v3_mean(glimpse->irradiance) > LEAST_RIVAL * v3_mean(strongest->irradiance))) {
            fold(indirect, glimpse);
            continue;
        }
        listing.brightness += v3_mean(glimpse->irradiance) / (4 * PI);
        uint32_t at = listing.count++;
        for (; at && listing.sightings[at - 1].light > glimpse->lamp; at--)
            listing.sightings[at] = listing.sightings[at - 1];
        listing.sightings[at] =
            (struct probe_sighting){glimpse->lamp, (uint8_t)(minf(glimpse->share, 1) * 127.5f)};
    }
    return listing;
}

void listed_find(const struct listed_lamps *lamps, const struct world *world,
                 const struct survey *survey, const struct lattice_group *group,
                 struct listing *listings)
{
    float faintest = FAINTEST * PI / survey->exposure;
    struct glimpse strongest[FAN_MOST_SITES][LISTED_MOST] = {0};
    for (size_t number = 0; number < lamps->named; number++) {
        const struct light *lamp = &lamps->lamps[number];
        struct glimpse glimpses[FAN_MOST_SITES] = {0};
        /* All that is skipped adds up to less than the faintest light. */
        see_lamp(lamp, world, faintest / (float)lamps->named, group, glimpses);
        for (size_t i = 0; i < group->count; i++) {
            glimpses[i].lamp = (uint8_t)number;
            if (is_worth_listing(lamp, group->sites[i].position, &glimpses[i], faintest))
                rank_glimpse(strongest[i], &glimpses[i]);
            fold(&group->sharp[i], &glimpses[i]);
        }
    }
    for (size_t i = 0; i < group->count; i++)
        listings[i] = list_rivals(strongest[i], &group->sharp[i]);
}
