#include "worker/atlas/plan.h"

#define MOST_PAGES 64

double plan_mesh_area(const struct plan *plan, const struct mesh *mesh)
{
    double area = 0;
    for (size_t i = 0; i < mesh->instance_count; i++) {
        double weight = plan->weights[mesh->instances[i]];
        area += plan->draft->areas[mesh->instances[i]] * weight * weight;
    }
    return area;
}

double plan_area(const struct plan *plan)
{
    const struct draft *draft = plan->draft;
    double area = 0;
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        const struct surface *surface = &plan->sheets[m].unwrapping.surface;
        double whole = 0, weighted = 0;
        for (size_t p = 0; p < surface->parts.count; p++) {
            const struct part *part = &surface->parts.items[p];
            whole += part->area;
            weighted += (double)part->area * part->weight * part->weight;
        }
        area += plan_mesh_area(plan, mesh) * (whole > 0 ? weighted / whole : 1);
    }
    return area;
}

bool plan_check_pages(const struct plan *plan, double pages, struct error *error)
{
    int size = plan->draft->settings->lightmap.size;
    double most = fmin(MOST_PAGES, floor(MOST_TEXELS / size / size));
    if (pages <= most)
        return true;
    return error_set(error, ERROR_BAD_INPUT,
                     "the lightmap would need %.0f pages of %d x %d texels or more (%.4g million "
                     "texels), and the limit at that lightmap.size is %.0f pages: %s",
                     ceil(pages), size, size, ceil(pages) * size * size / 1e6, most,
                     plan_set_density(plan)
                         ? "lower lightmap.texels_per_meter, or check the scene's scale"
                         : "raise lightmap.size, lower lightmap.margin, or take the lightmap from "
                           "meshes of many small pieces with a node rule");
}

static void plan_free(struct plan *plan)
{
    for (size_t m = 0; m < plan->draft->meshes.count; m++) {
        struct sheet *sheet = &plan->sheets[m];
        surface_free(&sheet->unwrapping.surface);
        free(sheet->unwrapping.uvs);
        free(sheet->unwrapping.group);
        free(sheet->unwrapping.slots);
        free(sheet->charts.of_triangle);
    }
    for (size_t b = 0; b < plan->batches.count; b++) {
        struct batch *batch = &plan->batches.items[b];
        free(batch->triangles.items);
        free(batch->patches.items);
        free(batch->charts.items);
        free(batch->islands.items);
        free(batch->outlines.items);
    }
    for (size_t n = 0; n < plan->nets.count; n++) {
        free(plan->nets.items[n].tiles.items);
        free(plan->nets.items[n].pieces);
    }
    free(plan->weights);
    free(plan->sheets);
    free(plan->batches.items);
    free(plan->nets.items);
    free(plan->tiles.items);
    free(plan->tile_of_instance);
    free(plan->pieces);
}

static bool run_steps(struct plan *plan, struct error *error)
{
    double density = plan_set_density(plan);
    if (!plan_check_pages(plan, plan_area(plan) * density * density / plan_page_cells(plan), error))
        return false;
    flatten_find_surfaces(plan);
    if (!density)
        backdrop_limit(plan);
    flatten_unwrap(plan);
    if (!tiles_make(plan, error) || !fit_pages(plan, error))
        return false;
    advice_give(plan);
    place_all(plan);
    return true;
}

bool plan_run(struct draft *draft, struct error *error)
{
    const struct geometry *geometry = draft->geometry;
    /* A gap of 1 runs from one texel's centre to the next: the least at which no texel is read for
     * two charts. Wider gaps put the sides of charts on the sides of texels. */
    int gap = maxi(draft->settings->lightmap.margin, 1), edges = mini(gap, 2);
    struct plan plan = {
        .draft = draft,
        .gap = gap,
        .side = draft->settings->lightmap.size - edges,
        .edge = edges / 2.0f,
        .weights = mem_alloc(geometry->instance_count, sizeof *plan.weights),
        .sheets = mem_alloc(draft->meshes.count, sizeof *plan.sheets),
        .tile_of_instance = mem_alloc(geometry->instance_count, sizeof *plan.tile_of_instance),
    };
    for (size_t i = 0; i < geometry->instance_count; i++)
        plan.weights[i] = geometry->instances[i].density;
    bool done = run_steps(&plan, error);
    plan_free(&plan);
    return done;
}
