#include "worker/bakes/bounce.h"
#include "worker/bakes/effort.h"
#include "worker/bakes/lattice/point.h"
#include "worker/bakes/loaded.h"
#include "worker/base/bundle.h"
#include "worker/task/plan.h"

/* The number of points for which `quality` names the rays. */
#define USUAL_POINTS 65536.0f
/* What a point costs besides its gather rays, counted in those. */
#define POINT_COST 10

uint32_t lattice_rays(const struct settings *settings, int given, size_t count)
{
    float factor = clampf(sqrtf(USUAL_POINTS / (float)count), 0.5f, 8);
    return given ? (uint32_t)given : (uint32_t)((float)effort_of(settings)->air_rays * factor);
}

json_t *lattice_plan(json_t *plan, const char *name, const char *activity,
                     const struct lattice *lattice, const struct geometry *geometry,
                     const struct settings *settings)
{
    size_t count = lattice_size(lattice);
    double cost = (double)count * (lattice->rays + POINT_COST);
    size_t chunks = plan_chunks(cost);
    json_t *stage = plan_add(plan, &(struct stage){.name = name,
                                                   .chunks = chunks < count ? chunks : count,
                                                   .activity = activity,
                                                   .units = count,
                                                   .cost = cost});
    bounce_need(stage, geometry, settings);
    return stage;
}

struct sampling {
    struct task *task;
    const struct lattice *lattice;
    struct span span;
    struct point *points;
    struct sample *samples;
};

static void find_links(const struct lattice *lattice, struct rays *rays, struct span span,
                       const struct site *sites, struct point *points)
{
    rays->count = 0;
    for (int axis = 0; axis < 3; axis++)
        for (uint32_t i = 0; i < span.count; i++)
            if (points[i].footing <= FOOTING_BEHIND &&
                lattice_place(lattice, span.first + i, axis) + 1 < lattice->counts[axis])
                rays_push_segment(rays, sites[i].position,
                                  lattice->position(lattice->context,
                                                    span.first + i + lattice_stride(lattice, axis)),
                                  i * 3 + (uint32_t)axis);
    trace_shadow(lattice->plan->world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        points[rays->owner[i] / 3].links |= rays_is_open(rays, i) << rays->owner[i] % 3;
}

/* Neighbours along any two axes share out the strata. */
static uint32_t pattern_of(const struct lattice *lattice, size_t point)
{
    uint32_t y = (uint32_t)lattice_place(lattice, point, 1);
    return pattern_place((uint32_t)lattice_place(lattice, point, 0),
                         (uint32_t)lattice_place(lattice, point, 2)) ^
           pattern_place(y << 1, y >> 1 << 1) ^ (y & 1 ? pattern_place(1, 1) : 0);
}

static void light_group(const struct lattice *lattice, const struct lattice_group *group,
                        struct sightings *sightings)
{
    struct shadows *shadows = gatherer_shadows(group->gatherer);
    shadows_begin(shadows, lattice->plan->world, (struct tally){lattice->response, group->sharp});
    direct_sharp(shadows, lattice->lamps, UINT64_MAX, group->sites, group->count, 1, 0, 1);
    shadows_flush(shadows);
    for (int half = 0; half < 2; half++) {
        struct tally tally = {lattice->response, group->halves[half]};
        shadows_begin(shadows, lattice->plan->world, tally);
        direct_sampled(shadows, lattice->lamps, group->sites, group->count, (group->rays + 1) / 2,
                       group->seeds[half]);
        shadows_flush(shadows);
        gather(group->gatherer, lattice->plan, group->sites, group->count, group->rays,
               group->seeds[half], tally, sightings);
    }
    if (lattice->amend)
        lattice->amend(lattice->context, group);
}

static void store_group(const struct sampling *work, const struct lattice_group *group,
                        const struct sightings *sightings)
{
    size_t values = response_values(work->lattice->response);
    for (size_t i = 0; i < group->count; i++) {
        size_t at = group->points[i] - work->span.first;
        work->points[at].nearness =
            sightings[i].nearness * sightings[i].width / (float)sightings[i].rays;
        for (size_t k = 0, from = i * values; k < values; k++, from++)
            work->samples[at * values + k] = (struct sample){
                group->sharp[from], {group->halves[0][from], group->halves[1][from]}};
    }
}

static void sample_group(void *context, size_t index, int thread)
{
    const struct sampling *work = context;
    const struct lattice *lattice = work->lattice;
    struct span span = span_group(work->span, FAN_MOST_SITES, index);
    struct point *points = work->points + (span.first - work->span.first);
    vec3 sums[3][FAN_MOST_SITES * RESPONSE_MOST_VALUES];
    for (int i = 0; i < 3; i++)
        memset(sums[i], 0, span.count * response_values(lattice->response) * sizeof(vec3));
    uint32_t seed = random_mix((uint32_t)work->task->settings.seed, 0x1000);
    struct lattice_group group = {
        .gatherer = gatherer_of(work->task->loaded->gatherers, thread),
        .sharp = sums[2],
        .halves = {sums[0], sums[1]},
        .rays = (lattice->rays + 1) / 2,
        .seeds = {pattern_pair_seed(seed, 0), pattern_pair_seed(seed, 1)}};
    struct site *sites = group.sites;
    for (size_t i = 0; i < span.count; i++)
        sites[i] = (struct site){.position = lattice->position(lattice->context, span.first + i),
                                 .pattern = pattern_of(lattice, span.first + i)};
    footing_find(lattice, group.gatherer, sites, span.count, points);
    if (!lattice->scattered)
        find_links(lattice, &gatherer_shadows(group.gatherer)->rays, span, sites, points);

    struct sightings sightings[FAN_MOST_SITES];
    for (size_t i = 0; i < span.count; i++) {
        if (points[i].footing == FOOTING_BURIED)
            continue;
        sightings[group.count] = (struct sightings){.width = lattice->step};
        group.points[group.count] = span.first + i;
        sites[group.count++] = sites[i];
    }
    if (group.count) {
        light_group(lattice, &group, sightings);
        store_group(work, &group, sightings);
    }
    task_advance(work->task, span.count);
}

void lattice_sample(struct task *task, const struct lattice *lattice)
{
    struct sampling work = {
        .task = task, .lattice = lattice, .span = task_span(task, lattice_size(lattice))};
    struct buffer blob = {0};
    work.points = mem_alloc(work.span.count, sizeof *work.points);
    work.samples = bundle_add(&blob, NULL, work.span.count * response_values(lattice->response),
                              sizeof *work.samples);
    pool_for(task->pool, span_groups(work.span, FAN_MOST_SITES), sample_group, &work);
    bundle_add(&blob, work.points, work.span.count, sizeof *work.points);
    free(work.points);
    task_emit(task, "points", blob);
}
