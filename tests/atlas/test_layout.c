/* Density, instances, pages and limits. */
#include "tests/atlas/fixture.h"

#include <string.h>

static void add_floor(const char *name, float side)
{
    maker_mesh(&maker, name);
    maker_quad(&maker, ORIGIN, (vec3){0, 0, side}, (vec3){side, 0, 0});
}

static void add_specks(int count)
{
    maker_mesh(&maker, "leaves");
    for (int i = 0; i < count; i++)
        maker_triangle(&maker, (vec3){i, 1, 0}, (vec3){i, 1.01f, 0}, (vec3){i, 1, 0.01f});
}

static void assert_refused(const char *text)
{
    ck_assert(!outcome.built);
    ck_assert_int_eq(outcome.error.code, ERROR_BAD_INPUT);
    ck_assert_msg(strstr(outcome.error.message, text), "%s", outcome.error.message);
}

START_TEST(a_lone_floor_fills_the_page)
{
    add_floor("floor", _i ? 1e4f : 1);
    build("{'size': 16384}");
    ASSERT_QUIET();
    ASSERT_NEAR(texel_area(atlas, 0), 16382.0 * 16382 / 2, 1e-4);
}

START_TEST(density_follows_the_instance_factor)
{
    add_floor("plain", 1);
    add_floor("fine", 1);
    maker.instances.items[1].density = 3;
    maker_mesh(&maker, "crate");
    maker_box(&maker, ORIGIN, v3_splat(1));
    maker_copy(&maker, 2, v3_splat(1), ORIGIN)->density = 0.5f;
    build("{'size': 1024}");
    ASSERT_NEAR(density_of(1), 3 * density_of(0), 0.01);
    ASSERT_NEAR(density_of(2), density_of(0), 0.01);
    ASSERT_NEAR(density_of(3), density_of(0) / 2, 0.01);
}

START_TEST(a_mirrored_copy_has_as_many_texels)
{
    maker_mesh(&maker, "prop");
    if (_i)
        maker_box(&maker, ORIGIN, (vec3){1, 2, 3});
    else
        maker_quad(&maker, ORIGIN, (vec3){0, 0, 1}, (vec3){1, 0, 0});
    maker_copy(&maker, 0, (vec3){-1, 1, 1}, (vec3){3, 0, 0});
    build("{'size': 256}");
    ASSERT_NEAR(density_of(1), density_of(0), 1e-5);
}

START_TEST(copies_of_very_different_size_keep_gap_and_density)
{
    maker_mesh(&maker, "rock");
    maker_sheet(&maker, shape_sphere, 12, 6, 1, ORIGIN);
    for (int i = 0; i < 3; i++)
        maker_copy(&maker, 0, v3_splat((float[]){0.001f, 2, 3}[i]), ORIGIN);
    build("{'size': 1024}");
    ASSERT_NEAR(density_of(2), density_of(3), 0.02);
    ASSERT_NEAR(density_of(0), density_of(3), 0.02);
    ck_assert_double_gt(density_of(3), 80);
}

START_TEST(a_cube_stretched_into_wall_and_floor_suits_both)
{
    maker_mesh(&maker, "block");
    maker_box(&maker, ORIGIN, v3_splat(1));
    maker_copy(&maker, 0, (vec3){10, 0.1f, 10}, ORIGIN);
    maker_copy(&maker, 0, (vec3){10, 10, 0.1f}, ORIGIN);
    build("{'size': 512}");
    /* The top of the one, and the front of the other. */
    ASSERT_NEAR(fabs(texel_area(atlas, 12 + 6)), fabs(texel_area(atlas, 24 + 10)), 0.05);
    ck_assert_double_gt(fabs(texel_area(atlas, 12 + 6)), 512 * 512 / 60.0);
}

START_TEST(a_backdrop_gives_way_unless_the_user_chose)
{
    add_floor("horizon", 2000);
    maker_mesh(&maker, "house");
    maker_box(&maker, ORIGIN, v3_splat(20));
    build("{'size': 512}");
    ASSERT_WARNS("\"horizon\"");
    ck_assert_double_gt(density_of(1), 6.5);
    ck_assert_double_gt(density_of(0), 0.08);

    build("{'size': 512, 'texels_per_meter': 0.25}");
    ASSERT_QUIET();
    ASSERT_NEAR(density_of(1), density_of(0), 0.01);
}

START_TEST(floors_and_rooms_are_no_backdrops)
{
    maker_mesh(&maker, "room");
    maker_box(&maker, ORIGIN, v3_splat(_i ? 550 : 30)); /* the first as if in millimetres */
    maker_mesh(&maker, "block");
    maker_box(&maker, ORIGIN, v3_splat(_i ? 200 : 1));
    build("{}");
    ASSERT_QUIET();
    ASSERT_NEAR(density_of(1), density_of(0), 0.03);
}

START_TEST(pages_are_added_only_when_charts_cannot_fit)
{
    /* A page of 64 holds 21 x 21 charts of one texel. */
    add_floor("floor", 10);
    add_specks(_i ? 1000 : 300);
    build("{'size': 64}");
    ck_assert_uint_eq(atlas->page_count, _i ? 3 : 1);
    ck_assert_double_gt(density_of(0), 2.5);
    ASSERT_WARNS("gaps around the charts of \"leaves\"");
}

START_TEST(a_set_density_takes_the_pages_that_it_needs)
{
    for (int i = 0; i < 9; i++)
        add_floor("tile", 1);
    build("{'size': 64, 'texels_per_meter': 30}");
    ck_assert_uint_eq(atlas->page_count, 3);
    ASSERT_NEAR(atlas->texels_per_meter, 30, 0.001);

    build("{'size': 64, 'texels_per_meter': 100}");
    ck_assert_uint_eq(atlas->page_count, 9);
    ASSERT_WARNS("\"tile\" and 4 more");
}

START_TEST(too_many_pages_are_refused_with_their_number)
{
    add_floor("plain", 1e4f);
    attempt("{'texels_per_meter': 16}");
    assert_refused("6104 pages of 2048 x 2048");
    attempt("{'size': 16384, 'texels_per_meter': 4}");
    assert_refused("is 4 pages");

    add_specks(2000);
    attempt("{'size': 16}");
    assert_refused("raise lightmap.size");
}

START_TEST(a_shared_mesh_that_no_page_can_hold_is_refused)
{
    add_specks(450);
    maker_copy(&maker, 0, v3_splat(1), ORIGIN);
    attempt("{'size': 64}");
    assert_refused("\"leaves\" is placed several times");
    build("{'size': 66}");
    ck_assert_uint_eq(atlas->page_count, 2);
}

START_TEST(a_scene_with_nothing_to_light_is_refused)
{
    add_floor("floor", 1);
    maker.instances.items[0].flags = 0;
    attempt("{}");
    assert_refused("no mesh gets a lightmap");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, a_lone_floor_fills_the_page, 0, 2);
    tcase_add_test(tests, density_follows_the_instance_factor);
    tcase_add_loop_test(tests, a_mirrored_copy_has_as_many_texels, 0, 2);
    tcase_add_test(tests, copies_of_very_different_size_keep_gap_and_density);
    tcase_add_test(tests, a_cube_stretched_into_wall_and_floor_suits_both);
    tcase_add_test(tests, a_backdrop_gives_way_unless_the_user_chose);
    tcase_add_loop_test(tests, floors_and_rooms_are_no_backdrops, 0, 2);
    tcase_add_loop_test(tests, pages_are_added_only_when_charts_cannot_fit, 0, 2);
    tcase_add_test(tests, a_set_density_takes_the_pages_that_it_needs);
    tcase_add_test(tests, too_many_pages_are_refused_with_their_number);
    tcase_add_test(tests, a_shared_mesh_that_no_page_can_hold_is_refused);
    tcase_add_test(tests, a_scene_with_nothing_to_light_is_refused);
}
