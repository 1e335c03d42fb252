/* A page in the game's encoding: gamma-encoded light without the sun's, over the map's colour
 * scale, and the sun's visibility as alpha. */
#include "worker/bakes/job.h"
#include "worker/bakes/league/league.h"
#include "worker/bakes/lightmap/encode.h"
#include "worker/formats/image_write.h"
#include "worker/league/daylight.h"
#include "worker/league/mips.h"

/* Lamps may well be too bright at their cores. */
#define NOTABLE_CLIPPING 0.1

static json_t *emit(struct task *task, json_t *entry, const char *extension, struct buffer file)
{
    char *name = job_page_name(task, image_name(IMAGE_LIGHT), extension);
    task_emit_artifact(task, name, file);
    json_t *text = json_string(name);
    json_object_set_new(entry, extension + 1, text);
    free(name);
    return text;
}

struct toning {
    const struct page *page;
    struct tone tone;
    struct buffer exr;
    uint8_t *colors;
    size_t clipped, charted;
};

static void tone_part(void *context, size_t part, int thread)
{
    (void)thread;
    struct toning *work = context;
    const struct page *page = work->page;
    if (part == 0) {
        work->exr = image_write_exr(page->planes, page->scale, page->size, page->size);
        return;
    }
    work->colors = page_to_bytes(page, work->tone, &work->clipped);
    size_t charted = 0;
    for (size_t i = 0; i < page->size * page->size; i++)
        charted += page->ranks[i] == UINT8_MAX;
    work->charted = charted;
}

static bool write_light(struct task *task, const struct page *page, uint8_t **colors, json_t *entry)
{
    float scale = task->settings.league.color_scale;
    struct toning work = {
        .page = page, .tone = {task->settings.exposure / powf(scale, GAME_GAMMA), GAME_GAMMA, 3}};
    pool_for(task->pool, 2, tone_part, &work);
    *colors = work.colors;
    emit(task, entry, ".exr", work.exr);
    json_object_set_new(entry, "clipped_png_texels", json_integer((json_int_t)work.clipped));
    if ((double)work.clipped > NOTABLE_CLIPPING * (double)work.charted)
        report_warn(&task->report,
                    "Over a tenth of a lightmap is brighter than the game can store with a "
                    "lightMapColorScale of %g. Dim the lamps or the sky, or raise that in the map.",
                    scale);
    return work.exr.data;
}

static struct mip join_channels(const uint8_t *colors, const struct page *sun)
{
    size_t count = sun->size * sun->size, clipped;
    uint8_t *alpha = page_to_bytes(sun, (struct tone){1, 1, 1}, &clipped);
    struct mip level = {sun->size, mem_resize(NULL, count, 4), mem_resize(NULL, count, 1)};
    for (size_t i = 0; i < count; i++) {
        memcpy(level.pixels + 4 * i, colors + 3 * i, 3);
        level.pixels[4 * i + 3] = alpha[i];
        level.worths[i] = sun->ranks[i] > 1 ? WORTH_CHART
                          : sun->ranks[i]   ? WORTH_GUTTER
                                            : WORTH_EMPTY;
    }
    free(alpha);
    return level;
}

struct encoding {
    struct mips mips;
    struct buffer png;
};

static void encode(void *context, size_t part, int thread)
{
    (void)thread;
    struct encoding *work = context;
    const struct mip *first = &work->mips.levels[0];
    if (part == 0)
        work->png = image_write_png(first->pixels, 4, first->side, first->side);
    else
        mips_compress_strip(&work->mips, part - 1);
}

static bool write_textures(struct task *task, const uint8_t *colors, const struct page *sun,
                           json_t *entry)
{
    struct encoding work = {.mips = mips_make(join_channels(colors, sun), task->pool)};
    pool_for(task->pool, 1 + mips_strip_count(&work.mips), encode, &work);
    struct buffer tex = texture_write_tex(work.mips.blocks, sun->size);
    emit(task, entry, ".png", work.png);
    emit(task, entry, ".dds", texture_write_dds(work.mips.blocks, sun->size));
    task_note(task, json_pack("{s{s[O]}}", "target", "pages", emit(task, entry, ".tex", tex)));
    task_emit(task, "tex", (struct buffer){mem_copy(tex.data, tex.size, 1), tex.size});
    mips_free(&work.mips);
    return work.png.data;
}

bool league_write_page(struct task *task, enum image image, const struct page *page, uint8_t **held,
                       json_t *listed, struct error *error)
{
    if (image == IMAGE_LIGHT)
        json_object_set_new(listed, image_name(IMAGE_LIGHT), json_object());
    json_t *entry = json_object_get(listed, image_name(IMAGE_LIGHT));
    bool ok = image == IMAGE_LIGHT ? write_light(task, page, held, entry)
                                   : write_textures(task, *held, page, entry);
    return ok || error_set(error, ERROR_INTERNAL, "page %zu could not be encoded", task->chunk);
}
