#include "worker/bakes/preview/glance.h"

#include "worker/bakes/loaded.h"

enum {
    AIMED_RAYS = 2,
    GATHER_RAYS = 4
};

struct batch {
    const struct glance *glance;
    const struct site *sites;
    size_t count;
    vec3 *light;
    bool sharp;
};

static void light_group(void *context, size_t group, int thread)
{
    const struct batch *batch = context;
    const struct gather_plan *plan = &batch->glance->plan;
    /* League's sun is left out of the light, but the game and the viewer put it back. */
    bool all_lamps = batch->glance->task->settings.target == TARGET_LEAGUE;
    const struct lamp_set *lamps = &plan->world->lamps[all_lamps ? LAMPS_BOUNCING : LAMPS_SHOWN];
    struct span span = span_group((struct span){0, batch->count}, FAN_MOST_SITES, group);
    const struct site *sites = batch->sites + span.first;
    struct tally tally = {RESPONSE_SURFACE, batch->light + span.first};
    struct gatherer *gatherer = gatherer_of(batch->glance->task->loaded->gatherers, thread);
    struct shadows *shadows = gatherer_shadows(gatherer);
    shadows_begin(shadows, plan->world, tally);
    if (batch->sharp)
        direct_sharp(shadows, lamps, UINT64_MAX, sites, span.count, 1, 0, 1);
    else
        direct_sampled(shadows, lamps, sites, span.count, AIMED_RAYS, 1);
    shadows_flush(shadows);
    if (!batch->sharp)
        gather(gatherer, plan, sites, span.count, GATHER_RAYS, 2, tally, NULL);
}

static void light_all(struct batch *batch)
{
    pool_for(batch->glance->task->pool, span_groups((struct span){0, batch->count}, FAN_MOST_SITES),
             light_group, batch);
}

void glance_sharp(const struct glance *glance, const struct site *sites, size_t count, vec3 *light)
{
    light_all(&(struct batch){glance, sites, count, light, true});
}

void glance_soft(const struct glance *glance, const struct site *sites, size_t count, vec3 *light)
{
    light_all(&(struct batch){glance, sites, count, light, false});
}
