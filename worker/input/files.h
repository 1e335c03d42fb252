/* The files of one job. A scene can name these and nothing else. */
#pragma once

#include "common/settings.h"
#include "worker/base/bytes.h"
#include "worker/base/report.h"

#define FILES_MAX_PATH 1024 /* bytes in a name or a reference */

struct file {
    /* "scene", "file", "sky", "lights" or "lightmap": the form field that it came in. */
    const char *role;
    const char *name; /* as uploaded; may hold folders */
    struct bytes bytes;
};

struct files;

/* Borrows the uploads' names and bytes. A zip or tar among them is unpacked in memory. */
struct files *files_new(const struct file *uploads, size_t count, const struct settings *settings,
                        struct error *error);
void files_free(struct files *files);

/* The scene file: never NULL, and never an archive. */
const struct file *files_scene(const struct files *files);

/* Any of the files, with archives unpacked; NULL past the last. */
const struct file *files_at(const struct files *files, size_t index);

/* The upload number `index` among those with this role, or NULL. */
const struct file *files_with_role(const struct files *files, const char *role, size_t index);

/* The file that `reference`, written in `from`, means. References resolve as people have them:
 * backslashes, another letter case, percent escapes, folders that the upload lost, an exporter's
 * absolute path. Without a match it fails with ERROR_NOT_FOUND and tells `report`; if several
 * different files match equally well, or an earlier reference to another folder got the same file,
 * with ERROR_BAD_INPUT. So it remembers, and is for one thread at a time. `from` is NULL for a name
 * in the settings, which is taken from beside the scene file. */
const struct file *files_find(const struct files *files, const struct file *from,
                              const char *reference, struct report *report, struct error *error);

/* The one file with the reference's base name, in any folder, or NULL. */
const struct file *files_find_namesake(const struct files *files, const struct file *from,
                                       const char *reference);
