#include "worker/league/shapes.h"

#include "worker/base/half.h"
#include "worker/formats/writer.h"
#include "worker/scene/limits.h"

#include <jansson.h>

struct attribute mesh_attribute(const struct mapgeo *map, const struct mapgeo_mesh *mesh,
                                enum element_name name)
{
    for (uint32_t stream = 0; stream < mesh->stream_count; stream++) {
        const struct declaration *list = &map->declarations.items[mesh->declaration + stream];
        const uint8_t *data = map->vertex_buffers.items[mesh->streams[stream]].bytes.data;
        for (size_t i = 0, offset = 0; i < list->count;
             offset += element_size(list->elements[i++])) {
            struct element element = list->elements[i];
            if (element.name == name &&
                (element.format <= FORMAT_FLOAT4 || element.format >= FORMAT_HALF2))
                return (struct attribute){data + offset, declaration_stride(list), element};
        }
    }
    return (struct attribute){0};
}

vec3 attribute_read(struct attribute attribute, uint32_t vertex)
{
    float values[4] = {0};
    if (!attribute.first)
        return v3_splat(0);
    const uint8_t *data = attribute.first + vertex * attribute.stride;
    size_t size = element_size(attribute.element);
    if (attribute.element.format <= FORMAT_FLOAT4)
        memcpy(values, data, size);
    for (size_t i = 0; attribute.element.format >= FORMAT_HALF2 && i < size / 2; i++) {
        float magnitude = half_to_float((half)(data[2 * i] | (data[2 * i + 1] & 0x7f) << 8));
        values[i] = data[2 * i + 1] & 0x80 ? -magnitude : magnitude;
    }
    return v3_from(values);
}

/* All that makes a mesh of the bake. */
static writer key_of(const struct mapgeo_mesh *mesh)
{
    writer key = {0};
    const uint32_t words[] = {mesh->vertex_count, mesh->stream_count, mesh->declaration,
                              mesh->index_buffer, mesh->two_sided,    mesh_needs_its_uvs(mesh)};
    write_bytes(&key, (struct bytes){(const uint8_t *)words, sizeof words});
    write_bytes(&key, (struct bytes){(const uint8_t *)mesh->streams, sizeof mesh->streams});
    write_counted(&key, mesh->paint.texture.size ? mesh->after : (struct bytes){0}, 4);
    for (uint32_t i = 0; i < mesh->submesh_count; i++) {
        write_integer(&key, mesh->submeshes[i].first_index, 4);
        write_integer(&key, mesh->submeshes[i].index_count, 4);
        write_counted(&key, mesh->submeshes[i].material, 4);
    }
    return key;
}

/* Checks the indices, and lets each triangle's normals vote on its winding. */
static bool inspect(const struct mapgeo *map, struct shape *shape, struct error *error)
{
    const struct mapgeo_mesh *mesh = &map->meshes.items[shape->first_user];
    struct attribute positions = mesh_attribute(map, mesh, ELEMENT_POSITION),
                     normals = mesh_attribute(map, mesh, ELEMENT_NORMAL);
    if (!positions.first)
        return error_set(error, ERROR_BAD_INPUT, "its vertices have no position");
    long agreement = 0;
    for (uint32_t i = 0; i < mesh->submesh_count; i++) {
        const struct submesh *part = &mesh->submeshes[i];
        for (size_t at = 0; at + 3 <= part->index_count; at += 3) {
            vec3 points[3], normal = {0};
            for (size_t k = 0; k < 3; k++) {
                uint32_t vertex = mesh_index(map, mesh, part->first_index + at + k);
                if (vertex >= mesh->vertex_count)
                    return error_set(error, ERROR_BAD_INPUT, "it has index %u, but %u vertices",
                                     vertex, mesh->vertex_count);
                points[k] = attribute_read(positions, vertex);
                normal = v3_add(normal, attribute_read(normals, vertex));
            }
            float along = v3_dot(
                normal, v3_cross(v3_sub(points[1], points[0]), v3_sub(points[2], points[0])));
            agreement += (along > 0) - (along < 0);
        }
    }
    shape->swapped = agreement >= 0;
    return true;
}

static uint64_t count_triangles(const struct mapgeo_mesh *mesh)
{
    uint64_t count = 0;
    for (uint32_t i = 0; !mesh->region && i < mesh->submesh_count; i++)
        count += mesh->submeshes[i].index_count / 3;
    return count;
}

static bool check_size(const struct mapgeo *map, struct error *error)
{
    uint64_t triangles = 0, vertices = 0;
    for (size_t i = 0; i < map->meshes.count; i++) {
        triangles += count_triangles(&map->meshes.items[i]);
        vertices += map->meshes.items[i].vertex_count;
    }
    return limit_check(triangles, LIMIT_TRIANGLES, "triangles", error) &&
           limit_check(vertices, LIMIT_VERTICES, "vertices", error);
}

bool shapes_find(struct shapes *shapes, const struct mapgeo *map, struct error *error)
{
    *shapes = (struct shapes){.of_mesh = mem_alloc(map->meshes.count, sizeof *shapes->of_mesh)};
    json_t *known = json_object();
    bool ok = check_size(map, error);
    for (uint32_t i = 0; ok && i < map->meshes.count; i++) {
        struct shape shape = {.first_user = i,
                              .triangle_count = count_triangles(&map->meshes.items[i])};
        shapes->of_mesh[i] = NO_SHAPE;
        if (!shape.triangle_count)
            continue;
        writer key = key_of(&map->meshes.items[i]);
        json_t *number = json_object_getn(known, (char *)key.items, key.count);
        if (!number) {
            number = json_integer((json_int_t)shapes->all.count);
            json_object_setn_new_nocheck(known, (char *)key.items, key.count, number);
            ok = inspect(map, &shape, error) || error_context(error, "mesh %u", i);
            ARRAY_PUSH(shapes->all, shape);
        }
        shapes->of_mesh[i] = json_integer_value(number);
        free(key.items);
    }
    json_decref(known);
    return ok;
}

void shapes_free(struct shapes *shapes)
{
    free(shapes->all.items);
    free(shapes->of_mesh);
}
