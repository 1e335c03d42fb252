/* Meshes whose faces point away from the scene and its light.
 *
 * Backs alone prove nothing: a room of one-sided walls shows its back to the sun, and a one-sided
 * awning to the ground. So a mesh is named only if its back also has the better light. */
#include "worker/bakes/checks/parts.h"
#include "worker/bakes/survey.h"

enum {
    MOST_MESHES = 64,
    GROUP = 16,
    RAYS = 2,
    /* A small window is easy to miss, so a suspect gets a longer look. */
    CLOSER_GROUPS = 32,
    BOUNCES = 1
};

struct suspect {
    const struct instance *instance;
    double area;
    bool reversed;
};

struct lineup {
    const struct loaded *loaded;
    struct suspect items[MOST_MESHES]; /* the largest first */
    size_t count;
};

/* The shares of a side's rays that meet other surfaces' fronts and backs. */
struct view {
    float fronts, backs;
};

static struct view look(const struct world *world, const struct site *sites, uint32_t count)
{
    struct view view = {0};
    uint32_t rays = count * RAYS;
    for (uint32_t i = 0; i < rays; i++) {
        const struct site *site = &sites[random_hash(i) % count];
        vec3 direction = v3_madd(site->face, spread_direction(i, rays, 0), 0.99f);
        struct hit hit = trace_one(world->tracer, site->position, direction, INFINITY);
        view.fronts += (float)hit_is_front(hit, direction) / (float)rays;
        view.backs += (float)hit_is_back(hit, direction) / (float)rays;
    }
    return view;
}

static float measure_light(const struct loaded *loaded, int thread, const struct site *sites,
                           uint32_t count)
{
    float sum = 0;
    for (uint32_t first = 0; first < count; first += GROUP) {
        vec3 light[GROUP] = {0};
        survey_light(loaded, thread, BOUNCES, sites + first, GROUP, light);
        for (int i = 0; i < GROUP; i++)
            sum += v3_mean(light[i]);
    }
    return sum;
}

static bool seems_reversed(const struct loaded *loaded, int thread, const struct instance *instance,
                           uint32_t count)
{
    struct site fronts[CLOSER_GROUPS * GROUP], backs[CLOSER_GROUPS * GROUP];
    survey_place(&loaded->geometry,
                 (struct span){instance->first_triangle, instance->triangle_count}, fronts, count);
    for (uint32_t i = 0; i < count; i++)
        backs[i] = site_flipped(fronts[i]);
    struct view behind = look(loaded->world, backs, count);
    if (behind.backs > 0.5f)
        return false; /* a solid, the right way out */
    bool back_is_seen = behind.fronts > 0.15f;
    bool front_is_seen = look(loaded->world, fronts, count).fronts > 0.1f;
    if (front_is_seen && !back_is_seen)
        return false;
    /* Being seen only from behind takes less proof from the light. */
    float ratio = back_is_seen && !front_is_seen ? 2 : 1000;
    float back_light = measure_light(loaded, thread, backs, count);
    return back_light > 0 && back_light > ratio * measure_light(loaded, thread, fronts, count);
}

static void examine(void *context, size_t index, int thread)
{
    struct lineup *lineup = context;
    struct suspect *suspect = &lineup->items[index];
    suspect->reversed =
        seems_reversed(lineup->loaded, thread, suspect->instance, GROUP) &&
        seems_reversed(lineup->loaded, thread, suspect->instance, CLOSER_GROUPS * GROUP);
}

static void keep_if_large(struct lineup *lineup, struct suspect suspect)
{
    size_t at = lineup->count;
    lineup->count += at < MOST_MESHES;
    for (; at > 0 && lineup->items[at - 1].area < suspect.area; at--)
        if (at < MOST_MESHES)
            lineup->items[at] = lineup->items[at - 1];
    if (at < MOST_MESHES)
        lineup->items[at] = suspect;
}

/* One instance stands for each mesh. */
static void line_up(struct lineup *lineup)
{
    const struct geometry *geometry = &lineup->loaded->geometry;
    bool *met = mem_alloc(geometry->mesh_count, sizeof *met);
    for (size_t i = 0; i < geometry->instance_count; i++) {
        struct suspect suspect = {.instance = &geometry->instances[i]};
        if (!instance_is_checked(suspect.instance) || met[suspect.instance->mesh])
            continue;
        met[suspect.instance->mesh] = true;
        for (uint32_t k = 0; k < suspect.instance->triangle_count; k++)
            suspect.area += geometry_area(geometry, suspect.instance->first_triangle + k);
        if (suspect.area > 0)
            keep_if_large(lineup, suspect);
    }
    free(met);
}

void check_facing(struct task *task, bool *named_meshes)
{
    struct lineup lineup = {.loaded = task->loaded};
    line_up(&lineup);
    pool_for(task->pool, lineup.count, examine, &lineup);
    struct names names = {0};
    for (size_t i = 0; i < lineup.count; i++) {
        const struct instance *instance = lineup.items[i].instance;
        named_meshes[instance->mesh] = lineup.items[i].reversed;
        if (lineup.items[i].reversed)
            names_add(&names, task->loaded->geometry.names + instance->name, NULL);
    }
    if (names.count)
        report_warn(&task->report,
                    "Some meshes are seen and lit mostly from behind: %s. A lightmap holds the "
                    "light on the front, even for a double-sided material. Flip their faces, or "
                    "set lightmap to false for them in rules.nodes.",
                    names.text);
}
