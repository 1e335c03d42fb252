#include "worker/bakes/survey.h"

#include "worker/bakes/loaded.h"
#include "worker/base/bundle.h"
#include "worker/light/uploaded.h"
#include "worker/task/plan.h"

enum {
    POINTS = 1024,
    GROUP = 32,
    RAYS = 6,
    LOOKS = RAY_BATCH / GROUP
};

/* The automatic exposure takes this percentile of the lit surface to this much of white. */
#define PERCENTILE 0.95
#define WHITE 0.8

/* What a point sees around it. */
enum view {
    VIEW_SKY,   /* nothing else, as from a roof */
    VIEW_MIXED, /* surfaces and sky, as from a street */
    VIEW_ROOM,
    VIEW_SOLID, /* the backs of faces */
    VIEWS
};

struct points {
    const struct loaded *loaded;
    int bounces;
    struct site sites[POINTS];
    vec3 light[POINTS];
    enum view views[POINTS];
};

void survey_plan(json_t *plan, const struct geometry *geometry)
{
    struct stage stage = {.name = "survey",
                          .activity = "Measuring the light",
                          .cost = POINTS * RAYS * 8 + 5.0 * (double)geometry->triangle_count};
    need_scene(plan_add(plan, &stage));
}

void survey_place(const struct geometry *geometry, struct span triangles, struct site *sites,
                  uint32_t count)
{
    double total = 0, passed = 0;
    size_t end = triangles.first + triangles.count;
    for (size_t i = triangles.first; i < end; i++)
        total += geometry_area(geometry, i);
    uint32_t placed = 0;
    for (uint32_t i = (uint32_t)triangles.first; i < end; i++) {
        passed += geometry_area(geometry, i);
        for (; placed < count && (placed + 0.5) * total <= passed * count; placed++) {
            vec2 at = random_pair(random_mix(placed, 0));
            if (at.x + at.y > 1)
                at = (vec2){1 - at.x, 1 - at.y};
            struct facet facet = facet_load(geometry, i);
            sites[placed] = facet_site(&facet, at);
            sites[placed].pattern = placed;
        }
    }
}

void survey_light(const struct loaded *loaded, int thread, int bounces, const struct site *sites,
                  size_t count, vec3 *light)
{
    const struct world *world = loaded->world;
    struct tally tally = {RESPONSE_SURFACE, light};
    struct gatherer *gatherer = gatherer_of(loaded->gatherers, thread);
    struct shadows *shadows = gatherer_shadows(gatherer);
    shadows_begin(shadows, world, tally);
    direct_sharp(shadows, &world->lamps[LAMPS_SHOWN], UINT64_MAX, sites, count, 1, 0, 1);
    direct_sampled(shadows, &world->lamps[LAMPS_SHOWN], sites, count, RAYS, 1);
    shadows_flush(shadows);
    struct cache none = {.layout = &loaded->layout};
    struct gather_plan plan = {.world = world, .cache = &none, .bounces = bounces};
    gather(gatherer, &plan, sites, count, RAYS, 2, tally, NULL);
}

static void look_around(const struct world *world, const struct site *sites, enum view *views)
{
    struct rays rays = {.scattered = true};
    for (uint32_t i = 0; i < GROUP * LOOKS; i++) {
        const struct site *site = &sites[i / LOOKS];
        vec3 tangent, bitangent;
        v3_basis(site->face, &tangent, &bitangent);
        vec2 at = disc_point(random_pair(random_mix(site->pattern, 1 + i % LOOKS)));
        vec3 direction = v3_madd(v3_scale(tangent, at.x), bitangent, at.y);
        direction = v3_madd(direction, site->face, sqrtf(maxf(1 - v2_dot(at, at), 0.01f)));
        rays_push(&rays, site->position, direction, INFINITY, v3_splat(1), 0);
    }
    trace_nearest(world->tracer, &rays);
    for (size_t site = 0; site < GROUP; site++) {
        int misses = 0, fronts = 0;
        for (size_t i = site * LOOKS; i < (site + 1) * LOOKS; i++) {
            struct hit hit = rays_hit(&rays, i);
            misses += hit.triangle == NO_TRIANGLE;
            fronts += hit_is_front(hit, rays_direction(&rays, i));
        }
        views[site] = misses == LOOKS      ? VIEW_SKY
                      : misses > LOOKS / 4 ? VIEW_MIXED
                      : fronts > LOOKS / 2 ? VIEW_ROOM
                                           : VIEW_SOLID;
    }
}

static void light_group(void *context, size_t group, int thread)
{
    struct points *points = context;
    size_t first = group * GROUP;
    survey_light(points->loaded, thread, points->bounces, points->sites + first, GROUP,
                 points->light + first);
    look_around(points->loaded->world, points->sites + first, points->views + first);
}

static bool is_lit(vec3 light)
{
    return v3_largest(light) > 0 && v3_largest(light) < INFINITY;
}

/* Lit rooms with hardly anything outside them. Nobody sees such a scene's outer shell. */
static bool is_interior(const struct points *points)
{
    size_t counts[VIEWS] = {0};
    for (size_t i = 0; i < POINTS; i++)
        counts[points->views[i]] += is_lit(points->light[i]);
    return counts[VIEW_ROOM] > counts[VIEW_SKY] / 4 && counts[VIEW_ROOM] > 3 * counts[VIEW_MIXED];
}

/* Sorts the levels of the lit points, and counts them. */
static size_t sort_levels(const struct points *points, bool indoors, float *levels)
{
    size_t lit = 0;
    for (size_t i = 0; i < POINTS; i++)
        if (is_lit(points->light[i]) && (!indoors || points->views[i] == VIEW_ROOM))
            levels[lit++] = v3_largest(points->light[i]);
    qsort(levels, lit, sizeof *levels, floats_ascending);
    return lit;
}

static struct survey summarize(const struct points *points)
{
    float levels[POINTS];
    size_t lit = sort_levels(points, false, levels);
    if (!lit)
        return (struct survey){1, 1};
    double bright = levels[(size_t)(PERCENTILE * (double)lit)], sum = 0;
    for (size_t i = 0; i < lit; i++)
        sum += fmin(levels[i], 2 * bright);
    if (is_interior(points))
        bright = levels[(size_t)(PERCENTILE * (double)sort_levels(points, true, levels))];
    /* Two digits, so that it can be typed into another job. */
    double exposure = fmin(fmax(WHITE / bright, 1e-9), 1e9);
    double unit = pow(10, floor(log10(exposure)) - 1);
    return (struct survey){(float)(round(exposure / unit) * unit), (float)(sum / (double)lit)};
}

bool survey_run(struct task *task, struct error *error)
{
    if (!load_world(task, error))
        return false;
    struct points *points = mem_alloc(1, sizeof *points);
    points->loaded = task->loaded;
    points->bounces = task->settings.bounces;
    const struct geometry *geometry = &task->loaded->geometry;
    survey_place(geometry, (struct span){0, geometry->triangle_count}, points->sites, POINTS);
    if (task->loaded->uploaded)
        uploaded_sample(task->loaded->uploaded, points->light, POINTS);
    else
        pool_for(task->pool, POINTS / GROUP, light_group, points);
    struct survey survey = summarize(points);
    free(points);
    if (!isnan(task->settings.exposure))
        survey.exposure = task->settings.exposure;

    struct buffer blob = {0};
    bundle_add(&blob, &survey, 1, sizeof survey);
    task_emit(task, "survey", blob);
    struct buffer typical = {0};
    bundle_add(&typical, &survey.typical, 1, sizeof survey.typical);
    task_emit(task, "typical", typical);
    task_note(task, json_pack("{sf}", "exposure", survey.exposure));
    return true;
}

void survey_need(json_t *stage)
{
    plan_need(stage, "survey", "survey");
}

bool survey_load(const struct task *task, struct survey *survey, struct error *error)
{
    struct bundle_reader reader = {.rest = task_input(task, "survey", "survey")};
    const struct survey *stored = bundle_exactly(&reader, sizeof *stored, 1);
    if (!stored)
        return task_bad_input("survey", error);
    *survey = *stored;
    return true;
}

void survey_need_typical(json_t *stage)
{
    plan_need(stage, "survey", "typical");
}

bool survey_load_typical(const struct task *task, float *typical, struct error *error)
{
    struct bundle_reader reader = {.rest = task_input(task, "survey", "typical")};
    const float *stored = bundle_exactly(&reader, sizeof *stored, 1);
    if (!stored)
        return task_bad_input("survey", error);
    *typical = *stored;
    return true;
}
