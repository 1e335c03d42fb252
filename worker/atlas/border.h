/* The rim of a chart while it grows in the plane, which is all that a new triangle can run into.
 * Triangles are anticlockwise, and UVs are in metres. */
#pragma once

#include "worker/atlas/surface.h"

/* Every test reads the whole rim, so charts stop growing here, and time stays linear. */
#define BORDER_MOST_EDGES 2048

struct border {
    const struct surface *surface;
    const vec2 *uvs; /* per corner */
    uint32_t *slots; /* per edge: where it is in `edges`, if it is there */
    float texel;     /* in metres */
    size_t count;
    uint32_t edges[BORDER_MOST_EDGES];
    float min_x[BORDER_MOST_EDGES], min_y[BORDER_MOST_EDGES];
    float max_x[BORDER_MOST_EDGES], max_y[BORDER_MOST_EDGES];
};

/* Empties the border. Two that are in use at once may not hold the same triangle. */
void border_start(struct border *border, const struct surface *surface, const vec2 *uvs,
                  uint32_t *slots, float texel);

/* Whether a triangle that adjoins the chart may be added: it overlaps nothing, and comes close to
 * nothing in the plane that is far from it in space. */
bool border_admits(const struct border *border, uint32_t triangle);

/* The border must have room for three more edges. */
void border_add(struct border *border, uint32_t triangle);

/* Whether two edges with the same ends in space also have the same ends in the plane. */
static inline bool edges_coincide(const vec2 *uvs, uint32_t a, uint32_t b)
{
    vec2 a0 = uvs[a], a1 = uvs[next_corner(a)], b0 = uvs[b], b1 = uvs[next_corner(b)];
    return a0.x == b1.x && a0.y == b1.y && a1.x == b0.x && a1.y == b0.y;
}
