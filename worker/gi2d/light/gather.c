#include "worker/gi2d/light/gather.h"

#include "worker/base/random.h"

/* The share of a probe's rays that ignores the guide, in case that has missed something. */
#define EVEN_SHARE 0.5f
#define PILOT_ROUNDS 4
#define LEAST_FAR_SHARE 0.02f
/* Two estimates take every other ray, so their errors are opposed, and their mean is off by about
 * this share of what either is. The filter goes by their difference. */
#define NOISE_SHARE 0.4f

/* Their hits are kept in memory. */
#define MOST_WALL_RAYS 24e6

/* In the scene's units. */
#define FLOOR_SPACING 8.0f
#define FLOOR_REACH 229.0f
#define FLOOR_MOST_SIDE 2048

static uint32_t whole_sheaves(double rays)
{
    return (uint32_t)ceil(rays / SHEAF_RAYS) * SHEAF_RAYS;
}

static const struct {
    int probe_rays;
    /* Walls share a budget. Where they crowd, each is a smaller part of what any point sees. */
    double all_wall_rays, least_wall_rays, most_wall_rays;
} efforts[] = {
    [QUALITY_DRAFT] = {32, 4e5, 8, 32},
    [QUALITY_STANDARD] = {128, 1.6e6, 24, 256},
    [QUALITY_FINAL] = {512, 12e6, 96, 1024},
};

uint32_t gather_probe_rays(const struct settings *settings)
{
    int given = settings->gi2d.samples;
    return whole_sheaves(given ? given : efforts[settings->quality].probe_rays);
}

uint32_t gather_wall_rays(const struct settings *settings, size_t element_count)
{
    double count = (double)element_count + 1;
    double rays = fmin(fmax(efforts[settings->quality].all_wall_rays / count,
                            efforts[settings->quality].least_wall_rays),
                       efforts[settings->quality].most_wall_rays);
    return whole_sheaves(fmin(rays, MOST_WALL_RAYS / count));
}

struct raster gather_floor_points(const struct plane *plane)
{
    float unit = plane->heading->unit, margin = 2 * (FLOOR_REACH + FLOOR_SPACING) / unit;
    vec2 size = v2_add(raster_extent(&plane->heading->pixels), (vec2){margin, margin});
    float step = maxf(FLOOR_SPACING / unit, maxf(size.x, size.y) / FLOOR_MOST_SIDE);
    return raster_centered((int)ceilf(size.x / step), (int)ceilf(size.y / step),
                           (vec2){step, step});
}

static void point_ray(struct sheaf *sheaf, uint32_t ray, vec2 way)
{
    sheaf->x[ray] = way.x;
    sheaf->y[ray] = way.y;
}

static vec3 radiance_of(const struct gathering *gathering, const struct sighting *sighting)
{
    return v3_mul(gathering->radiance[sighting->element], sighting->tint);
}

void gather_guide(const struct gathering *gathering, const vec2 *points, size_t count,
                  uint32_t seed, struct guide *guide)
{
    float seen[GUIDE_BINS] = {0}, total = 0;
    const uint32_t sectors = GUIDE_BINS / SHEAF_RAYS;
    for (uint32_t k = 0; gathering->radiance && count && k < PILOT_ROUNDS * sectors; k++) {
        uint32_t round = k % PILOT_ROUNDS, first = k / PILOT_ROUNDS * SHEAF_RAYS;
        float jitter = random_unit(random_mix(seed, k));
        float share = ((float)round + jitter) / PILOT_ROUNDS;
        struct sheaf sheaf = {.origin = points[(size_t)(share * (float)count) % count],
                              .reach = SHEAF_ENDLESS};
        for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++)
            point_ray(&sheaf, ray, circle_point(((float)(first + ray) + share) / GUIDE_BINS));
        struct sight sight;
        rays_trace(gathering->plane, &sheaf, &sight);
        for (size_t i = 0; i < sight.count; i++) {
            float value = v3_mean(radiance_of(gathering, &sight.sightings[i]));
            seen[first + sight.sightings[i].ray] += value;
            total += value;
        }
    }
    guide->ends[0] = 0;
    for (int bin = 0; bin < GUIDE_BINS; bin++) {
        /* Blurred, because each of the points sees things at other angles. */
        float near = 0;
        for (int k = -2; k <= 2; k++)
            near += seen[(bin + k + GUIDE_BINS) % GUIDE_BINS] * (float)(3 - abs(k)) / 9;
        float share = total > 0 ? near / total : 1.0f / GUIDE_BINS;
        guide->ends[bin + 1] =
            guide->ends[bin] + EVEN_SHARE / GUIDE_BINS + (1 - EVEN_SHARE) * share;
    }
    guide->ends[GUIDE_BINS] = 1;
}

static void add_estimate(struct estimates *sum, uint32_t ray, vec3 value, float weight)
{
    vec3 *estimate = ray % 2 ? &sum->second : &sum->first;
    *estimate = v3_madd(*estimate, value, weight);
}

/* The radii at which bevy-magic-light-2d gathers, over the eight frames that it blends. */
static float ring_radius(uint32_t ring, uint32_t frame)
{
    float h = (float)frame / 64, step = 12.223f * (1.5f - 12.223f * h);
    return (4 + (ring ? 3.5f * 3.5f : 3.5f) * step) * (1 + h / 2);
}

struct estimates gather_floor(const struct gathering *gathering, vec2 point, float offset)
{
    struct estimates sum = {0};
    const struct raster *points = &gathering->floor_points;
    float step = 1 / (float)gathering->rays;
    uint32_t shuffle = (uint32_t)(offset * 16);
    for (uint32_t first = 0; gathering->floor && first < gathering->rays; first += SHEAF_RAYS) {
        struct sheaf sheaf = {.origin = point, .reach = 1};
        vec3 light[SHEAF_RAYS];
        for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++) {
            uint32_t turn = (first + ray) / 2 + shuffle;
            float radius = ring_radius(turn % 2, (turn / 2 * 3 + ray % 2 * 4) % 8);
            vec2 way = circle_point(((float)(first + ray) + offset) * step);
            vec2 place =
                raster_place(points, v2_madd(point, way, radius / gathering->plane->heading->unit));
            /* The ray goes to the very point whose light it takes, so that no wall is between. */
            int x = (int)clampf(place.x + 0.5f, 0, (float)points->width - 1);
            int y = (int)clampf(place.y + 0.5f, 0, (float)points->height - 1);
            point_ray(&sheaf, ray, v2_sub(raster_point(points, x, y), point));
            light[ray] = gathering->floor[y * points->width + x];
        }
        struct sight sight;
        rays_trace(gathering->plane, &sheaf, &sight);
        for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++)
            add_estimate(&sum, ray, v3_mul(light[ray], sight.passed[ray]), 2 * step);
    }
    return sum;
}

WIDE_KERNEL static void point_rays(struct sheaf *restrict sheaf, const float *turns)
{
    for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++) {
        vec2 way = circle_point(turns[ray]);
        sheaf->x[ray] = way.x;
        sheaf->y[ray] = way.y;
    }
}

struct estimates gather_at(const struct gathering *gathering, const struct guide *guide, vec2 point,
                           float offset)
{
    struct estimates sum = {0}, floor = gather_floor(gathering, point, offset);
    struct sheaf sheaf = {.origin = point, .reach = SHEAF_ENDLESS};
    float step = 1 / (float)gathering->rays;
    int bin = 0;
    float total_near = 0;
    for (uint32_t first = 0; gathering->radiance && first < gathering->rays; first += SHEAF_RAYS) {
        float turns[SHEAF_RAYS], weights[SHEAF_RAYS];
        for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++) {
            float share = ((float)(first + ray) + offset) * step;
            while (bin < GUIDE_BINS - 1 && share >= guide->ends[bin + 1])
                bin++;
            float stretch = 1 / ((guide->ends[bin + 1] - guide->ends[bin]) * GUIDE_BINS);
            turns[ray] = (float)bin / GUIDE_BINS + (share - guide->ends[bin]) * stretch;
            weights[ray] = 2 * step * stretch;
        }
        point_rays(&sheaf, turns);
        struct sight sight;
        rays_trace(gathering->plane, &sheaf, &sight);
        for (size_t i = 0; i < sight.count; i++) {
            const struct sighting *seen = &sight.sightings[i];
            float weight = weights[seen->ray], distance = seen->distance;
            float near = distance < gathering->near
                             ? gather_nearness(distance * distance, gathering->near)
                             : 0;
            add_estimate(&sum, seen->ray, radiance_of(gathering, seen), weight * (1 - near));
            total_near += weight * near / 2;
        }
    }
    float scale = 1 / maxf(1 - total_near, LEAST_FAR_SHARE);
    vec3 mean = estimates_mean(&sum);
    return (struct estimates){
        .first = v3_scale(v3_add(v3_lerp(mean, sum.first, NOISE_SHARE), floor.first), scale),
        .second = v3_scale(v3_add(v3_lerp(mean, sum.second, NOISE_SHARE), floor.second), scale)};
}
