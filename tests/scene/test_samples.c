/* Third-party scenes go in, come out, go in again, and pass Khronos's validator. */
#include "tests/scene/fixture.h"
#include "tests/scene/validator.h"

#include <glob.h>

#define MAX_FILES 64

static void add_sample(struct batch *batch, const char *path)
{
    char *pattern = mem_format("%.*s/{,*/,*/*/}*.{bin,png,jpg,jpeg,webp,mtl}",
                               (int)(strrchr(path, '/') - path), path);
    glob_t beside = {0};
    glob(pattern, GLOB_BRACE, NULL, &beside);
    ck_assert_uint_lt(beside.gl_pathc, MAX_FILES);
    struct file uploads[MAX_FILES + 1] = {buffer_file(path, read_path(path))};
    for (size_t i = 0; i < beside.gl_pathc; i++)
        uploads[i + 1] = buffer_file(beside.gl_pathv[i], read_path(beside.gl_pathv[i]));

    struct scene scene = scene_try_uploads("{'lightmap.size':512}", uploads, 2);
    ck_assert_msg(scene.ok && scene_bake(&scene), "%s: %s", path, scene.job.error.message);
    ck_assert_msg(!scene.job.report.missing_files, "%s lacks a file", path);
    struct scene again = scene_round_trip(&scene);
    batch_add(batch, scene.glb, strstr(path, ".gl") ? path : NULL);
    scene_close(&again);
    scene_close(&scene);
    for (size_t i = 0; uploads[i].name; i++)
        free((void *)uploads[i].bytes.data);
    globfree(&beside);
    free(pattern);
}

START_TEST(samples_survive_a_round_trip)
{
    char *pattern = suite_scene_path("scenes/{levels/*/*.{gltf,glb},formats/*/*.{gltf,glb,fbx}}");
    glob_t found;
    ck_assert_int_eq(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    struct batch batch = batch_start();
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_sample(&batch, found.gl_pathv[i]);
    batch_finish(&batch);
    globfree(&found);
    free(pattern);
}
END_TEST

void add_tests(TCase *tests)
{
    free(suite_scene_path(""));
    validator_require();
    tcase_add_test(tests, samples_survive_a_round_trip);
}
