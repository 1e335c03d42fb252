/* The stages that fill the radiance cache: one for each bounce. */
#pragma once

#include "worker/light/gather.h"
#include "worker/task/task.h"

size_t bounce_cell_budget(const struct geometry *geometry, const struct settings *settings);

void bounce_plan(json_t *plan, const struct geometry *geometry, const struct settings *settings);
bool bounce_run(struct task *task, struct error *error);

/* For a later stage that gathers light: what it must need, the scene included, and then how it
 * gathers. `plan` points to `cache`. */
void bounce_need(json_t *stage, const struct geometry *geometry, const struct settings *settings);
bool bounce_load(struct task *task, struct cache *cache, struct gather_plan *plan,
                 struct error *error);
