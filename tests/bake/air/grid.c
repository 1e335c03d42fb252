#include "tests/bake/air/air.h"

/* The linear red of a side of the cell at a point of the game's world, for exposure 1. */
static double side_at(const struct baked *baked, float x, float z, int side)
{
    struct bytes file = run_artifact(&baked->run, "lightgrid.dat");
    int width = short_at(file, 8), height = short_at(file, 12);
    ck_assert_uint_eq(file.size, 32 + 24 * (size_t)width * (size_t)height);
    int cell = (int)(z * (float)height / float_at(file, 20)) * width +
               (int)(x * (float)width / float_at(file, 16));
    const uint8_t *color = file.data + 32 + 24 * cell + 4 * side;
    ck_assert_int_eq(color[3], 255);
    return pow(color[2] / 255.0 * 4 * float_at(file, 24), 2.2);
}

enum {
    PLUS_X,
    MINUS_X,
    PLUS_Y,
    MINUS_Y,
    PLUS_Z,
    MINUS_Z
};

#define GRID                                                                                     \
    "'outputs': 'lightgrid', 'exposure': 1, 'lightgrid': {'width': 20, 'height': 10, 'bounds': " \
    "[20, 10]}"

/* It covers the game's X from 0 to 20 and Z from 0 to 10. */
static struct level *arena(float albedo)
{
    struct level *level = level_new();
    level_material(level, albedo, "");
    level_floor(level, (vec3){10, 0, -5}, 400, 400);
    level_place(level);
    level_material(level, 0, "");
    return level;
}

START_TEST(a_cell_is_an_ambient_cube_in_the_games_axes)
{
    struct level *level = arena(0.5f);
    level_light(level, "'type': 'directional', 'intensity': %.7f, 'color': [1, 0.2, 0]", PI);
    level_aim(level, ORIGIN, (vec3){-2, -6, 3});
    struct baked *baked = bake(
        level, GRID ", 'lightgrid.light_scale': %g, 'lightgrid.fullbright': 0.75", _i ? 0.5 : 0.25);
    struct bytes file = run_artifact(&baked->run, "lightgrid.dat");
    ck_assert_mem_eq(file.data, "\3\0\0\0\x20\0\0\0\x14\0\0\0\x0a\0\0\0\0\0\xa0\x41\0\0\x20\x41",
                     24);
    ck_assert_float_eq(float_at(file, 28), 0.75f);
    ck_assert_int_eq(file.data[32], 0);
    double ground = 0.5 * 6 / 7, wanted[] = {2 / 7.0 + ground / 2, ground / 2, 6 / 7.0, ground,
                                             3 / 7.0 + ground / 2, ground / 2};
    for (int side = 0; side < 6; side++)
        assert_within(side_at(baked, 7.5f, 4.5f, side), wanted[side], 0.04);
    ck_assert(!baked_warns(baked, "fitted"));
    baked_free(baked);
}
END_TEST

START_TEST(only_occluders_shade_the_grid)
{
    struct level *level = arena(0.5f);
    level_floor(level, (vec3){5, 3, -8}, 4, 4);
    level_mesh(level);
    level_node(level, "'mesh': 1");
    level_node(level, "'mesh': 1, 'translation': [10, 0, 0], 'extras': {'lightgrid_occluder': %s}",
               _i ? "0" : "false");
    level_sun(level, PI / 2, DOWN);
    struct baked *baked = bake(level, GRID);
    assert_below(side_at(baked, 5.5f, 8.5f, PLUS_Y), 0);
    assert_near(side_at(baked, 5.5f, 2.5f, PLUS_Y), 0.5);
    assert_near(side_at(baked, 15.5f, 8.5f, PLUS_Y), 0.5);
    assert_within(side_at(baked, 15.5f, 8.5f, MINUS_Y), 0.25, 0.04);
    baked_free(baked);
}
END_TEST

/* A lamp's light on the upward side tells how high a cell was sampled. */
static double height_at(const struct baked *baked, float x, float z)
{
    return 50 - sqrt(2000 / (PI * side_at(baked, x, z, PLUS_Y)));
}

START_TEST(cells_follow_the_ground_nearest_to_the_main_level)
{
    struct level *level = level_new();
    level_floor(level, (vec3){4, 0, -5}, 8, 10);
    level_floor(level, (vec3){16, 0, -5}, 8, 10);
    level_floor(level, (vec3){10, -30, -4}, 4, 8);
    level_floor(level, (vec3){10, 10, -5}, 4, 2);
    level_mesh(level);
    level_node(level, "'mesh': 0, 'extras': {'lightgrid_occluder': false}");
    level_lamp(level, 2000, (vec3){10, 50, -5});
    struct baked *baked = bake(level, GRID ", 'lightgrid.sample_height': 3%s",
                               _i ? ", 'lightgrid.ground_level': -25" : "");
    assert_below(fabs(height_at(baked, 7.5f, 4.5f) - 3), 0.5);
    assert_below(fabs(height_at(baked, 10.5f, 4.5f) - (_i ? -27 : 13)), 0.7);
    assert_below(fabs(height_at(baked, 10.5f, 1.5f) + 27), 0.7);
    /* No ground here: it is as high as the floor beside it. */
    assert_below(fabs(height_at(baked, 8.5f, 9.5f) - 3), 0.6);
    baked_free(baked);
}
END_TEST

START_TEST(a_fitted_grid_gives_its_corner_and_samples_under_the_roof)
{
    struct level *level = two_rooms();
    level_floor(level, (vec3){0, 2.2f, 0}, 8, 4);
    level_place(level);
    struct baked *baked = bake(level, "'outputs': 'lightgrid', 'exposure': 0.1, 'sky.color': 5, "
                                      "'lightgrid': {'width': 32, 'height': 16}");
    ck_assert(baked_warns(baked, "X = -4, Z = -2"));
    ck_assert_double_gt(side_at(baked, 2, 2, PLUS_Y), 0.5);
    for (int i = 0; i < 6 * 15; i++) {
        int column = i / 6;
        assert_below(side_at(baked, 4.3f + 0.25f * (float)column, 2, i % 6), 0);
    }
    baked_free(baked);
}
END_TEST

/* A pit with a bridge over it and a canopy over that. */
static struct level *bridged_pit(void)
{
    struct level *level = level_new();
    const float heights[] = {-20, 0.5f, 12};
    level_floor(level, (vec3){4, 0, -5}, 8, 10);
    level_floor(level, (vec3){16, 0, -5}, 8, 10);
    level_place(level);
    for (int i = 0; i < 3; i++) {
        level_floor(level, (vec3){10, heights[i], -5}, 4, i ? 2 : 10);
        level_mesh(level);
        level_node(level, "'mesh': %d, 'extras': {'lightgrid_occluder': false}", i + 1);
    }
    level_lamp(level, 2000, (vec3){10, 50, -5});
    return level;
}

static const struct {
    const char *settings;
    float height;
} placings[] = {
    {"'seed': 0", 3.5f},
    {"'lightgrid.ground': 'node1'", -17},
    {"'rules.nodes': [{'match': 'node2', 'lightgrid_ground': false}]", 15},
    {"'lightgrid.placement': 'absolute'", 3},
    {"'lightgrid.placement': 'absolute', 'lightgrid.sample_height': -9", -9},
};

START_TEST(a_bridge_is_sampled_on_the_bridge_unless_the_job_says_otherwise)
{
    struct baked *baked =
        bake(bridged_pit(), GRID ", %s%s",
             strstr(placings[_i].settings, "sample_height") ? "" : "'lightgrid.sample_height': 3, ",
             placings[_i].settings);
    assert_within(50 - height_at(baked, 10.5f, 4.5f), 50 - placings[_i].height, 0.005);
    baked_free(baked);
}
END_TEST

START_TEST(the_wikis_layout_has_four_sides_then_sky_then_bounce)
{
    struct level *level = arena(0.5f);
    level_sun(level, PI / 2, (vec3){-2, -6, 3});
    struct baked *baked = bake(level, GRID ", 'lightgrid.layout': 'wiki', 'sky.color': 0.25");
    double ground = 0.5 * (3 / 7.0 + 0.25), around = (ground + 0.25) / 2;
    double wanted[] = {1 / 7.0 + around, around, 1.5 / 7 + around, around, 0.25, ground / 2};
    for (int side = 0; side < 6; side++)
        assert_within(side_at(baked, 7.5f, 4.5f, side), wanted[side], 0.04);
    baked_free(baked);
}
END_TEST

START_TEST(an_automatic_light_scale_fits_the_brightest_side)
{
    struct level *level = arena(0);
    level_sun(level, 20 * PI, DOWN);
    struct baked *baked = bake(level, GRID ", 'lightgrid.light_scale': 'auto'");
    assert_near(noted_number(baked->manifest, "lightgrid.light_scale"), pow(20, 1 / 2.2) / 4);
    assert_near(side_at(baked, 7.5f, 4.5f, PLUS_Y), 20);
    assert_below(noted_number(baked->manifest, "lightgrid.clipped_sides"), 0);
    baked_free(baked);
}
END_TEST

START_TEST(league_has_the_sun_in_its_grid_although_the_game_draws_it)
{
    struct level *level = arena(0);
    level_sun(level, PI / 2, DOWN);
    struct baked *baked =
        bake(level, GRID ", 'target': '%s', 'rules.lights': [{'match': '*', 'bake': 'indirect'}]",
             _i ? "league" : "generic");
    assert_near(side_at(baked, 7.5f, 4.5f, PLUS_Y), _i * 0.5);
    baked_free(baked);
}
END_TEST

enum {
    OLD_CELLS = 10 * 5,
    OLD_SIZE = 32 + 24 * OLD_CELLS
};

/* Rebakes the first `size` bytes of a grid of 10 x 5 cells over 20 x 10 whose colours are all 7. */
static struct baked *rebake(uint8_t old[OLD_SIZE], size_t size, const char *more)
{
    const uint32_t integers[] = {3, 32, 10, 5};
    const float floats[] = {20, 10, 0.5f, 1.22f};
    memset(old, 7, OLD_SIZE);
    memcpy(old, integers, sizeof integers);
    memcpy(old + sizeof integers, floats, sizeof floats);
    struct level *level = arena(0);
    level_sun(level, PI, DOWN);
    return bake_with(
        level, "file/my grids/LightGrid.DAT", (struct bytes){old, size},
        quoted_json("{'outputs': 'lightgrid', 'exposure': 1, 'lightgrid': {%s}}", more));
}

START_TEST(an_uploaded_grid_gives_its_header_and_the_cells_outside_a_region)
{
    uint8_t old[OLD_SIZE];
    struct baked *baked =
        rebake(old, OLD_SIZE,
               _i ? "'base': 'lightgrid.dat', 'region_min': [4, 2.5], 'region_max': [9, 7]" : "");
    ck_assert_msg(baked->run.ok, "%s", baked->run.error.message);
    struct bytes file = run_artifact(&baked->run, "lightgrid.dat");
    ck_assert_mem_eq(file.data, old, 32);
    for (int cell = 0; cell < OLD_CELLS; cell++) {
        int x = cell % 10 * 2 + 1, z = cell / 10 * 2 + 1;
        if (!_i || (x >= 4 && x <= 9 && z >= 3 && z <= 7))
            assert_near(side_at(baked, (float)x, (float)z, PLUS_Y), 1);
        else
            ck_assert_mem_eq(file.data + 32 + 24 * cell, old + 32, 24);
    }
    baked_free(baked);
}
END_TEST

static const struct {
    size_t size;
    const char *settings, *message;
} bad_rebakes[] = {
    {OLD_SIZE - 1, "", "my grids/LightGrid.DAT: it is cut off"},
    {OLD_SIZE, "'sample_height': -1", "negative only with"},
    {OLD_SIZE, "'base': 'other.dat'", "no uploaded file is called \"other.dat\""},
    {OLD_SIZE, "'region_min': [0, 50]", "the grid's Z runs from 0 to 10"},
};

START_TEST(a_rebake_that_cannot_be_done_is_refused)
{
    uint8_t old[OLD_SIZE];
    struct baked *baked = rebake(old, bad_rebakes[_i].size, bad_rebakes[_i].settings);
    ck_assert(!baked->run.ok);
    ck_assert_msg(strstr(baked->run.error.message, bad_rebakes[_i].message), "%s",
                  baked->run.error.message);
    baked_free(baked);
}
END_TEST

START_TEST(another_kind_of_dat_file_is_passed_over)
{
    struct baked *baked =
        bake_with(arena(0), "file/notes.dat", (struct bytes){(const uint8_t *)"notes", 5},
                  quoted_json("{" GRID "}"));
    ck_assert(baked_warns(baked, "notes.dat is no light grid"));
    assert_near(side_at(baked, 19.5f, 9.5f, PLUS_Y), 1);
    baked_free(baked);
}
END_TEST

START_TEST(a_fitted_grid_stays_in_place_when_it_is_rebaked)
{
    struct baked *first =
        bake(two_rooms(),
             "'outputs': 'lightgrid', 'bounces': 0, 'lightgrid': {'width': 8, 'height': 4}");
    struct bytes old = run_artifact(&first->run, "lightgrid.dat");
    struct baked *second = bake_with(two_rooms(), "file/old.dat", old,
                                     quoted_json("{'outputs': 'lightgrid', 'bounces': 0}"));
    ck_assert_mem_eq(run_artifact(&second->run, "lightgrid.dat").data, old.data, old.size);
    baked_free(first);
    baked_free(second);
}
END_TEST

void add_grid_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_cell_is_an_ambient_cube_in_the_games_axes, 0, 2);
    tcase_add_loop_test(tests, only_occluders_shade_the_grid, 0, 2);
    tcase_add_loop_test(tests, cells_follow_the_ground_nearest_to_the_main_level, 0, 2);
    tcase_add_test(tests, a_fitted_grid_gives_its_corner_and_samples_under_the_roof);
    tcase_add_loop_test(tests, a_bridge_is_sampled_on_the_bridge_unless_the_job_says_otherwise, 0,
                        COUNT_OF(placings));
    tcase_add_test(tests, the_wikis_layout_has_four_sides_then_sky_then_bounce);
    tcase_add_test(tests, an_automatic_light_scale_fits_the_brightest_side);
    tcase_add_loop_test(tests, league_has_the_sun_in_its_grid_although_the_game_draws_it, 0, 2);
    tcase_add_loop_test(tests, an_uploaded_grid_gives_its_header_and_the_cells_outside_a_region, 0,
                        2);
    tcase_add_loop_test(tests, a_rebake_that_cannot_be_done_is_refused, 0, COUNT_OF(bad_rebakes));
    tcase_add_test(tests, another_kind_of_dat_file_is_passed_over);
    tcase_add_test(tests, a_fitted_grid_stays_in_place_when_it_is_rebaked);
}
