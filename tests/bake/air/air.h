/* The parts of test_air: light for moving objects, read from its files as the games read them. */
#pragma once

#include "tests/bake/baked.h"

#include <string.h>

void add_grid_tests(TCase *tests);
void add_map_tests(TCase *tests);
void add_mask_tests(TCase *tests);
void add_probe_tests(TCase *tests);
void add_volume_tests(TCase *tests);

static inline float float_at(struct bytes file, size_t offset)
{
    float value;
    memcpy(&value, file.data + offset, sizeof value);
    return value;
}

static inline int short_at(struct bytes file, size_t offset)
{
    return file.data[offset] | file.data[offset + 1] << 8;
}

/* A wall 0.6 m thick at x = 0 parts a room with a lamp from a sealed one. */
static inline struct level *two_rooms(void)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_box(level, UP, (vec3){8, 2, 4}, 0, true);
    level_box(level, UP, (vec3){0.6f, 2, 4}, 0, false);
    level_place(level);
    level_lamp(level, 10, (vec3){-2, 1.5f, 0.1f});
    return level;
}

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
