/* Telling a 2D scene's file. */
#pragma once

#include "worker/input/files.h"
#include "worker/input/path.h"

#include <string.h>

static inline bool file_is_flat_scene(const struct file *file)
{
    return path_has_extension(file->name, (const char *const[]){".json", ".tmj", NULL});
}

/* Among an archive's files, where other JSON may be, such as settings and Tiled's tile sets. */
static inline bool file_seems_flat_scene(const struct file *file)
{
    return file_is_flat_scene(file) && file->bytes.size &&
           (memmem(file->bytes.data, file->bytes.size, "\"bounds\"", 8) ||
            memmem(file->bytes.data, file->bytes.size, "\"layers\"", 8));
}
