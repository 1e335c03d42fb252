#include "worker/bakes/preview/camera.h"

#include "common/memory.h"

enum {
    FLOORS = 256,
    CANDIDATES = 40,
    COLUMNS = 8,
    ROWS = 5,
    FRAMED_TRIANGLES = 512
};

/* With this share of the floor under a ceiling, the scene is seen from inside. */
#define INDOOR_SHARE 0.25f

static const vec3 up = {0, 1, 0};

struct rooms {
    vec3 floors[FLOORS];
    float headrooms[FLOORS];
    size_t count;
};

vec3 camera_ray(const struct camera *camera, vec2 at)
{
    vec3 forward = v3_normalize(v3_sub(camera->target, camera->eye));
    vec3 right = v3_normalize(v3_cross(forward, up));
    vec3 ray = v3_madd(forward, right, (2 * at.x - 1) * CAMERA_SPREAD * CAMERA_ASPECT);
    return v3_normalize(v3_madd(ray, v3_cross(right, forward), (1 - 2 * at.y) * CAMERA_SPREAD));
}

/* Collects lit floors that are under a ceiling. Returns the share of all floors that are under
 * one: few rays found the light, so a dim room has many that seem dark. */
static float find_rooms(const struct world *world, const struct site *sites, const vec3 *light,
                        size_t count, struct rooms *rooms)
{
    size_t tried = 0, covered = 0;
    for (uint32_t i = 0; i < count && tried < FLOORS; i++) {
        size_t at = random_mix(i, 1) % count;
        if (sites[at].face.y < 0.98f)
            continue;
        struct hit hit = trace_one(world->tracer, sites[at].position, up, INFINITY);
        bool is_open = hit.triangle == NO_TRIANGLE;
        if (!is_open && v3_normalize(hit.face).y > -0.5f)
            continue;
        tried++;
        covered += !is_open;
        if (!is_open && v3_largest(light[at]) > 0) {
            rooms->floors[rooms->count] = sites[at].position;
            rooms->headrooms[rooms->count++] = hit.distance;
        }
    }
    return tried ? (float)covered / (float)tried : 0;
}

/* A good view is deep, has many differently turned faces, and shows no backs. One that is mostly
 * sky is not from inside. */
static float rate(const struct world *world, const struct camera *camera, float headroom)
{
    float score = 0;
    int misses = 0;
    vec3 last = {0};
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) {
            vec3 ray = camera_ray(
                camera, (vec2){((float)column + 0.5f) / COLUMNS, ((float)row + 0.5f) / ROWS});
            struct hit hit = trace_one(world->tracer, camera->eye, ray, INFINITY);
            if (hit.triangle == NO_TRIANGLE) {
                misses++;
                continue;
            }
            vec3 face = v3_normalize(hit.face);
            float depth = logf(0.5f + minf(hit.distance / headroom, 4));
            score += v3_dot(face, ray) > 0 ? -1 : depth + (v3_dot(face, last) < 0.9f ? 0.5f : 0);
            last = face;
        }
    return misses > ROWS * COLUMNS / 3 ? -INFINITY : score;
}

/* Replaces `best` with the best view towards the middle of the rooms, if there is any. */
static void look_inside(const struct world *world, const struct rooms *rooms, struct camera *best)
{
    float *sorted = mem_copy(rooms->headrooms, rooms->count, sizeof *sorted);
    qsort(sorted, rooms->count, sizeof *sorted, floats_ascending);
    float headroom = sorted[rooms->count / 2], best_score = -INFINITY;
    free(sorted);
    vec3 middle = {0};
    for (size_t i = 0; i < rooms->count; i++)
        middle = v3_madd(middle, rooms->floors[i], 1 / (float)rooms->count);
    for (size_t i = 0, rated = 0; i < rooms->count && rated < CANDIDATES; i++) {
        vec3 eye = v3_madd(rooms->floors[i], up, 0.5f * headroom);
        float reach = hypotf(middle.x - eye.x, middle.z - eye.z);
        /* Lower places are under furniture. */
        if (rooms->headrooms[i] < 0.8f * headroom || !(reach > 0.1f * headroom))
            continue;
        struct camera camera = {eye, {middle.x, eye.y - 0.12f * reach, middle.z}, true};
        float score = rate(world, &camera, headroom);
        rated++;
        if (score > best_score) {
            best_score = score;
            *best = camera;
        }
    }
}

/* Frames the scene or, if that is far smaller, where most of its triangles are: the ground may be
 * vast. */
static struct camera look_from_above(const struct geometry *geometry)
{
    float places[3][FRAMED_TRIANGLES], low[3], high[3];
    for (uint32_t i = 0; i < FRAMED_TRIANGLES; i++) {
        size_t triangle = i * geometry->triangle_count / FRAMED_TRIANGLES;
        vec3 corner = geometry->positions[geometry->triangles[triangle].corners[i % 3]];
        for (int axis = 0; axis < 3; axis++)
            places[axis][i] = v3_axis(corner, axis);
    }
    for (int axis = 0; axis < 3; axis++) {
        qsort(places[axis], FRAMED_TRIANGLES, sizeof(float), floats_ascending);
        low[axis] = places[axis][FRAMED_TRIANGLES / 50];
        high[axis] = places[axis][FRAMED_TRIANGLES - 1 - FRAMED_TRIANGLES / 50];
    }
    struct box box = {v3_from(low), v3_from(high)};
    float size = v3_length(box_size(box)), whole = v3_length(box_size(geometry->bounds));
    if (size > 0.4f * whole || !(size > 0)) {
        box = geometry->bounds;
        size = whole;
    }
    vec3 middle = v3_lerp(box.min, box.max, 0.5f);
    return (struct camera){v3_madd(middle, (vec3){0.42f, 0.5f, 0.62f}, size), middle, false};
}

struct camera camera_choose(const struct world *world, const struct site *sites, const vec3 *light,
                            size_t count)
{
    struct camera camera = look_from_above(world->geometry);
    struct rooms rooms = {0};
    if (find_rooms(world, sites, light, count, &rooms) > INDOOR_SHARE && rooms.count)
        look_inside(world, &rooms, &camera);
    return camera;
}
