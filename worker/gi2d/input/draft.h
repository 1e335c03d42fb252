/* A layer while it is being read, and the parts of the reader. Faults go to the entry's reading. */
#pragma once

#include "common/memory.h"
#include "worker/base/pool.h"
#include "worker/gi2d/input/entry.h"
#include "worker/gi2d/plane.h"
#include "worker/input/files.h"

/* For each layer. */
#define DRAFT_MOST_SIDES 2000000
#define DRAFT_MOST_LIGHTS 20000
#define DRAFT_MOST_CELLS (1 << 28)
/* In pixels from the image's centre. */
#define DRAFT_FARTHEST 1e8

/* What only the reader knows of a shape. */
struct form {
    bool tangled; /* its sides may run either way round, and cross */
    bool convex;
    vec2 center;          /* these three are a circle's, and otherwise 0 */
    float radius, inside; /* the true one, and that which fits within its sides */
};

struct draft {
    const struct files *files;
    const struct settings *settings;
    struct report *report;
    double center[2], turn; /* of the image in the scene; radians */

    struct plane_heading heading;
    ARRAY(struct shape) shapes;
    ARRAY(struct form) forms; /* one for each shape */
    ARRAY(struct side) sides;
    ARRAY(struct source) sources;
    ARRAY(char *) source_places; /* one for each source that is a light; for messages */
    ARRAY(struct edge) solid, clear;
    struct bvh solid_bvh, clear_bvh;
    uint8_t *masks[MASK_COUNT];
};

/* draft.c */
void draft_clear(struct draft *draft);
/* A view of it as it is now. */
struct plane draft_plane(const struct draft *draft);
/* From the scene's coordinates to the plane's. */
vec2 draft_point(const struct draft *draft, const struct entry *entry, double x, double y);
vec2 draft_direction(const struct draft *draft, double x, double y);
/* The required point under `key`. */
vec2 draft_read_point(const struct draft *draft, const struct entry *entry, const char *key);
/* Later sides belong to this shape. */
void draft_start_shape(struct draft *draft, struct shape shape, struct form form);
void draft_add_side(struct draft *draft, const struct entry *entry, vec2 a, vec2 b);

/* Cells in rows from the top, laid over a rectangle of the plane. */
struct cells {
    int width, height;
    vec2 corner, across, down; /* the top left, and the rectangle's whole sides */
};
/* Lays them over the required [left, bottom, right, top] under "bounds". */
void draft_read_bounds(const struct draft *draft, const struct entry *entry, struct cells *cells);
/* Adds the sides between the cells that are filled and those that are not. */
void draft_outline_cells(struct draft *draft, const struct entry *entry, const struct cells *cells,
                         const bool *filled);

/* shapes.c */
void shapes_read(struct draft *draft, const struct entry *layer);
/* From the entry's albedo, transmission, emission and intensity. */
struct shape shapes_read_material(const struct draft *draft, const struct entry *entry);

/* masks.c */
void masks_read(struct draft *draft, const struct entry *layer);

/* sources.c */
void sources_read(struct draft *draft, const struct entry *layer);
/* Once there are edges: fits the lights to them, and adds sources for simple emissive shapes. */
void sources_settle(struct draft *draft);

/* outline.c: makes the edges, their trees and elements. */
void outline_build(struct draft *draft, const struct entry *layer, struct pool *pool);
