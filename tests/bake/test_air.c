/* Probes and the light grid, read from their files as the games read them. */
#include "tests/bake/air/air.h"

static float float_at(struct bytes file, size_t offset)
{
    float value;
    memcpy(&value, file.data + offset, sizeof value);
    return value;
}

static int short_at(struct bytes file, size_t offset)
{
    return file.data[offset] | file.data[offset + 1] << 8;
}

struct probe {
    const uint8_t *lights, *indirect, *visibilities;
    int count;
};

/* The probe nearest to a point. Also checks that the file ends with its last probe. */
static struct probe probe_near(struct bytes file, vec3 point)
{
    ck_assert_mem_eq(file.data, "Prob\x64\x00", 6);
    int wanted = 0, total = 1;
    for (int axis = 0; axis < 3; axis++) {
        float steps =
            (v3_axis(point, axis) - float_at(file, 12 + 4 * axis)) / float_at(file, 24 + 4 * axis);
        wanted += total * clampi((int)roundf(steps), 0, short_at(file, 6 + 2 * axis) - 1);
        total *= short_at(file, 6 + 2 * axis);
    }
    const uint8_t *first = file.data + 38 + 49 * short_at(file, 36), *second = first;
    for (int i = 0; i < total; i++)
        second += 1 + *second;
    struct probe probe = {0};
    for (int i = 0; i < total; i++, second += 3 + *first, first += 1 + *first)
        if (i == wanted)
            probe = (struct probe){first + 1, second, second + 3, *first};
    ck_assert_ptr_eq(second, file.data + file.size);
    ck_assert_ptr_nonnull(probe.indirect);
    return probe;
}

static struct level *two_rooms(void)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_box(level, UP, (vec3){8, 2, 4}, 0, true);
    level_box(level, UP, (vec3){0.6f, 2, 4}, 0, false);
    level_place(level);
    level_lamp(level, 10, (vec3){-2, 1.5f, 0.1f});
    return level;
}

START_TEST(probes_find_a_rooms_lamp_and_none_next_door)
{
    struct baked *baked =
        bake(two_rooms(), "'outputs': 'probes', 'probes.density': 16, 'sky.color': 5");
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    ck_assert_mem_eq(file.data + 6, "\x10\0\x04\0\x08\0", 6);
    for (int axis = 0; axis < 3; axis++) {
        assert_near(float_at(file, 12 + 4 * axis), ((float[]){-3.75f, 0.25f, -1.75f}[axis]));
        assert_near(float_at(file, 24 + 4 * axis), 0.5);
        assert_near(float_at(file, 39 + 4 * axis), ((float[]){-2, 1.5f, 0.1f}[axis]));
    }
    ck_assert_int_eq(short_at(file, 36), 1);
    ck_assert_int_eq(file.data[38], 0);

    struct probe lit = probe_near(file, (vec3){-2, 1, 1});
    ck_assert_int_eq(lit.count, 1);
    ck_assert_int_eq(lit.lights[0], 0);
    ck_assert_int_eq(lit.visibilities[0], 127);
    ck_assert_int_gt(lit.indirect[0], 30);
    /* The first of these is inside the wall, on the lit side. */
    ck_assert_int_gt(probe_near(file, (vec3){-0.25f, 1, 1}).indirect[0], 30);
    for (int i = 0; i < 8; i++) {
        struct probe dark = probe_near(file, (vec3){0.25f + 0.5f * (float)i, 0.25f, 0.25f});
        ck_assert_int_eq(dark.count, 0);
        ck_assert_mem_eq(dark.indirect, "\0\0\0", 3);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_probe_in_a_furnace_holds_its_radiance)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "'emissiveFactor': [1, 0.5, 0]");
    level_box(level, ORIGIN, v3_splat(2), 0, true);
    level_place(level);
    struct baked *baked =
        bake(level, "'outputs': 'probes', 'probes.density': 8, 'bounces': 2, 'exposure': 0.25");
    struct probe probe =
        probe_near(run_artifact(&baked->run, "scene.probe"), (vec3){0.1f, 0.4f, -0.4f});
    assert_near(probe.indirect[0], 127 * pow(0.25 * 1.75, 1 / 2.2));
    assert_near(probe.indirect[1], 127 * pow(0.125 * 1.75, 1 / 2.2));
    ck_assert_int_eq(probe.indirect[2], 0);
    baked_free(baked);
}
END_TEST

START_TEST(a_flat_scene_has_its_probes_above_it)
{
    struct level *level = level_new_floor(8);
    level_light(level, "'type': 'spot', 'intensity': 5, 'spot': {'outerConeAngle': 0.5}");
    level_aim(level, (vec3){0.5f, 3, 0.5f}, DOWN);
    level_sun(level, 1, (vec3){0.6f, -0.8f, 0});
    struct baked *baked =
        bake(level, "'outputs': 'probes', 'probes.density': 8, 'output_name': 'Level 1'");
    struct bytes file = run_artifact(&baked->run, "Level 1.probe");
    assert_near(float_at(file, 16), 0.5);
    assert_near(float_at(file, 28), 1);
    ck_assert_int_eq(file.data[38], 1);
    assert_near(float_at(file, 38 + 45), 0.5);
    ck_assert_int_eq(file.data[87], 2);
    assert_near(float_at(file, 87 + 13), 0.6);
    ck_assert_int_eq(probe_near(file, (vec3){0.5f, 0, 0.5f}).count, 2);
    ck_assert_int_eq(probe_near(file, (vec3){3.5f, 0, 0.5f}).count, 1);
    baked_free(baked);
}
END_TEST

START_TEST(lights_past_the_files_limit_become_indirect)
{
    struct level *level = level_new_floor(2);
    for (int i = 0; i < 300; i++)
        level_lamp(level, i < 44 ? 1 : 2, (vec3){0, 11, 0});
    struct baked *baked = bake(level, "'outputs': 'probes', 'probes.density': 1, 'exposure': 1");
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    ck_assert_int_eq(short_at(file, 36), 256);
    ck_assert_int_eq(probe_near(file, ORIGIN).count, 4);
    assert_near(probe_near(file, ORIGIN).indirect[0],
                127 * pow((44 + 252 * 2) / 100.0 / (4 * PI), 1 / 2.2));
    ck_assert(baked_warns(baked, "300 lights"));
    baked_free(baked);
}
END_TEST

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

void add_tests(TCase *tests)
{
    add_mask_tests(tests);
    tcase_add_test(tests, probes_find_a_rooms_lamp_and_none_next_door);
    tcase_add_test(tests, a_probe_in_a_furnace_holds_its_radiance);
    tcase_add_test(tests, a_flat_scene_has_its_probes_above_it);
    tcase_add_test(tests, lights_past_the_files_limit_become_indirect);
    tcase_add_loop_test(tests, a_cell_is_an_ambient_cube_in_the_games_axes, 0, 2);
    tcase_add_loop_test(tests, only_occluders_shade_the_grid, 0, 2);
    tcase_add_loop_test(tests, cells_follow_the_ground_nearest_to_the_main_level, 0, 2);
    tcase_add_test(tests, a_fitted_grid_gives_its_corner_and_samples_under_the_roof);
}
