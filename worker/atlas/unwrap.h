/* From a mesh's surface to flat islands, in three steps:
 *   1. patches: smooth stretches of surface, each projected onto one plane;
 *   2. charts: patches laid side by side where their edges match;
 *   3. islands: charts turned upright, and cut if they are longer than a page.
 * Each step works on one batch, and different batches may run at the same time. */
#pragma once

#include "worker/atlas/border.h"
#include "worker/atlas/footprint.h"

/* The least share of its area that a triangle keeps in the plane, unless it is in a tiny patch. */
#define LEAST_PROJECTED 0.5f

/* A projection onto the plane. */
struct frame {
    vec3 origin, u, v; /* u and v are unit and perpendicular */
    vec2 offset;
};

struct patch {
    uint32_t first, count; /* in batch.triangles; each adjoins an earlier one */
    uint32_t rim_edges;    /* the most that its border had while it grew */
    struct frame frame;
    vec3 normal;           /* the mean */
    float area, perimeter; /* the area is 0 if its UVs do not come from its frame */
    float weight;          /* that of its part */
};

struct chart_run {
    uint32_t first, count; /* in batch.triangles */
    float weight;
};

struct island {
    uint32_t first, count;           /* in batch.triangles */
    uint32_t first_edge, edge_count; /* in batch.outlines */
    uint32_t largest;                /* triangle */
    vec2 size;                       /* of its box, in metres, times its part's weight */
    float fill;                      /* the share of the box that it covers */
};

/* What the batches of one mesh share. Each touches only the entries of its own triangles. */
struct unwrapping {
    struct surface surface;
    vec2 *uvs;       /* per corner: metres, and after step 3 from 0 to 1 in the island's box */
    uint32_t *group; /* per triangle: its patch, later its island, numbered within the batch */
    uint32_t *slots; /* per edge, for borders */
};

/* Some whole parts of one mesh. */
struct batch {
    struct unwrapping *mesh;
    uint32_t first_part, part_count, triangle_count;
    ARRAY(uint32_t) triangles; /* patch by patch, later island by island */
    ARRAY(struct patch) patches;
    ARRAY(struct chart_run) charts;
    ARRAY(struct island) islands;
    ARRAY(struct segment) outlines;
};

/* Lengths on the mesh, in metres, for a part of weight 1. */
struct gauge {
    float texel;
    float page;   /* the longest that an island should be */
    float narrow; /* patches thinner than this may be folded together over hard edges */
};

/* `borders` is scratch space for two. */
void patches_grow(struct batch *batch, struct gauge gauge, struct border *borders);
void patches_join(struct batch *batch, struct gauge gauge, struct border *borders);
void islands_make(struct batch *batch, struct gauge gauge);

/* The width of a long strip, or half the side of a square. */
static inline float patch_width(const struct patch *patch)
{
    return 2 * patch->area / patch->perimeter;
}

static inline vec2 frame_project(const struct frame *frame, vec3 point)
{
    vec3 offset = v3_sub(point, frame->origin);
    return v2_add(frame->offset, (vec2){v3_dot(offset, frame->u), v3_dot(offset, frame->v)});
}

static inline void unwrapping_project(struct unwrapping *mesh, const struct frame *frame,
                                      uint32_t triangle)
{
    for (uint32_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++)
        mesh->uvs[corner] = frame_project(frame, surface_point(&mesh->surface, corner));
}

/* Positive if the triangle is anticlockwise in the plane. */
static inline float unwrapping_area(const struct unwrapping *mesh, uint32_t triangle)
{
    const vec2 *uv = mesh->uvs + 3 * (size_t)triangle;
    return v2_cross(v2_sub(uv[1], uv[0]), v2_sub(uv[2], uv[0])) / 2;
}
