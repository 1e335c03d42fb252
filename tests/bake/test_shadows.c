/* Leaks, halos, seams and shadows. */
#include "tests/bake/baked.h"
#include "worker/base/random.h"

START_TEST(a_sealed_room_is_dark)
{
    struct level *level = level_new();
    level_material(level, 0.8f, "");
    level_box(level, ORIGIN, v3_splat(2), 0, true);
    level_place(level);
    level_sun(level, 1000, (vec3){1, -2, 1});
    struct baked *baked =
        bake(level,
             "'lightmap': {'size': 64, 'texels_per_meter': 8}, 'sky.color': 100, 'bounces': 3, %s",
             denoise(_i));
    assert_below(read_brightest(baked, "node0"), 0.001);
    baked_free(baked);
}
END_TEST

/* The room's floor is the sunlit ground itself, so cells of the cache run under its walls. */
START_TEST(a_room_anywhere_on_lit_ground_is_dark)
{
    vec2 at = random_pair(random_mix((uint32_t)_i, 1));
    struct level *level = level_new();
    level_material(level, 0.8f, "");
    int tiles = _i % 6 == 1 ? 180 : 1;
    for (int i = 0; i < tiles * tiles; i++) {
        int column = i % tiles, row = i / tiles;
        float side = 9 / (float)tiles;
        level_floor(
            level,
            (vec3){((float)column + 0.5f) * side - 4.5f, 0, ((float)row + 0.5f) * side - 4.5f},
            side, side);
    }
    level_place_unbaked(level);
    level_box(level, (vec3){at.x, 0.9f, at.y}, v3_splat(2), at.x * 6, true);
    level_place_unbaked(level);
    level_box(level, (vec3){at.x, 0.6f, at.y}, v3_splat(1), at.x * 6, false);
    level_place(level);
    level_sun(level, 1000, (vec3){0.3f, -2, 0.2f});
    struct baked *baked = bake(level, "'lightmap.size': 96, 'sky.color': 100, 'seed': %d", _i);
    assert_below(read_brightest(baked, "node2"), 0);
    baked_free(baked);
}
END_TEST

START_TEST(no_light_gets_under_a_wall)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_box(level, UP, (vec3){4, 2, 2}, 0, true);
    level_box(level, UP, (vec3){0.2f, 2, 2}, 0, false);
    level_place(level);
    level_lamp(level, 10, (vec3){-1, 1, 0});
    struct baked *baked =
        bake(level, "'lightmap': {'size': 192, 'texels_per_meter': 16}, %s", denoise(_i));
    ck_assert_float_gt(read_floor(baked, -0.11f, 0), 4);
    for (int x = 0; x <= 60; x++)
        for (int z = 0; z <= 50; z++)
            assert_below(
                read_floor(baked, 0.11f + 1.89f * (float)(x * x) / 3600, (float)z / 25 - 1), 0.001);
    baked_free(baked);
}
END_TEST

START_TEST(no_light_gets_under_a_wall_thinner_than_a_texel)
{
    float turn = (float)(_i >> 2) * 0.4f, thickness = _i & 2 ? 0.02f : 0;
    vec3 across = {cosf(turn), 0, -sinf(turn)}, along = {sinf(turn), 0, cosf(turn)};
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_box(level, UP, (vec3){4, 2, 2}, 0, true);
    level_place(level);
    if (thickness > 0)
        level_box(level, UP, (vec3){thickness, 3, 4}, turn, false);
    else
        level_quad(level, v3_madd(DOWN, along, -2), v3_scale(along, 4), v3_scale(UP, 4));
    level_place_unbaked(level);
    level_lamp(level, 10, (vec3){-1, 1, 0});
    struct baked *baked =
        bake(level, "'lightmap': {'size': 192, 'texels_per_meter': 16}, %s", denoise(_i % 2));
    for (int i = 0; i < 100; i++) {
        vec3 foot = v3_scale(along, (float)i / 55 - 0.9f);
        assert_below(read_light(baked, v3_madd(foot, across, thickness / 2 + 0.003f), UP), 0.001);
        assert_below(2, read_light(baked, v3_madd(foot, across, -0.17f), UP));
    }
    baked_free(baked);
}
END_TEST

/* Checks the floor from 1 cm to 30 cm outside a square of side 1. */
static void assert_lit_around(struct baked *baked, float turn)
{
    for (int i = 0; i < 4 * 41 * 6; i++) {
        int side = i % 4, step = i / 4 % 41, ring = i / 164;
        float out = 0.51f + 0.012f * (float)(ring * ring), along = out * ((float)step / 20 - 1);
        float angle = turn + (float)side * PI / 2;
        assert_below(0.95, read_floor(baked, out * cosf(angle) + along * sinf(angle),
                                      along * cosf(angle) - out * sinf(angle)));
    }
}

START_TEST(a_sunk_box_or_a_rug_has_no_dark_halo)
{
    struct level *level = level_new_floor(4);
    if (_i / 2)
        level_quad(level, (vec3){-0.683f, 0.002f, -0.183f}, (vec3){0.5f, 0, 0.866f},
                   (vec3){0.866f, 0, -0.5f});
    else
        level_box(level, (vec3){0, 0.4f, 0}, v3_splat(1), PI / 6, false);
    level_place(level);
    level_sun(level, 1, DOWN);
    struct baked *baked =
        bake(level, "'lightmap': {'size': 64, 'texels_per_meter': 8}, %s", denoise(_i % 2));
    assert_lit_around(baked, PI / 6);
    baked_free(baked);
}
END_TEST

START_TEST(tiles_meet_without_seams)
{
    struct level *level = level_new();
    for (int i = 0; i < 9; i++) {
        int column = i % 3, row = i / 3;
        level_floor(level, (vec3){(float)column - 1, 0, (float)row - 1}, 1, 1);
        vec2 u = v2_scale(circle_point((float)i * 0.11f), 16 / 96.0f), v = {u.y, -u.x};
        vec2 center = {((float)column + 0.5f) / 3, ((float)row + 0.5f) / 3};
        level_uv2(level, v2_sub(center, v2_scale(v2_add(u, v), 0.5f)), u, v);
        if (_i / 2 || i == 8)
            level_place(level);
    }
    level_lamp(level, 4, (vec3){0.3f, 2, 0.2f});
    struct baked *baked = bake(level, "'lightmap.size': 96, %s", denoise(_i % 2));
    for (int i = 0; i < 4 * 150; i++) {
        int step = i / 4;
        float along = (float)step / 50 - 1.49f, edge = i % 2 ? 0.5f : -0.5f, sides[2];
        for (int side = 0; side < 2; side++) {
            float across = edge + (side ? 3e-4f : -3e-4f), x = i & 2 ? across : along,
                  z = i & 2 ? along : across;
            sides[side] = read_floor(baked, x, z);
            assert_near(sides[side], 8 / pow(4 + pow(x - 0.3, 2) + pow(z - 0.2, 2), 1.5));
        }
        assert_within(sides[0], sides[1], 0.01);
    }
    baked_free(baked);
}
END_TEST

/* Few rays leave each piece a noise of its own, which only stitching can hide. */
START_TEST(pieces_that_meet_in_a_t_have_no_seam)
{
    struct level *level = level_new();
    level_floor(level, (vec3){-0.5f, 0, 0}, 1, 3);
    level_place(level);
    level_floor(level, (vec3){0.5f, 0, 0.1f}, 1, 2);
    level_place(level);
    level_floor(level, (vec3){-50, 2, 0}, 100, 200);
    level_place_unbaked(level);
    struct baked *baked =
        bake(level, "'lightmap': {'size': 64, 'samples': 32, 'denoise': 'none'}, 'sky.color': 1");
    float gaps = 0;
    for (int i = 0; i < 100; i++)
        gaps += fabsf(read_floor(baked, -1e-3f, (float)i / 60 - 0.8f) -
                      read_floor(baked, 1e-3f, (float)i / 60 - 0.8f));
    assert_below(gaps / 100, 0.01 * PI / 2);
    baked_free(baked);
}
END_TEST

/* Each piece fills a page. They share whole edges, or meet in a T. */
START_TEST(pieces_on_different_pages_have_no_seam)
{
    struct level *level = level_new();
    for (int i = 0; i < 3; i++) {
        level_floor(level, (vec3){(float)i - 0.5f, 0, 0}, 1, _i && i == 1 ? 0.93f : 1);
        level_place(level);
    }
    level_floor(level, (vec3){-50, 2, 0}, 100, 200);
    level_place_unbaked(level);
    struct baked *baked = bake(level, "'lightmap': {'size': 64, 'texels_per_meter': 50, "
                                      "'samples': 32, 'denoise': 'none'}, 'sky.color': 1");
    ck_assert_int_ne(json_integer_value(json_object_get(baked_node(baked, "node0"), "page")),
                     json_integer_value(json_object_get(baked_node(baked, "node1"), "page")));
    float sum = 0;
    for (int i = 0; i < 400; i++) {
        float x = (float)(i % 2), z = (float)i / 450 - 0.44f;
        assert_within(read_floor(baked, x - 1e-4f, z), read_floor(baked, x + 1e-4f, z), 0.01);
        sum += i % 2 ? 0 : read_floor(baked, 1e-4f, z);
    }
    assert_near(sum / 200, PI / 2);
    baked_free(baked);
}
END_TEST

START_TEST(a_large_chart_shows_no_border_between_its_tiles)
{
    struct level *level = level_new_floor(4);
    level_floor(level, (vec3){-50, 2, 0}, 100, 200);
    level_place_unbaked(level);
    struct baked *baked = bake(level, "'lightmap.size': 320, 'sky.color': 1");
    for (int i = 0; i < 2 * 400; i++) {
        int step = i / 2;
        float along = (float)step / 200 - 1, x = i % 2 ? along : 0.3f;
        assert_near(read_floor(baked, x, i % 2 ? 0.3f : along), PI / 2 * (1 + x / hypotf(x, 2)));
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_coarse_smooth_sphere_has_a_smooth_terminator)
{
    vec3 to_sun = _i / 2 ? v3_normalize((vec3){1, 2, 0.4f}) : UP;
    struct level *level = level_new();
    level_sphere(level, ORIGIN, 1, 12, 6);
    level_place(level);
    level_box(level, (vec3){0, 0, 3}, v3_splat(1), 0, false);
    level_place(level);
    level_sun(level, 1, v3_scale(to_sun, -1));
    struct baked *baked =
        bake(level, "'lightmap': {'size': 256, 'texels_per_meter': 32}, %s", denoise(_i % 2));
    const struct geometry *geometry = &baked->geometry;
    for (uint32_t i = 0; i < 144 * 40; i++) {
        const uint32_t *corners = geometry->triangles[i / 40].corners;
        vec2 at = random_pair(random_mix(i, 2));
        at = at.x + at.y > 1 ? (vec2){1 - at.x, 1 - at.y} : at;
        vec3 normal = v3_scale(geometry->normals[corners[0]], 1 - at.x - at.y);
        normal = v3_madd(v3_madd(normal, geometry->normals[corners[1]], at.x),
                         geometry->normals[corners[2]], at.y);
        float wanted = v3_dot(v3_normalize(normal), to_sun);
        if (wanted >= 0.1f && geometry_area(geometry, i / 40) > 0)
            assert_below(fabsf(PI * read_triangle(baked, "lightmap_%d.exr", i / 40, at).x - wanted),
                         0.05);
    }
    for (int i = 0; i <= 10; i++)
        assert_near(read_light(baked, (vec3){(float)i / 10 - 0.5f, 0.5f, 3.5f - (float)i / 10}, UP),
                    to_sun.y);
    baked_free(baked);
}
END_TEST

START_TEST(a_texel_on_a_shadows_edge_holds_its_lit_share)
{
    float angle = (float[]){30, 45, 3, 71}[_i / 2] * PI / 180;
    vec3 along = {cosf(angle), 0, sinf(angle)}, across = {-along.z, 0, along.x};
    struct level *level = level_new();
    level_floor(level, ORIGIN, 4, 4);
    level_uv2(level, (vec2){0, 0}, (vec2){0, 1}, (vec2){1, 0});
    level_place(level);
    level_quad(level, v3_madd(UP, along, -10), v3_scale(across, 10), v3_scale(along, 20));
    level_place_unbaked(level);
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 32, %s", denoise(_i % 2));
    const struct picture *picture = baked_picture(baked, "lightmap_0.exr");
    for (int texel = 0; texel < 32 * 32; texel++) {
        int lit = 0;
        for (int i = 0; i < 32 * 32; i++) {
            int x = texel % 32 * 32 + i % 32, z = texel / 32 * 32 + i / 32;
            lit += v3_dot((vec3){(float)x - 511.5f, 0, (float)z - 511.5f}, across) < 0;
        }
        assert_below(fabsf(picture->pixels[3 * texel] * PI - (float)lit / 1024), 0.1);
    }
    baked_free(baked);
}
END_TEST

START_TEST(cut_outs_and_blends_let_light_through)
{
    const char *mode = (const char *[]){"MASK", "BLEND", "OPAQUE"}[_i / 2];
    bool blend = _i / 2 == 1;
    struct level *level = level_new_floor(4);
    level_texture(level, (uint8_t[]){0, 0, 0, blend ? 64 : 0, 0, 0, 0, blend ? 64 : 255}, 2);
    level_material_json(
        level,
        quoted_json(
            "{'alphaMode': '%s', 'pbrMetallicRoughness': {'baseColorTexture': {'index': 0}}}",
            mode));
    level_quad(level, (vec3){-1, 1, 1}, (vec3){2, 0, 0}, (vec3){0, 0, -2});
    level_place(level);
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    for (int i = 0; i < 16; i++) {
        float z = (float)i / 10 - 0.75f;
        assert_below(fabs(read_floor(baked, -0.5f, z) - (double[]){1, 0.75, 0}[_i / 2]), 0.003);
        assert_below(fabs(read_floor(baked, 0.5f, z) - (blend ? 0.75 : 0)), 0.003);
    }
    baked_free(baked);
}
END_TEST

/* The room's whole roof is the pane, so its floor has a closed form for both sun and sky. */
START_TEST(a_room_is_lit_through_tinted_glass)
{
    bool sun = _i / 2;
    struct level *level = level_new_floor(2);
    for (int side = 0; side < 4; side++) {
        vec3 out = {roundf(cosf((float)side * PI / 2)), 0, roundf(sinf((float)side * PI / 2))},
             along = {-out.z, 0, out.x};
        level_quad(level, v3_sub(out, along), v3_scale(along, 2), UP);
    }
    level_place(level);
    level_material_json(
        level,
        quoted_json("{'pbrMetallicRoughness': {'baseColorFactor': [0.9, 0.5, 0.1, 1], "
                    "'metallicFactor': 0}, "
                    "'extensions': {'KHR_materials_transmission': {'transmissionFactor': 1}}}"));
    level_floor(level, UP, 2, 2);
    level_place(level);
    if (sun)
        level_sun(level, PI, DOWN);
    struct baked *baked =
        bake(level, "'lightmap': {'size': 64, 'samples': 1024}, 'sky.color': %d, %s", !sun,
             denoise(_i % 2));
    vec3 got = read_image(baked, "lightmap_%d.exr", ORIGIN, UP);
    double open = sun ? 1 : 4 / PI * sqrt(0.5) * atan(sqrt(0.5));
    assert_near(got.x, 0.9 * open);
    assert_near(got.y, 0.5 * open);
    assert_near(got.z, 0.1 * open);
    baked_free(baked);
}
END_TEST

START_TEST(occlusion_is_weighted_by_the_cosine)
{
    struct level *level = level_new_floor(20);
    level_quad(level, (vec3){0, 0, -10}, (vec3){0, 10, 0}, (vec3){0, 0, 20});
    level_place_unbaked(level);
    struct baked *baked =
        bake(level, "'outputs': 'ao', 'lightmap.size': 512, 'ao.distance': 1, %s", denoise(_i));
    float means[3] = {0};
    for (int i = 0; i < 3 * 50; i++)
        means[i % 3] +=
            read_image(baked, "ao_%d.png",
                       (vec3){(float[]){0.02f, 0.5f, 1.2f}[i % 3], 0, (float)i / 30}, UP)
                .x /
            255 / 50;
    assert_within(means[0], 0.5, 0.06);
    assert_near(means[1], 0.804);
    assert_within(means[2], 1, 0.001);
    baked_free(baked);
}
END_TEST

START_TEST(charts_two_texels_apart_do_not_mix)
{
    struct level *level = level_new();
    for (int i = 0; i < 2; i++) {
        level_floor(level, (vec3){10.0f * (float)i, 0, 0}, 1, 1);
        level_uv2(level, (vec2){(4.3f + 22.0f * (float)i) / 64, 0.25f}, (vec2){0, 20 / 64.0f},
                  (vec2){20 / 64.0f, 0});
        level_place(level);
    }
    level_floor(level, (vec3){10, 1, 0}, 3, 3);
    level_place_unbaked(level);
    level_sun(level, 100, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i));
    for (int i = 0; i < 21 * 21; i++) {
        int column = i % 21, row = i / 21;
        assert_near(read_floor(baked, (float)column / 20 - 0.5f, (float)row / 20 - 0.5f), 100);
    }
    assert_below(read_brightest(baked, "node1"), 0.1);
    baked_free(baked);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sealed_room_is_dark, 0, 2);
    tcase_add_loop_test(tests, a_room_anywhere_on_lit_ground_is_dark, 0, 6);
    tcase_add_loop_test(tests, no_light_gets_under_a_wall, 0, 2);
    tcase_add_loop_test(tests, no_light_gets_under_a_wall_thinner_than_a_texel, 0, 8);
    tcase_add_loop_test(tests, a_sunk_box_or_a_rug_has_no_dark_halo, 0, 4);
    tcase_add_loop_test(tests, tiles_meet_without_seams, 0, 4);
    tcase_add_loop_test(tests, pieces_on_different_pages_have_no_seam, 0, 2);
    tcase_add_test(tests, pieces_that_meet_in_a_t_have_no_seam);
    tcase_add_test(tests, a_large_chart_shows_no_border_between_its_tiles);
    tcase_add_loop_test(tests, a_coarse_smooth_sphere_has_a_smooth_terminator, 0, 4);
    tcase_add_loop_test(tests, a_texel_on_a_shadows_edge_holds_its_lit_share, 0, 8);
    tcase_add_loop_test(tests, cut_outs_and_blends_let_light_through, 0, 6);
    tcase_add_loop_test(tests, a_room_is_lit_through_tinted_glass, 0, 4);
    tcase_add_loop_test(tests, occlusion_is_weighted_by_the_cosine, 0, 2);
    tcase_add_loop_test(tests, charts_two_texels_apart_do_not_mix, 0, 2);
}
