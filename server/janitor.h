/* The slow work on the blobs' files, on a thread of its own: removing those without an owner, and
 * watching the room on the disk. */
#pragma once

#include "server/farm.h"

struct janitor;

/* `farm` is borrowed. */
struct janitor *janitor_new(struct farm *farm);
/* Closes the farm, if nothing has yet. */
void janitor_free(struct janitor *janitor);
