#include "worker/league/map.h"

#include "worker/input/path.h"

#include <strings.h>

/* How surely a file is the scene's materials.bin. */
enum claim {
    CLAIM_NONE,
    CLAIM_PROPERTIES,
    CLAIM_MATERIALS,
    CLAIM_NAMESAKE,
    CLAIM_BESIDE
};

static bool ends_with(const struct file *file, const char *ending)
{
    return path_has_extension(file->name, (const char *const[]){ending, NULL});
}

bool map_is_mapgeo(const struct file *file)
{
    return ends_with(file, ".mapgeo");
}

static char *bin_path(const struct map *map)
{
    const char *scene = files_scene(map->files)->name, *dot = strrchr(scene, '.');
    return mem_format("%.*s.materials.bin", (int)(dot ? (size_t)(dot - scene) : strlen(scene)),
                      scene);
}

char *map_bin_name(const struct map *map)
{
    char *path = bin_path(map), *name = mem_format("%s", basename(path));
    free(path);
    return name;
}

static enum claim claim_of(const struct map *map, const struct file *file, const char *expected)
{
    bool is_extra = strcmp(file->role, "file") == 0;
    if ((!is_extra && strcmp(file->role, "scene") != 0) || !ends_with(file, ".bin"))
        return CLAIM_NONE;
    if (strcasecmp(file->name, expected) == 0)
        return CLAIM_BESIDE;
    if (strcasecmp(basename(file->name), basename(expected)) == 0)
        return CLAIM_NAMESAKE;
    if (strcasecmp(basename(file->name), "materials.bin") == 0)
        return CLAIM_MATERIALS;
    /* An archive of a map holds the files of its other variants too. */
    if (!is_extra && map->mapgeo_file)
        return CLAIM_NONE;
    return ends_with(file, "materials.bin") ? CLAIM_MATERIALS : CLAIM_PROPERTIES;
}

static bool holds_properties(const struct file *file)
{
    return bytes_start_with(file->bytes, "PROP") || bytes_start_with(file->bytes, "PTCH");
}

static bool find_bin(struct map *map, struct error *error)
{
    char *expected = bin_path(map);
    enum claim best = CLAIM_NONE;
    const struct file *file, *rival = NULL;
    for (size_t i = 0; (file = files_at(map->files, i)); i++) {
        enum claim claim = claim_of(map, file, expected);
        /* Other scenes have buffers that end in .bin. */
        bool needs_proof = claim == CLAIM_PROPERTIES || !map->mapgeo_file;
        if (!claim || claim < best || (needs_proof && !holds_properties(file)))
            continue;
        rival = claim == best ? map->bin_file : NULL;
        map->bin_file = file;
        best = claim;
    }
    bool ok = !rival || error_set(error, ERROR_BAD_INPUT,
                                  "the map's materials could be %s or %s: send one, or call it %s",
                                  rival->name, map->bin_file->name, basename(expected));
    free(expected);
    return ok;
}

bool map_open(struct map *map, const struct files *files, struct error *error)
{
    const struct file *scene = files_scene(files);
    *map = (struct map){.files = files, .mapgeo_file = map_is_mapgeo(scene) ? scene : NULL};
    if (map->mapgeo_file && !mapgeo_read(&map->mapgeo, scene->bytes, error))
        return error_context(error, "%s", scene->name);
    if (!find_bin(map, error))
        return false;
    return !map->bin_file || bin_read(&map->bin, map->bin_file->bytes, error) ||
           error_context(error, "%s", map->bin_file->name);
}

void map_close(struct map *map)
{
    mapgeo_free(&map->mapgeo);
    bin_free(&map->bin);
}

struct bin_value *map_container(const struct map *map)
{
    uint32_t class = bin_name("MapContainer");
    for (size_t i = 0; i < map->bin.count; i++)
        if (map->bin.objects[i].class == class)
            return &map->bin.objects[i];
    return NULL;
}

struct bin_value *map_component(const struct map *map, const char *class)
{
    const struct bin_value *components = bin_field(map_container(map), "components");
    struct bin_value *component;
    for (size_t i = 0; (component = bin_item(components, i)); i++)
        if (component->class == bin_name(class))
            return component;
    return NULL;
}
