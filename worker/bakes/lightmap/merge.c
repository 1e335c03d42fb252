#include "worker/bakes/lightmap/merge.h"

#include "worker/bakes/job.h"
#include "worker/bakes/lightmap/encode.h"
#include "worker/bakes/lightmap/finished.h"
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
    survey_need(stage);
    plan_need(stage, "pages", "brightest");
    finished_need(plan, stage, IMAGE_LIGHT);
    finished_need(plan, stage, IMAGE_AO);
}

void merge_offer(struct task *task, enum image image, const struct page *page)
{
    if (!(task->settings.outputs & OUTPUT_MERGED) || image != IMAGE_LIGHT)
        return;
    float brightest = finished_brightest(page);
    struct buffer blob = {0};
    bundle_add(&blob, &brightest, 1, sizeof brightest);
    task_emit(task, "brightest", blob);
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

static struct buffer merged_png(const struct settings *settings, struct page light, struct page ao,
                                float gain)
{
    size_t size = light.size, clipped;
    struct page page = page_new(size);
    for (int plane = 0; plane < 3; plane++)
        for (size_t at = 0; at < size * size; at++)
            page.planes[plane][at] = half_from_float(
                mix(half_to_float(light.planes[plane][at]) * light.scale * gain,
                    half_to_float(ao.planes[0][at]) * ao.scale, settings->merge.ratio));
    uint8_t *pixels = page_to_bytes(&page, (struct tone){1, settings->merge.gamma, 3}, &clipped);
    page_clear(&page);
    struct buffer file = image_write_png(pixels, 3, size, size);
    free(pixels);
    return file;
}

bool merge_run(struct task *task, struct error *error)
{
    float gain = 1;
    struct page light, ao;
    if (!find_gain(task, &gain, error) || !finished_page(task, IMAGE_LIGHT, &light, error) ||
        !finished_page(task, IMAGE_AO, &ao, error))
        return false;
    struct buffer file = merged_png(&task->settings, light, ao, gain);
    char *name = job_page_name(task, "merged", ".png");
    bool ok = file.data || error_set(error, ERROR_INTERNAL, "%s could not be encoded", name);
    task_emit_artifact(task, name, file);
    task_note(task, json_pack("{s{sf s[s]}}", "merged", "gain", gain, "files", name));
    task_advance(task, 1);
    free(name);
    return ok;
}
