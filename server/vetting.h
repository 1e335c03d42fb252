/* Checking blobs against their hashes before they are served. It goes in short steps, so that a
 * large file holds up no other request of its thread. */
#pragma once

#include "server/farm.h"

enum verdict {
    VERDICT_PENDING,
    VERDICT_SOUND,
    VERDICT_UNSOUND, /* damaged, missing or unreadable */
};

struct vetting;

/* Keeps a reference to `files`, an array of {sha256}. The caller has checked who owns them. */
struct vetting *vetting_new(struct farm *farm, json_t *files);
void vetting_free(struct vetting *vetting);

/* Call it outside a transaction. */
enum verdict vetting_step(struct vetting *vetting);

/* The one of `files` that is unsound. */
const json_t *vetting_culprit(const struct vetting *vetting);
