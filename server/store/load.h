/* The farm's work in numbers, and a job's chunk by chunk. Each result is new JSON. */
#pragma once

#include "server/store/db.h"

/* Numbers only. Those whose names end in _total never fall; the rest are of this moment. */
json_t *store_view_load(struct db *db);

/* {workers, stages}, as docs/scheduling.md has it. */
json_t *store_view_chunks(struct db *db, int64_t job);

/* True if that is news. */
bool store_note_disk(struct db *db, bool full);
