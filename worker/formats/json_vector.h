/* Vectors as new JSON arrays. Their numbers must be finite. */
#pragma once

#include "worker/base/vec.h"

#include <jansson.h>

static inline json_t *json_of_floats(const float *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(values[i]));
    return array;
}

static inline json_t *json_of_vec3(vec3 value)
{
    return json_of_floats((const float[]){value.x, value.y, value.z}, 3);
}
