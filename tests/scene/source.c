#include "tests/scene/fixture.h"
#include "worker/gltf/accessor.h"

#include <meshoptimizer.h>

struct packer {
    json_t *views, *accessors;
    ARRAY(uint8_t) binary;
};

static size_t add_view(struct packer *packer, json_t *view, const json_t *numbers, size_t type)
{
    size_t start = packer->binary.count;
    size_t size = type >= COMPONENT_U32 ? 4 : type >= COMPONENT_I16 ? 2 : 1;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const json_t *number = json_array_get(numbers, i);
        float real = json_is_null(number) ? NAN : json_number_value(number);
        uint32_t bits = json_integer_value(number);
        if (type == COMPONENT_FLOAT)
            memcpy(&bits, &real, sizeof bits);
        for (size_t byte = 0; byte < size; byte++)
            ARRAY_PUSH(packer->binary, bits >> 8 * byte);
    }
    json_object_update_new(view, json_pack("{si si si}", "buffer", 0, "byteOffset", (int)start,
                                           "byteLength", (int)(packer->binary.count - start)));
    while (packer->binary.count % 4)
        ARRAY_PUSH(packer->binary, 0);
    json_array_append_new(packer->views, view);
    return json_array_size(packer->views) - 1;
}

static void fill_accessor(struct packer *packer, json_t *json)
{
    const json_t *data = json_object_get(json, "data");
    const char *type = field_text(json, "type");
    int components = type[0] == 'S' ? 1 : type[0] == 'M' ? 16 : type[3] - '0';
    size_t component_type = field_size(json, "componentType", COMPONENT_FLOAT);
    json_object_update_missing_new(
        json, json_pack("{si si si}", "componentType", (int)component_type, "count",
                        (int)json_array_size(data) / components, "bufferView",
                        (int)add_view(packer, json_object(), data, component_type)));
    json_object_del(json, "data");
}

/* Returns a new reference to what replaces `json`. */
static json_t *pack(struct packer *packer, json_t *json)
{
    const char *key;
    json_t *member;
    for (size_t i = 0; i < json_array_size(json); i++)
        json_array_set_new(json, i, pack(packer, json_array_get(json, i)));
    json_object_foreach (json, key, member)
        json_object_set_new(json, key, pack(packer, member));

    if (json_object_get(json, "bytes")) {
        json_t *view = json_copy(json);
        json_object_del(view, "bytes");
        return json_integer(add_view(packer, view, json_object_get(json, "bytes"), COMPONENT_U8));
    }
    if (json_object_get(json, "data"))
        fill_accessor(packer, json);
    if (!json_object_get(json, "componentType") || !json_object_get(json, "type"))
        return json_incref(json);
    json_array_append(packer->accessors, json);
    return json_integer(json_array_size(packer->accessors) - 1);
}

static json_t *parse_members(const char *members)
{
    char *braced = mem_format("{%s}", members), *text = requote(braced);
    json_error_t fault;
    json_t *json = json_loads(text, 0, &fault);
    ck_assert_msg(json, "column %d: %s", fault.column, fault.text);
    free(text);
    free(braced);
    return json;
}

struct source source_make(const char *members)
{
    json_t *root = parse_members(members);
    json_object_update_missing_new(
        root, parse_members("'asset':{'version':'2.0'},'nodes':[{'mesh':0}]," MESH(QUAD)));
    struct packer packer = {field_ensure_array(root, "bufferViews"), json_array(), {0}};
    json_decref(pack(&packer, root));
    json_object_set_new(root, "accessors", packer.accessors);
    json_object_update_missing_new(root, json_pack("{s[{ss si}]}", "buffers", "uri", "data.bin",
                                                   "byteLength", (int)packer.binary.count));
    struct source source = {json_dumps(root, JSON_COMPACT),
                            {packer.binary.items, packer.binary.count}};
    json_decref(root);
    return source;
}

void source_free(struct source source)
{
    free(source.text);
    free(source.binary.data);
}

struct buffer source_as_glb(struct source source)
{
    json_t *root = json_loads(source.text, 0, NULL);
    json_object_del(json_at(root, "buffers/0"), "uri");
    char *text = json_dumps(root, JSON_COMPACT);
    uint32_t length = (strlen(text) + 3) / 4 * 4, size = 28 + length + source.binary.size;
    uint8_t *data = memset(mem_alloc(size, 1), ' ', size);
    memcpy(data, (uint32_t[]){GLB_MAGIC, 2, size, length, GLB_JSON_CHUNK}, 20);
    memcpy(data + 20, text, strnlen(text, length));
    memcpy(data + 20 + length, (uint32_t[]){source.binary.size, GLB_BINARY_CHUNK}, 8);
    memcpy(data + 28 + length, source.binary.data, source.binary.size);
    free(text);
    json_decref(root);
    return (struct buffer){data, size};
}

/* "1,2,3", for the caller to free. */
static char *list_bytes(const uint8_t *data, size_t size)
{
    char *text = mem_alloc(4 * size + 1, 1), *at = text;
    for (size_t i = 0; i < size; i++)
        at += sprintf(at, i ? ",%d" : "%d", data[i]);
    return text;
}

#define FOUR_POSITIONS "'type':'VEC3','componentType':5126,'count':4,'min':[0,0,0],'max':[1,0,1]"

char *draco_scene(void)
{
    char *path = mem_format("%s/tests/scene/data/quad.drc", getenv("BAKEFARM_SOURCE"));
    struct buffer file = read_path(path);
    char *bytes = list_bytes(file.data, file.size);
    char *members =
        mem_format("'extensionsUsed':['KHR_draco_mesh_compression'],"
                   "'extensionsRequired':['KHR_draco_mesh_compression'],"
                   "'meshes':[{'primitives':[{'attributes':{'POSITION':{" FOUR_POSITIONS "},"
                   "  'TEXCOORD_0':{'type':'VEC2','componentType':5126,'count':4},"
                   "  'TEXCOORD_1':{'type':'VEC2','componentType':5126,'count':4}},"
                   " 'indices':{'type':'SCALAR','componentType':5123,'count':6},"
                   " 'extensions':{'KHR_draco_mesh_compression':{'bufferView':{'bytes':[%s]},"
                   "  'attributes':{'POSITION':0,'TEXCOORD_0':1,'TEXCOORD_1':1}}}}]}]",
                   bytes);
    free(bytes);
    free(file.data);
    free(path);
    return members;
}

char *meshopt_scene(void)
{
    static const float vertices[4][5] = {
        {0, 0, 0, 0, 0}, {0, 0, 1, 0, 1}, {1, 0, 1, 1, 1}, {1, 0, 0, 1, 0}};
    static const unsigned indices[] = {0, 1, 2, 0, 2, 3};
    uint8_t packed[1024] = {0};
    size_t index_size = meshopt_encodeIndexBuffer(packed, 64, indices, 6);
    size_t vertex_size =
        meshopt_encodeVertexBuffer(packed + 64, sizeof packed - 64, vertices, 4, 20);
    char *bytes = list_bytes(packed, 64 + vertex_size);
    char *members = mem_format(
        "'extras':{'bytes':[%s]},"
        "'extensionsUsed':['EXT_meshopt_compression'],"
        "'extensionsRequired':['EXT_meshopt_compression'],"
        "'buffers':[{'uri':'data.bin','byteLength':%zu},"
        " {'byteLength':92,'extensions':{'EXT_meshopt_compression':{'fallback':true}}}],"
        "'bufferViews':["
        " {'buffer':1,'byteLength':12,'extensions':{'EXT_meshopt_compression':"
        "  {'buffer':0,'byteLength':%zu,'byteStride':2,'count':6,'mode':'TRIANGLES'}}},"
        " {'buffer':1,'byteOffset':12,'byteLength':80,'byteStride':20,"
        "  'extensions':{'EXT_meshopt_compression':{'buffer':0,'byteOffset':64,'byteLength':%zu,"
        "   'byteStride':20,'count':4,'mode':'ATTRIBUTES'}}}],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':{'bufferView':1," FOUR_POSITIONS "},"
        "  "
        "'TEXCOORD_0':{'bufferView':1,'byteOffset':12,'type':'VEC2','componentType':5126,'count':4}"
        ","
        "  "
        "'TEXCOORD_1':{'bufferView':1,'byteOffset':12,'type':'VEC2','componentType':5126,'count':4}"
        "},"
        " 'indices':{'bufferView':0,'type':'SCALAR','componentType':5123,'count':6}}]}]",
        bytes, 64 + vertex_size, index_size, vertex_size);
    free(bytes);
    return members;
}

/* Mesh 0 is a skinned, morphed tetrahedron with a line, whose textures read TEXCOORD_1; it must be
 * cut to lie flat. Mesh 1 has the same material, and is placed four times, once mirrored. */
const char rich_scene[] =
    "'extras':{'author':'us'},'scene':0,'scenes':[{'nodes':[0,1,2,3,4,5]},{'nodes':[2]}],"
    "'extensionsUsed':['KHR_texture_transform','KHR_lights_punctual','KHR_materials_variants',"
    " 'EXT_mesh_gpu_instancing','ACME_rust'],"
    "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'point','range':8}]},"
    " 'KHR_materials_variants':{'variants':[{'name':'night'}]}},"
    "'nodes':[{'name':'rock','mesh':0,'skin':0,'extras':{'health':3}},{'translation':[0,1,0]},"
    " {'name':'tile','mesh':1,'translation':[3,0,0]},{'mesh':1,'scale':[-2,1,1]},"
    " {'name':'tiles','mesh':1,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':"
    "  {'TRANSLATION':{'type':'VEC3','data':[0,0,2, 0,0,4]}}}}},"
    " {'extensions':{'KHR_lights_punctual':{'light':0}}}],"
    "'skins':[{'joints':[1]}],"
    "'animations':[{'channels':[{'sampler':0,'target':{'node':0,'path':'weights'}}],"
    " 'samplers':[{'input':{'type':'SCALAR','data':[0,1],'min':[0],'max':[1]},"
    "  'output':{'type':'SCALAR','data':[0,0, 1,1]}}]}],"
    "'images':[{'uri':'wall.png'}],'textures':[{'source':0}],"
    "'materials':[{'pbrMetallicRoughness':{'baseColorTexture':{'index':0,'texCoord':1}},"
    "  'occlusionTexture':{'index':0,'extensions':{'KHR_texture_transform':{'texCoord':1}}}},"
    " {'emissiveTexture':{'index':0,'texCoord':1}}],"
    "'meshes':[{'weights':[0.5,0],'primitives':[{'material':0,'attributes':{"
    "  'POSITION':{'type':'VEC3','data':[0,0,0, 1,0,0, 0,1,0, 0,0,1],'min':[0,0,0],'max':[1,1,1]},"
    "  'TEXCOORD_0':" UNIT_UVS ",'TEXCOORD_1':{'type':'VEC2','data':[0,0, 5,0, 0,5, 5,5]},"
    "  'COLOR_0':{'type':'VEC4','componentType':5121,'normalized':true,"
    "   'data':[255,0,0,255, 0,255,0,255, 0,0,255,255, 9,9,9,255]},"
    "  'JOINTS_0':{'type':'VEC4','componentType':5121,'data':[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]},"
    "  'WEIGHTS_0':{'type':'VEC4','data':[1,0,0,0, 1,0,0,0, 1,0,0,0, 1,0,0,0]},"
    "  '_HEAT':{'type':'SCALAR','data':[1,2,3,4]}},"
    "  'indices':{'type':'SCALAR','componentType':5123,'data':[0,2,1, 0,1,3, 0,3,2, 1,2,3]},"
    "  'targets':[{'POSITION':{'type':'VEC3','componentType':5126,'count':4,"
    "   'min':[0,0,0],'max':[0,2,0],'sparse':{'count':1,"
    "   'indices':{'componentType':5121,'bufferView':{'bytes':[2]}},"
    "   'values':{'bufferView':{'bytes':[0,0,0,0, 0,0,0,64, 0,0,0,0]}}}}},"
    "   {'TEXCOORD_1':" UNIT_UVS "}],"
    "  'extensions':{'ACME_rust':{'depth':2},"
    "   'KHR_materials_variants':{'mappings':[{'material':1,'variants':[0]}]}}},"
    " {'mode':1,'attributes':{'POSITION':{'type':'VEC3','data':[0,0,0, 1,1,1],"
    "   'min':[0,0,0],'max':[1,1,1]}},"
    "  'targets':[{'POSITION':{'type':'VEC3','data':[0,0,0, 0,0,0],'min':[0,0,0],'max':[0,0,0]}},"
    "   {'POSITION':{'type':'VEC3','data':[0,0,0, 0,0,0],'min':[0,0,0],'max':[0,0,0]}}]}]},"
    " {'primitives':[{'material':0,'mode':6,'attributes':{'POSITION':{'type':'VEC3',"
    "   'data':[0,0,0, 0,0,1, 1,0,1, 1,0,0],'min':[0,0,0],'max':[1,0,1]},"
    "  'TEXCOORD_0':" UNIT_UVS ",'TEXCOORD_1':" UNIT_UVS "}}]}]";

struct buffer make_wall_png(void)
{
    return make_png(2, 1, 3, (uint8_t[]){188, 0, 0, 0, 0, 255});
}
