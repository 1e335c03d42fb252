#include "worker/gltf/usage.h"

#include "worker/gltf/model.h"

/* A path is a row of keys that ends with NULL. "*" is every member of an array or object. */
#define MAX_PATH_LENGTH 8
typedef const char *const path[MAX_PATH_LENGTH];

static path accessor_paths[] = {
    {"meshes", "*", "primitives", "*", "indices"},
    {"meshes", "*", "primitives", "*", "attributes", "*"},
    {"meshes", "*", "primitives", "*", "targets", "*", "*"},
    {"nodes", "*", "extensions", INSTANCING_EXTENSION, "attributes", "*"},
    {"skins", "*", "inverseBindMatrices"},
    {"animations", "*", "samplers", "*", "input"},
    {"animations", "*", "samplers", "*", "output"},
};

static path view_paths[] = {
    {"meshes", "*", "primitives", "*", "extensions", DRACO_EXTENSION, "bufferView"},
    {"accessors", "*", "bufferView"},
    {"accessors", "*", "sparse", "*", "bufferView"},
    {"images", "*", "bufferView"},
};

/* Flags the numbers below `count` that the path leads to, and says whether it leads anywhere. */
static bool follow(const json_t *json, const char *const *keys, bool *flags, size_t count)
{
    if (!json)
        return false;
    if (!*keys) {
        if (field_as_size(json) < count)
            flags[field_as_size(json)] = true;
        return true;
    }
    if (**keys != '*')
        return follow(json_object_get(json, *keys), keys + 1, flags, count);
    bool found = false;
    for (size_t i = 0; i < json_array_size(json); i++)
        found |= follow(json_array_get(json, i), keys + 1, flags, count);
    const char *key;
    const json_t *member;
    json_object_foreach ((json_t *)json, key, member) {
        found |= follow(member, keys + 1, flags, count);
    }
    return found;
}

static bool *usage_of(const json_t *root, const char *array, path *paths, size_t path_count)
{
    size_t count = json_array_size(json_object_get(root, array));
    bool *flags = mem_alloc(count, sizeof *flags);
    for (size_t i = 0; i < path_count; i++)
        follow(root, paths[i], flags, count);
    return flags;
}

bool *usage_of_accessors(const json_t *root)
{
    return usage_of(root, "accessors", accessor_paths, COUNT_OF(accessor_paths));
}

bool *usage_of_views(const json_t *root)
{
    return usage_of(root, "bufferViews", view_paths, COUNT_OF(view_paths));
}

bool usage_has_draco(const json_t *root)
{
    return follow(root, view_paths[0], NULL, 0);
}

static const char *const extension_lists[] = {"extensionsUsed", "extensionsRequired"};

void usage_forget(json_t *root, const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(extension_lists); i++) {
        json_t *list = json_object_get(root, extension_lists[i]);
        for (size_t at = json_array_size(list); at-- > 0;) {
            const char *name = json_string_value(json_array_get(list, at));
            if (name && strcmp(name, extension) == 0)
                json_array_remove(list, at);
        }
        if (!json_array_size(list))
            json_object_del(root, extension_lists[i]);
    }
}

void usage_require(json_t *root, const char *extension)
{
    usage_forget(root, extension);
    for (size_t i = 0; i < COUNT_OF(extension_lists); i++)
        json_array_append_new(field_ensure_array(root, extension_lists[i]), json_string(extension));
}
