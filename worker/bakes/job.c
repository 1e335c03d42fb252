#include "worker/bakes/job.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/checks/checks.h"
#include "worker/bakes/lightgrid/lightgrid.h"
#include "worker/bakes/lightmap/lightmap.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/probes/probes.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/upload.h"
#include "worker/scene/import.h"
#include "worker/task/plan.h"

/* The server gives the rest to the import. */
#define PLANNED_SHARE 0.99

/* A new array: `earlier`, then the plan's stages. */
static json_t *stage_names(const json_t *earlier, const json_t *plan)
{
    json_t *names = json_deep_copy(earlier);
    for (size_t i = 0; i < json_array_size(plan); i++)
        json_array_append(names, json_object_get(json_array_get(plan, i), "name"));
    return names;
}

static void end_plan(json_t *plan, const json_t *earlier, double share)
{
    json_t *names = stage_names(earlier, plan);
    json_t *manifest =
        plan_add(plan, &(struct stage){.name = "manifest", .activity = "Writing the manifest"});
    for (size_t i = 0; i < json_array_size(names); i++)
        plan_need(manifest, json_string_value(json_array_get(names, i)), "notes");
    json_decref(names);
    plan_set_shares(plan, share / plan_cost(plan));
}

void job_finish_plan(struct task *task)
{
    end_plan(task->plan, json_object_get(task->params, "earlier_stages"),
             json_number_value(json_object_get(task->params, "share_left")));
}

static bool plan_light(json_t *plan, const struct geometry *geometry,
                       const struct settings *settings, struct error *error)
{
    survey_plan(plan, geometry);
    bounce_plan(plan, geometry, settings);
    if (settings->outputs & OUTPUT_PROBES && !probes_plan(plan, geometry, settings, error))
        return false;
    if (settings->outputs & OUTPUT_LIGHTGRID)
        lightgrid_plan(plan, geometry, settings);
    return true;
}

static bool plan_job(struct task *task, const struct geometry *geometry, struct error *error)
{
    const struct settings *settings = &task->settings;
    json_t *plan = task->plan = json_array();
    json_t *atlas = lightmap_plan(plan, geometry, settings);
    checks_plan(plan, settings, atlas != NULL);
    size_t checking = json_array_size(plan);
    if (!plan_light(plan, geometry, settings, error))
        return false;
    /* A check plans the light too, so that it fails where the bake would. */
    while (settings->check_only && json_array_size(plan) > checking)
        json_array_remove(plan, checking);

    json_t *import = json_pack("[s]", "import");
    if (atlas) {
        double later = lightmap_cost(settings),
               per_cost = PLANNED_SHARE / (plan_cost(plan) + later);
        json_object_update_new(json_object_get(atlas, "params"),
                               json_pack("{so sf}", "earlier_stages", stage_names(import, plan),
                                         "share_left", later * per_cost));
        plan_set_shares(plan, per_cost);
    } else {
        end_plan(plan, import, PLANNED_SHARE);
    }
    json_decref(import);
    return true;
}

static void note_scene(struct task *task, const struct geometry *geometry,
                       const struct lights *lights)
{
    size_t without_area = 0;
    for (size_t i = 0; i < geometry->triangle_count; i++)
        without_area += !(geometry_area(geometry, i) > 0);
    task_note(task,
              json_pack("{s{sI sI sI sI}}", "scene", "triangles",
                        (json_int_t)geometry->triangle_count, "triangles_without_area",
                        (json_int_t)without_area, "instances", (json_int_t)geometry->instance_count,
                        "lights", (json_int_t)lights->count));
}

static bool import_files(struct task *task, struct files *files, struct error *error)
{
    struct imported imported;
    if (!scene_import(files, &task->settings, task->pool, &imported, &task->report, error))
        return false;
    task_emit(task, "geometry", imported.geometry);
    task_emit(task, "materials", imported.materials);
    task_emit(task, "lights", imported.lights);
    struct geometry geometry;
    struct lights lights;
    if (!geometry_view(buffer_bytes(imported.geometry), &geometry, error) ||
        !lights_view(buffer_bytes(imported.lights), &lights, error))
        return false;
    note_scene(task, &geometry, &lights);
    return upload_import(task, files, &geometry, error) && plan_job(task, &geometry, error);
}

bool job_import(struct task *task, struct error *error)
{
    struct files *files = load_files(task, error);
    bool ok = files && import_files(task, files, error);
    files_free(files);
    return ok;
}

bool job_write_manifest(struct task *task, struct error *error)
{
    json_t *manifest = json_pack("{si so s[]}", "version", 1, "settings",
                                 json_deep_copy(task->resolved_settings), "warnings");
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

json_t *job_emit_file(struct task *task, const char *usual, const char *extension,
                      struct buffer content)
{
    char *name = job_artifact_name(&task->settings, usual, "", extension);
    task_emit_artifact(task, name, content);
    json_t *text = json_string(name);
    free(name);
    return text;
}
