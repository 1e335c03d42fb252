/* The workers that the server starts on its own machine. For the main thread only. */
#pragma once

#include "server/farm.h"

struct crew;

/* Starts `count` workers, which share the cores, with a token of their own. It changes the
 * environment, so call it before any thread starts. `farm` and `url` are borrowed. */
struct crew *crew_new(struct farm *farm, const char *url, int count, struct error *error);

/* Starts again those that have ended. In a temporary farm, whose client would wait for ever, it
 * fails instead if one gave up by itself. */
bool crew_tend(struct crew *crew, struct error *error);

/* Has the workers finish their chunks and exit. crew_tend then notes who has. */
void crew_dismiss(struct crew *crew);
bool crew_has_left(const struct crew *crew);

/* Ends the workers at once, and waits for them. */
void crew_free(struct crew *crew);
