/* Walks along all edges twice: first to note where each chart is, then to look around. */
#include "worker/atlas/clearance.h"

/* The share of the points that may be closer than the result. */
#define IGNORED 0.02

enum {
    REACH = 2, /* cells */
    STEPS = 16 /* to a cell, for positions and distances */
};

/* The box, in steps, of the points that the first chart to get here has in a cell. */
struct cell {
    uint32_t chart; /* plus 1 */
    uint8_t min[2], max[2];
};

struct walk {
    struct clearance_grid grid;
    struct cell *cells;
    size_t counts[REACH * STEPS + 1]; /* points by distance */
};

static void note(struct walk *walk, uint32_t chart, int x, int y)
{
    struct cell *cell = &walk->cells[(size_t)(y / STEPS) * walk->grid.width + x / STEPS];
    if (!cell->chart)
        *cell = (struct cell){chart + 1, {STEPS, STEPS}, {0, 0}};
    for (int axis = 0; axis < 2 && cell->chart == chart + 1; axis++) {
        cell->min[axis] = mini(cell->min[axis], (axis ? y : x) % STEPS);
        cell->max[axis] = maxi(cell->max[axis], (axis ? y : x) % STEPS);
    }
}

static void look_around(struct walk *walk, uint32_t chart, int x, int y)
{
    int nearest = REACH * STEPS;
    int last_row = mini(y / STEPS + REACH, walk->grid.height - 1);
    int last_column = mini(x / STEPS + REACH, walk->grid.width - 1);
    for (int row = maxi(y / STEPS - REACH, 0); row <= last_row; row++)
        for (int column = maxi(x / STEPS - REACH, 0); column <= last_column; column++) {
            const struct cell *cell = &walk->cells[(size_t)row * walk->grid.width + column];
            if (!cell->chart || cell->chart == chart + 1)
                continue;
            int own_x = x - column * STEPS, own_y = y - row * STEPS;
            nearest = mini(nearest, maxi(maxi(cell->min[0] - own_x, own_x - cell->max[0]),
                                         maxi(cell->min[1] - own_y, own_y - cell->max[1])));
        }
    walk->counts[maxi(nearest, 0)]++;
}

static vec2 in_steps(struct clearance_grid grid, vec2 uv)
{
    return (vec2){clampf((uv.x - grid.uv_min.x) / grid.uv_size.x, 0, 1) * (grid.width * STEPS - 1),
                  clampf((uv.y - grid.uv_min.y) / grid.uv_size.y, 0, 1) *
                      (grid.height * STEPS - 1)};
}

static inline void walk_edges(struct walk *walk, const struct geometry *geometry,
                              const struct instance *instance, struct given_charts charts,
                              void (*visit)(struct walk *, uint32_t, int, int))
{
    for (size_t t = 0; t < instance->triangle_count; t++) {
        if (!(geometry_area(geometry, instance->first_triangle + t) > 0))
            continue;
        const uint32_t *corners = geometry->triangles[instance->first_triangle + t].corners;
        for (int k = 0; k < 3; k++) {
            vec2 from = in_steps(walk->grid, geometry->uv2[corners[k]]);
            vec2 to = in_steps(walk->grid, geometry->uv2[corners[(k + 1) % 3]]);
            int count = 1 + (int)(maxf(fabsf(to.x - from.x), fabsf(to.y - from.y)) / STEPS);
            for (int i = 0; i < count; i++) {
                vec2 point = v2_lerp(from, to, (float)i / count);
                visit(walk, charts.of_triangle[t], (int)point.x, (int)point.y);
            }
        }
    }
}

float clearance_measure(const struct geometry *geometry, const struct instance *instance,
                        struct given_charts charts, struct clearance_grid grid)
{
    struct walk walk = {.grid = grid};
    walk.cells = mem_alloc((size_t)grid.width * grid.height, sizeof *walk.cells);
    walk_edges(&walk, geometry, instance, charts, note);
    walk_edges(&walk, geometry, instance, charts, look_around);
    free(walk.cells);
    double left = 0;
    for (int distance = 0; distance <= REACH * STEPS; distance++)
        left += IGNORED * (double)walk.counts[distance];
    for (int distance = 0; distance < REACH * STEPS; distance++) {
        left -= (double)walk.counts[distance];
        if (left < 0)
            return (float)distance / STEPS;
    }
    return INFINITY;
}
