#include "worker/light/hot_spots.h"

#include "common/memory.h"
#include "worker/base/random.h"
#include "worker/light/site.h"

enum {
    MOST_RAYS = 512,
    LEAST_RAYS = 32,
    RAYS_IN_ALL = 32768
};

/* Surfaces this many times nearer than a lamp's far surroundings are hot. */
#define NEARER 4.0f
/* They are worth their shadow rays if this share of the lamp's rays end still far nearer. */
#define LEAST_SHARE 0.1f
#define FAR_NEARER 3.0f

typedef ARRAY(struct light) light_list;

struct shot {
    vec3 direction;
    struct hit hit;
};

/* Spreads the rays evenly over the lamp's cone, and returns the solid angle of each. */
static float shoot(const struct tracer *tracer, const struct light *lamp, struct shot *shots,
                   int count)
{
    float depth = lamp->type == LIGHT_SPOT ? 1 - lamp->cos_outer : 2;
    vec3 axis = lamp->type == LIGHT_SPOT ? lamp->direction : (vec3){0, 1, 0}, tangent, bitangent;
    v3_basis(axis, &tangent, &bitangent);
    for (int i = 0; i < count; i++) {
        float height = 1 - depth * ((float)i + 0.5f) / (float)count;
        vec2 around = v2_scale(circle_point(fmodf((float)i * 0.618034f, 1)),
                               sqrtf(maxf(1 - height * height, 0)));
        shots[i].direction =
            v3_madd(v3_madd(v3_scale(axis, height), tangent, around.x), bitangent, around.y);
        shots[i].hit = trace_one(tracer, lamp->position, shots[i].direction, INFINITY);
    }
    return 2 * PI * depth / (float)count;
}

static float hot_distance(const struct surfaces *surfaces, const struct light *lamp,
                          const struct shot *shots, int count)
{
    float distances[MOST_RAYS], share = 0;
    int hits = 0;
    for (int i = 0; i < count; i++)
        if (shots[i].hit.triangle != NO_TRIANGLE)
            distances[hits++] = shots[i].hit.distance;
    if (!hits)
        return 0;
    qsort(distances, (size_t)hits, sizeof *distances, floats_ascending);
    float hot = distances[hits * 9 / 10] / NEARER;
    for (int i = 0; i < count; i++) {
        if (shots[i].hit.distance >= hot)
            continue;
        /* These rays do not follow light through glass, or from all over a large lamp. */
        if (material_is_sheer(surface_material(surfaces, shots[i].hit.triangle)) ||
            shots[i].hit.distance <= lamp->radius)
            return 0;
        share += (float)(shots[i].hit.distance * FAR_NEARER < hot) / (float)count;
    }
    return share > LEAST_SHARE ? hot : 0;
}

static struct light spot_of(const struct surfaces *surfaces, const struct light *lamp,
                            const struct shot *shot, float solid_angle, float hot)
{
    struct hit hit = shot->hit;
    struct facet facet = facet_load(surfaces->geometry, hit.triangle);
    float cosine = v3_dot(facet.face, shot->direction),
          seen = solid_angle * hit.distance * hit.distance;
    vec3 normal = v3_scale(facet.face, cosine > 0 ? -1 : 1);
    vec3 point = v3_madd(lamp->position, shot->direction,
                         hit.distance - minf(4 * facet.clearance, hit.distance / 2));
    vec3 flux = v3_scale(lamp_from_center(lamp, point).irradiance,
                         seen * (1 - hot_spots_left(hot, hit.distance)));
    return (struct light){
        .type = LIGHT_DISC,
        .position = v3_madd(point, normal, facet.clearance),
        .direction = normal,
        .intensity = v3_scale(v3_mul(flux, surface_albedo(surfaces, hit.triangle, hit.at)), 1 / PI),
        .range = INFINITY,
        .radius = sqrtf(seen / maxf(fabsf(cosine), 0.1f))};
}

static void plant(struct hot_spots *spots, light_list lights)
{
    struct tree_light *leaves = mem_alloc(lights.count, sizeof *leaves);
    for (uint32_t i = 0; i < lights.count; i++)
        leaves[i] = (struct tree_light){.center = lights.items[i].position,
                                        .power = v3_mean(lights.items[i].intensity),
                                        .range = INFINITY,
                                        .plateau = lights.items[i].radius,
                                        .facing = lights.items[i].direction,
                                        .id = i};
    tree_build(&spots->tree, leaves, lights.count);
    spots->lights = lights.items;
    free(leaves);
}

void hot_spots_build(struct hot_spots *spots, const struct tracer *tracer,
                     const struct surfaces *surfaces, const struct lights *lamps, float *distances)
{
    light_list lights = {0};
    int count = mini((int)(RAYS_IN_ALL / (lamps->count + 1)), MOST_RAYS);
    for (size_t index = 0; index < lamps->count; index++) {
        const struct light *lamp = &lamps->items[index];
        distances[index] = 0;
        if (count < LEAST_RAYS || (lamp->type != LIGHT_POINT && lamp->type != LIGHT_SPOT))
            continue;
        struct shot shots[MOST_RAYS];
        float solid_angle = shoot(tracer, lamp, shots, count);
        float hot = distances[index] = hot_distance(surfaces, lamp, shots, count);
        for (int i = 0; i < count; i++) {
            if (shots[i].hit.distance >= hot)
                continue;
            struct light spot = spot_of(surfaces, lamp, &shots[i], solid_angle, hot);
            if (v3_largest(spot.intensity) > 0)
                ARRAY_PUSH(lights, spot);
        }
    }
    plant(spots, lights);
}

void hot_spots_clear(struct hot_spots *spots)
{
    free(spots->lights);
    tree_clear(&spots->tree);
}
