#include "worker/light/cache_fill.h"

enum {
    SIDES = 4,
    BACK_RAYS = 6
};

/* In cell sizes. */
#define OVERHANG 0.4f

static struct site site_on(const struct cache_layout *layout, const struct facet *facet,
                           size_t cell, vec2 within, vec3 inset)
{
    struct site site =
        facet_site(facet, facet_keep_inside(cache_cell_point(layout, cell, within), inset));
    return layout->cells[cell].back ? site_flipped(site) : site;
}

static struct site cell_site(const struct gather_plan *plan, size_t cell, vec2 within)
{
    const struct cache_layout *layout = plan->cache->layout;
    const struct cache_cell *place = &layout->cells[cell];
    struct facet facet = facet_load(plan->world->geometry, place->triangle);
    struct site site =
        site_on(layout, &facet, cell, within, facet_inset(&facet, 8 * facet.clearance));
    site.pattern = pattern_place(place->column, place->row) ^ random_hash(place->triangle);
    return site;
}

/* A whole cell is lit as the mean over its area; a cut one at its middle alone. */
static struct site sample_site(const struct gather_plan *plan, size_t cell, uint8_t state,
                               vec2 within)
{
    return cell_site(plan, cell, state == CELL_WHOLE ? within : (vec2){0.5f, 0.5f});
}

/* A little large, to take in what rounding adds to the cell. */
static void find_corners(const struct gather_plan *plan, size_t cell, struct site corners[SIDES])
{
    static const vec2 outline[SIDES] = {
        {-0.02f, -0.02f}, {1.02f, -0.02f}, {1.02f, 1.02f}, {-0.02f, 1.02f}};
    const struct cache_layout *layout = plan->cache->layout;
    struct facet facet = facet_load(plan->world->geometry, layout->cells[cell].triangle);
    vec3 inset = facet_inset(&facet, 8 * facet.clearance);
    for (int i = 0; i < SIDES; i++)
        corners[i] = site_on(layout, &facet, cell, outline[i], inset);
}

static void settle_states(const struct world *world, struct rays *rays, enum cell_state if_blocked,
                          uint8_t *states)
{
    trace_shadow(world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        if (!rays_is_open(rays, i))
            states[rays->owner[i]] = (uint8_t)if_blocked;
    rays->count = 0;
}

/* Most backs are inside a solid or face the void. One is worth its rays as far as fronts see it,
 * and so as far as it sees them. */
static void find_unseen_backs(struct rays *rays, const struct gather_plan *plan,
                              struct cell_range range, uint8_t *states)
{
    struct site sites[FAN_MOST_SITES];
    for (uint32_t i = 0; i < range.count; i++) {
        states[i] = plan->cache->layout->cells[range.first + i].back ? CELL_UNUSED : CELL_WHOLE;
        if (states[i] == CELL_UNUSED)
            sites[i] = cell_site(plan, range.first + i, (vec2){0.5f, 0.5f});
    }
    for (uint32_t sample = 0; sample < BACK_RAYS; sample++) {
        struct stratum stratum = pattern_stratum(sample, BACK_RAYS, 3, 0);
        rays->count = 0;
        for (uint32_t i = 0; i < range.count; i++) {
            if (states[i] != CELL_UNUSED)
                continue;
            vec2 random = pattern_point(&plan->world->pattern, &stratum, sites[i].pattern);
            rays_push(rays, sites[i].position, fan_direction(&sites[i], random), INFINITY,
                      v3_splat(1), i);
        }
        trace_nearest(plan->world->tracer, rays);
        for (size_t i = 0; i < rays->count; i++)
            if (rays->triangle[i] != NO_TRIANGLE && !rays_hit_back(rays, i))
                states[rays->owner[i]] = CELL_WHOLE;
    }
}

static void find_states(struct rays *rays, const struct gather_plan *plan, struct cell_range range,
                        uint8_t *states)
{
    _Static_assert(FAN_MOST_SITES * SIDES <= RAY_BATCH, "the outlines fit one batch");
    const struct cache_layout *layout = plan->cache->layout;
    const struct cache_triangle *entries[FAN_MOST_SITES];
    struct site corners[FAN_MOST_SITES][SIDES];
    /* A wall that crosses a cell crosses its outline. */
    rays->count = 0;
    for (uint32_t i = 0; i < range.count; i++) {
        entries[i] = &layout->triangles[layout->cells[range.first + i].triangle];
        if (states[i] == CELL_WHOLE && !entries[i]->rows)
            states[i] = CELL_CUT;
        if (states[i] != CELL_WHOLE)
            continue;
        find_corners(plan, range.first + i, corners[i]);
        for (int k = 0; k < SIDES; k++)
            rays_push_segment(rays, corners[i][k].position, corners[i][(k + 1) % SIDES].position,
                              i);
    }
    settle_states(plan->world, rays, CELL_CUT, states);

    /* Under a close overhang, light changes faster than cells can follow: a cell at the mouth of
     * a cove would pour out all the light that is inside. */
    for (uint32_t i = 0; i < range.count; i++) {
        if (!entries[i]->rows && states[i] == CELL_CUT)
            rays_push_segment(rays, cell_site(plan, range.first + i, (vec2){0.5f, 0.5f}).position,
                              layout->anchors[range.first + i], i);
        for (int k = 0; states[i] == CELL_WHOLE && k < SIDES; k++)
            rays_push(rays, corners[i][k].position, corners[i][k].face,
                      entries[i]->cell_size * OVERHANG, v3_splat(1), i);
    }
    settle_states(plan->world, rays, CELL_UNUSED, states);
}

static void aim(struct shadows *shadows, const struct gather_plan *plan, struct cell_range range,
                uint32_t samples, uint32_t seed, const uint8_t *states, vec3 *aimed)
{
    const struct lamp_set *lamps = &plan->world->lamps[LAMPS_BOUNCING];
    struct site sites[FAN_MOST_SITES];
    vec3 sums[FAN_MOST_SITES] = {0};
    shadows_begin(shadows, plan->world, (struct tally){RESPONSE_SURFACE, sums});
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct stratum stratum = pattern_stratum(sample, samples, 1, seed);
        size_t used = 0;
        for (size_t i = 0; i < range.count; i++) {
            if (states[i] == CELL_UNUSED)
                continue;
            uint32_t place = random_hash((uint32_t)(range.first + i));
            vec2 within = pattern_point(&plan->world->pattern, &stratum, place);
            sites[used++] = sample_site(plan, range.first + i, states[i], within);
        }
        direct_sharp(shadows, lamps, UINT64_MAX, sites, used, 1, 0, 1);
        direct_sampled(shadows, lamps, sites, used, 4, random_mix(seed, sample));
    }
    shadows_flush(shadows);
    for (size_t i = 0, at = 0; i < range.count; i++)
        aimed[i] =
            states[i] == CELL_UNUSED ? v3_splat(0) : v3_scale(sums[at++], 1 / (float)samples);
}

/* `sightings` may be NULL. */
static void gather_cells(struct gatherer *gatherer, const struct gather_plan *plan,
                         struct cell_range range, uint32_t samples, uint32_t seed,
                         const uint8_t *states, const vec3 *aimed, vec3 *light,
                         struct sightings *sightings)
{
    struct site sites[FAN_MOST_SITES];
    vec3 sums[FAN_MOST_SITES] = {0};
    struct sightings seen[FAN_MOST_SITES] = {0};
    size_t used = 0;
    for (size_t i = 0; i < range.count; i++)
        if (states[i] != CELL_UNUSED)
            sites[used++] = cell_site(plan, range.first + i, (vec2){0.5f, 0.5f});
    if (used)
        gather(gatherer, plan, sites, used, samples, seed, (struct tally){RESPONSE_SURFACE, sums},
               sightings ? seen : NULL);
    for (size_t i = 0, at = 0; i < range.count; i++) {
        light[i] = v3_splat(0);
        if (states[i] == CELL_UNUSED)
            continue;
        light[i] = v3_add(aimed[i], sums[at]);
        if (sightings)
            sightings[i] = seen[at];
        at++;
    }
}

void cache_fill_first(struct gatherer *gatherer, const struct gather_plan *plan,
                      struct cell_range range, uint32_t aimed_samples, uint32_t samples,
                      uint32_t seed, uint8_t *states, vec3 *aimed, vec3 *light)
{
    struct sightings sightings[FAN_MOST_SITES] = {0};
    find_unseen_backs(&gatherer_shadows(gatherer)->rays, plan, range, states);
    find_states(&gatherer_shadows(gatherer)->rays, plan, range, states);
    aim(gatherer_shadows(gatherer), plan, range, aimed_samples, seed, states, aimed);
    gather_cells(gatherer, plan, range, samples, seed, states, aimed, light, sightings);
    /* Paths inside a solid are long and find nothing. A wrong guess costs time, not light. */
    for (size_t i = 0; i < range.count; i++)
        if (sightings[i].backs == sightings[i].rays && v3_largest(light[i]) == 0)
            states[i] = CELL_UNUSED;
}

void cache_fill_next(struct gatherer *gatherer, const struct gather_plan *plan,
                     struct cell_range range, uint32_t samples, uint32_t seed, const vec3 *aimed,
                     vec3 *light)
{
    gather_cells(gatherer, plan, range, samples, seed, plan->cache->states + range.first, aimed,
                 light, NULL);
}
