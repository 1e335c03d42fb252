/* The cells of the page that a shape claims. A shape fills a box of whole texels, and claims all
 * that it touches when smeared right and down by the gap. So shapes with separate cells are at
 * least the gap apart. */
#pragma once

#include "common/memory.h"
#include "worker/base/vec.h"

#include <stdint.h>

/* Shapes stay this far inside their boxes, in texels, so that rounding cannot narrow a gap. */
#define FOOTPRINT_INSET (1.0f / 128)

/* An edge of a shape, from 0 to 1 in its box. */
struct segment {
    vec2 from, to;
};

struct shape {
    int width, height;             /* at least 1 */
    const struct segment *outline; /* closed loops in any order, or NULL for the whole box */
    size_t edge_count;
};

/* Cells of one row, from `begin` to before `end`. */
struct span {
    int row, begin, end;
};

struct crossing {
    float begin, end;
    int winding;
};

/* {0} is empty. It can be drawn again and again. */
struct footprint {
    int width, height;
    ARRAY(struct span) spans; /* none if it is the whole rectangle */
    struct {
        int x, y, width, height;
    } core; /* a large rectangle inside it */
    ARRAY(struct crossing) crossings;
    ARRAY(int) row_ends;
    ARRAY(struct span) widest;
};

/* Where a point of a shape lies in its box, in texels, after some quarter turns. */
static inline vec2 shape_point(const struct shape *shape, int turns, vec2 uv)
{
    float x = FOOTPRINT_INSET + uv.x * (shape->width - 2 * FOOTPRINT_INSET);
    float y = FOOTPRINT_INSET + uv.y * (shape->height - 2 * FOOTPRINT_INSET);
    if (turns & 2) {
        x = shape->width - x;
        y = shape->height - y;
    }
    return turns & 1 ? (vec2){shape->height - y, x} : (vec2){x, y};
}

void footprint_draw(struct footprint *footprint, const struct shape *shape, int turns, int gap);

/* Adds two quarter turns. */
void footprint_turn_over(struct footprint *footprint);

void footprint_free(struct footprint *footprint);
