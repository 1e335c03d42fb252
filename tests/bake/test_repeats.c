/* Equal jobs give equal bytes. */
#include "tests/bake/baked.h"

#include <string.h>

static struct buffer furnished_furnace(float emission)
{
    struct level *level = level_new();
    level_material_json(level,
                        quoted_json("{'emissiveFactor': [%g, 0.5, 0.5], 'pbrMetallicRoughness': "
                                    "{'baseColorFactor': [0.5, 0.5, 0.5, 1]}}",
                                    emission));
    level_box(level, ORIGIN, v3_splat(4), 0, true);
    level_place(level);
    level_material(level, 0.7f, "");
    level_sphere(level, (vec3){0.5f, -1, 0}, 0.8f, 48, 24);
    level_box(level, (vec3){-1, -1.5f, 1}, v3_splat(1), 0.4f, false);
    level_place(level);
    level_lamp(level, 3, (vec3){0, 1.5f, 0});
    return level_finish(level);
}

static struct run run_on(float emission, const char *more, int workers, int threads)
{
    struct buffer scene = furnished_furnace(emission);
    json_t *settings =
        quoted_json("{'outputs': 'lightmap,ao,probes,lightgrid,volume,shadowmap,shadowmask', "
                    "'quality': 'draft', 'lightmap.size': 320, "
                    "'volume': {'density': 6, 'points': [[0, 0, 1]]}, 'shadowmap.size': 16, "
                    "'probes.density': 12, 'lightgrid': {'width': 32, 'height': 32}%s}",
                    more);
    struct task_input upload = {"upload", "scene/level.gltf", buffer_bytes(scene)};
    struct run run = run_job(settings, &(struct run_options){workers, threads, &upload, 1});
    ck_assert_msg(run.ok, "%s", run.error.message);
    json_decref(settings);
    free(scene.data);
    return run;
}

static bool same(const struct run *a, const struct run *b, const char *name)
{
    struct bytes first = run_artifact(a, name), second = run_artifact(b, name);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

START_TEST(threads_and_workers_change_no_byte)
{
    struct run calm = run_on(1, "", 1, 1);
    ck_assert_uint_eq(calm.artifacts.count, 24);
    for (int i = 0; i < 3; i++) {
        struct run other = run_on(1, "", i == 2 ? 2 : 1, i == 1 ? 4 : 1);
        for (size_t k = 0; k < calm.artifacts.count; k++)
            ck_assert_msg(same(&calm, &other, calm.artifacts.items[k].name), "%s differs",
                          calm.artifacts.items[k].name);
        run_clear(&other);
    }
    run_clear(&calm);
}
END_TEST

START_TEST(nor_in_a_job_of_several_pages)
{
    const char *pages = ", 'outputs': 'lightmap,ao', 'lightmap.size': 48, "
                        "'lightmap.texels_per_meter': 8";
    struct run calm = run_on(1, pages, 1, 1), other = run_on(1, pages, 3, 2);
    ck_assert(same(&calm, &other, "lightmap_3.exr"));
    for (size_t k = 0; k < calm.artifacts.count; k++)
        ck_assert(same(&calm, &other, calm.artifacts.items[k].name));
    run_clear(&other);
    run_clear(&calm);
}
END_TEST

static json_t *manifest_key(const struct run *run, const char *key)
{
    struct bytes text = run_artifact(run, "manifest.json");
    json_t *manifest = json_loadb((const char *)text.data, text.size, 0, NULL);
    json_t *value = json_incref(json_object_get(manifest, key));
    json_decref(manifest);
    return value;
}

/* The UVs are in the GLB's second chunk; the material is in its first. */
static struct bytes binary_chunk(const struct run *run)
{
    struct bytes glb = run_artifact(run, "scene.glb");
    uint32_t text_size;
    memcpy(&text_size, glb.data + 12, sizeof text_size);
    return (struct bytes){glb.data + 20 + text_size, glb.size - 20 - text_size};
}

START_TEST(other_light_keeps_the_layout)
{
    struct run first = run_on(1, "", 1, 2), second = run_on(0.25f, "", 1, 2);
    ck_assert(!same(&first, &second, "lightmap_0.exr"));
    ck_assert_uint_eq(binary_chunk(&first).size, binary_chunk(&second).size);
    ck_assert(memcmp(binary_chunk(&first).data, binary_chunk(&second).data,
                     binary_chunk(&first).size) == 0);
    run_clear(&first);
    run_clear(&second);
}
END_TEST

START_TEST(exposure_ignores_outputs_sizes_quality_and_seed)
{
    struct run first = run_on(1, "", 1, 2);
    struct run second = run_on(
        1, ", 'outputs': 'probes', 'quality': 'standard', 'probes.density': 3, 'seed': 5", 1, 2);
    json_t *exposures[2] = {manifest_key(&first, "exposure"), manifest_key(&second, "exposure")};
    ck_assert(json_equal(exposures[0], exposures[1]));
    json_decref(exposures[0]);
    json_decref(exposures[1]);
    run_clear(&first);
    run_clear(&second);
}
END_TEST

static void assert_same_outputs(const struct task_output *a, const struct task_output *b,
                                size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ck_assert_uint_eq(a[i].content.size, b[i].content.size);
        ck_assert_msg(memcmp(a[i].content.data, b[i].content.data, a[i].content.size) == 0,
                      "%s differs", a[i].name);
    }
}

START_TEST(the_live_preview_repeats_and_changes_no_artifact)
{
    struct run without = run_on(1, "", 1, 2), first = run_on(1, ", 'live_preview': true", 1, 1),
               second = run_on(1, ", 'live_preview': true", 2, 3);
    ck_assert_uint_eq(without.previews.count, 0);
    ck_assert_uint_eq(first.previews.count, 5);
    ck_assert_uint_eq(first.artifacts.count, without.artifacts.count);
    assert_same_outputs(first.artifacts.items, without.artifacts.items, first.artifacts.count);
    assert_same_outputs(first.previews.items, second.previews.items, first.previews.count);
    run_clear(&without);
    run_clear(&first);
    run_clear(&second);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, threads_and_workers_change_no_byte);
    tcase_add_test(tests, the_live_preview_repeats_and_changes_no_artifact);
    tcase_add_test(tests, nor_in_a_job_of_several_pages);
    tcase_add_test(tests, other_light_keeps_the_layout);
    tcase_add_test(tests, exposure_ignores_outputs_sizes_quality_and_seed);
}
