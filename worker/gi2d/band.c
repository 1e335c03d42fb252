#include "worker/gi2d/band.h"

#include "worker/bakes/survey.h"
#include "worker/formats/tone.h"
#include "worker/gi2d/light/distance.h"
#include "worker/gi2d/light/spread.h"

/* In pixels: the distance where there is no occluder at all. */
#define NOWHERE 1e9f
/* In the emission mask's pixels. */
#define GLOW_REACH 32

struct baking {
    const struct band *band;
    struct canvas canvas;
    const vec3 *bounced; /* NULL for none */
    struct tone_curve curve;
    struct buffer *images;
};

/* Of the elements' `values`, that at the edge's nearest point. It fades to nothing at a depth of 1.
 */
static vec3 light_behind(const vec3 *values, const struct edge *edge, vec2 point, float depth)
{
    float last = (float)edge->element_count - 1;
    float place = clampf(v2_nearest_share(edge->a, edge->b, point) * (last + 1) - 0.5f, 0, last);
    values += edge->first_element + (uint32_t)place;
    vec3 light = v3_lerp(values[0], values[place < last], place - (float)(uint32_t)place);
    return v3_scale(light, (1 - depth * depth) * (1 - depth * depth));
}

/* The floor beside a painted glow gets half of its outline's radiance. Where the paint fades out,
 * this makes up the difference, which would show as a dark ring. */
static vec3 glow_shortfall(const struct baking *baking, vec2 point)
{
    const struct gathering *gathering = &baking->band->walls->gathering;
    const struct plane *plane = gathering->plane;
    float reach = GLOW_REACH / v2_length(plane->heading->masks[MASK_EMISSION].across);
    vec2 on;
    const struct edge *edge = rays_nearest(&plane->clear, point, reach, &on);
    if (!edge || !plane->shapes[edge->shape].painted)
        return v3_splat(0);
    vec3 beside =
        light_behind(gathering->radiance, edge, point, v2_length(v2_sub(on, point)) / reach);
    return v3_max(v3_madd(v3_scale(beside, 0.5f), plane_glow(plane, point),
                          -baking->band->settings->gi2d.direct_weight),
                  v3_splat(0));
}

static bool has_buried(const struct canvas *canvas, const struct canvas_tile *tile)
{
    for (int y = tile->y; y < tile->y + tile->height; y++)
        for (int x = tile->x; x < tile->x + tile->width; x++)
            if (canvas_is_buried(canvas, canvas_index(canvas, x, y)))
                return true;
    return false;
}

/* Turns the group's light into the result, and writes the distances. */
static void complete(const struct baking *baking, const struct canvas_tile *tile)
{
    const struct canvas *canvas = &baking->canvas;
    const struct settings *settings = baking->band->settings;
    struct group *group = tile->group;
    float *field = (float *)baking->images[FLAT_DISTANCE].data, rim = settings->gi2d.rim;
    float weight = settings->gi2d.direct_weight, unit = canvas->plane->heading->unit;
    struct distances distances;
    bool measured = field || has_buried(canvas, tile);
    if (measured)
        distances_find(canvas->plane, group, field ? NOWHERE : rim, &distances);
    for (int y = 0; y < tile->height; y++) {
        size_t at = canvas_index(canvas, tile->x, tile->y + y);
        for (int i = y * GROUP_SIDE; i < y * GROUP_SIDE + tile->width; i++, at++) {
            bool buried = canvas_is_buried(canvas, at);
            vec3 light = v3_scale(group_light(group->light, i), weight);
            if (!buried && baking->bounced)
                light = v3_add(light, baking->bounced[at]);
            if (canvas->covers[at] && canvas_shape(canvas, at)->painted)
                light = v3_add(light, glow_shortfall(baking, (vec2){group->x[i], group->y[i]}));
            if (measured && buried && distances.lengths[i] < rim && distances.edges[i] >= 0)
                light = v3_add(light, light_behind(baking->band->walls->rims,
                                                   &canvas->plane->solid.items[distances.edges[i]],
                                                   (vec2){group->x[i], group->y[i]},
                                                   distances.lengths[i] / rim));
            group_set_light(group->light, i, light);
            if (field)
                field[at] = distances.lengths[i] * (buried ? -unit : unit);
        }
    }
}

static vec3 color_at(const struct canvas *canvas, size_t at, vec2 point)
{
    const struct plane *plane = canvas->plane;
    const struct shape *shape = canvas_shape(canvas, at);
    bool solid = canvas_is_buried(canvas, at);
    vec3 color = solid ? shape->color : plane->heading->floor;
    if (plane->masks[MASK_ALBEDO] && !(solid && shape->own_color))
        color = plane_paint(plane, point, color);
    return shape && !solid ? v3_mul(color, shape->tint) : color;
}

static void tint_by_albedo(const struct canvas *canvas, const struct canvas_tile *tile)
{
    struct group *group = tile->group;
    for (int y = 0; y < tile->height; y++) {
        size_t at = canvas_index(canvas, tile->x, tile->y + y);
        for (int i = y * GROUP_SIDE; i < y * GROUP_SIDE + tile->width; i++, at++)
            group_set_light(group->light, i,
                            v3_mul(group_light(group->light, i),
                                   color_at(canvas, at, (vec2){group->x[i], group->y[i]})));
    }
}

/* bevy-magic-light-2d brightens dim light by up to 15 %. */
static void lift_shadows(struct group *group)
{
    for (int i = 0; i < GROUP_POINTS; i++) {
        vec3 light = group_light(group->light, i);
        group_set_light(group->light, i,
                        v3_scale(light, 1 + 0.15f * clampf(0.999f - v3_mean(light), 0, 1)));
    }
}

WIDE_KERNEL static void to_halves(const struct group *group, float scale,
                                  half halves[restrict 3][GROUP_POINTS])
{
    for (int channel = 0; channel < 3; channel++)
        for (int i = 0; i < GROUP_POINTS; i++)
            halves[channel][i] = half_from_float(group->light[channel][i] * (1 / scale));
}

static void write_planes(const struct baking *baking, const struct canvas_tile *tile,
                         half halves[3][GROUP_POINTS])
{
    half *plane = (half *)baking->images[FLAT_EXR].data;
    for (int channel = 0; channel < 3; channel++, plane += raster_count(&baking->canvas.raster)) {
        for (int y = 0; y < tile->height; y++) {
            half *row = plane + canvas_index(&baking->canvas, tile->x, tile->y + y);
            /* A copy of a known size is one instruction. */
            if (tile->width == GROUP_SIDE)
                memcpy(row, &halves[channel][y * GROUP_SIDE], GROUP_SIDE * sizeof *row);
            else
                memcpy(row, &halves[channel][y * GROUP_SIDE], (size_t)tile->width * sizeof *row);
        }
    }
}

static void write_bytes(const struct baking *baking, const struct canvas_tile *tile,
                        half halves[3][GROUP_POINTS], enum flat_image image)
{
    struct tone_curve curve = baking->curve;
    for (size_t y = 0, width = (size_t)tile->width; y < (size_t)tile->height; y++) {
        uint8_t *restrict out = baking->images[image].data +
                                3 * canvas_index(&baking->canvas, tile->x, tile->y + (int)y);
        for (size_t x = 0, i = y * GROUP_SIDE; x < width; x++, i++) {
            out[3 * x] = tone_byte(&curve, halves[0][i], x, y);
            out[3 * x + 1] = tone_byte(&curve, halves[1][i], x, y);
            out[3 * x + 2] = tone_byte(&curve, halves[2][i], x, y);
        }
    }
}

static void finish_tile(void *context, const struct canvas_tile *tile)
{
    const struct baking *baking = context;
    float scale = baking->band->scale;
    half halves[3][GROUP_POINTS];
    complete(baking, tile);
    to_halves(tile->group, scale, halves);
    write_planes(baking, tile, halves);
    if (baking->band->settings->target == TARGET_BEVY) {
        lift_shadows(tile->group);
        to_halves(tile->group, scale, halves);
    }
    write_bytes(baking, tile, halves, FLAT_PNG);
    if (baking->images[FLAT_PREVIEW].data) {
        tint_by_albedo(&baking->canvas, tile);
        to_halves(tile->group, scale, halves);
        write_bytes(baking, tile, halves, FLAT_PREVIEW);
    }
}

void band_bake(const struct band *band, struct pool *pool, struct buffer images[FLAT_IMAGES])
{
    const struct gathering *gathering = &band->walls->gathering;
    struct raster raster = gathering->plane->heading->pixels;
    raster.first = raster_point(&raster, 0, band->first_row);
    raster.height = band->rows;
    for (int image = 0; image < FLAT_IMAGES; image++) {
        size_t size = flat_pixel_size(image) * raster_count(&raster);
        images[image] = flat_image_is_wanted(band->settings, image)
                            ? (struct buffer){mem_resize(NULL, size, 1), size}
                            : (struct buffer){0};
    }
    struct baking baking = {.band = band,
                            .canvas = canvas_paint(gathering->plane, raster, pool),
                            .curve = tone_curve_new(band->scale * band->exposure, DISPLAY_GAMMA),
                            .images = images};
    vec3 *probes = band->probes ? probe_rows_filter(band->probes, band->settings) : NULL;
    vec3 *bounced =
        probes ? spread_probes(band->probes, probes, gathering, &baking.canvas, pool) : NULL;
    baking.bounced = bounced;
    canvas_light(&baking.canvas, pool, finish_tile, &baking);
    free(bounced);
    free(probes);
    free(baking.curve.codes);
    canvas_clear(&baking.canvas);
}
