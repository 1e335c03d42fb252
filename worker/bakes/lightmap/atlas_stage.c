/* The stages that read the atlas as a whole: making it, dividing it, and writing it into the scene.
 */
#include "worker/bakes/bounce.h"
#include "worker/bakes/effort.h"
#include "worker/bakes/job.h"
#include "worker/bakes/league/league.h"
#include "worker/bakes/lightmap/borders.h"
#include "worker/bakes/lightmap/images.h"
#include "worker/bakes/lightmap/lightmap.h"
#include "worker/bakes/lightmap/merge.h"
#include "worker/bakes/lightmap/patch.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/targets/targets.h"
#include "worker/base/bundle.h"
#include "worker/gltf/export.h"
#include "worker/task/plan.h"

/* Guesses, in the time of one ray. */
#define ENCODING_COST 1.0
#define UNWRAPPING_COST 20.0

/* At the peak of finishing a page, for each of its texels. */
#define TEXEL_BYTES 10.0
#define IMAGE_TEXEL_BYTES 11.0
#define CONVERSION_TEXEL_BYTES 10.0 /* for each further form that the page is given */

/* Progress and the hand-over of work should not wait for more texels than this. */
#define LARGEST_CHUNK 400000.0

static double texel_cost(const struct settings *settings)
{
    return 6.0 + (settings->lightmap.samples ? settings->lightmap.samples
                                             : 3.0 * effort_of(settings)->least_rays);
}

double lightmap_cost(const struct settings *settings)
{
    return (texel_cost(settings) * 0.7 + ENCODING_COST) * settings->lightmap.size *
           settings->lightmap.size;
}

double lightmap_memory(const struct settings *settings)
{
    int images = 0;
    for (enum image image = 0; image < IMAGE_COUNT; image++)
        images += image_is_wanted(image, settings);
    int conversions = settings->preview + !!(settings->outputs & OUTPUT_MERGED) +
                      (settings->target != TARGET_GENERIC && settings->target != TARGET_GODOT);
    return (TEXEL_BYTES + IMAGE_TEXEL_BYTES * images + CONVERSION_TEXEL_BYTES * conversions) *
           settings->lightmap.size * settings->lightmap.size;
}

json_t *lightmap_plan(json_t *plan, const struct geometry *geometry,
                      const struct settings *settings)
{
    if (!(settings->outputs & (OUTPUT_LIGHTMAP | OUTPUT_AO)))
        return NULL;
    json_t *stage =
        plan_add(plan, &(struct stage){.name = "atlas",
                                       .activity = "Laying out the atlas",
                                       .cost = UNWRAPPING_COST * (double)geometry->triangle_count});
    plan_need(stage, "import", "geometry");
    stage = plan_add(plan, &(struct stage){.name = "patches", .activity = "Dividing the atlas"});
    plan_need(stage, "import", "geometry");
    plan_need(stage, "atlas", "atlas");
    return stage;
}

/* Chunks are runs of patches of one page. */
struct chunking {
    ARRAY(uint32_t) starts; /* of each chunk, and then the end of the last */
    json_t *of_pages;       /* [first, end) chunks */
    size_t texels;
};

static struct chunking cut_chunks(const struct atlas *atlas, const patch_list *patches,
                                  const struct settings *settings)
{
    struct chunking chunking = {.of_pages = json_array()};
    for (size_t i = 0; i < patches->count; i++)
        chunking.texels += patches->items[i].texels;
    double texels = (double)chunking.texels;
    double size = fmin(texels / (double)plan_chunks(texels * texel_cost(settings)), LARGEST_CHUNK);
    uint32_t next = 0;
    for (uint32_t page = 0; page < atlas->page_count; page++) {
        size_t first_chunk = chunking.starts.count;
        for (double held = size;
             next < patches->count && atlas->charts[patches->items[next].chart].page == page;
             next++) {
            if (held >= size) {
                ARRAY_PUSH(chunking.starts, next);
                held = 0;
            }
            held += patches->items[next].texels;
        }
        json_array_append_new(chunking.of_pages, json_pack("[II]", (json_int_t)first_chunk,
                                                           (json_int_t)chunking.starts.count));
    }
    ARRAY_PUSH(chunking.starts, next);
    return chunking;
}

static void plan_texels(struct task *task, const struct chunking *chunking)
{
    bool neural = task->settings.lightmap.denoise == DENOISE_OIDN;
    json_t *texels = plan_add(task->plan, &(struct stage){.name = "texels",
                                                          .feature = neural ? "oidn" : NULL,
                                                          .chunks = chunking->starts.count - 1,
                                                          .activity = "Baking texel",
                                                          .units = chunking->texels,
                                                          .cost = (double)chunking->texels *
                                                                  texel_cost(&task->settings)});
    plan_need(texels, "atlas", "atlas");
    plan_need(texels, "patches", "patches");
    survey_need_typical(texels);
    bounce_need(texels, &task->loaded->geometry, &task->settings);
}

static void plan_rest(struct task *task, const struct atlas *atlas, const struct chunking *chunking)
{
    const struct geometry *geometry = &task->loaded->geometry;
    json_t *export =
        plan_add(task->plan, &(struct stage){.name = "export",
                                             .activity = "Writing the scene",
                                             .cost = 2.0 * (double)geometry->triangle_count});
    plan_need(export, "upload", NULL);
    plan_need(export, "import", "geometry converted");
    plan_need(export, "atlas", "atlas");

    bool bakes_texels = !task->settings.uploaded_pages || task->settings.sun_visibility ||
                        task->settings.outputs & (OUTPUT_AO | OUTPUT_SHADOWMASK);
    if (bakes_texels)
        plan_texels(task, chunking);

    size_t first_of_pages = json_array_size(task->plan);
    bool has_borders = bakes_texels && atlas->page_count > 1;
    if (has_borders)
        borders_plan(task->plan, atlas, geometry, chunking->of_pages);
    json_t *pages = plan_add(task->plan, &(struct stage){.name = "pages",
                                                         .chunks = atlas->page_count,
                                                         .activity = "Encoding page",
                                                         .units = atlas->page_count,
                                                         .cost = ENCODING_COST * atlas->page_count *
                                                                 atlas->size * atlas->size});
    need_scene(pages);
    plan_need(pages, "atlas", "atlas");
    survey_need(pages);
    if (bakes_texels)
        json_object_set(plan_need(pages, "texels", NULL), "chunks", chunking->of_pages);
    if (has_borders)
        borders_need(pages);
    merge_plan(task->plan, atlas, &task->settings);
    targets_plan(task->plan, atlas, &task->settings);
    for (size_t i = first_of_pages; i < json_array_size(task->plan); i++)
        plan_add_memory(json_array_get(task->plan, i), lightmap_memory(&task->settings));
    league_plan(task->plan, atlas->page_count, &task->settings);
}

bool lightmap_run_atlas(struct task *task, struct error *error)
{
    struct buffer blob;
    struct atlas atlas;
    if (!load_geometry(task, error) || !atlas_build(&task->loaded->geometry, &task->settings,
                                                    task->pool, &blob, &task->report, error))
        return false;
    task_emit(task, "atlas", blob);
    if (!atlas_view(buffer_bytes(blob), &atlas, error))
        return false;
    task_note(task,
              json_pack("{s{si sf sI}}", "lightmap", "size", (int)atlas.size, "texels_per_meter",
                        atlas.texels_per_meter, "charts", (json_int_t)atlas.chart_count));
    return true;
}

bool lightmap_run_patches(struct task *task, struct error *error)
{
    struct atlas atlas;
    if (!load_geometry(task, error) ||
        !atlas_view(task_input(task, "atlas", "atlas"), &atlas, error))
        return false;
    patch_list patches = patches_cut(&atlas);
    if (!patches.count)
        return error_set(error, ERROR_BAD_INPUT,
                         "nothing can be baked: no UV lies within the page");
    struct chunking chunking = cut_chunks(&atlas, &patches, &task->settings);
    struct buffer listed = {0};
    bundle_add(&listed, patches.items, patches.count, sizeof *patches.items);
    bundle_add(&listed, chunking.starts.items, chunking.starts.count, sizeof(uint32_t));
    task_emit(task, "patches", listed);
    task->plan = json_array();
    if (!task->settings.check_only)
        plan_rest(task, &atlas, &chunking);
    job_finish_plan(task);
    free(patches.items);
    free(chunking.starts.items);
    json_decref(chunking.of_pages);
    return true;
}

bool lightmap_run_export(struct task *task, struct error *error)
{
    struct atlas atlas;
    struct buffer glb;
    json_t *nodes;
    struct file converted = {"scene", "scene.glb", task_input(task, "import", "converted")};
    struct files *files = converted.bytes.data
                              ? files_new(&converted, 1, &(struct settings){0}, error)
                              : load_files(task, error);
    bool ok =
        files && load_geometry(task, error) &&
        atlas_view(task_input(task, "atlas", "atlas"), &atlas, error) &&
        scene_export(files, &task->settings, &task->loaded->geometry, &atlas, &glb, &nodes, error);
    files_free(files);
    if (!ok)
        return false;
    targets_convert_regions(&task->settings, nodes);
    task_note(task, json_pack("{s{so so}}", "lightmap", "scene",
                              job_emit_file(task, "scene", ".glb", glb), "nodes", nodes));
    return true;
}
