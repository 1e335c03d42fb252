/* Making and removing folders. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* Like mkdir -p. `mode` is for the last folder of the path. */
bool folder_make(const char *path, mode_t mode, struct error *error);

/* Fails unless the folder can be written in, or could be made. It changes nothing. */
bool folder_check_writable(const char *path, struct error *error);

/* Like rm -rf: follows no link, and leaves what it cannot remove. */
void folder_remove(const char *path);

/* Returns a descriptor that holds the folder's lock until it is closed or the process ends; or -1,
 * with errno EWOULDBLOCK if another process holds it. */
int folder_lock(const char *path);

/* A private folder that lasts as long as its process. */
struct temp_folder {
    char *path; /* absolute */
    int lock;
};

/* Makes one in `parent`, or in the system's place for them if that is NULL. It also removes those
 * that killed processes have left there. */
struct temp_folder *temp_folder_new(const char *parent, struct error *error);
void temp_folder_free(struct temp_folder *folder);
