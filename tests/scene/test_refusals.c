#include "tests/scene/fixture.h"
#include "worker/scene/limits.h"

#define POSITIONS(fields) MESH("{'attributes':{'POSITION':{'type':'VEC3'," fields "}}}")
#define NINE "'data':[0,0,0, 0,0,1, 1,0,1]"
#define COPIES(count)                                                           \
    "'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':" \
    "{'TRANSLATION':{'type':'VEC3','componentType':5126,'count':" #count "}}}}}]"

static void assert_refused(struct scene scene, const char *cause)
{
    ck_assert_msg(!scene.ok, "accepted, despite \"%s\"", cause);
    assert_holds(scene.job.error.message, cause);
    assert_holds(scene.job.error.message, files_scene(scene.job.files)->name);
    ck_assert_int_eq(scene.job.error.code,
                     strstr(cause, "limit") ? ERROR_TOO_LARGE : ERROR_BAD_INPUT);
    scene_close(&scene);
}

static const char *const documents[][2] = {
    {"'asset':3", "not a glTF file"},
    {"'asset':{'version':'1.0'}", "glTF 1.0 is not supported"},
    {"'extensionsRequired':['KHR_lights_punctual','ACME_voxels']", "extension ACME_voxels"},
    {"'buffers':[{'uri':'gone.bin','byteLength':56}]", "gone.bin"},
    {"'buffers':[{'uri':'data.bin','byteLength':999}]", "(data.bin) is cut off"},
    {"'buffers':[{'uri':'data:;base64,*'}]", "base64"},
    {"'buffers':[{'byteLength':56}]", "its buffer is missing"},
    {"'bufferViews':[{'buffer':0,'byteOffset':50,'byteLength':7}]", "reaches past"},
    {"'nodes':[{'name':'Door','mesh':4}]", "node \"Door\": index out of range: meshes[4]"},
    {"'nodes':[{'mesh':-1}]", "an index into \"meshes\""},
    {"'nodes':[{'mesh':0,'scale':[1,1]}]", "its scale is not 3 numbers"},
    {"'nodes':[{'mesh':0,'scale':[1e30,1,1]}]", "m away"},
    {"'nodes':[{'mesh':0,'skin':0}]", "skins[0]"},
    {"'scenes':[{'nodes':[0]}],'nodes':[{'children':[1]},{'children':[0]}]", "cycle"},
    {"'scene':2", "scenes[2]"},
    {"'nodes':[{}]", "nothing can be baked"},
    {"'nodes':[{'mesh':0,'scale':[0,1,1]}]", "nothing can be baked"},
    {"'nodes':[{'mesh':0,'extensions':{'KHR_lights_punctual':{'light':0}}}]", "its light"},
    {"'meshes':[{'name':'Wall','primitives':[{" INDICES
     ",'attributes':{'POSITION':{'type':'VEC3'," NINE "}}}]}]",
     "mesh \"Wall\": index 3 is out of range"},
    {MESH(QUAD_WITH("", ",'material':0")), "materials[0]"},
    {MESH(QUAD_WITH(",'TANGENT':{'type':'VEC4','data':[1,0,0,1]}", "")), "TANGENT has 1 values"},
    {MESH(QUAD_WITH("", ",'extensions':{'KHR_draco_mesh_compression':{'bufferView':0}}")),
     "is damaged"},
    {POSITIONS("'data':[0,0,0, 0,null,1, 1,0,1]"), "vertex 1 is NaN"},
    {POSITIONS(NINE ",'count':6"), "past the end of buffer view"},
    {POSITIONS(NINE ",'byteOffset':1e300"), "past the end of buffer view"},
    {POSITIONS(NINE
               ",'sparse':{'count':1,'values':{'bufferView':{'bytes':[0,0,0,0,0,0,0,0,0,0,0,0]}},"
               "'indices':{'componentType':5121,'bufferView':{'bytes':[3]}}}"),
     "sparse index 3"},
    {POSITIONS(NINE ",'count':4000000000"), "limit of 150000000 elements"},
    {COPIES(2000001), "limit of 2000000 mesh instances"},
    {COPIES(1000000) "," POSITIONS("'componentType':5126,'count':153," NINE),
     "limit of 50000000 triangles"},
};

START_TEST(a_bad_document_is_refused_with_its_cause)
{
    assert_refused(scene_try(documents[_i][0], "{}", NULL), documents[_i][1]);
}
END_TEST

START_TEST(other_files_are_refused)
{
    const char *const texts[] = {"", "solid cube\n", "{\"asset\": {", "[1]"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_refused(scene_try_uploads("{}", FILES(text_file("a.gltf", texts[i])), 1),
                       "not a glTF");
}
END_TEST

START_TEST(a_glb_that_is_cut_anywhere_is_refused)
{
    struct source source = source_make("");
    struct buffer glb = source_as_glb(source);
    for (size_t size = 4; size < glb.size; size += 7) {
        struct buffer part = {mem_copy(glb.data, size, 1), size};
        assert_refused(scene_try_uploads("{}", FILES(buffer_file("a.glb", part)), 1), "cut off");
        free(part.data);
    }
    free(glb.data);
    source_free(source);
}
END_TEST

START_TEST(every_missing_file_is_reported_at_once)
{
    struct scene scene = scene_try("'buffers':[{'uri':'a.bin'},{'uri':'b.bin'}],"
                                   "'images':[{'uri':'maps/c.png'}]",
                                   "{}", NULL);
    json_t *missing = json_pack("[O]", scene.job.report.missing_files);
    assert_json(missing, "0", "['a.bin','b.bin','maps/c.png']");
    json_decref(missing);
    assert_refused(scene, "a.bin");
}
END_TEST

START_TEST(nesting_has_a_limit)
{
    int depth = LIMIT_NESTING + _i;
    char *members = mem_alloc(depth, 32), *at = members + sprintf(members, "'nodes':[");
    for (int i = 1; i < depth; i++)
        at += sprintf(at, "{'children':[%d]},", i);
    sprintf(at, "{'mesh':0}]");
    struct scene scene = scene_try(members, "{}", NULL);
    ck_assert_int_eq(scene.ok, !_i);
    if (_i)
        assert_refused(scene, "limit of 4096 levels");
    else
        scene_close(&scene);
    free(members);
}
END_TEST

START_TEST(json_is_counted_before_it_is_parsed)
{
    char *text = memset(mem_alloc(LIMIT_JSON_OBJECTS + 2, 1), '{', LIMIT_JSON_OBJECTS + 1);
    assert_refused(scene_try_uploads("{}", FILES(text_file("a.gltf", text)), 1),
                   "limit of 5000000 JSON");
    free(text);
}
END_TEST

START_TEST(nodes_are_counted_before_they_are_parsed)
{
    /* The parser stops at the question mark. Objects that are not nodes must not count. */
    char *text = mem_alloc(LIMIT_NODES + 100, 3);
    char *at =
        stpcpy(text, "{? \"a\": {\"nodes\": [{}]}, \"b\": \"\\\"[{\", \"nodes\" : [{\"c\": {}}");
    for (int i = 1; i < LIMIT_NODES + _i; i++)
        at = stpcpy(at, ",{}");
    stpcpy(at, "], \"meshes\": [{}]}");
    assert_refused(scene_try_uploads("{}", FILES(text_file("a.gltf", text)), 1),
                   _i ? "limit of 1000000 nodes" : "not a glTF");
    free(text);
}
END_TEST

START_TEST(pixels_are_counted_before_they_are_decoded)
{
    /* Only the header of a TGA with 16384 pixels a side, which 16 materials use in 16 ways. */
    uint8_t header[32] = {[2] = 10, [13] = 64, [15] = 64, [16] = 32};
    char materials[2048] = "", primitives[4096] = "";
    for (int i = 0; i < 16; i++) {
        sprintf(strchr(materials, 0),
                "%s{'alphaMode':'MASK','alphaCutoff':0.%d,"
                "'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}}",
                i ? "," : "", 10 + i);
        sprintf(strchr(primitives, 0), "%s" QUAD_WITH("", ",'material':%d"), i ? "," : "", i);
    }
    char *members = mem_format("'images':[{'uri':'a.tga'}],'textures':[{'source':0}],"
                               "'materials':[%s]," MESH("%s"),
                               materials, primitives);
    assert_refused(scene_try(members, "{}",
                             FILES(buffer_file("a.tga", (struct buffer){header, sizeof header}))),
                   "limit of 4000000000 texture pixels");
    free(members);
}
END_TEST

START_TEST(one_texture_past_the_limit_is_refused)
{
    uint8_t header[32] = {[2] = 10, [12] = 1, [13] = 64, [15] = 64, [16] = 32};
    assert_refused(scene_try("'images':[{'uri':'a.tga'}],'textures':[{'source':0}],'materials':[{"
                             "'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}}]," MESH(
                                 QUAD_WITH("", ",'material':0")),
                             "{}",
                             FILES(buffer_file("a.tga", (struct buffer){header, sizeof header}))),
                   "16385 x 16384 pixels is past the limit");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_bad_document_is_refused_with_its_cause, 0, COUNT_OF(documents));
    tcase_add_loop_test(tests, nesting_has_a_limit, 0, 2);
    tcase_add_test(tests, other_files_are_refused);
    tcase_add_test(tests, a_glb_that_is_cut_anywhere_is_refused);
    tcase_add_test(tests, every_missing_file_is_reported_at_once);
    tcase_add_test(tests, json_is_counted_before_it_is_parsed);
    tcase_add_loop_test(tests, nodes_are_counted_before_they_are_parsed, 0, 2);
    tcase_add_test(tests, one_texture_past_the_limit_is_refused);
    tcase_add_test(tests, pixels_are_counted_before_they_are_decoded);
}
