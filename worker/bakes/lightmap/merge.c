#include "worker/bakes/lightmap/merge.h"

#include "worker/bakes/job.h"
#include "worker/bakes/lightmap/encode.h"
#include "worker/bakes/survey.h"
#include "worker/base/bundle.h"
#include "worker/formats/image_write.h"
#include "worker/task/plan.h"

void merge_plan(json_t *plan, const struct atlas *atlas, const struct settings *settings)
{
    if (!(settings->outputs & OUTPUT_MERGED))
        return;
    json_t *stage = plan_add(
        plan, &(struct stage){.name = "merge",
                              .chunks = atlas->page_count,
                              .activity = "Merging page",
                              .units = atlas->page_count,
                              .cost = 0.5 * atlas->page_count * atlas->size * atlas->size});
    json_t *own_page = json_array();
    for (int page = 0; page < (int)atlas->page_count; page++)
        json_array_append_new(own_page, json_pack("[ii]", page, page + 1));
    survey_need(stage);
    plan_need(stage, "pages", "brightest");
    json_object_set_new(plan_need(stage, "pages", "lightmap ao"), "chunks", own_page);
}

static void offer_brightest(struct task *task, const struct page *page)
{
    half most = 0;
    for (int plane = 0; plane < 3; plane++)
        for (size_t at = 0; at < page->size * page->size; at++)
            most = page->planes[plane][at] > most ? page->planes[plane][at] : most;
    float brightest = half_to_float(most) * page->scale;
    struct buffer blob = {0};
    bundle_add(&blob, &brightest, 1, sizeof brightest);
    task_emit(task, "brightest", blob);
}

static int planes_of(enum image image)
{
    return image == IMAGE_AO ? 1 : 3;
}

void merge_offer(struct task *task, enum image image, const struct page *page)
{
    if (!(task->settings.outputs & OUTPUT_MERGED) || (image != IMAGE_LIGHT && image != IMAGE_AO))
        return;
    struct buffer blob = {0};
    bundle_add(&blob, &page->scale, 1, sizeof page->scale);
    for (int plane = 0; plane < planes_of(image); plane++)
        bundle_add(&blob, page->planes[plane], page->size * page->size, sizeof(half));
    task_emit(task, image_name(image), blob);
    if (image == IMAGE_LIGHT)
        offer_brightest(task, page);
}

struct offered {
    const float *scale;
    const half *planes[3];
};

static bool take_offer(const struct task *task, enum image image, struct offered *offered)
{
    size_t size = (size_t)task->settings.lightmap.size;
    struct bundle_reader reader = {.rest = task_input(task, "pages", image_name(image))};
    offered->scale = bundle_exactly(&reader, sizeof(float), 1);
    for (int plane = 0; plane < planes_of(image); plane++)
        offered->planes[plane] = bundle_exactly(&reader, sizeof(half), size * size);
    return !reader.broken;
}

/* What light is multiplied by before it meets the occlusion. */
static bool find_gain(const struct task *task, float *gain, struct error *error)
{
    struct survey survey;
    if (!survey_load(task, &survey, error))
        return false;
    float brightest = 0;
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, "pages", "brightest", input));) {
        const float *of_page =
            bundle_exactly(&(struct bundle_reader){.rest = input->bytes}, sizeof *of_page, 1);
        if (!of_page)
            return task_bad_input("pages", error);
        brightest = maxf(brightest, *of_page);
    }
    *gain = task->settings.merge.normalize && brightest > 0
                ? minf(task->settings.merge.multiplier / brightest, FLT_MAX)
                : survey.exposure;
    return true;
}

/* Occlusion alone at a ratio of 0, the product at a half, and light alone at 1. */
static float mix(float light, float open, float ratio)
{
    float alone = ratio < 0.5f ? open : light, share = fabsf(2 * ratio - 1);
    return alone * share + light * open * (1 - share);
}

static struct buffer merged_png(const struct settings *settings, struct offered light,
                                struct offered ao, float gain)
{
    size_t size = (size_t)settings->lightmap.size, clipped;
    struct page page = page_new(size);
    for (int plane = 0; plane < 3; plane++)
        for (size_t at = 0; at < size * size; at++)
            page.planes[plane][at] = half_from_float(
                mix(half_to_float(light.planes[plane][at]) * *light.scale * gain,
                    half_to_float(ao.planes[0][at]) * *ao.scale, settings->merge.ratio));
    uint8_t *pixels = page_to_bytes(&page, (struct tone){1, settings->merge.gamma, 3}, &clipped);
    page_clear(&page);
    struct buffer file = image_write_png(pixels, 3, size, size);
    free(pixels);
    return file;
}

bool merge_run(struct task *task, struct error *error)
{
    float gain = 1;
    struct offered light, ao;
    if (!find_gain(task, &gain, error))
        return false;
    if (!take_offer(task, IMAGE_LIGHT, &light) || !take_offer(task, IMAGE_AO, &ao))
        return task_bad_input("pages", error);
    struct buffer file = merged_png(&task->settings, light, ao, gain);
    char *name = job_page_name(task, "merged", ".png");
    bool ok = file.data || error_set(error, ERROR_INTERNAL, "%s could not be encoded", name);
    task_emit_artifact(task, name, file);
    task_note(task, json_pack("{s{sf s[s]}}", "merged", "gain", gain, "files", name));
    task_advance(task, 1);
    free(name);
    return ok;
}
