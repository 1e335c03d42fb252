#include "worker/bakes/preview/live_preview.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/preview/sketch.h"
#include "worker/bakes/preview/thumbnail.h"
#include "worker/bakes/survey.h"
#include "worker/base/bundle.h"
#include "worker/task/plan.h"

enum {
    POINTS = 4096,
    RAYS = 90000
};

/* A row of preview/light.bin. */
struct lit_point {
    vec3 position, normal, light;
};

void live_preview_plan(json_t *plan, const struct geometry *geometry,
                       const struct settings *settings)
{
    if (!settings->live_preview)
        return;
    struct stage stage = {.name = "live-preview", .activity = "Taking a first look", .cost = RAYS};
    bounce_need(plan_add(plan, &stage), geometry, settings);
}

static void emit_points(struct task *task, const struct site *sites, const vec3 *light)
{
    struct lit_point *points = mem_alloc(POINTS, sizeof *points);
    for (size_t i = 0; i < POINTS; i++)
        points[i] = (struct lit_point){sites[i].position, sites[i].face, light[i]};
    task_emit(task, "preview/light.bin",
              (struct buffer){.data = (uint8_t *)points, .size = POINTS * sizeof *points});
}

bool live_preview_run(struct task *task, struct error *error)
{
    struct glance glance = {.task = task};
    if (!bounce_load(task, &glance.cache, &glance.plan, error))
        return false;
    const struct world *world = glance.plan.world;
    const struct geometry *geometry = world->geometry;
    struct site *sites = mem_alloc(POINTS, sizeof *sites);
    vec3 *light = mem_alloc(POINTS, sizeof *light);
    survey_place(geometry, (struct span){0, geometry->triangle_count}, sites, POINTS);
    glance_sharp(&glance, sites, POINTS, light);
    glance_soft(&glance, sites, POINTS, light);
    emit_points(task, sites, light);
    struct camera camera = camera_choose(world, sites, light, POINTS);
    free(sites);
    free(light);

    float exposure = thumbnail_render(task, &glance, &camera);
    vec3 sky = sky_gathered(&world->sky, (vec3){0, -1, 0}, v3_normalize((vec3){1, 1, 0}));
    json_t *description = json_pack(
        "{s[fff] so so sb sf so}", "origin", geometry->origin[0], geometry->origin[1],
        geometry->origin[2], "eye", sketch_point(camera.eye), "target", sketch_point(camera.target),
        "inside", camera.inside, "exposure", exposure, "sky", sketch_point(sky));
    sketch_emit(task, &world->surfaces, description);
    task_emit(task, "preview/view.json", task_json_text(description));
    json_decref(description);
    return true;
}

void live_preview_plan_ground(json_t *plan, const struct settings *settings)
{
    struct stage stage = {.name = "live-ground", .activity = "Finding the ground", .cost = 1};
    if (settings->live_preview)
        plan_need(plan_add(plan, &stage), "ground", "heights");
}

bool live_preview_run_ground(struct task *task, struct error *error)
{
    size_t count;
    const float *heights =
        bundle_next(&(struct bundle_reader){.rest = task_input(task, "ground", "heights")},
                    sizeof *heights, &count);
    if (!heights)
        return task_bad_input("ground", error);
    task_emit(task, "preview/ground.bin",
              (struct buffer){mem_copy(heights, count, sizeof *heights), count * sizeof *heights});
    return true;
}
