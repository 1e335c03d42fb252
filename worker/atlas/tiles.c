/* Turns islands and instances into tiles. */
#include "worker/atlas/plan.h"

/* An island that fills this much of its box is packed as the box. */
#define BOX_FILL 0.98f

/* A kept mesh grows by up to this factor to get two texels between its charts. */
#define MOST_GROWTH 2

static int texels(float length, int least, int most)
{
    return (int)clampf(length + 0.5f, least, most);
}

struct piece tile_piece(const struct tile *tile, float density, int side)
{
    if (tile->gap > 0)
        density = clampf(2 / tile->gap, density, MOST_GROWTH * density);
    struct shape shape = {texels(tile->size.x * density, tile->least, side),
                          texels(tile->size.y * density, tile->least, side), tile->outline,
                          tile->edge_count};
    /* So small a shape claims its whole box anyway. */
    if (shape.width == 1 || shape.height == 1 || shape.width * shape.height <= 6)
        shape.outline = NULL;
    return (struct piece){.shape = shape, .may_turn = tile->may_turn};
}

double tile_cells(const struct tile *tile, const struct shape *shape, int gap)
{
    double spared = (1 - tile->fill) * (shape->width - 1) * (shape->height - 1);
    return (shape->width + gap) * (shape->height + gap) - spared;
}

vec2 tile_size(const struct plan *plan, const struct tile *tile)
{
    return tile->net == NONE ? tile->size
                             : v2_scale(tile->size, sqrtf(plan->nets.items[tile->net].area));
}

vec2 triangle_stretch(const vec3 points[3], const vec2 uvs[3])
{
    vec3 to_b = v3_sub(points[1], points[0]), to_c = v3_sub(points[2], points[0]);
    vec2 b = v2_sub(uvs[1], uvs[0]), c = v2_sub(uvs[2], uvs[0]);
    return (vec2){v3_length(v3_madd(v3_scale(to_b, c.y), to_c, -b.y)),
                  v3_length(v3_madd(v3_scale(to_c, b.x), to_b, -c.x))};
}

static struct tile island_tile(const struct batch *batch, const struct island *island)
{
    return (struct tile){
        .size = island->size,
        .fill = island->fill,
        .outline = island->fill < BOX_FILL ? batch->outlines.items + island->first_edge : NULL,
        .edge_count = island->edge_count,
        .net = NONE,
        .least = 1,
        .may_turn = true,
    };
}

static void add_loose_tiles(struct plan *plan, const struct sheet *sheet, uint32_t instance)
{
    plan->tile_of_instance[instance] = plan->tiles.count;
    for (uint32_t b = sheet->first_batch; b < sheet->first_batch + sheet->batch_count; b++) {
        const struct batch *batch = &plan->batches.items[b];
        for (size_t i = 0; i < batch->islands.count; i++) {
            struct tile tile = island_tile(batch, &batch->islands.items[i]);
            tile.size = v2_scale(tile.size, plan->weights[instance]);
            tile.instance = instance;
            ARRAY_PUSH(plan->tiles, tile);
        }
    }
}

static vec2 instance_stretch(const struct geometry *geometry, const struct mesh *mesh,
                             const struct instance *instance, const vec2 *uvs, uint32_t triangle)
{
    const uint32_t *corners = geometry->triangles[instance->first_triangle + triangle].corners;
    vec3 points[3];
    for (int k = 0; k < 3; k++)
        points[k] = geometry->positions[corners[mesh_corner(mesh, instance, k)]];
    return triangle_stretch(points, uvs + 3 * (size_t)triangle);
}

/* An island's size on an instance, which may be scaled unevenly. */
static vec2 size_on(const struct plan *plan, size_t m, const struct island *island,
                    uint32_t instance)
{
    const struct geometry *geometry = plan->draft->geometry;
    const struct mesh *mesh = &plan->draft->meshes.items[m];
    const struct unwrapping *unwrapping = &plan->sheets[m].unwrapping;
    float even =
        sqrt(plan->draft->areas[instance] / plan->draft->areas[mesh->model - geometry->instances]);
    vec2 model = instance_stretch(geometry, mesh, mesh->model, unwrapping->uvs, island->largest);
    vec2 own = instance_stretch(geometry, mesh, &geometry->instances[instance], unwrapping->uvs,
                                island->largest);
    vec2 factor = {own.x / model.x, own.y / model.y};
    /* On a speck, the measure is mostly rounding. */
    if (!(minf(model.x, model.y) > 100 * unwrapping->surface.tolerance && factor.x * factor.y > 0))
        factor = (vec2){even, even};
    return v2_scale((vec2){island->size.x * factor.x, island->size.y * factor.y},
                    plan->weights[instance]);
}

static void add_region(struct plan *plan, uint32_t instance, vec2 size, uint32_t net)
{
    plan->tile_of_instance[instance] = plan->tiles.count;
    ARRAY_PUSH(plan->tiles, (struct tile){.size = size,
                                          .fill = 1,
                                          .instance = instance,
                                          .net = net,
                                          .least = 1,
                                          .uv_size = {1, 1}});
}

/* Each island gets its mean shape over the instances, so that a cube that serves both as wall and
 * as floor suits both. Each instance then gets the scale that suits most of its area. */
static void add_net(struct plan *plan, size_t m)
{
    const struct mesh *mesh = &plan->draft->meshes.items[m];
    struct sheet *sheet = &plan->sheets[m];
    size_t count = mesh->instance_count;
    struct copy {
        vec2 size;
        double area, log_scale;
    } *copies = mem_alloc(count, sizeof *copies);
    struct net net = {.copy_count = count, .least_scale = INFINITY};
    for (uint32_t b = sheet->first_batch; b < sheet->first_batch + sheet->batch_count; b++) {
        const struct batch *batch = &plan->batches.items[b];
        for (size_t n = 0; n < batch->islands.count; n++) {
            struct tile tile = island_tile(batch, &batch->islands.items[n]);
            double squares[2] = {0};
            for (size_t i = 0; i < count; i++) {
                copies[i].size = size_on(plan, m, &batch->islands.items[n], mesh->instances[i]);
                squares[0] += (double)copies[i].size.x * copies[i].size.x;
                squares[1] += (double)copies[i].size.y * copies[i].size.y;
            }
            tile.size = (vec2){sqrt(squares[0] / (double)count), sqrt(squares[1] / (double)count)};
            for (size_t i = 0; i < count; i++) {
                double area = (double)copies[i].size.x * copies[i].size.y + DBL_MIN;
                copies[i].area += area;
                copies[i].log_scale +=
                    area * log(area / ((double)tile.size.x * tile.size.y + DBL_MIN)) / 2;
            }
            net.area += tile.size.x * tile.size.y * tile.fill;
            net.girth += tile.size.x + tile.size.y;
            ARRAY_PUSH(net.tiles, tile);
        }
    }
    sheet->net = plan->nets.count;
    for (size_t i = 0; i < count; i++) {
        float scale = exp(copies[i].log_scale / copies[i].area);
        net.least_scale = minf(net.least_scale, scale);
        net.most_scale = maxf(net.most_scale, scale);
        net.mean_scale += scale / (float)count;
        add_region(plan, mesh->instances[i], (vec2){scale, scale}, sheet->net);
    }
    net.pieces = mem_alloc(net.tiles.count, sizeof *net.pieces);
    ARRAY_PUSH(plan->nets, net);
    free(copies);
}

static bool add_shared_tiles(struct plan *plan, size_t m, struct error *error)
{
    const struct mesh *mesh = &plan->draft->meshes.items[m];
    const struct sheet *sheet = &plan->sheets[m];
    uint32_t across = (plan->side + plan_net_gap(plan)) / (1 + plan_net_gap(plan));
    if (sheet->island_count > across * across)
        return error_set(error, ERROR_BAD_INPUT,
                         "\"%.100s\" %s must lie on one page, but its %u charts need a "
                         "lightmap.size of %.0f or more",
                         plan->draft->geometry->names + mesh->model->name,
                         mesh->instance_count > 1 ? "is placed several times, so each copy"
                                                  : "can have only one lightmap, so it",
                         sheet->island_count,
                         ceil(sqrt(sheet->island_count)) * (1 + plan_net_gap(plan)));
    if (sheet->island_count > 1) {
        add_net(plan, m);
        return true;
    }
    const struct island *island = plan->batches.items[sheet->first_batch].islands.items;
    for (size_t i = 0; i < mesh->instance_count; i++)
        add_region(plan, mesh->instances[i], size_on(plan, m, island, mesh->instances[i]), NONE);
    return true;
}

bool tiles_make(struct plan *plan, struct error *error)
{
    kept_add_tiles(plan);
    for (size_t m = 0; m < plan->draft->meshes.count; m++) {
        const struct mesh *mesh = &plan->draft->meshes.items[m];
        struct sheet *sheet = &plan->sheets[m];
        sheet->net = NONE;
        for (uint32_t b = 0; b < sheet->batch_count; b++)
            sheet->island_count += plan->batches.items[sheet->first_batch + b].islands.count;
        if (mesh_is_loose(mesh))
            add_loose_tiles(plan, sheet, mesh->instances[0]);
        else if (mesh->kind == PLACEMENT_UNWRAPPED && !add_shared_tiles(plan, m, error))
            return false;
    }
    plan->pieces = mem_alloc(plan->tiles.count, sizeof *plan->pieces);
    return true;
}
