#include "worker/bakes/probes/probes.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lattice/box.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/probes/listed.h"
#include "worker/bakes/probes/squeeze.h"
#include "worker/base/bundle.h"
#include "worker/task/plan.h"

/* At the peak of writing the file. */
#define PROBE_BYTES 300.0

enum {
    MOST_PROBES = 1 << 22,
    MOST_AUTO_TOLERANCE = 6
};

static struct lattice_box grid_of(const struct geometry *geometry, const struct settings *settings)
{
    struct lattice_box grid =
        lattice_box_of(geometry->bounds, settings->probes.density, RESPONSE_MEAN);
    grid.lattice.rays =
        lattice_rays(settings, settings->probes.samples, lattice_size(&grid.lattice));
    return grid;
}

bool probes_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings,
                 struct error *error)
{
    struct lattice_box grid = grid_of(geometry, settings);
    size_t count = lattice_size(&grid.lattice);
    if (count > MOST_PROBES)
        return error_set(error, ERROR_BAD_SETTING,
                         "probes.density %d gives %zu probes in this scene; the limit is %d",
                         settings->probes.density, count, MOST_PROBES);
    survey_need(lattice_plan(plan, "probes", "Baking probe", &grid.lattice, geometry, settings));
    json_t *stage = plan_add(plan, &(struct stage){.name = "probe-file",
                                                   .activity = "Writing the probes",
                                                   .cost = 4.0 * (double)count,
                                                   .memory = PROBE_BYTES * (double)count});
    need_scene(stage);
    survey_need(stage);
    plan_need(stage, "probes", NULL);
    return true;
}

struct sampling {
    struct lattice_box grid;
    struct listed_lamps lamps;
    struct survey survey;
    struct span span;
    struct listing *listings; /* of the span */
};

static void list_lamps(const void *context, const struct lattice_group *group)
{
    const struct sampling *work = context;
    struct listing listings[FAN_MOST_SITES];
    listed_find(&work->lamps, work->grid.lattice.plan->world, &work->survey, group, listings);
    for (size_t i = 0; i < group->count; i++)
        work->listings[group->points[i] - work->span.first] = listings[i];
}

bool probes_run(struct task *task, struct error *error)
{
    struct cache cache;
    struct gather_plan plan;
    struct sampling work;
    if (!survey_load(task, &work.survey, error) || !bounce_load(task, &cache, &plan, error))
        return false;
    plan.near_cells = 0;
    const struct geometry *geometry = &task->loaded->geometry;
    work.grid = grid_of(geometry, &task->settings);
    work.lamps = listed_choose(&task->loaded->lights, geometry->bounds);
    work.span = task_span(task, lattice_size(&work.grid.lattice));
    struct buffer blob = {0};
    work.listings = bundle_add(&blob, NULL, work.span.count, sizeof *work.listings);

    struct lamp_set unnamed;
    lamp_set_build(&unnamed, work.lamps.lamps + work.lamps.named, NULL,
                   work.lamps.count - work.lamps.named, LAMPS_SHOWN);
    struct lattice *lattice = &work.grid.lattice;
    lattice->context = &work;
    lattice->amend = list_lamps;
    lattice->plan = &plan;
    lattice->lamps = &unnamed;
    lattice_sample(task, lattice);
    task_emit(task, "listings", blob);
    lamp_set_clear(&unnamed);
    free(work.lamps.lamps);
    return true;
}

/* Fills in each probe's lamps, and the light that they give it. */
static bool read_listings(const struct task *task, struct probe *probes, float *brightness,
                          size_t count, struct error *error)
{
    size_t read = 0;
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, "probes", "listings", input));) {
        size_t more;
        const struct listing *listings =
            bundle_next(&(struct bundle_reader){.rest = input->bytes}, sizeof *listings, &more);
        for (size_t i = 0; i < more; i++, read++) {
            if (read == count || listings[i].count > LISTED_MOST)
                return task_bad_input("probes", error);
            probes[read] = (struct probe){.count = (uint8_t)listings[i].count,
                                          .sightings = listings[i].sightings};
            brightness[read] = listings[i].brightness;
        }
    }
    return read == count || task_bad_input("probes", error);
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
        probes[i] = probes[light->sources[i]];
        for (int channel = 0; channel < 3; channel++)
            probes[i].indirect[channel] = (uint8_t)minf(
                127 * survey_display(survey, v3_axis(light->values[i], channel)) + 0.5f, 255);
    }
}

static void write_file(struct task *task, const struct lattice_box *grid,
                       const struct probe *probes, const struct survey *survey)
{
    const struct settings *settings = &task->settings;
    const struct geometry *geometry = &task->loaded->geometry;
    struct listed_lamps lamps = listed_choose(&task->loaded->lights, geometry->bounds);
    struct probe_light lights[PROBE_MOST_LIGHTS];
    for (size_t i = 0; i < lamps.named; i++)
        lights[i] = listed_describe(&lamps.lamps[i], geometry, survey, settings_meter(settings));
    if (lamps.count > lamps.named)
        report_warn(&task->report,
                    "The scene has %zu lights and a .probe file can name %zu. The less important "
                    "ones are part of the probes' indirect light.",
                    lamps.count, lamps.named);
    const int *counts = grid->lattice.counts;
    struct probe_file file = {.counts = {counts[0], counts[1], counts[2]},
                              .first = geometry_in_world(geometry, grid->first),
                              .spacing = grid->spacing,
                              .lights = lights,
                              .light_count = lamps.named,
                              .probes = probes};
    float tolerance = settings->probes.tolerance;
    struct buffer bytes = squeeze_probes(
        &file, &tolerance, settings->quality == QUALITY_FINAL ? 0 : MOST_AUTO_TOLERANCE);
    task_note(task,
              json_pack("{s{so s[iii] si sf}}", "probes", "file",
                        job_emit_file(task, "scene", ".probe", bytes), "counts", counts[0],
                        counts[1], counts[2], "lights", (int)lamps.named, "tolerance", tolerance));
    free(lamps.lamps);
}

bool probes_run_file(struct task *task, struct error *error)
{
    struct survey survey;
    if (!load_scene(task, error) || !survey_load(task, &survey, error))
        return false;
    struct lattice_box grid = grid_of(&task->loaded->geometry, &task->settings);
    size_t count = lattice_size(&grid.lattice);
    struct probe *probes = mem_alloc(count, sizeof *probes);
    float *listed_light = mem_alloc(count, sizeof *listed_light);
    struct lattice_light light;
    bool ok = read_listings(task, probes, listed_light, count, error) &&
              lattice_finish(task, "probes", &grid.lattice, listed_light, &light, error);
    if (ok) {
        struct survey indirect = {
            .exposure = indirect_exposure(&task->settings, &survey, light.values, count)};
        task_note(task, json_pack("{s{sf}}", "probes", "indirect_exposure", indirect.exposure));
        finish_probes(probes, count, &light, &indirect);
        write_file(task, &grid, probes, &survey);
        lattice_light_clear(&light);
    }
    free(probes);
    free(listed_light);
    return ok;
}
