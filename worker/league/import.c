#include "worker/league/import.h"

#include "worker/formats/writer.h"
#include "worker/league/importer.h"
#include "worker/league/visibility.h"
#include "worker/scene/gl.h"

/* Takes `data`, and returns a new accessor. */
static json_t *accessor_of(struct converter *out, writer *data, int component, size_t width)
{
    int view = document_add_view(out, (struct bytes){data->items, data->count}, 0,
                                 component == GL_FLOAT ? GL_ARRAY_BUFFER : GL_ELEMENT_ARRAY_BUFFER);
    free(data->items);
    return json_pack("{si si sI ss}", "bufferView", view, "componentType", component, "count",
                     (json_int_t)(data->count / 4 / width), "type",
                     width == 1   ? "SCALAR"
                     : width == 2 ? "VEC2"
                                  : "VEC3");
}

static json_t *number_of(struct converter *out, json_t *accessor)
{
    return json_integer(document_append(out->document, "accessors", accessor));
}

/* Positions or normals, with Z turned round. */
static json_t *add_vectors(struct converter *out, struct attribute attribute, uint32_t count)
{
    writer data = {0};
    struct box box = box_empty();
    for (uint32_t i = 0; i < count; i++) {
        vec3 value = v3_mul(attribute_read(attribute, i), (vec3){1, 1, -1});
        write_vec3(&data, attribute.element.name == ELEMENT_NORMAL ? v3_normalize(value) : value);
        box = box_grow(box, value);
    }
    json_t *accessor = accessor_of(out, &data, GL_FLOAT, 3);
    if (attribute.element.name == ELEMENT_POSITION)
        json_object_update_new(
            accessor,
            json_pack("{so so}", "min",
                      document_numbers((float[]){box.min.x, box.min.y, box.min.z}, 3), "max",
                      document_numbers((float[]){box.max.x, box.max.y, box.max.z}, 3)));
    return number_of(out, accessor);
}

static json_t *add_uvs(struct converter *out, struct attribute attribute, uint32_t count,
                       const struct channel *channel)
{
    writer data = {0};
    for (uint32_t i = 0; i < count; i++) {
        vec3 uv = attribute_read(attribute, i);
        for (int axis = 0; axis < 2; axis++)
            write_float(&data, v3_axis(uv, axis) * channel->scale[axis] + channel->bias[axis]);
    }
    return number_of(out, accessor_of(out, &data, GL_FLOAT, 2));
}

static json_t *add_attributes(struct importer *importer, const struct mapgeo_mesh *mesh)
{
    static const struct channel unmoved = {.scale = {1, 1}};
    struct converter *out = &importer->out;
    const struct mapgeo *map = &importer->map.mapgeo;
    struct attribute normals = mesh_attribute(map, mesh, ELEMENT_NORMAL),
                     diffuse = mesh_attribute(map, mesh, ELEMENT_DIFFUSE_UV),
                     second = mesh_attribute(map, mesh, ELEMENT_LIGHTMAP_UV);
    uint32_t count = mesh->vertex_count;
    json_t *attributes = json_pack(
        "{so}", "POSITION", add_vectors(out, mesh_attribute(map, mesh, ELEMENT_POSITION), count));
    if (normals.first)
        json_object_set_new(attributes, "NORMAL", add_vectors(out, normals, count));
    json_object_set_new(attributes, "TEXCOORD_0",
                        mesh->paint.texture.size && second.first
                            ? add_uvs(out, second, count, &mesh->paint)
                            : add_uvs(out, diffuse, count, &unmoved));
    if (second.first)
        json_object_set_new(attributes, "TEXCOORD_1", add_uvs(out, second, count, &unmoved));
    return attributes;
}

static json_t *add_indices(struct importer *importer, const struct shape *shape,
                           const struct submesh *part)
{
    const struct mapgeo *map = &importer->map.mapgeo;
    writer data = {0};
    for (size_t at = part->first_index, left = part->index_count / 3; left; left--, at += 3)
        for (size_t k = 0; k < 3; k++)
            write_integer(&data,
                          mesh_index(map, &map->meshes.items[shape->first_user],
                                     at + (shape->swapped ? (3 - k) % 3 : k)),
                          4);
    return number_of(&importer->out, accessor_of(&importer->out, &data, GL_UNSIGNED_INT, 1));
}

static bool add_mesh(struct importer *importer, const struct shape *shape)
{
    const struct mapgeo_mesh *mesh = &importer->map.mapgeo.meshes.items[shape->first_user];
    json_t *json = json_pack("{so}", "name", import_text(mesh->submeshes[0].material));
    document_append(importer->out.document, "meshes", json);
    json_t *attributes = add_attributes(importer, mesh);
    bool ok = true;
    for (uint32_t i = 0; ok && i < mesh->submesh_count; i++) {
        const struct submesh *part = &mesh->submeshes[i];
        if (part->index_count < 3)
            continue;
        json_t *primitive = json_pack("{so so}", "attributes", json_deep_copy(attributes),
                                      "indices", add_indices(importer, shape, part));
        document_append(json, "primitives", primitive);
        ok = import_material(importer, mesh, part->material, primitive);
    }
    json_decref(attributes);
    return ok;
}

/* The same placing between mirrored axes; NULL unless it is finite. */
static json_t *matrix_of(const struct mapgeo_mesh *mesh)
{
    float matrix[16] = {[15] = 1};
    for (int i = 0; i < 16; i++) {
        if (i % 4 == 3)
            continue;
        matrix[i] = (i / 4 == 2) != (i % 4 == 2) ? 0 - mesh->transform[i] : mesh->transform[i];
        if (!isfinite(matrix[i]))
            return NULL;
    }
    return document_numbers(matrix, 16);
}

static json_t *extras_of(const struct mapgeo_mesh *mesh, uint32_t layers)
{
    json_t *extras = json_pack("{si}", "visibility_layer", (int)layers);
    if (!layers)
        json_object_set_new(extras, "lightmap", json_false());
    /* A decal would shade the ground that it lies on. */
    if (!layers || mesh->render_flags & (RENDER_DECAL | RENDER_DISTORTION))
        json_object_set_new(extras, "shadows", json_false());
    if (mesh_needs_its_uvs(mesh))
        json_object_set_new(extras, "keep_uvs", json_true());
    return extras;
}

static bool add_nodes(struct importer *importer, json_t *roots)
{
    struct converter *out = &importer->out;
    uint32_t *layers = visibility_layers(&importer->map, out->settings->league.layer - 1);
    struct names skipped = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < importer->map.mapgeo.meshes.count; i++) {
        const struct mapgeo_mesh *mesh = &importer->map.mapgeo.meshes.items[i];
        json_t *name =
            mesh->name.size ? import_text(mesh->name) : json_sprintf("MapGeo_Instance_%zu", i);
        if (mesh->region || !layers[i])
            names_add(&skipped, json_string_value(name),
                      mesh->region ? "a region places it" : "too many visibility states");
        if (importer->shapes.of_mesh[i] != NO_SHAPE) {
            json_t *node =
                json_pack("{sO si so so*}", "name", name, "mesh", (int)importer->shapes.of_mesh[i],
                          "extras", extras_of(mesh, layers[i]), "matrix", matrix_of(mesh));
            json_array_append_new(roots,
                                  json_integer(document_append(out->document, "nodes", node)));
            ok = json_object_get(node, "matrix") ||
                 error_set(out->error, ERROR_BAD_INPUT, "mesh %zu: its transform is not finite", i);
        }
        json_decref(name);
    }
    if (skipped.count)
        report_warn(out->report, "Some meshes stay as they are, and cast no shadows: %s.",
                    skipped.text);
    free(layers);
    return ok;
}

static void tell_of_losses(const struct importer *importer)
{
    struct report *report = importer->out.report;
    if (importer->unknown_materials.count)
        report_warn(report, "%s lacks some materials, which are baked grey: %s.",
                    importer->map.bin_file->name, importer->unknown_materials.text);
    if (importer->lost_textures.count)
        report_warn(report,
                    "Some textures are missing, so their surfaces are baked in their tint and "
                    "without holes: %s. Send the game's assets folder, or name the folder that "
                    "holds it with --root.",
                    importer->lost_textures.text);
    if (importer->map.bin_file)
        return;
    char *name = map_bin_name(&importer->map);
    report_missing(report, name);
    report_warn(report,
                "%s was not sent, so the map is baked with grey surfaces under the sun and sky of "
                "Summoner's Rift. It must be the binary file, not JSON or text.",
                name);
    free(name);
}

static bool convert(struct importer *importer, json_t *roots)
{
    struct converter *out = &importer->out;
    if (!map_open(&importer->map, out->files, out->error) ||
        !shapes_find(&importer->shapes, &importer->map.mapgeo, out->error))
        return false;
    for (size_t i = 0; i < importer->shapes.all.count; i++)
        if (!add_mesh(importer, &importer->shapes.all.items[i]))
            return false;
    tell_of_losses(importer);
    return add_nodes(importer, roots);
}

json_t *league_to_gltf(const struct files *files, const struct settings *settings,
                       struct buffer *binary, struct report *report, struct error *error)
{
    json_t *roots = json_array();
    struct importer importer = {.out = {.files = files,
                                        .settings = settings,
                                        .report = report,
                                        .error = error,
                                        .document = document_start(roots),
                                        .material_of = json_object(),
                                        .image_of = json_object()},
                                .assets = assets_index(files)};
    bool ok = convert(&importer, roots);
    json_decref(importer.out.material_of);
    json_decref(importer.out.image_of);
    assets_free(&importer.assets);
    shapes_free(&importer.shapes);
    map_close(&importer.map);
    return document_finish(&importer.out, ok, binary);
}
