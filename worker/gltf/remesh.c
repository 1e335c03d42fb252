#include "worker/gltf/remesh.h"

#include "worker/gltf/seams.h"

/* The same for every attribute of one new primitive. */
struct rewrite {
    struct writer *writer;
    const struct primitive *primitive;
    struct split split;
};

/* An accessor with the source's values for the new vertices, each padded to 4 bytes. */
static json_t *gather(const struct rewrite *rewrite, const struct accessor *source, bool bounded,
                      struct error *error)
{
    struct accessor copy = *source;
    copy.count = rewrite->split.vertex_count;
    copy.stride = (copy.element_size + 3) / 4 * 4;
    uint8_t *data = document_allocate(rewrite->writer->document, copy.count, copy.stride, error);
    if (!data)
        return NULL;
    for (size_t i = 0; i < copy.count; i++)
        memcpy(data + i * copy.stride, source->data + rewrite->split.elements[i] * source->stride,
               copy.element_size);
    copy.data = data;
    return writer_add_accessor(rewrite->writer, &copy, false, bounded);
}

static json_t *add_uvs(const struct rewrite *rewrite, const vec2 *uvs)
{
    struct accessor accessor = {.data = (const uint8_t *)uvs,
                                .count = rewrite->split.vertex_count,
                                .stride = sizeof *uvs,
                                .type = COMPONENT_FLOAT};
    return writer_add_accessor(rewrite->writer, &accessor, false, false);
}

/* Replaces each accessor of a primitive's attributes, or of one of its morph targets. */
static bool gather_all(const struct rewrite *rewrite, json_t *attributes, bool is_target,
                       struct error *error)
{
    const struct primitive *primitive = rewrite->primitive;
    struct document *document = rewrite->writer->document;
    /* glTF allows no empty target, so one that moves nothing but the old set keeps it, as zeros. */
    if (is_target && json_object_size(attributes) == 1 &&
        json_object_get(attributes, "TEXCOORD_1")) {
        vec2 *zeros =
            document_allocate(document, rewrite->split.vertex_count, sizeof *zeros, error);
        return zeros && json_object_set(attributes, "TEXCOORD_1", add_uvs(rewrite, zeros)) == 0;
    }
    json_object_del(attributes, "TEXCOORD_1");
    const char *name;
    json_t *reference;
    json_object_foreach (attributes, name, reference) {
        /* The only attributes that were not there on reading are new names for TEXCOORD_1. */
        const struct accessor *source = primitive_attribute(primitive, name);
        if (is_target)
            source = primitive_open_target(primitive, document, reference, error);
        else if (!source)
            source = primitive_attribute(primitive, "TEXCOORD_1");
        json_t *fresh =
            source ? gather(rewrite, source, strcmp(name, "POSITION") == 0, error) : NULL;
        if (!fresh)
            return error_context(error, "%s", name);
        json_object_iter_set(attributes, json_object_key_to_iter(name), fresh);
    }
    return true;
}

static json_t *add_indices(const struct rewrite *rewrite)
{
    const struct split *split = &rewrite->split;
    /* An index of all ones would mean a restart. */
    size_t size = split->vertex_count <= UINT16_MAX ? 2 : 4;
    uint8_t *data = (uint8_t *)split->indices;
    for (size_t i = 0; size == 2 && i < split->index_count; i++)
        memcpy(data + 2 * i, &(uint16_t){split->indices[i]}, 2);
    struct accessor indices = {.data = data,
                               .count = split->index_count,
                               .stride = size,
                               .type = size == 2 ? COMPONENT_U16 : COMPONENT_U32};
    return writer_add_accessor(rewrite->writer, &indices, true, false);
}

static bool rewrite_primitive(const struct rewrite *rewrite, json_t *json, struct error *error)
{
    json_t *attributes = json_object_get(json, "attributes");
    if (!gather_all(rewrite, attributes, false, error))
        return false;
    const json_t *targets = json_object_get(json, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (!gather_all(rewrite, json_array_get(targets, i), true, error))
            return false;
    json_t *reference = add_uvs(rewrite, rewrite->split.uvs);
    /* glTF allows no set 1 without a set 0. */
    if (!json_object_get(attributes, "TEXCOORD_0"))
        json_object_set(attributes, "TEXCOORD_0", reference);
    json_object_set(attributes, "TEXCOORD_1", reference);
    json_object_set(json, "indices", add_indices(rewrite));
    json_object_del(json, "mode");
    field_remove_extension(json, DRACO_EXTENSION);
    return true;
}

/* Appends to `list` a new primitive made of these triangles. */
static bool add_primitive(struct writer *writer, const struct primitive *primitive,
                          const struct mapped_triangle *triangles, size_t count, uint32_t *scratch,
                          json_t *list, struct error *error)
{
    struct rewrite rewrite = {writer, primitive, seams_split(primitive, triangles, count, scratch)};
    document_take(writer->document, rewrite.split.uvs);
    document_take(writer->document, rewrite.split.indices);
    json_t *json = json_deep_copy(primitive->json);
    json_array_append_new(list, json);
    bool ok = rewrite_primitive(&rewrite, json, error);
    free(rewrite.split.elements);
    return ok;
}

/* A triangle may have no area in one instance and yet have some in another. */
static struct mapped_triangle map_triangle(const struct remesher *remesher,
                                           const uint32_t *instances, size_t instance_count,
                                           size_t in_mesh)
{
    const struct atlas *atlas = remesher->atlas;
    struct mapped_triangle mapped = {0};
    for (size_t i = 0; i < instance_count && !mapped.has_chart; i++) {
        const struct instance *instance = &remesher->geometry->instances[instances[i]];
        const struct placement *placement = &atlas->placements[instances[i]];
        size_t triangle = instance->first_triangle + in_mesh;
        if (atlas->chart_of_triangle[triangle] == NO_CHART)
            continue;
        mapped.has_chart = true;
        if (instance_count == 1)
            mapped.page = atlas->charts[atlas->chart_of_triangle[triangle]].page;
        for (int corner = 0; corner < 3; corner++) {
            vec2 uv = v2_sub(atlas->uvs[triangle].corners[corner], placement->bias);
            mapped.uvs[instance->flags & INSTANCE_MIRRORED ? (3 - corner) % 3 : corner] =
                (vec2){uv.x / placement->scale.x, uv.y / placement->scale.y};
        }
    }
    return mapped;
}

/* Every triangle of the mesh. Those with no chart join a page that the mesh is on anyway. */
static struct mapped_triangle *map_mesh(const struct remesher *remesher, const struct mesh *mesh,
                                        const uint32_t *instances, size_t instance_count)
{
    struct mapped_triangle *triangles = mem_resize(NULL, mesh->triangle_count, sizeof *triangles);
    uint32_t page = 0;
    for (size_t i = mesh->triangle_count; i-- > 0;) {
        triangles[i] = map_triangle(remesher, instances, instance_count, i);
        if (triangles[i].has_chart)
            page = triangles[i].page;
    }
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        if (!triangles[i].has_chart)
            triangles[i].page = page;
        page = triangles[i].page;
    }
    return triangles;
}

static int compare_triangles(const void *left, const void *right)
{
    const struct mapped_triangle *a = left, *b = right;
    if (a->page != b->page)
        return a->page < b->page ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

/* Appends a new primitive to the list of each page that the old one is on. */
static bool split_by_page(struct writer *writer, const struct primitive *primitive,
                          struct mapped_triangle *triangles, json_t **lists, struct error *error)
{
    size_t count = primitive->triangle_count;
    bool spans_pages = false, ok = true;
    for (size_t i = 0; i < count; i++) {
        triangles[i].number = i;
        spans_pages |= triangles[i].page != triangles[0].page;
    }
    if (spans_pages)
        qsort(triangles, count, sizeof *triangles, compare_triangles);
    uint32_t *scratch = mem_alloc(primitive->vertex_count, sizeof *scratch);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        uint32_t page = triangles[first].page;
        while (end < count && triangles[end].page == page)
            end++;
        if (!lists[page])
            lists[page] = json_array();
        ok = add_primitive(writer, primitive, triangles + first, end - first, scratch, lists[page],
                           error);
    }
    free(scratch);
    return ok;
}

/* Fills a list of primitives for each page. Points and lines keep their places among those on the
 * page of the first triangle. */
static bool fill_lists(const struct remesher *remesher, const struct mesh *mesh,
                       struct mapped_triangle *triangles, json_t **lists, struct error *error)
{
    const struct primitive *next = &remesher->model->primitives.items[mesh->first_primitive];
    const struct primitive *end = next + mesh->primitive_count;
    json_t *first_list = lists[triangles[0].page] = json_array();
    const json_t *old = json_object_get(mesh->json, "primitives");
    for (size_t i = 0; i < json_array_size(old); i++) {
        if (next == end || next->json != json_array_get(old, i)) {
            json_array_append(first_list, json_array_get(old, i));
            continue;
        }
        if (!split_by_page(remesher->writer, next, triangles + next->first_triangle, lists, error))
            return false;
        next++;
    }
    return true;
}

bool remesh(const struct remesher *remesher, const uint32_t *instances, size_t instance_count,
            struct parts *parts, struct error *error)
{
    size_t index = remesher->geometry->instances[instances[0]].mesh;
    const struct mesh *mesh = &remesher->model->meshes[index];
    struct mapped_triangle *triangles = map_mesh(remesher, mesh, instances, instance_count);
    size_t page_count = remesher->atlas->page_count;
    json_t **lists = mem_alloc(page_count, sizeof *lists);
    bool ok = fill_lists(remesher, mesh, triangles, lists, error);
    free(triangles);

    json_t *meshes = json_object_get(remesher->model->document.root, "meshes");
    ARRAY(struct part) found = {0};
    for (size_t page = 0; page < page_count; page++) {
        if (!lists[page])
            continue;
        ARRAY_PUSH(found, (struct part){page, json_array_size(meshes)});
        json_t *json = mesh->json;
        if (found.count == 1)
            found.items[0].mesh = index;
        else
            json_array_append_new(meshes, json = json_copy(mesh->json));
        json_object_set_new(json, "primitives", lists[page]);
    }
    free(lists);
    *parts = (struct parts){found.items, found.count};
    return ok || model_blame_mesh(remesher->model, index, error);
}
