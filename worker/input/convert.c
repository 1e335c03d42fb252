#include "worker/input/convert.h"

#include "worker/input/path.h"

bool convert_handles(const struct file *file)
{
    static const char *const extensions[] = {".obj", ".fbx", ".dae", ".ply", NULL};
    return path_has_extension(file->name, extensions);
}

json_t *convert_to_gltf(struct files *files, const struct settings *settings, struct buffer *binary,
                        struct report *report, struct error *error)
{
    (void)settings, (void)binary, (void)report;
    error_format(error, ERROR_BAD_INPUT, "%s: only glTF can be read", files_scene(files)->name);
    return NULL;
}
