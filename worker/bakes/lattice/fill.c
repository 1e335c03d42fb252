/* A point inside a wall is read from the rooms on both sides. Its neighbours in the open fall into
 * sides that do not see each other, and it takes after the darkest side, so that nothing leaks. */
#include "worker/bakes/lattice/point.h"

enum {
    AROUND = 27,
    GROUP = 4096
};

/* A moved point whose light is off by more than this factor came out on another side. */
#define SAME_SIDE 3.0f

struct filling {
    const struct lattice *lattice;
    const struct point *points;
    const float *unseen;
    const struct lattice_light *light;
    size_t values;
};

struct donor {
    size_t point;
    float weight; /* 0 if there is none in this place */
    int side;     /* the lowest place that is linked to it */
};

static float brightness_of(const struct filling *work, size_t point)
{
    size_t count = work->values < CUBE_SIDES ? work->values : CUBE_SIDES;
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += v3_mean(work->light->values[point * work->values + i]);
    return sum + (work->unseen ? work->unseen[point] : 0);
}

static bool find_donors(const struct filling *work, size_t point, struct donor donors[AROUND])
{
    const struct lattice *lattice = work->lattice;
    int places[3];
    for (int axis = 0; axis < 3; axis++)
        places[axis] = lattice_place(lattice, point, axis);
    bool any = false;
    for (int place = 0; place < AROUND; place++) {
        size_t near = 0;
        int steps = 0;
        bool inside = true;
        for (int axis = 0, digits = place; axis < 3; axis++, digits /= 3) {
            int at = places[axis] + digits % 3 - 1;
            inside &= at >= 0 && at < lattice->counts[axis];
            near += (size_t)at * lattice_stride(lattice, axis);
            steps += digits % 3 != 1;
        }
        /* What is behind the level has light of its own, and gives that up only for the level's. */
        bool gives = inside && work->points[near].footing == FOOTING_OPEN &&
                     (work->points[near].in_level || work->points[point].footing != FOOTING_BEHIND);
        donors[place] = (struct donor){near, gives ? 1 / (float)(steps * steps * steps) : 0, place};
        any |= gives;
    }
    return any;
}

static void join_sides(const struct filling *work, struct donor donors[AROUND])
{
    for (int place = 0; place < AROUND; place++) {
        for (int axis = 0, step = 1; donors[place].weight > 0 && axis < 3; axis++, step *= 3) {
            if (place / step % 3 == 2 || donors[place + step].weight == 0 ||
                !(work->points[donors[place].point].links >> axis & 1))
                continue;
            int low = mini(donors[place].side, donors[place + step].side),
                high = maxi(donors[place].side, donors[place + step].side);
            for (int i = high; low != high && i < AROUND; i++)
                donors[i].side = donors[i].side == high ? low : donors[i].side;
        }
    }
}

/* Scales its donors' weights to add up to 1, zeroes the others, and returns its brightness. */
static float keep_darkest_side(const struct filling *work, struct donor donors[AROUND])
{
    float sums[AROUND] = {0}, weights[AROUND] = {0};
    for (const struct donor *donor = donors; donor < donors + AROUND; donor++) {
        if (donor->weight > 0) {
            sums[donor->side] += donor->weight * brightness_of(work, donor->point);
            weights[donor->side] += donor->weight;
        }
    }
    int darkest = -1;
    for (int side = 0; side < AROUND; side++)
        if (weights[side] > 0 &&
            (darkest < 0 || sums[side] / weights[side] < sums[darkest] / weights[darkest]))
            darkest = side;
    for (struct donor *donor = donors; donor < donors + AROUND; donor++)
        donor->weight = donor->side == darkest ? donor->weight / weights[darkest] : 0;
    return sums[darkest] / weights[darkest];
}

static void fill_point(const struct filling *work, size_t point)
{
    struct donor donors[AROUND];
    if (!find_donors(work, point, donors))
        return;
    join_sides(work, donors);
    float wanted = keep_darkest_side(work, donors), own = brightness_of(work, point);
    /* Half of what a moved point sees is the solid. That suits light that is kept by direction, but
     * a mean would darken whatever passes by. */
    if (work->lattice->response != RESPONSE_MEAN && work->points[point].footing == FOOTING_MOVED &&
        own <= wanted * SAME_SIDE && wanted <= own * SAME_SIDE)
        return;
    vec3 *values = &work->light->values[point * work->values];
    memset(values, 0, work->values * sizeof *values);
    const struct donor *nearest = donors;
    for (const struct donor *donor = donors; donor < donors + AROUND; donor++) {
        for (size_t i = 0; donor->weight > 0 && i < work->values; i++)
            values[i] = v3_madd(values[i], work->light->values[donor->point * work->values + i],
                                donor->weight);
        nearest = donor->weight > nearest->weight ? donor : nearest;
    }
    work->light->sources[point] = (uint32_t)nearest->point;
}

static void fill_group(void *context, size_t group, int thread)
{
    (void)thread;
    const struct filling *work = context;
    struct span span = span_group((struct span){0, lattice_size(work->lattice)}, GROUP, group);
    for (size_t point = span.first; point < span.first + span.count; point++) {
        enum footing footing = work->points[point].footing;
        work->light->sources[point] = (uint32_t)point;
        if (footing != FOOTING_OPEN && !work->lattice->scattered)
            fill_point(work, point);
        work->light->valid[point] =
            footing <= FOOTING_BEHIND && work->light->sources[point] == point;
    }
}

void fill_points(const struct lattice *lattice, const struct point *points, const float *unseen,
                 struct pool *pool, const struct lattice_light *light)
{
    struct filling work = {lattice, points, unseen, light, response_values(lattice->response)};
    pool_for(pool, span_groups((struct span){0, lattice_size(lattice)}, GROUP), fill_group, &work);
}
