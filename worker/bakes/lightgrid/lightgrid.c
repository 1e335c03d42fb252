#include "worker/bakes/lightgrid/lightgrid.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/effort.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lattice.h"
#include "worker/bakes/lightgrid/ground.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/base/bundle.h"
#include "worker/formats/lightgrid_file.h"
#include "worker/task/plan.h"

/* At the peak of writing the file. */
#define CELL_BYTES 680.0

enum {
    SIDES = 6
};

static struct lattice lattice_of(const struct settings *settings)
{
    return (struct lattice){.counts = {settings->lightgrid.width, 1, settings->lightgrid.height},
                            .response = RESPONSE_CUBE,
                            .rays = effort_of(settings)->air_rays};
}

void lightgrid_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings)
{
    struct lattice lattice = lattice_of(settings);
    size_t count = lattice_size(&lattice);
    json_t *stage = plan_add(plan, &(struct stage){.name = "ground",
                                                   .activity = "Finding the ground",
                                                   .cost = 4.0 * (double)count});
    need_scene(stage);
    double cost = (double)count * (lattice.rays + 4);
    stage = plan_add(plan, &(struct stage){.name = "cells",
                                           .chunks = plan_chunks(cost),
                                           .activity = "Baking cell",
                                           .units = count,
                                           .cost = cost});
    plan_need(stage, "ground", "heights");
    bounce_need(stage, geometry, settings);
    stage = plan_add(plan, &(struct stage){.name = "grid-file",
                                           .activity = "Writing the light grid",
                                           .cost = 6.0 * (double)count,
                                           .memory = CELL_BYTES * (double)count});
    plan_need(stage, "import", "geometry");
    survey_need(stage);
    plan_need(stage, "cells", "points");
}

static bool all_instances_have(const struct geometry *geometry, uint32_t flag)
{
    for (size_t i = 0; i < geometry->instance_count; i++)
        if (!(geometry->instances[i].flags & flag))
            return false;
    return true;
}

static bool everything_casts_shadows(const struct loaded *loaded)
{
    for (size_t i = 0; i < loaded->materials.count; i++)
        if (!loaded->materials.items[i].casts_shadows)
            return false;
    return all_instances_have(&loaded->geometry, INSTANCE_CASTS_SHADOWS);
}

static void tell_of_frame(struct task *task, const struct grid_frame *frame, double ground_level)
{
    if (frame->fitted)
        report_warn(
            &task->report,
            "The light grid is fitted to the scene: its corner is at X = %.7g, Z = %.7g in the "
            "game's axes. The game expects it at the origin; set lightgrid.bounds for that.",
            frame->corner[0], frame->corner[1]);
    task_note(task, json_pack("{s{s[ff] s[ff] sf}}", "lightgrid", "corner", frame->corner[0],
                              frame->corner[1], "extent", frame->extent[0], frame->extent[1],
                              "ground_level", ground_level));
}

bool lightgrid_run_ground(struct task *task, struct error *error)
{
    if (!load_world(task, error))
        return false;
    const struct loaded *loaded = task->loaded;
    struct world *whole = NULL;
    if (!everything_casts_shadows(loaded) &&
        !(whole = world_new(&loaded->geometry, &loaded->materials, &loaded->lights, 0, error)))
        return false;
    struct grid_frame frame = grid_frame_of(&loaded->geometry, &task->settings);
    struct buffer blob = {0};
    float *heights =
        bundle_add(&blob, NULL, (size_t)frame.width * (size_t)frame.height, sizeof *heights);
    float level =
        ground_find(whole ? whole : loaded->world, &frame, &task->settings, task->pool, heights);
    world_free(whole);
    task_emit(task, "heights", blob);
    tell_of_frame(task, &frame, level + loaded->geometry.origin[1]);
    return true;
}

struct cells {
    struct grid_frame frame;
    const float *heights;
    float above;
};

static vec3 cell_position(const void *context, size_t cell)
{
    const struct cells *cells = context;
    return grid_point(&cells->frame, cell, cells->heights[cell] + cells->above);
}

/* Meshes that the grid ignores still shade the cache, so then the grid follows whole paths. */
static bool leave_out_ignored(struct loaded *loaded, struct cache *cache, struct gather_plan *plan,
                              struct error *error)
{
    if (all_instances_have(&loaded->geometry, INSTANCE_GRID_OCCLUDER))
        return true;
    if (!loaded->grid_world)
        loaded->grid_world = world_new(&loaded->geometry, &loaded->materials, &loaded->lights,
                                       INSTANCE_CASTS_SHADOWS | INSTANCE_GRID_OCCLUDER, error);
    cache->states = NULL;
    plan->world = loaded->grid_world;
    return plan->world;
}

bool lightgrid_run_cells(struct task *task, struct error *error)
{
    struct cache cache;
    struct gather_plan plan;
    if (!bounce_load(task, &cache, &plan, error) ||
        !leave_out_ignored(task->loaded, &cache, &plan, error))
        return false;
    plan.near_cells = 0;
    const struct geometry *geometry = &task->loaded->geometry;
    struct lattice lattice = lattice_of(&task->settings);
    struct bundle_reader reader = {.rest = task_input(task, "ground", "heights")};
    struct cells cells = {.frame = grid_frame_of(geometry, &task->settings),
                          .heights = bundle_exactly(&reader, sizeof(float), lattice_size(&lattice)),
                          .above = maxf(task->settings.lightgrid.sample_height,
                                        v3_largest(box_size(geometry->bounds)) * 1e-5f)};
    if (!cells.heights)
        return task_bad_input("ground", error);
    lattice.position = cell_position;
    lattice.context = &cells;
    lattice.plan = &plan;
    lattice.lamps = &plan.world->lamps[LAMPS_SHOWN];
    lattice_sample(task, &lattice);
    return true;
}

/* Returns the number of sides that were too bright. */
static size_t encode_sides(const vec3 *light, size_t count, const struct survey *survey,
                           float light_scale, struct rgba8 *sides)
{
    /* The game's Z is the scene's -Z. */
    static const size_t scene_side[SIDES] = {0, 1, 2, 3, 5, 4};
    size_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        vec3 value = light[i - i % SIDES + scene_side[i % SIDES]];
        vec3 coded = {survey_display(survey, value.x), survey_display(survey, value.y),
                      survey_display(survey, value.z)};
        coded = v3_madd(v3_splat(0.5f), coded, 255 / (4 * light_scale));
        clipped += v3_largest(coded) >= 256;
        coded = v3_min(coded, v3_splat(255));
        sides[i] = (struct rgba8){(uint8_t)coded.x, (uint8_t)coded.y, (uint8_t)coded.z, 255};
    }
    return clipped;
}

bool lightgrid_run_file(struct task *task, struct error *error)
{
    const struct settings *settings = &task->settings;
    struct lattice lattice = lattice_of(settings);
    struct survey survey;
    struct lattice_light light;
    if (!load_geometry(task, error) || !survey_load(task, &survey, error) ||
        !lattice_finish(task, "cells", &lattice, &light, error))
        return false;
    size_t count = lattice_size(&lattice) * SIDES;
    struct rgba8 *sides = mem_alloc(count, sizeof *sides);
    size_t clipped =
        encode_sides(light.values, count, &survey, settings->lightgrid.light_scale, sides);
    struct grid_frame frame = grid_frame_of(&task->loaded->geometry, settings);
    struct lightgrid_file file = {.width = frame.width,
                                  .height = frame.height,
                                  .extent = {frame.extent[0], frame.extent[1]},
                                  .light_scale = settings->lightgrid.light_scale,
                                  .fullbright = settings->lightgrid.fullbright,
                                  .sides = sides};
    task_note(task, json_pack("{s{so sI}}", "lightgrid", "file",
                              job_emit_file(task, "lightgrid", ".dat", lightgrid_file_write(&file)),
                              "clipped_sides", (json_int_t)clipped));
    free(sides);
    free(light.values);
    free(light.sources);
    return true;
}
