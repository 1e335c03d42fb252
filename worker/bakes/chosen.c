#include "worker/bakes/chosen.h"

#include "common/memory.h"
#include "worker/formats/json_vector.h"
#include "worker/gltf/rules.h"

struct candidate {
    const struct light *light;
    size_t pattern; /* the first that matches it */
};

static int best_first(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    const struct light *one = first->light, *other = second->light;
    if (first->pattern != second->pattern)
        return first->pattern < second->pattern ? -1 : 1;
    if (one->indirect_only != other->indirect_only)
        return one->indirect_only ? -1 : 1;
    if ((one->type == LIGHT_SUN) != (other->type == LIGHT_SUN))
        return one->type == LIGHT_SUN ? -1 : 1;
    if (v3_mean(one->intensity) != v3_mean(other->intensity))
        return v3_mean(one->intensity) > v3_mean(other->intensity) ? -1 : 1;
    return (one > other) - (one < other);
}

static void tell_of_choice(const struct lights *lights, const char *key, size_t found, size_t kept,
                           struct report *report)
{
    struct names names = {0};
    for (size_t i = 0; !found && i < lights->count; i++)
        names_add(&names, lights->items[i].name, NULL);
    if (!lights->count)
        report_warn(report, "%s: there is no lamp or sun to cast shadows.", key);
    else if (!found)
        report_warn(report, "%s matches no light. The scene has %s.", key, names.text);
    else if (found > kept)
        report_warn(report, "%s: %zu of %zu lights were taken. The manifest names them.", key, kept,
                    found);
}

struct chosen chosen_lights(const struct lights *lights, const char *key, const json_t *patterns,
                            size_t most, struct report *report)
{
    struct rules rules = rules_open(key, patterns, report);
    struct candidate *candidates = mem_alloc(lights->count, sizeof *candidates);
    size_t found = 0;
    for (size_t i = 0; i < lights->count; i++) {
        size_t pattern = rules_first_match(&rules, lights->items[i].name);
        if (!rules.count || pattern < rules.count)
            candidates[found++] = (struct candidate){&lights->items[i], pattern};
    }
    qsort(candidates, found, sizeof *candidates, best_first);
    struct chosen chosen = {0};
    for (; chosen.count < found && chosen.count < (rules.count ? most : CHOSEN_BY_DEFAULT);
         chosen.count++)
        chosen.lights[chosen.count] = candidates[chosen.count].light;
    if (report)
        tell_of_choice(lights, key, found, chosen.count, report);
    rules_close(&rules, report != NULL);
    free(candidates);
    return chosen;
}

json_t *chosen_describe(const struct light *light, const struct geometry *geometry)
{
    static const char *const types[] = {[LIGHT_POINT] = "point",
                                        [LIGHT_SPOT] = "spot",
                                        [LIGHT_SUN] = "sun",
                                        [LIGHT_RECTANGLE] = "rectangle",
                                        [LIGHT_DISC] = "disc"};
    json_t *entry =
        json_pack("{ss ss so so so}", "name", light->name, "type", types[light->type], "position",
                  json_of_vec3(geometry_in_world(geometry, light->position)), "direction",
                  json_of_vec3(light->direction), "intensity", json_of_vec3(light->intensity));
    if (light->type == LIGHT_SPOT)
        json_object_update_new(entry, json_pack("{sf sf}", "cos_inner", light->cos_inner,
                                                "cos_outer", light->cos_outer));
    return entry;
}
