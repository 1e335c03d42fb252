/* A copy of the database as it was at one moment, made while the server goes on. It has connections
 * of its own, so it needs no transaction. */
#pragma once

#include "common/error.h"

struct snapshot;

/* Copies the database at `from` to the new file `to`. That is slow. */
struct snapshot *snapshot_new(const char *from, const char *to, struct error *error);
void snapshot_free(struct snapshot *snapshot);

/* Sets `*sha256` to the next blob that cannot be made again, or to NULL after the last. The text is
 * valid until the next call. */
bool snapshot_next_blob(struct snapshot *snapshot, const char **sha256, struct error *error);
