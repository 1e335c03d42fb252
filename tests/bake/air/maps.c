#include "tests/bake/air/air.h"
#include "worker/formats/image_read.h"

struct map {
    double matrix[16];
    float bias, *pixels; /* RGB */
    int size;
};

static struct map map_load(const struct baked *baked, int face, const char *format)
{
    const json_t *light = noted(baked->manifest, "shadowmap.lights.0");
    const json_t *entry = json_array_get(noted(light, "faces"), (size_t)face);
    struct map map = {.bias = noted_number(light, "bias")};
    for (size_t i = 0; i < 16; i++)
        map.matrix[i] = json_number_value(json_array_get(noted(entry, "matrix"), i));
    const char *name = json_string_value(noted(entry, format));
    struct error error;
    map.pixels = image_read_curved(run_artifact(&baked->run, name), name,
                                   &(struct image_curve){1, 1}, &map.size, &map.size, &error);
    ck_assert_msg(map.pixels, "%s", error.message);
    ck_assert_float_eq((float)map.size, noted_number(light, "size"));
    return map;
}

static float map_texel(const struct map *map, double u, double v, int right, int down)
{
    int column = clampi((int)floor(u * map->size) + right, 0, map->size - 1);
    int row = clampi((int)floor(v * map->size) + down, 0, map->size - 1);
    return map->pixels[3 * (row * map->size + column)];
}

/* The manual's shader: the lit share of 3 x 3 texels. */
static double lit_share(const struct map *map, vec3 point, float cosine)
{
    double p[4], lit = 0;
    for (int row = 0; row < 4; row++)
        p[row] = map->matrix[row] * point.x + map->matrix[4 + row] * point.y +
                 map->matrix[8 + row] * point.z + map->matrix[12 + row];
    double depth = fmin(p[2], 1) - map->bias * p[3] / fmax(cosine, 0.1);
    for (int i = 0; i < 9; i++)
        lit += depth <= map_texel(map, p[0] / p[3], p[1] / p[3], i % 3 - 1, i / 3 - 1);
    return lit / 9;
}

START_TEST(a_suns_map_has_no_acne_and_no_gap)
{
    /* The second is far from the origin, where the baker shifts the scene. */
    vec3 at = v3_splat(_i ? 1000 : 0);
    struct level *level = level_new();
    level_floor(level, at, 8, 8);
    level_box(level, v3_madd(at, UP, 0.5f), v3_splat(1), 0, false);
    level_place(level);
    level_sun(level, 1, (vec3){1, -1, 0});
    struct baked *baked = bake(level, "'outputs': 'shadowmap'");
    struct map map = map_load(baked, 0, _i ? "png" : "exr");
    ck_assert_int_eq(map.size, 1024);
    const float texel = 8.0f / 1024;
    for (int i = 0; i < 200 * 3000; i++) {
        int row = i / 3000;
        vec3 point = {(float)(i % 3000) * 8 / 2999 - 4, 0, (float)row * 8 / 199 - 4};
        double lit = lit_share(&map, v3_add(at, point), sqrtf(0.5f));
        if (fabsf(point.x - 0.5f) > 1 + 2 * texel || fabsf(point.z) > 0.5f + 2 * texel)
            assert_below(1 - lit, 0);
        else if (fabsf(point.x - 1) < 0.5f - 2 * texel && fabsf(point.z) < 0.5f - 2 * texel)
            assert_below(lit, 0);
    }
    free(map.pixels);
    baked_free(baked);
}
END_TEST

START_TEST(a_spots_map_has_the_holes_of_cut_outs_and_glass)
{
    struct level *level = level_new_floor(20);
    level_texture(level, (const uint8_t[]){0, 0, 0, 0, 0, 0, 0, 255}, 2);
    level_material_json(
        level,
        quoted_json(
            "{'alphaMode': 'MASK', 'pbrMetallicRoughness': {'baseColorTexture': {'index': 0}}}"));
    level_quad(level, (vec3){-1, 2, 1}, (vec3){2, 0, 0}, (vec3){0, 0, -1});
    level_place(level);
    /* One of these veils passes most of the light, and two do not. */
    level_material_json(
        level,
        quoted_json(
            "{'alphaMode': 'BLEND', 'pbrMetallicRoughness': {'baseColorFactor': [1, 1, 1, 0.4]}}"));
    level_floor(level, (vec3){0, 2, -0.5f}, 2, 1);
    level_floor(level, (vec3){0.5f, 2.01f, -0.5f}, 1, 1);
    level_place(level);
    level_light(level, "'type': 'spot', 'intensity': 5, 'spot': {'outerConeAngle': 1}");
    level_aim(level, (vec3){0, 4, 0}, (vec3){0.1f, -1, 0.2f});
    struct baked *baked = bake(level, "'outputs': 'shadowmap', 'shadowmap.size': 100");
    struct map map = map_load(baked, 0, _i ? "png" : "exr");
    for (int i = 0; i < 4; i++)
        assert_near(lit_share(&map, (vec3){i % 2 ? 1 : -1, 0, i / 2 ? 1 : -1}, 0.94f), i % 2 == 0);
    for (int i = 0; i < 500; i++) {
        vec3 point = {3.2f * cosf((float)i), 0, 3.2f * sinf((float)i)};
        assert_below(1 - lit_share(&map, point, 4 / hypotf(4, 3.2f)), 0);
    }
    free(map.pixels);
    baked_free(baked);
}
END_TEST

START_TEST(a_point_lights_faces_make_an_opengl_cube_map)
{
    const vec3 lamp = {0.5f, -0.3f, 0.8f}, half_room = {3, 2, 4};
    struct level *level = level_new();
    level_box(level, ORIGIN, v3_scale(half_room, 2), 0, true);
    level_place(level);
    level_lamp(level, 1, lamp);
    level_lamp(level, 9, ORIGIN);
    struct baked *baked =
        bake(level, "'outputs': 'shadowmap', 'shadowmap': {'size': 32, 'lights': 'node1'}");
    ck_assert_uint_eq(baked->run.artifacts.count, 13);
    float near = noted_number(baked->manifest, "shadowmap.lights.0.near"),
          far = noted_number(baked->manifest, "shadowmap.lights.0.far");
    for (int face = 0; face < 6; face++) {
        struct map map = map_load(baked, face, "exr");
        for (int i = 0; i < 32 * 32; i++) {
            int row = i / 32;
            float s = ((float)(i % 32) + 0.5f) / 16 - 1, t = ((float)row + 0.5f) / 16 - 1,
                  depth = INFINITY, cosine = 0;
            const vec3 ways[] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                                 {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
            for (int axis = 0; axis < 3; axis++) {
                float along = v3_axis(ways[face], axis);
                float wall =
                    (copysignf(v3_axis(half_room, axis), along) - v3_axis(lamp, axis)) / along;
                cosine = wall < depth ? fabsf(along) / v3_length(ways[face]) : cosine;
                depth = minf(depth, wall);
            }
            assert_within(near + map.pixels[3 * i] * (far - near), depth, 1e-4);
            assert_below(1 - lit_share(&map, v3_madd(lamp, ways[face], depth), cosine), 0);
            assert_below(lit_share(&map, v3_madd(lamp, ways[face], depth * 1.6f), 1), 0);
        }
        free(map.pixels);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_scene_with_no_light_to_map_says_so)
{
    struct level *level = level_new_floor(1);
    if (_i)
        level_lamp(level, 1, UP);
    struct baked *baked =
        bake(level, "'outputs': 'shadowmap', 'shadowmap.lights': [%s]", _i ? "'Sun'" : "");
    ck_assert(baked_warns(baked, _i ? "The scene has \"node1\"" : "no lamp or sun"));
    ck_assert_uint_eq(baked->run.artifacts.count, 1);
    baked_free(baked);
}
END_TEST

void add_map_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_suns_map_has_no_acne_and_no_gap, 0, 2);
    tcase_add_loop_test(tests, a_spots_map_has_the_holes_of_cut_outs_and_glass, 0, 2);
    tcase_add_test(tests, a_point_lights_faces_make_an_opengl_cube_map);
    tcase_add_loop_test(tests, a_scene_with_no_light_to_map_says_so, 0, 2);
}
