#include "worker/bakes/lattice/point.h"
#include "worker/base/bundle.h"
#include "worker/light/filter.h"

enum {
    FILTER_LEVELS = 3
};

/* Under an open sky nothing is near, yet the filter takes 0 to mean unknown. */
#define LEAST_NEARNESS 0.02f

struct finishing {
    const struct lattice *lattice;
    size_t count, values;
    struct point *points;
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
        const struct point *points = bundle_exactly(&reader, sizeof *points, count);
        if (reader.broken || count > work->count - joined)
            return false;
        for (size_t i = 0; i < count; i++, joined++) {
            work->points[joined] = points[i];
            work->samples[joined] = &samples[i * work->values];
        }
    }
    return joined == work->count;
}

static struct link *links_along(const struct finishing *work, int axis)
{
    struct link *links = mem_alloc(work->count, sizeof *links);
    uint32_t stride = (uint32_t)lattice_stride(work->lattice, axis);
    for (uint32_t i = 0; i < work->count; i++) {
        bool back = i >= stride && points_are_linked(&work->points[i - stride], stride, axis);
        bool forth = i + stride < work->count && points_are_linked(&work->points[i], stride, axis);
        links[i] = (struct link){back ? i - stride : i, forth ? i + stride : i};
    }
    return links;
}

static void filter_value(void *context, size_t value, int thread)
{
    (void)thread;
    const struct finishing *work = context;
    struct estimates *estimates = mem_resize(NULL, work->count, sizeof *estimates);
    vec3 *result = mem_resize(NULL, work->count, sizeof *result);
    for (size_t i = 0; i < work->count; i++)
        estimates[i] = (struct estimates){.first = work->samples[i][value].halves[0],
                                          .nearness = LEAST_NEARNESS + work->points[i].nearness,
                                          .second = work->samples[i][value].halves[1]};
    struct filter_input input = work->input;
    input.values = estimates;
    filter_run(&input, result, NULL);
    /* Harmonics past the first have either sign. */
    vec3 least = v3_splat(value > CUBE_SIDES ? -INFINITY : 0);
    for (size_t i = 0; i < work->count; i++)
        work->light[i * work->values + value] =
            v3_add(v3_max(result[i], least), work->samples[i][value].sharp);
    free(estimates);
    free(result);
}

/* Overlapping solids leave pockets that pass for open air. A point in one sees no neighbour. */
static void find_pockets(const struct finishing *work)
{
    for (size_t i = 0; i < work->count; i++) {
        bool alone = work->count > 1 && work->points[i].footing == FOOTING_OPEN &&
                     work->points[i].sees_backs;
        for (int axis = 0; alone && axis < work->input.axes; axis++)
            alone = work->input.links[axis][i].back == i && work->input.links[axis][i].forth == i;
        if (alone)
            work->points[i].footing = FOOTING_MOVED;
    }
}

static void filter_all(struct task *task, struct finishing *work)
{
    work->input = (struct filter_input){.count = work->count,
                                        .levels = work->lattice->scattered ? 0 : FILTER_LEVELS};
    for (int axis = 0; axis < 3; axis++)
        if (work->lattice->counts[axis] > 1 || axis == 0)
            work->input.links[work->input.axes++] = links_along(work, axis);
    if (!work->lattice->scattered)
        find_pockets(work);
    pool_for(task->pool, work->values, filter_value, work);
    for (int axis = 0; axis < work->input.axes; axis++)
        free((void *)work->input.links[axis]);
}

bool lattice_finish(struct task *task, const char *stage, const struct lattice *lattice,
                    const float *unseen, struct lattice_light *light, struct error *error)
{
    size_t count = lattice_size(lattice), values = response_values(lattice->response);
    struct finishing work = {.lattice = lattice,
                             .count = count,
                             .values = values,
                             .points = mem_alloc(count, sizeof *work.points),
                             .samples = mem_alloc(count, sizeof *work.samples)};
    bool ok = join_chunks(task, stage, &work);
    if (ok) {
        *light = (struct lattice_light){mem_alloc(count * values, sizeof(vec3)),
                                        mem_alloc(count, sizeof(uint32_t)),
                                        mem_alloc(count, sizeof(bool))};
        work.light = light->values;
        filter_all(task, &work);
        fill_points(lattice, work.points, unseen, task->pool, light);
    }
    free(work.points);
    free(work.samples);
    return ok || task_bad_input(stage, error);
}

void lattice_light_clear(struct lattice_light *light)
{
    free(light->values);
    free(light->sources);
    free(light->valid);
}
