/* One layer of a 2D scene, as the stages read it: a view of a blob.
 *
 * Its coordinates have their origin at the image's centre, X along the rows and Y up. Their unit is
 * the shorter side of a pixel. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/gi2d/bvh.h"

#define NO_SHAPE UINT32_MAX

/* Points in rows, from the top. */
struct raster {
    vec2 first, step;
    int width, height;
};

static inline vec2 raster_point(const struct raster *raster, int x, int y)
{
    return (vec2){raster->first.x + (float)x * raster->step.x,
                  raster->first.y - (float)y * raster->step.y};
}

/* The column and row of a point, with their fractions. */
static inline vec2 raster_place(const struct raster *raster, vec2 point)
{
    return (vec2){(point.x - raster->first.x) / raster->step.x,
                  (raster->first.y - point.y) / raster->step.y};
}

static inline size_t raster_count(const struct raster *raster)
{
    return (size_t)raster->width * (size_t)raster->height;
}

/* With its middle at the origin. */
struct raster raster_centered(int width, int height, vec2 step);

static inline vec2 raster_extent(const struct raster *raster)
{
    return (vec2){(float)raster->width * raster->step.x, (float)raster->height * raster->step.y};
}

enum substance {
    SUBSTANCE_SOLID,
    SUBSTANCE_CLEAR,
    SUBSTANCE_SHADE, /* only keeps the skylight out */
};

struct shape {
    struct rect bounds;
    uint32_t first_side, side_count;
    vec3 color;    /* in the preview */
    vec3 albedo;   /* of its faces */
    vec3 emission; /* radiance */
    vec3 tint;     /* what passes one of its faces; a ray through it passes two */
    uint8_t substance;
    bool own_color; /* the albedo mask does not apply */
    bool aimed;     /* sources stand for its emission, so gather rays must not count that */
    bool painted;   /* it outlines the emission mask */
};

/* The inside is to the left. */
struct side {
    vec2 a, b;
    uint32_t shape;
};

/* A part of a side that no solid covers. It is cut into equal elements, which hold its light. */
struct edge {
    vec2 a, b;
    uint32_t shape, first_element, element_count;
};

static inline vec2 outward_normal(vec2 a, vec2 b)
{
    return v2_normalize((vec2){b.y - a.y, a.x - b.x});
}

enum source_kind {
    SOURCE_LAMP, /* gives power * falloff, and its radius only softens its shadows */
    SOURCE_DISC, /* these have a radiance of `power` */
    SOURCE_LINE,
    SOURCE_FACE, /* a line that shines to its right only */
};

struct source {
    uint32_t kind;
    uint32_t shape; /* whose emission it is, or NO_SHAPE */
    vec2 a, b;      /* the same, unless it is a line or a face */
    float radius;
    vec3 power;
    float falloff[3];
    /* A lamp's cone: the square of (cosine to the axis * scale + offset), held to 0 and 1. */
    vec2 axis;
    float cone_scale, cone_offset;
};

#define FALLOFF_MOST 1000.0f

static inline bool source_is_point(const struct source *source)
{
    return source->kind == SOURCE_LAMP && source->radius == 0;
}

enum mask_kind {
    MASK_ALBEDO,
    MASK_EMISSION,
    MASK_COUNT
};

struct mask {
    int width, height; /* 0 if there is none */
    vec2 corner;       /* top left */
    vec2 across, down; /* a point's column and row are its dot products with these */
    float intensity;
};

struct plane_heading {
    struct raster pixels;
    float unit; /* in the scene's units */
    vec3 sky, floor;
    uint32_t element_count;
    uint32_t gathered; /* 1 if some emission is found by gather rays alone */
    struct mask masks[MASK_COUNT];
    float decoded[256]; /* the value of a mask's byte */
};

/* Edges in the order of their tree's leaves. */
struct edges {
    const struct edge *items;
    size_t count;
    struct bvh bvh;
};

struct plane {
    const struct plane_heading *heading;
    const struct shape *shapes;
    const struct side *sides;
    const struct source *sources;
    size_t shape_count, side_count, source_count;
    struct edges solid, clear;
    const uint8_t *masks[MASK_COUNT]; /* RGBA */
};

struct buffer plane_write(const struct plane *plane);

/* False if the blob is damaged. It must outlive the view. */
bool plane_view(struct bytes blob, struct plane *plane);

/* A few times the rounding error of coordinates near `point`. Edges overlap by this much, gaps
 * that are narrower count as closed, and no wall is thinner than PLANE_LIFT of it. */
static inline float plane_skin(const struct raster *pixels, vec2 point)
{
    vec2 extent = raster_extent(pixels);
    return (maxf(fabsf(point.x), fabsf(point.y)) + maxf(extent.x, extent.y)) * 0x1p-21f;
}

/* In skins: how far in front of an edge a point is safely on that side. */
#define PLANE_LIFT 4

/* The emission mask's radiance. */
vec3 plane_glow(const struct plane *plane, vec2 point);

/* The albedo mask's colour, laid over `otherwise`. */
vec3 plane_paint(const struct plane *plane, vec2 point, vec3 otherwise);
