/* Paints a page with what each of its texels looks like. */
#include "worker/bakes/lightmap/finished.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/targets/preview.h"
#include "worker/formats/image_write.h"
#include "worker/formats/srgb.h"
#include "worker/task/plan.h"

enum {
    BAND = 64,     /* rows that one thread paints at a time */
    SAMPLES = 3,   /* along each side of a textured texel */
    CODES = 0x3c01 /* the halves from 0 to 1 */
};

/* How far a triangle paints beyond its edges, in texels: enough for a bilinear read. */
#define REACH 2.0f

struct painter {
    const struct atlas *atlas;
    struct surfaces surfaces;
    struct page light, sun_visibility;
    const struct light *sun; /* NULL unless the target has left it out of `light` */
    float exposure;
    ARRAY(uint32_t) * bands; /* the triangles that reach each */
    uint8_t codes[CODES];    /* sRGB */
    uint8_t *pixels;         /* RGBA */
};

/* A triangle in texels. Corner k has the weight dot(slopes[k], texel - corner) + (k == 0). */
struct outline {
    vec2 corner, slopes[3], low, high;
    float heights[3]; /* of each corner over the opposite edge */
};

void preview_plan(json_t *plan, const struct atlas *atlas, const struct settings *settings)
{
    double texels = (double)atlas->page_count * atlas->size * atlas->size;
    json_t *pages = plan_add(plan, &(struct stage){.name = "preview-pages",
                                                   .chunks = atlas->page_count,
                                                   .activity = "Painting preview page",
                                                   .units = atlas->page_count,
                                                   .cost = 3 * texels});
    finished_need(plan, pages, IMAGE_LIGHT);
    if (settings->sun_visibility)
        finished_need(plan, pages, IMAGE_SUN);
    json_t *file =
        plan_add(plan, &(struct stage){.name = "preview-file", .activity = "Writing the preview"});
    plan_need(file, "preview-pages", "image");
    json_t *both[] = {pages, file};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        need_scene(both[i]);
        survey_need(both[i]);
        plan_need(both[i], "atlas", "atlas");
    }
}

/* A triangle with no area in the page has heights of 0, and paints its box. */
static struct outline outline_of(const struct atlas *atlas, uint32_t triangle)
{
    vec2 at[3];
    for (int k = 0; k < 3; k++)
        at[k] = v2_scale(atlas->uvs[triangle].corners[k], (float)atlas->size);
    struct outline outline = {.corner = at[0], .low = at[0], .high = at[0]};
    float area = v2_cross(v2_sub(at[1], at[0]), v2_sub(at[2], at[0]));
    for (int k = 0; k < 3; k++) {
        outline.low = (vec2){minf(outline.low.x, at[k].x), minf(outline.low.y, at[k].y)};
        outline.high = (vec2){maxf(outline.high.x, at[k].x), maxf(outline.high.y, at[k].y)};
        vec2 edge = v2_sub(at[(k + 2) % 3], at[(k + 1) % 3]);
        if (fabsf(area) > 1e-6f) {
            outline.slopes[k] = v2_scale((vec2){-edge.y, edge.x}, 1 / area);
            outline.heights[k] = fabsf(area) / sqrtf(v2_dot(edge, edge));
        }
    }
    return outline;
}

static float weight_at(const struct outline *outline, int k, vec2 point)
{
    return v2_dot(outline->slopes[k], v2_sub(point, outline->corner)) + (float)(k == 0);
}

/* About how far a point is outside, in texels; 0 inside. */
static float distance_to(const struct outline *outline, vec2 point)
{
    float distance = maxf(maxf(outline->low.x - point.x, point.x - outline->high.x),
                          maxf(outline->low.y - point.y, point.y - outline->high.y));
    for (int k = 0; k < 3; k++)
        distance = maxf(distance, -weight_at(outline, k, point) * outline->heights[k]);
    return maxf(distance, 0);
}

/* The first texel of a side of `size` whose centre is at or past `place`. */
static int texel_from(float place, size_t size)
{
    return (int)clampf(ceilf(place - 0.5f), 0, (float)size);
}

/* The x from and to which a row is within reach, so that slivers cost no more than their length. */
static vec2 row_span(const struct outline *outline, float y)
{
    vec2 span = {outline->low.x - REACH, outline->high.x + REACH};
    for (int k = 0; k < 3; k++) {
        if (outline->slopes[k].x == 0)
            continue;
        float weight = weight_at(outline, k, (vec2){outline->corner.x, y});
        float x = outline->corner.x - (REACH / outline->heights[k] + weight) / outline->slopes[k].x;
        if (outline->slopes[k].x > 0)
            span.x = maxf(span.x, x);
        else
            span.y = minf(span.y, x);
    }
    return span;
}

/* `at` holds the weights of corners 1 and 2. */
static vec3 light_at(const struct painter *painter, size_t texel, uint32_t triangle, vec2 at)
{
    vec3 light = v3_scale(page_get(&painter->light, texel), painter->light.scale);
    if (!painter->sun)
        return light;
    struct facet facet = facet_load(painter->surfaces.geometry, triangle);
    float cosine = maxf(-v3_dot(facet_site(&facet, at).normal, painter->sun->direction), 0);
    float seen = page_get(&painter->sun_visibility, texel).x * painter->sun_visibility.scale;
    return v3_madd(light, painter->sun->intensity, seen * cosine / PI);
}

static void paint(const struct painter *painter, uint32_t triangle, const struct outline *outline,
                  int x, int y)
{
    const struct surfaces *surfaces = &painter->surfaces;
    const struct material *material = surface_material(surfaces, triangle);
    int side = material->albedo_texture == NO_TEXTURE ? 1 : SAMPLES;
    size_t texel = (size_t)y * painter->light.size + (size_t)x;
    vec3 color = {0};
    float cover = 0;
    for (int i = 0; i < side * side; i++) {
        div_t cell = div(i, side);
        vec2 point = {(float)x + ((float)cell.rem + 0.5f) / (float)side,
                      (float)y + ((float)cell.quot + 0.5f) / (float)side};
        vec2 at = facet_keep_inside(
            (vec2){weight_at(outline, 1, point), weight_at(outline, 2, point)}, v3_splat(0));
        vec3 light = light_at(painter, texel, triangle, at);
        color = v3_add(color, v3_mul(light, surface_albedo(surfaces, triangle, at)));
        if (material_emits(material))
            color = v3_add(color, surface_emission(surfaces, triangle, at));
        cover +=
            material_is_sheer(material) ? 1 - v3_mean(surface_passing(surfaces, triangle, at)) : 1;
    }
    uint8_t *pixel = painter->pixels + 4 * texel;
    color = v3_scale(color, painter->exposure / maxf(cover, 1e-3f));
    for (int c = 0; c < 3; c++)
        pixel[c] = painter->codes[half_from_float(clampf(v3_axis(color, c), 0, 1))];
    pixel[3] = (uint8_t)lrintf(255 * clampf(cover / (float)(side * side), 0, 1));
}

/* Each texel shows the nearest triangle. */
static void paint_band(void *context, size_t band, int thread)
{
    (void)thread;
    const struct painter *painter = context;
    size_t size = painter->light.size;
    int top = (int)band * BAND;
    float *nearness = mem_alloc(BAND * size, sizeof *nearness);
    for (size_t i = 0; i < painter->bands[band].count; i++) {
        uint32_t triangle = painter->bands[band].items[i];
        struct outline outline = outline_of(painter->atlas, triangle);
        int bottom = mini(texel_from(outline.high.y + REACH, size), top + BAND);
        for (int y = maxi(texel_from(outline.low.y - REACH, size), top); y < bottom; y++) {
            vec2 span = row_span(&outline, (float)y + 0.5f);
            for (int x = texel_from(span.x, size), end = texel_from(span.y, size); x < end; x++) {
                float near =
                    REACH - distance_to(&outline, (vec2){(float)x + 0.5f, (float)y + 0.5f});
                float *best = &nearness[(size_t)(y - top) * size + (size_t)x];
                if (near > *best) {
                    *best = near;
                    paint(painter, triangle, &outline, x, y);
                }
            }
        }
    }
    free(nearness);
}

static void fill_bands(struct painter *painter, size_t page)
{
    const struct atlas *atlas = painter->atlas;
    for (const struct chart *chart = atlas->charts; chart < atlas->charts + atlas->chart_count;
         chart++) {
        for (uint32_t i = 0; chart->page == page && i < chart->count; i++) {
            uint32_t triangle = atlas->chart_triangles[chart->first + i];
            struct outline outline = outline_of(atlas, triangle);
            int end = texel_from(outline.high.y + REACH, atlas->size);
            for (int band = texel_from(outline.low.y - REACH, atlas->size) / BAND;
                 band * BAND < end; band++)
                ARRAY_PUSH(painter->bands[band], triangle);
        }
    }
}

bool preview_run_page(struct task *task, struct error *error)
{
    struct atlas atlas;
    struct survey survey;
    struct painter painter = {.atlas = &atlas};
    if (!load_scene(task, error) || !survey_load(task, &survey, error) ||
        !atlas_view(task_input(task, "atlas", "atlas"), &atlas, error) ||
        !finished_page(task, IMAGE_LIGHT, &painter.light, error))
        return false;
    const struct light *sun = lights_sun(&task->loaded->lights);
    painter.sun = task->settings.sun_visibility && sun && sun->indirect_only ? sun : NULL;
    if (painter.sun && !finished_page(task, IMAGE_SUN, &painter.sun_visibility, error))
        return false;
    painter.exposure = survey.exposure;
    surfaces_init(&painter.surfaces, &task->loaded->geometry, &task->loaded->materials);
    for (int code = 0; code < CODES; code++)
        painter.codes[code] = (uint8_t)lrintf(255 * srgb_from_linear(half_to_float((half)code)));
    size_t size = atlas.size, band_count = (size + BAND - 1) / BAND;
    painter.pixels = mem_alloc(size * size, 4);
    painter.bands = mem_alloc(band_count, sizeof *painter.bands);
    fill_bands(&painter, task->chunk);
    pool_for(task->pool, band_count, paint_band, &painter);
    struct buffer png = image_write_png(painter.pixels, 4, size, size);
    for (size_t band = 0; band < band_count; band++)
        free(painter.bands[band].items);
    free(painter.bands);
    free(painter.pixels);
    task_emit(task, "image", png);
    task_advance(task, 1);
    return png.data || error_set(error, ERROR_INTERNAL, "a preview page could not be encoded");
}
