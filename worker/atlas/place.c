/* Writes a packed plan to the draft. */
#include "worker/atlas/plan.h"

struct placing {
    struct plan *plan;
    uint32_t *first_chart; /* per instance */
    uint32_t *mesh;        /* per instance, among the draft's, or NONE */
};

/* Moves a mesh's islands to their pieces, in a space of `size` texels that starts `edge` texels
 * before the packing does, and numbers them through the mesh. */
static void move_islands(struct plan *plan, struct sheet *sheet, const struct piece *pieces,
                         float edge, vec2 size)
{
    struct unwrapping *mesh = &sheet->unwrapping;
    uint32_t number = 0;
    for (uint32_t b = sheet->first_batch; b < sheet->first_batch + sheet->batch_count; b++) {
        const struct batch *batch = &plan->batches.items[b];
        for (size_t n = 0; n < batch->islands.count; n++, number++) {
            const struct island *island = &batch->islands.items[n];
            for (uint32_t i = island->first; i < island->first + island->count; i++) {
                uint32_t t = batch->triangles.items[i];
                mesh->group[t] = number;
                for (uint32_t corner = 3 * t; corner < 3 * t + 3 && pieces; corner++) {
                    const struct piece *piece = &pieces[number];
                    vec2 point = shape_point(&piece->shape, piece->turns, mesh->uvs[corner]);
                    mesh->uvs[corner] = (vec2){(piece->x + edge + point.x) / size.x,
                                               (piece->y + edge + point.y) / size.y};
                }
            }
        }
    }
    for (size_t i = 0; i < mesh->surface.slivers.count; i++) {
        struct sliver sliver = mesh->surface.slivers.items[i];
        mesh->group[sliver.triangle] = mesh->group[sliver.host / 3];
        surface_place_sliver(&mesh->surface, sliver, mesh->uvs);
    }
}

/* Gives an unwrapped mesh its own final UVs. */
static void finish_mesh(void *context, size_t index, int thread)
{
    (void)thread;
    struct plan *plan = context;
    const struct mesh *mesh = &plan->draft->meshes.items[index];
    struct sheet *sheet = &plan->sheets[index];
    float size = plan->draft->settings->lightmap.size;
    if (mesh_is_loose(mesh)) {
        const struct piece *pieces = plan->pieces + plan->tile_of_instance[mesh->instances[0]];
        move_islands(plan, sheet, pieces, plan->edge, (vec2){size, size});
    } else if (sheet->net != NONE) {
        const struct net *net = &plan->nets.items[sheet->net];
        move_islands(plan, sheet, net->pieces, 0, (vec2){net->width, net->height});
    } else {
        move_islands(plan, sheet, NULL, 0, (vec2){1, 1});
    }
}

static struct placement region_placement(const struct plan *plan, uint32_t instance, uint32_t kind)
{
    const struct tile *tile = &plan->tiles.items[plan->tile_of_instance[instance]];
    const struct piece *piece = &plan->pieces[plan->tile_of_instance[instance]];
    float size = plan->draft->settings->lightmap.size;
    float inset = tile->net == NONE ? FOOTPRINT_INSET : 0; /* a net has its own */
    vec2 scale = {(piece->shape.width - 2 * inset) / size / tile->uv_size.x,
                  (piece->shape.height - 2 * inset) / size / tile->uv_size.y};
    return (struct placement){kind,
                              scale,
                              {(piece->x + plan->edge + inset) / size - tile->uv_min.x * scale.x,
                               (piece->y + plan->edge + inset) / size - tile->uv_min.y * scale.y}};
}

static void place_instance(void *context, size_t index, int thread)
{
    (void)thread;
    struct placing *placing = context;
    struct draft *draft = placing->plan->draft;
    if (placing->mesh[index] == NONE)
        return;
    const struct mesh *mesh = &draft->meshes.items[placing->mesh[index]];
    const struct sheet *sheet = &placing->plan->sheets[placing->mesh[index]];
    const struct instance *instance = &draft->geometry->instances[index];
    const struct placement in_place = {PLACEMENT_UNWRAPPED, {1, 1}, {0, 0}};
    struct placement placement =
        mesh_is_loose(mesh) ? in_place : region_placement(placing->plan, index, mesh->kind);
    if (mesh->kind == PLACEMENT_KEPT) {
        given_place(draft, index, sheet->charts, placing->first_chart[index], placement.scale,
                    placement.bias);
        return;
    }
    draft->placements[index] = mesh->instance_count == 1 ? in_place : placement;
    for (size_t t = 0; t < instance->triangle_count; t++) {
        size_t triangle = instance->first_triangle + t;
        draft->chart_of_triangle[triangle] =
            placing->first_chart[index] + sheet->unwrapping.group[t];
        for (int k = 0; k < 3; k++)
            draft->uvs[triangle].corners[mesh_corner(mesh, instance, k)] =
                placement_apply(&placement, sheet->unwrapping.uvs[3 * t + k]);
    }
}

static void add_charts(struct placing *placing, size_t m)
{
    struct plan *plan = placing->plan;
    struct draft *draft = plan->draft;
    const struct mesh *mesh = &draft->meshes.items[m];
    uint32_t count = plan->sheets[m].island_count + plan->sheets[m].charts.count;
    for (size_t i = 0; i < mesh->instance_count; i++) {
        uint32_t instance = mesh->instances[i];
        const struct piece *pieces = plan->pieces + plan->tile_of_instance[instance];
        placing->mesh[instance] = m;
        placing->first_chart[instance] = draft->charts.count;
        for (uint32_t c = 0; c < count; c++)
            draft_add_charts(draft, instance, pieces[mesh_is_loose(mesh) ? c : 0].page, 1);
    }
}

void place_all(struct plan *plan)
{
    struct draft *draft = plan->draft;
    size_t count = draft->geometry->instance_count;
    struct placing placing = {plan, mem_alloc(count, sizeof *placing.first_chart),
                              mem_alloc(count, sizeof *placing.mesh)};
    for (size_t i = 0; i < count; i++)
        placing.mesh[i] = NONE;
    for (size_t m = 0; m < draft->meshes.count; m++)
        add_charts(&placing, m);
    pool_for(draft->pool, draft->meshes.count, finish_mesh, plan);
    pool_for(draft->pool, count, place_instance, &placing);
    free(placing.first_chart);
    free(placing.mesh);
}
