#include "worker/bakes/volume/volume.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/effort.h"
#include "worker/bakes/job.h"
#include "worker/bakes/lattice/box.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/volume/dering.h"
#include "worker/formats/json_vector.h"
#include "worker/formats/ktx2.h"
#include "worker/task/plan.h"

/* At the peak of writing the files. */
#define PROBE_BYTES 1300.0

enum {
    MOST_PROBES = 1 << 20,
    AUTO_PROBES = 32768,
    WEB_PROBES = 8192, /* under a megabyte of coefficients */
    MOST_AUTO_DENSITY = 128,
    POINT_RAY_FACTOR = 32, /* a lone probe has no neighbours to share rays with */
    GROUP = 1024,
    VALUES = CUBE_SIDES + HARMONICS
};

static vec3 in_scene(const struct geometry *geometry, double x, double y, double z)
{
    return (vec3){(float)(x - geometry->origin[0]), (float)(y - geometry->origin[1]),
                  (float)(z - geometry->origin[2])};
}

static struct box bounds_of(const struct geometry *geometry, const struct settings *settings)
{
    const float *min = settings->volume.min, *max = settings->volume.max;
    return (struct box){
        isnan(min[0]) ? geometry->bounds.min : in_scene(geometry, min[0], min[1], min[2]),
        isnan(max[0]) ? geometry->bounds.max : in_scene(geometry, max[0], max[1], max[2])};
}

static struct lattice_box grid_of(const struct geometry *geometry, const struct settings *settings)
{
    struct box bounds = bounds_of(geometry, settings);
    int density = settings->volume.density ? settings->volume.density : MOST_AUTO_DENSITY;
    struct lattice_box grid = lattice_box_of(bounds, density, RESPONSE_PROBE);
    size_t most = settings->target == TARGET_THREEJS ? WEB_PROBES : AUTO_PROBES;
    while (!settings->volume.density && lattice_size(&grid.lattice) > most)
        grid = lattice_box_of(bounds, --density, RESPONSE_PROBE);
    grid.lattice.rays =
        lattice_rays(settings, settings->volume.samples, lattice_size(&grid.lattice));
    return grid;
}

static vec3 point_position(const void *context, size_t point)
{
    const struct task *task = context;
    const json_t *at = json_array_get(task->settings.volume.points, point);
    return in_scene(&task->loaded->geometry, json_number_value(json_array_get(at, 0)),
                    json_number_value(json_array_get(at, 1)),
                    json_number_value(json_array_get(at, 2)));
}

static struct lattice points_of(const struct geometry *geometry, const struct settings *settings)
{
    int samples = settings->volume.samples;
    return (struct lattice){.counts = {(int)json_array_size(settings->volume.points), 1, 1},
                            .response = RESPONSE_PROBE,
                            .scattered = true,
                            .position = point_position,
                            .rays = samples ? (uint32_t)samples
                                            : POINT_RAY_FACTOR * effort_of(settings)->air_rays,
                            .step = v3_length(box_size(geometry->bounds))};
}

static void plan_stages(json_t *plan, const char *name, const char *writer,
                        const struct lattice *lattice, const struct geometry *geometry,
                        const struct settings *settings)
{
    lattice_plan(plan, name, "Baking probe", lattice, geometry, settings);
    json_t *stage =
        plan_add(plan, &(struct stage){.name = writer,
                                       .activity = "Writing the volume",
                                       .cost = 30.0 * (double)lattice_size(lattice),
                                       .memory = PROBE_BYTES * (double)lattice_size(lattice)});
    plan_need(stage, "import", "geometry");
    plan_need(stage, name, "points");
}

bool volume_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings,
                 struct error *error)
{
    struct lattice points = points_of(geometry, settings);
    if (lattice_size(&points))
        plan_stages(plan, "points", "points-file", &points, geometry, settings);
    if (!settings->volume.grid)
        return lattice_size(&points) ||
               error_set(error, ERROR_BAD_SETTING,
                         "volume.grid is false and volume.points is empty");
    vec3 size = box_size(bounds_of(geometry, settings));
    if (size.x < 0 || size.y < 0 || size.z < 0 || !(v3_largest(size) > 1e-9f))
        return error_set(
            error, ERROR_BAD_SETTING,
            "volume.max must lie beyond volume.min, but the volume's size is %g, %g, %g", size.x,
            size.y, size.z);
    struct lattice_box grid = grid_of(geometry, settings);
    if (lattice_size(&grid.lattice) > MOST_PROBES)
        return error_set(error, ERROR_BAD_SETTING,
                         "volume.density %d gives %zu probes in these bounds; the limit is %d",
                         settings->volume.density, lattice_size(&grid.lattice), MOST_PROBES);
    plan_stages(plan, "volume", "volume-file", &grid.lattice, geometry, settings);
    return true;
}

static bool sample(struct task *task, struct lattice lattice, const void *context,
                   struct error *error)
{
    struct cache cache;
    struct gather_plan plan;
    if (!bounce_load(task, &cache, &plan, error))
        return false;
    plan.near_cells = 0;
    const struct lamp_set none = {0};
    lattice.context = context;
    lattice.plan = &plan;
    lattice.lamps = task->settings.volume.direct ? &plan.world->lamps[LAMPS_SHOWN] : &none;
    lattice_sample(task, &lattice);
    return true;
}

bool volume_run(struct task *task, struct error *error)
{
    if (!load_geometry(task, error))
        return false;
    struct lattice_box grid = grid_of(&task->loaded->geometry, &task->settings);
    grid.lattice.shuns_lamps = lattice_size(&grid.lattice) > 1;
    return sample(task, grid.lattice, &grid, error);
}

bool volume_run_points(struct task *task, struct error *error)
{
    return load_geometry(task, error) &&
           sample(task, points_of(&task->loaded->geometry, &task->settings), task, error);
}

struct deringing {
    vec3 *values;
    struct span all;
};

static void dering_group(void *context, size_t group, int thread)
{
    (void)thread;
    const struct deringing *work = context;
    struct span span = span_group(work->all, GROUP, group);
    for (size_t i = span.first; i < span.first + span.count; i++)
        dering(&work->values[i * VALUES + CUBE_SIDES]);
}

static bool finish(struct task *task, const char *stage, const struct lattice *lattice,
                   struct lattice_light *light, struct error *error)
{
    if (!lattice_finish(task, stage, lattice, NULL, light, error))
        return false;
    struct deringing work = {light->values, {0, lattice_size(lattice)}};
    if (task->settings.volume.dering)
        pool_for(task->pool, span_groups(work.all, GROUP), dering_group, &work);
    return true;
}

static struct buffer harmonics_file(const struct lattice_light *light, size_t count)
{
    size_t each = HARMONICS * sizeof(vec3);
    struct buffer file = {mem_resize(NULL, count, each), count * each};
    for (size_t i = 0; i < count; i++)
        memcpy(file.data + i * each, &light->values[i * VALUES + CUBE_SIDES], each);
    return file;
}

/* Bevy's layout: an axis's two sides lie above each other, and the axes behind each other. */
static struct buffer cubes_file(const struct lattice_light *light, const struct lattice *lattice)
{
    size_t count = lattice_size(lattice), slice = lattice_stride(lattice, 2);
    uint32_t *texels = mem_resize(NULL, count, CUBE_SIDES * sizeof *texels);
    for (size_t i = 0; i < count; i++)
        for (size_t side = 0; side < CUBE_SIDES; side++)
            texels[side / 2 * 2 * count + (i / slice * 2 + side % 2) * slice + i % slice] =
                rgb9e5_pack(light->values[i * VALUES + side]);
    struct buffer file = ktx2_write(&(struct ktx2_image){.texels = texels,
                                                         .width = (size_t)lattice->counts[0],
                                                         .height = 2 * (size_t)lattice->counts[1],
                                                         .depth = 3 * (size_t)lattice->counts[2]});
    free(texels);
    return file;
}

static void note_grid(struct task *task, const struct lattice_box *grid, size_t invalid)
{
    const struct geometry *geometry = &task->loaded->geometry;
    const int *counts = grid->lattice.counts;
    vec3 min = v3_madd(grid->first, grid->spacing, -0.5f);
    vec3 size = v3_mul(grid->spacing, (vec3){(float)counts[0], (float)counts[1], (float)counts[2]});
    task_note(task,
              json_pack("{s{s[iii] so so so so sb sI}}", "volume", "counts", counts[0], counts[1],
                        counts[2], "min", json_of_vec3(geometry_in_world(geometry, min)), "max",
                        json_of_vec3(geometry_in_world(geometry, v3_add(min, size))), "first",
                        json_of_vec3(geometry_in_world(geometry, grid->first)), "spacing",
                        json_of_vec3(grid->spacing), "direct", task->settings.volume.direct,
                        "invalid_probes", (json_int_t)invalid));
}

bool volume_run_file(struct task *task, struct error *error)
{
    if (!load_geometry(task, error))
        return false;
    struct lattice_box grid = grid_of(&task->loaded->geometry, &task->settings);
    struct lattice_light light;
    if (!finish(task, "volume", &grid.lattice, &light, error))
        return false;
    size_t count = lattice_size(&grid.lattice), invalid = 0;
    struct buffer valid = {mem_alloc(count, 1), count};
    for (size_t i = 0; i < count; i++) {
        valid.data[i] = light.valid[i] ? UINT8_MAX : 0;
        invalid += !light.valid[i];
    }
    note_grid(task, &grid, invalid);
    json_t *sh = job_emit_part(task, "volume_sh", ".bin", harmonics_file(&light, count));
    json_t *cubes = job_emit_part(task, "volume", ".ktx2", cubes_file(&light, &grid.lattice));
    task_note(task, json_pack("{s{so so so}}", "volume", "sh", sh, "cubes", cubes, "valid",
                              job_emit_part(task, "volume_valid", ".bin", valid)));
    lattice_light_clear(&light);
    return true;
}

bool volume_run_points_file(struct task *task, struct error *error)
{
    if (!load_geometry(task, error))
        return false;
    struct lattice lattice = points_of(&task->loaded->geometry, &task->settings);
    struct lattice_light light;
    if (!finish(task, "points", &lattice, &light, error))
        return false;
    json_t *probes = json_array(), *file = json_pack("{so}", "probes", probes);
    size_t invalid = 0;
    for (size_t i = 0; i < lattice_size(&lattice); i++) {
        const float *values = (const float *)&light.values[i * VALUES];
        json_array_append_new(
            probes,
            json_pack("{so sb so so}", "position",
                      json_deep_copy(json_array_get(task->settings.volume.points, i)), "valid",
                      light.valid[i], "sh", json_of_floats(values + 3 * CUBE_SIDES, 3 * HARMONICS),
                      "cube", json_of_floats(values, 3 * CUBE_SIDES)));
        invalid += !light.valid[i];
    }
    if (invalid)
        report_warn(&task->report,
                    "%zu of volume.points lie inside solids. They are marked as not valid, and lit "
                    "from just outside where that is open.",
                    invalid);
    task_note(task, json_pack("{s{so}}", "volume", "points",
                              job_emit_part(task, "points", ".json", task_json_text(file))));
    json_decref(file);
    lattice_light_clear(&light);
    return true;
}
