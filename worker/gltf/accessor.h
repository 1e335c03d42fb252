/* Typed arrays within a document. Once open, an accessor can be read from any thread. */
#pragma once

#include "worker/base/vec.h"
#include "worker/gltf/document.h"

#include <string.h>

enum component_type {
    COMPONENT_I8 = 5120,
    COMPONENT_U8,
    COMPONENT_I16,
    COMPONENT_U16,
    COMPONENT_U32 = 5125,
    COMPONENT_FLOAT
};

/* All `count` elements lie within the data, which need not be aligned. */
struct accessor {
    const json_t *json;
    const uint8_t *data;
    size_t count, stride, element_size;
    enum component_type type;
    int components;
    bool normalized;
};

/* The accessor that `reference`, a JSON number, names. It belongs to the document. */
const struct accessor *accessor_open(struct document *document, const json_t *reference,
                                     struct error *error);

/* The same without its data: a stride of 0 over zeros. */
bool accessor_describe(const struct document *document, const json_t *reference,
                       struct accessor *accessor, struct error *error);

/* A component as it is stored, whether or not the accessor is normalised. */
double accessor_raw(const struct accessor *accessor, size_t element, int component);

void accessor_convert(const struct accessor *accessor, size_t element, float *values, int count);

/* Reads up to `count` components. The rest of `values` stays, as does all of it if `accessor` is
 * NULL. */
static inline void accessor_read(const struct accessor *accessor, size_t element, float *values,
                                 int count)
{
    if (accessor && accessor->type == COMPONENT_FLOAT && accessor->components >= count)
        memcpy(values, accessor->data + element * accessor->stride, count * sizeof *values);
    else if (accessor)
        accessor_convert(accessor, element, values, count);
}

static inline vec3 accessor_vec3(const struct accessor *accessor, size_t element)
{
    /* Straight into the result: going through the array would stall on every vertex. */
    if (accessor && accessor->type == COMPONENT_FLOAT && accessor->components >= 3) {
        vec3 value;
        memcpy(&value, accessor->data + element * accessor->stride, sizeof value);
        return value;
    }
    float values[3] = {0};
    accessor_read(accessor, element, values, 3);
    return v3_from(values);
}

static inline bool accessor_holds_indices(const struct accessor *accessor)
{
    return accessor->components == 1 && accessor->type != COMPONENT_FLOAT;
}

/* For an accessor that holds indices. */
static inline uint32_t accessor_index(const struct accessor *accessor, size_t element)
{
    const uint8_t *at = accessor->data + element * accessor->stride;
    if (accessor->element_size == 1)
        return at[0];
    uint32_t low = at[0] | at[1] << 8;
    return accessor->element_size == 2 ? low : low | at[2] << 16 | (uint32_t)at[3] << 24;
}
