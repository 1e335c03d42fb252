#include "worker/bakes/lightgrid/lightgrid.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lightgrid/request.h"
#include "worker/bakes/lightgrid/wiki.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/preview/live_preview.h"
#include "worker/bakes/survey.h"
#include "worker/base/bundle.h"
#include "worker/task/plan.h"

/* At the peak of writing the file. */
#define CELL_BYTES 680.0
/* The automatic light scale lets this share of the cells clip. */
#define CLIPPED_SHARE 0.005

static struct lattice lattice_of(const struct grid_request *request,
                                 const struct settings *settings)
{
    const struct grid_frame *frame = &request->frame;
    return (struct lattice){
        .counts = {request->counts[0], 1, request->counts[1]},
        .response = RESPONSE_CUBE,
        .rays = lattice_rays(settings, 0, (size_t)frame->width * (size_t)frame->height),
        .step = minf(frame->stride.x, -frame->stride.y)};
}

bool lightgrid_plan(struct task *task, struct error *error)
{
    struct grid_request request;
    if (!grid_request_load(task, &request, error))
        return false;
    grid_request_tell(task, &request);
    const struct settings *settings = &task->settings;
    struct lattice lattice = lattice_of(&request, settings);
    double all = (double)request.frame.width * request.frame.height;
    bool on_ground = settings->lightgrid.placement == GRID_ON_GROUND;
    if (on_ground && settings->lightgrid.sample_height < 0)
        return error_set(
            error, ERROR_BAD_SETTING,
            "lightgrid.sample_height can be negative only with lightgrid.placement=absolute");
    json_t *stage;
    if (on_ground) {
        stage = plan_add(
            task->plan,
            &(struct stage){.name = "ground", .activity = "Finding the ground", .cost = 4 * all});
        need_scene(stage);
        grid_request_need(stage, &request);
        live_preview_plan_ground(task->plan, settings);
    }
    stage = lattice_plan(task->plan, "cells", "Baking cell", &lattice, &task->loaded->geometry,
                         settings);
    if (on_ground)
        plan_need(stage, "ground", "heights");
    grid_request_need(stage, &request);
    stage = plan_add(task->plan,
                     &(struct stage){.name = "grid-file",
                                     .activity = "Writing the light grid",
                                     .cost = 6.0 * (double)lattice_size(&lattice),
                                     .memory = CELL_BYTES * (double)lattice_size(&lattice)});
    plan_need(stage, "import", "geometry");
    survey_need(stage);
    plan_need(stage, "cells", "points");
    grid_request_need(stage, &request);
    return true;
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

bool lightgrid_run_ground(struct task *task, struct error *error)
{
    struct grid_request request;
    if (!load_world(task, error) || !grid_request_load(task, &request, error))
        return false;
    const struct loaded *loaded = task->loaded;
    struct world *whole = NULL;
    if (!everything_casts_shadows(loaded) &&
        !(whole = world_new(&loaded->geometry, &loaded->materials, &loaded->lights, 0, error)))
        return false;
    const struct grid_frame *frame = &request.frame;
    struct buffer blob = {0};
    float *heights =
        bundle_add(&blob, NULL, (size_t)frame->width * (size_t)frame->height, sizeof *heights);
    float level = ground_find(whole ? whole : loaded->world, frame, &task->settings, task->pool,
                              heights, &task->report);
    world_free(whole);
    task_emit(task, "heights", blob);
    task_note(task, json_pack("{s{sf}}", "lightgrid", "ground_level",
                              level + loaded->geometry.origin[1]));
    return true;
}

struct cells {
    struct grid_request request;
    struct gather_plan plan;
    const float *heights; /* NULL if they do not follow the ground */
    float above;
};

static vec3 cell_position(const void *context, size_t point)
{
    const struct cells *cells = context;
    size_t cell = grid_request_cell(&cells->request, point);
    return grid_point(&cells->request.frame, cell,
                      (cells->heights ? cells->heights[cell] : 0) + cells->above);
}

static void amend_for_wiki(const void *context, const struct lattice_group *group)
{
    wiki_amend(&((const struct cells *)context)->plan, group);
}

static bool place_cells(const struct task *task, struct cells *cells, struct error *error)
{
    const struct geometry *geometry = &task->loaded->geometry;
    const struct grid_frame *frame = &cells->request.frame;
    float height = task->settings.lightgrid.sample_height;
    /* So that a height of 0 is on the floor and not in it. */
    float clearance = v3_largest(box_size(geometry->bounds)) * 1e-5f;
    if (task->settings.lightgrid.placement == GRID_ABSOLUTE) {
        cells->above = (float)(height - geometry->origin[1]) + clearance;
        return true;
    }
    cells->above = maxf(height, clearance);
    cells->heights =
        bundle_exactly(&(struct bundle_reader){.rest = task_input(task, "ground", "heights")},
                       sizeof(float), (size_t)frame->width * (size_t)frame->height);
    return cells->heights || task_bad_input("ground", error);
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

/* League's characters get no light but the grid's, not even that which the game draws on the map.
 */
static void choose_lamps(const struct task *task, struct lamp_set *set)
{
    const struct lights *lights = &task->loaded->lights;
    struct light *lamps = mem_alloc(lights->count, sizeof *lamps);
    for (size_t i = 0; i < lights->count; i++) {
        lamps[i] = lights->items[i];
        lamps[i].indirect_only &= task->settings.target != TARGET_LEAGUE;
    }
    lamp_set_build(set, lamps, NULL, lights->count, LAMPS_SHOWN);
    free(lamps);
}

bool lightgrid_run_cells(struct task *task, struct error *error)
{
    struct cache cache;
    struct cells cells = {0};
    if (!bounce_load(task, &cache, &cells.plan, error) ||
        !leave_out_ignored(task->loaded, &cache, &cells.plan, error) ||
        !grid_request_load(task, &cells.request, error) || !place_cells(task, &cells, error))
        return false;
    cells.plan.near_cells = 0;
    struct lamp_set lamps;
    choose_lamps(task, &lamps);
    struct lattice lattice = lattice_of(&cells.request, &task->settings);
    lattice.position = cell_position;
    lattice.amend = task->settings.lightgrid.layout == GRID_WIKI ? amend_for_wiki : NULL;
    lattice.context = &cells;
    lattice.plan = &cells.plan;
    lattice.lamps = &lamps;
    lattice_sample(task, &lattice);
    lamp_set_clear(&lamps);
    return true;
}

static float fitting_light_scale(const vec3 *light, size_t cells, const struct survey *survey)
{
    float *peaks = mem_alloc(cells, sizeof *peaks);
    for (size_t i = 0; i < cells * CUBE_SIDES; i++)
        peaks[i / CUBE_SIDES] = maxf(v3_largest(light[i]), peaks[i / CUBE_SIDES]);
    qsort(peaks, cells, sizeof *peaks, floats_ascending);
    float peak = peaks[cells - 1 - (size_t)(CLIPPED_SHARE * (double)cells)];
    free(peaks);
    return clampf(ceilf(survey_display(survey, peak) * 250) / 1000, 0.001f, 10);
}

/* Puts the baked cells into `sides`, and returns the number of sides that were too bright. */
static size_t encode_sides(const vec3 *light, const struct grid_request *request,
                           const struct survey *survey, int layout, float light_scale,
                           struct lightgrid_color *sides)
{
    /* The game's Z is the scene's -Z. */
    static const size_t sources[][LIGHTGRID_SIDES] = {
        [GRID_CUBE] = {0, 1, 2, 3, 5, 4}, [GRID_WIKI] = {0, 1, 5, 4, 2, 3}};
    size_t clipped = 0;
    for (size_t i = 0; i < (size_t)request->counts[0] * (size_t)request->counts[1]; i++) {
        struct lightgrid_color *cell = sides + grid_request_cell(request, i) * LIGHTGRID_SIDES;
        for (int side = 0; side < LIGHTGRID_SIDES; side++) {
            vec3 coded =
                v3_madd(v3_splat(0.5f),
                        survey_display_color(survey, light[i * CUBE_SIDES + sources[layout][side]]),
                        255 / (4 * light_scale));
            clipped += v3_largest(coded) >= 256;
            coded = v3_min(coded, v3_splat(255));
            cell[side] =
                (struct lightgrid_color){(uint8_t)coded.z, (uint8_t)coded.y, (uint8_t)coded.x, 255};
        }
    }
    return clipped;
}

bool lightgrid_run_file(struct task *task, struct error *error)
{
    const struct settings *settings = &task->settings;
    struct grid_request request;
    struct survey survey;
    if (!grid_request_load(task, &request, error) || !survey_load(task, &survey, error))
        return false;
    struct lattice lattice = lattice_of(&request, settings);
    struct lattice_light light;
    if (!lattice_finish(task, "cells", &lattice, NULL, &light, error))
        return false;
    struct lightgrid_file file = {.width = request.frame.width,
                                  .height = request.frame.height,
                                  .extent = {request.frame.extent[0], request.frame.extent[1]},
                                  .light_scale = settings->lightgrid.light_scale,
                                  .fullbright = settings->lightgrid.fullbright};
    if (isnan(file.light_scale))
        file.light_scale = fitting_light_scale(light.values, lattice_size(&lattice), &survey);
    struct lightgrid_color *sides =
        request.has_region
            ? mem_copy(request.base.sides, lightgrid_side_count(&file), sizeof *sides)
            : mem_alloc(lightgrid_side_count(&file), sizeof *sides);
    size_t clipped = encode_sides(light.values, &request, &survey, settings->lightgrid.layout,
                                  file.light_scale, sides);
    file.sides = sides;
    task_note(task, json_pack("{s{so ss sf sf sI}}", "lightgrid", "file",
                              job_emit_file(task, "lightgrid", ".dat", lightgrid_file_write(&file)),
                              "layout", settings->lightgrid.layout == GRID_WIKI ? "wiki" : "cube",
                              "light_scale", file.light_scale, "fullbright", file.fullbright,
                              "clipped_sides", (json_int_t)clipped));
    free(sides);
    lattice_light_clear(&light);
    return true;
}
