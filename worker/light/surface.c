#include "worker/light/surface.h"

#include "worker/formats/srgb.h"

void surfaces_init(struct surfaces *surfaces, const struct geometry *geometry,
                   const struct materials *materials)
{
    surfaces->geometry = geometry;
    surfaces->materials = materials;
    for (int i = 0; i < 256; i++)
        surfaces->linear[i] = srgb_to_linear((float)i / 255);
}

static uint32_t wrap_index(float coordinate, uint32_t size, uint32_t wrap)
{
    if (wrap == WRAP_REPEAT)
        coordinate -= floorf(coordinate);
    else if (wrap == WRAP_MIRROR)
        coordinate = 1 - fabsf(coordinate - 2 * floorf(coordinate / 2) - 1);
    return (uint32_t)clampf(coordinate * (float)size, 0, (float)(size - 1));
}

/* The nearest pixel: every use averages many look-ups, so filtering would buy nothing. */
static struct rgba8 texture_pixel(const struct surfaces *surfaces, uint32_t index, const vec2 *uvs,
                                  uint32_t triangle, vec2 at)
{
    if (index == NO_TEXTURE)
        return (struct rgba8){255, 255, 255, 255};
    const struct texture *texture = &surfaces->materials->textures[index];
    const uint32_t *corners = surfaces->geometry->triangles[triangle].corners;
    vec2 uv = v2_on_triangle(uvs[corners[0]], uvs[corners[1]], uvs[corners[2]], at);
    size_t x = wrap_index(uv.x, texture->width, texture->wrap_u);
    size_t y = wrap_index(uv.y, texture->height, texture->wrap_v);
    return surfaces->materials->pixels[texture->first_pixel + y * texture->width + x];
}

static vec3 decode(const struct surfaces *surfaces, struct rgba8 color)
{
    return (vec3){surfaces->linear[color.r], surfaces->linear[color.g], surfaces->linear[color.b]};
}

/* The base colour, and in `*presence` how much of the surface is there. */
static vec3 base_color(const struct surfaces *surfaces, const struct material *material,
                       uint32_t triangle, vec2 at, float *presence)
{
    struct rgba8 pixel = texture_pixel(surfaces, material->albedo_texture,
                                       surfaces->materials->albedo_uvs, triangle, at);
    vec3 color = v3_mul(material->albedo, decode(surfaces, pixel));
    float alpha = material->alpha * ((float)pixel.a / 255);
    if (material->vertex_colored) {
        float weights[3] = {1 - at.x - at.y, at.x, at.y}, tint_alpha = 0;
        vec3 tint = {0};
        for (int i = 0; i < 3; i++) {
            uint32_t vertex = surfaces->geometry->triangles[triangle].corners[i];
            struct rgba8 corner = surfaces->materials->colors[vertex];
            tint = v3_madd(tint, decode(surfaces, corner), weights[i]);
            tint_alpha += (float)corner.a / 255 * weights[i];
        }
        color = v3_mul(color, tint);
        alpha *= tint_alpha;
    }
    *presence = material->alpha_mode == ALPHA_OPAQUE ? 1
                : material->alpha_mode == ALPHA_MASK ? (float)(alpha >= material->alpha_cutoff)
                                                     : clampf(alpha, 0, 1);
    return color;
}

static float presence_at(const struct surfaces *surfaces, const struct material *material,
                         uint32_t triangle, vec2 at)
{
    float presence = 1;
    if (material->alpha_mode != ALPHA_OPAQUE)
        base_color(surfaces, material, triangle, at, &presence);
    return presence;
}

vec3 surface_albedo(const struct surfaces *surfaces, uint32_t triangle, vec2 at)
{
    float presence;
    vec3 color =
        base_color(surfaces, surface_material(surfaces, triangle), triangle, at, &presence);
    return v3_scale(color, presence);
}

vec3 surface_emission(const struct surfaces *surfaces, uint32_t triangle, vec2 at)
{
    const struct material *material = surface_material(surfaces, triangle);
    struct rgba8 pixel = texture_pixel(surfaces, material->emission_texture,
                                       surfaces->materials->emission_uvs, triangle, at);
    return v3_scale(v3_mul(material->emission, decode(surfaces, pixel)),
                    presence_at(surfaces, material, triangle, at));
}

vec3 surface_passing(const struct surfaces *surfaces, uint32_t triangle, vec2 at)
{
    const struct material *material = surface_material(surfaces, triangle);
    float presence = presence_at(surfaces, material, triangle, at);
    return v3_madd(v3_splat(1 - presence), material->transmission, presence);
}
