#include "worker/bakes/lightgrid/wiki.h"

enum {
    SKY_SIDE = 2,
    BOUNCE_SIDE = 3
};

static void add_unblocked(const struct world *world, struct rays *rays, float weight, vec3 *sums)
{
    trace_shadow(world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        sums[rays->owner[i]] = v3_madd(sums[rays->owner[i]], rays->weight[i], weight);
}

static void gather_sky(const struct world *world, const struct lattice_group *group, uint32_t seed,
                       vec3 *sums)
{
    const vec3 up = {0, 1, 0};
    struct rays *rays = &gatherer_shadows(group->gatherer)->rays;
    struct site sites[FAN_MOST_SITES];
    for (size_t i = 0; i < group->count; i++) {
        sites[i] = group->sites[i];
        sites[i].normal = sites[i].face = up;
    }
    struct fan fan = {0};
    fan_begin(&fan, &world->pattern, sites, group->count, group->rays, seed);
    while (fan_next(&fan, INFINITY, rays)) {
        for (size_t i = 0; i < rays->count; i++)
            rays->weight[i] = sky_gathered(&world->sky, up, rays_direction(rays, i));
        add_unblocked(world, rays, 1 / (float)group->rays, sums);
    }
    for (uint32_t sample = 0; world->sky.rows && sample < group->rays; sample++) {
        struct stratum stratum = pattern_stratum(sample, group->rays, 0.5f, seed);
        rays->count = 0;
        for (uint32_t i = 0; i < group->count; i++) {
            struct arrival arrival = sky_sample(
                &world->sky, up, pattern_point(&world->pattern, &stratum, sites[i].pattern));
            if (arrival.direction.y > 0)
                rays_push(rays, sites[i].position, arrival.direction, INFINITY,
                          v3_scale(arrival.irradiance, arrival.direction.y / PI), i);
        }
        add_unblocked(world, rays, 1 / (float)group->rays, sums);
    }
}

void wiki_amend(const struct gather_plan *plan, const struct lattice_group *group)
{
    struct gather_plan bounced = *plan;
    bounced.skips_direct = true;
    for (int which = 0; which < 2; which++) {
        vec3 sky[FAN_MOST_SITES] = {0}, bounce[FAN_MOST_SITES] = {0};
        gather_sky(plan->world, group, group->seeds[which], sky);
        gather(group->gatherer, &bounced, group->sites, group->count, group->rays,
               group->seeds[which], (struct tally){RESPONSE_MEAN, bounce}, NULL);
        for (size_t i = 0; i < group->count; i++) {
            group->halves[which][i * CUBE_SIDES + SKY_SIDE] = sky[i];
            group->halves[which][i * CUBE_SIDES + BOUNCE_SIDE] = bounce[i];
            group->sharp[i * CUBE_SIDES + SKY_SIDE] = group->sharp[i * CUBE_SIDES + BOUNCE_SIDE] =
                v3_splat(0);
        }
    }
}
