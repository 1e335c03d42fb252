/* What the space between floors and ceilings tells: the scene's unit, and whether it has windows.
 */
#include "worker/bakes/checks/parts.h"
#include "worker/bakes/survey.h"

enum {
    SITES = 512,
    /* Fewer covered sites than this are a porch or a table, not an interior. */
    LEAST_COVERED = 12,
    OUTLOOK_RAYS = 2048
};

/* In metres. */
#define HIGHEST_ROOM 40.0f
#define LOWEST_ROOM 0.25f
#define LARGEST_SCENE 20000.0f
#define SMALLEST_SCENE 0.02f

/* Shares of the view from indoors. Less is a crack, and more is a missing wall. */
#define LEAST_WINDOWS 0.003f
#define MOST_WINDOWS 0.1f

struct rooms {
    vec3 middles[SITES]; /* halfway between a floor and its ceiling */
    float heights[SITES];
    uint32_t count;
};

static void find_rooms(const struct world *world, struct rooms *rooms)
{
    const vec3 up = {0, 1, 0};
    struct site sites[SITES];
    survey_place(world->geometry, (struct span){0, world->geometry->triangle_count}, sites, SITES);
    for (size_t i = 0; i < SITES; i++) {
        if (sites[i].face.y < 0.9f)
            continue;
        struct hit hit = trace_one(world->tracer, sites[i].position, up, INFINITY);
        if (hit_is_front(hit, up)) {
            rooms->middles[rooms->count] = v3_madd(sites[i].position, up, hit.distance / 2);
            rooms->heights[rooms->count++] = hit.distance;
        }
    }
    if (rooms->count < LEAST_COVERED)
        rooms->count = 0;
}

/* The share of the view from the rooms that is sky, through glass too. */
static float measure_outlook(const struct world *world, const struct rooms *rooms)
{
    struct rays rays = {0};
    uint32_t open = 0;
    for (uint32_t i = 0; i < OUTLOOK_RAYS;) {
        for (rays.count = 0; rays.count < RAY_BATCH; i++)
            rays_push(&rays, rooms->middles[random_hash(i) % rooms->count],
                      spread_direction(i, OUTLOOK_RAYS, 0), INFINITY, v3_splat(1), 0);
        trace_shadow(world->tracer, &rays);
        for (size_t k = 0; k < rays.count; k++)
            open += v3_largest(rays.weight[k]) > 0;
    }
    return (float)open / OUTLOOK_RAYS;
}

static float median_height(const struct rooms *rooms)
{
    float median = INFINITY;
    for (uint32_t i = 0; i < rooms->count; i++) {
        uint32_t lower = 0;
        for (uint32_t k = 0; k < rooms->count; k++)
            lower += rooms->heights[k] <= rooms->heights[i];
        if (2 * lower > rooms->count)
            median = minf(median, rooms->heights[i]);
    }
    return median;
}

static void check_unit(struct task *task, const struct rooms *rooms)
{
    static const char advice[] =
        "so its unit is probably not the metre. Set scene.scale to the metres in one unit of the "
        "file: 0.01 for centimetres, 0.001 for millimetres, 0.0254 for inches, or 1 if the size is "
        "right.";
    const struct loaded *loaded = task->loaded;
    float size = v3_largest(box_size(loaded->geometry.bounds)), height = median_height(rooms);
    /* Shelves are as low as a shrunken room, but they are open, or in something larger. */
    if (rooms->count &&
        (height > HIGHEST_ROOM || (height < LOWEST_ROOM && size < 4 * LOWEST_ROOM &&
                                   measure_outlook(loaded->world, rooms) < MOST_WINDOWS)))
        report_warn(&task->report, "The scene is %.6g m across with ceilings %.3g m high, %s",
                    (double)size, (double)height, advice);
    else if (size > LARGEST_SCENE || size < SMALLEST_SCENE)
        report_warn(&task->report, "The scene is %.6g m across, %s", (double)size, advice);
}

static void check_sky(struct task *task, const struct rooms *rooms)
{
    const struct sky *sky = &task->loaded->lights.sky;
    bool is_chosen = sky->pixels || !isnan(task->settings.sky.color[0]);
    if (is_chosen || v3_largest(sky->color) > 0 || !rooms->count)
        return;
    float outlook = measure_outlook(task->loaded->world, rooms);
    if (outlook > LEAST_WINDOWS && outlook < MOST_WINDOWS)
        report_warn(&task->report,
                    "Windows or openings make up %.1f %% of the view from indoors, but there is no "
                    "sky to shine through them. Set sky.color or sky.image, or sky.color=0 for a "
                    "black night.",
                    100.0 * outlook);
}

void check_rooms(struct task *task)
{
    struct rooms rooms = {0};
    find_rooms(task->loaded->world, &rooms);
    /* Whoever gives a grid's bounds works in the game's units. */
    if (isnan(task->settings.scene.scale) && isnan(task->settings.lightgrid.bounds[0]))
        check_unit(task, &rooms);
    check_sky(task, &rooms);
}
