#include "worker/input/files.h"

#include "worker/input/archive.h"
#include "worker/input/catalog.h"
#include "worker/input/claims.h"
#include "worker/input/convert.h"
#include "worker/input/flat.h"
#include "worker/input/path.h"

#include <string.h>
#include <unistr.h>

struct files {
    ARRAY(struct file) all; /* each archive's members stand in its place */
    struct unpacked unpacked;
    struct catalog catalog;
    json_t *claims;
    const struct file *scene;
    bool has_garbled_name;
};

static bool has_role(const struct file *file, const char *role)
{
    return strcmp(file->role, role) == 0;
}

static bool is_utf8(const char *text)
{
    return !u8_check((const uint8_t *)text, strlen(text));
}

static bool add_upload(struct files *files, const struct file *upload, struct error *error)
{
    if (!archive_handles(upload)) {
        ARRAY_PUSH(files->all, *upload);
        return true;
    }
    size_t first = files->unpacked.members.count;
    if (!archive_unpack(upload, &files->unpacked, error))
        return false;
    for (size_t i = first; i < files->unpacked.members.count; i++) {
        const struct member *member = &files->unpacked.members.items[i];
        ARRAY_PUSH(files->all,
                   (struct file){upload->role, member->name, buffer_bytes(member->content)});
    }
    return true;
}

/* How many folders down a scene file is; SIZE_MAX for any other file. JSON comes with 3D scenes
 * too, so a 2D scene counts as deeper than any of those. */
static size_t scene_depth(const struct file *file)
{
    static const char *const others[] = {".gltf", ".glb", ".mapgeo", NULL};
    bool solid = path_has_extension(file->name, others) || convert_handles(file);
    if (!has_role(file, "scene") || !(solid || file_seems_flat_scene(file)))
        return SIZE_MAX;
    size_t depth = solid ? 0 : SIZE_MAX / 2;
    for (const char *at = file->name; *at; at++)
        depth += *at == '/';
    return depth;
}

static bool choose_shallowest(struct files *files, const char *archive, struct error *error)
{
    char list[sizeof error->message] = "";
    size_t least = SIZE_MAX, ties = 0;
    for (size_t i = 0; i < files->all.count; i++) {
        const struct file *file = &files->all.items[i];
        size_t depth = scene_depth(file);
        if (depth == SIZE_MAX || depth > least)
            continue;
        ties = depth == least ? ties + 1 : 0;
        least = depth;
        files->scene = file;
        size_t used = ties ? strlen(list) : 0;
        snprintf(list + used, sizeof list - used, "%s%s", ties ? ", " : "", file->name);
    }
    if (!files->scene)
        return error_set(
            error, ERROR_BAD_INPUT,
            "%s holds no .gltf, .glb, .obj, .fbx, .dae, .ply or .mapgeo file, and no 2D scene",
            archive);
    return !ties ||
           error_set(error, ERROR_BAD_INPUT,
                     "%s holds several scenes; set scene.main to one of: %s", archive, list);
}

static bool choose_scene(struct files *files, const struct file *upload, const char *wanted,
                         struct error *error)
{
    if (!archive_handles(upload)) {
        files->scene = files_with_role(files, "scene", 0);
        return true;
    }
    if (!*wanted)
        return choose_shallowest(files, upload->name, error);
    struct match match = catalog_match(&files->catalog, "", wanted);
    files->scene = match.file;
    if (match.rival)
        return error_set(error, ERROR_BAD_SETTING, "scene.main: %s could be %s or %s", wanted,
                         match.file->name, match.rival->name);
    return match.file ||
           error_set(error, ERROR_BAD_SETTING, "scene.main: %s holds no %s", upload->name, wanted);
}

static bool gather(struct files *files, const struct file *uploads, size_t count,
                   const struct settings *settings, struct error *error)
{
    const struct file *scene = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!scene && has_role(&uploads[i], "scene"))
            scene = &uploads[i];
        if (!add_upload(files, &uploads[i], error))
            return false;
    }
    if (!scene)
        return error_set(error, ERROR_BAD_INPUT, "the job has no scene file");
    for (size_t i = 0; i < files->all.count; i++) {
        const struct file *file = &files->all.items[i];
        if (has_role(file, "scene") || has_role(file, "file"))
            catalog_add(&files->catalog, file);
        files->has_garbled_name |= !is_utf8(file->name);
    }
    catalog_sort(&files->catalog);
    return choose_scene(files, scene, settings->scene.main ? settings->scene.main : "", error);
}

struct files *files_new(const struct file *uploads, size_t count, const struct settings *settings,
                        struct error *error)
{
    struct files *files = mem_alloc(1, sizeof *files);
    files->claims = json_object();
    if (gather(files, uploads, count, settings, error))
        return files;
    files_free(files);
    return NULL;
}

void files_free(struct files *files)
{
    if (!files)
        return;
    catalog_free(&files->catalog);
    json_decref(files->claims);
    unpacked_free(&files->unpacked);
    free(files->all.items);
    free(files);
}

const struct file *files_scene(const struct files *files)
{
    return files->scene;
}

const struct file *files_at(const struct files *files, size_t index)
{
    return index < files->all.count ? &files->all.items[index] : NULL;
}

const struct file *files_with_role(const struct files *files, const char *role, size_t index)
{
    for (size_t i = 0; i < files->all.count; i++)
        if (has_role(&files->all.items[i], role) && index-- == 0)
            return &files->all.items[i];
    return NULL;
}

/* Tells `report` the clean path `path`, as seen from the scene file's folder. */
static void report_path(const struct files *files, const char *path, struct report *report)
{
    char *scene = path_clean(files->scene->name);
    size_t shared = 0, up = 0;
    for (size_t i = 0; scene[i] && scene[i] == path[i]; i++)
        if (scene[i] == '/')
            shared = i + 1;
    if (!path_is_absolute(path + shared))
        for (const char *at = scene + shared; *at; at++)
            up += *at == '/';
    char *relative = mem_alloc(3 * up + strlen(path) + 1, 1), *end = relative;
    while (up--)
        end = stpcpy(end, "../");
    stpcpy(end, path + shared);
    report_missing(report, relative);
    free(relative);
    free(scene);
}

static void report_reference(const struct files *files, const char *home, const char *reference,
                             struct report *report)
{
    char *path = path_beside(home, reference);
    report_path(files, path, report);
    free(path);
}

const struct file *files_find(const struct files *files, const struct file *from,
                              const char *reference, struct report *report, struct error *error)
{
    const char *source = from ? from->name : "a setting";
    if (strlen(reference) > FILES_MAX_PATH) {
        error_format(error, ERROR_BAD_INPUT, "%s names a file by a path of over %d bytes", source,
                     FILES_MAX_PATH);
        return NULL;
    }
    char *home = path_clean((from ? from : files->scene)->name), *plain = path_unescape(reference);
    struct match match = catalog_match(&files->catalog, home, plain);
    if (!match.file && strcmp(plain, reference) != 0)
        match = catalog_match(&files->catalog, home, reference);
    const char *claimant =
        match.file && !match.rival ? claims_add(files->claims, match, home, plain) : NULL;

    if (claimant) {
        /* A client that has both can then send them. */
        report_path(files, claimant, report);
        report_reference(files, home, plain, report);
        error_format(error, ERROR_BAD_INPUT,
                     "%s names %s, but the one upload %s could as well be %s: send both with "
                     "their folders, as in a zip",
                     source, plain, match.file->name, claimant);
    } else if (match.file && match.rival) {
        error_format(error, ERROR_BAD_INPUT,
                     "%s names %s, which could be %s or %s: send the files with their folders, "
                     "as in a zip",
                     source, plain, match.file->name, match.rival->name);
    } else if (!match.file) {
        report_reference(files, home, plain, report);
        bool garbled = files->has_garbled_name || !is_utf8(plain);
        error_format(error, ERROR_NOT_FOUND, "%s names %s, which was not uploaded%s", source, plain,
                     garbled ? " (or a name is not in UTF-8)" : "");
    } else if (match.elsewhere && from && !path_is_absolute(plain)) {
        report_warn(report, "%s names %s, which is not there. %s is used instead.", source, plain,
                    match.file->name);
    }
    free(plain);
    free(home);
    return match.rival || claimant ? NULL : match.file;
}

const struct file *files_find_namesake(const struct files *files, const struct file *from,
                                       const char *reference)
{
    char *home = path_clean(from->name), *plain = path_unescape(reference);
    char *clean = path_clean(plain);
    struct match match = catalog_match(&files->catalog, home, basename(clean));
    free(clean);
    free(plain);
    free(home);
    return match.rival ? NULL : match.file;
}
