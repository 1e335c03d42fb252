/* The stage that reads a 2D scene and plans the rest of its job. */
#include "worker/bakes/job.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/gi2d/gi2d.h"
#include "worker/gi2d/input/read.h"
#include "worker/gi2d/levels.h"
#include "worker/gi2d/tiling.h"
#include "worker/task/plan.h"

/* Up to this many pixels, one chunk encodes all of a layer's images side by side. */
#define FEW_PIXELS (1 << 23)

/* Guesses at time, in rays of a 3D bake, and at memory, in bytes. */
#define PIXEL_COST 0.6
#define ENCODING_COST 0.2
#define ELEMENT_MEMORY 160
#define SIGHTLINE_MEMORY 8
#define PROBE_MEMORY 320
#define PIXEL_MEMORY 40
#define ENCODING_COPIES 4

struct planning {
    struct task *task;
    const struct plane *plane;
    size_t layer, plane_size;
    struct tiling tiling;
    struct levels levels;
};

bool gi2d_refuse_for_3d(const struct settings *settings, struct error *error)
{
    return !(settings->outputs & OUTPUT_GI2D) ||
           error_set(error, ERROR_BAD_SETTING,
                     "outputs: gi2d is for 2D scenes (.json or .tmj), but this scene is 3D");
}

/* `stage.name` becomes the layer's. */
static json_t *add_stage(const struct planning *planning, struct stage stage)
{
    struct layer_name name = tiling_name(stage.name, planning->layer);
    stage.name = name.text;
    json_t *added = plan_add(planning->task->plan, &stage);
    json_object_update_new(json_object_get(added, "params"),
                           json_pack("{sI sf sf}", "layer", (json_int_t)planning->layer, "exposure",
                                     planning->levels.exposure, "scale", planning->levels.scale));
    return added;
}

static json_t *add_tracing_stage(const struct planning *planning, struct stage stage)
{
    stage.memory += (double)planning->plane_size;
    json_t *added = add_stage(planning, stage);
    plan_need(added, "gi2d-scene", tiling_name("plane", planning->layer).text);
    if (strcmp(stage.name, "walls") != 0)
        plan_need(added, tiling_name("walls", planning->layer).text, "walls");
    return added;
}

static void plan_walls(const struct planning *planning)
{
    double elements = planning->plane->heading->element_count;
    double rays = elements * gather_wall_rays(&planning->task->settings, (size_t)elements);
    add_tracing_stage(
        planning, (struct stage){.name = "walls",
                                 .kind = "gi2d-walls",
                                 .activity = "Bouncing light",
                                 .cost = rays * 2 * FLAT_RAY_COST,
                                 .memory = elements * ELEMENT_MEMORY + rays * SIGHTLINE_MEMORY});
}

static void plan_probes(const struct planning *planning)
{
    size_t probes = raster_count(&planning->tiling.grid);
    double rays = (double)probes * gather_probe_rays(&planning->task->settings);
    add_tracing_stage(planning, (struct stage){.name = "probes",
                                               .kind = "gi2d-probes",
                                               .chunks = (size_t)planning->tiling.probe_chunks,
                                               .activity = "Baking probe",
                                               .units = probes,
                                               .cost = rays * FLAT_RAY_COST});
}

static void plan_pixels(const struct planning *planning, bool with_probes)
{
    const struct tiling *tiling = &planning->tiling;
    size_t pixels = raster_count(&tiling->pixels);
    size_t probes =
        (tiling_band_probes(tiling, 0).count + (size_t)tiling->apron) * (size_t)tiling->grid.width;
    size_t band = tiling_band(tiling, 0).count * (size_t)tiling->pixels.width;
    json_t *stage = add_tracing_stage(
        planning, (struct stage){.name = "pixels",
                                 .kind = "gi2d-pixels",
                                 .chunks = (size_t)tiling->bands,
                                 .activity = "Baking pixel",
                                 .units = pixels,
                                 .cost = (double)pixels * PIXEL_COST,
                                 .memory = (double)(band * PIXEL_MEMORY + probes * PROBE_MEMORY)});
    if (!with_probes)
        return;
    json_t *ranges = json_array();
    for (size_t i = 0; i < (size_t)tiling->bands; i++) {
        struct span chunks = tiling_band_chunks(tiling, i);
        json_array_append_new(ranges,
                              json_pack("[II]", (json_int_t)chunks.first,
                                        (json_int_t)chunks.first + (json_int_t)chunks.count));
    }
    json_object_set_new(plan_need(stage, tiling_name("probes", planning->layer).text, "probes"),
                        "chunks", ranges);
}

static void plan_images(const struct planning *planning)
{
    const struct raster *raster = &planning->tiling.pixels;
    double pixels = (double)raster_count(raster);
    json_t *stage = NULL;
    for (int image = 0; image < FLAT_IMAGES; image++) {
        if (!flat_image_is_wanted(&planning->task->settings, image))
            continue;
        if (!stage || pixels > FEW_PIXELS) {
            stage = add_stage(
                planning,
                (struct stage){.name = pixels > FEW_PIXELS ? tiling_image_key(image) : "images",
                               .kind = "gi2d-images",
                               .activity = "Encoding images",
                               .cost = pixels * ENCODING_COST});
            plan_param(stage, "width", (size_t)raster->width);
            plan_param(stage, "height", (size_t)raster->height);
        }
        plan_need(stage, tiling_name("pixels", planning->layer).text, tiling_image_key(image));
        /* Light that halves cannot hold is written as floats. */
        double widening = image == FLAT_EXR && planning->levels.scale != 1 ? 2 : 1;
        plan_add_memory(stage,
                        pixels * (double)flat_pixel_size(image) * widening * ENCODING_COPIES);
    }
}

static void plan_layer(const struct planning *planning)
{
    bool with_probes = walls_need_probes(planning->plane, &planning->task->settings);
    plan_walls(planning);
    if (with_probes)
        plan_probes(planning);
    plan_pixels(planning, with_probes);
    plan_images(planning);
}

static json_t *describe_layer(const struct settings *settings, const struct flat_layer *layer,
                              size_t index)
{
    json_t *entry = json_pack("{ss sI sI}", "name", layer->name, "occluders",
                              (json_int_t)layer->occluders, "lights", (json_int_t)layer->lights);
    for (int image = 0; image < FLAT_IMAGES && !settings->check_only; image++) {
        char *name = tiling_artifact_name(settings, index, image);
        if (flat_image_is_wanted(settings, image))
            json_object_set_new(entry, tiling_image_key(image), json_string(name));
        free(name);
    }
    return entry;
}

static void note_scene(struct task *task, const struct flat_scene *scene,
                       const struct raster *pixels, float exposure)
{
    json_t *layers = json_array();
    for (size_t i = 0; i < scene->layer_count; i++)
        json_array_append_new(layers, describe_layer(&task->settings, &scene->layers[i], i));
    const double *bounds = scene->bounds;
    task_note(task, json_pack("{sf s{s[ii] s[ffff] sf sf so}}", "exposure", exposure, "gi2d",
                              "size", pixels->width, pixels->height, "bounds", bounds[0], bounds[1],
                              bounds[2], bounds[3], "rotation", scene->rotation, "gamma",
                              DISPLAY_GAMMA, "layers", layers));
    if (task->settings.auto_outputs)
        task_note(task, json_pack("{s{s[s]}}", "settings", "outputs", "gi2d"));
}

/* Takes the layers' planes. */
static void plan_job(struct task *task, struct flat_scene *scene)
{
    struct plane planes[FLAT_MOST_LAYERS];
    for (size_t i = 0; i < scene->layer_count; i++)
        plane_view(buffer_bytes(scene->layers[i].plane), &planes[i]);
    struct levels levels = levels_measure(planes, scene->layer_count, &task->settings, task->pool);
    struct tiling tiling = tiling_of(&planes[0], &task->settings);
    note_scene(task, scene, &tiling.pixels, levels.exposure);
    task->plan = json_array();
    for (size_t i = 0; i < scene->layer_count; i++) {
        plan_layer(
            &(struct planning){task, &planes[i], i, scene->layers[i].plane.size, tiling, levels});
        task_emit(task, tiling_name("plane", i).text, scene->layers[i].plane);
        scene->layers[i].plane = (struct buffer){0};
    }
    if (task->settings.check_only) {
        task_note(task, json_pack("{s{sI}}", "needs", "worker_megabytes",
                                  (json_int_t)(10 * ceil(plan_memory(task->plan) / 1e7))));
        json_array_clear(task->plan);
    }
    job_finish_plan(task);
}

static bool check_request(const struct settings *settings, const struct files *files,
                          struct error *error)
{
    const char *name = files_scene(files)->name;
    if (!settings->auto_outputs && settings->outputs != OUTPUT_GI2D)
        return error_set(error, ERROR_BAD_SETTING,
                         "outputs: %s is a 2D scene, whose only output is gi2d", name);
    const struct file *extra = files_with_role(files, "lights", 0);
    extra = extra ? extra : files_with_role(files, "lightmap", 0);
    return !extra || error_set(error, ERROR_BAD_INPUT,
                               "%s was sent as %s, which is for 3D scenes, but %s is 2D",
                               extra->name, extra->role, name);
}

bool gi2d_run_scene(struct task *task, struct error *error)
{
    struct files *files = load_files(task, error);
    struct flat_scene scene = {0};
    bool ok = files && check_request(&task->settings, files, error) &&
              flat_scene_read(files, &task->settings, task->pool, &scene, &task->report, error);
    if (ok)
        plan_job(task, &scene);
    flat_scene_clear(&scene);
    files_free(files);
    return ok;
}
