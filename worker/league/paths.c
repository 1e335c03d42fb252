#include "worker/league/paths.h"

#include "worker/input/path.h"

#include <ctype.h>
#include <strings.h>

#define LIGHTMAPS "ASSETS/Maps/Lightmaps/"
#define MAPS "Maps/MapGeometry/"
#define LONGEST_PATH 400

/* The part of `path` that follows the lightmaps' folder, if it names a map; else NULL. */
static const char *map_in(const char *path)
{
    bool does = strncasecmp(path, LIGHTMAPS MAPS, strlen(LIGHTMAPS MAPS)) == 0;
    return does ? path + strlen(LIGHTMAPS) : NULL;
}

static char *cut_at_last(const char *text, char mark)
{
    const char *at = strrchr(text, mark);
    return mem_format("%.*s", (int)(at ? (size_t)(at - text) : strlen(text)), text);
}

/* The folder of the lightmaps that the map has now, or NULL. */
static char *old_folder(const struct map *map)
{
    for (size_t i = 0; i < map->mapgeo.meshes.count; i++) {
        char *path = bytes_to_text(map->mapgeo.meshes.items[i].baked.texture);
        char *folder = map_in(path) ? cut_at_last(path, '/') : NULL;
        free(path);
        if (folder && map_in(folder))
            return folder;
        free(folder);
    }
    return NULL;
}

/* NULL if nothing tells. */
static char *stated_map(const struct map *map, const struct settings *settings)
{
    if (*settings->league.map_path)
        return mem_format("%s", settings->league.map_path);
    struct bytes own = bin_text(bin_field(map_container(map), "mapPath"));
    if (own.size)
        return bytes_to_text(own);
    const char *in_game = map->mapgeo_file ? strcasestr(map->mapgeo_file->name, MAPS) : NULL;
    if (in_game)
        return cut_at_last(in_game, '.');
    char *folder =
        map_in(settings->game_path) ? mem_format("%s", settings->game_path) : old_folder(map);
    char *path = folder ? mem_format("%s", map_in(folder)) : NULL;
    free(folder);
    return path;
}

static char *guessed_map(const struct map *map, struct report *report)
{
    const char *scene = files_scene(map->files)->name, *slash = strrchr(scene, '/');
    char *name = cut_at_last(slash ? slash + 1 : scene, '.');
    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) || *at == '-' ? *at : '_');
    char *path = mem_format(MAPS "Map11/%.200s", name);
    free(name);
    report_warn(report,
                "Nothing says which of the game's maps this is, so mod.zip has it as %s. Send its "
                "materials.bin, or set league.map_path.",
                path);
    return path;
}

/* Cleans `*path` in place. */
static bool check_path(char **path, const char *source, struct error *error)
{
    char *clean = path_clean(*path);
    free(*path);
    *path = clean;
    bool ok = *clean && strlen(clean) <= LONGEST_PATH && !path_is_absolute(clean) &&
              !strstr(clean, "..") && !strpbrk(clean, "<>:\"|?*");
    for (const char *at = clean; *at; at++)
        ok &= *at >= ' ' && *at <= '~';
    return ok || error_set(error, ERROR_BAD_SETTING,
                           "%s must be a path within the game's files, of up to %d ASCII "
                           "characters, not \"%.100s\"",
                           source, LONGEST_PATH, clean);
}

bool paths_find(struct game_paths *paths, const struct map *map, const struct settings *settings,
                struct report *report, struct error *error)
{
    *paths = (struct game_paths){.map = stated_map(map, settings)};
    if (*settings->game_path) {
        paths->folder = mem_format("%s", settings->game_path);
        if (!check_path(&paths->folder, "game_path", error))
            return false;
    }
    /* With only lightmaps to place, their folder is all that matters. */
    bool matters = !paths->folder || map->mapgeo_file || map->bin_file;
    if (!paths->map && !matters)
        return true;
    if (!paths->map)
        paths->map = guessed_map(map, report);
    if (!check_path(&paths->map, "league.map_path, or else the map's own mapPath,", error))
        return false;
    if (!paths->folder)
        paths->folder = mem_format(LIGHTMAPS "%s", paths->map);
    return true;
}

void paths_free(struct game_paths *paths)
{
    free(paths->map);
    free(paths->folder);
}
