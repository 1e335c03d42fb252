#include "worker/bakes/probes/probes.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/effort.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lattice.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/probes/listed.h"
#include "worker/base/bundle.h"
#include "worker/task/plan.h"

/* At the peak of writing the file. */
#define PROBE_BYTES 280.0

enum {
    MOST_PROBES = 1 << 22
};

struct probe_grid {
    struct lattice lattice;
    vec3 first, spacing;
};

static vec3 probe_position(const void *context, size_t point)
{
    const struct probe_grid *grid = context;
    size_t row = point / (size_t)grid->lattice.counts[0],
           layer = row / (size_t)grid->lattice.counts[1];
    vec3 place = {(float)(point % (size_t)grid->lattice.counts[0]),
                  (float)(row % (size_t)grid->lattice.counts[1]), (float)layer};
    /* Walls are often built exactly through probes. Just beside one is on one side. */
    return v3_add(grid->first,
                  v3_mul(v3_add(place, (vec3){0.0013f, 0.0017f, 0.0011f}), grid->spacing));
}

static struct probe_grid probe_grid_of(const struct geometry *geometry,
                                       const struct settings *settings)
{
    struct probe_grid grid = {.lattice = {.response = RESPONSE_MEAN, .position = probe_position}};
    vec3 size = box_size(geometry->bounds);
    float step = v3_largest(size) / (float)settings->probes.density, first[3], spacing[3];
    for (int axis = 0; axis < 3; axis++) {
        /* A flat scene gets one layer of probes beside it, not in it. */
        float length = v3_axis(size, axis) > step / 100 ? v3_axis(size, axis) : step;
        grid.lattice.counts[axis] = maxi((int)(length / step + 0.01f), 1);
        spacing[axis] = length / (float)grid.lattice.counts[axis];
        first[axis] = v3_axis(geometry->bounds.min, axis) + spacing[axis] / 2;
    }
    grid.first = v3_from(first);
    grid.spacing = v3_from(spacing);
    grid.lattice.rays = settings->probes.samples ? (uint32_t)settings->probes.samples
                                                 : effort_of(settings)->air_rays;
    return grid;
}

bool probes_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings,
                 struct error *error)
{
    struct probe_grid grid = probe_grid_of(geometry, settings);
    size_t count = lattice_size(&grid.lattice);
    if (count > MOST_PROBES)
        return error_set(error, ERROR_BAD_SETTING,
                         "probes.density %d gives %zu probes in this scene; the limit is %d",
                         settings->probes.density, count, MOST_PROBES);
    double cost = (double)count * (grid.lattice.rays + 4);
    json_t *stage = plan_add(plan, &(struct stage){.name = "probes",
                                                   .chunks = plan_chunks(cost),
                                                   .activity = "Baking probe",
                                                   .units = count,
                                                   .cost = cost});
    survey_need(stage);
    bounce_need(stage, geometry, settings);
    stage = plan_add(plan, &(struct stage){.name = "probe-file",
                                           .activity = "Writing the probes",
                                           .cost = 2.0 * (double)count,
                                           .memory = PROBE_BYTES * (double)count});
    need_scene(stage);
    survey_need(stage);
    plan_need(stage, "probes", NULL);
    return true;
}

/* A chunk's "sightings" are, for each probe, a count and then that many struct probe_sighting. */
typedef ARRAY(uint8_t) sighting_list;

struct sighting_work {
    const struct task *task;
    const struct probe_grid *grid;
    struct listed_lamps lamps;
    struct survey survey;
    struct span span;
    sighting_list *lists; /* by group */
};

static void sight_group(void *context, size_t group, int thread)
{
    const struct sighting_work *work = context;
    const struct loaded *loaded = work->task->loaded;
    struct span probes = span_group(work->span, FAN_MOST_SITES, group);
    size_t count = probes.count, listed = work->lamps.listed;
    vec3 positions[FAN_MOST_SITES];
    for (size_t i = 0; i < count; i++)
        positions[i] = probe_position(work->grid, probes.first + i);
    uint8_t visibilities[FAN_MOST_SITES * PROBE_MOST_LIGHTS];
    listed_visibilities(&work->lamps, loaded->world, &work->survey,
                        &gatherer_shadows(gatherer_of(loaded->gatherers, thread))->rays, positions,
                        count, visibilities);
    sighting_list *list = &work->lists[group];
    for (size_t i = 0; i < count; i++) {
        size_t head = list->count;
        ARRAY_PUSH(*list, 0);
        for (size_t lamp = 0; lamp < listed && list->items[head] < PROBE_MOST_LISTED; lamp++) {
            if (!visibilities[i * listed + lamp])
                continue;
            ARRAY_PUSH(*list, (uint8_t)lamp);
            ARRAY_PUSH(*list, visibilities[i * listed + lamp]);
            list->items[head]++;
        }
    }
}

static void emit_sightings(struct task *task, struct sighting_work *work)
{
    size_t groups = span_groups(work->span, FAN_MOST_SITES);
    work->lists = mem_alloc(groups, sizeof *work->lists);
    pool_for(task->pool, groups, sight_group, work);
    sighting_list all = {0};
    for (size_t group = 0; group < groups; group++) {
        for (size_t i = 0; i < work->lists[group].count; i++)
            ARRAY_PUSH(all, work->lists[group].items[i]);
        free(work->lists[group].items);
    }
    free(work->lists);
    task_emit(task, "sightings", (struct buffer){all.items, all.count});
}

bool probes_run(struct task *task, struct error *error)
{
    struct cache cache;
    struct gather_plan plan;
    struct sighting_work work = {.task = task};
    if (!survey_load(task, &work.survey, error) || !bounce_load(task, &cache, &plan, error))
        return false;
    plan.near_cells = 0;
    struct probe_grid grid = probe_grid_of(&task->loaded->geometry, &task->settings);
    work.grid = &grid;
    work.lamps = listed_choose(&task->loaded->lights);
    work.span = task_span(task, lattice_size(&grid.lattice));
    emit_sightings(task, &work);

    struct lamp_set unlisted;
    lamp_set_build(&unlisted, work.lamps.lamps + work.lamps.listed, NULL,
                   work.lamps.count - work.lamps.listed, LAMPS_SHOWN);
    grid.lattice.context = &grid;
    grid.lattice.plan = &plan;
    grid.lattice.lamps = &unlisted;
    lattice_sample(task, &grid.lattice);
    lamp_set_clear(&unlisted);
    free(work.lamps.lamps);
    return true;
}

static bool read_sightings(const struct task *task, struct probe *probes, size_t count)
{
    size_t read = 0;
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, "probes", "sightings", input));) {
        const uint8_t *data = input->bytes.data;
        for (size_t at = 0; at < input->bytes.size; read++) {
            size_t size = 1 + data[at] * sizeof(struct probe_sighting);
            if (read == count || size > input->bytes.size - at)
                return false;
            probes[read] =
                (struct probe){.count = data[at], .sightings = (const void *)(data + at + 1)};
            at += size;
        }
    }
    return read == count;
}

/* With an uploaded lightmap and no exposure, LLightmap's: the brightest channel becomes 255. */
static float indirect_exposure(const struct settings *settings, const struct survey *survey,
                               const vec3 *light, size_t count)
{
    if (!settings->uploaded_pages || !isnan(settings->exposure))
        return survey->exposure;
    float brightest = 0;
    for (size_t i = 0; i < count; i++)
        brightest = maxf(brightest, v3_largest(light[i]));
    return brightest > 0 ? minf(powf(255 / 127.0f, DISPLAY_GAMMA) / brightest, FLT_MAX) : 1;
}

static void finish_probes(struct probe *probes, size_t count, const struct lattice_light *light,
                          const struct survey *survey)
{
    for (size_t i = 0; i < count; i++) {
        /* A probe that sees a lamp is not buried, whatever its gather rays met. */
        if (!probes[i].count)
            probes[i] = probes[light->sources[i]];
        for (int channel = 0; channel < 3; channel++)
            probes[i].indirect[channel] = (uint8_t)minf(
                127 * survey_display(survey, v3_axis(light->values[i], channel)) + 0.5f, 255);
    }
}

static void write_file(struct task *task, const struct probe_grid *grid, const struct probe *probes,
                       const struct survey *survey)
{
    const struct geometry *geometry = &task->loaded->geometry;
    struct listed_lamps lamps = listed_choose(&task->loaded->lights);
    struct probe_light lights[PROBE_MOST_LIGHTS];
    for (size_t i = 0; i < lamps.listed; i++)
        lights[i] = listed_describe(&lamps.lamps[i], geometry, survey);
    if (lamps.count > lamps.listed)
        report_warn(&task->report,
                    "The scene has %zu lights and a .probe file can name %zu. The weaker ones are "
                    "part of the probes' indirect light.",
                    lamps.count, lamps.listed);
    const int *counts = grid->lattice.counts;
    struct probe_file file = {.counts = {counts[0], counts[1], counts[2]},
                              .first = geometry_in_world(geometry, grid->first),
                              .spacing = grid->spacing,
                              .lights = lights,
                              .light_count = lamps.listed,
                              .probes = probes};
    task_note(task,
              json_pack("{s{so s[iii] si}}", "probes", "file",
                        job_emit_file(task, "scene", ".probe", probe_file_write(&file)), "counts",
                        counts[0], counts[1], counts[2], "lights", (int)lamps.listed));
    free(lamps.lamps);
}

bool probes_run_file(struct task *task, struct error *error)
{
    struct survey survey;
    struct lattice_light light;
    if (!load_scene(task, error) || !survey_load(task, &survey, error))
        return false;
    struct probe_grid grid = probe_grid_of(&task->loaded->geometry, &task->settings);
    if (!lattice_finish(task, "probes", &grid.lattice, &light, error))
        return false;
    size_t count = lattice_size(&grid.lattice);
    struct probe *probes = mem_alloc(count, sizeof *probes);
    bool ok = read_sightings(task, probes, count);
    if (ok) {
        struct survey indirect = {
            .exposure = indirect_exposure(&task->settings, &survey, light.values, count)};
        task_note(task, json_pack("{s{sf}}", "probes", "indirect_exposure", indirect.exposure));
        finish_probes(probes, count, &light, &indirect);
        write_file(task, &grid, probes, &survey);
    }
    free(probes);
    free(light.values);
    free(light.sources);
    return ok || task_bad_input("probes", error);
}
