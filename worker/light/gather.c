#include "worker/light/gather.h"

#include "common/memory.h"
#include "worker/light/around.h"
#include "worker/light/uploaded.h"

enum {
    MOST_PANES = 32
};

/* What a ray needs besides its weight. Rays of a site's own fan have none. */
struct path {
    vec3 normal; /* at its origin */
    int depth;   /* bounces so far */
    int panes;   /* sheer surfaces passed */
    bool from_back;
};

struct wave {
    struct rays rays; /* owners are numbers of fan rays */
    struct path paths[RAY_BATCH];
};

/* A hit that reflects. */
struct landing {
    uint32_t triangle, owner;
    vec2 at;
    vec3 point, direction, weight;
    float distance;
    struct path path;
    bool back;
    vec3 cached; /* the cell's light, if the landing turns out to see its anchor */
};

struct gatherer {
    struct rays first, checks;
    struct wave waves[2];
    struct shadows shadows, path_shadows;
    struct fan fan;
    struct landing checked[RAY_BATCH];
    vec3 radiance[RAY_BATCH]; /* by fan ray */
    /* Of that, the largest channel of what came from an uploaded lightmap. Bakers spread light into
     * the texels inside solids, so it is no sign that a site is in the open. */
    float uploaded[RAY_BATCH];
    const struct gather_plan *plan;
    struct wave *next;
};

struct gatherer *gatherers_new(int threads)
{
    struct gatherer *gatherers = mem_alloc((size_t)threads, sizeof *gatherers);
    for (int i = 0; i < threads; i++)
        gatherers[i].checks.scattered = gatherers[i].waves[0].rays.scattered =
            gatherers[i].waves[1].rays.scattered = gatherers[i].path_shadows.rays.scattered = true;
    return gatherers;
}

struct gatherer *gatherer_of(struct gatherer *gatherers, int thread)
{
    return &gatherers[thread];
}

struct shadows *gatherer_shadows(struct gatherer *gatherer)
{
    return &gatherer->shadows;
}

static inline void add_light(struct gatherer *gatherer, uint32_t owner, vec3 weight, vec3 light)
{
    gatherer->radiance[owner] = v3_add(gatherer->radiance[owner], v3_mul(weight, light));
}

INLINED struct site landing_site(const struct world *world, const struct landing *landing)
{
    struct facet facet = facet_load(world->geometry, landing->triangle);
    struct site site = facet_site(&facet, landing->at);
    if (landing->back)
        site = site_flipped(site);
    /* Rounding can put a hit at the foot of a wall just behind it. So start from the ray, which
     * is known to be open, and not from the weights, which are coarse on a large triangle. */
    vec3 point = v3_madd(landing->point, landing->direction,
                         -minf(4 * site.clearance, landing->distance / 2));
    float height = v3_dot(v3_sub(point, facet.corner), site.face);
    site.position = v3_madd(point, site.face, maxf(site.clearance - height, 0));
    return site;
}

/* For a point that is `depth` bounces from a site. An uploaded lightmap has their light already. */
static bool sees_hot_spots(const struct gather_plan *plan, int depth)
{
    return plan->world->hot_spots.tree.light_count && depth < plan->bounces && !plan->uploaded;
}

/* Samples the lights at the landing, and casts one more ray from it. */
static void go_on(struct gatherer *gatherer, const struct landing *landing)
{
    const struct world *world = gatherer->plan->world;
    uint32_t key = random_mix(random_of_vec3(landing->point), random_of_vec3(landing->direction));
    vec3 weight = landing->weight;
    /* Russian roulette. A path from one uncached back to another is nearly always inside a solid.
     */
    float survival = minf(v3_largest(weight) * 4, 1);
    if (landing->back && landing->path.from_back && gatherer->plan->cache->states)
        survival *= 0.25f;
    if (random_unit(key) >= survival)
        return;
    struct site site = landing_site(world, landing);
    if (site_is_in_air(&site))
        return;
    weight = v3_scale(weight, 1 / survival);
    vec2 random = {random_unit(random_mix(key, 1)), random_unit(random_mix(key, 2))};
    direct_sample(&gatherer->path_shadows, &world->lamps[LAMPS_SAMPLED], &site, random, weight,
                  landing->owner);
    if (sees_hot_spots(gatherer->plan, landing->path.depth + 1))
        direct_hot_spot(&gatherer->path_shadows, &site, random.y, weight, landing->owner);
    struct wave *next = gatherer->next;
    next->paths[next->rays.count] =
        (struct path){site.normal, landing->path.depth + 1, landing->path.panes, landing->back};
    rays_push(&next->rays, site.position, fan_direction(&site, random_pair(random_mix(key, 3))),
              INFINITY, weight, landing->owner);
}

/* Returns whether the ray went through; if not, its weight makes up for those that did. */
static bool go_through(struct gatherer *gatherer, const struct rays *rays, size_t i,
                       struct landing *landing)
{
    const struct world *world = gatherer->plan->world;
    vec3 passing = surface_passing(&world->surfaces, landing->triangle, landing->at);
    float reflected = v3_mean(surface_albedo(&world->surfaces, landing->triangle, landing->at));
    if (v3_mean(passing) == 0 || landing->path.panes == MOST_PANES)
        return false;
    float chance = v3_mean(passing) / (v3_mean(passing) + reflected);
    if (random_unit(
            random_mix(random_of_vec3(landing->direction) + random_of_vec3(rays_origin(rays, i)),
                       landing->triangle)) >= chance) {
        landing->weight = v3_scale(landing->weight, 1 / (1 - chance));
        return false;
    }
    struct wave *next = gatherer->next;
    size_t slot = next->rays.count;
    next->paths[slot] = landing->path;
    next->paths[slot].panes++;
    rays_push(&next->rays, rays_origin(rays, i), landing->direction, INFINITY,
              v3_scale(v3_mul(landing->weight, passing), 1 / chance), landing->owner);
    next->rays.near[slot] = rays_hit(rays, i).distance * (1 + 1e-5f);
    return true;
}

/* Adds emission and applies the albedo of a material that is not plain. Returns whether the ray
 * reflects. */
static bool meet_material(struct gatherer *gatherer, const struct rays *rays, size_t i,
                          const struct material *material, struct landing *landing)
{
    const struct world *world = gatherer->plan->world;
    bool skipped = gatherer->plan->skips_direct && landing->path.depth == 0;
    if (material_emits(material) && (!landing->back || material->double_sided) && !skipped) {
        float share = emitters_gathered_share(&world->emitters, rays_origin(rays, i),
                                              landing->path.normal, landing->triangle,
                                              landing->direction, rays_hit(rays, i).distance);
        add_light(gatherer, landing->owner, v3_scale(landing->weight, share),
                  surface_emission(&world->surfaces, landing->triangle, landing->at));
    }
    if (material_is_sheer(material) && go_through(gatherer, rays, i, landing))
        return false;
    landing->weight =
        v3_mul(landing->weight, surface_albedo(&world->surfaces, landing->triangle, landing->at));
    return true;
}

INLINED bool is_cached(const struct gather_plan *plan, const struct cache_triangle *entry, bool own,
                       float distance)
{
    return plan->cache->states && entry->first_cell != NO_CELL &&
           !(own && distance < plan->near_cells * entry->cell_size);
}

static inline void reflect(struct gatherer *gatherer, const struct cache_triangle *entry,
                           struct landing *landing)
{
    const struct gather_plan *plan = gatherer->plan;
    const struct cache *cache = plan->cache;
    bool own = landing->path.depth == 0;
    /* The cache has two passes. A deeper path would get too many bounces from them. */
    if (landing->path.depth < 2 && is_cached(plan, entry, own, landing->distance)) {
        uint32_t cell = cache_cell_at(cache->layout, entry, landing->at, landing->back);
        landing->cached = own ? cache->last[cell] : cache->before[cell];
        if (cache->states[cell] == CELL_WHOLE) {
            add_light(gatherer, landing->owner, landing->weight, landing->cached);
            return;
        }
        if (cache->states[cell] == CELL_CUT) {
            gatherer->checked[gatherer->checks.count] = *landing;
            rays_push_segment(&gatherer->checks, landing_site(plan->world, landing).position,
                              cache->layout->anchors[cell], 0);
            return;
        }
    }
    if (plan->uploaded && !landing->back &&
        uploaded_read(plan->uploaded, landing->triangle, landing->at, &landing->cached)) {
        add_light(gatherer, landing->owner, landing->weight, landing->cached);
        gatherer->uploaded[landing->owner] = v3_largest(v3_mul(landing->weight, landing->cached));
        return;
    }
    go_on(gatherer, landing);
}

static inline void land(struct gatherer *gatherer, const struct rays *rays, size_t i,
                        struct path path, uint32_t owner)
{
    const struct gather_plan *plan = gatherer->plan;
    struct hit hit = rays_hit(rays, i);
    vec3 direction = rays_direction(rays, i);
    if (hit.triangle == NO_TRIANGLE) {
        if (!(plan->skips_direct && path.depth == 0))
            add_light(gatherer, owner, rays->weight[i],
                      sky_gathered(&plan->world->sky, path.normal, direction));
        return;
    }
    const struct cache_triangle *entry = &plan->cache->layout->triangles[hit.triangle];
    const struct material *material = &plan->world->surfaces.materials->items[entry->material];
    struct landing landing = {.triangle = hit.triangle,
                              .owner = owner,
                              .at = hit.at,
                              .point = v3_madd(rays_origin(rays, i), direction, hit.distance),
                              .direction = direction,
                              .distance = hit.distance,
                              .weight = rays->weight[i],
                              .path = path,
                              .back = rays_hit_back(rays, i)};
    if (entry->plain)
        landing.weight = v3_mul(landing.weight, material->albedo);
    else if (!meet_material(gatherer, rays, i, material, &landing))
        return;
    if (path.depth < plan->bounces && v3_largest(landing.weight) > 0)
        reflect(gatherer, entry, &landing);
}

/* Most of a site's own rays end in an even sky, or in a whole cell of a plain material. */
INLINED bool land_quickly(struct gatherer *gatherer, uint32_t i)
{
    const struct gather_plan *plan = gatherer->plan;
    const struct cache *cache = plan->cache;
    const struct rays *rays = &gatherer->first;
    if (rays->triangle[i] == NO_TRIANGLE) {
        const struct sky *sky = &plan->world->sky.sky;
        if (sky->pixels || plan->skips_direct)
            return false;
        gatherer->radiance[i] = sky->color;
        return true;
    }
    const struct cache_triangle *entry = &cache->layout->triangles[rays->triangle[i]];
    if (!plan->bounces)
        return entry->plain;
    if (!entry->plain || !is_cached(plan, entry, true, rays->far[i]))
        return false;
    uint32_t cell =
        cache_cell_at(cache->layout, entry, rays_hit(rays, i).at, rays_hit_back(rays, i));
    if (cache->states[cell] != CELL_WHOLE)
        return false;
    gatherer->radiance[i] =
        v3_mul(plan->world->surfaces.materials->items[entry->material].albedo, cache->last[cell]);
    return true;
}

static void settle_checks(struct gatherer *gatherer)
{
    trace_shadow(gatherer->plan->world->tracer, &gatherer->checks);
    for (size_t i = 0; i < gatherer->checks.count; i++) {
        const struct landing *landing = &gatherer->checked[i];
        if (rays_is_open(&gatherer->checks, i))
            add_light(gatherer, landing->owner, landing->weight, landing->cached);
        else
            go_on(gatherer, landing);
    }
    gatherer->checks.count = 0;
}

/* Fills `radiance` for the fan rays in `first`. Each ray leaves at most one in the next wave. */
static void follow(struct gatherer *gatherer, const struct site *sites)
{
    const struct world *world = gatherer->plan->world;
    struct rays *first = &gatherer->first;
    memset(gatherer->radiance, 0, first->count * sizeof(vec3));
    memset(gatherer->uploaded, 0, first->count * sizeof(float));
    shadows_begin(&gatherer->path_shadows, world,
                  (struct tally){RESPONSE_SURFACE, gatherer->radiance});
    gatherer->next = &gatherer->waves[0];
    gatherer->next->rays.count = 0;
    trace_nearest(world->tracer, first);
    for (uint32_t i = 0; i < first->count; i++)
        if (first->triangle[i] != NO_TRIANGLE)
            __builtin_prefetch(&gatherer->plan->cache->layout->triangles[first->triangle[i]]);
    for (uint32_t i = 0; i < first->count; i++)
        if (!land_quickly(gatherer, i))
            land(gatherer, first, i, (struct path){.normal = sites[first->owner[i]].normal}, i);
    settle_checks(gatherer);
    while (gatherer->next->rays.count) {
        struct wave *wave = gatherer->next;
        gatherer->next = &gatherer->waves[wave == gatherer->waves];
        gatherer->next->rays.count = 0;
        trace_nearest(world->tracer, &wave->rays);
        for (size_t i = 0; i < wave->rays.count; i++)
            land(gatherer, &wave->rays, i, wave->paths[i], wave->rays.owner[i]);
        settle_checks(gatherer);
    }
    shadows_flush(&gatherer->path_shadows);
}

WIDE_KERNEL static void count_sightings(const struct gatherer *gatherer, size_t sites,
                                        struct sightings *sightings)
{
    const struct rays *rays = &gatherer->first;
    for (size_t first = 0; first < rays->count; first += sites) {
        for (size_t site = 0, i = first; site < sites; site++, i++) {
            struct sightings *seen = &sightings[site];
            seen->rays++;
            seen->close += rays->far[i] < seen->width;
            seen->nearness += 1 / (rays->far[i] + seen->width);
            seen->backs += (rays->triangle[i] != NO_TRIANGLE) & rays_hit_back(rays, i);
            seen->lit += v3_largest(gatherer->radiance[i]) > gatherer->uploaded[i];
        }
    }
}

/* Follows the fan's next batch, or returns false after its last. */
static bool cast_next(struct gatherer *gatherer, const struct site *sites, size_t count,
                      struct sightings *sightings)
{
    if (!fan_next(&gatherer->fan, INFINITY, &gatherer->first))
        return false;
    follow(gatherer, sites);
    if (sightings)
        count_sightings(gatherer, count, sightings);
    return true;
}

static void add_up(const struct gatherer *gatherer, size_t sites, float weight, struct tally tally)
{
    const struct rays *rays = &gatherer->first;
    if (tally.response == RESPONSE_SURFACE) {
        /* Each stratum's rays are in the order of the sites. */
        float *restrict sums = (float *)tally.values;
        for (size_t first = 0; first < rays->count; first += sites)
            for (size_t i = 0; i < 3 * sites; i++)
                sums[i] += ((const float *)&gatherer->radiance[first])[i] * weight;
        return;
    }
    for (size_t i = 0; i < rays->count; i++)
        tally_add(tally, rays->owner[i], rays_direction(rays, i),
                  v3_scale(gatherer->radiance[i], weight));
}

static void add_hot_spots(struct gatherer *gatherer, const struct site *sites, size_t count,
                          uint32_t samples, uint32_t seed, struct tally tally)
{
    const struct world *world = gatherer->plan->world;
    shadows_begin(&gatherer->shadows, world, tally);
    for (uint32_t sample = 0; sample < samples; sample++) {
        /* A pick has one dimension, so a stratum is a band of x alone. */
        struct stratum stratum = pattern_stratum(sample, samples, 1 / (float)samples, seed);
        for (uint32_t i = 0; i < count; i++)
            direct_hot_spot(&gatherer->shadows, &sites[i],
                            pattern_point(&world->pattern, &stratum, sites[i].pattern).x,
                            v3_splat(1 / (float)samples), i);
    }
    shadows_flush(&gatherer->shadows);
}

static void gather_in_air(struct gatherer *gatherer, const struct site *sites, size_t count,
                          struct tally tally, struct sightings *sightings)
{
    struct around around;
    around_begin(&around, tally.response, count);
    while (cast_next(gatherer, sites, count, sightings))
        around_add(&around, &gatherer->first, gatherer->radiance);
    around_finish(&around, tally.values);
}

void gather(struct gatherer *gatherer, const struct gather_plan *plan, const struct site *sites,
            size_t count, uint32_t samples, uint32_t seed, struct tally tally,
            struct sightings *sightings)
{
    gatherer->plan = plan;
    if (sees_hot_spots(plan, 0))
        add_hot_spots(gatherer, sites, count, (samples + 2) / 3, seed, tally);
    fan_begin(&gatherer->fan, &plan->world->pattern, sites, count, samples, seed);
    if (tally.response >= RESPONSE_CUBE)
        gather_in_air(gatherer, sites, count, tally, sightings);
    else
        while (cast_next(gatherer, sites, count, sightings))
            add_up(gatherer, count, 1 / (float)samples, tally);
}

void gather_openness(struct gatherer *gatherer, const struct world *world, const struct site *sites,
                     size_t count, uint32_t samples, uint32_t seed, float distance, vec3 *values)
{
    struct rays *rays = &gatherer->first;
    fan_begin(&gatherer->fan, &world->pattern, sites, count, samples, seed);
    while (fan_next(&gatherer->fan, distance, rays)) {
        trace_shadow(world->tracer, rays);
        for (size_t i = 0; i < rays->count; i++)
            values[rays->owner[i]] =
                v3_madd(values[rays->owner[i]], rays->weight[i], 1 / (float)samples);
    }
}
