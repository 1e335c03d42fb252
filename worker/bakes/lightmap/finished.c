#include "worker/bakes/lightmap/finished.h"

#include "worker/base/bundle.h"
#include "worker/task/plan.h"

struct header {
    uint32_t size;
    float scale;
};

static int planes_of(enum image image)
{
    return image == IMAGE_AO ? 1 : 3;
}

void finished_need(json_t *plan, json_t *stage, enum image image)
{
    for (size_t i = 0; i < json_array_size(plan); i++) {
        json_t *earlier = json_array_get(plan, i);
        if (strcmp(json_string_value(json_object_get(earlier, "name")), "pages") == 0)
            plan_param(earlier, image_name(image), true);
    }
    json_t *own_page = json_array();
    for (int page = 0; page < json_integer_value(json_object_get(stage, "chunks")); page++)
        json_array_append_new(own_page, json_pack("[ii]", page, page + 1));
    json_object_set_new(plan_need(stage, "pages", image_name(image)), "chunks", own_page);
}

void finished_offer(struct task *task, enum image image, const struct page *page)
{
    if (!task_param(task, image_name(image)))
        return;
    struct buffer blob = {0};
    bundle_add(&blob, &(struct header){(uint32_t)page->size, page->scale}, 1,
               sizeof(struct header));
    for (int plane = 0; plane < planes_of(image); plane++)
        bundle_add(&blob, page->planes[plane], page->size * page->size, sizeof(half));
    bundle_add(&blob, page->ranks, page->size * page->size, 1);
    task_emit(task, image_name(image), blob);
}

bool finished_page(const struct task *task, enum image image, struct page *page,
                   struct error *error)
{
    struct bundle_reader reader = {.rest = task_input(task, "pages", image_name(image))};
    const struct header *header = bundle_exactly(&reader, sizeof *header, 1);
    if (!header)
        return task_bad_input("pages", error);
    *page = (struct page){.size = header->size, .scale = header->scale};
    size_t count = page->size * page->size;
    for (int plane = 0; plane < 3; plane++)
        page->planes[plane] = plane < planes_of(image)
                                  ? (half *)bundle_exactly(&reader, sizeof(half), count)
                                  : page->planes[0];
    page->ranks = (uint8_t *)bundle_exactly(&reader, 1, count);
    return !reader.broken || task_bad_input("pages", error);
}

float finished_brightest(const struct page *page)
{
    half most = 0;
    for (int plane = 0; plane < 3; plane++)
        for (size_t at = 0; at < page->size * page->size; at++)
            most = page->planes[plane][at] > most ? page->planes[plane][at] : most;
    return half_to_float(most) * page->scale;
}
