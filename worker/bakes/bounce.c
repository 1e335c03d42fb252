#include "worker/bakes/bounce.h"

#include "worker/bakes/effort.h"
#include "worker/bakes/loaded.h"
#include "worker/base/bundle.h"
#include "worker/light/cache_fill.h"
#include "worker/task/plan.h"

/* Passes of fewer rays than this in all are one chunk: round trips would cost more than they. */
#define FUSED_RAYS 1.2e6
#define SMALL_CACHE 40000.0f

enum {
    LEAST_RAYS = 3,
    NAME_SIZE = 32
};

/* Arrays over all cells. Passes count from 1, and pass p is in light[p % 3]. */
struct passes {
    const struct task *task;
    int pass;
    struct span span;
    uint8_t *states;
    vec3 *aimed, *light[3];
};

static float usual_cells(const struct geometry *geometry)
{
    return clampf(130 * sqrtf((float)geometry->triangle_count), 12000, 100000);
}

static bool wants_light(const struct settings *settings)
{
    return settings->outputs & ~(OUTPUT_AO | OUTPUT_SHADOWMAP);
}

size_t bounce_cell_budget(const struct geometry *geometry, const struct settings *settings)
{
    if (!settings->bounces || !wants_light(settings) || settings->uploaded_pages)
        return 0;
    return (size_t)(usual_cells(geometry) * effort_of(settings)->cache_cells);
}

/* The noise of an early pass is averaged again by each later one, so it needs far fewer rays. A
 * small cache is cheap, and its every cell matters more. */
static uint32_t rays_of_pass(const struct geometry *geometry, const struct settings *settings,
                             int pass)
{
    uint32_t rays = effort_of(settings)->cache_rays;
    rays *= (uint32_t)clampf(SMALL_CACHE / usual_cells(geometry), 1, 8);
    for (int later = pass; later < settings->bounces && rays > LEAST_RAYS; later++)
        rays = (uint32_t)((float)rays / 2.2f);
    return rays > LEAST_RAYS ? rays : LEAST_RAYS;
}

static double cost_of(const struct geometry *geometry, const struct settings *settings, int first,
                      int last)
{
    double rays = first == 1 ? 2 + 2.0 * effort_of(settings)->cache_aimed : 0;
    for (int pass = first; pass <= last; pass++)
        rays += rays_of_pass(geometry, settings, pass);
    return rays * (double)bounce_cell_budget(geometry, settings);
}

static bool is_fused(const struct geometry *geometry, const struct settings *settings)
{
    return cost_of(geometry, settings, 1, settings->bounces) < FUSED_RAYS;
}

/* The stage that has a pass's result. */
static const char *stage_of(char name[NAME_SIZE], bool fused, int pass)
{
    snprintf(name, NAME_SIZE, fused ? "bounce" : "bounce-%d", pass);
    return name;
}

/* A pass's light is an output of this name, as one stage may give two passes. */
static const char *light_name(int pass)
{
    return pass % 2 ? "odd" : "even";
}

/* What it takes to gather from the cache as `pass` left it. */
static void need_pass(json_t *stage, bool fused, int pass)
{
    char name[NAME_SIZE];
    need_scene(stage);
    if (pass >= 1)
        plan_need(stage, stage_of(name, fused, 1), "states aimed");
    for (int back = 0; back < 2 && pass - back >= 1; back++)
        plan_need(stage, stage_of(name, fused, pass - back), light_name(pass - back));
}

void bounce_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings)
{
    if (!bounce_cell_budget(geometry, settings))
        return;
    bool fused = is_fused(geometry, settings);
    for (int first = 1, last; first <= settings->bounces; first = last + 1) {
        last = fused ? settings->bounces : first;
        char name[NAME_SIZE];
        double cost = cost_of(geometry, settings, first, last);
        json_t *stage = plan_add(plan, &(struct stage){.name = stage_of(name, fused, first),
                                                       .kind = "bounce",
                                                       .chunks = fused ? 1 : plan_chunks(cost),
                                                       .activity = "Bouncing light",
                                                       .cost = cost});
        plan_param(stage, "first", (size_t)first);
        plan_param(stage, "last", (size_t)last);
        need_pass(stage, fused, first - 1);
    }
}

/* Joins the chunks of one output of a pass into `array`, which has an item for each cell. */
static bool join(const struct task *task, int pass, const char *output, void *array,
                 size_t item_size, struct error *error)
{
    char name[NAME_SIZE];
    stage_of(name, is_fused(&task->loaded->geometry, &task->settings), pass);
    size_t filled = 0, cells = task->loaded->layout.cell_count;
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, name, output, input));) {
        struct bundle_reader reader = {.rest = input->bytes};
        size_t count;
        const void *items = bundle_next(&reader, item_size, &count);
        if (count > cells - filled)
            return task_bad_input(name, error);
        if (count)
            memcpy((uint8_t *)array + filled * item_size, items, count * item_size);
        filled += count;
    }
    return filled == cells || task_bad_input(name, error);
}

static bool join_cache(const struct task *task, int pass, uint8_t *states, vec3 *last, vec3 *before,
                       struct error *error)
{
    return join(task, 1, "states", states, 1, error) &&
           join(task, pass, light_name(pass), last, sizeof(vec3), error) &&
           (pass < 2 || join(task, pass - 1, light_name(pass - 1), before, sizeof(vec3), error));
}

static void fill_group(void *context, size_t group, int thread)
{
    struct passes *passes = context;
    const struct task *task = passes->task;
    const struct loaded *loaded = task->loaded;
    int pass = passes->pass;
    struct span cells = span_group(passes->span, FAN_MOST_SITES, group);
    struct cell_range range = {cells.first, cells.count};
    struct cache cache = {&loaded->layout, pass > 1 ? passes->states : NULL,
                          passes->light[(pass + 2) % 3], passes->light[(pass + 1) % 3]};
    struct gather_plan plan = {.world = loaded->world, .cache = &cache, .bounces = pass - 1};
    struct gatherer *gatherer = gatherer_of(loaded->gatherers, thread);
    uint32_t rays = rays_of_pass(&loaded->geometry, &task->settings, pass);
    uint32_t seed = random_mix((uint32_t)task->settings.seed, (uint32_t)pass << 24);
    vec3 *aimed = passes->aimed + range.first, *light = passes->light[pass % 3] + range.first;
    if (pass == 1)
        cache_fill_first(gatherer, &plan, range, effort_of(&task->settings)->cache_aimed, rays,
                         seed, passes->states + range.first, aimed, light);
    else
        cache_fill_next(gatherer, &plan, range, rays, seed, aimed, light);
}

static void emit_span(struct task *task, const char *name, const void *array, size_t item_size,
                      struct span span)
{
    struct buffer blob = {0};
    bundle_add(&blob, (const uint8_t *)array + span.first * item_size, span.count, item_size);
    task_emit(task, name, blob);
}

bool bounce_run(struct task *task, struct error *error)
{
    if (!load_world(task, error))
        return false;
    size_t cells = task->loaded->layout.cell_count;
    int first = (int)task_param(task, "first"), last = (int)task_param(task, "last");
    vec3 *colors = mem_alloc(4 * cells, sizeof *colors);
    struct passes passes = {.task = task,
                            .span = task_span(task, cells),
                            .states = mem_alloc(cells, 1),
                            .aimed = colors,
                            .light = {colors + cells, colors + 2 * cells, colors + 3 * cells}};
    bool ok =
        first <= 1 || (join(task, 1, "aimed", passes.aimed, sizeof(vec3), error) &&
                       join_cache(task, first - 1, passes.states, passes.light[(first + 2) % 3],
                                  passes.light[(first + 1) % 3], error));
    for (passes.pass = first; ok && passes.pass <= last; passes.pass++) {
        pool_for(task->pool, span_groups(passes.span, FAN_MOST_SITES), fill_group, &passes);
        if (passes.pass + 1 >= last)
            emit_span(task, light_name(passes.pass), passes.light[passes.pass % 3], sizeof(vec3),
                      passes.span);
    }
    if (first == 1) {
        emit_span(task, "states", passes.states, 1, passes.span);
        emit_span(task, "aimed", passes.aimed, sizeof(vec3), passes.span);
    }
    free(passes.states);
    free(colors);
    return ok;
}

void bounce_need(json_t *stage, const struct geometry *geometry, const struct settings *settings)
{
    need_pass(stage, is_fused(geometry, settings),
              bounce_cell_budget(geometry, settings) ? settings->bounces : 0);
}

static bool load_cache(struct task *task, struct error *error)
{
    struct loaded *loaded = task->loaded;
    size_t cells = loaded->layout.cell_count;
    int passes = task->settings.bounces;
    uint8_t *states = mem_alloc(cells, 1);
    vec3 *aimed = mem_alloc(cells, sizeof *aimed), **light = loaded->cell_light;
    for (int i = 0; i < 2; i++) {
        free(light[i]);
        light[i] = mem_alloc(cells, sizeof(vec3));
    }
    bool ok = join(task, 1, "aimed", aimed, sizeof *aimed, error) &&
              join_cache(task, passes, states, light[0], light[1], error);
    if (ok)
        cache_smooth(&loaded->layout, states, aimed, light);
    free(aimed);
    if (ok)
        loaded->cell_states = states;
    else
        free(states);
    return ok;
}

bool bounce_load(struct task *task, struct cache *cache, struct gather_plan *plan,
                 struct error *error)
{
    if (!load_world(task, error))
        return false;
    struct loaded *loaded = task->loaded;
    if (loaded->layout.cell_count && !loaded->cell_states && !load_cache(task, error))
        return false;
    *cache = (struct cache){&loaded->layout, loaded->cell_states, loaded->cell_light[0],
                            loaded->cell_light[1]};
    *plan =
        (struct gather_plan){.world = loaded->world,
                             .uploaded = loaded->uploaded,
                             .cache = cache,
                             .bounces = wants_light(&task->settings) ? task->settings.bounces : 0,
                             .near_cells = effort_of(&task->settings)->near_cells};
    return true;
}
