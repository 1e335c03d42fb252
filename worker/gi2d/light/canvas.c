#include "worker/gi2d/light/canvas.h"

#include <string.h>

enum {
    STRIP_ROWS = 32
};

struct strip {
    struct canvas *canvas;
    int top, bottom;
    bool *flips; /* where a row enters or leaves the shape; a row has a spare place at its end */
};

/* The first column or row at or after a place, held between two bounds. */
static int next_whole(float place, int least, int most)
{
    return (int)ceilf(clampf(place, (float)least, (float)most));
}

static void flip_side(struct strip *strip, const struct side *side, int left, int right)
{
    const struct raster *raster = &strip->canvas->raster;
    vec2 a = raster_place(raster, side->a), b = raster_place(raster, side->b);
    int end = next_whole(maxf(a.y, b.y), strip->top, strip->bottom);
    for (int y = next_whole(minf(a.y, b.y), strip->top, strip->bottom); y < end; y++) {
        double x = a.x + ((double)b.x - a.x) * ((double)y - a.y) / ((double)b.y - a.y);
        strip->flips[(y - strip->top) * (raster->width + 1) + next_whole((float)x, left, right)] ^=
            1;
    }
}

static void paint_shape(struct strip *strip, uint32_t index)
{
    struct canvas *canvas = strip->canvas;
    const struct shape *shape = &canvas->plane->shapes[index];
    int width = canvas->raster.width;
    vec2 low = raster_place(&canvas->raster, shape->bounds.min);
    vec2 high = raster_place(&canvas->raster, shape->bounds.max);
    int left = next_whole(low.x, 0, width), right = next_whole(high.x, 0, width);
    for (uint32_t i = 0; i < shape->side_count; i++)
        flip_side(strip, &canvas->plane->sides[shape->first_side + i], left, right);
    int end = next_whole(low.y, strip->top, strip->bottom);
    for (int y = next_whole(high.y, strip->top, strip->bottom); y < end; y++) {
        bool *flips = strip->flips + (y - strip->top) * (width + 1), inside = false;
        for (size_t x = (size_t)left, at = (size_t)y * (size_t)width + x; x < (size_t)right;
             x++, at++) {
            inside ^= flips[x];
            if (inside && shape->substance == SUBSTANCE_SHADE)
                canvas->shaded[at] = true;
            else if (inside &&
                     (shape->substance == SUBSTANCE_SOLID || !canvas_is_buried(canvas, at)))
                canvas->covers[at] = index + 1;
        }
        memset(flips + left, 0, (size_t)(right - left) + 1);
    }
}

static void paint_strip(void *context, size_t index, int thread)
{
    (void)thread;
    struct canvas *canvas = context;
    const struct raster *raster = &canvas->raster;
    struct strip strip = {.canvas = canvas, .top = (int)index * STRIP_ROWS};
    strip.bottom = mini(strip.top + STRIP_ROWS, raster->height);
    strip.flips = mem_alloc((size_t)raster->width + 1, STRIP_ROWS);
    struct rect area = rect_between(raster_point(raster, -1, strip.top - 1),
                                    raster_point(raster, raster->width, strip.bottom));
    for (uint32_t i = 0; i < canvas->plane->shape_count; i++)
        if (rects_meet(canvas->plane->shapes[i].bounds, area))
            paint_shape(&strip, i);
    free(strip.flips);
}

struct canvas canvas_paint(const struct plane *plane, struct raster raster, struct pool *pool)
{
    struct canvas canvas = {plane, raster, mem_alloc(raster_count(&raster), sizeof *canvas.covers),
                            mem_alloc(raster_count(&raster), sizeof *canvas.shaded)};
    pool_for(pool, (size_t)(raster.height + STRIP_ROWS - 1) / STRIP_ROWS, paint_strip, &canvas);
    return canvas;
}

void canvas_clear(struct canvas *canvas)
{
    free(canvas->covers);
    free(canvas->shaded);
}

struct lighting {
    const struct canvas *canvas;
    struct block *blocks;
    int columns; /* of blocks */
    void (*visit)(void *, const struct canvas_tile *);
    void *context;
};

/* A block's groups are in Morton's order. */
static struct canvas_tile tile_of(const struct raster *raster, int x, int y, struct block *block,
                                  int index)
{
    for (int level = 0; level < BLOCK_LEVELS; level++) {
        x += (index >> 2 * level & 1) * GROUP_SIDE << level;
        y += (index >> (2 * level + 1) & 1) * GROUP_SIDE << level;
    }
    return (struct canvas_tile){x, y, clampi(raster->width - x, 0, GROUP_SIDE),
                                clampi(raster->height - y, 0, GROUP_SIDE), &block->groups[index]};
}

static void place_points(const struct canvas *canvas, const struct canvas_tile *tile)
{
    const struct raster *raster = &canvas->raster;
    for (int i = 0; i < GROUP_POINTS; i++) {
        vec2 point = raster_point(raster, tile->x + i % GROUP_SIDE, tile->y + i / GROUP_SIDE);
        tile->group->x[i] = point.x;
        tile->group->y[i] = point.y;
    }
    bool open = false;
    for (int y = tile->y; !open && y < tile->y + tile->height; y++)
        for (int x = tile->x; !open && x < tile->x + tile->width; x++)
            open = !canvas_is_buried(canvas, canvas_index(canvas, x, y));
    tile->group->bounds = open ? rect_between(raster_point(raster, tile->x, tile->y),
                                              raster_point(raster, tile->x + tile->width - 1,
                                                           tile->y + tile->height - 1))
                               : rect_empty();
}

static void add_own_light(const struct canvas *canvas, const struct canvas_tile *tile)
{
    const struct plane *plane = canvas->plane;
    struct group *group = tile->group;
    for (int y = 0; y < tile->height; y++) {
        size_t at = canvas_index(canvas, tile->x, tile->y + y);
        for (int i = y * GROUP_SIDE; i < y * GROUP_SIDE + tile->width; i++, at++) {
            vec3 light = canvas->shaded[at] ? v3_splat(0) : plane->heading->sky;
            if (!canvas_is_buried(canvas, at))
                light = v3_add(light, group_light(group->light, i));
            if (canvas->covers[at])
                light = v3_add(light, canvas_shape(canvas, at)->emission);
            if (plane->masks[MASK_EMISSION])
                light = v3_add(light, plane_glow(plane, (vec2){group->x[i], group->y[i]}));
            group_set_light(group->light, i, light);
        }
    }
}

static void light_block(void *context, size_t index, int thread)
{
    const struct lighting *lighting = context;
    const struct canvas *canvas = lighting->canvas;
    struct block *block = &lighting->blocks[thread];
    int x = (int)index % lighting->columns * BLOCK_SIDE;
    int y = (int)index / lighting->columns * BLOCK_SIDE;
    struct canvas_tile tiles[BLOCK_GROUPS];
    for (int i = 0; i < BLOCK_GROUPS; i++) {
        tiles[i] = tile_of(&canvas->raster, x, y, block, i);
        place_points(canvas, &tiles[i]);
    }
    direct_light(canvas->plane, block);
    for (int i = 0; i < BLOCK_GROUPS; i++) {
        if (tiles[i].width && tiles[i].height) {
            add_own_light(canvas, &tiles[i]);
            lighting->visit(lighting->context, &tiles[i]);
        }
    }
}

void canvas_light(const struct canvas *canvas, struct pool *pool,
                  void (*visit)(void *context, const struct canvas_tile *), void *context)
{
    struct lighting lighting = {canvas, blocks_new(pool_threads(pool)),
                                (canvas->raster.width + BLOCK_SIDE - 1) / BLOCK_SIDE, visit,
                                context};
    int rows = (canvas->raster.height + BLOCK_SIDE - 1) / BLOCK_SIDE;
    pool_for(pool, (size_t)rows * (size_t)lighting.columns, light_block, &lighting);
    blocks_free(lighting.blocks, pool_threads(pool));
}

struct sampling {
    struct canvas canvas;
    vec3 *light;
};

static void keep_tile(void *context, const struct canvas_tile *tile)
{
    const struct sampling *sampling = context;
    for (int y = 0; y < tile->height; y++) {
        for (int x = 0; x < tile->width; x++) {
            size_t at = canvas_index(&sampling->canvas, tile->x + x, tile->y + y);
            if (!canvas_is_buried(&sampling->canvas, at))
                sampling->light[at] = group_light(tile->group->light, y * GROUP_SIDE + x);
        }
    }
}

vec3 *canvas_sample(const struct plane *plane, struct raster raster, struct pool *pool)
{
    struct sampling sampling = {canvas_paint(plane, raster, pool),
                                mem_alloc(raster_count(&raster), sizeof *sampling.light)};
    canvas_light(&sampling.canvas, pool, keep_tile, &sampling);
    canvas_clear(&sampling.canvas);
    return sampling.light;
}
