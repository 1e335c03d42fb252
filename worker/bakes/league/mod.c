/* The stages that write the map's own files, and put everything at its path in the game. */
#include "common/field.h"
#include "worker/bakes/job.h"
#include "worker/bakes/league/league.h"
#include "worker/bakes/loaded.h"
#include "worker/input/path.h"
#include "worker/league/paths.h"
#include "worker/league/relight.h"
#include "worker/task/plan.h"

#include <archive.h>
#include <archive_entry.h>

/* Bytes that a zip needs for an entry, or for itself, with room to spare. */
#define ZIP_OVERHEAD 2048
#define TEX_TEXEL_BYTES (4.0 / 3)

void league_plan(json_t *plan, size_t pages, const struct settings *settings)
{
    if (settings->target != TARGET_LEAGUE || settings->check_only ||
        !(settings->outputs & (OUTPUT_LIGHTMAP | OUTPUT_LIGHTGRID)))
        return;
    json_t *files =
        plan_add(plan, &(struct stage){.name = "map-files", .activity = "Writing the map"});
    double texels = (double)pages * settings->lightmap.size * settings->lightmap.size;
    json_t *mod = plan_add(plan, &(struct stage){.name = "mod",
                                                 .activity = "Packing the mod",
                                                 .memory = 2 * TEX_TEXEL_BYTES * texels});
    plan_need(files, "upload", NULL);
    plan_need(mod, "map-files", NULL);
    if (settings->outputs & OUTPUT_LIGHTMAP) {
        plan_need(files, "import", "geometry");
        plan_need(files, "atlas", "atlas");
        plan_need(mod, "pages", "tex");
    }
    if (settings->outputs & OUTPUT_LIGHTGRID)
        plan_need(mod, "grid-file", NULL);
}

/* Each emits a file, and notes its name in `told`. One that cannot be read to its end again is our
 * fault, and is never handed out. */
static bool emit_mapgeo(struct task *task, const struct map *map, json_t *told, struct error *error)
{
    struct buffer file = mapgeo_write(&map->mapgeo);
    json_object_set_new(told, "mapgeo", job_emit_file(task, "scene", ".mapgeo", file));
    struct mapgeo again;
    bool ok = mapgeo_read(&again, buffer_bytes(file), error);
    mapgeo_free(&again);
    return ok || error_context(error, "the new .mapgeo could not be read back");
}

static bool emit_bin(struct task *task, const struct map *map, json_t *told, struct error *error)
{
    struct buffer file = bin_write(&map->bin);
    char *name = job_artifact_name(&task->settings, "materials", ".materials", ".bin");
    task_emit_artifact(task, name, file);
    json_object_set_new(told, "materials", json_string(name));
    free(name);
    struct bin again;
    bool ok = bin_read(&again, buffer_bytes(file), error);
    bin_free(&again);
    return ok || error_context(error, "the new materials.bin could not be read back");
}

static bool write_lightmaps(struct task *task, struct map *map, const char *folder, json_t *told,
                            struct error *error)
{
    struct atlas atlas;
    if (!load_geometry(task, error) ||
        !atlas_view(task_input(task, "atlas", "atlas"), &atlas, error))
        return false;
    json_t *pages = relight_meshes(map, &task->loaded->geometry, &atlas, folder, error);
    if (json_object_set_new(told, "lightmap_paths", pages) != 0)
        return error_context(error, "%s", files_scene(map->files)->name);
    json_object_update_new(told, relight_materials(map, &task->report));
    return !map->mapgeo_file || emit_mapgeo(task, map, told, error);
}

/* `told` becomes the manifest's "league". */
static bool write_map(struct task *task, struct map *map, const struct game_paths *paths,
                      json_t *told, struct error *error)
{
    const struct settings *settings = &task->settings;
    json_object_update_new(
        told, json_pack("{ss ss*}", "game_path", paths->folder, "map_path", paths->map));
    if (settings->outputs & OUTPUT_LIGHTMAP &&
        !write_lightmaps(task, map, paths->folder, told, error))
        return false;
    if (settings->outputs & OUTPUT_LIGHTGRID) {
        json_t *grid = json_sprintf("%s/LightGrid.dat", paths->folder);
        json_object_set_new(told, "lightgrid_path", grid);
        if (map->bin_file)
            relight_name_grid(map, json_string_value(grid), settings, &task->report);
    }
    return !map->bin_file || emit_bin(task, map, told, error);
}

bool league_run_map_files(struct task *task, struct error *error)
{
    struct files *files = load_files(task, error);
    if (!files)
        return false;
    struct map map;
    struct game_paths paths = {0};
    json_t *told = json_object();
    bool ok = map_open(&map, files, error) &&
              paths_find(&paths, &map, &task->settings, &task->report, error) &&
              write_map(task, &map, &paths, told, error);
    task_emit(task, "contents", task_json_text(told));
    task_note(task, json_pack("{so}", "league", told));
    paths_free(&paths);
    map_close(&map);
    files_free(files);
    return ok;
}

struct member {
    char *path;
    struct bytes bytes;
};

typedef ARRAY(struct member) member_list;

/* Also adds the artifacts' names to `files`. */
static member_list list_members(const struct task *task, const json_t *told, json_t *files)
{
    static const char *const kinds[][2] = {{"mapgeo", ".mapgeo"}, {"materials", ".materials.bin"}};
    member_list members = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = field_text(told, kinds[i][0]);
        if (!*name)
            continue;
        char *path = mem_format("data/%s%s", field_text(told, "map_path"), kinds[i][1]);
        ARRAY_PUSH(members, (struct member){path, task_input(task, "map-files", name)});
        json_array_append_new(files, json_string(name));
    }
    const json_t *pages = json_object_get(told, "lightmap_paths");
    const struct task_input *input = NULL;
    for (size_t i = 0; (input = task_next_input(task, "pages", "tex", input)); i++)
        ARRAY_PUSH(members,
                   (struct member){mem_format("%s", json_string_value(json_array_get(pages, i))),
                                   input->bytes});
    while ((input = task_next_input(task, "grid-file", NULL, input)))
        if (path_has_extension(input->name, (const char *const[]){".dat", NULL}))
            ARRAY_PUSH(members,
                       (struct member){mem_format("%s", field_text(told, "lightgrid_path")),
                                       input->bytes});
    return members;
}

static bool add_member(struct archive *zip, const struct member *member)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, member->path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)member->bytes.size);
    bool ok = archive_write_header(zip, entry) == ARCHIVE_OK &&
              archive_write_data(zip, member->bytes.data, member->bytes.size) >= 0;
    archive_entry_free(entry);
    return ok;
}

/* Stored as they are: deflating would take a good part of the bake's time, and a mod manager packs
 * them anew. The caller frees `file`, on failure too. */
static bool write_zip(const member_list *members, struct buffer *file, struct error *error)
{
    size_t room = ZIP_OVERHEAD;
    for (size_t i = 0; i < members->count; i++)
        room += members->items[i].bytes.size + ZIP_OVERHEAD;
    *file = (struct buffer){.data = mem_resize(NULL, room, 1)};
    struct archive *zip = archive_write_new();
    bool ok = archive_write_set_format_zip(zip) == ARCHIVE_OK &&
              archive_write_zip_set_compression_store(zip) == ARCHIVE_OK &&
              archive_write_set_bytes_per_block(zip, 0) == ARCHIVE_OK &&
              archive_write_open_memory(zip, file->data, room, &file->size) == ARCHIVE_OK;
    for (size_t i = 0; ok && i < members->count; i++)
        ok = add_member(zip, &members->items[i]);
    ok = (ok && archive_write_close(zip) == ARCHIVE_OK) ||
         error_set(error, ERROR_INTERNAL, "mod.zip could not be written: %s",
                   archive_error_string(zip));
    archive_write_free(zip);
    return ok;
}

bool league_run_mod(struct task *task, struct error *error)
{
    struct bytes contents = task_input(task, "map-files", "contents");
    json_t *told = json_loadb((const char *)contents.data, contents.size, 0, NULL);
    if (!told)
        return task_bad_input("map-files", error);
    json_t *files = json_array();
    member_list members = list_members(task, told, files);
    struct buffer zip;
    bool ok = write_zip(&members, &zip, error);
    char *name = job_artifact_name(&task->settings, "mod", "_mod", ".zip");
    task_emit_artifact(task, name, zip);
    json_array_append_new(files, json_string(name));
    task_note(task, json_pack("{s{ss} s{ss so}}", "league", "mod", name, "target", "name", "league",
                              "files", files));
    if (task->settings.outputs & OUTPUT_LIGHTMAP)
        task_note(task, json_pack("{s{ss}}", "lightmap", "png_byte",
                                  "255 * (exposure * texel)^(1 / 2.2) / league.color_scale; alpha "
                                  "is the sun's visibility"));
    free(name);
    for (size_t i = 0; i < members.count; i++)
        free(members.items[i].path);
    free(members.items);
    json_decref(told);
    return ok;
}
