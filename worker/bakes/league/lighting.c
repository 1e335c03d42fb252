#include "worker/bakes/league/league.h"
#include "worker/bakes/loaded.h"
#include "worker/base/bundle.h"
#include "worker/formats/json_vector.h"
#include "worker/gltf/lamps.h"
#include "worker/league/daylight.h"
#include "worker/league/map.h"

bool league_import(struct task *task, const struct files *files, struct error *error)
{
    const struct settings *settings = &task->settings;
    bool is_mapgeo = map_is_mapgeo(files_scene(files));
    if (!is_mapgeo && settings->target != TARGET_LEAGUE)
        return true;
    if (settings->target != TARGET_LEAGUE)
        report_warn(&task->report,
                    "%s is baked as any other scene. For the game's own files, set "
                    "target=league.",
                    files_scene(files)->name);
    else if (is_mapgeo && (!isnan(settings->scene.scale) || settings->scene.up == UP_Z))
        return error_set(error, ERROR_BAD_SETTING,
                         "scene.scale and scene.up would move the map away from its light grid; "
                         "for the reach of lamps, set league.units_per_meter");
    struct map map;
    bool ok = map_open(&map, files, error);
    if (ok) {
        struct daylight daylight = daylight_read(&map);
        struct buffer blob = {0};
        bundle_add(&blob, &daylight, 1, sizeof daylight);
        task_emit(task, "daylight", blob);
        if (map.bin_file && !daylight.has_bin)
            report_warn(&task->report,
                        "%s has no MapContainer, so it says nothing of the sun and the sky.",
                        map.bin_file->name);
    }
    map_close(&map);
    return ok;
}

/* The game looks cells up from the origin, whatever the map's bounds. */
static void settle_bounds(struct task *task, const struct daylight *daylight)
{
    const struct geometry *geometry = &task->loaded->geometry;
    float *bounds = task->settings.lightgrid.bounds;
    if (!isnan(bounds[0]))
        return;
    vec3 low = geometry_in_world(geometry, geometry->bounds.min),
         high = geometry_in_world(geometry, geometry->bounds.max);
    const float near[2] = {low.x, -high.z}, far[2] = {high.x, -low.z};
    bool is_cut = false;
    for (int axis = 0; axis < 2; axis++) {
        bounds[axis] = clampf(daylight->has_bin ? daylight->bounds[axis] : far[axis], 1, 1e9f);
        is_cut |= -near[axis] > far[axis] / 2;
    }
    if (is_cut && !daylight->has_bin && task->settings.outputs & OUTPUT_LIGHTGRID)
        report_warn(&task->report,
                    "The game's light grid starts at X = Z = 0, so it misses much of "
                    "this scene. Move the scene towards the game's +X and +Z.");
}

static bool check_request(const struct settings *settings, const struct files *files,
                          struct error *error)
{
    if (!(settings->outputs & OUTPUT_LIGHTMAP))
        return true;
    if (files_with_role(files, "lightmap", 0))
        return error_set(error, ERROR_BAD_SETTING,
                         "an uploaded lightmap may hold the sun, which the game would add again: "
                         "with target=league, set outputs=lightgrid or bake the lightmap");
    return settings->lightmap.size % 4 == 0 ||
           error_set(error, ERROR_BAD_SETTING,
                     "lightmap.size must be a multiple of 4 for target=league, as BC3 requires");
}

bool league_read_lamps(struct task *task, const struct files *files, struct buffer *blob,
                       json_t *nodes, struct error *error)
{
    struct settings *settings = &task->settings;
    struct bundle_reader reader = {.rest = task_input(task, "import", "daylight")};
    const struct daylight *stored = bundle_exactly(&reader, sizeof *stored, 1);
    struct daylight daylight = stored ? *stored : (struct daylight){0};
    if ((settings->target == TARGET_LEAGUE && !check_request(settings, files, error)) ||
        !lamps_read(task_input(task, "import", "fixtures"), files, settings,
                    stored ? &daylight : NULL, blob, nodes, &task->report, error))
        return false;
    if (settings->target != TARGET_LEAGUE)
        return true;
    settings->exposure = daylight.exposure;
    settings->league.color_scale = daylight.color_scale;
    settings->sun_visibility = settings->outputs & OUTPUT_LIGHTMAP;
    settle_bounds(task, &daylight);
    task_note(task,
              json_pack("{s{sf so so sf}}", "league", "color_scale", daylight.color_scale,
                        "sun_color", json_of_vec3(daylight.sun_color), "sun_direction",
                        json_of_vec3(daylight.towards_sun), "sky_factor", daylight.sky_factor));
    return true;
}

static float number_at(const json_t *array, size_t index)
{
    return (float)json_number_value(json_array_get(array, index));
}

void league_adopt(struct task *task)
{
    struct settings *settings = &task->settings;
    const json_t *tone = json_object_get(task->params, "league_tone");
    const json_t *grid = json_object_get(task->params, "league_grid");
    if (tone) {
        settings->exposure = number_at(tone, 0);
        settings->league.color_scale = number_at(tone, 1);
        settings->sun_visibility = settings->outputs & OUTPUT_LIGHTMAP;
    }
    if (grid) {
        settings->lightgrid.bounds[0] = number_at(grid, 0);
        settings->lightgrid.bounds[1] = number_at(grid, 1);
        settings->lightgrid.width = (int)number_at(grid, 2);
        settings->lightgrid.fullbright = number_at(grid, 3);
    }
}

static bool is_kind(const json_t *stage, const char *kind)
{
    return strcmp(json_string_value(json_object_get(stage, "kind")), kind) == 0;
}

/* The slow stages get only what they read, so that they are reused when the rest changes. */
void league_hand_on(const struct task *task)
{
    const struct settings *settings = &task->settings;
    if (settings->target != TARGET_LEAGUE || isnan(settings->lightgrid.bounds[0]) ||
        strcmp(task->kind, "import") == 0)
        return;
    const float tone[] = {settings->exposure, settings->league.color_scale};
    const float grid[] = {settings->lightgrid.bounds[0], settings->lightgrid.bounds[1],
                          (float)settings->lightgrid.width, settings->lightgrid.fullbright};
    size_t i;
    json_t *stage;
    json_array_foreach (task->plan, i, stage) {
        json_t *params = json_object_get(stage, "params");
        if (is_kind(stage, "atlas") || is_kind(stage, "bounce"))
            continue;
        json_object_set_new(params, "league_tone", json_of_floats(tone, COUNT_OF(tone)));
        if (!is_kind(stage, "texels") && !is_kind(stage, "pages"))
            json_object_set_new(params, "league_grid", json_of_floats(grid, COUNT_OF(grid)));
    }
}
