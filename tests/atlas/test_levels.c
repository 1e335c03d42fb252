/* Real levels. Prints the figures that docs/atlas.md lists. */
#include "tests/atlas/audit.h"
#include "tests/input/job.h"
#include "worker/gltf/import.h"

#include <glob.h>
#include <time.h>

#define ANEW "{'size': 1024, 'unwrap': 'always'}"

static const struct level {
    const char *scene;
    const char *more; /* a pattern for its other files, or NULL */
    const char *settings;
    double least_density; /* of the mesh with the most triangles */
    const char *warning;  /* the only one expected, or NULL */
    bool is_kept;
} LEVELS[] = {
    {"bench/zdm2.glb", .settings = ANEW, .least_density = 4.5},
    {"bench/pandora.glb", .settings = ANEW, .least_density = 6.7},
    {"bench/zdm2.glb", .settings = "{'size': 1024}", .least_density = 3.7, .is_kept = true},
    {"bench/pandora.glb", .settings = "{'size': 1024}", .least_density = 5.6, .is_kept = true},
    {"scenes/levels/living_room/living_room.glb", .settings = "{}", .least_density = 65},
    {"scenes/levels/zdm2/zdm2.glb", .settings = "{}", .least_density = 10},
    {"scenes/levels/four_rooms/four_rooms.glb", .settings = "{}", .least_density = 28},
    {"scenes/levels/dream_apartment/dream_apartment.glb", .settings = "{}", .least_density = 70},
    {"scenes/levels/house_uv2/house.glb", .settings = "{}", .least_density = 1200,
     .warning = "overlapping"},
    {"scenes/levels/truck_town/truck_town.gltf", "scenes/levels/truck_town/*/{*,*/*}.*", "{}", 8,
     .warning = "\"OuterGroundMesh\""},
};

static void import(const struct level *level, struct imported *imported)
{
    glob_t paths;
    for (int more = 0; more < (level->more ? 2 : 1); more++) {
        char *pattern = suite_scene_path(more ? level->more : level->scene);
        ck_assert_int_eq(glob(pattern, GLOB_BRACE | (more ? GLOB_APPEND : 0), NULL, &paths), 0);
        free(pattern);
    }
    struct file *uploads = mem_alloc(paths.gl_pathc + 1, sizeof *uploads);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *name = strrchr(paths.gl_pathv[0], '/') + 1;
        uploads[i] = buffer_file(paths.gl_pathv[i] + (name - paths.gl_pathv[0]),
                                 read_path(paths.gl_pathv[i]));
    }
    struct job job = job_open("{}", uploads);
    struct pool *pool = pool_new(1);
    ck_assert_msg(job.files && scene_import(job.files, &job.settings, pool, imported, &job.report,
                                            &job.error),
                  "%s", job.error.message);
    pool_free(pool);
    job_close(&job);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        free((void *)uploads[i].bytes.data);
    free(uploads);
    globfree(&paths);
}

START_TEST(a_level_gets_a_sound_and_dense_atlas)
{
    const struct level *level = &LEVELS[_i];
    struct imported imported;
    struct geometry geometry;
    struct error error;
    import(level, &imported);
    ck_assert(geometry_view(buffer_bytes(imported.geometry), &geometry, &error));
    clock_t start = clock();
    struct outcome outcome = outcome_new(&geometry, level->settings, 1);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    audit(&geometry, &outcome);

    const struct atlas *atlas = &outcome.atlas;
    size_t largest = 0;
    for (size_t i = 0; i < geometry.instance_count; i++)
        if (geometry.instances[i].triangle_count > geometry.instances[largest].triangle_count)
            largest = i;
    double density = instance_density(&geometry, atlas, largest);
    printf("%s %s: %zu triangles, %zu charts, %.2f texels/m, %.0f ms of CPU\n", level->scene,
           level->settings, geometry.triangle_count, atlas->chart_count, density, 1000 * seconds);
    ck_assert_uint_eq(atlas->page_count, 1);
    ck_assert_double_ge(density, level->least_density);
    ck_assert(!level->is_kept || atlas->placements[0].kind == PLACEMENT_KEPT);
    ck_assert_uint_eq(json_array_size(outcome.report.warnings), level->warning != NULL);
    ck_assert(!level->warning || outcome_warns(&outcome, level->warning));
    outcome_free(&outcome);
    imported_free(&imported);
}

void add_tests(TCase *tests)
{
    free(suite_scene_path(""));
    tcase_add_loop_test(tests, a_level_gets_a_sound_and_dense_atlas, 0, COUNT_OF(LEVELS));
}
