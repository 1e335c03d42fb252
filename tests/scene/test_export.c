#include "tests/scene/fixture.h"

#define bake(scene) ck_assert_msg(scene_bake(scene), "%s", (scene)->job.error.message)

static struct scene bake_rich(const char *settings)
{
    struct buffer png = make_wall_png();
    struct scene scene = scene_with(rich_scene, settings, FILES(buffer_file("wall.png", png)));
    bake(&scene);
    free(png.data);
    return scene;
}

/* The triangles must be in the same order. */
static void assert_same_look(const struct scene *scene, const struct scene *again)
{
    const struct materials *before = &scene->materials, *after = &again->materials;
    ck_assert_mem_eq(before->pixels, after->pixels, 2 * sizeof(struct rgba8));
    for (size_t i = 0; i < 3 * scene->geometry.triangle_count; i++) {
        uint32_t old = scene->geometry.triangles[i / 3].corners[i % 3];
        uint32_t now = again->geometry.triangles[i / 3].corners[i % 3];
        ck_assert_mem_eq(&before->albedo_uvs[old], &after->albedo_uvs[now], sizeof(vec2));
        ck_assert_mem_eq(&before->colors[old], &after->colors[now], sizeof(struct rgba8));
    }
}

static const char *const variants[] = {
    "{'lightmap.size':64}",
    "{'lightmap.size':64,'lightmap.unwrap':'always'}",
    "{'lightmap.size':64,'lightmap.only':['rock']}",
    "{'lightmap.size':64,'scene.scale':0.25,'scene.up':'z'}",
};

START_TEST(nothing_is_lost)
{
    struct scene scene = bake_rich(variants[_i]), again = scene_round_trip(&scene);
    ck_assert_uint_gt(again.geometry.instances[0].vertex_count, 4);
    assert_same_look(&scene, &again);
    ck_assert_mem_eq(scene.lights.items, again.lights.items, sizeof(struct light));

    const json_t *output = scene.output, *rock = json_at(output, "meshes/0/primitives/0");
    assert_json(output, "extras", "{'author':'us'}");
    assert_json(output, "nodes/0/extras/health", "3");
    assert_json(output, "animations/0/channels/0/target", "{'node':0,'path':'weights'}");
    assert_json(output, "meshes/0/primitives/1/mode", "1");
    assert_json(output, "images/0/uri", "");
    assert_json(rock, "extensions/ACME_rust", "{'depth':2}");
    ck_assert(json_at(rock, "attributes/_HEAT") && json_at(rock, "targets/1/TEXCOORD_2"));
    assert_json(output, "materials/0/occlusionTexture/extensions/KHR_texture_transform/texCoord",
                "2");
    assert_json(output, "materials/1/emissiveTexture/texCoord", "2");
    ck_assert_uint_eq(json_array_size(json_at(output, "meshes")), 2);
    scene_close(&again);
    scene_close(&scene);
}
END_TEST

START_TEST(each_copy_has_its_own_region)
{
    struct scene scene = bake_rich(variants[0]);
    ck_assert_uint_eq(json_array_size(scene.nodes), 5);
    assert_json(scene.nodes, "1/name", "'tile'");
    assert_json(scene.nodes, "1/instance", "");
    assert_json(scene.nodes, "4/instance", "1");
    ck_assert(!json_equal(json_at(scene.nodes, "3/bias"), json_at(scene.nodes, "4/bias")));
    ck_assert(json_equal(json_at(scene.nodes, "1/bias"),
                         json_at(scene.output, "nodes/2/extras/lightmap_region/bias")));
    ck_assert(json_equal(json_at(scene.nodes, "4/scale"),
                         json_at(scene.output, "nodes/4/extras/lightmap_regions/1/scale")));

    /* A second bake must leave no region of the first behind. */
    struct scene again =
        scene_try_uploads(variants[2], FILES(buffer_file("scene.glb", scene.glb)), 1);
    bake(&again);
    ck_assert_uint_eq(json_array_size(again.nodes), 1);
    assert_json(again.output, "nodes/2/extras/lightmap_region", "null");
    scene_close(&again);
    scene_close(&scene);
}
END_TEST

START_TEST(a_mesh_that_spans_pages_becomes_children)
{
    struct scene scene =
        bake_rich("{'lightmap.size':64,'lightmap.texels_per_meter':30,'lightmap.only':['rock']}");
    size_t pages = scene.atlas.page_count;
    ck_assert_uint_gt(pages, 1);
    ck_assert_uint_eq(json_array_size(scene.nodes), pages);
    ck_assert_uint_eq(json_array_size(json_at(scene.output, "nodes/0/children")), pages);
    ck_assert_uint_eq(json_array_size(json_at(scene.output, "animations/0/channels")), pages);
    assert_json(scene.output, "nodes/0/mesh", "");
    assert_json(scene.nodes, "1/name", "'rock page 1'");
    struct scene again = scene_round_trip(&scene);
    scene_close(&again);
    scene_close(&scene);
}
END_TEST

START_TEST(a_kept_atlas_changes_no_byte)
{
    struct scene scene = scene_with(
        MESH(QUAD_WITH(",'TEXCOORD_1':{'type':'VEC2','componentType':5123,'normalized':true,"
                       "'data':[9,9, 9,65000, 65000,65000, 65000,9]}",
                       "")),
        "{'lightmap.size':64}", NULL);
    bake(&scene);
    struct buffer binary = scene.source.binary;
    ck_assert_mem_eq(scene.glb.data + scene.glb.size - binary.size, binary.data, binary.size);
    json_t *input = json_loads(scene.source.text, 0, NULL);
    ck_assert(json_equal(json_at(input, "accessors"), json_at(scene.output, "accessors")));
    assert_json(scene.nodes, "0",
                "{'node':0,'name':'','page':0,'scale':[1.0,1.0],'bias':[0.0,0.0]}");
    json_decref(input);
    scene_close(&scene);
}
END_TEST

START_TEST(replaced_data_is_dropped)
{
    struct scene scene = scene_with("", "{'lightmap.size':64}", NULL);
    bake(&scene);
    ck_assert_uint_eq(json_array_size(json_at(scene.output, "accessors")), 3);
    assert_json(scene.output, "buffers", "[{'byteLength':92}]");
    scene_close(&scene);
}
END_TEST

START_TEST(compression_stays_unless_the_mesh_changes)
{
    bool unwrap = _i / 2;
    char *members = _i % 2 ? draco_scene() : meshopt_scene();
    struct scene scene = scene_with(members, variants[unwrap], NULL);
    bake(&scene);
    ck_assert_uint_eq(json_array_size(json_at(scene.output, "extensionsRequired")), !unwrap);
    struct scene again = scene_round_trip(&scene);
    scene_close(&again);
    scene_close(&scene);
    free(members);
}
END_TEST

START_TEST(an_obj_gets_its_tga_embedded_as_png)
{
    struct buffer tga = make_tga(2, 1, 3, (uint8_t[]){10, 20, 30, 40, 50, 60});
    struct scene scene = scene_try_uploads(
        "{'lightmap.size':64,'scene.scale':2}",
        FILES(
            text_file("a.obj",
                      "mtllib a.mtl\nv 0 0 0\nv 0 0 1\nv 1 0 1\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"),
            text_file("a.mtl", "newmtl m\nmap_Kd old wood.tga\n"),
            buffer_file("old wood.tga", tga)),
        1);
    bake(&scene);
    assert_json(scene.output, "images/0/mimeType", "'image/png'");
    struct scene again = scene_round_trip(&scene);
    assert_vec3(again.geometry.bounds.max, 2, 0, 2);
    ck_assert_mem_eq(again.materials.pixels, ((uint8_t[]){10, 20, 30, 255, 40, 50, 60, 255}), 8);
    scene_close(&again);
    scene_close(&scene);
    free(tga.data);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, nothing_is_lost, 0, COUNT_OF(variants));
    tcase_add_loop_test(tests, compression_stays_unless_the_mesh_changes, 0, 4);
    tcase_add_test(tests, each_copy_has_its_own_region);
    tcase_add_test(tests, a_mesh_that_spans_pages_becomes_children);
    tcase_add_test(tests, a_kept_atlas_changes_no_byte);
    tcase_add_test(tests, replaced_data_is_dropped);
    tcase_add_test(tests, an_obj_gets_its_tga_embedded_as_png);
}
