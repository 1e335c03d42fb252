#include "worker/light/direct.h"

void shadows_begin(struct shadows *shadows, const struct world *world, struct tally tally)
{
    shadows->rays.count = shadows->samples.at.count = shadows->hot_samples.at.count = 0;
    shadows->world = world;
    shadows->tally = tally;
    shadows->reached = NULL;
}

static void trace_queued(struct shadows *shadows)
{
    struct rays *rays = &shadows->rays;
    trace_shadow(shadows->world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++) {
        if (v3_mean(rays->weight[i]) == 0)
            continue;
        tally_add(shadows->tally, rays->owner[i], rays_direction(rays, i), rays->weight[i]);
        if (shadows->reached)
            shadows->reached[rays->owner[i]] |= shadows->marks[i];
    }
    rays->count = 0;
}

INLINED void queue(struct shadows *shadows, vec3 origin, vec3 direction, float far, vec3 light,
                   uint32_t owner)
{
    shadows->marks[shadows->rays.count] = shadows->mark;
    rays_push(&shadows->rays, origin, direction, far, light, owner);
    if (shadows->rays.count == RAY_BATCH)
        trace_queued(shadows);
}

/* On a smooth shape, light that the normal faces can lie behind the flat triangle, which would cut
 * the terminator into steps. Such a ray may go through the bulge, if it comes out of a face that
 * is turned much as this one is. That rules out passing through a wall. */
static void skim(struct shadows *shadows, const struct receivers *at, size_t i, vec3 direction,
                 float far, vec3 light, uint32_t owner)
{
    const struct world *world = shadows->world;
    vec3 own_face = site_get(at->face, i);
    vec3 inside = v3_madd(site_get(at->position, i), own_face, -2 * at->clearance[i]);
    struct hit exit = trace_one(world->tracer, inside, direction, far);
    vec3 face = v3_normalize(exit.face);
    if (exit.triangle != NO_TRIANGLE && v3_dot(face, direction) > 0 &&
        v3_dot(face, own_face) > 0.2f && facet_load(world->geometry, exit.triangle).smooth)
        queue(shadows,
              v3_madd(v3_madd(inside, direction, exit.distance), face, 2 * at->clearance[i]),
              direction, far - exit.distance, light, owner);
}

enum way {
    WAY_NONE,
    WAY_STRAIGHT,
    WAY_SKIMMING
};

/* Turns irradiance into what it adds to the receiver, and distance into the ray's length. */
WIDE_KERNEL static void receive(const struct aims *restrict aims, size_t count,
                                struct arrivals *restrict arrivals, int32_t *restrict ways)
{
    for (size_t i = 0; i < count; i++) {
        vec3 direction = site_get(arrivals->direction, i),
             light = site_get(arrivals->irradiance, i);
        float factor = response_factor(site_get(aims->at.normal, i), direction);
        int32_t way =
            v3_dot(site_get(aims->at.face, i), direction) < 0 ? WAY_SKIMMING : WAY_STRAIGHT;
        way = factor > 0 ? way : WAY_NONE;
        ways[i] = v3_largest(light) > 0 ? way : WAY_NONE;
        site_set(arrivals->irradiance, i,
                 v3_scale(v3_mul(light, site_get(aims->weight, i)), factor));
        /* A lamp that sits on a surface must not be shadowed by it. */
        arrivals->distance[i] =
            maxf(arrivals->distance[i] * (1 - 0x1p-16f) - aims->at.clearance[i], 0);
    }
}

/* Queues a ray for each arrival that brings light. */
static void push(struct shadows *shadows, const struct aims *aims, size_t count,
                 struct arrivals *arrivals)
{
    int32_t ways[FAN_MOST_SITES];
    receive(aims, count, arrivals, ways);
    for (size_t i = 0; i < count; i++) {
        if (ways[i] == WAY_NONE)
            continue;
        vec3 direction = site_get(arrivals->direction, i),
             light = site_get(arrivals->irradiance, i);
        if (ways[i] == WAY_SKIMMING)
            skim(shadows, &aims->at, i, direction, arrivals->distance[i], light, aims->owner[i]);
        else
            queue(shadows, site_get(aims->at.position, i), direction, arrivals->distance[i], light,
                  aims->owner[i]);
    }
}

/* Returns whether the aims are now full. */
INLINED bool add_aim(struct aims *aims, const struct site *site, vec2 random, vec3 weight,
                     uint32_t owner)
{
    size_t i = receivers_add(&aims->at, site);
    aims->x[i] = random.x;
    aims->y[i] = random.y;
    site_set(aims->weight, i, weight);
    aims->owner[i] = owner;
    return aims->at.count == FAN_MOST_SITES;
}

static struct box box_of(const struct site *sites, size_t count)
{
    struct box box = box_empty();
    for (size_t i = 0; i < count; i++)
        box = box_grow(box, sites[i].position);
    return box;
}

static float squared_distance(struct box box, vec3 point)
{
    vec3 gap = v3_max(v3_max(v3_sub(box.min, point), v3_sub(point, box.max)), v3_splat(0));
    return v3_dot(gap, gap);
}

uint64_t direct_faint(const struct lamp_set *lamps, const struct site *sites, size_t count,
                      float light)
{
    struct box box = box_of(sites, count);
    uint64_t strong = 0, all = 0;
    for (size_t index = 0; index < lamps->count; index++) {
        const struct light *lamp = &lamps->lamps[index].light;
        float squared = lamp->type == LIGHT_SUN ? 1 : squared_distance(box, lamp->position);
        if (v3_largest(lamp->intensity) >= light * PI * squared)
            strong |= direct_mark(index);
        all |= direct_mark(index);
    }
    return all & ~strong;
}

/* `type` is a constant, so that the loop has no branch. */
INLINED void shine_as(uint32_t type, struct reaching_lamp lamp, const struct receivers *restrict at,
                      struct arrivals *restrict arrivals)
{
    lamp.light.type = type;
    for (size_t i = 0; i < at->count; i++) {
        struct arrival arrival = lamp_from_center(&lamp.light, site_get(at->position, i));
        arrival.irradiance =
            v3_scale(arrival.irradiance, lamp_sharp_share(&lamp, arrival.distance) *
                                             hot_spots_left(lamp.hot, arrival.distance));
        arrivals_set(arrivals, i, arrival);
    }
}

WIDE_KERNEL static void shine(const struct reaching_lamp *lamp, const struct receivers *restrict at,
                              struct arrivals *restrict arrivals)
{
    if (lamp->light.type == LIGHT_SUN)
        shine_as(LIGHT_SUN, *lamp, at, arrivals);
    else if (lamp->light.type == LIGHT_SPOT)
        shine_as(LIGHT_SPOT, *lamp, at, arrivals);
    else
        shine_as(LIGHT_POINT, *lamp, at, arrivals);
}

static void shine_all(struct shadows *shadows, const struct lamp_set *lamps, uint64_t marks,
                      const struct aims *aims, struct box box)
{
    size_t count = aims->at.count;
    struct arrivals arrivals;
    for (size_t index = 0; index < lamps->count; index++) {
        const struct reaching_lamp *lamp = &lamps->lamps[index];
        shadows->mark = direct_mark(index);
        float reach = minf(lamp->reach, lamp->light.range);
        if (shadows->mark & marks && squared_distance(box, lamp->light.position) < reach * reach) {
            shine(lamp, &aims->at, &arrivals);
            push(shadows, aims, count, &arrivals);
        }
    }
}

void direct_sharp(struct shadows *shadows, const struct lamp_set *lamps, uint64_t marks,
                  const struct site *sites, size_t count, size_t group, uint32_t first_owner,
                  float weight)
{
    struct aims aims;
    aims.at.count = 0;
    for (uint32_t i = 0; marks && i < count; i++) {
        uint32_t owner = first_owner + i / (uint32_t)group;
        if (add_aim(&aims, &sites[i], (vec2){0}, v3_splat(weight), owner) || i + 1 == count) {
            shine_all(shadows, lamps, marks, &aims,
                      box_of(sites + i + 1 - aims.at.count, aims.at.count));
            aims.at.count = 0;
        }
    }
}

bool direct_has_sampled(const struct world *world, const struct lamp_set *lamps)
{
    return lamps->sampled_sun_count || lamps->tree.light_count ||
           world->emitters.tree.light_count || world->sky.rows;
}

static void sample_lamps(const struct lamp_set *lamps, const struct aims *aims, size_t count,
                         struct arrivals *arrivals)
{
    struct picks picks;
    tree_pick(&lamps->tree, &aims->at, aims->x, &picks);
    for (size_t i = 0; i < count; i++) {
        const struct reaching_lamp *lamp = &lamps->lamps[picks.id[i]];
        struct arrival arrival = lamp_sample(&lamp->light, site_get(aims->at.position, i),
                                             (vec2){picks.random[i], aims->y[i]});
        float share = (1 - lamp_sharp_share(lamp, arrival.distance)) *
                      hot_spots_left(lamp->hot, arrival.distance);
        arrival.irradiance =
            v3_scale(arrival.irradiance, picks.chance[i] > 0 ? share / picks.chance[i] : 0);
        arrivals_set(arrivals, i, arrival);
    }
}

static void take_samples(struct shadows *shadows)
{
    const struct world *world = shadows->world;
    const struct lamp_set *lamps = shadows->sampled_lamps;
    struct aims *aims = &shadows->samples;
    size_t count = aims->at.count;
    struct arrivals arrivals;
    for (size_t index = 0; index < lamps->sampled_sun_count; index++) {
        const struct light *sun = &lamps->lamps[lamps->sampled_suns[index]].light;
        for (size_t i = 0; i < count; i++)
            arrivals_set(&arrivals, i,
                         lamp_sample(sun, v3_splat(0), (vec2){aims->x[i], aims->y[i]}));
        push(shadows, aims, count, &arrivals);
    }
    if (lamps->tree.light_count) {
        sample_lamps(lamps, aims, count, &arrivals);
        push(shadows, aims, count, &arrivals);
    }
    if (world->emitters.tree.light_count) {
        emitters_sample(&world->emitters, &aims->at, aims->x, aims->y, &arrivals);
        push(shadows, aims, count, &arrivals);
    }
    if (world->sky.rows) {
        for (size_t i = 0; i < count; i++)
            arrivals_set(&arrivals, i,
                         sky_sample(&world->sky, site_get(aims->at.normal, i),
                                    (vec2){aims->x[i], aims->y[i]}));
        push(shadows, aims, count, &arrivals);
    }
    aims->at.count = 0;
}

INLINED void add_sample(struct shadows *shadows, const struct site *site, vec2 random, vec3 weight,
                        uint32_t owner)
{
    if (add_aim(&shadows->samples, site, random, weight, owner))
        take_samples(shadows);
}

void direct_sample(struct shadows *shadows, const struct lamp_set *lamps, const struct site *site,
                   vec2 random, vec3 weight, uint32_t owner)
{
    shadows->sampled_lamps = lamps;
    add_sample(shadows, site, random, weight, owner);
}

void direct_sampled(struct shadows *shadows, const struct lamp_set *lamps, const struct site *sites,
                    size_t count, uint32_t samples, uint32_t seed)
{
    if (!direct_has_sampled(shadows->world, lamps))
        return;
    shadows->sampled_lamps = lamps;
    vec3 weight = v3_splat(1 / (float)samples);
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct stratum stratum = pattern_stratum(sample, samples, 0.5f, seed);
        for (uint32_t i = 0; i < count; i++) {
            struct site site = sites[i];
            site.position =
                pattern_spread(&stratum, site.pattern, site.position, site.span_u, site.span_v);
            vec2 random = pattern_point(&shadows->world->pattern, &stratum, site.pattern);
            add_sample(shadows, &site, random, weight, i);
        }
    }
}

void direct_visibility(struct shadows *shadows, const struct site *site, struct arrival arrival,
                       uint32_t owner)
{
    float factor = response_factor(site->normal, arrival.direction);
    if (!(factor > 1e-6f && v3_largest(arrival.irradiance) > 0))
        return;
    arrival.irradiance = v3_splat(1 / factor);
    struct aims aims;
    struct arrivals arrivals;
    aims.at.count = 0;
    add_aim(&aims, site, (vec2){0}, v3_splat(1), owner);
    arrivals_set(&arrivals, 0, arrival);
    push(shadows, &aims, 1, &arrivals);
}

static void take_hot_samples(struct shadows *shadows)
{
    const struct hot_spots *spots = &shadows->world->hot_spots;
    struct aims *aims = &shadows->hot_samples;
    size_t count = aims->at.count;
    struct picks picks;
    struct arrivals arrivals;
    tree_pick(&spots->tree, &aims->at, aims->x, &picks);
    for (size_t i = 0; i < count; i++) {
        struct arrival arrival =
            lamp_from_center(&spots->lights[picks.id[i]], site_get(aims->at.position, i));
        arrival.irradiance =
            v3_scale(arrival.irradiance, picks.chance[i] > 0 ? 1 / picks.chance[i] : 0);
        arrivals_set(&arrivals, i, arrival);
    }
    push(shadows, aims, count, &arrivals);
    aims->at.count = 0;
}

void direct_hot_spot(struct shadows *shadows, const struct site *site, float random, vec3 weight,
                     uint32_t owner)
{
    if (add_aim(&shadows->hot_samples, site, (vec2){random, 0}, weight, owner))
        take_hot_samples(shadows);
}

void shadows_flush(struct shadows *shadows)
{
    if (shadows->samples.at.count)
        take_samples(shadows);
    if (shadows->hot_samples.at.count)
        take_hot_samples(shadows);
    trace_queued(shadows);
}
