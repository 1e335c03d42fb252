/* Finds the files that a scene names, under one folder and nowhere else: a scene may come from
 * anyone, and what is found is sent to the farm. */
#pragma once

#include "common/error.h"

struct locator;

struct locator *locator_new(const char *root, struct error *error);
void locator_free(struct locator *locator);

/* Each returns a name under the root, such as "textures/wall.png", for the caller to free; or
 * NULL. */

/* Of a file that the user gave by its path. */
char *locator_name_of(const struct locator *locator, const char *path);

/* Of the file that `reference` means in the scene named `scene`. Letter case, the form of accents
 * and backslashes do not matter. Failing that, it is the one file whose path ends most like it. */
char *locator_find(struct locator *locator, const char *scene, const char *reference);

/* The path of the file with this name. The caller frees it. */
char *locator_path(const struct locator *locator, const char *name);

/* For a path that the user wrote, anywhere: it, or if there is no such file the only one that
 * differs just in letter case or the form of accents. The caller frees it. */
char *locate_alike(const char *path);
