#include "worker/bakes/lightgrid/ground.h"

#include "common/memory.h"

enum {
    MOST_SURFACES = 256
};

/* The least upward part of a floor's normal: slopes up to 70 degrees. */
#define LEAST_UPWARD 0.34f
/* A building's roof is as large as its floor, and nobody walks there. */
#define UPPER_FLOOR_WEIGHT 0.5f

struct grid_frame grid_frame_of(const struct geometry *geometry, const struct settings *settings)
{
    struct grid_frame frame = {
        .width = settings->lightgrid.width,
        .height = settings->lightgrid.height,
        .extent = {settings->lightgrid.bounds[0], settings->lightgrid.bounds[1]},
        .fitted = isnan(settings->lightgrid.bounds[0])};
    if (frame.fitted) {
        vec3 size = box_size(geometry->bounds);
        frame.corner[0] = geometry->origin[0] + geometry->bounds.min.x;
        frame.corner[1] = 0 - (geometry->origin[2] + geometry->bounds.max.z);
        frame.extent[0] = maxf(size.x, 1);
        frame.extent[1] = maxf(size.z, 1);
    }
    frame.stride =
        (vec2){frame.extent[0] / (float)frame.width, -frame.extent[1] / (float)frame.height};
    /* Walls are often built exactly through cells' centres. Just beside one is on one side. */
    frame.first.x = (float)(frame.corner[0] - geometry->origin[0] + frame.stride.x * 0.5013);
    frame.first.z = (float)(-frame.corner[1] - geometry->origin[2] + frame.stride.y * 0.5011);
    return frame;
}

struct floor {
    uint32_t cell;
    float height, weight;
};

typedef ARRAY(struct floor) floor_list;

struct search {
    const struct world *world;
    const struct grid_frame *frame;
    float headroom;
    bool any_side; /* floors that face down count too */
    floor_list *rows;
};

/* Goes down through every surface of a cell's column. */
static void search_column(const struct search *search, uint32_t cell, floor_list *floors)
{
    const struct geometry *geometry = search->world->geometry;
    float step =
        v3_largest(v3_max(v3_abs(geometry->bounds.min), v3_abs(geometry->bounds.max))) * 0x1p-17f;
    float height = geometry->bounds.max.y + 2 * step, ceiling = INFINITY;
    size_t first = floors->count;
    for (int i = 0; i < MOST_SURFACES; i++) {
        struct hit hit =
            trace_one(search->world->tracer, grid_point(search->frame, cell, height - step),
                      (vec3){0, -1, 0}, INFINITY);
        if (hit.triangle == NO_TRIANGLE)
            break;
        height -= step + hit.distance;
        float upward = v3_normalize(hit.face).y;
        uint32_t flags = geometry->instances[geometry_instance_of(geometry, hit.triangle)].flags;
        if (!(flags & INSTANCE_NOT_GROUND) &&
            (search->any_side ? fabsf(upward) : upward) > LEAST_UPWARD &&
            ceiling - height > search->headroom + step)
            ARRAY_PUSH(*floors, (struct floor){cell, height, UPPER_FLOOR_WEIGHT});
        if (flags & INSTANCE_GRID_OCCLUDER)
            ceiling = height;
    }
    if (floors->count > first)
        floors->items[floors->count - 1].weight = 1;
}

static void search_row(void *context, size_t row, int thread)
{
    (void)thread;
    const struct search *search = context;
    uint32_t width = (uint32_t)search->frame->width;
    for (uint32_t column = 0; column < width; column++)
        search_column(search, (uint32_t)row * width + column, &search->rows[row]);
}

static floor_list find_floors(struct search *search, struct pool *pool)
{
    size_t rows = (size_t)search->frame->height;
    search->rows = mem_alloc(rows, sizeof *search->rows);
    pool_for(pool, rows, search_row, search);
    floor_list floors = {0};
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < search->rows[row].count; i++)
            ARRAY_PUSH(floors, search->rows[row].items[i]);
        free(search->rows[row].items);
    }
    free(search->rows);
    return floors;
}

static int lowest_first(const void *a, const void *b)
{
    const struct floor *first = a, *second = b;
    if (first->height != second->height)
        return first->height < second->height ? -1 : 1;
    return (first->cell > second->cell) - (first->cell < second->cell);
}

/* The middle of the band of heights, `thickness` thick, that holds the most floor. */
static float commonest_level(floor_list *floors, float thickness)
{
    qsort(floors->items, floors->count, sizeof *floors->items, lowest_first);
    double held = 0, most = 0;
    float level = 0;
    for (size_t low = 0, high = 0; high < floors->count; high++) {
        held += floors->items[high].weight;
        while (floors->items[high].height - floors->items[low].height > thickness)
            held -= floors->items[low++].weight;
        if (held > most) {
            most = held;
            level = floors->items[(low + high) / 2].height;
        }
    }
    return level;
}

/* Cells without ground take the height of the nearest cell that has some. */
static void spread_heights(const struct grid_frame *frame, float *heights)
{
    uint32_t width = (uint32_t)frame->width, count = width * (uint32_t)frame->height;
    ARRAY(uint32_t) queue = {0};
    for (uint32_t cell = 0; cell < count; cell++)
        if (!isnan(heights[cell]))
            ARRAY_PUSH(queue, cell);
    for (size_t i = 0; i < queue.count; i++) {
        uint32_t at = queue.items[i];
        uint32_t near[4] = {at % width ? at - 1 : at, (at + 1) % width ? at + 1 : at,
                            at >= width ? at - width : at, at + width < count ? at + width : at};
        for (int side = 0; side < 4; side++) {
            if (isnan(heights[near[side]])) {
                heights[near[side]] = heights[at];
                ARRAY_PUSH(queue, near[side]);
            }
        }
    }
    free(queue.items);
}

float ground_find(const struct world *world, const struct grid_frame *frame,
                  const struct settings *settings, struct pool *pool, float *heights,
                  struct report *report)
{
    struct search search = {
        .world = world, .frame = frame, .headroom = settings->lightgrid.sample_height};
    floor_list floors = find_floors(&search, pool);
    if (!floors.count) {
        search.any_side = true;
        floors = find_floors(&search, pool);
    }
    float level = (float)(settings->lightgrid.ground_level - world->geometry->origin[1]);
    if (isnan(level))
        level = floors.count ? commonest_level(&floors, search.headroom / 2)
                             : world->geometry->bounds.min.y;
    if (!floors.count)
        report_warn(report,
                    "No cell of the light grid has any ground under it. Check lightgrid.bounds and "
                    "lightgrid.ground; the game's Z is the scene's -Z.");
    for (int cell = 0; cell < frame->width * frame->height; cell++)
        heights[cell] = floors.count ? NAN : level;
    for (size_t i = 0; i < floors.count; i++) {
        struct floor floor = floors.items[i];
        float off = fabsf(floor.height - level), best = fabsf(heights[floor.cell] - level);
        if (!(best <= off) || (best == off && floor.height > heights[floor.cell]))
            heights[floor.cell] = floor.height;
    }
    spread_heights(frame, heights);
    free(floors.items);
    return level;
}
