/* Tells points in the open from those inside solids, by a few rays that all points share. */
#include "worker/bakes/lattice/point.h"

enum {
    FEELERS = 14,
    LIGHT_SEEKERS = 6,
    STRAY_RAYS = 1 /* may find light through a crack in a solid */
};

/* The share of a step that a moved point keeps from the face that it came through. */
#define STANDOFF 0.02f
/* The share of a step that a point keeps from a lamp. */
#define LAMP_STANDOFF 0.2f

struct feeling {
    int backs, fronts;
    float exit_distance; /* to the nearest back face */
    vec3 exit, exit_normal;
};

/* Towards a cube's faces and corners, turned a little so that none runs along a wall. */
static vec3 feeler(int index)
{
    static const vec3 ways[FEELERS / 2] = {
        {0.9992f, 0.0310f, -0.0230f}, {-0.0300f, 0.9990f, 0.0340f}, {0.0240f, -0.0330f, 0.9992f},
        {0.5734f, 0.5756f, 0.5830f},  {0.6080f, -0.5779f, 0.5444f}, {0.5457f, 0.6137f, -0.5706f},
        {-0.5803f, 0.5398f, 0.6098f}};
    return v3_scale(ways[index / 2], index % 2 ? -1 : 1);
}

static void feel(const struct tracer *tracer, struct rays *rays, const struct site *sites,
                 size_t count, struct feeling *feelings)
{
    for (size_t i = 0; i < count; i++)
        feelings[i] = (struct feeling){.exit_distance = INFINITY};
    for (int index = 0; index < FEELERS; index++) {
        vec3 direction = feeler(index);
        rays->count = 0;
        for (uint32_t i = 0; i < count; i++)
            rays_push(rays, sites[i].position, direction, INFINITY, v3_splat(1), i);
        trace_nearest(tracer, rays);
        for (size_t i = 0; i < count; i++) {
            struct hit hit = rays_hit(rays, i);
            struct feeling *feeling = &feelings[i];
            bool back = hit_is_back(hit, direction);
            feeling->backs += back;
            feeling->fronts += hit.triangle != NO_TRIANGLE && !back;
            if (back && hit.distance < feeling->exit_distance) {
                feeling->exit_distance = hit.distance;
                feeling->exit = v3_madd(sites[i].position, direction, hit.distance);
                feeling->exit_normal = hit.face;
            }
        }
    }
    rays->count = 0;
}

static bool is_walled_in(const struct feeling *feeling)
{
    return 2 * feeling->backs >= FEELERS;
}

static bool is_behind(const struct feeling *feeling)
{
    return feeling->backs > 0 && feeling->backs >= 2 * feeling->fronts &&
           feeling->backs + feeling->fronts < FEELERS;
}

/* A room whose faces point outward looks like a solid, but has light in it. Leaves in `suspects`
 * those that have none, and returns their number. */
static size_t keep_unlit(const struct lattice *lattice, struct gatherer *gatherer,
                         const struct site *sites, uint32_t *suspects, size_t count)
{
    const struct world *world = lattice->plan->world;
    struct site chosen[FAN_MOST_SITES];
    for (size_t i = 0; i < count; i++)
        chosen[i] = sites[suspects[i]];
    vec3 aimed[FAN_MOST_SITES] = {0}, gathered[FAN_MOST_SITES] = {0};
    struct shadows *shadows = gatherer_shadows(gatherer);
    shadows_begin(shadows, world, (struct tally){RESPONSE_MEAN, aimed});
    direct_sharp(shadows, &world->lamps[LAMPS_SHOWN], UINT64_MAX, chosen, count, 1, 0, 1);
    direct_sampled(shadows, &world->lamps[LAMPS_SHOWN], chosen, count, 2, 0);
    shadows_flush(shadows);
    struct gather_plan plan = *lattice->plan;
    plan.bounces = mini(plan.bounces, 1);
    struct sightings seen[FAN_MOST_SITES] = {0};
    gather(gatherer, &plan, chosen, count, LIGHT_SEEKERS, 0,
           (struct tally){RESPONSE_MEAN, gathered}, seen);
    size_t unlit = 0;
    for (size_t i = 0; i < count; i++)
        if (v3_largest(aimed[i]) == 0 && seen[i].lit <= STRAY_RAYS)
            suspects[unlit++] = suspects[i];
    return unlit;
}

static void move_out(const struct lattice *lattice, struct rays *rays, const struct feeling *felt,
                     const uint32_t *buried, size_t count, struct site *sites, struct point *points)
{
    struct site moved[FAN_MOST_SITES];
    uint32_t owners[FAN_MOST_SITES];
    size_t movable = 0;
    for (size_t i = 0; i < count; i++) {
        const struct feeling *feeling = &felt[buried[i]];
        points[buried[i]].footing = FOOTING_BURIED;
        if (feeling->exit_distance > lattice->step)
            continue;
        float standoff =
            maxf(STANDOFF * (lattice->scattered ? feeling->exit_distance : lattice->step),
                 v3_largest(v3_abs(feeling->exit)) * CLEARANCE);
        moved[movable] = sites[buried[i]];
        moved[movable].position =
            v3_madd(feeling->exit, v3_normalize(feeling->exit_normal), standoff);
        owners[movable++] = buried[i];
    }
    if (!movable)
        return;
    struct feeling there[FAN_MOST_SITES];
    feel(lattice->plan->world->tracer, rays, moved, movable, there);
    for (size_t i = 0; i < movable; i++) {
        if (there[i].backs <= FEELERS / 4) {
            sites[owners[i]] = moved[i];
            points[owners[i]].footing = FOOTING_MOVED;
        }
    }
}

/* Light has no bound at a lamp, and a point there would spread that peak over all of its cell. */
static void shun_lamps(const struct lattice *lattice, struct site *sites, size_t count)
{
    float standoff = LAMP_STANDOFF * lattice->step;
    struct box box = box_empty();
    for (size_t i = 0; i < count; i++)
        box = box_grow(box, sites[i].position);
    for (size_t k = 0; k < lattice->lamps->count; k++) {
        const struct light *lamp = &lattice->lamps->lamps[k].light;
        if (lamp->type == LIGHT_SUN || box_distance(box, lamp->position) >= standoff)
            continue;
        for (size_t i = 0; i < count; i++) {
            vec3 apart = v3_sub(sites[i].position, lamp->position);
            if (v3_dot(apart, apart) >= standoff * standoff)
                continue;
            vec3 away = v3_length(v3_normalize(apart)) > 0 ? v3_normalize(apart) : lamp->direction;
            float wanted = standoff - v3_length(apart);
            struct hit wall =
                trace_one(lattice->plan->world->tracer, sites[i].position, away, 2 * wanted);
            sites[i].position = v3_madd(sites[i].position, away, wall.distance / 2);
        }
    }
}

void footing_find(const struct lattice *lattice, struct gatherer *gatherer, struct site *sites,
                  size_t count, struct point *points)
{
    struct rays *rays = &gatherer_shadows(gatherer)->rays;
    if (lattice->shuns_lamps)
        shun_lamps(lattice, sites, count);
    struct feeling felt[FAN_MOST_SITES];
    feel(lattice->plan->world->tracer, rays, sites, count, felt);
    uint32_t suspects[FAN_MOST_SITES];
    size_t suspect_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        points[i].footing =
            is_behind(&felt[i]) && !lattice->scattered ? FOOTING_BEHIND : FOOTING_OPEN;
        points[i].in_level = felt[i].fronts >= 2 && felt[i].fronts >= felt[i].backs;
        points[i].sees_backs = felt[i].backs > 0;
        if (is_walled_in(&felt[i]))
            suspects[suspect_count++] = i;
    }
    if (suspect_count)
        move_out(lattice, rays, felt, suspects,
                 keep_unlit(lattice, gatherer, sites, suspects, suspect_count), sites, points);
}
