/* All of a project's jobs as one stream of server-sent events. */
#pragma once

#include "server/farm.h"

struct feed;

struct feed *feed_new(struct farm *farm);
void feed_free(struct feed *feed);

/* Sends the jobs that have changed since the last call. Each is written out once, however many
 * streams there are. */
void feed_tick(struct feed *feed);

/* Ends every stream, and those that come later. */
void feed_close(struct feed *feed);
