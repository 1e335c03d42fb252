/* Makes the tiles of meshes that keep their TEXCOORD_1. */
#include "worker/atlas/clearance.h"
#include "worker/atlas/plan.h"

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
        vec2 lengths = triangle_stretch(points, uvs);
        float log_aspect = logf(lengths.x / lengths.y);
        extent->log_aspect += isfinite(log_aspect) ? area * log_aspect : 0;
        extent->uv_area += fabsf(v2_cross(v2_sub(uvs[1], uvs[0]), v2_sub(uvs[2], uvs[0]))) / 2;
        extent->area += area;
    }
}

static void extent_add(struct extent *sum, const struct extent *more)
{
    sum->box = box_around(sum->box, more->box);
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
        given_check(draft->geometry, members.items, members.count, 1, faults);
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

/* Measures the gap on the instance with the smallest tile, and scales it for the others. */
static void measure_gaps(void *context, size_t index, int thread)
{
    (void)thread;
    struct plan *plan = context;
    const struct mesh *mesh = &plan->draft->meshes.items[index];
    const struct tile *smallest = NULL;
    for (size_t i = 0; i < mesh->instance_count && plan->sheets[index].charts.count > 1; i++) {
        const struct tile *tile = &plan->tiles.items[plan->tile_of_instance[mesh->instances[i]]];
        if (!smallest || tile->size.x * tile->size.y < smallest->size.x * smallest->size.y)
            smallest = tile;
    }
    if (!smallest || smallest->is_common)
        return;
    /* Cells are larger than the texels expected, since those may yet grow. */
    struct shape cells = tile_piece(smallest, 0.7f * plan->density, plan->side).shape;
    struct clearance_grid grid = {smallest->uv_min, smallest->uv_size, cells.width, cells.height};
    float gap =
        clearance_measure(plan->draft->geometry, mesh->model, plan->sheets[index].charts, grid);
    for (size_t i = 0; i < mesh->instance_count && isfinite(gap); i++) {
        struct tile *tile = &plan->tiles.items[plan->tile_of_instance[mesh->instances[i]]];
        tile->gap =
            maxf(gap, 1e-3f) * minf(tile->size.x / cells.width, tile->size.y / cells.height);
    }
}

void kept_add_tiles(struct plan *plan)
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
    pool_for(draft->pool, draft->meshes.count, measure_gaps, plan);
    free(extents);
}
