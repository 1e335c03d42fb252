/* The stage that bakes patches. */
#include "worker/bakes/bounce.h"
#include "worker/bakes/lightmap/lightmap.h"
#include "worker/bakes/lightmap/page.h"
#include "worker/bakes/lightmap/shade.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/base/bundle.h"
#include "worker/light/oidn.h"

struct baked_texel {
    uint32_t index; /* in the images */
    uint8_t rank, weight;
};

/* A finished patch, in the order of the page's rows. */
struct baked {
    const struct patch *patch;
    ARRAY(struct texel_run) runs;
    ARRAY(struct baked_texel) texels;
    vec3 *images[IMAGE_COUNT];
    float largest[IMAGE_COUNT];
};

struct chunk {
    struct task *task;
    struct sheet_setup setup;
    struct baked *baked;
    size_t count;
};

static void list_rows(const struct sheet *sheet, struct baked *baked)
{
    const struct patch *patch = sheet->patch;
    ARRAY_RESERVE(baked->texels, sheet->count);
    for (uint16_t y = patch->low[1]; y < patch->high[1]; y++) {
        bool running = false;
        for (uint16_t x = patch->low[0]; x < patch->high[0]; x++) {
            uint32_t index = sheet_texel_at(sheet, x, y);
            if (index != NO_TEXEL && !running)
                ARRAY_PUSH(baked->runs, (struct texel_run){x, y, 0});
            running = index != NO_TEXEL;
            if (!running)
                continue;
            baked->runs.items[baked->runs.count - 1].count++;
            ARRAY_PUSH(baked->texels, (struct baked_texel){index, sheet->texels[index].rank,
                                                           patch_weight(patch, x, y)});
        }
    }
}

static void bake_patch(void *context, size_t index, int thread)
{
    struct chunk *chunk = context;
    struct baked *baked = &chunk->baked[index];
    struct sheet sheet;
    sheet_open(&sheet, &chunk->setup, baked->patch, thread);
    sheet_shade(&sheet, baked->images);
    list_rows(&sheet, baked);
    for (enum image image = 0; image < IMAGE_COUNT; image++)
        for (size_t i = 0; baked->images[image] && i < sheet.count; i++)
            baked->largest[image] =
                maxf(minf(v3_largest(baked->images[image][i]), FLT_MAX), baked->largest[image]);
    sheet_close(&sheet);
    task_advance(chunk->task, baked->patch->texels);
}

static uint32_t layer_of(const struct chunk *chunk, size_t patch)
{
    const struct chart *chart = &chunk->setup.atlas->charts[chunk->baked[patch].patch->chart];
    return instance_layer(&chunk->task->loaded->geometry.instances[chart->instance]);
}

/* The cache holds the light of visibility layer 0, so patches of the others follow whole paths. */
static bool bake_patches(const struct chunk *chunk, struct error *error)
{
    const struct cache none = {.layout = chunk->setup.plan.cache->layout};
    for (size_t first = 0, end = 0; first < chunk->count; first = end) {
        uint32_t layer = layer_of(chunk, first);
        while (end < chunk->count && layer_of(chunk, end) == layer)
            end++;
        struct chunk run = *chunk;
        run.baked += first;
        if (layer)
            run.setup.plan.cache = &none;
        if (!(run.setup.plan.world = load_layer(chunk->task, layer, error)))
            return false;
        pool_for(chunk->task->pool, end - first, bake_patch, &run);
    }
    return true;
}

static struct buffer pack(const struct chunk *chunk, enum image image)
{
    size_t run_count = 0, texel_count = 0;
    float largest = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        run_count += chunk->baked[i].runs.count;
        texel_count += chunk->baked[i].texels.count;
        largest = maxf(largest, chunk->baked[i].largest[image]);
    }
    struct buffer blob = {0};
    struct texel_header header = {
        page_scale(largest, image_is_light(image) ? chunk->setup.typical : 1)};
    bundle_add(&blob, &header, 1, sizeof header);
    struct texel_run *run = bundle_add(&blob, NULL, run_count, sizeof *run);
    for (size_t i = 0; i < chunk->count; i++)
        for (size_t k = 0; k < chunk->baked[i].runs.count; k++)
            *run++ = chunk->baked[i].runs.items[k];
    struct stored_texel *stored = bundle_add(&blob, NULL, texel_count, sizeof *stored);
    for (size_t i = 0; i < chunk->count; i++) {
        for (size_t k = 0; k < chunk->baked[i].texels.count; k++) {
            struct baked_texel texel = chunk->baked[i].texels.items[k];
            vec3 value = v3_scale(chunk->baked[i].images[image][texel.index], 1 / header.scale);
            *stored++ = (struct stored_texel){
                {half_from_float(value.x), half_from_float(value.y), half_from_float(value.z)},
                texel.rank,
                texel.weight};
        }
    }
    return blob;
}

static bool find_patches(const struct task *task, struct chunk *chunk, struct error *error)
{
    struct bundle_reader reader = {.rest = task_input(task, "patches", "patches")};
    size_t count;
    const struct patch *patches = bundle_next(&reader, sizeof *patches, &count);
    const uint32_t *starts = bundle_exactly(&reader, sizeof *starts, task->chunks + 1);
    if (!starts || starts[task->chunk] > starts[task->chunk + 1] || starts[task->chunk + 1] > count)
        return task_bad_input("patches", error);
    chunk->count = starts[task->chunk + 1] - starts[task->chunk];
    chunk->baked = mem_alloc(chunk->count, sizeof *chunk->baked);
    for (size_t i = 0; i < chunk->count; i++)
        chunk->baked[i].patch = &patches[starts[task->chunk] + i];
    return true;
}

bool lightmap_run_texels(struct task *task, struct error *error)
{
    struct atlas atlas;
    /* An uploaded lightmap leaves only occlusion and visibility to bake. */
    if (task->settings.uploaded_pages)
        task->settings.outputs &= OUTPUT_AO | OUTPUT_SHADOWMASK;
    struct cache cache;
    struct chunk chunk = {.task = task,
                          .setup = {.settings = &task->settings,
                                    .effort = effort_of(&task->settings),
                                    .atlas = &atlas,
                                    .pool = task->pool}};
    if (!atlas_view(task_input(task, "atlas", "atlas"), &atlas, error) ||
        !survey_load_typical(task, &chunk.setup.typical, error) ||
        !bounce_load(task, &cache, &chunk.setup.plan, error) || !find_patches(task, &chunk, error))
        return false;
    if (task->settings.lightmap.denoise == DENOISE_OIDN &&
        !(chunk.setup.oidn = oidn_new(pool_threads(task->pool), error))) {
        free(chunk.baked);
        return false;
    }
    chunk.setup.gatherers = task->loaded->gatherers;
    chunk.setup.mask = mask_choose(task);
    bool ok = bake_patches(&chunk, error);
    for (enum image image = 0; ok && image < IMAGE_COUNT; image++)
        if (image_is_wanted(image, &task->settings))
            task_emit(task, image_name(image), pack(&chunk, image));
    for (size_t i = 0; i < chunk.count; i++) {
        free(chunk.baked[i].runs.items);
        free(chunk.baked[i].texels.items);
        for (enum image image = 0; image < IMAGE_COUNT; image++)
            free(chunk.baked[i].images[image]);
    }
    free(chunk.baked);
    return oidn_finish(chunk.setup.oidn, error) && ok;
}
