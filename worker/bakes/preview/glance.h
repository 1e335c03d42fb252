/* Rough light for previews, read from the finished radiance cache with few rays. */
#pragma once

#include "worker/light/gather.h"
#include "worker/task/task.h"

struct glance {
    const struct task *task;
    struct cache cache;
    struct gather_plan plan; /* points to `cache` */
};

/* Each adds a part of the irradiance / pi to `light`, on the task's threads: that of lamps with
 * no radius, which is exact, and all the rest, which is noisy. */
void glance_sharp(const struct glance *glance, const struct site *sites, size_t count, vec3 *light);
void glance_soft(const struct glance *glance, const struct site *sites, size_t count, vec3 *light);
