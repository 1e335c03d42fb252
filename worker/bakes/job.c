#include "worker/bakes/job.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/checks/checks.h"
#include "worker/bakes/league/league.h"
#include "worker/bakes/lightgrid/lightgrid.h"
#include "worker/bakes/lightmap/lightmap.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/preview/live_preview.h"
#include "worker/bakes/probes/probes.h"
#include "worker/bakes/shadowmap/shadowmap.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/targets/targets.h"
#include "worker/bakes/upload.h"
#include "worker/bakes/volume/volume.h"
#include "worker/gi2d/gi2d.h"
#include "worker/gltf/import.h"
#include "worker/input/flat.h"
#include "worker/task/plan.h"

/* Of the job's progress. The server gives the rest to the import. */
#define PLANNER_SHARE 0.005
#define PLANNED_SHARE 0.985

/* Fitted to the peak resident size of bakers with two threads; see docs/checks.md. */
#define BASE_BYTES 35e6
#define TRIANGLE_BYTES 170.0
#define TREE_TRIANGLE_BYTES 110.0

/* A new array: `earlier`, then the plan's stages. */
static json_t *stage_names(const json_t *earlier, const json_t *plan)
{
    json_t *names = json_deep_copy(earlier);
    for (size_t i = 0; i < json_array_size(plan); i++)
        json_array_append(names, json_object_get(json_array_get(plan, i), "name"));
    return names;
}

/* Lets `stage`, which is in `plan`, plan the rest of the job and end it with job_finish_plan. */
static void hand_over(json_t *stage, const json_t *earlier, const json_t *plan, double share_left)
{
    json_object_update_new(json_object_get(stage, "params"),
                           json_pack("{so sf}", "earlier_stages", stage_names(earlier, plan),
                                     "share_left", share_left));
}

static double share_left(const struct task *task)
{
    return json_number_value(json_object_get(task->params, "share_left"));
}

/* Each stage holds the scene, besides what it has said that it needs. */
static void add_scene_memory(json_t *plan, size_t bytes)
{
    for (size_t i = 0; i < json_array_size(plan); i++)
        plan_add_memory(json_array_get(plan, i), (double)bytes);
}

void job_finish_plan(struct task *task)
{
    add_scene_memory(task->plan, task_param(task, "scene_memory"));
    json_t *names = stage_names(json_object_get(task->params, "earlier_stages"), task->plan);
    json_t *manifest = plan_add(
        task->plan, &(struct stage){.name = "manifest", .activity = "Writing the manifest"});
    for (size_t i = 0; i < json_array_size(names); i++)
        plan_need(manifest, json_string_value(json_array_get(names, i)), "notes");
    json_decref(names);
    plan_set_shares(task->plan, share_left(task) / plan_cost(task->plan));
}

void job_plan_next(struct task *task, const char *kind, const char *activity)
{
    task->plan = json_array();
    json_t *stage = plan_add(task->plan, &(struct stage){.name = kind, .activity = activity});
    plan_need(stage, "upload", NULL);
    plan_need(stage, "import", NULL);
    json_t *import = json_pack("[s]", "import");
    hand_over(stage, import, task->plan, PLANNED_SHARE);
    json_decref(import);
    plan_set_shares(task->plan, PLANNER_SHARE / plan_cost(task->plan));
}

static bool plan_light(struct task *task, const struct geometry *geometry,
                       const struct lights *lights, struct error *error)
{
    const struct settings *settings = &task->settings;
    json_t *plan = task->plan;
    survey_plan(plan, geometry);
    bounce_plan(plan, geometry, settings);
    live_preview_plan(plan, geometry, settings);
    if (settings->outputs & OUTPUT_PROBES && !probes_plan(plan, geometry, settings, error))
        return false;
    if (settings->outputs & OUTPUT_VOLUME && !volume_plan(plan, geometry, settings, error))
        return false;
    if (settings->outputs & OUTPUT_LIGHTGRID && !lightgrid_plan(task, error))
        return false;
    return !(settings->outputs & OUTPUT_SHADOWMAP) || shadowmap_plan(task, lights, error);
}

/* A baker keeps one more tree for a visibility layer, and one for a grid that ignores meshes. */
static int further_trees(const struct geometry *geometry, const struct settings *settings)
{
    bool for_layer = false, for_grid = false;
    for (size_t i = 0; i < geometry->instance_count; i++) {
        for_layer |= instance_layer(&geometry->instances[i]) > 0;
        for_grid |= !(geometry->instances[i].flags & INSTANCE_GRID_OCCLUDER);
    }
    return for_layer + (for_grid && settings->outputs & OUTPUT_LIGHTGRID);
}

static size_t scene_memory(const struct task *task, const struct geometry *geometry)
{
    double each = TRIANGLE_BYTES + TREE_TRIANGLE_BYTES * further_trees(geometry, &task->settings);
    size_t bytes = (size_t)(BASE_BYTES + each * (double)geometry->triangle_count);
    for (size_t i = 0; i < task->input_count; i++)
        bytes += task->inputs[i].bytes.size;
    for (size_t i = 0; i < task->outputs.count; i++)
        bytes += task->outputs.items[i].content.size;
    return bytes;
}

static bool plan_job(struct task *task, const struct geometry *geometry,
                     const struct lights *lights, struct error *error)
{
    const struct settings *settings = &task->settings;
    json_t *plan = task->plan = json_array();
    json_t *patches = lightmap_plan(plan, geometry, settings);
    json_t *checks = checks_plan(plan, settings, patches != NULL);
    size_t checking = json_array_size(plan), scene = scene_memory(task, geometry);
    if (!plan_light(task, geometry, lights, error))
        return false;
    double pages = patches ? lightmap_memory(settings) : 0;
    if (settings->check_only) {
        /* A check plans the light too, so that it fails where the bake would. */
        plan_param(checks, "peak_memory", scene + (size_t)fmax(plan_memory(plan), pages));
        while (json_array_size(plan) > checking)
            json_array_remove(plan, checking);
    } else if (patches) {
        /* So that a job whose pages no worker can hold is refused before any ray is traced. */
        plan_add_memory(patches, pages);
    }
    add_scene_memory(plan, scene);
    if (!patches) {
        league_plan(plan, 0, settings);
        job_finish_plan(task);
        return true;
    }
    double later = lightmap_cost(settings), per_cost = share_left(task) / (plan_cost(plan) + later);
    hand_over(patches, json_object_get(task->params, "earlier_stages"), plan, later * per_cost);
    plan_param(patches, "scene_memory", scene);
    plan_set_shares(plan, per_cost);
    return true;
}

static void note_geometry(struct task *task, const struct geometry *geometry)
{
    size_t without_area = 0;
    for (size_t i = 0; i < geometry->triangle_count; i++)
        without_area += !(geometry_area(geometry, i) > 0);
    task_note(task,
              json_pack("{s{sI sI sI}}", "scene", "triangles", (json_int_t)geometry->triangle_count,
                        "triangles_without_area", (json_int_t)without_area, "instances",
                        (json_int_t)geometry->instance_count));
}

static bool import_files(struct task *task, struct files *files, struct error *error)
{
    if (file_is_flat_scene(files_scene(files))) {
        job_plan_next(task, "gi2d-scene", "Reading the scene");
        return true;
    }
    struct imported imported;
    if (!scene_read(files, &task->settings, task->pool, &imported, &task->report, error))
        return false;
    task_emit(task, "geometry", imported.geometry);
    task_emit(task, "materials", imported.materials);
    task_emit(task, "fixtures", imported.fixtures);
    if (imported.converted.data)
        task_emit(task, "converted", imported.converted);
    struct geometry geometry;
    if (!geometry_view(buffer_bytes(imported.geometry), &geometry, error) ||
        !league_import(task, files, error))
        return false;
    note_geometry(task, &geometry);
    job_plan_next(task, "lights", "Reading the lights");
    return true;
}

bool job_import(struct task *task, struct error *error)
{
    struct files *files = load_files(task, error);
    bool ok = files && import_files(task, files, error);
    files_free(files);
    return ok;
}

static bool read_lights(struct task *task, const struct files *files, struct lights *lights,
                        struct error *error)
{
    struct buffer blob;
    json_t *nodes = json_array();
    bool ok = league_read_lamps(task, files, &blob, nodes, error);
    targets_note_lights(task, nodes);
    json_decref(nodes);
    if (!ok)
        return false;
    task_emit(task, "lights", blob);
    if (!lights_view(buffer_bytes(blob), lights, error))
        return false;
    task_note(task, json_pack("{s{sI}}", "scene", "lights", (json_int_t)lights->count));
    return true;
}

bool job_light(struct task *task, struct error *error)
{
    const struct geometry *geometry = &task->loaded->geometry;
    if (!gi2d_refuse_for_3d(&task->settings, error))
        return false;
    if (task->settings.auto_outputs)
        task_note(task, json_pack("{s{s[s]}}", "settings", "outputs", "lightmap"));
    struct files *files = load_light_files(task, error);
    struct lights lights;
    bool ok = files && load_geometry(task, error) && read_lights(task, files, &lights, error) &&
              upload_import(task, files, geometry, error) &&
              plan_job(task, geometry, &lights, error);
    files_free(files);
    return ok;
}

bool job_write_manifest(struct task *task, struct error *error)
{
    json_t *manifest = json_pack("{si so s[]}", "version", 1, "settings",
                                 json_deep_copy(task->resolved_settings), "warnings");
    json_object_del(json_object_get(manifest, "settings"), "reuse");
    json_object_del(json_object_get(manifest, "settings"), "live_preview");
    bool ok = true;
    for (const struct task_input *input = NULL;
         ok && (input = task_next_input(task, NULL, "notes", input));) {
        json_t *notes = json_loadb((const char *)input->bytes.data, input->bytes.size, 0, NULL);
        ok = notes || task_bad_input(input->stage, error);
        notes_merge(manifest, notes);
        json_decref(notes);
    }
    task_emit_artifact(task, "manifest.json", task_json_text(manifest));
    json_decref(manifest);
    return ok;
}

char *job_artifact_name(const struct settings *settings, const char *usual, const char *suffix,
                        const char *extension)
{
    return *settings->output_name ? mem_format("%s%s%s", settings->output_name, suffix, extension)
                                  : mem_format("%s%s", usual, extension);
}

char *job_page_name(const struct task *task, const char *image, const char *extension)
{
    bool light = strcmp(image, "lightmap") == 0;
    char usual[48], suffix[48];
    snprintf(usual, sizeof usual, "%s_%zu", image, task->chunk);
    snprintf(suffix, sizeof suffix, task->chunk ? "%s%s_%zu" : "%s%s", light ? "" : "_",
             light ? "" : image, task->chunk);
    return job_artifact_name(&task->settings, usual, suffix, extension);
}

char *job_part_name(const struct settings *settings, const char *part, const char *extension)
{
    return mem_format("%s%s%s%s", settings->output_name, *settings->output_name ? "_" : "", part,
                      extension);
}

/* Takes the name. */
static json_t *emit_named(struct task *task, char *name, struct buffer content)
{
    task_emit_artifact(task, name, content);
    json_t *text = json_string(name);
    free(name);
    return text;
}

json_t *job_emit_file(struct task *task, const char *usual, const char *extension,
                      struct buffer content)
{
    return emit_named(task, job_artifact_name(&task->settings, usual, "", extension), content);
}

json_t *job_emit_part(struct task *task, const char *part, const char *extension,
                      struct buffer content)
{
    return emit_named(task, job_part_name(&task->settings, part, extension), content);
}
