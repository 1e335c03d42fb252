#include "worker/bakes/lattice.h"

#include "worker/bakes/loaded.h"
#include "worker/base/bundle.h"
#include "worker/light/filter.h"

/* A point's state. Bits 0 to 2 say that it sees the next point along that axis. */
enum {
    POINT_BURIED = 1 << 3
};

enum {
    FILTER_LEVELS = 3
};

/* One value of one point, as chunks store it. */
struct sample {
    vec3 sharp, halves[2];
};

struct sampling {
    struct task *task;
    const struct lattice *lattice;
    struct span span;
    uint8_t *states;
    struct sample *samples;
};

static size_t stride_of(const struct lattice *lattice, int axis)
{
    return axis == 0 ? 1
                     : (size_t)lattice->counts[0] * (size_t)(axis == 1 ? 1 : lattice->counts[1]);
}

static int place_along(const struct lattice *lattice, size_t point, int axis)
{
    return (int)(point / stride_of(lattice, axis) % (size_t)lattice->counts[axis]);
}

static void find_links(const struct lattice *lattice, struct rays *rays, struct span span,
                       const struct site *sites, uint8_t *states)
{
    rays->count = 0;
    for (int axis = 0; axis < 3; axis++)
        for (uint32_t i = 0; i < span.count; i++)
            if (place_along(lattice, span.first + i, axis) + 1 < lattice->counts[axis])
                rays_push_segment(
                    rays, sites[i].position,
                    lattice->position(lattice->context, span.first + i + stride_of(lattice, axis)),
                    i * 3 + (uint32_t)axis);
    trace_shadow(lattice->plan->world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        states[rays->owner[i] / 3] |= rays_is_open(rays, i) << rays->owner[i] % 3;
}

/* Neighbours along any two axes share out the strata. */
static uint32_t pattern_of(const struct lattice *lattice, size_t point)
{
    uint32_t y = (uint32_t)place_along(lattice, point, 1);
    return pattern_place((uint32_t)place_along(lattice, point, 0),
                         (uint32_t)place_along(lattice, point, 2)) ^
           pattern_place(y << 1, y >> 1 << 1) ^ (y & 1 ? pattern_place(1, 1) : 0);
}

static void sample_group(void *context, size_t group, int thread)
{
    const struct sampling *work = context;
    const struct lattice *lattice = work->lattice;
    struct span span = span_group(work->span, FAN_MOST_SITES, group);
    size_t skipped = span.first - work->span.first;
    struct site sites[FAN_MOST_SITES];
    for (size_t i = 0; i < span.count; i++)
        sites[i] = (struct site){.position = lattice->position(lattice->context, span.first + i),
                                 .pattern = pattern_of(lattice, span.first + i)};
    struct gatherer *gatherer = gatherer_of(work->task->loaded->gatherers, thread);
    struct shadows *shadows = gatherer_shadows(gatherer);
    find_links(lattice, &shadows->rays, span, sites, work->states + skipped);

    vec3 sums[3][FAN_MOST_SITES * RESPONSE_MOST_VALUES] = {0};
    struct sightings sightings[FAN_MOST_SITES] = {0};
    uint64_t lamps_seen[FAN_MOST_SITES] = {0};
    shadows_begin(shadows, lattice->plan->world, (struct tally){lattice->response, sums[2]});
    shadows->reached = lamps_seen;
    direct_sharp(shadows, lattice->lamps, UINT64_MAX, sites, span.count, 1, 0, 1);
    shadows_flush(shadows);
    for (uint32_t half = 0; half < 2; half++) {
        struct tally tally = {lattice->response, sums[half]};
        uint32_t rays = (lattice->rays + 1) / 2;
        uint32_t seed =
            pattern_pair_seed(random_mix((uint32_t)work->task->settings.seed, 0x1000), half);
        shadows_begin(shadows, lattice->plan->world, tally);
        direct_sampled(shadows, lattice->lamps, sites, span.count, (rays + 1) / 2, seed);
        shadows_flush(shadows);
        gather(gatherer, lattice->plan, sites, span.count, rays, seed, tally, sightings);
    }

    size_t values = response_values(lattice->response);
    for (size_t i = 0; i < span.count * values; i++)
        work->samples[skipped * values + i] = (struct sample){sums[2][i], {sums[0][i], sums[1][i]}};
    for (size_t i = 0; i < span.count; i++)
        if (!lamps_seen[i] && sightings_mean_buried(&sightings[i]))
            work->states[skipped + i] |= POINT_BURIED;
    task_advance(work->task, span.count);
}

void lattice_sample(struct task *task, const struct lattice *lattice)
{
    struct sampling work = {
        .task = task, .lattice = lattice, .span = task_span(task, lattice_size(lattice))};
    struct buffer blob = {0};
    work.states = mem_alloc(work.span.count, 1);
    work.samples = bundle_add(&blob, NULL, work.span.count * response_values(lattice->response),
                              sizeof *work.samples);
    pool_for(task->pool, span_groups(work.span, FAN_MOST_SITES), sample_group, &work);
    bundle_add(&blob, work.states, work.span.count, 1);
    free(work.states);
    task_emit(task, "points", blob);
}

struct finishing {
    const struct lattice *lattice;
    size_t count, values;
    uint8_t *states;
    const struct sample **samples; /* each point's first */
    struct filter_input input;
    vec3 *light;
};

static bool join_chunks(const struct task *task, const char *stage, struct finishing *work)
{
    size_t joined = 0;
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, stage, "points", input));) {
        struct bundle_reader reader = {.rest = input->bytes};
        size_t count;
        const struct sample *samples = bundle_next(&reader, sizeof *samples, &count);
        count /= work->values;
        const uint8_t *states = bundle_exactly(&reader, 1, count);
        if (reader.broken || count > work->count - joined)
            return false;
        for (size_t i = 0; i < count; i++, joined++) {
            work->states[joined] = states[i];
            work->samples[joined] = &samples[i * work->values];
        }
    }
    return joined == work->count;
}

static struct link *links_along(const struct finishing *work, int axis)
{
    struct link *links = mem_alloc(work->count, sizeof *links);
    uint32_t stride = (uint32_t)stride_of(work->lattice, axis);
    for (uint32_t i = 0; i < work->count; i++) {
        bool back = i >= stride && work->states[i - stride] >> axis & 1;
        bool forth = i + stride < work->count && work->states[i] >> axis & 1;
        links[i] = (struct link){back ? i - stride : i, forth ? i + stride : i};
    }
    return links;
}

static void filter_value(void *context, size_t value, int thread)
{
    (void)thread;
    const struct finishing *work = context;
    struct estimates *estimates = mem_alloc(work->count, sizeof *estimates);
    vec3 *result = mem_alloc(work->count, sizeof *result);
    for (size_t i = 0; i < work->count; i++) {
        estimates[i].first = work->samples[i][value].halves[0];
        estimates[i].second = work->samples[i][value].halves[1];
    }
    struct filter_input input = work->input;
    input.values = estimates;
    filter_run(&input, result, NULL);
    for (size_t i = 0; i < work->count; i++)
        work->light[i * work->values + value] =
            v3_add(v3_max(result[i], v3_splat(0)), work->samples[i][value].sharp);
    free(estimates);
    free(result);
}

/* A buried point may lie in a wall between two rooms. Taking the darkest neighbour never leaks. */
static size_t darkest_open_neighbour(const struct finishing *work, size_t point)
{
    const struct lattice *lattice = work->lattice;
    int places[3] = {place_along(lattice, point, 0), place_along(lattice, point, 1),
                     place_along(lattice, point, 2)};
    size_t chosen = point;
    float darkest = INFINITY;
    for (int around = 0; around < 27; around++) {
        size_t near = 0;
        for (int axis = 0, digits = around; axis < 3; axis++, digits /= 3)
            near += (size_t)clampi(places[axis] + digits % 3 - 1, 0, lattice->counts[axis] - 1) *
                    stride_of(lattice, axis);
        if (work->states[near] & POINT_BURIED)
            continue;
        float brightness = 0;
        for (size_t value = 0; value < work->values; value++)
            brightness += v3_mean(work->light[near * work->values + value]);
        if (brightness < darkest) {
            darkest = brightness;
            chosen = near;
        }
    }
    return chosen;
}

static void filter_all(struct task *task, struct finishing *work)
{
    work->input = (struct filter_input){.count = work->count, .levels = FILTER_LEVELS};
    for (int axis = 0; axis < 3; axis++)
        if (work->lattice->counts[axis] > 1 || axis == 0)
            work->input.links[work->input.axes++] = links_along(work, axis);
    pool_for(task->pool, work->values, filter_value, work);
    for (int axis = 0; axis < work->input.axes; axis++)
        free((void *)work->input.links[axis]);
}

bool lattice_finish(struct task *task, const char *stage, const struct lattice *lattice,
                    struct lattice_light *light, struct error *error)
{
    size_t count = lattice_size(lattice), values = response_values(lattice->response);
    struct finishing work = {.lattice = lattice,
                             .count = count,
                             .values = values,
                             .states = mem_alloc(count, 1),
                             .samples = mem_alloc(count, sizeof *work.samples)};
    bool ok = join_chunks(task, stage, &work);
    if (ok) {
        *light = (struct lattice_light){mem_alloc(count * values, sizeof(vec3)),
                                        mem_alloc(count, sizeof(uint32_t))};
        work.light = light->values;
        filter_all(task, &work);
        for (size_t i = 0; i < count; i++) {
            size_t source = work.states[i] & POINT_BURIED ? darkest_open_neighbour(&work, i) : i;
            light->sources[i] = (uint32_t)source;
            memmove(&work.light[i * values], &work.light[source * values], values * sizeof(vec3));
        }
    }
    free(work.states);
    free(work.samples);
    return ok || task_bad_input(stage, error);
}
