/* An imported scene: three read-only views into three blobs, so that a stage fetches only what it
 * reads. Every instance is flattened into world space, in metres with Y up. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

enum instance_flag {
    INSTANCE_LIGHTMAPPED = 1 << 0,   /* wants texels; otherwise it only blocks and bounces light */
    INSTANCE_HAS_UV2 = 1 << 1,       /* all its primitives have TEXCOORD_1 */
    INSTANCE_CASTS_SHADOWS = 1 << 2, /* otherwise light passes through it */
    INSTANCE_GRID_OCCLUDER = 1 << 3, /* blocks light for the light grid */
    INSTANCE_MIRRORED = 1 << 4,      /* corners 1 and 2 of each triangle were exchanged */
    INSTANCE_NOT_GROUND = 1 << 5,    /* the light grid is not sampled above it */
    INSTANCE_KEEPS_UV2 = 1 << 8,     /* something else reads its TEXCOORD_1 */
};

#define NO_PAGE UINT32_MAX
#define UNREADABLE_PAGE (NO_PAGE - 1)

/* Where the scene file says that an instance lies in the lightmap of an earlier bake. */
struct lightmap_region {
    uint32_t page;
    vec2 scale, bias;
};

static inline vec2 region_apply(const struct lightmap_region *region, vec2 uv)
{
    return (vec2){uv.x * region->scale.x + region->bias.x, uv.y * region->scale.y + region->bias.y};
}

/* One placed mesh. Instances cover the triangles and the vertices in order, without gaps.
 * Instances of one mesh have the same vertices and triangles in the same order. */
struct instance {
    uint32_t first_triangle, triangle_count;
    uint32_t first_vertex, vertex_count;
    uint32_t mesh; /* below geometry.mesh_count */
    uint32_t name; /* offset in geometry.names */
    uint32_t flags;
    uint32_t absent; /* a bit for each visibility layer in which it is not drawn; never all */
    float density;   /* factor on texels per metre */
    struct lightmap_region region;
};

#define VISIBILITY_LAYERS 31

/* An instance is lit as in the first layer that draws it. All but lightmaps are of layer 0. */
static inline uint32_t instance_layer(const struct instance *instance)
{
    return (uint32_t)__builtin_ctz(~instance->absent);
}

static inline bool instances_meet(const struct instance *a, const struct instance *b)
{
    return ~(a->absent | b->absent) != 0;
}

/* Whether an uploaded lightmap lights it. */
static inline bool instance_keeps_region(const struct instance *instance)
{
    return instance->flags & INSTANCE_LIGHTMAPPED && instance->flags & INSTANCE_HAS_UV2 &&
           instance->region.page != NO_PAGE;
}

struct triangle {
    uint32_t corners[3]; /* vertex numbers, anticlockwise seen from the front */
};

struct geometry {
    /* World position = origin + position. It is zero unless the scene lies far from the world's
     * origin for its size, where floats would be too coarse. Lights are shifted likewise. */
    double origin[3];
    struct box bounds; /* of the triangles that have area */
    size_t vertex_count, triangle_count, instance_count, mesh_count;
    const vec3 *positions; /* finite */
    const vec3 *normals;   /* unit, or zero where the face's own normal applies */
    const vec2 *uv2;       /* the file's TEXCOORD_1, finite; NULL if no instance has it */
    /* Every triangle of the file, so some may have no area. */
    const struct triangle *triangles;
    const struct instance *instances;
    const char *names; /* NUL-terminated UTF-8, for messages */
};

/* Twice the triangle's area, along its front normal. */
static inline vec3 geometry_cross(const struct geometry *geometry, size_t triangle)
{
    const uint32_t *corners = geometry->triangles[triangle].corners;
    vec3 a = geometry->positions[corners[0]];
    return v3_cross(v3_sub(geometry->positions[corners[1]], a),
                    v3_sub(geometry->positions[corners[2]], a));
}

/* Triangles whose area is 0 take no part in a bake. */
static inline float geometry_area(const struct geometry *geometry, size_t triangle)
{
    return v3_length(geometry_cross(geometry, triangle)) / 2;
}

static inline vec3 geometry_in_world(const struct geometry *geometry, vec3 position)
{
    return (vec3){(float)(geometry->origin[0] + position.x),
                  (float)(geometry->origin[1] + position.y),
                  (float)(geometry->origin[2] + position.z)};
}

static inline size_t geometry_instance_of(const struct geometry *geometry, size_t triangle)
{
    size_t low = 0, high = geometry->instance_count - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (geometry->instances[middle].first_triangle <= triangle)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

enum alpha_mode {
    ALPHA_OPAQUE,
    ALPHA_MASK,
    ALPHA_BLEND
};
enum wrap {
    WRAP_REPEAT,
    WRAP_CLAMP,
    WRAP_MIRROR
};

#define NO_TEXTURE UINT32_MAX

/* sRGB colour with linear alpha. */
struct rgba8 {
    uint8_t r, g, b, a;
};

struct texture {
    uint64_t first_pixel; /* in materials.pixels; the first row is v = 0 */
    uint32_t width, height;
    uint32_t wrap_u, wrap_v;
};

/* Colours are linear, finite and not negative; albedo and transmission are at most 1. */
struct material {
    vec3 albedo;   /* times albedo_texture, times the vertex colour */
    vec3 emission; /* radiance, times emission_texture */
    /* Share of light that passes straight through, as through glass, already tinted by the base
     * colour. What passes is already taken out of `albedo`. */
    vec3 transmission;
    float alpha, alpha_cutoff; /* alpha is times that of albedo_texture and the vertex colour */
    uint32_t alpha_mode;
    uint32_t albedo_texture, emission_texture;
    uint32_t name; /* offset in materials.names */
    uint8_t double_sided, casts_shadows, vertex_colored;
    uint8_t transmission_is_chosen; /* by a rule or by extras */
};

struct materials {
    size_t count, texture_count;
    const struct material *items;
    const uint32_t *of_triangle;
    const struct texture *textures;
    const struct rgba8 *pixels;
    /* Per vertex, finite, with texture transforms applied. NULL if no material needs them. */
    const vec2 *albedo_uvs, *emission_uvs;
    const struct rgba8 *colors;
    const char *names;
};

enum light_type {
    LIGHT_POINT,
    LIGHT_SPOT,
    LIGHT_SUN,
    LIGHT_RECTANGLE,
    LIGHT_DISC
};

/* How a spot's light rises between its outer and inner cosines. */
enum light_fade {
    FADE_SQUARE,       /* glTF's */
    FADE_SMOOTH,       /* Cycles' */
    FADE_SMOOTH_COSINE /* Cycles' before Blender 3.6: also times the cosine itself */
};

struct light {
    uint32_t type;
    uint32_t indirect_only; /* the game draws its direct light; only its bounces are baked */
    vec3 position;
    vec3 direction; /* unit; the way that the light travels */
    /* Colour times strength: lux for a sun, otherwise candela along `direction`. Rectangles and
     * discs shine to that side alone, falling off with the cosine. */
    vec3 intensity;
    float range;                /* INFINITY if unlimited */
    float cos_inner, cos_outer; /* of a spot's half angles */
    uint32_t fade;              /* of a spot */
    float radius;               /* of a point or spot, in metres; of a sun, in radians */
    vec3 half_u, half_v;        /* half axes of a rectangle or disc */
    char name[64];              /* UTF-8, zero-filled */
};

/* Radiance from afar. With pixels it is an equirectangular image whose first row is +Y; the
 * direction d is at u = 0.5 + (atan2(d.z, d.x) + rotation) / 2 pi. */
struct sky {
    vec3 color;     /* the radiance, or a factor on the pixels */
    float rotation; /* radians */
    uint32_t width, height;
    const vec3 *pixels; /* finite and not negative, or NULL */
};

struct lights {
    size_t count;
    const struct light *items;
    struct sky sky;
};

/* The strongest of the suns that the game draws itself, or else of all; NULL if there is none. */
const struct light *lights_sun(const struct lights *lights);

/* To fill a blob in place, pack it with NULL for its arrays, or SCENE_BLANK for those where NULL
 * means that there is none. They come out zeroed. */
extern const max_align_t scene_blank;
#define SCENE_BLANK ((const void *)&scene_blank)
void geometry_set_bounds(struct buffer blob, struct box bounds);

/* Each writes a view as a blob, or makes a view of a blob that must outlive it. */
struct buffer geometry_pack(const struct geometry *geometry);
struct buffer materials_pack(const struct materials *materials, const struct geometry *geometry,
                             size_t pixel_count);
struct buffer lights_pack(const struct lights *lights);
bool geometry_view(struct bytes blob, struct geometry *geometry, struct error *error);
bool materials_view(struct bytes blob, struct materials *materials, struct error *error);
bool lights_view(struct bytes blob, struct lights *lights, struct error *error);
