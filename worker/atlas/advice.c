/* Warns of what is surprising in a finished layout. */
#include "worker/atlas/plan.h"

/* A mesh is greedy when it has this share of the atlas, and this many times its due. */
#define GREEDY_SHARE 0.25
#define GREEDY_RATIO 3

static bool is_squeezed(const struct plan *plan, size_t index)
{
    vec2 size = tile_size(plan, &plan->tiles.items[index]);
    return plan_set_density(plan) * maxf(size.x, size.y) > 1.1f * plan->side;
}

/* Whether the charts of a kept mesh are less than a texel apart. */
static bool is_cramped(const struct plan *plan, size_t index)
{
    const struct tile *tile = &plan->tiles.items[index];
    return tile->gap > 0 && tile->gap * plan->pieces[index].shape.width < tile->size.x;
}

/* The meshes, each once, that have a tile for which `test` holds. */
static struct names name_meshes(const struct plan *plan, bool (*test)(const struct plan *, size_t))
{
    const struct geometry *geometry = plan->draft->geometry;
    bool *named = mem_alloc(geometry->mesh_count, sizeof *named);
    struct names names = {0};
    for (size_t i = 0; i < plan->tiles.count; i++) {
        const struct instance *instance = &geometry->instances[plan->tiles.items[i].instance];
        if (!named[instance->mesh] && test(plan, i)) {
            named[instance->mesh] = true;
            names_add_instance(&names, geometry, instance, NULL);
        }
    }
    free(named);
    return names;
}

/* Large meshes are expected to take much room. It is a surprise when a small one does. */
static struct names name_greedy(const struct plan *plan)
{
    const struct draft *draft = plan->draft;
    double *cells = mem_alloc(draft->geometry->mesh_count, sizeof *cells), all = 0;
    for (size_t i = 0; i < plan->tiles.count; i++) {
        const struct tile *tile = &plan->tiles.items[i];
        double own = tile_cells(tile, &plan->pieces[i].shape, plan->gap);
        cells[draft->geometry->instances[tile->instance].mesh] += tile->is_common ? 0 : own;
        all += own;
    }
    double area = plan_area(plan);
    struct names names = {0};
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        double share = cells[mesh->model->mesh] / fmax(all, plan_page_cells(plan));
        double due = plan_mesh_area(plan, mesh) / area;
        if (share < GREEDY_SHARE || share < GREEDY_RATIO * due)
            continue;
        char remark[40];
        snprintf(remark, sizeof remark, "%.0f %% for %.2g %% of the surface", 100 * share,
                 100 * due);
        names_add_instance(&names, draft->geometry, mesh->model, remark);
    }
    free(cells);
    return names;
}

void advice_give(const struct plan *plan)
{
    struct report *report = plan->draft->report;
    struct names names = name_meshes(plan, is_squeezed);
    if (names.count)
        report_warn(report,
                    "Some surfaces get fewer texels per metre than lightmap.texels_per_meter asks "
                    "for, since a triangle, a mesh with its own TEXCOORD_1 or a copy of a shared "
                    "mesh must lie on one page: %s. Raise lightmap.size, or subdivide them.",
                    names.text);
    names = name_meshes(plan, is_cramped);
    if (names.count)
        report_warn(report,
                    "The charts in the TEXCOORD_1 of %s are less than a texel apart at this size, "
                    "so light may bleed between them. Set lightmap.unwrap=always, or raise "
                    "lightmap.size.",
                    names.text);
    names = name_greedy(plan);
    if (names.count)
        report_warn(report,
                    "Much of the lightmap goes to the gaps around the charts of %s. A node rule "
                    "with \"lightmap\": false would leave more for the rest.",
                    names.text);
}
