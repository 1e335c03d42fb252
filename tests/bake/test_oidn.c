/* lightmap.denoise=oidn. A build without the library can only test the refusal. */
#include "tests/bake/baked.h"
#include "worker/light/oidn.h"

#include <string.h>

#ifdef OIDN_LIBRARY

/* The floor is one chart. With a door, its two sides are also one region. */
START_TEST(no_light_gets_through_a_wall)
{
    struct level *level = level_new_floor(4);
    level_box(level, (vec3){0, 0.5f, _i ? 0.5f : 0}, (vec3){0.03f, 2, 4.1f}, 0, false);
    level_place_unbaked(level);
    level_light(level, "'type': 'point', 'intensity': 100, 'extras': {'radius': 0.2}");
    level_aim(level, (vec3){-0.6f, 0.5f, 0}, DOWN);
    struct baked *baked = bake(level, "'lightmap': {'size': 128, 'denoise': 'oidn'}");
    assert_within(read_floor(baked, -0.1f, 0), 100 * 0.5 / pow(0.5, 1.5), 0.05);
    for (int x = 0; x < 40; x++)
        for (int z = 0; z < 40; z++)
            assert_below(read_floor(baked, 0.07f + 0.02f * (float)x, 0.03f * (float)z), 0.001);
    baked_free(baked);
}
END_TEST

/* Half of the sky is hidden by a plate at a height of 0.25. */
static struct level *eaves(void)
{
    struct level *level = level_new_floor(4);
    level_quad(level, (vec3){-100, 0.25f, -100}, (vec3){100, 0, 0}, (vec3){0, 0, 200});
    level_place_unbaked(level);
    return level;
}

static double eaves_error(const char *denoiser, double *bias)
{
    struct baked *baked =
        bake(eaves(), "'sky.color': 1, 'lightmap': {'size': 128, 'samples': 8, 'denoise': '%s'}",
             denoiser);
    double squares = 0;
    *bias = 0;
    for (int i = 0; i < 2500; i++) {
        int column = i % 50, row = i / 50;
        float x = (float)column / 25 - 0.98f;
        double error =
            read_floor(baked, x, (float)row / 14 - 1.75f) / PI - (1 + x / hypotf(x, 0.25f)) / 2;
        squares += error * error / 2500;
        *bias += error / 2500;
    }
    baked_free(baked);
    return sqrt(squares);
}

START_TEST(noise_goes_and_energy_stays)
{
    double bias, raw = eaves_error("none", &bias), filtered = eaves_error("filter", &bias);
    double denoised = eaves_error("oidn", &bias);
    ck_assert_double_lt(denoised, filtered);
    assert_below(denoised, raw / 3);
    assert_below(fabs(bias), 0.003);
}
END_TEST

START_TEST(a_sharp_shadow_stays_sharp)
{
    struct level *level = eaves();
    level_sun(level, 100, DOWN);
    struct baked *baked =
        bake(level, "'sky.color': 0.1, 'lightmap': {'size': 128, 'denoise': 'oidn'}");
    assert_near(read_floor(baked, 0.05f, 0), 100.2);
    assert_below(read_floor(baked, -0.05f, 0), 0.16);
    baked_free(baked);
}
END_TEST

START_TEST(threads_change_no_byte)
{
    struct buffer scene = level_finish(eaves());
    struct task_input upload = {"upload", "scene/level.gltf", buffer_bytes(scene)};
    json_t *settings = quoted_json(
        "{'sky.color': 1, 'quality': 'draft', 'lightmap': {'size': 272, 'denoise': 'oidn'}}");
    struct run runs[2];
    struct bytes files[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = run_job(settings, &(struct run_options){1, i ? 4 : 1, &upload, 1});
        ck_assert_msg(runs[i].ok, "%s", runs[i].error.message);
        files[i] = run_artifact(&runs[i], "lightmap_0.exr");
    }
    ck_assert(files[0].size == files[1].size &&
              memcmp(files[0].data, files[1].data, files[0].size) == 0);
    run_clear(&runs[0]);
    run_clear(&runs[1]);
    json_decref(settings);
    free(scene.data);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_light_gets_through_a_wall, 0, 2);
    tcase_add_test(tests, noise_goes_and_energy_stays);
    tcase_add_test(tests, a_sharp_shadow_stays_sharp);
    tcase_add_test(tests, threads_change_no_byte);
}

#else

/* A server that was built without the library may have workers that have it. */
START_TEST(the_setting_is_taken_and_this_baker_declines_it)
{
    struct error error;
    json_t *given = quoted_json("{'lightmap.denoise': 'oidn'}");
    json_t *resolved = settings_resolve(given, &error);
    ck_assert_ptr_nonnull(resolved);
    ck_assert(!oidn_is_present());
    ck_assert_ptr_null(oidn_new(1, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "Open Image Denoise"));
    json_decref(resolved);
    json_decref(given);
}
END_TEST

void add_tests(TCase *tests)
{
    puts("skipped all but the refusal: configure found no Open Image Denoise");
    tcase_add_test(tests, the_setting_is_taken_and_this_baker_declines_it);
}

#endif
