#include "worker/gltf/accessor.h"

#include "worker/scene/limits.h"

static const uint8_t zeros[16 * sizeof(float)];

static size_t component_size(size_t type)
{
    switch (type) {
    case COMPONENT_I8:
    case COMPONENT_U8:
        return 1;
    case COMPONENT_I16:
    case COMPONENT_U16:
        return 2;
    case COMPONENT_U32:
    case COMPONENT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static int component_count(const char *type)
{
    static const struct {
        const char *name;
        int components;
    } types[] = {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4},
                 {"MAT2", 4},   {"MAT3", 9}, {"MAT4", 16}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0)
            return types[i].components;
    return 0;
}

static bool describe(const json_t *json, size_t count, int components, struct accessor *accessor,
                     struct error *error)
{
    size_t type = field_size(json, "componentType", 0);
    if (!component_size(type) || !components || count == BAD_SIZE)
        return error_set(error, ERROR_BAD_INPUT, "its type, componentType or count is invalid");
    *accessor = (struct accessor){
        .json = json,
        .data = zeros,
        .count = count,
        .element_size = component_size(type) * components,
        .type = type,
        .components = components,
        .normalized = field_is_true(json, "normalized"),
    };
    return limit_check(count, 3 * (uint64_t)LIMIT_TRIANGLES, "elements", error);
}

bool accessor_describe(const struct document *document, const json_t *reference,
                       struct accessor *accessor, struct error *error)
{
    const json_t *json = document_item(document, "accessors", reference, error);
    return json && (describe(json, field_size(json, "count", BAD_SIZE),
                             component_count(field_text(json, "type")), accessor, error) ||
                    error_context(error, "accessor %zu", field_as_size(reference)));
}

/* Points the accessor at the "bufferView" and "byteOffset" of `json`. */
static bool locate(struct document *document, const json_t *json, struct accessor *accessor,
                   struct error *error)
{
    const json_t *reference = json_object_get(json, "bufferView");
    struct bytes view;
    if (!document_view(document, reference, &view, error))
        return false;
    size_t offset = field_size(json, "byteOffset", 0);
    size_t stride =
        field_size(document_item(document, "bufferViews", reference, error), "byteStride", 0);
    if (stride == 0)
        stride = accessor->element_size;
    if (stride < accessor->element_size || stride > 256)
        return error_set(error, ERROR_BAD_INPUT, "its buffer view's byteStride is invalid");
    size_t size = accessor->count ? (accessor->count - 1) * stride + accessor->element_size : 0;
    if (offset + size > view.size)
        return error_set(error, ERROR_BAD_INPUT, "it reaches past the end of buffer view %zu",
                         field_as_size(reference));
    accessor->data = view.data + offset;
    accessor->stride = stride;
    return true;
}

static bool apply_sparse(struct document *document, const json_t *sparse, struct accessor *accessor,
                         struct error *error)
{
    struct accessor indices, values = *accessor;
    values.count = field_size(sparse, "count", BAD_SIZE);
    if (!describe(json_object_get(sparse, "indices"), values.count, 1, &indices, error) ||
        !locate(document, indices.json, &indices, error) ||
        !locate(document, json_object_get(sparse, "values"), &values, error))
        return false;
    if (values.count > accessor->count)
        return error_set(error, ERROR_BAD_INPUT, "it has more sparse values than elements");
    size_t size = accessor->element_size;
    uint8_t *data = document_allocate(document, accessor->count, size, error);
    if (!data)
        return false;
    for (size_t i = 0; accessor->stride && i < accessor->count; i++)
        memcpy(data + i * size, accessor->data + i * accessor->stride, size);
    for (size_t i = 0; i < values.count; i++) {
        size_t element = accessor_index(&indices, i);
        if (element >= accessor->count)
            return error_set(error, ERROR_BAD_INPUT, "sparse index %zu is out of range", element);
        memcpy(data + element * size, values.data + i * values.stride, size);
    }
    accessor->data = data;
    accessor->stride = size;
    return true;
}

const struct accessor *accessor_open(struct document *document, const json_t *reference,
                                     struct error *error)
{
    if (!document_item(document, "accessors", reference, error))
        return NULL;
    size_t index = field_as_size(reference);
    if (document->accessors[index])
        return document->accessors[index];
    struct accessor accessor;
    if (!accessor_describe(document, reference, &accessor, error))
        return NULL;
    const json_t *sparse = json_object_get(accessor.json, "sparse");
    if ((json_object_get(accessor.json, "bufferView") &&
         !locate(document, accessor.json, &accessor, error)) ||
        (sparse && !apply_sparse(document, sparse, &accessor, error))) {
        error_format_context(error, "accessor %zu", index);
        return NULL;
    }
    document->accessors[index] = document_take(document, mem_copy(&accessor, 1, sizeof accessor));
    return document->accessors[index];
}

double accessor_raw(const struct accessor *accessor, size_t element, int component)
{
    const uint8_t *at = accessor->data + element * accessor->stride;
    union {
        int16_t i16;
        uint16_t u16;
        uint32_t u32;
        float real;
    } value;
    switch (accessor->type) {
    case COMPONENT_I8:
        return (int8_t)at[component];
    case COMPONENT_U8:
        return at[component];
    case COMPONENT_I16:
    case COMPONENT_U16:
        memcpy(&value, at + 2 * component, 2);
        return accessor->type == COMPONENT_I16 ? value.i16 : value.u16;
    default:
        memcpy(&value, at + 4 * component, 4);
        return accessor->type == COMPONENT_U32 ? (double)value.u32 : value.real;
    }
}

void accessor_convert(const struct accessor *accessor, size_t element, float *values, int count)
{
    static const float largest[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX};
    bool normalized = accessor->normalized && accessor->type <= COMPONENT_U16;
    for (int i = 0; i < mini(count, accessor->components); i++) {
        float raw = accessor_raw(accessor, element, i);
        values[i] = normalized ? maxf(raw / largest[accessor->type - COMPONENT_I8], -1) : raw;
    }
}
