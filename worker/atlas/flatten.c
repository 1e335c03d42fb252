/* Runs the unwrapper over all meshes, and tells it how large a texel will be. */
#include "worker/atlas/plan.h"

/* Folding starts when the gutters of narrow faces take the first share of the atlas, and reaches
 * faces this many texels wide at the second. */
#define BEARABLE_GUTTERS 0.1
#define PRESSING_GUTTERS 0.35
#define WIDEST_FOLDED 2.5f

/* Small parts are unwrapped together until they have this many triangles. */
enum {
    BATCH_TRIANGLES = 2048
};

struct flattening {
    struct plan *plan;
    struct border *borders; /* two for each thread */
    uint32_t *order;        /* the batches, largest first */
    float *scales;          /* per batch: how much larger than the model a typical instance is */
    float density;
    float narrow; /* in texels */
};

/* The cells that the patches would take at density d: area * d * d + girth * d + corners. */
struct demand {
    double area, girth, corners;
};

static void find_surface(void *context, size_t index, int thread)
{
    (void)thread;
    struct plan *plan = context;
    const struct mesh *mesh = &plan->draft->meshes.items[index];
    struct sheet *sheet = &plan->sheets[index];
    size_t count = mesh->model->triangle_count;
    if (mesh->kind == PLACEMENT_KEPT)
        sheet->charts = given_charts(plan->draft->geometry, mesh->model);
    else
        sheet->unwrapping = (struct unwrapping){
            .surface = surface_new(plan->draft->geometry, mesh),
            .uvs = mem_alloc(3 * count, sizeof(vec2)),
            .group = mem_alloc(count, sizeof(uint32_t)),
            .slots = mem_alloc(3 * count, sizeof(uint32_t)),
        };
}

void flatten_find_surfaces(struct plan *plan)
{
    pool_for(plan->draft->pool, plan->draft->meshes.count, find_surface, plan);
    for (size_t m = 0; m < plan->draft->meshes.count; m++) {
        struct sheet *sheet = &plan->sheets[m];
        const struct surface *surface = &sheet->unwrapping.surface;
        sheet->first_batch = plan->batches.count;
        for (uint32_t p = 0; p < surface->parts.count; sheet->batch_count++) {
            struct batch batch = {.mesh = &sheet->unwrapping, .first_part = p};
            while (p < surface->parts.count && batch.triangle_count < BATCH_TRIANGLES)
                batch.triangle_count += surface->parts.items[p++].count;
            batch.part_count = p - batch.first_part;
            ARRAY_PUSH(plan->batches, batch);
        }
    }
}

/* The root mean square of the instances' weighted scales, against the model. */
static float typical_scale(const struct plan *plan, const struct mesh *mesh)
{
    const struct draft *draft = plan->draft;
    return sqrt(plan_mesh_area(plan, mesh) / (double)mesh->instance_count /
                draft->areas[mesh->model - draft->geometry->instances]);
}

static struct gauge gauge_of(const struct flattening *flattening, uint32_t batch)
{
    float texel = 1 / (flattening->density * flattening->scales[batch]);
    return (struct gauge){texel, texel * flattening->plan->side, texel * flattening->narrow};
}

static void grow_batch(void *context, size_t index, int thread)
{
    struct flattening *flattening = context;
    uint32_t batch = flattening->order[index];
    patches_grow(&flattening->plan->batches.items[batch], gauge_of(flattening, batch),
                 flattening->borders + 2 * thread);
}

static void finish_batch(void *context, size_t index, int thread)
{
    struct flattening *flattening = context;
    uint32_t batch = flattening->order[index];
    patches_join(&flattening->plan->batches.items[batch], gauge_of(flattening, batch),
                 flattening->borders + 2 * thread);
    islands_make(&flattening->plan->batches.items[batch], gauge_of(flattening, batch));
}

/* Counts the gutters of patches up to `widest`, in weighted metres. */
static struct demand find_demand(const struct flattening *flattening, float widest)
{
    const struct plan *plan = flattening->plan;
    struct demand demand = {.area = plan_area(plan)};
    for (size_t m = 0; m < plan->draft->meshes.count; m++) {
        const struct sheet *sheet = &plan->sheets[m];
        double gaps = (double)plan->draft->meshes.items[m].instance_count * plan->gap;
        for (uint32_t b = sheet->first_batch; b < sheet->first_batch + sheet->batch_count; b++)
            for (size_t p = 0; p < plan->batches.items[b].patches.count; p++) {
                const struct patch *patch = &plan->batches.items[b].patches.items[p];
                float scale = patch->weight * flattening->scales[b];
                if (patch_width(patch) * scale > widest)
                    continue;
                demand.girth += gaps * scale * patch->perimeter / 2;
                demand.corners += gaps * plan->gap;
            }
    }
    return demand;
}

static double gutters_at(struct demand demand, double density)
{
    return demand.girth * density + demand.corners;
}

/* Refines the density now that the gutters can be estimated. The more of the atlas those of narrow
 * faces would take, the wider are the faces that may be folded; with room to spare, none are. */
static void weigh_gutters(struct flattening *flattening)
{
    struct demand all = find_demand(flattening, INFINITY);
    double room = EXPECTED_FILL * plan_page_cells(flattening->plan);
    double density = flattening->density;
    if (!plan_set_density(flattening->plan)) {
        double left = fmax(room - all.corners, room / 4);
        density = 2 * left / (all.girth + sqrt(all.girth * all.girth + 4 * all.area * left));
    }
    double share = gutters_at(find_demand(flattening, WIDEST_FOLDED / density), density) /
                   fmax(room, gutters_at(all, density) + all.area * density * density);
    flattening->density = density;
    flattening->narrow =
        WIDEST_FOLDED *
        clampf((share - BEARABLE_GUTTERS) / (PRESSING_GUTTERS - BEARABLE_GUTTERS), 0, 1);
}

void flatten_unwrap(struct plan *plan)
{
    struct pool *pool = plan->draft->pool;
    size_t count = plan->batches.count;
    uint32_t *keys = mem_alloc(count, sizeof *keys);
    struct flattening flattening = {
        .plan = plan,
        .borders = mem_alloc(pool_threads(pool), 2 * sizeof *flattening.borders),
        .scales = mem_alloc(count, sizeof *flattening.scales),
        .density = plan_set_density(plan),
    };
    if (!flattening.density)
        flattening.density = sqrt(EXPECTED_FILL * plan_page_cells(plan) / plan_area(plan));
    for (size_t m = 0; m < plan->draft->meshes.count; m++) {
        const struct sheet *sheet = &plan->sheets[m];
        float scale = typical_scale(plan, &plan->draft->meshes.items[m]);
        for (uint32_t b = sheet->first_batch; b < sheet->first_batch + sheet->batch_count; b++) {
            flattening.scales[b] = scale;
            keys[b] = ~plan->batches.items[b].triangle_count;
        }
    }
    flattening.order = sets_order(keys, count);
    pool_for(pool, count, grow_batch, &flattening);
    weigh_gutters(&flattening);
    plan->density = flattening.density;
    pool_for(pool, count, finish_batch, &flattening);
    free(flattening.order);
    free(flattening.scales);
    free(flattening.borders);
    free(keys);
}
