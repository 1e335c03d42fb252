#include "worker/gltf/primitive.h"

#include "worker/scene/limits.h"

#include <stdio.h>

enum {
    MODE_TRIANGLES = 4,
    MODE_STRIP,
    MODE_FAN
};

bool primitive_describe(struct primitive *primitive, struct document *document, json_t *json,
                        struct error *error)
{
    size_t mode = field_size(json, "mode", MODE_TRIANGLES);
    *primitive = (struct primitive){.json = json, .mode = mode};
    if (mode > MODE_FAN)
        return error_set(error, ERROR_BAD_INPUT, "a primitive's mode is invalid");
    const json_t *attributes = json_object_get(json, "attributes");
    const json_t *positions = json_object_get(attributes, "POSITION");
    if (mode < MODE_TRIANGLES || !positions)
        return true;

    const json_t *indices = json_object_get(json, "indices");
    const json_t *material = json_object_get(json, "material");
    const json_t *draco = field_extension(json, DRACO_EXTENSION);
    struct accessor corners;
    if (!limit_check(json_object_size(attributes), LIMIT_ATTRIBUTES, "attributes", error) ||
        !accessor_describe(document, indices ? indices : positions, &corners, error) ||
        (material && !document_item(document, "materials", material, error)) ||
        (draco && !document_view(document, json_object_get(draco, "bufferView"),
                                 &primitive->compressed, error)))
        return false;
    primitive->material = material ? field_as_size(material)
                                   : json_array_size(json_object_get(document->root, "materials"));
    if (corners.count >= 3)
        primitive->triangle_count = mode == MODE_TRIANGLES ? corners.count / 3 : corners.count - 2;
    return true;
}

void primitive_decode(struct primitive *primitive)
{
    if (primitive->compressed.data)
        primitive->decoded = draco_decode(primitive->compressed, &primitive->decoded_vertices,
                                          &primitive->decoded_triangles);
}

/* Gives an accessor room for its elements, packed, and returns that room. */
static void *make_room(struct document *document, struct accessor *accessor, size_t count,
                       struct error *error)
{
    void *data = document_allocate(document, count, accessor->element_size, error);
    accessor->data = data;
    accessor->count = count;
    accessor->stride = accessor->element_size;
    return data;
}

static const struct accessor *open_attribute(const struct primitive *primitive,
                                             struct document *document, const char *name,
                                             const json_t *reference, struct error *error)
{
    const json_t *id = json_object_get(
        json_object_get(field_extension(primitive->json, DRACO_EXTENSION), "attributes"), name);
    if (!id)
        return accessor_open(document, reference, error);
    struct accessor *accessor = document_take(document, mem_alloc(1, sizeof *accessor));
    if (!accessor_describe(document, reference, accessor, error))
        return NULL;
    void *values = make_room(document, accessor, primitive->decoded_vertices, error);
    if (!values)
        return NULL;
    if (draco_read_attribute(primitive->decoded, field_as_size(id), accessor->type,
                             accessor->components, values))
        return accessor;
    error_format(error, ERROR_BAD_INPUT, "the Draco data lacks it, or holds another type");
    return NULL;
}

static bool open_draco_indices(struct primitive *primitive, struct document *document,
                               struct error *error)
{
    if (!primitive->decoded || !primitive->decoded_triangles)
        return error_set(error, ERROR_BAD_INPUT, "its " DRACO_EXTENSION " data is damaged");
    struct accessor *accessor = document_take(document, mem_alloc(1, sizeof *accessor));
    *accessor = (struct accessor){.element_size = 4, .type = COMPONENT_U32, .components = 1};
    uint32_t *indices = make_room(document, accessor, 3 * primitive->decoded_triangles, error);
    if (!indices)
        return false;
    draco_read_indices(primitive->decoded, indices);
    /* Encoders drop triangles with no area, and not all of them correct the accessor. */
    primitive->triangle_count = primitive->decoded_triangles;
    primitive->mode = MODE_TRIANGLES;
    primitive->indices = accessor;
    return true;
}

static bool open_indices(struct primitive *primitive, struct document *document,
                         struct error *error)
{
    if (primitive->compressed.data)
        return open_draco_indices(primitive, document, error);
    const json_t *reference = json_object_get(primitive->json, "indices");
    if (!reference)
        return true;
    primitive->indices = accessor_open(document, reference, error);
    return primitive->indices &&
           (accessor_holds_indices(primitive->indices) ||
            error_set(error, ERROR_BAD_INPUT, "its indices are not integers"));
}

static bool check_count(const struct primitive *primitive, const struct accessor *accessor,
                        const char *name, struct error *error)
{
    return accessor->count >= primitive->positions->count ||
           error_set(error, ERROR_BAD_INPUT, "%s has %zu values for %zu vertices", name,
                     accessor->count, primitive->positions->count);
}

bool primitive_open(struct primitive *primitive, struct document *document, struct error *error)
{
    if (!open_indices(primitive, document, error))
        return false;
    json_t *attributes = json_object_get(primitive->json, "attributes"), *reference;
    primitive->attributes =
        document_take(document, mem_alloc(json_object_size(attributes), sizeof(struct attribute)));
    const char *name;
    json_object_foreach (attributes, name, reference) {
        const struct accessor *data = open_attribute(primitive, document, name, reference, error);
        if (!data)
            return error_context(error, "%s", name);
        primitive->attributes[primitive->attribute_count++] = (struct attribute){name, data};
    }
    draco_free(primitive->decoded);
    primitive->decoded = NULL;

    primitive->positions = primitive_attribute(primitive, "POSITION");
    if (primitive->positions->components < 3)
        return error_set(error, ERROR_BAD_INPUT, "POSITION is not a VEC3");
    for (size_t i = 0; i < primitive->attribute_count; i++)
        if (!check_count(primitive, primitive->attributes[i].data, primitive->attributes[i].name,
                         error))
            return false;

    size_t corners = 3 * (size_t)primitive->triangle_count, count = primitive->positions->count;
    primitive->triangles = document_allocate(document, corners, sizeof(uint32_t), error);
    primitive->elements =
        document_allocate(document, count < corners ? count : corners, sizeof(uint32_t), error);
    return primitive->triangles && primitive->elements;
}

const struct accessor *primitive_open_target(const struct primitive *primitive,
                                             struct document *document, const json_t *reference,
                                             struct error *error)
{
    const struct accessor *accessor = accessor_open(document, reference, error);
    return accessor && check_count(primitive, accessor, "a morph target", error) ? accessor : NULL;
}

/* Where a triangle's corner is in the list of indices. */
static size_t corner_position(uint32_t mode, size_t triangle, size_t corner)
{
    if (mode == MODE_TRIANGLES)
        return 3 * triangle + corner;
    if (mode == MODE_FAN)
        return corner == 2 ? 0 : triangle + 1 + corner;
    return triangle + (triangle % 2 && corner ? 3 - corner : corner);
}

/* Primitives often share one long vertex list and use a little of it each, so vertices are
 * numbered anew, by first use. `numbers` holds each element's vertex plus one. */
static bool number_vertices(struct primitive *primitive, uint32_t *numbers, struct error *error)
{
    for (size_t i = 0; i < primitive->triangle_count; i++)
        for (size_t corner = 0; corner < 3; corner++) {
            size_t element = corner_position(primitive->mode, i, corner);
            if (primitive->indices)
                element = accessor_index(primitive->indices, element);
            if (element >= primitive->positions->count)
                return error_set(error, ERROR_BAD_INPUT,
                                 "index %zu is out of range: there are %zu vertices", element,
                                 primitive->positions->count);
            if (!numbers[element]) {
                primitive->elements[primitive->vertex_count++] = element;
                numbers[element] = primitive->vertex_count;
            }
            primitive->triangles[i].corners[corner] = numbers[element] - 1;
        }
    return true;
}

static bool survey_vertices(struct primitive *primitive, struct error *error)
{
    const struct accessor *colors = primitive_attribute(primitive, "COLOR_0");
    primitive->bounds = box_empty();
    primitive->least_alpha = 1;
    for (size_t i = 0; i < primitive->vertex_count; i++) {
        uint32_t element = primitive->elements[i];
        vec3 position = accessor_vec3(primitive->positions, element);
        if (!isfinite(position.x + position.y + position.z))
            return error_set(error, ERROR_BAD_INPUT, "the position of vertex %u is NaN or infinite",
                             element);
        primitive->bounds = box_grow(primitive->bounds, position);
        float color[4] = {1, 1, 1, 1};
        accessor_read(colors, element, color, 4);
        primitive->least_alpha = minf(color[3], primitive->least_alpha);
        primitive->is_tinted |= color[0] < 1 || color[1] < 1 || color[2] < 1 || color[3] < 1;
    }
    return true;
}

bool primitive_index(struct primitive *primitive, uint32_t *scratch, struct error *error)
{
    bool ok = number_vertices(primitive, scratch, error);
    for (size_t i = 0; i < primitive->vertex_count; i++)
        scratch[primitive->elements[i]] = 0;
    return ok && survey_vertices(primitive, error);
}

const struct accessor *primitive_attribute(const struct primitive *primitive, const char *name)
{
    for (size_t i = 0; i < primitive->attribute_count; i++)
        if (strcmp(primitive->attributes[i].name, name) == 0)
            return primitive->attributes[i].data;
    return NULL;
}

const struct accessor *primitive_set(const struct primitive *primitive, const char *prefix,
                                     size_t number)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%zu", prefix, number);
    return primitive_attribute(primitive, name);
}
