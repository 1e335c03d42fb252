#include "worker/bakes/targets/targets.h"

#include "common/settings_table.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lightmap/finished.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/targets/preview.h"
#include "worker/formats/image_write.h"
#include "worker/formats/ktx2.h"
#include "worker/gltf/field.h"
#include "worker/task/plan.h"

enum page_format {
    GENERIC_PAGES,
    KTX2,
    EXPOSED_EXR /* for an engine that has no factor on a lightmap */
};

struct engine {
    enum page_format format;
    float unit; /* the texel for an irradiance of pi */
    const char *extension;
    const char *texel; /* in words; NULL if the target has no loader */
    const char *region_key;
    json_t *(*region)(const double scale[2], const double bias[2]);
};

static json_t *corners(const double scale[2], const double bias[2])
{
    return json_pack("[ffff]", bias[0], bias[1], bias[0] + scale[0], bias[1] + scale[1]);
}

/* Where v runs upwards, both in the mesh and in the page. */
static json_t *upright(const double scale[2], const double bias[2])
{
    return json_pack("[ffff]", scale[0], scale[1], bias[0], 1 - scale[1] - bias[1]);
}

static const struct engine engines[TARGET_COUNT] = {
    [TARGET_THREEJS] = {KTX2, PI, ".ktx2", "irradiance / intensity", NULL, NULL},
    [TARGET_GODOT] = {GENERIC_PAGES, 1, NULL, "irradiance / pi", NULL, NULL},
    [TARGET_BEVY] = {KTX2, 1, ".ktx2", "irradiance / pi / intensity", "uv_rect", corners},
    [TARGET_UNITY] = {EXPOSED_EXR, 1, "_unity.exr", "exposure * irradiance / pi", "scale_offset",
                      upright},
};

static const struct {
    const char *target, *name;
    const uint8_t *data;
    size_t size;
} loader_files[] = {
#include "worker/bakes/targets/loaders.inc"
};

static const struct engine *engine_of(const struct settings *settings)
{
    const struct engine *engine = &engines[settings->target];
    return engine->texel && settings->outputs & OUTPUT_LIGHTMAP ? engine : NULL;
}

void targets_plan(json_t *plan, const struct atlas *atlas, const struct settings *settings)
{
    if (settings->preview)
        preview_plan(plan, atlas, settings);
    const struct engine *engine = engine_of(settings);
    if (!engine)
        return;
    size_t pages = engine->format == GENERIC_PAGES ? 0 : atlas->page_count;
    json_t *stage =
        plan_add(plan, &(struct stage){.name = "target",
                                       .chunks = pages,
                                       .activity = pages ? "Converting page" : "Adding the loader",
                                       .units = pages,
                                       .cost = 0.3 * (double)pages * atlas->size * atlas->size});
    if (pages)
        finished_need(plan, stage, IMAGE_LIGHT);
    if (engine->format == EXPOSED_EXR)
        survey_need(stage);
}

/* `*intensity` is 1, unless the page is too bright or too dim for the format as it is. */
static struct buffer ktx2_page(const struct page *page, float unit, float *intensity)
{
    float headroom = finished_brightest(page) / page->scale * unit > RGB9E5_MAX ? 4 : 1;
    *intensity = page->scale * headroom;
    size_t count = page->size * page->size;
    uint32_t *texels = mem_resize(NULL, count, sizeof *texels);
    for (size_t at = 0; at < count; at++)
        texels[at] = rgb9e5_pack(v3_scale(page_get(page, at), unit / headroom));
    struct buffer file = ktx2_write(&(struct ktx2_image){
        .texels = texels, .width = page->size, .height = page->size, .zstd = true});
    free(texels);
    return file;
}

static struct buffer exr_page(const struct page *page, float factor)
{
    struct page exposed = page_new(page->size);
    for (size_t at = 0; at < page->size * page->size; at++)
        page_set(&exposed, at, v3_scale(page_get(page, at), page->scale * factor));
    struct buffer file = image_write_exr(exposed.planes, 1, page->size, page->size);
    page_clear(&exposed);
    return file;
}

static bool convert_page(struct task *task, const struct engine *engine, struct error *error)
{
    struct page page;
    struct survey survey = {0};
    if (!finished_page(task, IMAGE_LIGHT, &page, error) ||
        (engine->format == EXPOSED_EXR && !survey_load(task, &survey, error)))
        return false;
    float intensity = 1;
    struct buffer file = engine->format == KTX2 ? ktx2_page(&page, engine->unit, &intensity)
                                                : exr_page(&page, engine->unit * survey.exposure);
    char *name = job_page_name(task, "lightmap", engine->extension);
    bool ok = file.data || error_set(error, ERROR_INTERNAL, "%s could not be encoded", name);
    task_emit_artifact(task, name, file);
    task_note(task, json_pack("{s{s[{ss sf}]}}", "target", "pages", "file", name, "intensity",
                              intensity));
    task_advance(task, 1);
    free(name);
    return ok;
}

static void add_loader(struct task *task, const struct engine *engine)
{
    const char *target = target_names[task->settings.target];
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(loader_files); i++) {
        if (strcmp(loader_files[i].target, target) != 0)
            continue;
        size_t size = loader_files[i].size;
        task_emit_artifact(task, loader_files[i].name,
                           (struct buffer){mem_copy(loader_files[i].data, size, 1), size});
        json_array_append_new(names, json_string(loader_files[i].name));
    }
    task_note(task, json_pack("{s{ss ss so}}", "target", "name", target, "texel", engine->texel,
                              "files", names));
}

bool targets_run(struct task *task, struct error *error)
{
    const struct engine *engine = &engines[task->settings.target];
    if (task->chunk == 0)
        add_loader(task, engine);
    return engine->format == GENERIC_PAGES || convert_page(task, engine, error);
}

void targets_convert_regions(const struct settings *settings, json_t *nodes)
{
    const struct engine *engine = &engines[settings->target];
    for (size_t i = 0; engine->region && i < json_array_size(nodes); i++) {
        json_t *node = json_array_get(nodes, i);
        double scale[2] = {1, 1}, bias[2] = {0, 0};
        field_numbers(node, "scale", scale, 2);
        field_numbers(node, "bias", bias, 2);
        json_object_set_new(node, engine->region_key, engine->region(scale, bias));
    }
}

void targets_note_lights(struct task *task, json_t *light_nodes)
{
    if (engine_of(&task->settings))
        task_note(task, json_pack("{s{sO}}", "target", "lights", light_nodes));
}
