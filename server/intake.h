/* Uploads that can be cut and resumed. Each is named by its project and the hash that it will have.
 *
 * A file's bytes are hashed as they come, and the state of the hash is stored with its length, so
 * resuming reads nothing again, even after a restart. Requests for the same file share it: a retry
 * can come while the connection that was cut still looks open. Any thread may call these. */
#pragma once

#include "server/farm.h"

struct intake;
struct partial;

struct upload_name {
    int64_t project;
    const char *sha256; /* checked */
    int64_t size;
};

struct intake *intake_new(struct farm *farm);
void intake_free(struct intake *intake);

/* Inside a transaction: the size of a blob that the project holds, or -1. */
int64_t intake_held_size(struct farm *farm, int64_t project, const char *sha256);

/* The rest start transactions of their own. */

/* Where sending should go on from, or -1 if the project holds the whole file. */
int64_t intake_offset(struct intake *intake, const struct upload_name *name);

/* Fails if there is no room for the file. If the project holds it already, what is written is
 * dropped. Each one returned needs intake_leave. */
struct partial *intake_join(struct intake *intake, const struct upload_name *name,
                            struct error *error);

/* Skips bytes that are there already, and fails if `offset` would leave a gap. */
bool intake_write(struct partial *partial, int64_t offset, const char *data, size_t size,
                  struct error *error);

/* Makes what has come outlast a restart; if that is all, checks it and makes it a blob. Returns how
 * many bytes there are, or -1. */
int64_t intake_save(struct intake *intake, struct partial *partial, struct error *error);

void intake_leave(struct intake *intake, struct partial *partial);

/* Forgets an upload that no job has taken. The name's size does not matter. */
bool intake_remove(struct intake *intake, const struct upload_name *name, struct error *error);

/* Forgets those that were left for UPLOAD_SECONDS. True if blobs may have lost their owners. */
bool intake_expire(struct intake *intake);
