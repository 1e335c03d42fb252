#include "tests/scene/fixture.h"

static vec3 face_normal(const struct scene *scene, size_t triangle)
{
    return v3_normalize(geometry_cross(&scene->geometry, triangle));
}

static void assert_unit_floor(const struct scene *scene)
{
    ck_assert_uint_eq(scene->geometry.triangle_count, 2);
    assert_vec3(scene->geometry.bounds.min, 0, 0, 0);
    assert_vec3(scene->geometry.bounds.max, 1, 0, 1);
    for (size_t i = 0; i < 2; i++)
        assert_vec3(geometry_cross(&scene->geometry, i), 0, 1, 0);
}

static const char *const floors[] = {
    "",
    MESH("{'mode':6,'attributes':{" CORNERS "}}"),
    MESH(
        "{'mode':5,'attributes':{'POSITION':{'type':'VEC3','data':[0,0,0, 0,0,1, 1,0,0, 1,0,1]}}}"),
    MESH("{'attributes':{'POSITION':{'type':'VEC3','data':[0,0,0,0,0,1,1,0,1, "
         "0,0,0,1,0,1,1,0,0]}}}"),
    MESH("{'mode':0,'attributes':{" CORNERS "}}," QUAD ",{'mode':3,'attributes':{" CORNERS "}}"),
    /* Normalised bytes, five apart. */
    MESH("{" INDICES ",'attributes':{'POSITION':{'type':'VEC3','componentType':5121,'count':4,"
         "'normalized':true,'byteOffset':1,'bufferView':{'byteStride':5,"
         "'bytes':[7,0,0,0,7, 7,0,0,255,7, 7,255,0,255,7, 7,255,0,0]}}}}"),
    /* Signed shorts that the node scales. */
    "'nodes':[{'mesh':0,'scale':[-0.001,1,-0.001]}]," MESH(
        "{" INDICES ",'attributes':{'POSITION':{'type':'VEC3','componentType':5122,"
        "'data':[0,0,0, 0,0,-1000, -1000,0,-1000, -1000,0,0]}}}"),
    /* Sparse, over nothing. */
    MESH(
        "{" INDICES ",'attributes':{'POSITION':{'type':'VEC3','componentType':5121,'count':4,"
        "'sparse':{'count':3,'indices':{'componentType':5123,'bufferView':{'bytes':[1,0,2,0,3,0]}},"
        "'values':{'bufferView':{'bytes':[0,0,1, 1,0,1, 1,0,0]}}}}}}"),
    /* A vertex that nothing uses does no harm. */
    MESH("{" INDICES ",'attributes':{'POSITION':{'type':'VEC3',"
         "'data':[0,0,0, 0,0,1, 1,0,1, 1,0,0, null,9,9]}}}"),
    "'scene':1,'scenes':[{'nodes':[0]},{'nodes':[1]}],"
    "'nodes':[{'mesh':0,'translation':[5,0,0]},{'mesh':0},{'mesh':0}]",
    "'nodes':[{'mesh':0},{'children':[2],'extensions':{'KHR_node_visibility':{'visible':false}}},"
    "{'mesh':0}]",
    "'nodes':[{'children':[1],'matrix':[0,0,-1,0, 0,1,0,0, 1,0,0,0, 2,0,0,1]},"
    "{'mesh':0,'rotation':[0,-0.70710678,0,0.70710678],'translation':[0,0,-2]}]",
    "'extensionsRequired':['KHR_materials_sheen','KHR_materials_variants']",
};

START_TEST(every_encoding_gives_the_same_floor)
{
    struct scene scene = scene_of(floors[_i]);
    assert_unit_floor(&scene);
    scene_close(&scene);
}
END_TEST

START_TEST(compressed_meshes_are_decoded)
{
    char *members = _i ? draco_scene() : meshopt_scene();
    struct scene scene = scene_of(members);
    assert_unit_floor(&scene);
    for (size_t i = 0; i < scene.geometry.vertex_count; i++)
        assert_vec3(scene.geometry.positions[i], scene.geometry.uv2[i].x, 0,
                    scene.geometry.uv2[i].y);
    scene_close(&scene);
    free(members);
}
END_TEST

START_TEST(containers_and_names_make_no_difference)
{
    struct scene plain = scene_of("");
    struct source source = source_make("'buffers':[{'uri':'b%C3%A4r%201.bin','byteLength':56}]");
    struct buffer glb = source_as_glb(plain.source);
    char *marked = mem_format("\xef\xbb\xbf%s\r\n", source.text);
    struct source embedded = source_make(
        "'buffers':[{'byteLength':56,'uri':'data:application/octet-stream;base64,"
        "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAIA/AACAPwAAAAAAAIA/AACAPwAAAAAAAAAAAAECAAIDAAA='}]");
    const struct file *uploads[] = {
        FILES(buffer_file("LEVEL.GLB", glb)),
        FILES(text_file("scène 灯.gltf", marked), buffer_file("bär 1.bin", source.binary)),
        FILES(text_file("level.gltf", embedded.text))};
    for (size_t i = 0; i < COUNT_OF(uploads); i++) {
        struct scene scene = scene_try_uploads("{}", uploads[i], 1);
        ck_assert_msg(scene.ok, "%s", scene.job.error.message);
        ck_assert_uint_eq(scene.blobs.geometry.size, plain.blobs.geometry.size);
        ck_assert_mem_eq(scene.blobs.geometry.data, plain.blobs.geometry.data,
                         plain.blobs.geometry.size);
        scene_close(&scene);
    }
    free(marked);
    free(glb.data);
    source_free(embedded);
    source_free(source);
    scene_close(&plain);
}
END_TEST

START_TEST(mirrored_copies_still_face_up)
{
    struct scene scene = scene_of(
        "'nodes':[{'mesh':0},{'mesh':0,'scale':[-1,1,1]},{'scale':[-1,1,1],'children':[3,4]},"
        "{'mesh':0},{'mesh':0,'scale':[1,1,-1]}]," MESH(
            QUAD_WITH(",'NORMAL':{'type':'VEC3','data':[0,1,0, 0,1,0, 0,1,0, 0,1,0]}", "")));
    ck_assert_uint_eq(scene.geometry.instance_count, 4);
    for (size_t i = 0; i < 8; i++) {
        assert_vec3(face_normal(&scene, i), 0, 1, 0);
        assert_vec3(scene.geometry.normals[2 * i], 0, 1, 0);
        ck_assert_int_eq(!!(scene.geometry.instances[i / 2].flags & INSTANCE_MIRRORED),
                         i / 2 == 1 || i / 2 == 2);
    }
    scene_close(&scene);
}
END_TEST

START_TEST(normals_take_the_inverse_transpose)
{
    struct scene scene = scene_of("'nodes':[{'mesh':0,'scale':[2e-3,1e-3,1e-3]}]," MESH(QUAD_WITH(
        ",'NORMAL':{'type':'VEC3','data':[0.7071,0.7071,0, 0,0,0, null,1,0, 0,5,0]}", "")));
    assert_vec3(scene.geometry.normals[0], 1 / sqrt(5), 2 / sqrt(5), 0);
    assert_vec3(scene.geometry.normals[1], 0, 0, 0);
    assert_vec3(scene.geometry.normals[2], 0, 0, 0);
    assert_vec3(scene.geometry.normals[3], 0, 1, 0);
    scene_close(&scene);
}
END_TEST

START_TEST(gpu_instances_are_placed_within_their_node)
{
    struct scene scene =
        scene_of("'nodes':[{'mesh':0,'translation':[0,5,0],'extensions':{'EXT_mesh_gpu_instancing':"
                 "{'attributes':{'TRANSLATION':{'type':'VEC3','data':[0,0,0, 4,0,0]},"
                 "'ROTATION':{'type':'VEC4','componentType':5120,'normalized':true,'data':[0,0,0,"
                 "127, 127,0,0,0]},"
                 "'SCALE':{'type':'VEC3','data':[1,1,1, 2,2,2]}}}}}]");
    ck_assert_uint_eq(scene.geometry.instance_count, 2);
    assert_vec3(scene.geometry.bounds.min, 0, 5, -2);
    assert_vec3(scene.geometry.bounds.max, 6, 5, 1);
    assert_vec3(face_normal(&scene, 2), 0, -1, 0);
    scene_close(&scene);
}
END_TEST

START_TEST(morphs_take_the_weights_of_the_node_or_else_the_mesh)
{
    struct scene scene = scene_of(
        "'nodes':[{'mesh':0},{'mesh':0,'weights':[0,1]}],'meshes':[{'weights':[0.5,0],'primitives':"
        "[" QUAD_WITH(
            "", ",'targets':[{'POSITION':{'type':'VEC3','data':[0,2,0, 0,2,0, 0,2,0, 0,2,0]}},"
                "{'POSITION':{'type':'VEC3','data':[-3,0,0, 0,0,0, 0,0,0, 0,0,0]}}]") "]}]");
    assert_vec3(scene.geometry.positions[0], 0, 1, 0);
    assert_vec3(scene.geometry.positions[4], -3, 0, 0);
    scene_close(&scene);
}
END_TEST

START_TEST(skins_follow_their_joints_and_not_their_node)
{
    struct scene scene = scene_of(
        "'nodes':[{'mesh':0,'skin':0,'translation':[9,9,9]},{'translation':[0,1,0]},"
        "{'translation':[0,7,0]}],'skins':[{'joints':[1,2],'inverseBindMatrices':{'type':'MAT4',"
        "'data':[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1, 1,0,0,0,0,1,0,0,0,0,1,0,0,-4,0,1]}}]," MESH(
            QUAD_WITH(",'JOINTS_0':{'type':'VEC4','componentType':5121,"
                      "'data':[0,1,0,0, 0,1,0,0, 0,1,0,0, 0,1,0,0]},"
                      "'WEIGHTS_0':{'type':'VEC4','data':[1,0,0,0, 0,1,0,0, 0.5,0.5,0,0, 1,0,0,0]}",
                      "")));
    assert_vec3(scene.geometry.positions[0], 0, 1, 0);
    assert_vec3(scene.geometry.positions[1], 0, 3, 1);
    assert_vec3(scene.geometry.positions[2], 1, 2, 1);
    scene_close(&scene);
}
END_TEST

START_TEST(a_distant_scene_keeps_its_detail)
{
    struct scene scene =
        scene_of("'extensions':{'KHR_lights_punctual':{'lights':[{'type':'point'}]}},"
                 "'nodes':[{'translation':[100000,100000,100000],'children':[1,2,3]},{'mesh':0},"
                 "{'mesh':0,'translation':[0,0.001,0]},"
                 "{'translation':[0,2,0],'extensions':{'KHR_lights_punctual':{'light':0}}}]");
    const struct geometry *geometry = &scene.geometry;
    ck_assert_double_eq_tol(geometry->origin[1] + geometry->positions[4].y, 100000.001, 1e-6);
    assert_vec3(v3_sub(scene.lights.items[0].position, geometry->positions[0]), 0, 2, 0);
    scene_close(&scene);

    scene = scene_of("'nodes':[{'mesh':0,'translation':[10,0,0]}]");
    ck_assert_double_eq(scene.geometry.origin[0], 0);
    scene_close(&scene);
}
END_TEST

START_TEST(scale_and_up_convert_the_scene)
{
    struct scene scene = scene_with("", "{'scene.scale':0.5,'scene.up':'z'}", NULL);
    assert_vec3(scene.geometry.bounds.max, 0.5, 0.5, 0);
    assert_vec3(face_normal(&scene, 0), 0, 0, -1);
    scene_close(&scene);
}
END_TEST

START_TEST(triangles_without_area_are_kept_and_counted)
{
    struct scene scene =
        scene_of("'nodes':[{'mesh':0},"
                 "{'name':'gone','mesh':0,'scale':[0,0,0],'translation':[5,5,5]}]");
    ck_assert_uint_eq(scene.geometry.triangle_count, 4);
    assert_vec3(scene.geometry.bounds.max, 1, 0, 1);
    assert_warns(scene, "2 of 4, the first in \"gone\"");
    scene_close(&scene);
}
END_TEST

/* Enough copies of a mesh of two primitives that tasks begin in the middle of each. */
START_TEST(many_instances_do_not_depend_on_the_threads)
{
    enum {
        COPIES = 12000
    };
    char *list = mem_alloc(COPIES, 16), *at = list;
    for (int i = 0; i < COPIES; i++)
        at += sprintf(at, "%s0,%d,0", i ? "," : "", i);
    char *members =
        mem_format("'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':"
                   "{'TRANSLATION':{'type':'VEC3','data':[%s]}}}}}],'materials':[{}]," MESH(
                       QUAD ",{'material':0,'attributes':{" CORNERS "}}"),
                   list);
    struct scene scene = scene_of(members);
    for (uint32_t i = 0; i < 3 * COPIES; i++) {
        uint32_t copy = i / 3, vertex = scene.geometry.triangles[i].corners[1];
        ck_assert(vertex / 7 == copy && scene.geometry.positions[vertex].y == copy &&
                  geometry_area(&scene.geometry, i) == 0.5f &&
                  scene.materials.of_triangle[i] == (i % 3 != 2));
    }
    struct buffer glb = source_as_glb(scene.source);
    struct scene other = scene_try_uploads("{}", FILES(buffer_file("level.glb", glb)), 5);
    ck_assert(
        !memcmp(other.blobs.geometry.data, scene.blobs.geometry.data, scene.blobs.geometry.size));
    ck_assert(!memcmp(other.blobs.materials.data, scene.blobs.materials.data,
                      scene.blobs.materials.size));
    scene_close(&other);
    scene_close(&scene);
    free(glb.data);
    free(members);
    free(list);
}
END_TEST

enum {
    ALL_FLAGS = INSTANCE_LIGHTMAPPED | INSTANCE_CASTS_SHADOWS | INSTANCE_GRID_OCCLUDER
};

static const char family[] =
    "'nodes':[{'name':'Möbel','children':[1,2],'extras':{'lightmap':0,'density':2}},"
    "{'name':'Chair','mesh':0},{'name':'Table[1]','mesh':1,'extras':{'lightmap':true}},"
    "{'name':'Floor','mesh':0,'extras':{'density':'high','shadows':false}}],"
    "'meshes':[{'name':'Slab','primitives':[" QUAD "]},"
    "{'primitives':[" QUAD "],'extras':{'lightgrid_occluder':0,'lightmap':false,'density':3}}]";

START_TEST(extras_pass_down_and_the_nearest_wins)
{
    struct scene scene = scene_of(family);
    const struct instance *instances = scene.geometry.instances;
    ck_assert_str_eq(scene.geometry.names + instances[0].name, "Chair (Slab)");
    ck_assert_uint_eq(instances[0].flags, ALL_FLAGS - INSTANCE_LIGHTMAPPED);
    ck_assert_uint_eq(instances[1].flags, ALL_FLAGS - INSTANCE_GRID_OCCLUDER);
    ck_assert_uint_eq(instances[2].flags, ALL_FLAGS - INSTANCE_CASTS_SHADOWS);
    assert_vec3(((vec3){instances[0].density, instances[1].density, instances[2].density}), 2, 3,
                1);
    assert_warns(scene, "\"density\" in the extras of \"Floor\"");
    scene_close(&scene);
}
END_TEST

START_TEST(later_rules_win_over_earlier_ones_and_extras)
{
    struct scene scene = scene_with(
        family,
        "{'rules.nodes':[{'match':'chair','density':4},{'match':'MÖB*','density':5},"
        "{'match':'slab','lightmap':true,'shadows':true},{'match':'Table[1]','density':6},"
        "{'match':'Sofa','shadows':false}]}",
        NULL);
    const struct instance *instances = scene.geometry.instances;
    assert_vec3(((vec3){instances[0].density, instances[1].density, instances[2].density}), 5, 6,
                1);
    ck_assert_uint_eq(instances[0].flags, ALL_FLAGS);
    ck_assert_uint_eq(instances[2].flags, ALL_FLAGS);
    assert_warns(scene, "rules.nodes: \"Sofa\" matches nothing");
    ck_assert(!any_holds(scene.job.report.warnings, "slab"));
    scene_close(&scene);
}
END_TEST

START_TEST(only_narrows_what_gets_a_lightmap)
{
    struct scene scene = scene_with(family, "{'lightmap.only':['möbel','attic']}", NULL);
    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(scene.geometry.instances[i].flags & INSTANCE_LIGHTMAPPED, i == 1);
    assert_warns(scene, "lightmap.only: \"attic\"");
    scene_close(&scene);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_encoding_gives_the_same_floor, 0, COUNT_OF(floors));
    tcase_add_loop_test(tests, compressed_meshes_are_decoded, 0, 2);
    tcase_add_test(tests, containers_and_names_make_no_difference);
    tcase_add_test(tests, mirrored_copies_still_face_up);
    tcase_add_test(tests, normals_take_the_inverse_transpose);
    tcase_add_test(tests, gpu_instances_are_placed_within_their_node);
    tcase_add_test(tests, morphs_take_the_weights_of_the_node_or_else_the_mesh);
    tcase_add_test(tests, skins_follow_their_joints_and_not_their_node);
    tcase_add_test(tests, a_distant_scene_keeps_its_detail);
    tcase_add_test(tests, scale_and_up_convert_the_scene);
    tcase_add_test(tests, triangles_without_area_are_kept_and_counted);
    tcase_add_test(tests, many_instances_do_not_depend_on_the_threads);
    tcase_add_test(tests, extras_pass_down_and_the_nearest_wins);
    tcase_add_test(tests, later_rules_win_over_earlier_ones_and_extras);
    tcase_add_test(tests, only_narrows_what_gets_a_lightmap);
}
