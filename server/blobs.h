/* The files of blobs, each named by its SHA-256. The store says who owns them. */
#pragma once

#include "common/spool.h"
#include "server/farm.h"

/* A whole file that has arrived. Uploads and artifacts are durable; intermediates are not. */
struct arrival {
    struct spool *spool;
    bool durable;
};

struct arrivals {
    ARRAY(struct arrival) list;
};

/* The bytes that are free on their disk. */
int64_t blobs_room(const struct farm *farm);

/* Fails with ERROR_NO_SPACE unless an upload of this size leaves room for the jobs under way. */
bool blobs_check_room(const struct farm *farm, int64_t bytes, struct error *error);
/* The same for a result. Its worker keeps it until there is room. */
bool blobs_check_room_for_result(struct farm *farm, int64_t bytes, struct error *error);

/* A file for a blob that is about to arrive. */
struct spool *blobs_new_spool(const struct farm *farm, bool durable, struct error *error);

/* Flushes the durable ones. It is slow, so it comes before farm_begin. */
bool blobs_sync(const struct farm *farm, const struct arrivals *arrivals, struct error *error);

/* Moves them into place, within the transaction that gives them their owner. */
bool blobs_keep(struct farm *farm, const struct arrivals *arrivals, struct error *error);

void arrivals_clear(struct arrivals *arrivals);

/* Returns a descriptor, or -1. The caller has checked who owns the blob. */
int blobs_open(const struct farm *farm, const char *sha256, int64_t *size, struct error *error);

/* The rest start transactions of their own. */

/* Removes the files that have lost their last owner. */
void blobs_collect(struct farm *farm);

/* Queues any file that a crash left without an owner, for blobs_collect. */
void blobs_sweep(struct farm *farm);

/* Checks the file's hash. If it is damaged or missing, it goes, as store_lose_blobs says.
 * Returns whether it was. */
bool blobs_audit(struct farm *farm, const char *sha256);
