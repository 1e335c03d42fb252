/* Nodes, UVs and odd geometry: the light lands where it should. */
#include "tests/bake/baked.h"

#include <string.h>
#include <tinyexr.h>

static float texels_of(const struct baked *baked, size_t instance_number)
{
    const struct geometry *geometry = &baked->geometry;
    const struct instance *instance = &geometry->instances[instance_number];
    double u, v, area = 0;
    ck_assert(!json_unpack((json_t *)baked_node(baked, geometry->names + instance->name), "{s[FF]}",
                           "scale", &u, &v));
    for (uint32_t i = 0; i < instance->triangle_count; i++) {
        const uint32_t *corners = geometry->triangles[instance->first_triangle + i].corners;
        vec2 first = geometry->uv2[corners[0]];
        area += fabsf(v2_cross(v2_sub(geometry->uv2[corners[1]], first),
                               v2_sub(geometry->uv2[corners[2]], first)));
    }
    return (float)(area / 2 * u * v * 64 * 64);
}

START_TEST(a_mirrored_copy_is_lit_and_gets_as_many_texels)
{
    struct level *level = level_new();
    level_floor(level, ORIGIN, 1, 1);
    level_place(level);
    if (_i / 2)
        level_node(level, "'translation': [3, 0, 0], 'scale': [-1, 1, 1], 'children': [%d]",
                   level_node(level, "'mesh': 0"));
    else
        level_node(level, "'mesh': 0, 'translation': [3, 0, 0], 'scale': [-1, 1, 1]");
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    assert_near(read_floor(baked, 0.2f, 0.1f), 1);
    assert_near(read_floor(baked, 3.2f, 0.1f), 1);
    ck_assert_float_gt(texels_of(baked, 0), 500);
    assert_near(texels_of(baked, 1), texels_of(baked, 0));
    baked_free(baked);
}
END_TEST

START_TEST(normals_follow_an_uneven_scale)
{
    struct level *level = level_new();
    level_quad(level, (vec3){-0.5f, 0.5f, -0.5f}, (vec3){0, 0, 1}, (vec3){1, -1, 0});
    level_mesh(level);
    level_node(level, "'mesh': 0, 'scale': [2, 1, 1]");
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i));
    assert_near(read_light(baked, ORIGIN, UP), 0.894);
    baked_free(baked);
}
END_TEST

static void add_unit_uv2(struct level *level)
{
    level_uv2(level, (vec2){0, 0}, (vec2){0, 1}, (vec2){1, 0});
}

static void add_roof(struct level *level, float x)
{
    level_floor(level, (vec3){x, 1, 0}, 3, 3);
    level_place(level);
}

START_TEST(instances_get_regions_of_their_own)
{
    struct level *level = level_new();
    level_floor(level, ORIGIN, 1, 1);
    add_unit_uv2(level);
    level_mesh(level);
    level_node(level, "'name': 'open', 'mesh': 0");
    level_node(level, "'name': 'roofed', 'mesh': 0, 'translation': [5, 0, 0]");
    add_roof(level, 5);
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i));
    for (int corner = 0; corner < 4; corner++)
        assert_near(read_floor(baked, corner % 2 ? 0.5f : -0.5f, corner / 2 ? 0.5f : -0.5f), 1);
    assert_below(read_brightest(baked, "roofed"), 0.001);
    ck_assert(!json_equal(json_object_get(baked_node(baked, "open"), "bias"),
                          json_object_get(baked_node(baked, "roofed"), "bias")));
    baked_free(baked);
}
END_TEST

START_TEST(overlapping_uvs_are_made_anew)
{
    struct level *level = level_new();
    for (int i = 0; i < 2; i++) {
        level_floor(level, (vec3){5.0f * (float)i, 0, 0}, 1, 1);
        add_unit_uv2(level);
    }
    level_place(level);
    add_roof(level, 5);
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i));
    assert_near(read_floor(baked, 0, 0), 1);
    assert_below(read_floor(baked, 5, 0), 0.001);
    ck_assert(baked_warns(baked, "node0"));
    baked_free(baked);
}
END_TEST

static struct level *floor_beside_wall(float low, float high)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_floor(level, ORIGIN, 1, 1);
    level_uv2(level, (vec2){low, low}, (vec2){0, high - low}, (vec2){high - low, 0});
    level_place(level);
    level_quad(level, (vec3){0.5f, 0, -0.5f}, (vec3){0, 0, 1}, UP);
    level_place_unbaked(level);
    level_sun(level, 1, DOWN);
    return level;
}

START_TEST(uvs_on_the_border_light_every_texel)
{
    struct baked *baked =
        bake(floor_beside_wall(0, 1), "'lightmap.size': 64, 'bounces': 2, %s", denoise(_i));
    const struct picture *picture = baked_picture(baked, "lightmap_0.exr");
    for (int i = 0; i < 64 * 64 * 3; i++)
        assert_below(0.98, picture->pixels[i] * PI);
    baked_free(baked);
}
END_TEST

START_TEST(uvs_past_the_border_are_made_anew)
{
    struct baked *baked =
        bake(floor_beside_wall(-0.5f, 1.5f), "'lightmap.size': 64, 'bounces': 2, %s", denoise(_i));
    assert_near(read_floor(baked, -0.5f, -0.5f), 1);
    ck_assert(baked_warns(baked, "node0"));
    baked_free(baked);
}
END_TEST

START_TEST(faces_smaller_than_a_texel_are_lit)
{
    struct level *level = level_new();
    level_floor(level, ORIGIN, 1, 0.002f);
    level_uv2(level, (vec2){0, 10.1f / 64}, (vec2){0, 0.2f / 64}, (vec2){1, 0});
    level_place(level);
    if (_i / 2) {
        level_floor(level, (vec3){3, 0, 0}, 1, 1);
        level_uv2(level, (vec2){0.7f, 0.7f}, (vec2){0, 0}, (vec2){0, 0});
        level_place(level);
    }
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    for (int i = 0; i <= 100; i++)
        assert_near(read_floor(baked, (float)i / 100 - 0.5f, 0), 1);
    if (_i / 2)
        assert_near(read_floor(baked, 3.3f, 0.2f), 1);
    baked_free(baked);
}
END_TEST

START_TEST(tiny_and_long_parts_keep_their_faces)
{
    bool tiny = _i / 2;
    struct level *level = level_new();
    level_box(level, ORIGIN, v3_splat(tiny ? 0.0002f : 1), 0, false);
    if (!tiny)
        level_floor(level, (vec3){0, 0, 30}, 200, 0.1f);
    level_place(level);
    struct baked *baked = bake(
        level, "'lightmap.size': 512, 'sky.color': 1, 'quality': 'draft', %s", denoise(_i % 2));
    ck_assert_uint_eq(baked->geometry.triangle_count, tiny ? 12 : 14);
    ck_assert_int_eq(baked_picture(baked, "lightmap_0.exr")->size, 512);
    for (uint32_t i = 0; i < baked->geometry.triangle_count; i++)
        assert_near(read_triangle(baked, "lightmap_%d.exr", i, (vec2){0.3f, 0.3f}).x, 1);
    baked_free(baked);
}
END_TEST

/* Reads the file with tinyexr, since our own reader would hide what is not a number. */
static void assert_all_finite(const struct baked *baked)
{
    struct bytes file = run_artifact(&baked->run, "lightmap_0.exr");
    float *pixels;
    int width, height;
    ck_assert_int_eq(LoadEXRFromMemory(&pixels, &width, &height, file.data, file.size, NULL), 0);
    for (int i = 0; i < width * height * 4; i++)
        assert_below(fabsf(pixels[i] - 0.5f), 0.5);
    free(pixels);
}

START_TEST(degenerate_triangles_spoil_nothing)
{
    static const vec3 odd[][3] = {{{5, 0, 0}, {5, 0, 0}, {5, 0, 0}},
                                  {{5, 0, 0}, {6, 0, 0}, {7, 0, 0}},
                                  {{5, 1, 0}, {5, 1, 0}, {5, 1, 1}},
                                  {{5, 0, 0}, {5, 0, 1}, {6, 0, 0}}};
    struct level *level = level_new();
    level_floor(level, ORIGIN, 2, 2);
    level_place(level);
    level_material(level, 0, _i / 2 == 2 ? "'emissiveFactor': [1, 1, 1]" : "");
    level_triangle(level, odd[_i / 2], (vec3[3]){{0}});
    level_place(level);
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    assert_all_finite(baked);
    assert_near(read_floor(baked, 0.9f, 0.3f), 1);
    if (_i / 2 == 3)
        assert_near(read_floor(baked, 5.2f, 0.2f), 1);
    const json_t *dropped =
        json_object_get(json_object_get(baked->manifest, "scene"), "triangles_without_area");
    ck_assert_int_eq(json_integer_value(dropped), _i / 2 < 3);
    baked_free(baked);
}
END_TEST

START_TEST(a_position_that_is_no_number_is_refused)
{
    struct level *level = level_new();
    level_triangle(level, (vec3[]){{5, 0, 0}, {5, NAN, 1}, {6, 0, 0}}, (vec3[]){UP, UP, UP});
    level_place(level);
    struct baked *baked = bake_with(level, NULL, (struct bytes){0}, NULL);
    ck_assert(!baked->run.ok);
    ck_assert_int_eq(baked->run.error.code, ERROR_BAD_INPUT);
    ck_assert_msg(strstr(baked->run.error.message, "mesh"), "%s", baked->run.error.message);
    baked_free(baked);
}
END_TEST

START_TEST(huge_tiny_and_distant_scenes_bake_alike)
{
    float scale = (float[]){1, 1000, 0.001f, 1}[_i / 2];
    vec3 center = v3_splat(_i / 2 == 3 ? 100000 : 0);
    struct level *level = level_new();
    level_floor(level, center, 4 * scale, 4 * scale);
    level_floor(level, v3_madd(center, UP, 0.1f * scale), scale, scale);
    level_place(level);
    level_sun(level, 1, (vec3){0.5f, -sqrtf(0.75f), 0});
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    for (int i = 0; i < 40; i++)
        assert_near(
            read_light(baked, v3_madd(center, (vec3){(float)i / 10 - 1.95f, 0, 1.5f}, scale), UP),
            0.866);
    assert_below(read_light(baked, v3_madd(center, (vec3){0.06f, 0, 0}, scale), UP), 0.0008);
    baked_free(baked);
}
END_TEST

START_TEST(the_top_row_is_v_0_and_texels_are_not_shifted)
{
    struct level *level = level_new();
    level_floor(level, (vec3){0.5f, 0, 0.5f}, 1, 1);
    add_unit_uv2(level);
    level_place(level);
    level_floor(level, (vec3){0, 1, 0}, 1, 0.5f);
    level_place_unbaked(level);
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, 'exposure': 3.15, %s", denoise(_i));
    const struct picture *exr = baked_picture(baked, "lightmap_0.exr"),
                         *png = baked_picture(baked, "lightmap_0.png");
    for (int i = 0; i < 64 * 64 * 3; i++) {
        bool lit = i / 3 / 64 > 15 || i / 3 % 64 > 31;
        assert_below(fabsf(exr->pixels[i] * PI - (float)lit), 0.001);
        assert_below(fabsf(png->pixels[i] - 255.0f * (float)lit), 0);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_density_takes_as_many_pages_as_it_needs)
{
    struct level *level = level_new();
    for (int i = 0; i < 6; i++) {
        level_floor(level, (vec3){3.0f * (float)i, 0, 0}, 2, 2);
        level_place(level);
    }
    level_lamp(level, 40, (vec3){7, 5, 0});
    struct baked *baked = bake(level, "'lightmap.size': 64, 'lightmap.texels_per_meter': 25");
    ck_assert_uint_eq(
        json_array_size(json_object_get(json_object_get(baked->manifest, "lightmap"), "pages")), 6);
    for (int i = 0; i < 6; i++)
        assert_near(read_floor(baked, 3.0f * (float)i, 0),
                    200 / pow(25 + (3 * i - 7) * (3 * i - 7), 1.5));
    baked_free(baked);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mirrored_copy_is_lit_and_gets_as_many_texels, 0, 4);
    tcase_add_loop_test(tests, normals_follow_an_uneven_scale, 0, 2);
    tcase_add_loop_test(tests, instances_get_regions_of_their_own, 0, 2);
    tcase_add_loop_test(tests, overlapping_uvs_are_made_anew, 0, 2);
    tcase_add_loop_test(tests, uvs_on_the_border_light_every_texel, 0, 2);
    tcase_add_loop_test(tests, uvs_past_the_border_are_made_anew, 0, 2);
    tcase_add_loop_test(tests, faces_smaller_than_a_texel_are_lit, 0, 4);
    tcase_add_loop_test(tests, tiny_and_long_parts_keep_their_faces, 0, 4);
    tcase_add_loop_test(tests, degenerate_triangles_spoil_nothing, 0, 8);
    tcase_add_test(tests, a_position_that_is_no_number_is_refused);
    tcase_add_loop_test(tests, huge_tiny_and_distant_scenes_bake_alike, 0, 8);
    tcase_add_loop_test(tests, the_top_row_is_v_0_and_texels_are_not_shifted, 0, 2);
    tcase_add_test(tests, a_density_takes_as_many_pages_as_it_needs);
}
