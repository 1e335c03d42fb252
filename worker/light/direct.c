#include "worker/light/direct.h"

void shadows_begin(struct shadows *shadows, const struct world *world, struct tally tally)
{
    shadows->rays.count = 0;
    shadows->world = world;
    shadows->tally = tally;
    shadows->reached = NULL;
}

void shadows_flush(struct shadows *shadows)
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

INLINED void queue(struct shadows *shadows, const struct site *site, vec3 origin, vec3 direction,
                   float distance, vec3 light, uint32_t owner)
{
    shadows->marks[shadows->rays.count] = shadows->mark;
    /* A lamp that sits on a surface must not be shadowed by it. */
    float far = maxf(distance * (1 - 0x1p-16f) - site->clearance, 0);
    rays_push(&shadows->rays, origin, direction, far, light, owner);
    if (shadows->rays.count == RAY_BATCH)
        shadows_flush(shadows);
}

/* On a smooth shape, light that the normal faces can lie behind the flat triangle, which would cut
 * the terminator into steps. Such a ray may go through the bulge, if it comes out of a face that
 * is turned much as this one is. That rules out passing through a wall. */
static void skim(struct shadows *shadows, const struct site *site, vec3 direction, float distance,
                 vec3 light, uint32_t owner)
{
    const struct world *world = shadows->world;
    vec3 inside = v3_madd(site->position, site->face, -2 * site->clearance);
    struct hit exit = trace_one(world->tracer, inside, direction, distance);
    vec3 face = v3_normalize(exit.face);
    if (exit.triangle != NO_TRIANGLE && v3_dot(face, direction) > 0 &&
        v3_dot(face, site->face) > 0.2f && facet_load(world->geometry, exit.triangle).smooth)
        queue(shadows, site,
              v3_madd(v3_madd(inside, direction, exit.distance), face, 2 * site->clearance),
              direction, distance - exit.distance, light, owner);
}

INLINED void push(struct shadows *shadows, const struct site *site, struct arrival arrival,
                  vec3 weight, uint32_t owner)
{
    float factor = response_factor(site->normal, arrival.direction);
    if (!(factor > 0 && v3_largest(arrival.irradiance) > 0))
        return;
    vec3 light = v3_scale(v3_mul(arrival.irradiance, weight), factor);
    if (v3_dot(site->face, arrival.direction) < 0)
        skim(shadows, site, arrival.direction, arrival.distance, light, owner);
    else
        queue(shadows, site, site->position, arrival.direction, arrival.distance, light, owner);
}

static bool within_reach(const struct reaching_lamp *lamp, struct box box)
{
    float reach = minf(lamp->reach, lamp->light.range);
    vec3 at = lamp->light.position;
    vec3 gap = v3_max(v3_max(v3_sub(box.min, at), v3_sub(at, box.max)), v3_splat(0));
    return v3_dot(gap, gap) < reach * reach;
}

void direct_sharp(struct shadows *shadows, const struct lamp_set *lamps, uint64_t marks,
                  const struct site *sites, size_t count, size_t group, uint32_t first_owner,
                  float weight)
{
    struct box box = box_empty();
    for (size_t i = 0; i < count; i++)
        box = box_grow(box, sites[i].position);
    for (size_t index = 0; index < lamps->count; index++) {
        const struct reaching_lamp *lamp = &lamps->lamps[index];
        shadows->mark = direct_mark(index);
        if (!(shadows->mark & marks) || !within_reach(lamp, box))
            continue;
        uint32_t owner = first_owner;
        for (size_t i = 0, in_group = 0; i < count; i++) {
            struct arrival arrival = lamp_from_center(&lamp->light, sites[i].position);
            float share = weight * lamp_sharp_share(lamp, arrival.distance) *
                          hot_spots_left(lamp->hot, arrival.distance);
            if (share != 0)
                push(shadows, &sites[i], arrival, v3_splat(share), owner);
            if (++in_group == group) {
                in_group = 0;
                owner++;
            }
        }
    }
}

bool direct_has_sampled(const struct world *world, const struct lamp_set *lamps)
{
    return lamps->sampled_sun_count || lamps->tree.light_count ||
           world->emitters.tree.light_count || world->sky.rows;
}

void direct_sample(struct shadows *shadows, const struct lamp_set *lamps, const struct site *site,
                   vec2 random, vec3 weight, uint32_t owner)
{
    const struct world *world = shadows->world;
    for (size_t i = 0; i < lamps->sampled_sun_count; i++) {
        const struct light *sun = &lamps->lamps[lamps->sampled_suns[i]].light;
        push(shadows, site, lamp_sample(sun, site->position, random), weight, owner);
    }
    struct pick pick = {0};
    if (lamps->tree.light_count)
        pick = tree_pick(&lamps->tree, &site->position, &site->normal, random.x);
    if (pick.chance > 0) {
        const struct reaching_lamp *lamp = &lamps->lamps[pick.id];
        struct arrival arrival =
            lamp_sample(&lamp->light, site->position, (vec2){pick.random, random.y});
        float share = (1 - lamp_sharp_share(lamp, arrival.distance)) *
                      hot_spots_left(lamp->hot, arrival.distance);
        push(shadows, site, arrival, v3_scale(weight, share / pick.chance), owner);
    }
    if (world->emitters.tree.light_count)
        push(shadows, site, emitters_sample(&world->emitters, site, random), weight, owner);
    if (world->sky.rows)
        push(shadows, site, sky_sample(&world->sky, site->normal, random), weight, owner);
}

void direct_sampled(struct shadows *shadows, const struct lamp_set *lamps, const struct site *sites,
                    size_t count, uint32_t samples, uint32_t seed)
{
    if (!direct_has_sampled(shadows->world, lamps))
        return;
    vec3 weight = v3_splat(1 / (float)samples);
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct stratum stratum = pattern_stratum(sample, samples, 0.5f, seed);
        for (uint32_t i = 0; i < count; i++) {
            struct site site = sites[i];
            site.position =
                pattern_spread(&stratum, site.pattern, site.position, site.span_u, site.span_v);
            vec2 random = pattern_point(&shadows->world->pattern, &stratum, site.pattern);
            direct_sample(shadows, lamps, &site, random, weight, i);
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
    push(shadows, site, arrival, v3_splat(1), owner);
}

void direct_hot_spot(struct shadows *shadows, const struct site *site, float random, vec3 weight,
                     uint32_t owner)
{
    const struct hot_spots *spots = &shadows->world->hot_spots;
    struct pick pick = tree_pick(&spots->tree, &site->position, &site->normal, random);
    if (pick.chance > 0)
        push(shadows, site, lamp_from_center(&spots->lights[pick.id], site->position),
             v3_scale(weight, 1 / pick.chance), owner);
}
