#include "worker/light/lamp_set.h"

#include "common/memory.h"

enum {
    ALWAYS_SHARP = 32, /* up to this many lamps, testing all is about as quick as choosing */
    SHARP_OVERLAP = 24,
    PROBING_LAMPS = 64,
};

static bool is_hard_lamp(const struct light *light)
{
    return light->type != LIGHT_SUN && lamp_is_hard(light);
}

/* The irradiance above which a lamp is sharp: such that about SHARP_OVERLAP lamps are, where
 * lamps stand. */
static float sharp_threshold(const struct lamp_set *set)
{
    ARRAY(float) levels = {0};
    size_t step = set->count / PROBING_LAMPS + 1, probes = 0;
    for (size_t i = 0; i < set->count; i += step, probes++) {
        for (size_t j = 0; j < set->count; j++) {
            const struct light *light = &set->lamps[j].light;
            vec3 apart = v3_sub(light->position, set->lamps[i].light.position);
            if (is_hard_lamp(light) && v3_dot(apart, apart) > 0)
                ARRAY_PUSH(levels, v3_largest(light->intensity) / v3_dot(apart, apart));
        }
    }
    float threshold = 0;
    if (levels.count > probes * SHARP_OVERLAP) {
        qsort(levels.items, levels.count, sizeof(float), floats_ascending);
        threshold = levels.items[levels.count - 1 - probes * SHARP_OVERLAP];
    }
    free(levels.items);
    return threshold;
}

static void choose_reaches(struct lamp_set *set)
{
    size_t hard = 0;
    for (size_t i = 0; i < set->count; i++)
        hard += is_hard_lamp(&set->lamps[i].light);
    float threshold = hard > ALWAYS_SHARP ? sharp_threshold(set) : 0;
    for (size_t i = 0; i < set->count; i++) {
        struct reaching_lamp *lamp = &set->lamps[i];
        if (!lamp_is_hard(&lamp->light))
            continue;
        lamp->reach = sqrtf(v3_largest(lamp->light.intensity) / threshold);
        if (lamp->light.type == LIGHT_SUN || lamp->light.range <= lamp->reach)
            lamp->reach = INFINITY;
    }
}

static struct tree_light tree_light_of(const struct reaching_lamp *lamp, size_t index)
{
    const struct light *light = &lamp->light;
    bool area = lamp_is_area(light);
    bool one_sided = area || (light->type == LIGHT_SPOT && light->cos_outer >= 0);
    return (struct tree_light){.center = light->position,
                               .radius = area ? v3_length(v3_add(light->half_u, light->half_v))
                                              : light->radius,
                               .power = v3_mean(light->intensity),
                               .range = light->range,
                               .plateau = maxf(lamp->reach, lamp->hot),
                               .facing = one_sided ? light->direction : v3_splat(0),
                               .id = (uint32_t)index};
}

void lamp_set_build(struct lamp_set *set, const struct light *lights, const float *hot_distances,
                    size_t count, enum lamp_use use)
{
    *set = (struct lamp_set){.lamps = mem_alloc(count, sizeof *set->lamps),
                             .sampled_suns = mem_alloc(count, sizeof *set->sampled_suns)};
    for (size_t i = 0; i < count; i++)
        if (v3_largest(lights[i].intensity) > 0 && !(use == LAMPS_SHOWN && lights[i].indirect_only))
            set->lamps[set->count++] = (struct reaching_lamp){
                .light = lights[i], .hot = use == LAMPS_SHOWN ? 0 : hot_distances[i]};
    if (use != LAMPS_SAMPLED)
        choose_reaches(set);

    struct tree_light *sampled = mem_alloc(count, sizeof *sampled);
    size_t sampled_count = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (set->lamps[i].reach == INFINITY)
            continue;
        if (set->lamps[i].light.type == LIGHT_SUN)
            set->sampled_suns[set->sampled_sun_count++] = (uint32_t)i;
        else
            sampled[sampled_count++] = tree_light_of(&set->lamps[i], i);
    }
    tree_build(&set->tree, sampled, sampled_count);
    free(sampled);
}

void lamp_set_clear(struct lamp_set *set)
{
    free(set->lamps);
    free(set->sampled_suns);
    tree_clear(&set->tree);
    *set = (struct lamp_set){0};
}
