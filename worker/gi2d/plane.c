#include "worker/gi2d/plane.h"

#include "worker/base/bundle.h"

struct raster raster_centered(int width, int height, vec2 step)
{
    vec2 first = {(float)(1 - width) * 0.5f * step.x, (float)(height - 1) * 0.5f * step.y};
    return (struct raster){first, step, width, height};
}

static size_t mask_pixels(const struct plane_heading *heading, int kind)
{
    return (size_t)heading->masks[kind].width * (size_t)heading->masks[kind].height;
}

static void write_edges(struct buffer *blob, const struct edges *edges)
{
    bundle_add(blob, edges->items, edges->count, sizeof *edges->items);
    bundle_add(blob, edges->bvh.nodes, edges->bvh.count, sizeof *edges->bvh.nodes);
}

static void view_edges(struct bundle_reader *reader, struct edges *edges)
{
    edges->items = bundle_next(reader, sizeof *edges->items, &edges->count);
    edges->bvh.nodes = bundle_next(reader, sizeof *edges->bvh.nodes, &edges->bvh.count);
}

struct buffer plane_write(const struct plane *plane)
{
    struct buffer blob = {0};
    bundle_add(&blob, plane->heading, 1, sizeof *plane->heading);
    bundle_add(&blob, plane->shapes, plane->shape_count, sizeof *plane->shapes);
    bundle_add(&blob, plane->sides, plane->side_count, sizeof *plane->sides);
    bundle_add(&blob, plane->sources, plane->source_count, sizeof *plane->sources);
    write_edges(&blob, &plane->solid);
    write_edges(&blob, &plane->clear);
    for (int kind = 0; kind < MASK_COUNT; kind++)
        bundle_add(&blob, plane->masks[kind], mask_pixels(plane->heading, kind), 4);
    return blob;
}

bool plane_view(struct bytes blob, struct plane *plane)
{
    struct bundle_reader reader = {.rest = blob};
    plane->heading = bundle_exactly(&reader, sizeof *plane->heading, 1);
    if (!plane->heading)
        return false;
    plane->shapes = bundle_next(&reader, sizeof *plane->shapes, &plane->shape_count);
    plane->sides = bundle_next(&reader, sizeof *plane->sides, &plane->side_count);
    plane->sources = bundle_next(&reader, sizeof *plane->sources, &plane->source_count);
    view_edges(&reader, &plane->solid);
    view_edges(&reader, &plane->clear);
    for (int kind = 0; kind < MASK_COUNT; kind++)
        plane->masks[kind] = bundle_exactly(&reader, 4, mask_pixels(plane->heading, kind));
    return !reader.broken;
}

/* NULL outside the mask. */
static const uint8_t *mask_pixel(const struct plane *plane, enum mask_kind kind, vec2 point)
{
    const struct mask *mask = &plane->heading->masks[kind];
    vec2 offset = v2_sub(point, mask->corner);
    float x = v2_dot(offset, mask->across), y = v2_dot(offset, mask->down);
    if (!(x >= 0 && y >= 0 && x < (float)mask->width && y < (float)mask->height))
        return NULL;
    return plane->masks[kind] + 4 * ((size_t)y * (size_t)mask->width + (size_t)x);
}

static vec3 decode(const struct plane *plane, const uint8_t *pixel)
{
    const float *decoded = plane->heading->decoded;
    return (vec3){decoded[pixel[0]], decoded[pixel[1]], decoded[pixel[2]]};
}

vec3 plane_glow(const struct plane *plane, vec2 point)
{
    const uint8_t *pixel = mask_pixel(plane, MASK_EMISSION, point);
    float intensity = plane->heading->masks[MASK_EMISSION].intensity;
    return pixel ? v3_scale(decode(plane, pixel), intensity * (float)pixel[3] / 255) : v3_splat(0);
}

vec3 plane_paint(const struct plane *plane, vec2 point, vec3 otherwise)
{
    const uint8_t *pixel = mask_pixel(plane, MASK_ALBEDO, point);
    return pixel ? v3_lerp(otherwise, decode(plane, pixel), (float)pixel[3] / 255) : otherwise;
}
