#include "tests/scene/fixture.h"

#define LIGHTS(list) "'extensions':{'KHR_lights_punctual':{'lights':[" list "]}},"
#define HOLDS(number) "'extensions':{'KHR_lights_punctual':{'light':" #number "}}"
#define ONE_LIGHT(light) LIGHTS(light) "'nodes':[{'mesh':0},{" HOLDS(0) "}]"

START_TEST(a_light_shines_from_each_of_its_nodes)
{
    struct scene scene = scene_of(
        LIGHTS("{'type':'point'}") "'nodes':[{'mesh':0},{'translation':[0,1,0],'children':[2,3]},"
                                   "{'name':'a','translation':[1,0,0]," HOLDS(
                                       0) "},{'name':'a','translation':[-1,0,0]," HOLDS(0) "}]");
    ck_assert_uint_eq(scene.lights.count, 2);
    assert_vec3(scene.lights.items[0].position, 1, 1, 0);
    assert_vec3(scene.lights.items[1].position, -1, 1, 0);
    assert_vec3(scene.lights.items[1].intensity, 1, 1, 1);
    ck_assert(isinf(scene.lights.items[1].range));
    assert_vec3(scene.lights.sky.color, 0, 0, 0);
    scene_close(&scene);
}
END_TEST

START_TEST(a_spot_ignores_its_nodes_scale)
{
    struct scene scene = scene_with(
        LIGHTS(
            "{'type':'spot','intensity':100,'color':[1,0.5,0],'range':4,"
            "'spot':{'innerConeAngle':0.3,'outerConeAngle':0.7}}") "'nodes':[{'mesh':0},{'scale':["
                                                                   "9,9,9],'rotation':[-0.7071068,"
                                                                   "0,0,0.7071068]," HOLDS(0) "}]",
        "{'lights.scale':2,'scene.scale':0.5}", NULL);
    const struct light *light = scene.lights.items;
    ck_assert_uint_eq(light->type, LIGHT_SPOT);
    assert_vec3(light->direction, 0, -1, 0);
    assert_vec3(light->intensity, 200, 100, 0);
    assert_vec3(((vec3){light->cos_inner, light->cos_outer, light->range}), cos(0.3), cos(0.7), 2);
    scene_close(&scene);
}
END_TEST

START_TEST(extras_and_rules_control_lights)
{
    struct scene scene = scene_with(
        LIGHTS(
            "{'type':'point','name':'Bulb','extras':{'radius':0.1,'scale':3}},"
            "{'type':'directional','extras':{'angle':2}}") "'nodes':[{'mesh':0},{'name':'Hall','"
                                                           "children':[2,3],'extras':{'bake':'"
                                                           "indirect','scale':0}},"
                                                           "{" HOLDS(0) "},{'name':'Off'," HOLDS(
                                                               0) "},{'name':'Sun'," HOLDS(1) "}]",
        "{'rules.lights':[{'match':'bulb','scale':5},{'match':'off','bake':'none'},"
        "{'match':'Moon','scale':2}]}",
        NULL);
    const struct light *lights = scene.lights.items;
    ck_assert_uint_eq(scene.lights.count, 2);
    ck_assert_str_eq(lights[0].name, "Bulb");
    ck_assert(lights[0].indirect_only && !lights[1].indirect_only);
    assert_vec3(((vec3){lights[0].intensity.x, lights[0].radius, lights[1].radius}), 5, 0.1,
                M_PI / 180);
    assert_warns(scene, "rules.lights: \"Moon\"");
    scene_close(&scene);
}
END_TEST

START_TEST(a_lights_file_adds_or_replaces)
{
    struct file file =
        text_file("lights.json", "{\"lights\": [{\"name\": \"Key\", \"type\": \"point\", "
                                 "\"position\": [0, 1, 0], \"intensity\": 7}]}");
    file.role = "lights";
    struct scene scene =
        scene_with(ONE_LIGHT("{'type':'point'}"),
                   _i ? "{'lights.mode':'replace','rules.lights':[{'match':'key','scale':2}]}"
                      : "{'lights.scale':3}",
                   FILES(file));
    ck_assert_uint_eq(scene.lights.count, 2 - _i);
    assert_near(scene.lights.items[1 - _i].intensity.x, _i ? 14 : 7);
    scene_close(&scene);
}
END_TEST

START_TEST(no_light_at_all_gives_a_white_sky)
{
    struct scene scene = scene_of(ONE_LIGHT("{'type':'point','intensity':0}"));
    assert_vec3(scene.lights.sky.color, 1, 1, 1);
    assert_warns(scene, "no light of any kind");
    scene_close(&scene);

    scene = scene_with("", "{'sky.color':[0,0.5,0]}", NULL);
    assert_vec3(scene.lights.sky.color, 0, 0.5, 0);
    ck_assert_ptr_null(scene.job.report.warnings);
    scene_close(&scene);
}
END_TEST

#define SKY "{'sky.color':[1,1,1]}"
#define BLENDER "'asset':{'version':'2.0','generator':'Khronos glTF Blender I/O v4.3.47'},"

static const struct {
    const char *members, *settings;
    float intensity;
    bool warns;
} balances[] = {
    {ONE_LIGHT("{'type':'point','intensity':5435.14}"), SKY, 5435.14, true},
    {ONE_LIGHT("{'type':'directional','intensity':2049}"), SKY, 2049, true},
    {BLENDER ONE_LIGHT("{'type':'point','intensity':4321}"), SKY, 4321, true},
    {BLENDER ONE_LIGHT("{'type':'point','intensity':7.958}"), SKY, 7.958, false},
    {BLENDER ONE_LIGHT("{'type':'point','intensity':100}"), SKY, 100, false},
    {ONE_LIGHT("{'type':'point','intensity':4321}"), SKY, 4321, false},
    {ONE_LIGHT("{'type':'point','intensity':5435.14}"), "{}", 5435.14, false},
    {ONE_LIGHT("{'type':'directional','intensity':68300}"), "{'sky.color':[5e3,5e3,5e3]}", 68300,
     false},
    {ONE_LIGHT("{'type':'directional','intensity':683}"),
     "{'sky.color':[1,1,1],'lights.scale':0.001464}", 1, false},
};

START_TEST(blenders_units_are_pointed_out_and_never_corrected)
{
    struct scene scene = scene_with(balances[_i].members, balances[_i].settings, NULL);
    assert_near(scene.lights.items->intensity.x, balances[_i].intensity);
    ck_assert_int_eq(any_holds(scene.job.report.warnings, "lights.scale"), balances[_i].warns);
    scene_close(&scene);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_lights_file_adds_or_replaces, 0, 2);
    tcase_add_loop_test(tests, blenders_units_are_pointed_out_and_never_corrected, 0,
                        COUNT_OF(balances));
    tcase_add_test(tests, a_light_shines_from_each_of_its_nodes);
    tcase_add_test(tests, a_spot_ignores_its_nodes_scale);
    tcase_add_test(tests, extras_and_rules_control_lights);
    tcase_add_test(tests, no_light_at_all_gives_a_white_sky);
}
