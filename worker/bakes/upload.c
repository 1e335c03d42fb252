#include "worker/bakes/upload.h"

#include "worker/atlas/exact.h"
#include "worker/bakes/lightmap/page.h"
#include "worker/bakes/survey.h"
#include "worker/base/bundle.h"
#include "worker/formats/image_read.h"
#include "worker/task/plan.h"

#define MOST_TEXELS ((size_t)1 << 28)

/* The blob has this, and then each page's scale and planes. */
struct heading {
    int width, height, page_count;
};

static void imply(struct settings *settings, int pages, int size)
{
    settings->uploaded_pages = pages;
    settings->lightmap.size = size;
    settings->lightmap.unwrap = UNWRAP_NEVER;
    /* The lightmap is seen by way of a bounce. */
    settings->bounces = maxi(settings->bounces, 1);
}

void upload_adopt(struct task *task)
{
    if (task_param(task, "uploaded_pages"))
        imply(&task->settings, (int)task_param(task, "uploaded_pages"),
              (int)task_param(task, "uploaded_size"));
}

void upload_hand_on(const struct task *task)
{
    for (size_t i = 0; task->settings.uploaded_pages && i < json_array_size(task->plan); i++) {
        json_t *stage = json_array_get(task->plan, i);
        plan_param(stage, "uploaded_pages", (size_t)task->settings.uploaded_pages);
        plan_param(stage, "uploaded_size", (size_t)task->settings.lightmap.size);
    }
}

static void add_page(struct buffer *blob, const float *pixels, size_t count)
{
    float largest = 0;
    double sum = 0, lit = 0;
    for (size_t i = 0; i < 3 * count; i++) {
        largest = maxf(largest, pixels[i]);
        sum += pixels[i];
        lit += pixels[i] > 0;
    }
    float scale = page_scale(largest, lit ? (float)(sum / lit) : 1);
    bundle_add(blob, &scale, 1, sizeof scale);
    half *planes = bundle_add(blob, NULL, 3 * count, sizeof *planes);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            planes[c * count + i] = half_from_float(pixels[3 * i + c] / scale);
}

static bool check_first_page(const char *name, struct heading heading,
                             const struct settings *settings, struct error *error)
{
    if ((size_t)heading.width * (size_t)heading.height * (size_t)heading.page_count > MOST_TEXELS)
        return error_set(error, ERROR_TOO_LARGE,
                         "%s: %d pages of %d x %d texels are past the limit of %zu in all", name,
                         heading.page_count, heading.width, heading.height, MOST_TEXELS);
    if (heading.width != heading.height && settings->outputs & (OUTPUT_LIGHTMAP | OUTPUT_AO))
        return error_set(
            error, ERROR_BAD_INPUT,
            "%s is %d x %d texels, but the outputs lightmap, ao and merged need square "
            "pages; probes and lightgrid take any shape",
            name, heading.width, heading.height);
    return true;
}

/* The first page sets the size in `heading`. */
static bool read_page(const struct file *file, const struct settings *settings,
                      struct heading *heading, struct buffer *blob, struct error *error)
{
    struct image_curve curve = {DISPLAY_GAMMA,
                                isnan(settings->exposure) ? 1 : 1 / settings->exposure};
    int width, height;
    float *pixels = image_read_curved(file->bytes, file->name, &curve, &width, &height, error);
    if (!pixels)
        return false;
    bool ok = true;
    if (!heading->width) {
        *heading = (struct heading){width, height, heading->page_count};
        bundle_add(blob, heading, 1, sizeof *heading);
        ok = check_first_page(file->name, *heading, settings, error);
    } else if (width != heading->width || height != heading->height) {
        ok = error_set(error, ERROR_BAD_INPUT,
                       "%s is %d x %d texels, but the lightmap's first page is %d x %d", file->name,
                       width, height, heading->width, heading->height);
    }
    if (ok)
        add_page(blob, pixels, (size_t)width * (size_t)height);
    free(pixels);
    return ok;
}

static bool check_request(const struct settings *settings, int page_count, struct error *error)
{
    if (page_count > UPLOADED_MOST_PAGES)
        return error_set(error, ERROR_TOO_LARGE, "an uploaded lightmap is limited to %d pages",
                         UPLOADED_MOST_PAGES);
    if (settings->outputs & OUTPUT_LIGHTMAP &&
        (settings->lightmap.split || settings->lightmap.direction))
        return error_set(error, ERROR_BAD_SETTING,
                         "lightmap.%s needs the light to be baked, but a lightmap was uploaded",
                         settings->lightmap.split ? "split" : "direction");
    return true;
}

bool upload_import(struct task *task, const struct files *files, const struct geometry *geometry,
                   struct error *error)
{
    struct settings *settings = &task->settings;
    struct heading heading = {0};
    while (heading.page_count <= UPLOADED_MOST_PAGES &&
           files_with_role(files, "lightmap", (size_t)heading.page_count))
        heading.page_count++;
    if (!heading.page_count)
        return true;
    struct buffer blob = {0};
    bool ok = check_request(settings, heading.page_count, error) &&
              exact_check(geometry, (size_t)heading.page_count, &task->report, error);
    for (size_t i = 0; ok && i < (size_t)heading.page_count; i++)
        ok = read_page(files_with_role(files, "lightmap", i), settings, &heading, &blob, error);
    if (!ok) {
        free(blob.data);
        return false;
    }
    task_emit(task, "lightmap", blob);
    imply(settings, heading.page_count, heading.width);
    task_note(task, json_pack("{s{si s{si ss}} s{si si si}}", "settings", "bounces",
                              settings->bounces, "lightmap", "size", heading.width, "unwrap",
                              "never", "uploaded_lightmap", "pages", heading.page_count, "width",
                              heading.width, "height", heading.height));
    return true;
}

bool upload_view(struct bytes blob, const struct geometry *geometry, struct uploaded *uploaded,
                 struct error *error)
{
    struct bundle_reader reader = {.rest = blob};
    const struct heading *heading = bundle_exactly(&reader, sizeof *heading, 1);
    if (!heading || heading->page_count > UPLOADED_MOST_PAGES)
        return task_bad_input("lights", error);
    struct uploaded view = {.geometry = geometry,
                            .width = (size_t)heading->width,
                            .height = (size_t)heading->height,
                            .page_count = (size_t)heading->page_count};
    for (size_t i = 0; i < view.page_count; i++) {
        const float *scale = bundle_exactly(&reader, sizeof *scale, 1);
        const half *planes = bundle_exactly(&reader, sizeof *planes, 3 * view.width * view.height);
        if (!scale || !planes)
            return task_bad_input("lights", error);
        view.pages[i] = (struct uploaded_page){*scale, planes};
    }
    *uploaded = view;
    return true;
}
