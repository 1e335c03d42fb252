/* The charts that the unwrapper makes. */
#include "tests/atlas/fixture.h"

static const vec3 X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

static uint32_t chart_of(size_t triangle)
{
    return atlas->chart_of_triangle[triangle];
}

START_TEST(a_cube_of_any_size_gets_six_upright_charts)
{
    float side = (float[]){2e-4f, 1, 1e4f}[_i];
    maker_mesh(&maker, "cube");
    maker_box(&maker, ORIGIN, v3_splat(side));
    build("{'size': 512}");
    ASSERT_QUIET();
    ck_assert_uint_eq(atlas->chart_count, 6);
    /* Three to a row is the best for six equal squares. */
    ASSERT_NEAR(atlas->texels_per_meter * side, 168, 0.02);
}

START_TEST(copies_of_extreme_size_are_sound)
{
    static const float SIDES[] = {3e-11f, 1e-9f, 1e-6f, 1e6f, 1e9f};
    maker_mesh(&maker, "prop");
    maker_box(&maker, ORIGIN, v3_splat(SIDES[_i / 3]));
    maker_sheet(&maker, shape_sphere, 8, 4, SIDES[_i / 3], ORIGIN);
    if (_i % 3)
        maker_copy(&maker, 0, _i % 3 == 1 ? (vec3){1, 0, 1} : v3_splat(1 / SIDES[_i / 3]), ORIGIN);
    build("{'size': 256}");
    ck_assert_uint_eq(atlas->page_count, 1);
}

START_TEST(a_tilted_rectangle_is_turned_upright)
{
    maker_mesh(&maker, "board");
    maker_quad(&maker, (vec3){7, 8, 9}, (vec3){2, 4, 4}, (vec3){2, 1, -2});
    build("{'size': 128}");
    ASSERT_NEAR(texel_area(atlas, 0) + texel_area(atlas, 1), 126 * 63, 0.001);
}

START_TEST(t_junctions_slivers_and_rounding_do_not_split_a_floor)
{
    maker_mesh(&maker, "floor");
    maker_quad(&maker, ORIGIN, v3_scale(Z, 3), X);
    for (int i = 0; i < 3; i++)
        maker_quad(&maker, (vec3){1, 0, i}, Z, X);
    maker_triangle(&maker, X, (vec3){1, 1e-7f, 1}, (vec3){1, 0, 3});
    maker_quad(&maker, (vec3){-1, 1e-7f, 0}, v3_scale(Z, 3), X);
    build("{'size': 256}");
    ck_assert_uint_eq(atlas->chart_count, 1);
}

START_TEST(a_floor_ends_at_a_wall_that_stands_on_its_edge)
{
    maker_mesh(&maker, "rooms");
    maker_quad(&maker, ORIGIN, Z, X);
    maker_quad(&maker, X, Z, X);
    maker_quad(&maker, X, Z, Y);
    build("{'size': 256}");
    ck_assert_uint_eq(atlas->chart_count, 3);
}

START_TEST(doubled_faces_get_texels_of_their_own)
{
    maker_mesh(&maker, "doubled");
    for (int i = 0; i < 16; i++) {
        vec3 corner = {i % 4, 0, i >> 2};
        maker_quad(&maker, corner, Z, X);
        maker_quad(&maker, corner, _i ? X : Z, _i ? Z : X);
    }
    build("{'size': 256}");
    ck_assert_uint_eq(atlas->chart_count, 2);
}

START_TEST(a_ramp_shares_no_texels_with_the_floor_beside_it)
{
    maker_mesh(&maker, "ramp");
    maker_quad(&maker, ORIGIN, Z, X);
    maker_quad(&maker, Z, Z, X);
    maker_quad(&maker, X, Z, X);
    maker_quad(&maker, v3_add(X, Z), Z, (vec3){1, 0.25f, 0});
    build("{'size': 256}");
    ck_assert_uint_ne(chart_of(4), chart_of(7));
}

static const struct {
    vec3 (*shape)(float, float);
    size_t most_charts;
    double even_share; /* within a fifth of the mean density */
} CURVED[] = {
    {shape_tube, 3, 0.999},   {shape_sphere, 10, 0.95}, {shape_torus, 12, 0.95},
    {shape_helix, 12, 0.999}, {shape_hills, 6, 0.95},
};

START_TEST(smooth_shapes_get_few_even_charts)
{
    maker_mesh(&maker, "curved");
    maker_sheet(&maker, CURVED[_i].shape, 64, 32, 1, ORIGIN);
    build("{'size': 512}");
    ck_assert_uint_le(atlas->chart_count, CURVED[_i].most_charts);
    ck_assert_double_ge(even_share(&maker.geometry, atlas, 1.2), CURVED[_i].even_share);
    /* Not exactly 1: at the poles of the sphere are slivers with no area to speak of. */
    ck_assert_double_gt(even_share(&maker.geometry, atlas, 1.6), 1 - 1e-6);
}

START_TEST(creases_are_folded_only_between_narrow_faces_on_a_crowded_page)
{
    maker_mesh(&maker, "thin wall");
    maker_box(&maker, ORIGIN, (vec3){10, 10, 0.02f});
    maker_mesh(&maker, "gravel");
    for (int i = 0; i < 300; i++)
        maker_box(&maker, (vec3){i % 20, 0, 1 + i / 20.0f}, v3_splat(0.04f));
    build("{'size': 128}");
    ck_assert_uint_lt(atlas->chart_count, 6 + 300 * 3);
    ck_assert_double_gt(density_of(0), 5.5);
    for (size_t face = 4; face < 6; face++)
        ck_assert_uint_eq(atlas->charts[chart_of(2 * face)].count, 2);

    build("{'size': 2048}");
    ck_assert_uint_eq(atlas->chart_count, 6 + 300 * 6);
}

START_TEST(every_face_gets_a_texel)
{
    maker_mesh(&maker, "mixed");
    maker_box(&maker, ORIGIN, v3_splat(1));
    maker_quad(&maker, (vec3){2, 0, 0}, (vec3){0, 0, 200}, (vec3){0.1f, 0, 0});
    maker_box(&maker, (vec3){0, 0, -0.01f}, v3_splat(2e-4f));
    maker_triangle(&maker, ORIGIN, (vec3){1e-9f, 0, 0}, (vec3){0, 1e-9f, 1e-9f});
    maker_triangle(&maker, Y, Y, Y);
    maker_triangle(&maker, v3_scale(Y, 2), v3_scale(Y, 3), v3_scale(Y, 4));
    build("{'size': 512}");
    ck_assert_uint_eq(atlas->page_count, 1);
    for (size_t t = 0; t < 26; t++)
        ck_assert_double_gt(texel_area(atlas, t), t < 12 ? 5000 : 0.4);
    ck_assert_uint_ne(chart_of(26), NO_CHART);
    ck_assert_uint_eq(chart_of(27), NO_CHART);
}

START_TEST(charts_longer_than_a_page_are_cut)
{
    maker_mesh(&maker, "floor");
    maker_sheet(&maker, shape_plane, 40, 40, 40, ORIGIN);
    build("{'size': 256, 'texels_per_meter': 16}");
    ASSERT_QUIET();
    ck_assert_uint_eq(atlas->chart_count, 9);
    ck_assert_double_eq(even_share(&maker.geometry, atlas, 1.01), 1);
    ASSERT_NEAR(atlas->texels_per_meter, 16, 0.001);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, a_cube_of_any_size_gets_six_upright_charts, 0, 3);
    tcase_add_loop_test(tests, copies_of_extreme_size_are_sound, 0, 15);
    tcase_add_test(tests, a_tilted_rectangle_is_turned_upright);
    tcase_add_test(tests, t_junctions_slivers_and_rounding_do_not_split_a_floor);
    tcase_add_test(tests, a_floor_ends_at_a_wall_that_stands_on_its_edge);
    tcase_add_loop_test(tests, doubled_faces_get_texels_of_their_own, 0, 2);
    tcase_add_test(tests, a_ramp_shares_no_texels_with_the_floor_beside_it);
    tcase_add_loop_test(tests, smooth_shapes_get_few_even_charts, 0, COUNT_OF(CURVED));
    tcase_add_test(tests, creases_are_folded_only_between_narrow_faces_on_a_crowded_page);
    tcase_add_test(tests, every_face_gets_a_texel);
    tcase_add_test(tests, charts_longer_than_a_page_are_cut);
}
