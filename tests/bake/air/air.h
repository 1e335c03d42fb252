/* The parts of test_air: light for moving objects, read from its files as the games read them. */
#pragma once

#include "tests/bake/baked.h"

#include <string.h>

void add_mask_tests(TCase *tests);

/* The manifest's value at a path such as "shadowmap.lights.0.name". */
static inline const json_t *noted(const json_t *json, const char *path)
{
    for (size_t length; *path; path += length + (path[length] == '.')) {
        length = strcspn(path, ".");
        json = json_is_array(json) ? json_array_get(json, strtoul(path, NULL, 10))
                                   : json_object_getn(json, path, length);
    }
    ck_assert_ptr_nonnull(json);
    return json;
}

static inline float noted_number(const json_t *json, const char *path)
{
    return (float)json_number_value(noted(json, path));
}

static inline vec3 noted_vector(const json_t *json, const char *path)
{
    json = noted(json, path);
    return (vec3){noted_number(json, "0"), noted_number(json, "1"), noted_number(json, "2")};
}
