/* Turns islands and instances into tiles. */
#include "worker/atlas/plan.h"

/* An island that fills this much of its box is packed as the box. */
#define BOX_FILL 0.98f

/* Kept meshes move as one when their own boxes would take this many times the room. */
#define SCATTERED 1.5

/* What a kept instance's UVs span. */
struct extent {
    struct box box;
    double area, uv_area;
    double log_aspect; /* of metres per u over metres per v, summed by area */
    size_t chart_count;
};

struct measuring {
    const struct plan *plan;
    struct extent *extents; /* per instance */
};

/* Metres per unit of u and of v on a triangle, both times twice its UV area. */
static vec2 stretch(const vec3 points[3], const vec2 uvs[3])
{
    vec3 to_b = v3_sub(points[1], points[0]), to_c = v3_sub(points[2], points[0]);
    vec2 b = v2_sub(uvs[1], uvs[0]), c = v2_sub(uvs[2], uvs[0]);
    return (vec2){v3_length(v3_madd(v3_scale(to_b, c.y), to_c, -b.y)),
                  v3_length(v3_madd(v3_scale(to_c, b.x), to_b, -c.x))};
}

static void measure_kept(void *context, size_t index, int thread)
{
    (void)thread;
    struct measuring *measuring = context;
    const struct draft *draft = measuring->plan->draft;
    const struct geometry *geometry = draft->geometry;
    const struct instance *instance = &geometry->instances[index];
    struct extent *extent = &measuring->extents[index];
    for (size_t i = 0; i < instance->triangle_count && extent->chart_count; i++) {
        size_t t = instance->first_triangle + i;
        float area = geometry_area(geometry, t);
        if (!(area > 0))
            continue;
        vec3 points[3];
        vec2 uvs[3];
        for (int k = 0; k < 3; k++) {
            points[k] = geometry->positions[geometry->triangles[t].corners[k]];
            uvs[k] = geometry->uv2[geometry->triangles[t].corners[k]];
            extent->box = box_grow(extent->box, (vec3){uvs[k].x, uvs[k].y, 0});
        }
        vec2 lengths = stretch(points, uvs);
        float log_aspect = logf(lengths.x / lengths.y);
        extent->log_aspect += isfinite(log_aspect) ? area * log_aspect : 0;
        extent->uv_area += fabsf(v2_cross(v2_sub(uvs[1], uvs[0]), v2_sub(uvs[2], uvs[0]))) / 2;
        extent->area += area;
    }
}

static void extent_add(struct extent *sum, const struct extent *more)
{
    sum->box = box_grow(box_grow(sum->box, more->box.min), more->box.max);
    sum->area += more->area;
    sum->uv_area += more->uv_area;
    sum->log_aspect += more->log_aspect;
    sum->chart_count += more->chart_count;
}

/* In square metres, were the whole box covered like the charts are. */
static double extent_room(const struct extent *extent)
{
    vec3 size = box_size(extent->box);
    double box = (double)size.x * size.y;
    return extent->area * (extent->uv_area > 1e-6 * box ? box / extent->uv_area : 1);
}

static struct tile kept_tile(const struct plan *plan, const struct extent *extent,
                             uint32_t instance)
{
    vec3 size = v3_max(box_size(extent->box), v3_splat(1e-6f));
    float side = sqrt(extent_room(extent)) * plan->weights[instance];
    float aspect = sqrt(exp(extent->log_aspect / extent->area) * size.x / size.y);
    aspect = clampf(aspect, 1e-3f, 1e3f);
    /* As much as its charts would get if they were unwrapped anew. */
    float least = sqrtf(extent->chart_count) * (1 + plan->gap) - plan->gap;
    return (struct tile){.size = {side * aspect, side / aspect},
                         .fill = 1,
                         .instance = instance,
                         .net = NONE,
                         .least = minf(least, plan->side),
                         .uv_min = {extent->box.min.x, extent->box.min.y},
                         .uv_size = {size.x, size.y}};
}

/* Meshes that were unwrapped together have their charts scattered among each other's. Gives them
 * one tile, and clears their extents. */
static void add_common_tile(struct plan *plan, struct extent *extents)
{
    const struct draft *draft = plan->draft;
    ARRAY(uint32_t) members = {0};
    struct extent sum = {.box = box_empty()};
    double apart = 0;
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        uint32_t instance = mesh->instances[0];
        if (mesh->kind == PLACEMENT_KEPT && mesh->instance_count == 1 &&
            plan->weights[instance] == 1) {
            ARRAY_PUSH(members, instance);
            extent_add(&sum, &extents[instance]);
            apart += extent_room(&extents[instance]);
        }
    }
    vec3 size = box_size(sum.box);
    if (members.count > 1 && sum.uv_area <= size.x * size.y &&
        apart > SCATTERED * extent_room(&sum)) {
        struct faults *faults = mem_alloc(members.count, sizeof *faults);
        given_check(draft->geometry, members.items, members.count, faults);
        if (faults_are_slight(faults_sum(faults, members.count))) {
            for (size_t i = 0; i < members.count; i++) {
                plan->tile_of_instance[members.items[i]] = plan->tiles.count;
                extents[members.items[i]].chart_count = 0;
            }
            ARRAY_PUSH(plan->tiles, kept_tile(plan, &sum, members.items[0]));
            plan->tiles.items[plan->tiles.count - 1].is_common = true;
        }
        free(faults);
    }
    free(members.items);
}

static void add_kept_tiles(struct plan *plan)
{
    const struct draft *draft = plan->draft;
    size_t count = draft->geometry->instance_count;
    struct extent *extents = mem_alloc(count, sizeof *extents);
    for (size_t m = 0; m < draft->meshes.count; m++)
        for (size_t i = 0; i < draft->meshes.items[m].instance_count; i++)
            extents[draft->meshes.items[m].instances[i]] =
                (struct extent){.box = box_empty(), .chart_count = plan->sheets[m].charts.count};
    pool_for(draft->pool, count, measure_kept, &(struct measuring){plan, extents});
    add_common_tile(plan, extents);
    for (uint32_t i = 0; i < count; i++)
        if (extents[i].chart_count) {
            plan->tile_of_instance[i] = plan->tiles.count;
            ARRAY_PUSH(plan->tiles, kept_tile(plan, &extents[i], i));
        }
    free(extents);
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
    return stretch(points, uvs + 3 * (size_t)triangle);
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
    struct net net = {.least_scale = INFINITY};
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
                         "\"%.100s\" is placed several times, so each copy must lie on one page, "
                         "but its %u charts need a lightmap.size of %.0f or more",
                         plan->draft->geometry->names + mesh->model->name, sheet->island_count,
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
    add_kept_tiles(plan);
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
