#include "worker/light/cache_fill.h"

enum {
    SIDES = 4
};

static struct site cell_site(const struct gather_plan *plan, size_t cell, vec2 within)
{
    const struct cache_layout *layout = plan->cache->layout;
    const struct cache_cell *place = &layout->cells[cell];
    struct facet facet = facet_load(plan->world->geometry, place->triangle);
    vec2 at = cache_cell_point(layout, cell, within);
    struct site site =
        facet_site(&facet, facet_keep_inside(at, facet_inset(&facet, 8 * facet.clearance)));
    site.pattern = pattern_place(place->column, place->row) ^ random_hash(place->triangle);
    return site;
}

/* A whole cell is lit as the mean over its area; a cut one at its middle alone. */
static struct site sample_site(const struct gather_plan *plan, size_t cell, uint8_t state,
                               vec2 within)
{
    return cell_site(plan, cell, state == CELL_WHOLE ? within : (vec2){0.5f, 0.5f});
}

/* A wall that crosses a cell crosses its outline, which is drawn a little large to take in what
 * rounding adds to the cell. */
static void push_outline(struct rays *rays, const struct gather_plan *plan, size_t cell,
                         uint32_t owner)
{
    static const vec2 corners[SIDES] = {
        {-0.01f, -0.01f}, {1.01f, -0.01f}, {1.01f, 1.01f}, {-0.01f, 1.01f}};
    vec3 points[SIDES];
    for (int i = 0; i < SIDES; i++)
        points[i] = cell_site(plan, cell, corners[i]).position;
    for (int i = 0; i < SIDES; i++)
        rays_push_segment(rays, points[i], points[(i + 1) % SIDES], owner);
}

static void find_states(struct rays *rays, const struct gather_plan *plan, struct cell_range range,
                        uint8_t *states)
{
    _Static_assert(FAN_MOST_SITES * SIDES <= RAY_BATCH, "the outlines fit one batch");
    const struct cache_layout *layout = plan->cache->layout;
    rays->count = 0;
    for (uint32_t i = 0; i < range.count; i++) {
        size_t cell = range.first + i;
        bool shared = layout->triangles[layout->cells[cell].triangle].rows == 0;
        states[i] = shared ? CELL_CUT : CELL_WHOLE;
        if (shared)
            rays_push_segment(rays, cell_site(plan, cell, (vec2){0.5f, 0.5f}).position,
                              layout->anchors[cell], i);
        else
            push_outline(rays, plan, cell, i);
    }
    trace_shadow(plan->world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++) {
        const struct cache_cell *cell = &layout->cells[range.first + rays->owner[i]];
        if (!rays_is_open(rays, i))
            states[rays->owner[i]] =
                layout->triangles[cell->triangle].rows ? CELL_CUT : CELL_UNUSED;
    }
}

static void aim(struct shadows *shadows, const struct gather_plan *plan, struct cell_range range,
                uint32_t samples, uint32_t seed, const uint8_t *states, vec3 *aimed)
{
    const struct lamp_set *lamps = &plan->world->lamps[LAMPS_BOUNCING];
    struct site sites[FAN_MOST_SITES];
    memset(aimed, 0, range.count * sizeof *aimed);
    shadows_begin(shadows, plan->world, (struct tally){RESPONSE_SURFACE, aimed});
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct stratum stratum = pattern_stratum(sample, samples, 1, seed);
        for (size_t i = 0; i < range.count; i++) {
            uint32_t place = random_hash((uint32_t)(range.first + i));
            vec2 within = pattern_point(&plan->world->pattern, &stratum, place);
            sites[i] = sample_site(plan, range.first + i, states[i], within);
        }
        direct_sharp(shadows, lamps, UINT64_MAX, sites, range.count, 1, 0, 1);
        direct_sampled(shadows, lamps, sites, range.count, 4, random_mix(seed, sample));
    }
    shadows_flush(shadows);
    for (size_t i = 0; i < range.count; i++)
        aimed[i] = v3_scale(aimed[i], 1 / (float)samples);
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
