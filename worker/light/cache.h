/* The radiance cache: the light that falls on the scene's faces, in cells.
 *
 * A large triangle is cut into rows from its sharpest corner, and each row into columns. Small
 * triangles that are close and face alike share a cell. The rest are not cached, and a ray that
 * lands on them goes on as a path. The layout depends on the scene and the quality alone.
 *
 * The first half of the cells are on the front, and the second half are the same on the back. */
#pragma once

#include "worker/light/site.h"

#define NO_CELL UINT32_MAX

/* All that a gather ray needs to know of the triangle that it hit, in one read. */
struct cache_triangle {
    uint32_t first_cell; /* or NO_CELL */
    uint32_t material;
    float cell_size;
    uint8_t rows;  /* 0 if it shares a cell */
    uint8_t shift; /* row r has (r >> shift) + 1 columns */
    uint8_t apex;
    uint8_t plain; /* the material is opaque, of one colour, and does not emit */
};

struct cache_cell {
    uint32_t triangle; /* for a shared cell, the one at its middle */
    uint8_t row, column;
    bool back;
};

struct cache_layout {
    struct cache_triangle *triangles;
    struct cache_cell *cells;
    vec3 *anchors; /* per cell: the point in the open that its light is known to reach */
    size_t cell_count;
};

enum cell_state {
    CELL_WHOLE,
    /* A wall may cross it, so its light holds only for points that see its anchor. This is what
     * keeps the cache from carrying light into a closed room. */
    CELL_CUT,
    CELL_UNUSED, /* it seems to be inside a solid, lies under an overhang, or is an unseen back */
};

/* The irradiance / pi of each cell after some number of passes, and after one pass less. */
struct cache {
    const struct cache_layout *layout;
    const uint8_t *states; /* NULL if nothing is cached yet */
    const vec3 *last, *before;
};

/* Aims for `budget` cells a side, which may be 0. */
void cache_layout_build(struct cache_layout *layout, const struct geometry *geometry,
                        const struct materials *materials, size_t budget);
void cache_layout_clear(struct cache_layout *layout);

/* The weights of corners 1 and 2 at a point of a cell, given from (0, 0) to (1, 1). */
vec2 cache_cell_point(const struct cache_layout *layout, size_t cell, vec2 within);

/* Averages the part of each pass that is not `aimed` over neighbouring cells. One cell whose ray
 * met a bright spot would otherwise throw a blotch on whatever is beside it. Cells are not mixed
 * if both passes find one clearly brighter than the other. */
void cache_smooth(const struct cache_layout *layout, const uint8_t *states, const vec3 *aimed,
                  vec3 *const passes[2]);

/* The number of cells in the rows before `row`. */
static inline uint32_t cache_cells_before(uint32_t row, uint32_t shift)
{
    uint32_t steps = row >> shift;
    return row + ((steps * (steps - 1) / 2) << shift) + steps * (row - (steps << shift));
}

static inline uint32_t cache_front_cell_at(const struct cache_triangle *triangle, vec2 at)
{
    if (triangle->rows <= 1)
        return triangle->first_cell;
    float weights[5] = {1 - at.x - at.y, at.x, at.y, 1 - at.x - at.y, at.x};
    float left = weights[triangle->apex + 1], right = weights[triangle->apex + 2];
    float depth = left + right, rows = triangle->rows;
    uint32_t row = (uint32_t)(int)clampf(depth * rows, 0, rows - 1);
    float last_column = (float)(int)(row >> triangle->shift);
    uint32_t column = (uint32_t)(int)clampf(right / depth * (last_column + 1), 0, last_column);
    return triangle->first_cell + cache_cells_before(row, triangle->shift) + column;
}

static inline uint32_t cache_cell_at(const struct cache_layout *layout,
                                     const struct cache_triangle *triangle, vec2 at, bool back)
{
    return cache_front_cell_at(triangle, at) + back * (uint32_t)(layout->cell_count / 2);
}
