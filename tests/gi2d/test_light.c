/* 2D light against closed forms. */
#include "tests/gi2d/flat.h"

#define EACH_PIXEL(flat)                    \
    for (int y = 0; y < (flat).height; y++) \
        for (int x = 0; x < (flat).width; x++)

#define DIRECT "'bounces': 0"
/* Closes the square from -40 to 40. `more` are further fields of each wall. */
#define ROOM(more)                                      \
    "{'center': [45, 0], 'half_size': [5, 50]" more     \
    "}, {'center': [-45, 0], 'half_size': [5, 50]" more \
    "}, {'center': [0, 45], 'half_size': [50, 5]" more  \
    "}, {'center': [0, -45], 'half_size': [50, 5]" more "}"

START_TEST(the_minimal_scene_has_its_values)
{
    struct flat flat = flat_bake(
        DIRECT, "'bounds': [-256, -256, 256, 256], 'size': [512, 512],"
                "'occluders': [{'center': [0, 0], 'half_size': [40, 20]}], 'lights': ["
                "{'position': [-128, -128], 'color': [1, 0, 0], 'falloff': [1.5, 10, 0.005]},"
                "{'position': [128, -128], 'color': [0, 0, 1], 'falloff': [1.5, 10, 0.005]},"
                "{'position': [0, 128], 'color': [0, 1, 0], 'falloff': [1.5, 10, 0.005]}]");
    vec3 above = flat_at(&flat, 0, 128), below = flat_at(&flat, 0, -128);
    assert_near(above.x, 0.003575, 0.01);
    assert_near(above.y, 0.15, 0.01);
    assert_near(above.z, 0.003575, 0.01);
    assert_near(below.x, 0.016319, 0.01);
    assert_near(below.y, 0, 0);
    assert_near(below.z, 0.016319, 0.01);
    flat_free(&flat);
}
END_TEST

START_TEST(a_disc_gives_its_angle)
{
    static const char *const discs[] = {
        "'lights': [{'type': 'disc', 'position': [0, 0], 'radius': 10, 'intensity': 3}]",
        "'occluders': [{'center': [0, 0], 'radius': 10, 'emission': 3}]",
        "'occluders': [{'center': [0, 0], 'radius': 10, 'emission': 3, 'transmission': 1}]"};
    struct flat flat = flat_bake("", SMALL ", %s", discs[_i]);
    EACH_PIXEL(flat)
    {
        double distance = hypot(x - 64, y - 64), got = flat_pixel(&flat, x, y).x;
        double want = distance < 10 ? 3 : 3 * asin(10 / distance) / M_PI;
        if (fabs(distance - 10) > 0.9 && fabs(got - want) > 0.01 * want)
            ck_abort_msg("%g, not %g, at a distance of %g", got, want, distance);
    }
    flat_free(&flat);
}
END_TEST

START_TEST(skylight_reaches_the_borders_evenly)
{
    struct flat flat = flat_bake(_i ? "'target': 'bevy'" : "",
                                 "'bounds': [0, 0, 256, 256], 'skylights': [{'intensity': 0.5}]");
    /* Half of it directly, and half of 1.2 times it from the floor. */
    double want = _i ? 0.55 : 0.5;
    EACH_PIXEL(flat)
    if (fabs(flat_pixel(&flat, x, y).y - want) > 0.001)
        ck_abort_msg("%g at %d, %d", flat_pixel(&flat, x, y).y, x, y);
    flat_free(&flat);
}
END_TEST

START_TEST(a_round_light_at_the_centre_is_its_own_mirror_image)
{
    struct flat flat = flat_bake(_i ? "'target': 'bevy'" : "",
                                 "'bounds': [0, 0, 256, 256], 'lights': [{'position': [128, 128], "
                                 "'radius': 8, 'falloff': [1.5, 10, 0.005]}]");
    double worst = 0;
    EACH_PIXEL(flat)
    {
        float here = flat_pixel(&flat, x, y).x;
        worst = fmax(worst, fabsf(flat_pixel(&flat, 255 - x, y).x / here - 1));
        worst = fmax(worst, fabsf(flat_pixel(&flat, x, 255 - y).x / here - 1));
    }
    ck_assert_double_le(worst, _i ? 0.04 : 0.001);
    flat_free(&flat);
}
END_TEST

START_TEST(a_wall_one_unit_thick_lets_nothing_through)
{
    static const int sizes[] = {1, 2, 5, 8, 16, 64};
    static const double turns[] = {0, 0, 45, 17, 90};
    double turn = turns[_i % 5], shift = _i % 5 == 1 ? 0.5 : 0;
    vec2 across = {(float)cos(turn * M_PI / 180), (float)sin(turn * M_PI / 180)};
    char *settings =
        flat_text("'gi2d.probe_size': %d, 'gi2d.size': %d, 'quality': 'draft', 'target': '%s'",
                  sizes[_i / 5], _i % 4 == 3 ? 43 : 129, _i % 2 ? "bevy" : "generic");
    struct flat flat = flat_bake(
        settings,
        SMALL
        ", 'occluders': [{'center': [%g, 0], 'half_size': [0.5, 5000], 'rotation': %g, 'albedo': "
        "1},"
        "{'center': [%g, %g], 'radius': 9}, {'center': [%g, %g], 'radius': 5, 'emission': 9}],"
        "'lights': [{'position': [%g, %g], 'radius': 30, 'falloff': [9, 1, 0.01]},"
        "{'position': [%g, %g], " EVEN "}]",
        shift, turn, 30 * across.x, 30 * across.y, -30 * across.x, -30 * across.y, -2 * across.x,
        -2 * across.y, shift - 0.5 * across.x - 20 * across.y, -0.5 * across.y + 20 * across.x);
    EACH_PIXEL(flat)
    {
        double side = v2_dot(flat_center(&flat, x, y), across) - shift;
        float light = v3_largest(flat_pixel(&flat, x, y));
        if (side > 0.499 ? light != 0 : side < -0.6 && !(light > 0))
            ck_abort_msg("%g at %d, %d, which is %g past the wall", light, x, y, side);
    }
    flat_free(&flat);
    free(settings);
}
END_TEST

START_TEST(a_glowing_room_sums_to_the_geometric_series)
{
    static const int bounces[] = {0, 1, 4, 64};
    static const char *const rooms[] = {ROOM(", 'emission': 1, 'albedo': [0.5, 0.8, 0]"),
                                        "{'tiles': ['###', '#.#', '###'], 'bounds': [-120, -120, "
                                        "120, 120], 'emission': 1, 'albedo': [0.5, 0.8, 0]}"};
    char *settings = flat_text("'bounces': %d", bounces[_i / 2]);
    struct flat flat =
        flat_bake(settings, "'bounds': [-40, -40, 40, 40], 'occluders': [%s]", rooms[_i % 2]);
    int terms = bounces[_i / 2] + 1;
    vec3 want = {(1 - powf(0.5f, terms)) / 0.5f, (1 - powf(0.8f, terms)) / 0.2f, 1};
    EACH_PIXEL(flat)
    {
        vec3 miss = v3_abs(v3_sub(flat_pixel(&flat, x, y), want));
        if (miss.x > 0.01 * want.x || miss.y > 0.01 * want.y || miss.z > 0.01)
            ck_abort_msg("off by %g %g %g at %d, %d", miss.x, miss.y, miss.z, x, y);
    }
    flat_free(&flat);
    free(settings);
}
END_TEST

START_TEST(a_lit_wall_gives_its_colour)
{
    /* Facing a light of 1, its radiance is pi * albedo; from (0, 0) it fills a quarter turn. */
    struct flat flat = flat_bake(
        "'gi2d.direct_weight': 0.25, 'gi2d.indirect_weight': 2",
        SMALL ", 'lights': [{'type': 'directional', 'direction': [1, 0]}],"
              "'occluders': [{'center': [35, 0], 'half_size': [5, 30], 'albedo': [0.8, 0.2, 0]}]");
    assert_near(flat_at(&flat, 0, 0).x, 0.25 + 2 * 0.8 * M_PI / 4, 0.01);
    assert_near(flat_at(&flat, 0, 0).y, 0.25 + 2 * 0.2 * M_PI / 4, 0.01);
    assert_near(flat_at(&flat, 0, 0).z, 0.25, 0.001);
    ck_assert_float_lt(flat_at(&flat, 50, 0).x, 1e-6f);
    flat_free(&flat);
}
END_TEST

START_TEST(glass_tints_all_light_once)
{
    static const char *const lights[] = {
        "'lights': [{'position': [-50, 0], " EVEN "}], 'occluders': [",
        "'lights': [{'position': [-50, 0], 'radius': 4, " EVEN "}], 'occluders': [",
        "'occluders': [{'tiles': ['#'], 'bounds': [-60, -80, -50, 80], 'emission': 4},"};
    struct flat flat = flat_bake(
        DIRECT,
        SMALL ", %s {'center': [0, 0], 'half_size': [4, 500], 'transmission': [1, 0.5, 0]},"
              "{'center': [6, 0], 'half_size': [2, 500], 'transmission': 0.5}]",
        lights[_i]);
    assert_near(flat_at(&flat, 30, 0).x, 0.5, 0.01);
    assert_near(flat_at(&flat, 30, 0).y, 0.25, 0.01);
    assert_near(flat_at(&flat, 30, 0).z, 0, 0);
    flat_free(&flat);
}
END_TEST

START_TEST(an_emissive_box_and_a_line_give_their_angle)
{
    static const char *const sources[] = {
        "'occluders': [{'center': [25, 0], 'half_size': [5, 20], 'emission': [1, 0, 0], "
        "'intensity': 2}]",
        "'occluders': [{'points': [[20, -20], [20, 20], [30, 0]], 'emission': 2}]",
        "'lights': [{'type': 'line', 'from': [20, -20], 'to': [20, 20], 'intensity': 2}]",
        "'lights': [{'type': 'line', 'from': [20, 20], 'to': [20, -20], 'intensity': 2}]"};
    struct flat flat = flat_bake("", SMALL ", %s", sources[_i]);
    assert_near(flat_at(&flat, 0, 0).x, 0.5, 0.002);
    assert_near(flat_at(&flat, -20, 20).x, 0.25, 0.002);
    if (_i < 2)
        assert_near(flat_at(&flat, 22, 0).x, 2, 0.002);
    flat_free(&flat);
}
END_TEST

START_TEST(a_spot_fades_between_its_angles)
{
    struct flat flat = flat_bake(
        "", SMALL ", 'lights': [{'type': 'spot', 'position': [0, 0], "
                  "'direction': [0, 3], 'inner_angle': 30, 'outer_angle': 60, " EVEN "}]");
    assert_near(flat_at(&flat, 10, 40).x, 1, 0.001);
    assert_near(flat_at(&flat, 30, 30).x, pow((sqrt(0.5) - 0.5) / (sqrt(0.75) - 0.5), 2), 0.002);
    assert_near(flat_at(&flat, 40, 10).x, 0, 0);
    flat_free(&flat);
}
END_TEST

START_TEST(soft_shadows_show_the_share_of_the_light_in_view)
{
    /* A screen covers all that is below y = 0. From (40, 4) its edge hides a quarter of each. */
    static const struct {
        const char *light;
        double whole;
    } cases[] = {{"'position': [-40, 0], 'radius': 8, " EVEN, 1},
                 {"'type': 'directional', 'direction': [1, 0], 'angle': 22.62", 1},
                 {"'type': 'line', 'from': [-40, -8], 'to': [-40, 8]", 0.031654}};
    struct flat flat = flat_bake(
        DIRECT,
        SMALL ", 'lights': [{%s}], 'occluders': [{'center': [0, -500], 'half_size': [0, 500]}]",
        cases[_i].light);
    assert_near(flat_at(&flat, 40, 0).x, cases[_i].whole * 0.5, 0.01);
    assert_near(flat_at(&flat, 40, 4).x, cases[_i].whole * 0.75, 0.01);
    assert_near(flat_at(&flat, 40, -10).x, 0, 0);
    flat_free(&flat);
}
END_TEST

START_TEST(a_mask_keeps_the_skylight_out_and_walls_do_not)
{
    struct flat flat =
        flat_bake("'sky.color': 0.125", SMALL
                  ", 'skylights': [{'color': [1, 0, 0]}, {'intensity': 0.25}], 'occluders': [" ROOM(
                      "") "],"
                          "'skylight_masks': [{'center': [20, 0], 'half_size': [10, 5]}]");
    assert_near(flat_at(&flat, 0, 0).x, 1.375, 0.001);
    assert_near(flat_at(&flat, 20, 6).y, 0.375, 0.001);
    assert_near(flat_at(&flat, 29, 4).x, 0, 0);
    flat_free(&flat);
}
END_TEST

START_TEST(a_wall_has_a_rim_where_it_faces_the_light)
{
    struct flat flat = flat_bake(_i ? DIRECT ", 'gi2d.rim': 0" : DIRECT,
                                 SMALL ", 'lights': [{'position': [-50, 0], " EVEN "}],"
                                       "'occluders': [{'center': [0, 0], 'half_size': [20, 20]}]");
    assert_near(flat_at(&flat, -17, 0).x, _i ? 0 : 0.75 * 0.75, 0.002);
    assert_near(flat_at(&flat, 0, 0).x, 0, 0);
    assert_near(flat_at(&flat, 17, 0).x, 0, 0);
    flat_free(&flat);
}
END_TEST

START_TEST(bevy_has_its_own_colours_and_gain)
{
    struct flat flat =
        flat_bake(_i ? "'target': 'bevy'" : "'exposure': 4",
                  SMALL ", 'floor': 0.5, 'skylights': [{'color': '#808080', 'intensity': 0.1}]");
    double light = _i ? 0.11 * 128 / 255 : 0.021586;
    double shown = _i ? 12.92 * light * (1 + 0.15 * (0.999 - light)) : 4 * light;
    assert_near(flat_at(&flat, 0, 0).x, light, 0.002);
    flat_open(&flat, "gi2d.png");
    ck_assert_double_eq_tol(flat_at(&flat, 0, 0).x, 255 * pow(shown, 1 / 2.2), 1);
    flat_open(&flat, "gi2d_preview.png");
    ck_assert_double_eq_tol(flat_at(&flat, 0, 0).x, 255 * pow(shown / 2, 1 / 2.2), 1);
    flat_free(&flat);
}
END_TEST

START_TEST(layers_share_only_what_the_scene_gives_all)
{
    struct flat flat = flat_bake(
        DIRECT ", 'output_name': 'Keep'", SMALL
        ", 'lights': [{'position': [-50, 0], 'color': [1, 0, 0], " EVEN "}], 'layers': ["
        "{'name': 'floor', 'occluders': [{'center': [0, 0], 'radius': 10}]},"
        "{'name': 'roof', 'lights': [{'position': [-50, 0], 'color': [0, 2, 0], " EVEN "}]}]");
    flat_open(&flat, "Keep.exr");
    assert_near(flat_at(&flat, 30, 0).x, 0, 0);
    assert_near(flat_at(&flat, -30, 0).x, 1, 0);
    assert_near(flat_at(&flat, -30, 0).y, 0, 0);
    flat_open(&flat, "Keep_1.exr");
    assert_near(flat_at(&flat, 30, 0).x, 1, 0);
    assert_near(flat_at(&flat, 30, 0).y, 2, 0);
    flat_free(&flat);
}
END_TEST

START_TEST(a_view_has_any_size_scale_and_rotation)
{
    /* Turned a quarter, the image's right is the scene's up. A pixel is 0.1 by 0.25 units. */
    struct flat flat = flat_bake(
        "", "'bounds': [1e6, 2e6, 1000030.1, 2000010.25], 'size': [301, 41], 'rotation': 90,"
            "'lights': [{'position': [1000013.05, 2000015.125], 'falloff': [1, 1, 1]}]");
    ck_assert(flat.width == 301 && flat.height == 41);
    assert_near(flat_pixel(&flat, 250, 12).x, 1, 0.001);
    assert_near(flat_pixel(&flat, 220, 28).x, 1.0 / 26, 0.001);
    flat_free(&flat);
}
END_TEST

START_TEST(light_of_any_strength_survives)
{
    double strength = _i ? 1e8 : 1e-9;
    struct flat flat = flat_bake(
        "", SMALL ", 'lights': [{'position': [0, 0], 'intensity': %g, " EVEN "}]", strength);
    assert_near(flat_at(&flat, 9, 9).x, strength, 0.001);
    flat_free(&flat);
}
END_TEST

START_TEST(the_distance_field_is_exact_and_signed)
{
    /* Two boxes that overlap, two that touch, and a circle outside the view. */
    struct flat flat =
        flat_bake("", "'bounds': [-129, -129, 129, 129], 'size': [129, 129], 'occluders': ["
                      "{'center': [-10, 0], 'half_size': [20, 25]}, {'center': [10, 0], "
                      "'half_size': [25, 20], 'rotation': 90},"
                      "{'center': [-100, 90], 'half_size': [10, 10]}, {'center': [-80, 90], "
                      "'half_size': [10, 10]},"
                      "{'center': [170, -100], 'radius': 30}, {'center': [0, 60], 'radius': 9, "
                      "'transmission': 0.5}]");
    flat_open(&flat, "gi2d_distance.exr");
    static const float known[][3] = {{0, 0, -25},    {10, 0, -20},    {36, 0, 6},     {34, 28, 5},
                                     {-90, 90, -10}, {128, -100, 12}, {128, -44, 40}, {0, 60, 35}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        ck_assert_float_eq_tol(flat_at(&flat, known[i][0], known[i][1]).x, known[i][2],
                               known[i][0] > 100 ? 0.06 : 0.001);
    flat_free(&flat);
}
END_TEST

START_TEST(guided_rays_find_a_small_bright_thing_with_less_noise)
{
    double errors[2];
    for (int guided = 0; guided < 2; guided++) {
        char *settings = flat_text(
            "'gi2d.guide': %s, 'gi2d.denoise': 'none', 'gi2d.probe_size': 1, 'gi2d.samples': 64",
            guided ? "true" : "false");
        struct flat flat =
            flat_bake(settings, "'bounds': [0, 0, 64, 64], 'occluders': [{'tiles': ['#'], "
                                "'bounds': [200, 22, 201, 42], 'emission': 1}]");
        errors[guided] = 0;
        double bias = 0;
        EACH_PIXEL(flat)
        {
            vec2 at = flat_center(&flat, x, y);
            double reach = 200 - at.x,
                   want = (atan((42 - at.y) / reach) - atan((22 - at.y) / reach)) / (2 * M_PI);
            errors[guided] += fabs(flat_pixel(&flat, x, y).x / want - 1) / (64 * 64);
            bias += (flat_pixel(&flat, x, y).x / want - 1) / (64 * 64);
        }
        ck_assert_double_lt(fabs(bias), 0.01);
        flat_free(&flat);
        free(settings);
    }
    ck_assert_double_lt(errors[1], errors[0] / 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_minimal_scene_has_its_values);
    tcase_add_loop_test(tests, a_disc_gives_its_angle, 0, 3);
    tcase_add_loop_test(tests, skylight_reaches_the_borders_evenly, 0, 2);
    tcase_add_loop_test(tests, a_round_light_at_the_centre_is_its_own_mirror_image, 0, 2);
    tcase_add_loop_test(tests, a_wall_one_unit_thick_lets_nothing_through, 0, 30);
    tcase_add_loop_test(tests, a_glowing_room_sums_to_the_geometric_series, 0, 8);
    tcase_add_test(tests, a_lit_wall_gives_its_colour);
    tcase_add_loop_test(tests, glass_tints_all_light_once, 0, 3);
    tcase_add_loop_test(tests, an_emissive_box_and_a_line_give_their_angle, 0, 4);
    tcase_add_test(tests, a_spot_fades_between_its_angles);
    tcase_add_loop_test(tests, soft_shadows_show_the_share_of_the_light_in_view, 0, 3);
    tcase_add_test(tests, a_mask_keeps_the_skylight_out_and_walls_do_not);
    tcase_add_loop_test(tests, a_wall_has_a_rim_where_it_faces_the_light, 0, 2);
    tcase_add_loop_test(tests, bevy_has_its_own_colours_and_gain, 0, 2);
    tcase_add_test(tests, layers_share_only_what_the_scene_gives_all);
    tcase_add_test(tests, a_view_has_any_size_scale_and_rotation);
    tcase_add_loop_test(tests, light_of_any_strength_survives, 0, 2);
    tcase_add_test(tests, the_distance_field_is_exact_and_signed);
    tcase_add_test(tests, guided_rays_find_a_small_bright_thing_with_less_noise);
}
