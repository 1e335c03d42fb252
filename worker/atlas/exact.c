#include "worker/atlas/exact.h"

#include "worker/atlas/given.h"

struct census {
    struct names lacking, outside;
    const struct instance *on_last_page;
    bool any_kept;
};

static bool leaves_page(const struct geometry *geometry, const struct instance *instance)
{
    for (size_t i = 0; i < instance->vertex_count; i++) {
        vec2 uv = region_apply(&instance->region, geometry->uv2[instance->first_vertex + i]);
        if (minf(uv.x, uv.y) < -TOLERATED_OUTSIDE || maxf(uv.x, uv.y) > 1 + TOLERATED_OUTSIDE)
            return true;
    }
    return false;
}

static void count_instance(struct census *census, const struct geometry *geometry,
                           const struct instance *instance)
{
    if (!(instance->flags & INSTANCE_HAS_UV2)) {
        if (instance->flags & INSTANCE_LIGHTMAPPED)
            names_add_instance(&census->lacking, geometry, instance, NULL);
        return;
    }
    if (instance->region.page != NO_PAGE &&
        (!census->on_last_page || instance->region.page > census->on_last_page->region.page))
        census->on_last_page = instance;
    if (!instance_keeps_region(instance))
        return;
    census->any_kept = true;
    if (leaves_page(geometry, instance))
        names_add_instance(&census->outside, geometry, instance, NULL);
}

static bool check_pages(const char *name, uint32_t last, size_t count, struct error *error)
{
    if (last == UNREADABLE_PAGE)
        return error_set(error, ERROR_BAD_INPUT,
                         "the lightmap_region in the extras of \"%s\" must have a whole number as "
                         "its page, and two numbers each as its scale and its bias",
                         name);
    if (last >= count)
        return error_set(error, ERROR_BAD_INPUT,
                         "the scene needs %u lightmap pages, as \"%s\" is on page %u, but the "
                         "upload has %zu: send one lightmap file for each page, in order",
                         last + 1, name, last, count);
    return last + 1 == count ||
           error_set(error, ERROR_BAD_INPUT,
                     "%zu lightmap pages were uploaded, but the scene uses %u: a node is on page 0 "
                     "unless the lightmap_region in its extras names another",
                     count, last + 1);
}

bool exact_check(const struct geometry *geometry, size_t page_count, struct report *report,
                 struct error *error)
{
    struct census census = {0};
    for (size_t i = 0; i < geometry->instance_count; i++)
        count_instance(&census, geometry, &geometry->instances[i]);
    if (!census.any_kept && census.lacking.count)
        return error_set(error, ERROR_BAD_INPUT,
                         "an uploaded lightmap needs TEXCOORD_1, which is missing from %s: send "
                         "the scene file that was baked with it",
                         census.lacking.text);
    if (!census.any_kept || !census.on_last_page)
        return error_set(error, ERROR_BAD_INPUT,
                         "no mesh takes the uploaded lightmap: see lightmap.only, the node rules "
                         "and the nodes' extras");
    if (census.lacking.count)
        report_warn(report,
                    "TEXCOORD_1 is missing from %s, so the uploaded lightmap does not light that. "
                    "It only blocks and bounces light.",
                    census.lacking.text);
    if (census.outside.count)
        report_warn(report,
                    "TEXCOORD_1 runs off the uploaded lightmap in %s. Parts that lie outside get "
                    "the light of the page's edge.",
                    census.outside.text);
    return check_pages(geometry->names + census.on_last_page->name,
                       census.on_last_page->region.page, page_count, error);
}

void exact_place(struct draft *draft)
{
    draft->page_count = draft->settings->uploaded_pages;
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        struct given_charts charts = given_charts(draft->geometry, mesh->model);
        for (size_t i = 0; i < mesh->instance_count; i++) {
            uint32_t instance = mesh->instances[i];
            struct lightmap_region region = draft->geometry->instances[instance].region;
            uint32_t first = draft_add_charts(draft, instance, region.page, charts.count);
            given_place(draft, instance, charts, first, region.scale, region.bias);
        }
        free(charts.of_triangle);
    }
}
