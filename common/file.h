/* Whole files that a user names, and their paths. The caller frees what is returned. */
#pragma once

#include "common/error.h"

#include <jansson.h>

/* Refuses one of more than `limit` bytes. */
void *file_read(const char *path, size_t limit, size_t *size, struct error *error);
json_t *file_read_json(const char *path, size_t limit, enum error_code code, struct error *error);

/* Equal for all paths of one file, and empty if there is none. */
struct file_identity {
    char text[40];
};
struct file_identity file_identity(const char *path);

char *file_under(const char *folder, const char *name);
/* The path of `name`, which may be absolute, from the folder of the file `path`. */
char *file_beside(const char *path, const char *name);
