#include "worker/input/converter.h"

#include "common/text.h"
#include "worker/base/vec.h"
#include "worker/scene/limits.h"

#include <assimp/cimport.h>

bool convert_handles(const struct file *file)
{
    return source_format_of(file) != SOURCE_UNKNOWN;
}

/* Nodes that list the same meshes share one glTF mesh. NULL if they have no triangle. */
static json_t *mesh_of_node(struct converter *converter, const struct aiNode *node)
{
    const char *key = (const char *)node->mMeshes;
    size_t key_size = node->mNumMeshes * sizeof *node->mMeshes;
    json_t *known = key_size ? json_object_getn(converter->mesh_of, key, key_size) : NULL;
    if (known || !key_size)
        return known;
    json_t *mesh = NULL;
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        json_t *primitive = json_array_get(converter->primitives, node->mMeshes[i]);
        if (!json_is_object(primitive))
            continue;
        if (!mesh)
            mesh = json_pack("{so}", "name",
                             text_to_json(converter->scene->mMeshes[node->mMeshes[i]]->mName.data));
        document_append(mesh, "primitives", json_deep_copy(primitive));
    }
    if (mesh)
        json_object_setn_new_nocheck(
            converter->mesh_of, key, key_size,
            known = json_integer(document_append(converter->document, "meshes", mesh)));
    return known;
}

/* Turns the axes that an FBX file states into glTF's. */
static struct aiMatrix4x4 fbx_axes(const struct converter *converter)
{
    static const char *const keys[3][2] = {
        {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
    float rows[4][4] = {[3][3] = 1};
    unsigned used = 0;
    for (int i = 0; i < 3; i++) {
        int axis = (int)clampf(source_number(converter, keys[i][0], i), 0, 2);
        rows[i][axis] = source_number(converter, keys[i][1], 1) < 0 ? -1 : 1;
        used |= 1u << axis;
    }
    struct aiMatrix4x4 matrix;
    if (used == 7 && converter->settings->scene.up == UP_AUTO)
        memcpy(&matrix, rows, sizeof matrix);
    else
        aiIdentityMatrix4(&matrix);
    return matrix;
}

/* The root's transform: units and axes, except those that the settings override. Assimp has put
 * Collada's there already. For FBX that depends on its version, so it is made here. */
static struct aiMatrix4x4 root_matrix(const struct converter *converter)
{
    struct aiMatrix4x4 matrix = converter->scene->mRootNode->mTransformation, scaling;
    bool believed = isnan(converter->settings->scene.scale);
    float factor = 1;
    if (converter->format == SOURCE_FBX) {
        matrix = fbx_axes(converter);
        factor = believed ? source_number(converter, "UnitScaleFactor", 1) / 100 : 1;
    } else if (!believed) {
        factor = 1 / v3_length((vec3){matrix.a1, matrix.b1, matrix.c1});
    }
    aiMatrix4Scaling(&scaling, &(struct aiVector3D){factor, factor, factor});
    aiMultiplyMatrix4(&matrix, &scaling);
    return matrix;
}

static bool set_matrix(json_t *node, struct aiMatrix4x4 matrix)
{
    float columns[16];
    aiTransposeMatrix4(&matrix);
    memcpy(columns, &matrix, sizeof columns);
    bool identity = true;
    for (int i = 0; i < 16; i++) {
        if (!isfinite(columns[i]))
            return false;
        identity &= columns[i] == (i % 5 == 0);
    }
    if (!identity)
        json_object_set_new(node, "matrix", document_numbers(columns, 16));
    return true;
}

/* Breadth first, so that a node's number is its place in the queue. */
static bool convert_nodes(struct converter *converter)
{
    ARRAY(const struct aiNode *) queue = {0};
    ARRAY_PUSH(queue, converter->scene->mRootNode);
    bool ok = true;
    for (size_t i = 0; ok && i < queue.count; i++) {
        const struct aiNode *source = queue.items[i];
        /* Assimp calls the root after our alias for the file, or by a name of its own. */
        const char *name = i ? source->mName.data : "root";
        json_t *node = json_pack("{so sO*}", "name", text_to_json(name), "mesh",
                                 mesh_of_node(converter, source));
        document_append(converter->document, "nodes", node);
        if (converter->scene->mNumLights && i)
            document_append(converter->nodes_called, name, json_integer((json_int_t)i));
        if (!set_matrix(node, i ? source->mTransformation : root_matrix(converter)))
            ok = error_set(converter->error, ERROR_BAD_INPUT,
                           "node \"%s\" has a transform that is not finite", name);
        ok = ok && limit_check(queue.count + source->mNumChildren, LIMIT_NODES, "nodes",
                               converter->error);
        for (unsigned c = 0; ok && c < source->mNumChildren; c++) {
            document_append(node, "children", json_integer((json_int_t)queue.count));
            ARRAY_PUSH(queue, source->mChildren[c]);
        }
    }
    free(queue.items);
    return ok || error_context(converter->error, "%s", files_scene(converter->files)->name);
}

json_t *convert_to_gltf(struct files *files, const struct settings *settings, struct buffer *binary,
                        struct report *report, struct error *error)
{
    struct converter converter = {
        .files = files,
        .settings = settings,
        .report = report,
        .error = error,
        .format = source_format_of(files_scene(files)),
        .document = document_start(json_pack("[i]", 0)),
        .primitives = json_array(),
    };
    json_t **tables[] = {&converter.mesh_of, &converter.material_of, &converter.embedded,
                         &converter.image_of, &converter.nodes_called};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i] = json_object();

    bool ok = source_load(&converter) && convert_meshes(&converter) && convert_nodes(&converter);
    if (ok)
        convert_lights(&converter);

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        json_decref(*tables[i]);
    json_decref(converter.primitives);
    free(converter.plain.data);
    mtl_free(&converter.mtl);
    aiReleaseImport(converter.scene);
    return document_finish(&converter, ok, binary);
}
