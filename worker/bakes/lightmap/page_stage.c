/* The stage that finishes a page and writes its files. */
#include "worker/bakes/job.h"
#include "worker/bakes/league/league.h"
#include "worker/bakes/lightmap/borders.h"
#include "worker/bakes/lightmap/encode.h"
#include "worker/bakes/lightmap/finished.h"
#include "worker/bakes/lightmap/lightmap.h"
#include "worker/bakes/lightmap/mask.h"
#include "worker/bakes/lightmap/merge.h"
#include "worker/bakes/lightmap/seams.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/formats/image_write.h"
#include "worker/light/uploaded.h"

enum {
    PNG,
    EXR,
    FORMATS
};

struct finishing {
    struct task *task;
    struct atlas atlas;
    struct survey survey;
    stitch_list stitches;
    enum image image;
    struct page page;
    bool composed;
    struct buffer files[FORMATS];
    size_t clipped;
    uint8_t *mask, *for_league;
};

static bool is_uploaded(const struct finishing *work)
{
    return work->image == IMAGE_LIGHT && work->task->loaded->uploaded;
}

static struct page uploaded_page(const struct uploaded *uploaded, size_t index)
{
    struct page page = page_new(uploaded->width);
    size_t count = page.size * page.size;
    page.scale = uploaded->pages[index].scale;
    for (size_t i = 0; i < 3; i++)
        memcpy(page.planes[i], uploaded->pages[index].planes + i * count, count * sizeof(half));
    memset(page.ranks, UINT8_MAX, count);
    return page;
}

static void compose(struct finishing *work)
{
    if (is_uploaded(work)) {
        work->page = uploaded_page(work->task->loaded->uploaded, work->task->chunk);
        work->composed = true;
        return;
    }
    work->composed = page_compose(&work->page, work->atlas.size, work->task, work->image);
}

static void prepare(void *context, size_t part, int thread)
{
    (void)thread;
    struct finishing *work = context;
    if (part == 0)
        compose(work);
    else
        work->stitches =
            seams_find(work->task->loaded->world, &work->atlas, (uint32_t)work->task->chunk);
}

static void encode(void *context, size_t format, int thread)
{
    (void)thread;
    struct finishing *work = context;
    const struct page *page = &work->page;
    if (format == EXR) {
        work->files[EXR] = image_write_exr(page->planes, page->scale, page->size, page->size);
        return;
    }
    struct tone tone = image_is_light(work->image)
                           ? (struct tone){work->survey.exposure, DISPLAY_GAMMA, 3}
                           : (struct tone){1, 1, work->image == IMAGE_AO ? 1 : 3};
    uint8_t *pixels = page_to_bytes(page, tone, &work->clipped);
    work->files[PNG] = image_write_png(pixels, tone.channels, page->size, page->size);
    free(pixels);
}

static bool write_image(struct finishing *work, json_t *listed, struct error *error)
{
    static const char *const extensions[FORMATS] = {[PNG] = ".png", [EXR] = ".exr"};
    struct task *task = work->task;
    if (!is_uploaded(work)) {
        bool *pinned;
        if (!borders_apply(task, work->image, &work->page, &pinned, error))
            return false;
        stitches_close(&work->page, work->stitches.items, work->stitches.count, pinned);
        free(pinned);
        page_fill_gutters(&work->page, maxi(task->settings.lightmap.margin, 2));
    }
    finished_offer(task, work->image, &work->page);
    merge_offer(task, work->image, &work->page);
    if (league_encodes(work->image, &task->settings))
        return league_write_page(task, work->image, &work->page, &work->for_league, listed, error);
    if (image_is_visibility(work->image))
        return mask_write(task, work->image, &work->page, &work->mask, listed, error);
    size_t formats = image_is_light(work->image) ? FORMATS : 1;
    pool_for(task->pool, formats, encode, work);
    json_t *entry = json_object();
    json_object_set_new(listed, image_name(work->image), entry);
    bool ok = true;
    for (size_t format = 0; format < formats; format++) {
        char *name = job_page_name(task, image_name(work->image), extensions[format]);
        if (!work->files[format].data)
            ok = error_set(error, ERROR_INTERNAL, "%s could not be encoded", name);
        task_emit_artifact(task, name, work->files[format]);
        json_object_set_new(entry, extensions[format] + 1, json_string(name));
        free(name);
    }
    if (image_is_light(work->image))
        json_object_set_new(entry, "clipped_png_texels", json_integer((json_int_t)work->clipped));
    return ok;
}

bool lightmap_run_page(struct task *task, struct error *error)
{
    struct finishing work = {.task = task};
    if (!load_world(task, error) || !survey_load(task, &work.survey, error) ||
        !atlas_view(task_input(task, "atlas", "atlas"), &work.atlas, error))
        return false;
    json_t *listed = json_object();
    bool ok = true;
    for (work.image = 0; ok && work.image < IMAGE_COUNT; work.image++) {
        if (!image_is_wanted(work.image, &task->settings))
            continue;
        pool_for(task->pool, json_object_size(listed) ? 1 : 2, prepare, &work);
        ok = work.composed ? write_image(&work, listed, error) : task_bad_input("texels", error);
        page_clear(&work.page);
    }
    free(work.stitches.items);
    free(work.mask);
    free(work.for_league);
    task_note(task, json_pack("{s{ss ss s[o]}}", "lightmap", "exr_texel",
                              "irradiance / pi, linear; the top row is v = 0", "png_byte",
                              "255 * (exposure * texel)^(1 / 2.2)", "pages", listed));
    task_advance(task, 1);
    return ok;
}
