#include "worker/input/converter.h"

#include "worker/base/vec.h"
#include "worker/formats/srgb.h"
#include "worker/scene/gl.h"

#include <meshoptimizer.h>

/* A vertex is `stride` floats: position, then normal, UV sets and colour if the mesh has them. */
struct layout {
    const struct aiMesh *mesh;
    unsigned uv_sets;
    size_t stride;
};

static struct layout layout_of(const struct aiMesh *mesh)
{
    unsigned sets = source_uv_sets(mesh);
    return (struct layout){mesh, sets,
                           3 + (mesh->mNormals ? 3 : 0) + 2 * sets + (mesh->mColors[0] ? 4 : 0)};
}

static vec3 from_assimp(struct aiVector3D v)
{
    return (vec3){v.x, v.y, v.z};
}

static bool is_finite(vec3 v)
{
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

/* glTF's normals have unit length. Where the file's has none, the face's own stands in. */
static vec3 corner_normal(const struct aiMesh *mesh, const unsigned *corners, unsigned vertex)
{
    vec3 normal = v3_normalize(from_assimp(mesh->mNormals[vertex]));
    if (v3_dot(normal, normal) > 0.5f)
        return normal;
    vec3 a = from_assimp(mesh->mVertices[corners[0]]);
    normal = v3_normalize(v3_cross(v3_sub(from_assimp(mesh->mVertices[corners[1]]), a),
                                   v3_sub(from_assimp(mesh->mVertices[corners[2]]), a)));
    return v3_dot(normal, normal) > 0.5f ? normal : (vec3){0, 1, 0};
}

static void write_corner(const struct layout *layout, const unsigned *corners, int corner,
                         float *out)
{
    const struct aiMesh *mesh = layout->mesh;
    unsigned vertex = corners[corner];
    vec3 position = from_assimp(mesh->mVertices[vertex]);
    out = mempcpy(out, &position, sizeof position);
    if (mesh->mNormals) {
        vec3 normal = corner_normal(mesh, corners, vertex);
        out = mempcpy(out, &normal, sizeof normal);
    }
    for (unsigned set = 0; set < layout->uv_sets; set++) {
        struct aiVector3D uv = mesh->mTextureCoords[set][vertex];
        *out++ = isfinite(uv.x) ? uv.x : 0;
        *out++ = isfinite(uv.y) ? 1 - uv.y : 0; /* these formats count V from the bottom */
    }
    if (mesh->mColors[0]) {
        struct aiColor4D color = mesh->mColors[0][vertex];
        *out++ = srgb_to_linear(clampf(color.r, 0, 1));
        *out++ = srgb_to_linear(clampf(color.g, 0, 1));
        *out++ = srgb_to_linear(clampf(color.b, 0, 1));
        *out = clampf(color.a, 0, 1);
    }
}

static int add_accessor(struct converter *converter, int view, size_t first_float, size_t count,
                        const char *type, int component)
{
    return document_append(converter->document, "accessors",
                           json_pack("{si sI sI ss si}", "bufferView", view, "byteOffset",
                                     (json_int_t)first_float * (json_int_t)sizeof(float), "count",
                                     (json_int_t)count, "type", type, "componentType", component));
}

/* A new "attributes" object; NULL if a position is not finite. */
static json_t *add_vertices(struct converter *converter, const struct layout *layout,
                            const float *vertices, size_t count)
{
    struct box box = box_empty();
    for (size_t i = 0; i < count; i++) {
        vec3 position = v3_from(vertices + i * layout->stride);
        if (!is_finite(position))
            return NULL;
        box = box_grow(box, position);
    }
    size_t size = layout->stride * sizeof(float), at = 3;
    int view = document_add_view(converter, (struct bytes){(const uint8_t *)vertices, count * size},
                                 size, GL_ARRAY_BUFFER);
    int positions = add_accessor(converter, view, 0, count, "VEC3", GL_FLOAT);
    json_object_update_new(
        json_array_get(json_object_get(converter->document, "accessors"), positions),
        json_pack("{s[fff] s[fff]}", "min", box.min.x, box.min.y, box.min.z, "max", box.max.x,
                  box.max.y, box.max.z));
    json_t *attributes = json_pack("{si}", "POSITION", positions);
    if (layout->mesh->mNormals) {
        json_object_set_new(
            attributes, "NORMAL",
            json_integer(add_accessor(converter, view, at, count, "VEC3", GL_FLOAT)));
        at += 3;
    }
    for (unsigned set = 0; set < layout->uv_sets; set++, at += 2) {
        char name[32];
        snprintf(name, sizeof name, "TEXCOORD_%u", set);
        json_object_set_new(
            attributes, name,
            json_integer(add_accessor(converter, view, at, count, "VEC2", GL_FLOAT)));
    }
    if (layout->mesh->mColors[0])
        json_object_set_new(
            attributes, "COLOR_0",
            json_integer(add_accessor(converter, view, at, count, "VEC4", GL_FLOAT)));
    return attributes;
}

/* A new primitive, JSON's null if the mesh has no triangle, or NULL as for add_vertices. */
static json_t *add_primitive(struct converter *converter, const struct aiMesh *mesh)
{
    struct layout layout = layout_of(mesh);
    size_t size = layout.stride * sizeof(float), corner_count = 0;
    float *corners = mem_resize(NULL, (size_t)3 * mesh->mNumFaces, size);
    for (unsigned f = 0; f < mesh->mNumFaces; f++)
        for (int c = 0; c < 3 && mesh->mFaces[f].mNumIndices == 3; c++)
            write_corner(&layout, mesh->mFaces[f].mIndices, c,
                         corners + layout.stride * corner_count++);
    if (!corner_count) {
        free(corners);
        return json_null();
    }
    /* Several times as fast as Assimp's own joining. It numbers vertices by their first use, so
     * each moves towards the front. */
    unsigned *indices = mem_resize(NULL, corner_count, sizeof *indices);
    size_t count =
        meshopt_generateVertexRemap(indices, NULL, corner_count, corners, corner_count, size);
    for (size_t i = 0; i < corner_count; i++)
        memmove(corners + indices[i] * layout.stride, corners + i * layout.stride, size);
    json_t *attributes = add_vertices(converter, &layout, corners, count);
    int view = document_add_view(
        converter, (struct bytes){(const uint8_t *)indices, corner_count * sizeof *indices}, 0,
        GL_ELEMENT_ARRAY_BUFFER);
    free(indices);
    free(corners);
    return json_pack("{so si}", "attributes", attributes, "indices",
                     add_accessor(converter, view, 0, corner_count, "SCALAR", GL_UNSIGNED_INT));
}

bool convert_meshes(struct converter *converter)
{
    for (unsigned i = 0; i < converter->scene->mNumMeshes; i++) {
        const struct aiMesh *mesh = converter->scene->mMeshes[i];
        json_t *primitive = add_primitive(converter, mesh);
        if (!primitive)
            return error_set(converter->error, ERROR_BAD_INPUT,
                             "%s: mesh \"%s\" has a position that is not a finite number",
                             files_scene(converter->files)->name, mesh->mName.data);
        json_array_append_new(converter->primitives, primitive);
        if (!json_is_null(primitive) && !convert_material(converter, mesh, primitive))
            return false;
    }
    return true;
}
