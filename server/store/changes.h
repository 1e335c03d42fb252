/* Which jobs have changed. The list is in memory, and costs nothing until someone asks for it. */
#pragma once

#include "server/store/db.h"

/* Starts the list, or empties it if it has been started. */
void store_track_changes(struct db *db);

/* Empties the started list. Returns a new array of the {job, project, id} of each job that was
 * added, changed or deleted. */
json_t *store_take_changes(struct db *db);
