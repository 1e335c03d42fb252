#include "worker/scene/scene.h"

#include "worker/base/bundle.h"

#include <string.h>

struct geometry_heading {
    double origin[3];
    struct box bounds;
    uint64_t mesh_count;
};

struct sky_heading {
    vec3 color;
    float rotation;
    uint32_t width, height;
};

const max_align_t scene_blank;

/* Names lie end to end, so the one at the highest offset is the last. */
static void add_names(struct buffer *blob, const char *names, uint32_t last)
{
    bundle_add(blob, names, names ? last + strlen(names + last) + 1 : 1, 1);
}

static void add_optional(struct buffer *blob, const void *items, size_t count, size_t item_size)
{
    bundle_add(blob, items == SCENE_BLANK ? NULL : items, items ? count : 0, item_size);
}

static const void *next_uncounted(struct bundle_reader *reader, size_t item_size)
{
    size_t count;
    return bundle_next(reader, item_size, &count);
}

static bool check_intact(const struct bundle_reader *reader, const char *what, struct error *error)
{
    return !reader->broken || error_set(error, ERROR_INTERNAL, "the %s blob is damaged", what);
}

struct buffer geometry_pack(const struct geometry *geometry)
{
    struct geometry_heading heading = {.bounds = geometry->bounds,
                                       .mesh_count = geometry->mesh_count};
    memcpy(heading.origin, geometry->origin, sizeof heading.origin);
    uint32_t last_name = 0;
    for (size_t i = 0; i < geometry->instance_count; i++)
        if (geometry->instances[i].name > last_name)
            last_name = geometry->instances[i].name;

    struct buffer blob = {0};
    bundle_add(&blob, &heading, 1, sizeof heading);
    bundle_add(&blob, geometry->instances, geometry->instance_count, sizeof(struct instance));
    add_names(&blob, geometry->names, last_name);
    bundle_add(&blob, geometry->positions, geometry->vertex_count, sizeof(vec3));
    bundle_add(&blob, geometry->normals, geometry->vertex_count, sizeof(vec3));
    bundle_add(&blob, geometry->triangles, geometry->triangle_count, sizeof(struct triangle));
    add_optional(&blob, geometry->uv2, geometry->vertex_count, sizeof(vec2));
    return blob;
}

void geometry_set_bounds(struct buffer blob, struct box bounds)
{
    struct bundle_reader reader = {.rest = buffer_bytes(blob)};
    struct geometry_heading *heading = (void *)bundle_exactly(&reader, sizeof *heading, 1);
    heading->bounds = bounds;
}

bool geometry_view(struct bytes blob, struct geometry *geometry, struct error *error)
{
    struct bundle_reader reader = {.rest = blob};
    const struct geometry_heading *heading = bundle_exactly(&reader, sizeof *heading, 1);
    *geometry = (struct geometry){0};
    if (heading) {
        memcpy(geometry->origin, heading->origin, sizeof heading->origin);
        geometry->bounds = heading->bounds;
        geometry->mesh_count = heading->mesh_count;
    }
    geometry->instances = bundle_next(&reader, sizeof(struct instance), &geometry->instance_count);
    geometry->names = next_uncounted(&reader, 1);
    geometry->positions = bundle_next(&reader, sizeof(vec3), &geometry->vertex_count);
    geometry->normals = bundle_exactly(&reader, sizeof(vec3), geometry->vertex_count);
    geometry->triangles = bundle_next(&reader, sizeof(struct triangle), &geometry->triangle_count);
    geometry->uv2 = next_uncounted(&reader, sizeof(vec2));
    return check_intact(&reader, "geometry", error);
}

struct buffer materials_pack(const struct materials *materials, const struct geometry *geometry,
                             size_t pixel_count)
{
    uint32_t last_name = 0;
    for (size_t i = 0; i < materials->count; i++)
        if (materials->items[i].name > last_name)
            last_name = materials->items[i].name;

    struct buffer blob = {0};
    bundle_add(&blob, materials->items, materials->count, sizeof(struct material));
    add_names(&blob, materials->names, last_name);
    bundle_add(&blob, materials->textures, materials->texture_count, sizeof(struct texture));
    bundle_add(&blob, materials->pixels, pixel_count, sizeof(struct rgba8));
    bundle_add(&blob, materials->of_triangle, geometry->triangle_count, sizeof(uint32_t));
    add_optional(&blob, materials->albedo_uvs, geometry->vertex_count, sizeof(vec2));
    add_optional(&blob, materials->emission_uvs, geometry->vertex_count, sizeof(vec2));
    add_optional(&blob, materials->colors, geometry->vertex_count, sizeof(struct rgba8));
    return blob;
}

bool materials_view(struct bytes blob, struct materials *materials, struct error *error)
{
    struct bundle_reader reader = {.rest = blob};
    materials->items = bundle_next(&reader, sizeof(struct material), &materials->count);
    materials->names = next_uncounted(&reader, 1);
    materials->textures = bundle_next(&reader, sizeof(struct texture), &materials->texture_count);
    materials->pixels = next_uncounted(&reader, sizeof(struct rgba8));
    materials->of_triangle = next_uncounted(&reader, sizeof(uint32_t));
    materials->albedo_uvs = next_uncounted(&reader, sizeof(vec2));
    materials->emission_uvs = next_uncounted(&reader, sizeof(vec2));
    materials->colors = next_uncounted(&reader, sizeof(struct rgba8));
    return check_intact(&reader, "materials", error);
}

struct buffer lights_pack(const struct lights *lights)
{
    const struct sky *sky = &lights->sky;
    struct sky_heading heading = {sky->color, sky->rotation, sky->width, sky->height};
    struct buffer blob = {0};
    bundle_add(&blob, &heading, 1, sizeof heading);
    bundle_add(&blob, lights->items, lights->count, sizeof(struct light));
    add_optional(&blob, sky->pixels, (size_t)sky->width * sky->height, sizeof(vec3));
    return blob;
}

bool lights_view(struct bytes blob, struct lights *lights, struct error *error)
{
    struct bundle_reader reader = {.rest = blob};
    const struct sky_heading *sky = bundle_exactly(&reader, sizeof *sky, 1);
    *lights = (struct lights){0};
    if (sky)
        lights->sky = (struct sky){sky->color, sky->rotation, sky->width, sky->height, NULL};
    lights->items = bundle_next(&reader, sizeof(struct light), &lights->count);
    lights->sky.pixels = next_uncounted(&reader, sizeof(vec3));
    return check_intact(&reader, "lights", error);
}

static bool outshines(const struct light *sun, const struct light *other)
{
    return sun->indirect_only != other->indirect_only
               ? sun->indirect_only
               : v3_mean(sun->intensity) > v3_mean(other->intensity);
}

const struct light *lights_sun(const struct lights *lights)
{
    const struct light *sun = NULL;
    for (size_t i = 0; i < lights->count; i++)
        if (lights->items[i].type == LIGHT_SUN && (!sun || outshines(&lights->items[i], sun)))
            sun = &lights->items[i];
    return sun;
}
