#include "client/project.h"

#include "client/locate.h"
#include "common/file.h"
#include "common/protocol.h"
#include "common/settings.h"
#include "common/text.h"

#include <ctype.h>
#include <unistd.h>

#define MAX_PROJECT_BYTES (16 << 20)
#define MAX_LEVELS 10000
#define DEFAULT_OUTPUT "baked"

struct loader {
    struct project *project;
    const char *path;
    struct arguments shared; /* what every level starts from */
    json_t *names, *outputs; /* sets of those that are taken */
    struct error *error;
};

/* Takes `text`, and returns a copy that lasts as long as the project. */
static const char *keep(const struct loader *loader, char *text)
{
    json_t *copy = json_string_nocheck(text);
    json_array_append_new(loader->project->kept, copy);
    free(text);
    return json_string_value(copy);
}

/* `known` is a list such as "a, b". */
static bool check_keys(json_t *object, const char *known, struct error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char *word = mem_format(" %s,", key), *all = mem_format(" %s,", known);
        bool found = !strchr(key, ',') && strstr(all, word);
        free(word);
        free(all);
        if (!found)
            return error_set(error, ERROR_BAD_INPUT, "there is no key \"%s\": the keys are %s", key,
                             known);
    }
    return true;
}

/* From the project file's folder. One that was written on Windows may have backslashes. */
static const char *locate(const struct loader *loader, const char *written)
{
    char *name = mem_format("%s", written);
    for (char *at = name; (at = strchr(at, '\\'));)
        *at = '/';
    char *exact = file_beside(loader->path, name);
    const char *path = keep(loader, locate_alike(exact));
    free(exact);
    free(name);
    return path;
}

/* An absent value leaves `*path` alone. */
static bool read_path(const struct loader *loader, const json_t *value, const char *key,
                      const char **path)
{
    if (!value)
        return true;
    if (!json_string_length(value))
        return error_set(loader->error, ERROR_BAD_INPUT, "\"%s\" must be a path", key);
    *path = locate(loader, json_string_value(value));
    return true;
}

static bool read_member(const struct loader *loader, const json_t *object, const char *key,
                        const char **path)
{
    return read_path(loader, json_object_get(object, key), key, path);
}

/* One path, or an array of them. */
static bool read_paths(const struct loader *loader, const json_t *object, const char *key,
                       text_list *paths)
{
    const json_t *value = json_object_get(object, key);
    size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
    for (size_t i = 0; i < count; i++) {
        const char *path = NULL;
        if (!read_path(loader, json_is_array(value) ? json_array_get(value, i) : value, key, &path))
            return false;
        ARRAY_PUSH(*paths, path);
    }
    return true;
}

/* Lays the object's settings over those that `level` has. */
static bool read_settings(const struct loader *loader, const json_t *object,
                          struct arguments *level)
{
    const json_t *more = json_object_get(object, "settings");
    if (!more)
        return true;
    json_t *own = json_object();
    bool valid = settings_merge(own, more, loader->error);
    /* A sky that is not there may be beside the scene, or in its archive. */
    const char *image = field_text(json_object_get(own, "sky"), "image");
    const char *path = *image ? locate(loader, image) : "";
    if (valid && access(path, F_OK) == 0)
        valid = settings_set_text(own, "sky.image", path, loader->error);
    json_t *all = level->preset ? json_deep_copy(level->preset) : json_object();
    json_array_append_new(loader->project->kept, all);
    level->preset = all;
    valid = valid && settings_merge(all, own, loader->error);
    json_decref(own);
    return valid;
}

/* Equal for two ways to write a path, and for paths that Windows and macOS take as one. */
static char *simplify(const char *path)
{
    char *parts = mem_format("%s", path), *rest = parts, *simple = mem_alloc(strlen(path) + 2, 1);
    for (char *part; (part = strsep(&rest, "/"));) {
        char *last = strrchr(simple, '/');
        if (strcmp(part, "..") == 0 && last && strcmp(last, "/..") != 0)
            *last = '\0';
        else if (*part && strcmp(part, ".") != 0)
            sprintf(strchr(simple, '\0'), "/%s", part);
    }
    for (char *at = simple; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    free(parts);
    return simple;
}

static bool claim(json_t *taken, const char *text)
{
    char *simple = simplify(text);
    bool is_free = !json_object_get(taken, simple);
    json_object_set_new_nocheck(taken, simple, json_true());
    free(simple);
    return is_free;
}

static bool name_level(const struct loader *loader, const json_t *name, struct arguments *level)
{
    const char *file = basename(level->operands[0]), *dot = strrchr(file, '.');
    level->name = name ? json_string_value(name)
                       : keep(loader, mem_format("%.*s", dot ? (int)(dot - file) : -1, file));
    if (!level->name || !artifact_name_is_valid(level->name) || !text_is_clean(level->name))
        return error_set(loader->error, ERROR_BAD_INPUT, "\"name\" must be fit to name a folder");
    ARRAY_PUSH(level->labels, keep(loader, mem_format("level=%s", level->name)));
    return claim(loader->names, level->name) ||
           error_set(loader->error, ERROR_BAD_INPUT,
                     "an earlier level is called %s too: give one a \"name\"", level->name);
}

static bool place_level(const struct loader *loader, const json_t *entry, struct arguments *level)
{
    level->output = keep(loader, file_under(loader->shared.output, level->name));
    return read_member(loader, entry, "output", &level->output) &&
           (claim(loader->outputs, level->output) ||
            error_set(loader->error, ERROR_BAD_INPUT,
                      "an earlier level writes into %s too, and each needs its own folder",
                      level->output));
}

static bool read_files(const struct loader *loader, json_t *entry, struct arguments *level)
{
    const json_t *scene = json_is_string(entry) ? entry : json_object_get(entry, "scene");
    if (!scene)
        return error_set(loader->error, ERROR_BAD_INPUT,
                         "it must be a scene's path, or an object with a \"scene\"");
    text_list files = {0};
    ARRAY_PUSH(files, NULL);
    bool read = read_path(loader, scene, "scene", files.items) &&
                read_paths(loader, entry, "files", &files) &&
                read_paths(loader, entry, "lights", &level->lights) &&
                read_paths(loader, entry, "lightmap", &level->lightmaps) &&
                read_member(loader, entry, "root", &level->root);
    level->operands = (char **)files.items;
    level->operand_count = (int)files.count;
    return read;
}

static bool read_level(const struct loader *loader, json_t *entry)
{
    struct arguments level = loader->shared;
    level.operands = NULL;
    level.labels = (text_list){0};
    for (size_t i = 0; i < loader->shared.labels.count; i++)
        ARRAY_PUSH(level.labels, loader->shared.labels.items[i]);
    bool read = check_keys(entry, "scene, name, settings, files, lights, lightmap, root, output",
                           loader->error) &&
                read_files(loader, entry, &level) &&
                name_level(loader, json_object_get(entry, "name"), &level) &&
                place_level(loader, entry, &level) && read_settings(loader, entry, &level);
    ARRAY_PUSH(loader->project->levels, level);
    return read;
}

static bool read_project(struct loader *loader, json_t *root)
{
    const json_t *levels = json_object_get(root, "levels");
    const char *output = locate(loader, DEFAULT_OUTPUT);
    if (!check_keys(root, "levels, settings, root, output", loader->error) ||
        !read_member(loader, root, "output", &output) ||
        !read_member(loader, root, "root", &loader->shared.root) ||
        !read_settings(loader, root, &loader->shared))
        return false;
    if (!loader->shared.output)
        loader->shared.output = output;
    if (!json_array_size(levels) || json_array_size(levels) > MAX_LEVELS)
        return error_set(loader->error, ERROR_BAD_INPUT,
                         "it must be an object whose \"levels\" is an array of 1 to %d levels",
                         MAX_LEVELS);
    for (size_t i = 0; i < json_array_size(levels); i++)
        if (!read_level(loader, json_array_get(levels, i)))
            return error_context(loader->error, "level %zu", i + 1);
    return true;
}

struct project *project_load(const struct arguments *command, struct error *error)
{
    const char *path = command->project_file ? command->project_file : PROJECT_FILE;
    json_t *root = file_read_json(path, MAX_PROJECT_BYTES, ERROR_BAD_INPUT, error);
    if (!root)
        return NULL;
    struct project *project = mem_alloc(1, sizeof *project);
    project->kept = json_pack("[o]", root);
    struct loader loader = {project, path, *command, json_object(), json_object(), error};
    if (!read_project(&loader, root)) {
        error_format_context(error, "%s", path);
        project_free(project);
        project = NULL;
    }
    json_decref(loader.names);
    json_decref(loader.outputs);
    return project;
}

void project_free(struct project *project)
{
    if (!project)
        return;
    for (size_t i = 0; i < project->levels.count; i++) {
        struct arguments *level = &project->levels.items[i];
        free(level->operands);
        free(level->lights.items);
        free(level->lightmaps.items);
        free(level->labels.items);
    }
    free(project->levels.items);
    json_decref(project->kept);
    free(project);
}
