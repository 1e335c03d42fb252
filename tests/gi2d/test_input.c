/* Masks, Tiled maps and bad scenes. */
#include "tests/gi2d/flat.h"
#include "worker/formats/image_write.h"

#include <string.h>

#define DIRECT "'bounces': 0"
#define SUN "'lights': [{'type': 'directional', 'direction': [1, 0]}]"

/* 4 x 4 pixels over (0, 0) to (64, 64). The third of its top two rows is marked. */
static struct flat bake_mask(const char *settings, const char *scene, const uint8_t mark[4],
                             const uint8_t rest[4])
{
    uint8_t pixels[16][4];
    for (int i = 0; i < 16; i++)
        memcpy(pixels[i], i == 2 || i == 6 ? mark : rest, 4);
    struct buffer png = image_write_png(pixels[0], 4, 4, 4);
    char *text = flat_text("'bounds': [-0.5, -0.5, 64.5, 64.5], %s", scene);
    struct flat flat = flat_try(settings, text, "file/Mask.PNG", buffer_bytes(png));
    ck_assert_msg(flat.run.ok, "%s", flat.run.error.message);
    free(text);
    free(png.data);
    return flat;
}

#define MASKS(keys) "'masks': {'bounds': [0, 0, 64, 64], " keys "}"

START_TEST(a_mask_marks_walls_by_lightness_or_opacity)
{
    static const uint8_t colors[][2][4] = {{{255, 255, 255, 255}, {0, 0, 0, 255}},
                                           {{0, 0, 0, 255}, {255, 255, 255, 0}},
                                           {{0, 0, 0, 255}, {255, 255, 255, 255}}};
    struct flat flat = bake_mask(DIRECT,
                                 _i == 2 ? SUN "," MASKS("'occluders': 'mask.png', 'invert': true")
                                         : SUN "," MASKS("'occluders': 'art\\\\mask.png'"),
                                 colors[_i][0], colors[_i][1]);
    assert_near(flat_at(&flat, 60, 33).x, 0, 0);
    assert_near(flat_at(&flat, 60, 31).x, 1, 0);
    assert_near(flat_at(&flat, 31, 50).x, 1, 0);
    flat_open(&flat, "gi2d_distance.exr");
    assert_near(flat_at(&flat, 40, 48).x, -8, 0.001);
    flat_free(&flat);
}
END_TEST

START_TEST(a_mask_glows_on_the_floor_and_on_walls)
{
    struct flat flat =
        bake_mask(DIRECT,
                  _i ? MASKS("'emission': 'mask.png', 'intensity': 2, 'occluders': 'mask.png'")
                     : MASKS("'emission': 'mask.png', 'intensity': 2"),
                  (uint8_t[]){255, 128, 0, 255}, (uint8_t[]){0, 0, 0, 255});
    assert_near(flat_at(&flat, 40, 48).x, 2, 0.001);
    assert_near(flat_at(&flat, 16, 48).x, 2 * 0.25, 0.025);
    assert_near(flat_at(&flat, 16, 48).y, 2 * 0.25 * 0.21586, 0.025);
    flat_free(&flat);
}
END_TEST

START_TEST(a_mask_colours_walls_and_the_preview)
{
    struct flat flat =
        bake_mask("'exposure': 1",
                  SUN ", 'occluders': [{'center': [40, 48], 'half_size': [8, 16]}]," MASKS(
                      "'albedo': 'mask.png'"),
                  (uint8_t[]){255, 0, 0, 255}, (uint8_t[]){0, 128, 0, 255});
    assert_near(flat_at(&flat, 16, 48).x, 1 + M_PI / 4, 0.015);
    assert_near(flat_at(&flat, 16, 48).y, 1, 0.001);
    flat_open(&flat, "gi2d_preview.png");
    ck_assert_float_eq(flat_at(&flat, 16, 48).x, 0);
    ck_assert_float_eq_tol(flat_at(&flat, 16, 48).y, 127, 1.5);
    flat_free(&flat);
}
END_TEST

#define MAP                                                                                  \
    "'type': 'map', 'orientation': 'orthogonal', 'width': 4, 'height': 2, 'tilewidth': 16, " \
    "'tileheight': 32, "
#define TILES(name, data) \
    "{'type': 'tilelayer', 'name': '" name "', 'width': 4, 'height': 2, " data "}"
#define WALL "'data': [0, 0, 2147483653, 0, 0, 0, 0, 0]"
#define OBJECTS(name, list) "{'type': 'objectgroup', 'name': '" name "', 'objects': [" list "]}"
#define PROPERTY(name, value) "{'name': '" name "', 'value': " value "}"
#define TORCH                                                                               \
    OBJECTS("Lights", "{'id': 1, 'x': 8, 'y': 16, 'point': true, 'properties': [" PROPERTY( \
                          "Color", "'#ffff8000'") "," PROPERTY("falloff", "'2, 1, 0.01'") "]}")

/* Where two faces are equally near, a rim depends on the order of the edges. */
#define NO_RIM "'gi2d.rim': 0"

/* Each is a wall from (32, 32) to (48, 64). */
static const char *const tiled_walls[] = {
    TILES("Ground", "'data': [1, 1, 1, 1, 1, 1, 1, 0]") "," TILES("Walls", WALL),
    TILES("Tile Layer 1", "'data': [1, 1, 1, 1, 1, 1, 1, 1]") "," TILES("Tile Layer 2", WALL),
    TILES("Rock", WALL ", 'visible': false, 'properties': [" PROPERTY("occluder", "true") "]"),
    TILES("collision",
          "'encoding': 'base64', 'data': 'AAAAAAAAAAAFAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA='"),
    TILES("collision",
          "'encoding': 'base64', 'compression': 'zlib', 'data': 'eJxjYIAAVgbsAAAAmAAG'"),
    TILES("collision", "'encoding': 'base64', 'compression': 'gzip', 'data': "
                       "'H4sIAAAAAAACA2NggABWBuwAANWuKfEgAAAA'"),
    TILES("collision",
          "'encoding': 'base64', 'compression': 'zstd', 'data': 'KLUv/SAgZQAAIAAABQACAEDhAWAB'"),
    TILES("walls", "'chunks': [{'x': 0, 'y': 0, 'width': 2, 'height': 2, 'data': [0, 0, 0, 0]},"
                   "{'x': 2, 'y': 0, 'width': 2, 'height': 2, 'data': [7, 0, 0, 0]}]"),
    "{'type': 'group', 'name': 'InnerWalls', 'offsetx': 16, 'layers': [" TILES(
        "a", "'data': [0, 3.0, 0, 0, 0, 0, 0, 0]") "]}",
    OBJECTS("Things", "{'x': 32, 'y': 0, 'width': 16, 'height': 32},"
                      "{'x': 0, 'y': 0, 'width': 30, 'height': 30, 'type': 'chest'}, {'x': 5, 'y': "
                      "5, 'point': true}"),
    OBJECTS("Things",
            "{'x': 48, 'y': 0, 'width': 32, 'height': 16, 'rotation': 90, 'class': 'wall'}"),
    OBJECTS("Things", "{'x': 32, 'y': 32, 'width': 16, 'height': 32, 'gid': 4, 'type': 'Solid'}"),
    OBJECTS("Things", "{'x': 32, 'y': 0, 'polygon': [{'x': 0, 'y': 0}, {'x': 16, 'y': 0}, {'x': "
                      "16, 'y': 32}, {'x': 0, 'y': 32}]}"),
    OBJECTS("Things", "{'x': 40, 'y': 8, 'polyline': [{'x': 0, 'y': 0}, {'x': 0, 'y': 16}], "
                      "'properties': {'thickness': 16}}"),
    OBJECTS("Things", "{'x': 32, 'y': 0, 'template': 'parts/wall.tj'}"),
};

START_TEST(a_tiled_map_bakes_as_the_scene_that_it_means)
{
    static const char template[] =
        "{\"type\": \"template\", \"object\": {\"width\": 16, \"height\": 32}}";
    char *map =
        flat_text(MAP "'properties': [" PROPERTY("skylight", "0.01") "], 'layers': [%s, " TORCH "]",
                  tiled_walls[_i]);
    struct flat tiled = flat_try(NO_RIM, map, "file/parts/wall.tj",
                                 (struct bytes){(const uint8_t *)template, strlen(template)});
    ck_assert_msg(tiled.run.ok, "%s", tiled.run.error.message);
    struct flat own = flat_bake(
        NO_RIM,
        "'bounds': [0, 0, 64, 64], 'occluders': [{'center': [40, 48], 'half_size': [8, 16]}], "
        "'skylights': [{'color': 0.01}],"
        "'lights': [{'position': [8, 48], 'color': [1, 0.21586, 0], 'falloff': [2, 1, 0.01]}]");
    ck_assert_double_lt(flat_error(&tiled, &own), 0.002);
    ck_assert_int_eq(flat_warns(&tiled, "Tile Layer 2"), _i == 1);
    ck_assert_int_eq(flat_warns(&tiled, "chest"), _i == 9);
    flat_free(&tiled);
    flat_free(&own);
    free(map);
}
END_TEST

START_TEST(tiled_objects_are_lights_of_every_type)
{
    static const char *const pairs[][2] = {
        {"'x': 10, 'y': 10", "'position': [10, 54], 'falloff': [1024, 1024, 1]"},
        {"'x': 10, 'y': 10, 'rotation': 90, 'properties': {'type': 'spot'}",
         "'type': 'spot', 'position': [10, 54], 'direction': [0, -1], 'falloff': [1024, 1024, 1]"},
        {"'x': 10, 'y': 10, 'ellipse': true, 'width': 8, 'height': 8, 'properties': {'type': "
         "'disc', 'intensity': 3}",
         "'type': 'disc', 'position': [14, 50], 'radius': 4, 'intensity': 3"},
        {"'x': 10, 'y': 10, 'polyline': [{'x': 0, 'y': 0}, {'x': 20, 'y': 5}]",
         "'type': 'line', 'from': [10, 54], 'to': [30, 49]"},
        {"'properties': {'type': 'directional', 'intensity': 2}",
         "'type': 'directional', 'direction': [1, 0], 'intensity': 2"}};
    struct flat tiled = flat_bake(
        "", MAP "'layers': [" OBJECTS("a", "{'type': 'PointLight', %s}") "]", pairs[_i][0]);
    struct flat own = flat_bake("", "'bounds': [0, 0, 64, 64], 'lights': [{%s}]", pairs[_i][1]);
    ck_assert_double_lt(flat_error(&tiled, &own), 0.001);
    flat_free(&tiled);
    flat_free(&own);
}
END_TEST

static const struct {
    const char *settings, *scene, *message;
} faults[] = {
    {"", "", "level.json: bounds is missing"},
    {"", "'bounds': [0, 0, 0, 9]", "bounds must be [left, bottom, right, top]"},
    {"", "'bounds': [0, 0, 1e5, 9]", "set gi2d.size"},
    {"", SMALL ", 'size': [9.5, 9]", "size must be whole"},
    {"", SMALL ", 'size': [99999, 9]", "size must be an array of 2 numbers from 1 to 16384"},
    {"", SMALL ",\n'size': ]", "line 2"},
    {"", SMALL ", 'ocluders': []", "unknown field \"ocluders\""},
    {"", SMALL ", 'lights': {}", "lights must be an array"},
    {"", SMALL ", 'lights': [3]", "lights[0]: must be a JSON object"},
    {"", SMALL ", 'lights': [{'name': 'torch', 'position': [0, 0]}]",
     "lights[0] \"torch\": falloff is missing"},
    {"", SMALL ", 'lights': [{'position': [0, 0], 'falloff': [1, 0, 0]}]",
     "b or c must be above 0"},
    {"", SMALL ", 'lights': [{'position': [0, 0], 'color': 'red', " EVEN "}]",
     "lights[0]: color must be"},
    {"", SMALL ", 'lights': [{'type': 'neon'}]", "lights[0]: type must be"},
    {"", SMALL ", 'lights': [{'type': 'directional', 'direction': [0, 0]}]", "direction must not"},
    {"", SMALL ", 'layers': [{}, {'occluders': [{'center': [0, 0], 'half_size': [-1, 1]}]}]",
     "layers[1]: occluders[0]: half_size must be"},
    {"", SMALL ", 'occluders': [{'center': [0, 0], 'radius': 1, 'albedo': 2}]",
     "occluders[0]: albedo must be"},
    {"", SMALL ", 'occluders': [{'center': [1e11, 0], 'radius': 1}]",
     "occluders[0]: it reaches more than"},
    {"", SMALL ", 'occluders': [{'points': [[0, 0], [1, 1], [2]]}]",
     "occluders[0]: points[2] must be"},
    {"", SMALL ", 'occluders': [{'tiles': ['##', '#'], 'bounds': [0, 0, 1, 1]}]",
     "tiles[1] must be"},
    {"", SMALL ", 'masks': {'albedo': 'gone.png'}", "masks: albedo: level.json names gone.png"},
    {"", SMALL ", 'masks': {'albedo': 'level.json'}", "not a readable PNG"},
    {"", "'asset': {'version': '2.0'}", "must end in .gltf"},
    {"", "'tilewidth': 8, 'orientation': 'isometric'", "orientation must be orthogonal"},
    {"", MAP "'layers': [" TILES("Walls", "'data': [1]") "]",
     "layers[0] \"Walls\": data must hold"},
    {"", MAP "'layers': [{'type': 'tilelayer', 'name': 'walls', 'width': 1e6, 'height': 1e6}]",
     "limited to"},
    {"", MAP "'layers': [" OBJECTS("lights", "{'id': 7, 'properties': {'intensity': -1}}") "]",
     "\"object 7\": intensity must be"},
    {"", MAP "'layers': [{'type': 'Tilelayer'}]", "layers[0]: type must be"},
    {"'outputs': 'lightmap'", SMALL, "level.json is a 2D scene"},
    {"'outputs': 'gi2d,probes'", SMALL, "level.json is a 2D scene"},
};

START_TEST(a_bad_scene_names_its_fault)
{
    struct flat flat = flat_try(faults[_i].settings, faults[_i].scene, NULL, (struct bytes){0});
    ck_assert(!flat.run.ok);
    ck_assert_msg(strstr(flat.run.error.message, faults[_i].message), "%s", flat.run.error.message);
    ck_assert(!error_is_retryable(flat.run.error.code));
    flat_free(&flat);
}
END_TEST

START_TEST(a_3d_scene_has_no_2d_light)
{
    static const char obj[] = "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n";
    struct task_input scene = {"upload", "scene/a.obj", {(const uint8_t *)obj, strlen(obj)}};
    struct flat flat =
        flat_run(&(struct run_options){.uploads = &scene, .upload_count = 1}, "'outputs': 'gi2d'");
    ck_assert(!flat.run.ok && strstr(flat.run.error.message, "gi2d is for 2D scenes"));
    flat_free(&flat);
}
END_TEST

START_TEST(darkness_is_explained)
{
    struct flat unlit = flat_bake("", "'bounds': [0, 0, 1, 1]");
    ck_assert(flat_warns(&unlit, "white skylight"));
    assert_near(flat_pixel(&unlit, 0, 0).x, 1, 0);
    struct flat buried = flat_bake("", SMALL ", 'occluders': [{'center': [0, 0], 'radius': 9}],"
                                             "'lights': [{'position': [1, 1], " EVEN "}]");
    ck_assert(flat_warns(&buried, "lights[0] is inside an occluder"));
    assert_near(flat_at(&buried, 30, 30).x, 0, 0);
    flat_free(&unlit);
    flat_free(&buried);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mask_marks_walls_by_lightness_or_opacity, 0, 3);
    tcase_add_loop_test(tests, a_mask_glows_on_the_floor_and_on_walls, 0, 2);
    tcase_add_test(tests, a_mask_colours_walls_and_the_preview);
    tcase_add_loop_test(tests, a_tiled_map_bakes_as_the_scene_that_it_means, 0,
                        COUNT_OF(tiled_walls));
    tcase_add_loop_test(tests, tiled_objects_are_lights_of_every_type, 0, 5);
    tcase_add_loop_test(tests, a_bad_scene_names_its_fault, 0, COUNT_OF(faults));
    tcase_add_test(tests, a_3d_scene_has_no_2d_light);
    tcase_add_test(tests, darkness_is_explained);
}
