#include "worker/bakes/lightmap/mask.h"

#include "worker/bakes/chosen.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lightmap/encode.h"
#include "worker/bakes/lightmap/sheet.h"
#include "worker/bakes/loaded.h"
#include "worker/formats/image_write.h"

enum {
    FIRST_SOFT_SAMPLES = 4,
    MOST_OFFSETS = 64
};

static struct chosen choose_channels(const struct task *task, struct report *report)
{
    return chosen_lights(&task->loaded->lights, "shadowmask.lights",
                         task->settings.shadowmask.lights, MASK_CHANNELS, report);
}

struct mask_lights mask_choose(const struct task *task)
{
    struct mask_lights lights = {.sun = lights_sun(&task->loaded->lights)};
    if (task->settings.outputs & OUTPUT_SHADOWMASK)
        memcpy(lights.channels, choose_channels(task, NULL).lights, sizeof lights.channels);
    return lights;
}

struct masking {
    const struct sheet *sheet;
    struct light lamp;
    /* A few samples at each site find the edges. Texels near them get many, over their area. */
    vec3 *rough;
    float *seen;
    uint32_t edge_samples;
    vec2 offsets[MOST_OFFSETS];
};

/* Queues `samples` rays from the sites in turn, and returns how many of them were aimed at the
 * lamp: a point of a disc's square may miss it. */
static float aim(const struct masking *work, struct shadows *shadows, const struct site *sites,
                 size_t site_count, uint32_t samples, uint32_t owner)
{
    uint32_t aimed = 0, seed = (uint32_t)work->sheet->setup->settings->seed;
    for (uint32_t sample = 0; sample < samples; sample++) {
        const struct site *site = &sites[sample % site_count];
        vec2 random = {0.5f, 0.5f};
        if (!lamp_is_hard(&work->lamp)) {
            struct stratum stratum = pattern_stratum(sample, samples, 2, seed);
            random = pattern_point(&shadows->world->pattern, &stratum, site->pattern);
        }
        struct arrival arrival = lamp_sample(&work->lamp, site->position, random);
        aimed += v3_largest(arrival.irradiance) > 0;
        direct_visibility(shadows, site, arrival, owner);
    }
    return (float)(aimed ? aimed : 1);
}

static struct shadows *begin(const struct masking *work, int thread, vec3 *sums)
{
    struct shadows *shadows = gatherer_shadows(sheet_gatherer(work->sheet, thread));
    shadows_begin(shadows, work->sheet->setup->plan.world, (struct tally){RESPONSE_SURFACE, sums});
    return shadows;
}

static void look_roughly(void *context, size_t index, int thread)
{
    const struct masking *work = context;
    struct block block = work->sheet->blocks.items[index];
    vec3 *sums = work->rough + block.first;
    float aimed[FAN_MOST_SITES];
    struct shadows *shadows = begin(work, thread, sums);
    for (uint32_t i = 0; i < block.count; i++)
        aimed[i] = aim(work, shadows, &work->sheet->sites[block.first + i], 1,
                       lamp_is_hard(&work->lamp) ? 1 : FIRST_SOFT_SAMPLES, i);
    shadows_flush(shadows);
    for (uint32_t i = 0; i < block.count; i++)
        sums[i] = v3_scale(sums[i], 1 / aimed[i]);
}

/* Whether any texel within `reach` steps differs. A penumbra's faint rim hides from few samples. */
static bool is_near_edge(const struct masking *work, uint32_t texel, int reach)
{
    struct link *const *links = work->sheet->links;
    float own = v3_mean(work->rough[texel]);
    uint32_t column = texel;
    for (int step = 0; step < reach; step++)
        column = links[0][column].back;
    for (int x = -reach; x <= reach; x++, column = links[0][column].forth) {
        uint32_t up = column, down = column;
        for (int y = 0; y <= reach; y++, up = links[1][up].back, down = links[1][down].forth)
            if (fabsf(v3_mean(work->rough[up]) - own) + fabsf(v3_mean(work->rough[down]) - own) >
                1 / 512.0f)
                return true;
    }
    return false;
}

static void look_closely(void *context, size_t index, int thread)
{
    const struct masking *work = context;
    const struct sheet *sheet = work->sheet;
    struct block block = sheet->blocks.items[index];
    bool hard = lamp_is_hard(&work->lamp);
    vec3 sums[FAN_MOST_SITES] = {0};
    float aimed[FAN_MOST_SITES] = {0};
    struct shadows *shadows = begin(work, thread, sums);
    for (uint32_t i = 0, texel = block.first; i < block.count; i++, texel++) {
        if (!is_near_edge(work, texel, hard ? 1 : 2))
            continue;
        struct site sites[MOST_OFFSETS];
        /* Part of a texel near a wall may lie in the next room. */
        size_t count =
            sheet->texels[texel].flags & TEXEL_NEAR_WALL
                ? 0
                : sheet_sites_within(sheet, texel, work->offsets, work->edge_samples, sites);
        if (!count)
            sites[count++] = sheet->sites[texel];
        aimed[i] =
            aim(work, shadows, sites, count, hard ? (uint32_t)count : 3 * work->edge_samples, i);
    }
    shadows_flush(shadows);
    for (uint32_t i = 0, texel = block.first; i < block.count; i++, texel++)
        work->seen[texel] =
            minf(aimed[i] > 0 ? v3_mean(sums[i]) / aimed[i] : v3_mean(work->rough[texel]), 1);
}

/* A new array of each texel's visibility, which is `otherwise` if there is no light. */
static float *visibility_of(const struct sheet *sheet, const struct light *light, float otherwise)
{
    float *seen = mem_alloc(sheet->count, sizeof *seen);
    if (!light) {
        for (size_t i = 0; i < sheet->count; i++)
            seen[i] = otherwise;
        return seen;
    }
    struct masking work = {.sheet = sheet,
                           .lamp = *light,
                           .rough = mem_alloc(sheet->count, sizeof(vec3)),
                           .seen = seen,
                           .edge_samples = sheet->setup->effort->edge_samples};
    /* The game applies the cone and the range itself. */
    work.lamp.type = light->type == LIGHT_SPOT ? LIGHT_POINT : light->type;
    work.lamp.range = INFINITY;
    for (uint32_t i = 0; i < work.edge_samples; i++)
        work.offsets[i] = (vec2){((float)i + 0.5f) / (float)work.edge_samples - 0.5f,
                                 fmodf(((float)i + 0.5f) * 0.618034f, 1) - 0.5f};
    sheet_for_blocks(sheet, look_roughly, &work);
    sheet_for_blocks(sheet, look_closely, &work);
    free(work.rough);
    return seen;
}

static void shade_grey(const struct sheet *sheet, const struct light *light, vec3 *image)
{
    float *seen = visibility_of(sheet, light, 1);
    for (size_t i = 0; i < sheet->count; i++)
        image[i] = v3_splat(seen[i]);
    free(seen);
}

void mask_shade(const struct sheet *sheet, vec3 *images[IMAGE_COUNT])
{
    const struct mask_lights *lights = &sheet->setup->mask;
    if (images[IMAGE_SUN])
        shade_grey(sheet, lights->sun, images[IMAGE_SUN]);
    if (!images[IMAGE_MASK])
        return;
    float *seen[3];
    for (int channel = 0; channel < 3; channel++)
        seen[channel] = visibility_of(sheet, lights->channels[channel], 0);
    for (size_t i = 0; i < sheet->count; i++)
        images[IMAGE_MASK][i] = (vec3){seen[0][i], seen[1][i], seen[2][i]};
    for (int channel = 0; channel < 3; channel++)
        free(seen[channel]);
    shade_grey(sheet, lights->channels[3], images[IMAGE_MASK_ALPHA]);
}

static void note_lights(struct task *task, const struct chosen *chosen)
{
    json_t *lights = json_array();
    for (size_t i = 0; i < chosen->count; i++)
        json_array_append_new(lights, chosen_describe(chosen->lights[i], &task->loaded->geometry));
    task_note(task, json_pack("{s{so}}", "shadowmask", "lights", lights));
}

bool mask_write(struct task *task, enum image image, const struct page *page, uint8_t **held,
                json_t *listed, struct error *error)
{
    size_t clipped, count = page->size * page->size;
    if (image == IMAGE_MASK)
        *held = page_to_bytes(page, (struct tone){1, 1, 3}, &clipped);
    if (image != IMAGE_MASK_ALPHA)
        return true;
    struct chosen chosen = choose_channels(task, task->chunk == 0 ? &task->report : NULL);
    if (task->chunk == 0)
        note_lights(task, &chosen);
    uint8_t *alpha = page_to_bytes(page, (struct tone){1, 1, 1}, &clipped);
    uint8_t *pixels = mem_resize(NULL, count, MASK_CHANNELS);
    for (size_t i = 0; i < count; i++) {
        memcpy(pixels + i * MASK_CHANNELS, *held + i * 3, 3);
        pixels[i * MASK_CHANNELS + 3] = chosen.count == MASK_CHANNELS ? alpha[i] : UINT8_MAX;
    }
    struct buffer file = image_write_png(pixels, MASK_CHANNELS, page->size, page->size);
    free(pixels);
    free(alpha);
    char *name = job_page_name(task, image_name(IMAGE_MASK), ".png");
    bool ok = file.data || error_set(error, ERROR_INTERNAL, "%s could not be encoded", name);
    task_emit_artifact(task, name, file);
    json_object_set_new(listed, image_name(IMAGE_MASK), json_pack("{ss}", "png", name));
    free(name);
    return ok;
}
