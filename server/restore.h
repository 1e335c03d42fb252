/* Making a data folder from a backup. */
#pragma once

#include "common/error.h"

/* `folder` must be new or empty. It stays so if the backup is not whole. A blob that does not match
 * its hash is left out, and fails the call once all the rest is in place. */
bool restore_backup(const char *backup, const char *folder, struct error *error);
