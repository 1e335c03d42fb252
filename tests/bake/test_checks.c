/* Each mistake gets its warning, and the sound scene that looks most like it gets none. */
#include "common/field.h"
#include "tests/bake/baked.h"

#define SKY "'sky.color': 1"
#define NIGHT "'sky.color': 0"
#define BEHIND "from behind: "

static struct baked *check(struct level *level, const char *settings)
{
    return bake(level, "'check_only': true, 'lightmap.size': 128%s%s", *settings ? ", " : "",
                settings);
}

/* With no `text`, there must be no warning. */
static void expect(struct level *level, const char *settings, const char *text)
{
    struct baked *baked = check(level, settings);
    const json_t *warnings = json_object_get(baked->manifest, "warnings");
    if (text ? !baked_warns(baked, text) : json_array_size(warnings) > 0)
        ck_abort_msg("wanted %s, and got %s", text ? text : "none", json_dumps(warnings, 0));
    baked_free(baked);
}

/* A room of one-sided walls, 4 by 3 by 4 units, that lacks `gap` of the top of one wall. Its
 * ceiling is "node1". */
static struct level *room(float unit, float gap, bool ceiling_faces_in)
{
    vec3 x = {4 * unit, 0, 0}, y = {0, 3 * unit, 0}, z = {0, 0, 4 * unit};
    vec3 corner = {-2 * unit, 0, -2 * unit};
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_quad(level, corner, z, x);
    level_quad(level, corner, x, v3_scale(y, 1 - gap));
    level_quad(level, corner, y, z);
    level_quad(level, v3_add(corner, z), y, x);
    level_quad(level, v3_add(corner, x), z, y);
    level_place(level);
    level_quad(level, v3_add(corner, y), ceiling_faces_in ? x : z, ceiling_faces_in ? z : x);
    level_place(level);
    return level;
}

static struct level *lit_room(float unit, float gap)
{
    struct level *level = room(unit, gap, true);
    level_lamp(level, 5, (vec3){0, 2 * unit, 0});
    return level;
}

START_TEST(a_room_shows_a_wrong_unit)
{
    expect(lit_room(1, 0), "", NULL);
    expect(lit_room(10, 0), "", NULL);
    expect(lit_room(100, 0), "", "400 m across with ceilings 300 m high");
    expect(lit_room(0.01f, 0), "", "scene.scale");
    expect(lit_room(100, 0), "'scene.scale': 0.01", NULL);
    expect(lit_room(100, 0), "'scene.scale': 1", NULL);
}
END_TEST

START_TEST(open_ground_may_be_of_nearly_any_size)
{
    expect(level_new_floor(0.1f), SKY, NULL);
    expect(level_new_floor(8000), SKY, NULL);
    expect(level_new_floor(80000), SKY, "80000 m across");
    expect(level_new_floor(0.01f), SKY, "scene.scale");
}
END_TEST

START_TEST(windows_want_a_sky)
{
    expect(lit_room(1, 0.25f), "", "no sky");
    expect(lit_room(1, 0.25f), SKY, NULL);
    expect(lit_room(1, 0.25f), "'sky.zenith': 1", NULL);
    expect(lit_room(1, 0.25f), NIGHT, NULL);
    expect(lit_room(1, 0.99f), "", NULL); /* a stage set */

    struct level *level = lit_room(1, 0.25f);
    level_material(level, 1,
                   "'extensions': {'KHR_materials_transmission': {'transmissionFactor': 1}}");
    level_quad(level, (vec3){-2, 2.25f, -2}, (vec3){4, 0, 0}, (vec3){0, 0.75f, 0});
    level_place(level);
    expect(level, "", "no sky");
}
END_TEST

static const struct {
    const char *name, *more, *settings;
    bool warns;
} glasses[] = {
    {"Glass", "", "", true},
    {"Translucent_GLASS_Blue.001", "", "", true},
    {"windowGlass2", "", "", true},
    {"Verre teinté", "", "", true},
    {"Glass", "", ", 'rules.materials': [{'match': 'Glass', 'albedo': 0.1}]", true},
    {"Reading_Glasses", "", "", false},
    {"Fiberglass", "", "", false},
    {"wood_panel", "", "", false},
    {"glass_door_frame", "", "", false},
    {"Glass", ", 'alphaMode': 'BLEND', 'pbrMetallicRoughness': {'baseColorFactor': [1, 1, 1, 0.2]}",
     "", false},
    {"Glass", ", 'emissiveFactor': [1, 1, 1]", "", false},
    {"Glass", "", ", 'rules.materials': [{'match': '*glass*', 'transmission': 0.9}]", false},
    {"Glass", "", ", 'rules.materials': [{'match': '*glass*', 'transmission': 0}]", false},
    {"Glass", "", ", 'rules.materials': [{'match': 'Glass', 'shadows': false}]", false},
    {"Glass", "", ", 'rules.nodes': [{'match': 'node1', 'shadows': false}]", false},
};

START_TEST(glass_should_pass_light)
{
    struct level *level = level_new_floor(4);
    level_material_json(level, quoted_json("{'name': '%s'%s}", glasses[_i].name, glasses[_i].more));
    level_box(level, UP, v3_splat(1), 0, false);
    level_place(level);
    char *settings = mem_format(SKY "%s", glasses[_i].settings);
    expect(level, settings, glasses[_i].warns ? glasses[_i].name : NULL);
    free(settings);
}
END_TEST

/* The bulb is "node2", and the lamp "node3". */
static struct level *room_with_bulb(vec3 lamp)
{
    struct level *level = room(1, 0, true);
    level_box(level, (vec3){0, 2, 0}, v3_splat(0.2f), 0, false);
    level_place(level);
    level_lamp(level, 1, lamp);
    return level;
}

START_TEST(a_lamp_in_a_solid_is_named_with_the_solid)
{
    vec3 inside = {0, 2.05f, 0};
    expect(room_with_bulb(inside), "", "\"node3\" (in \"node2\")");
    expect(room_with_bulb((vec3){0, 2.101f, 0}), "", NULL);
    expect(room_with_bulb(inside), "'rules.nodes': [{'match': 'node2', 'shadows': false}]", NULL);
    expect(room_with_bulb(inside), "'rules.lights': [{'match': 'node3', 'radius': 0.3}]", NULL);
}
END_TEST

static struct level *box_on_floor(bool inward)
{
    struct level *level = level_new_floor(8);
    level_box(level, (vec3){0, 0.5f, 0}, v3_splat(1), 0.3f, inward);
    level_place(level);
    return level;
}

START_TEST(a_mesh_that_is_inside_out_is_named)
{
    expect(box_on_floor(true), SKY, BEHIND "\"node1\".");
    expect(box_on_floor(false), SKY, NULL);
    expect(box_on_floor(true), SKY ", 'rules.nodes': [{'match': 'node1', 'lightmap': false}]",
           NULL);
}
END_TEST

/* A table in a room, all one mesh but for the room. One leg of it may be inside out. */
static struct level *room_with_table(bool flipped)
{
    struct level *level = lit_room(1, 0);
    level_box(level, (vec3){0, 0.75f, 0}, (vec3){1.6f, 0.04f, 1}, 0, false);
    for (int i = 0; i < 4; i++) {
        if (i == 3)
            level_material_json(level, quoted_json("{'name': 'Oak', 'doubleSided': true}"));
        level_box(level, (vec3){i % 2 ? 0.7f : -0.7f, 0.365f, i / 2 ? 0.4f : -0.4f},
                  (vec3){0.04f, 0.73f, 0.04f}, 0, flipped && i == 3);
    }
    level_place(level);
    return level;
}

START_TEST(a_flipped_part_of_a_mesh_is_named_with_its_place)
{
    expect(room_with_table(true), "", "\"node3\" (at 0.");
    expect(room_with_table(true), "", ", in Oak)");
    expect(room_with_table(false), "", NULL);
    struct level *backed = room_with_table(true);
    level_box(backed, (vec3){0.7f, 0.365f, 0.4f}, (vec3){0.04f, 0.73f, 0.04f}, 0, false);
    level_place(backed);
    expect(backed, "", NULL);
    struct baked *baked = bake(room_with_table(true), "'lightmap.size': 64, 'quality': 'draft'");
    ck_assert(baked_warns(baked, "point into a solid"));
    baked_free(baked);
}
END_TEST

START_TEST(a_flipped_ceiling_or_ground_is_named)
{
    struct level *level = room(1, 0, false);
    level_lamp(level, 5, UP);
    expect(level, NIGHT, BEHIND "\"node1\".");

    level = level_new();
    level_quad(level, ORIGIN, (vec3){4, 0, 0}, (vec3){0, 0, 4});
    level_place(level);
    level_sun(level, 3, DOWN);
    expect(level, "", BEHIND "\"node0\".");
}
END_TEST

START_TEST(one_sided_walls_and_awnings_are_sound)
{
    struct level *level = room(1, 0.1f, true);
    level_floor(level, (vec3){0, -0.1f, 0}, 30, 30);
    level_place(level);
    level_floor(level, (vec3){6, 1, 0}, 3, 3);
    level_place(level);
    level_sun(level, 10, v3_normalize((vec3){1, -2, -1}));
    expect(level, SKY, NULL);
}
END_TEST

START_TEST(a_bake_gets_the_warnings_too)
{
    struct baked *baked =
        bake(box_on_floor(true), SKY ", 'outputs': 'probes', 'probes.density': 2");
    ck_assert(baked_warns(baked, BEHIND));
    baked_free(baked);
}
END_TEST

START_TEST(a_check_tells_what_the_bake_will_need)
{
    const char *settings = SKY ", 'lightmap.texels_per_meter': 15";
    struct baked *checked = check(box_on_floor(false), settings);
    struct baked *baked = bake(box_on_floor(false), "'lightmap.size': 128, %s", settings);
    ck_assert_uint_eq(checked->run.artifacts.count, 1);
    const json_t *needs = json_object_get(checked->manifest, "needs");
    const json_t *pages = json_object_get(json_object_get(baked->manifest, "lightmap"), "pages");
    ck_assert_uint_eq(json_array_size(pages), 2);
    ck_assert_int_eq(field_integer(needs, "pages"), 2);
    const json_t *largest = json_array_get(json_object_get(needs, "largest_meshes"), 0);
    ck_assert_str_eq(field_text(largest, "name"), "node0");
    assert_near(field_number(largest, "share"), 64.0 / 70);

    struct baked *larger = check(box_on_floor(false), SKY ", 'lightmap.size': 4096");
    ck_assert_int_gt(field_integer(json_object_get(larger->manifest, "needs"), "worker_megabytes"),
                     field_integer(needs, "worker_megabytes") + 4096 * 4096 * 6 / 1000000);
    baked_free(larger);
    baked_free(baked);
    baked_free(checked);
}
END_TEST

static int64_t megabytes(struct level *level, const char *settings)
{
    struct baked *baked = check(level, settings);
    int64_t estimate = field_integer(json_object_get(baked->manifest, "needs"), "worker_megabytes");
    baked_free(baked);
    return estimate;
}

/* Peaks that were measured for small scenes. */
START_TEST(the_estimate_covers_what_a_page_is_converted_to)
{
    static const struct {
        const char *settings;
        int peak;
    } jobs[] = {{"'target': 'league'", 196},
                {"'target': 'godot', 'preview': true", 159},
                {"'target': 'unity'", 143},
                {"'outputs': 'merged'", 207}};
    char *settings = mem_format(SKY ", 'lightmap.size': 2048, %s", jobs[_i].settings);
    int64_t estimate = megabytes(box_on_floor(false), settings);
    ck_assert_int_ge(estimate, jobs[_i].peak);
    ck_assert_int_le(estimate, jobs[_i].peak * 5 / 4);
    free(settings);
}
END_TEST

START_TEST(the_estimate_covers_the_tree_of_a_second_layer)
{
    int64_t estimates[2];
    for (int layer = 0; layer < 2; layer++) {
        struct level *level = level_new();
        level_sphere(level, ORIGIN, 1, 32, 16);
        level_mesh(level);
        for (int i = 0; i < 128; i++)
            level_node(level,
                       "'mesh': 0, 'translation': [%d, 0, 0], 'extras': {'visibility_layer': %d}",
                       3 * i, i ? 1 : 1 << layer);
        estimates[layer] = megabytes(level, SKY ", 'outputs': 'probes', 'probes.density': 2");
    }
    ck_assert_int_ge(estimates[1], estimates[0] + 10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_estimate_covers_what_a_page_is_converted_to, 0, 4);
    tcase_add_test(tests, the_estimate_covers_the_tree_of_a_second_layer);
    tcase_add_test(tests, a_room_shows_a_wrong_unit);
    tcase_add_test(tests, open_ground_may_be_of_nearly_any_size);
    tcase_add_test(tests, windows_want_a_sky);
    tcase_add_loop_test(tests, glass_should_pass_light, 0, COUNT_OF(glasses));
    tcase_add_test(tests, a_lamp_in_a_solid_is_named_with_the_solid);
    tcase_add_test(tests, a_mesh_that_is_inside_out_is_named);
    tcase_add_test(tests, a_flipped_part_of_a_mesh_is_named_with_its_place);
    tcase_add_test(tests, a_flipped_ceiling_or_ground_is_named);
    tcase_add_test(tests, one_sided_walls_and_awnings_are_sound);
    tcase_add_test(tests, a_bake_gets_the_warnings_too);
    tcase_add_test(tests, a_check_tells_what_the_bake_will_need);
}
