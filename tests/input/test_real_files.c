/* Files that other people's tools wrote. */
#include "tests/input/view.h"
#include "worker/formats/image_read.h"

static const struct {
    const char *path, *mtl;
    size_t triangles, meshes, lights;
    bool has_uv2;
    vec3 size;
} scenes[] = {
    {"levels/cornell_box_obj/CornellBox-Original.obj",
     "levels/cornell_box_obj/CornellBox-Original.mtl",
     36,
     0,
     0,
     false,
     {2.02f, 1.99f, 2.03f}},
    {"levels/pandora/pandora.obj",
     "levels/pandora/pandora.mtl",
     60810,
     0,
     0,
     false,
     {1472, 448, 832}},
    {"formats/obj_blender_quads/blender_293_ngon_subsurf.obj",
     NULL,
     72,
     1,
     0,
     false,
     {2.2f, 0.7f, 2.9f}},
    {"formats/fbx_blender_instancing/blender_293_instancing_7400_binary.fbx",
     NULL,
     7744,
     1,
     0,
     false,
     {7.9f, 2, 7.9f}},
    {"formats/fbx_blender_light/blender_279_default_7400_binary.fbx",
     NULL,
     12,
     1,
     1,
     false,
     {2, 2, 2}},
    {"formats/fbx_maya_uv_sets/maya_uv_sets_7500_ascii.fbx",
     NULL,
     12,
     1,
     0,
     true,
     {0.01f, 0.01f, 0.01f}},
    {"formats/fbx_maya_uv_sets/maya_uv_sets_7500_binary.fbx",
     NULL,
     12,
     1,
     0,
     true,
     {0.01f, 0.01f, 0.01f}},
};

static struct buffer read_scene_file(const char *relative)
{
    char *folder = suite_scene_path("scenes"), *path = mem_format("%s/%s", folder, relative);
    struct buffer file = read_path(path);
    free(path);
    free(folder);
    return file;
}

START_TEST(scenes_convert_whole_and_in_metres)
{
    struct buffer scene = read_scene_file(scenes[_i].path);
    struct buffer mtl = scenes[_i].mtl ? read_scene_file(scenes[_i].mtl) : (struct buffer){0};
    struct view view =
        view_open(JOB("{}", buffer_file(scenes[_i].path, scene), buffer_file(scenes[_i].mtl, mtl)));
    ck_assert_uint_eq(view.geometry.triangle_count, scenes[_i].triangles);
    ck_assert(!scenes[_i].meshes || view.geometry.mesh_count == scenes[_i].meshes);
    ck_assert_uint_eq(view.lights.count, scenes[_i].lights);
    ck_assert_int_eq(view.geometry.uv2 != NULL, scenes[_i].has_uv2);
    ck_assert_float_lt(v3_length(v3_sub(box_size(view.geometry.bounds), scenes[_i].size)),
                       0.02f * v3_length(scenes[_i].size));
    view_close(&view);
    free(scene.data);
    free(mtl.data);
}

START_TEST(a_dwab_sky_equals_its_zip_copy)
{
    const char *paths[] = {"skies/courtyard/courtyard.exr", "skies/courtyard/courtyard_zip.exr"};
    float *pixels[2], worst = 0;
    for (int i = 0; i < 2; i++) {
        struct buffer file = read_scene_file(paths[i]);
        struct error error;
        int width, height;
        pixels[i] = image_read_linear(buffer_bytes(file), paths[i], &width, &height, &error);
        ck_assert(pixels[i] && width == 1024 && height == 512);
        free(file.data);
    }
    for (int i = 0; i < 1024 * 512 * 3; i++)
        worst = maxf(worst, fabsf(pixels[0][i] - pixels[1][i]) / (pixels[0][i] + 0.01f));
    ck_assert_float_lt(worst, 0.001f);
    free(pixels[0]);
    free(pixels[1]);
}

void add_tests(TCase *tests)
{
    free(suite_scene_path("scenes"));
    tcase_add_loop_test(tests, scenes_convert_whole_and_in_metres, 0, COUNT_OF(scenes));
    tcase_add_test(tests, a_dwab_sky_equals_its_zip_copy);
}
