#include "worker/light/uploaded.h"

#include "worker/base/random.h"

static const struct instance *instance_of(const struct uploaded *uploaded, uint32_t triangle)
{
    return &uploaded->geometry->instances[geometry_instance_of(uploaded->geometry, triangle)];
}

static vec3 texel(const struct uploaded *uploaded, const half *planes, int x, int y)
{
    size_t count = uploaded->width * uploaded->height;
    size_t at = (size_t)clampi(y, 0, (int)uploaded->height - 1) * uploaded->width +
                (size_t)clampi(x, 0, (int)uploaded->width - 1);
    return (vec3){half_to_float(planes[at]), half_to_float(planes[count + at]),
                  half_to_float(planes[2 * count + at])};
}

static vec3 bilinear(const struct uploaded *uploaded, const struct uploaded_page *page, vec2 uv)
{
    float x = clampf(uv.x, 0, 1) * (float)uploaded->width - 0.5f;
    float y = clampf(uv.y, 0, 1) * (float)uploaded->height - 0.5f;
    int left = (int)floorf(x), top = (int)floorf(y);
    vec3 rows[2];
    for (int i = 0; i < 2; i++)
        rows[i] = v3_lerp(texel(uploaded, page->planes, left, top + i),
                          texel(uploaded, page->planes, left + 1, top + i), x - (float)left);
    return v3_scale(v3_lerp(rows[0], rows[1], y - (float)top), page->scale);
}

bool uploaded_read(const struct uploaded *uploaded, uint32_t triangle, vec2 at, vec3 *light)
{
    const struct instance *instance = instance_of(uploaded, triangle);
    if (!instance_keeps_region(instance))
        return false;
    const uint32_t *corners = uploaded->geometry->triangles[triangle].corners;
    const vec2 *uvs = uploaded->geometry->uv2;
    vec2 uv = v2_on_triangle(uvs[corners[0]], uvs[corners[1]], uvs[corners[2]], at);
    *light = bilinear(uploaded, &uploaded->pages[instance->region.page],
                      region_apply(&instance->region, uv));
    return true;
}

static float covered_area(const struct uploaded *uploaded, uint32_t triangle)
{
    return instance_keeps_region(instance_of(uploaded, triangle))
               ? geometry_area(uploaded->geometry, triangle)
               : 0;
}

void uploaded_sample(const struct uploaded *uploaded, vec3 *light, uint32_t count)
{
    size_t triangles = uploaded->geometry->triangle_count;
    double total = 0, passed = 0;
    for (uint32_t i = 0; i < triangles; i++)
        total += covered_area(uploaded, i);
    for (uint32_t i = 0, read = 0; i < triangles; i++) {
        passed += covered_area(uploaded, i);
        for (; read < count && (read + 0.5) * total <= passed * count; read++) {
            vec2 random = random_pair(random_mix(read, 0));
            float depth = sqrtf(random.x);
            uploaded_read(uploaded, i, (vec2){depth * random.y, depth * (1 - random.y)},
                          &light[read]);
        }
    }
}
