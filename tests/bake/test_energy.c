/* Lights and bounces against closed forms. */
#include "tests/bake/baked.h"
#include "worker/base/random.h"
#include "worker/formats/image_write.h"

#include <string.h>

/* Of a lamp at height `h`, `off` to the side. */
static double lamp_light(double candela, double h, double off)
{
    return candela * h / pow(h * h + off * off, 1.5);
}

START_TEST(candela_are_not_rescaled)
{
    float candela = (float[]){5435.14f, 7.958f, 100}[_i / 2];
    struct level *level = level_new_floor(2);
    level_lamp(level, candela, (vec3){0, 2, 0});
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    assert_near(read_floor(baked, 0, 0), candela / 4);
    double exposure = json_number_value(json_object_get(baked->manifest, "exposure"));
    assert_near(read_image(baked, "lightmap_%d.png", ORIGIN, UP).x,
                255 * pow(exposure * candela / 4 / PI, 1 / 2.2));
    baked_free(baked);
}
END_TEST

/* The FBX floor is 200 units wide, in centimetres, from the origin to (2, 0, -2). */
START_TEST(centimetres_and_metres_are_lit_alike)
{
    static const char lights[] =
        "{\"lights\": [{\"type\": \"point\", \"position\": [1, 2, -1], \"intensity\": 4}]}";
    struct buffer scene = {0};
    if (_i / 2) {
        char *path = mem_format("%s/tests/input/data/floor.fbx", getenv("BAKEFARM_SOURCE"));
        FILE *file = fopen(path, "r");
        ck_assert_ptr_nonnull(file);
        scene.size = (size_t)getdelim((char **)&scene.data, &(size_t){0}, '\0', file);
        fclose(file);
        free(path);
    } else {
        struct level *level = level_new();
        level_floor(level, (vec3){1, 0, -1}, 2, 2);
        level_place(level);
        scene = level_finish(level);
    }
    struct task_input uploads[] = {
        {"upload", _i / 2 ? "scene/floor.fbx" : "scene/floor.gltf", buffer_bytes(scene)},
        {"upload", "lights/lights.json", {(const uint8_t *)lights, sizeof lights - 1}}};
    struct baked *baked = bake_files(
        uploads, 2,
        quoted_json("{'lightmap.size': 256, 'lights.mode': 'replace', %s}", denoise(_i % 2)));
    ck_assert_msg(baked->run.ok, "%s", baked->run.error.message);
    assert_near(read_floor(baked, 1, -1), 1);
    assert_near(read_floor(baked, 2, -2), 0.544);
    free(scene.data);
    baked_free(baked);
}
END_TEST

START_TEST(a_light_shines_from_each_node_that_uses_it)
{
    struct level *level = level_new_floor(2);
    level_light(level, "'type': 'point', 'intensity': 1");
    for (int side = -1; side <= 1; side += 2)
        level_node(level,
                   "'name': 'lamp%d', 'translation': [%d, 0, 0], 'extensions': "
                   "{'KHR_lights_punctual': {'light': 0}}",
                   _i / 2 ? side : 0, side);
    level_node(level, "'translation': [0, 1, 0], 'children': [1, 2]");
    struct baked *baked = bake(level, "'lightmap.size': 64, %s", denoise(_i % 2));
    ck_assert_int_eq(
        json_integer_value(json_object_get(json_object_get(baked->manifest, "scene"), "lights")),
        2);
    assert_near(read_floor(baked, 0, 0), 0.707);
    baked_free(baked);
}
END_TEST

START_TEST(a_spot_has_half_angles_and_a_range)
{
    bool ranged = _i / 2;
    struct level *level = level_new_floor(4);
    level_light(level,
                "'type': 'spot', 'intensity': 100, 'spot': {'innerConeAngle': %.7f, "
                "'outerConeAngle': %.7f}%s",
                PI / 9, 2 * PI / 9, ranged ? ", 'range': 4" : "");
    level_aim(level, (vec3){0, 2, 0}, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 128, %s", denoise(_i % 2));
    assert_near(read_floor(baked, 0, 0), ranged ? 23.44 : 25);
    assert_near(read_floor(baked, 1.155f, 0), ranged ? 5.383 * 8 / 9 : 5.383);
    assert_below(read_floor(baked, 1.678f, 0), 0.025);
    assert_below(read_floor(baked, 1.9f, 0), 0);
    baked_free(baked);
}
END_TEST

START_TEST(a_small_bright_emitter_leaves_no_speckles)
{
    struct level *level = level_new_floor(2);
    level_material(level, 0,
                   "'emissiveFactor': [1, 1, 1], 'extensions': {'KHR_materials_emissive_strength': "
                   "{'emissiveStrength': 1000}}");
    level_quad(level, (vec3){-0.05f, 1, -0.05f}, (vec3){0.1f, 0, 0}, (vec3){0, 0, 0.1f});
    level_place(level);
    struct baked *baked =
        bake(level, "'lightmap': {'size': 128, 'texels_per_meter': 32, 'samples': 256}, %s",
             denoise(_i));
    assert_near(read_floor(baked, 0, 0), 9.967);
    for (int i = 0; i < 33 * 33; i++) {
        int column = i % 33 - 16, row = i / 33 - 16;
        float x = (float)column / 32, z = (float)row / 32;
        assert_near(read_floor(baked, x, z), 10 / pow(1 + x * x + z * z, 2));
    }
    baked_free(baked);
}
END_TEST

START_TEST(bounces_in_a_furnace_sum_to_the_geometric_series)
{
    int bounces = (int[]){0, 1, 2, 4, 16, 16}[_i / 2];
    bool textured = _i / 2 == 5;
    struct level *level = level_new();
    level_material(level, 0.5f, "'emissiveFactor': [1, 1, 1]");
    if (textured) {
        level_texture(level, (uint8_t[]){188, 188, 188, 255}, 1);
        level_material_json(level,
                            quoted_json("{'emissiveFactor': [1, 1, 1], 'pbrMetallicRoughness': "
                                        "{'baseColorTexture': {'index': 0}}}"));
    }
    level_box(level, ORIGIN, v3_splat(2), 0, true);
    level_place(level);
    struct baked *baked =
        bake(level, "'lightmap.size': 64, 'bounces': %d, %s", bounces, denoise(_i % 2));
    double wanted = textured ? 6.320 : 2 * PI * (1 - pow(0.5, bounces + 1));
    for (uint32_t triangle = 0; triangle < 12; triangle++)
        for (int i = 0; i < 3; i++)
            assert_near(PI * read_triangle(baked, "lightmap_%d.exr", triangle,
                                           (vec2[]){{0.3f, 0.3f}, {0.1f, 0.6f}, {0.8f, 0.1f}}[i])
                                 .y,
                        wanted);
    baked_free(baked);
}
END_TEST

/* In a sphere all points see each other alike, so each bounce is the albedo times the last. Its
 * triangles are smaller than the cache's cells when there are many. */
START_TEST(a_lamp_in_a_hollow_sphere_bounces_evenly)
{
    struct level *level = level_new();
    level_material(level, 0.6f, "");
    level_sphere(level, ORIGIN, -1, _i ? 384 : 48, _i ? 192 : 24);
    level_place_unbaked(level);
    level_material(level, 0, "");
    level_floor(level, (vec3){0, 0.1f, 0}, 0.02f, 0.02f);
    level_place(level);
    level_lamp(level, 1, ORIGIN);
    struct baked *baked = bake(level, "'lightmap.size': 32, 'bounces': 3");
    assert_near(read_light(baked, (vec3){0, 0.1f, 0}, UP), 0.6 + 0.36 + 0.216);
    baked_free(baked);
}
END_TEST

/* Wherever a lamp stands in a sphere, what bounces of it falls evenly on the wall. Beside the wall,
 * half of that comes from one small spot. */
START_TEST(a_lamp_against_a_wall_bounces_evenly_too)
{
    struct level *level = level_new();
    level_material(level, 0.6f, "");
    level_sphere(level, ORIGIN, -1, 64, 32);
    level_place(level);
    level_light(level, "'type': 'point', 'intensity': 1, 'extras': {'bake': 'indirect'}");
    level_aim(level, (vec3){0.57f, 0.76f, 0.05f}, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 128, 'bounces': %d", 1 + 2 * _i);
    for (int i = 0; i < 20; i++) {
        vec3 point = v3_normalize((vec3){(float)i / 8 - 1.5f, -1, 0.3f});
        assert_near(read_light(baked, point, v3_scale(point, -1)), _i ? 0.6 + 0.36 + 0.216 : 0.6);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_sky_of_1_and_a_sun_of_pi_both_store_1)
{
    struct level *level = level_new_floor(2);
    if (_i / 2)
        level_sun(level, PI, DOWN);
    struct baked *baked =
        bake(level, "'lightmap.size': 32, 'sky.color': %d, %s", _i / 2 ? 0 : 1, denoise(_i % 2));
    assert_within(read_image(baked, "lightmap_%d.exr", ORIGIN, UP).x, 1, 0.002);
    const json_t *convention =
        json_object_get(json_object_get(baked->manifest, "lightmap"), "exr_texel");
    ck_assert(strstr(json_string_value(convention), "irradiance / pi"));
    ck_assert_int_eq(json_array_size(json_object_get(baked->manifest, "warnings")), 0);
    baked_free(baked);
}
END_TEST

START_TEST(no_light_gets_a_white_sky_and_a_warning)
{
    struct baked *baked = bake(level_new_floor(2), "'lightmap.size': 32");
    assert_near(read_floor(baked, 0, 0), PI);
    ck_assert(baked_warns(baked, "no light"));
    baked_free(baked);
}
END_TEST

START_TEST(lights_alone_are_refused)
{
    struct level *level = level_new();
    level_sun(level, 1, DOWN);
    struct baked *baked = bake_with(level, NULL, (struct bytes){0}, NULL);
    ck_assert(!baked->run.ok);
    ck_assert_msg(strcasestr(baked->run.error.message, "nothing"), "%s", baked->run.error.message);
    baked_free(baked);
}
END_TEST

START_TEST(dim_light_keeps_its_digits)
{
    struct level *level = level_new_floor(8);
    level_lamp(level, 1, UP);
    struct baked *baked =
        bake(level, "'lightmap': {'size': 272, 'texels_per_meter': 32}, %s", denoise(_i));
    assert_within(read_floor(baked, 4, 0), 0.01427, 0.01);
    double exposure = json_number_value(json_object_get(baked->manifest, "exposure"));
    double code = 255 * pow(exposure * 0.01427 / PI, 1 / 2.2);
    assert_below(fabs(read_image(baked, "lightmap_%d.png", (vec3){4, 0, 0}, UP).x - code), 1);
    baked_free(baked);
}
END_TEST

START_TEST(light_past_the_range_of_halves_is_kept)
{
    float lux = (float[]){1e5f, 1e7f, 1e-7f}[_i / 2];
    struct level *level = level_new_floor(2);
    level_sun(level, lux, DOWN);
    struct baked *baked = bake(level, "'lightmap.size': 32, 'exposure': 1, %s", denoise(_i % 2));
    assert_within(read_floor(baked, 0, 0), lux, 0.002);
    const json_t *pages = json_object_get(json_object_get(baked->manifest, "lightmap"), "pages");
    const json_t *clipped = json_object_get(json_object_get(json_array_get(pages, 0), "lightmap"),
                                            "clipped_png_texels");
    ck_assert(lux > 1 ? json_integer_value(clipped) > 700 : json_integer_value(clipped) == 0);
    baked_free(baked);
}
END_TEST

static struct baked *bake_lights(struct level *level, const char *lights, const char *settings)
{
    json_t *file = quoted_json("{'lights': [%s]}", lights);
    struct buffer text = task_json_text(file);
    struct baked *baked = bake_with(level, "lights/lights.json", buffer_bytes(text),
                                    quoted_json("{'lightmap.size': 64%s}", settings));
    ck_assert_msg(baked->run.ok, "%s", baked->run.error.message);
    free(text.data);
    json_decref(file);
    return baked;
}

START_TEST(panels_match_their_form_factors)
{
    /* Of radiance 1, near and far. */
    double h = _i % 2 ? 0.2 : 3, x = 0.5 / sqrt(0.25 + h * h);
    char *light =
        _i / 2
            ? mem_format("{'type': 'disc', 'position': [0, %g, 0], 'radius': 0.5, 'intensity': %g}",
                         h, PI / 4)
            : mem_format(
                  "{'type': 'rectangle', 'position': [0, %g, 0], 'size': [1, 1], 'intensity': 1}",
                  h);
    struct baked *baked = bake_lights(level_new_floor(2), light, "");
    assert_near(read_floor(baked, 0, 0), _i / 2 ? PI * x * x : 4 * x * atan(x));
    free(light);
    baked_free(baked);
}
END_TEST

START_TEST(a_wide_light_casts_a_penumbra)
{
    struct level *level = level_new_floor(2);
    level_floor(level, (vec3){-5, 1, 0}, 10, 10);
    level_place_unbaked(level);
    struct baked *baked = bake_lights(
        level,
        _i ? "{'type': 'sun', 'direction': [0, -1, 0], 'intensity': 1, 'angle': 20}"
           : "{'type': 'point', 'position': [0, 101, 0], 'intensity': 10201, 'radius': 17.5}",
        ", 'quality': 'final'");
    assert_near(read_floor(baked, 0.3f, 0), 1);
    assert_within(read_floor(baked, 0, 0), 0.5, 0.04);
    /* Half a radius in, the edge leaves a segment of the disc. */
    assert_within(read_floor(baked, -0.088f, 0), 0.1955, 0.1);
    assert_below(read_floor(baked, -0.3f, 0), 0.002);
    baked_free(baked);
}
END_TEST

START_TEST(hundreds_of_lamps_add_up)
{
    enum {
        LAMPS = 300
    };
    vec3 places[LAMPS];
    struct level *level = level_new_floor(20);
    for (uint32_t i = 0; i < LAMPS; i++) {
        vec2 at = random_pair(random_mix(i, 7));
        places[i] = (vec3){at.x * 20 - 10, 1.5f + (float)(i % 3), at.y * 20 - 10};
        level_lamp(level, (float)(1 + i % 5), places[i]);
    }
    struct baked *baked = bake(level, "'lightmap.size': 128");
    for (int i = 0; i < 19; i++) {
        float x = (float)i - 9, z = x / 2;
        double sum = 0;
        for (int k = 0; k < LAMPS; k++)
            sum += lamp_light(1 + k % 5, places[k].y, hypotf(places[k].x - x, places[k].z - z));
        assert_near(read_floor(baked, x, z), sum);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_sun_in_a_sky_image_casts_a_shadow_and_turns_with_it)
{
    enum {
        WIDTH = 128,
        HEIGHT = 64,
        ROW = 16
    };
    half plane[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        plane[i] = half_from_float(i == ROW * WIDTH + WIDTH / 2 ? 4000 : 0.25f);
    struct buffer sky = image_write_exr((half *[]){plane, plane, plane}, 1, WIDTH, HEIGHT);
    struct level *level = level_new_floor(8);
    level_floor(level, UP, 0.5f, 0.5f);
    level_place(level);
    struct baked *baked =
        bake_with(level, "file/sky.exr", buffer_bytes(sky),
                  quoted_json("{'lightmap.size': 128, 'sky': {'image': 'sky.exr', 'rotation': %d}}",
                              90 * _i));
    ck_assert_msg(baked->run.ok, "%s", baked->run.error.message);
    double top = cos(M_PI * ROW / HEIGHT), bottom = cos(M_PI * (ROW + 1) / HEIGHT);
    double sun = 4000 * PI / WIDTH * (top * top - bottom * bottom);
    assert_near(read_floor(baked, 3, -3), sun + PI / 4);
    /* The sun stands over +X, and after a quarter turn over -Z. */
    assert_within(read_floor(baked, _i ? 0 : -1.05f, _i ? 1.05f : 0), PI / 4, 0.05);
    free(sky.data);
    baked_free(baked);
}
END_TEST

/* Under an endless lit ceiling, a floor gets the ceiling's albedo times its light. */
START_TEST(direct_and_bounced_light_are_told_apart)
{
    struct level *level = level_new_floor(1);
    level_material(level, 0.5f, "");
    level_quad(level, (vec3){-200, 2, -200}, (vec3){400, 0, 0}, (vec3){0, 0, 400});
    level_place_unbaked(level);
    level_sun(level, 4, UP);
    level_light(level, "'type': 'point', 'intensity': 0.01, 'range': 0.9, 'extras': {'bake': '%s'}",
                _i ? "indirect" : "full");
    level_aim(level, (vec3){0, 0.1f, 0}, DOWN);
    struct baked *baked = bake(level, "'lightmap': {'size': 128, 'split': true}, 'rules.nodes': "
                                      "[{'match': 'node0', 'shadows': false}]");
    assert_near(PI * read_image(baked, "indirect_%d.exr", ORIGIN, UP).x, 2);
    assert_below(fabs(M_PI * read_image(baked, "direct_%d.exr", ORIGIN, UP).x - !_i), 0.02);
    assert_near(read_floor(baked, 0, 0), 2 + !_i);
    baked_free(baked);
}
END_TEST

START_TEST(the_direction_map_points_to_the_light)
{
    struct level *level = level_new_floor(2);
    if (_i)
        level_sun(level, 1, (vec3){-0.6f, -0.8f, 0});
    struct baked *baked = bake(level, "'lightmap': {'size': 32, 'direction': true}");
    vec3 got = v3_madd(v3_splat(-1), read_image(baked, "direction_%d.png", ORIGIN, UP), 2 / 255.0f);
    /* An even sky's mean cosine is 2 / 3. */
    assert_below(v3_length(v3_sub(got, _i ? (vec3){0.6f, 0.8f, 0} : (vec3){0, 2 / 3.0f, 0})), 0.03);
    baked_free(baked);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, candela_are_not_rescaled, 0, 6);
    tcase_add_loop_test(tests, centimetres_and_metres_are_lit_alike, 0, 4);
    tcase_add_loop_test(tests, a_light_shines_from_each_node_that_uses_it, 0, 4);
    tcase_add_loop_test(tests, a_spot_has_half_angles_and_a_range, 0, 4);
    tcase_add_loop_test(tests, a_small_bright_emitter_leaves_no_speckles, 0, 2);
    tcase_add_loop_test(tests, bounces_in_a_furnace_sum_to_the_geometric_series, 0, 12);
    tcase_add_loop_test(tests, a_lamp_in_a_hollow_sphere_bounces_evenly, 0, 2);
    tcase_add_loop_test(tests, a_lamp_against_a_wall_bounces_evenly_too, 0, 2);
    tcase_add_loop_test(tests, a_sky_of_1_and_a_sun_of_pi_both_store_1, 0, 4);
    tcase_add_test(tests, no_light_gets_a_white_sky_and_a_warning);
    tcase_add_test(tests, lights_alone_are_refused);
    tcase_add_loop_test(tests, dim_light_keeps_its_digits, 0, 2);
    tcase_add_loop_test(tests, light_past_the_range_of_halves_is_kept, 0, 6);
    tcase_add_loop_test(tests, panels_match_their_form_factors, 0, 4);
    tcase_add_loop_test(tests, a_wide_light_casts_a_penumbra, 0, 2);
    tcase_add_test(tests, hundreds_of_lamps_add_up);
    tcase_add_loop_test(tests, a_sun_in_a_sky_image_casts_a_shadow_and_turns_with_it, 0, 2);
    tcase_add_loop_test(tests, direct_and_bounced_light_are_told_apart, 0, 2);
    tcase_add_loop_test(tests, the_direction_map_points_to_the_light, 0, 2);
}
