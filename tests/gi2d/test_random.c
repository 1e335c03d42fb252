/* Seeded scenes of overlapping boxes against a plain tracer that tests every box, and the cutting
 * of a large image into chunks. */
#include "tests/gi2d/flat.h"
#include "worker/base/random.h"

#include <string.h>

enum {
    BOXES = 40,
    LAMPS = 4,
    SIDE = 160,
    LAMP_POINTS = 256
};

struct brick {
    double x, y, half[2], turn, albedo, cosine, sine;
};

struct lamp {
    double x, y, radius;
};

struct maze {
    uint32_t state;
    struct brick bricks[BOXES];
    struct lamp lamps[LAMPS];
};

/* In quarters, which survive printing. */
static double draw(struct maze *maze, double low, double high)
{
    return round(4 * (low + (high - low) * random_unit(random_hash(++maze->state)))) / 4;
}

static double clearance(const struct maze *maze, double x, double y)
{
    double least = INFINITY;
    for (const struct brick *brick = maze->bricks; brick < maze->bricks + BOXES; brick++) {
        double u =
            fabs((x - brick->x) * brick->cosine + (y - brick->y) * brick->sine) - brick->half[0];
        double v =
            fabs((y - brick->y) * brick->cosine - (x - brick->x) * brick->sine) - brick->half[1];
        least = fmin(least, u < 0 && v < 0 ? fmax(u, v) : hypot(fmax(u, 0), fmax(v, 0)));
    }
    return least;
}

static struct maze maze_of(int seed, bool soft)
{
    struct maze maze = {.state = (uint32_t)seed << 20};
    for (struct brick *brick = maze.bricks; brick < maze.bricks + BOXES; brick++) {
        brick->x = draw(&maze, -20, SIDE + 20);
        brick->y = draw(&maze, -20, SIDE + 20);
        brick->half[0] = draw(&maze, 0.5, 4);
        brick->half[1] = draw(&maze, 0.5, 25);
        brick->turn = draw(&maze, 0, 1) < 0.5 ? 90 * round(draw(&maze, 0, 1)) : draw(&maze, 0, 180);
        brick->albedo = draw(&maze, 0.2, 0.8);
        brick->cosine = cos(brick->turn * M_PI / 180);
        brick->sine = sin(brick->turn * M_PI / 180);
    }
    for (struct lamp *lamp = maze.lamps; lamp < maze.lamps + LAMPS; lamp++) {
        do {
            lamp->x = draw(&maze, 0, SIDE) + 0.0625;
            lamp->y = draw(&maze, 0, SIDE) + 0.03125;
        } while (clearance(&maze, lamp->x, lamp->y) < 7);
        lamp->radius = soft ? draw(&maze, 1, 6) : 0;
    }
    return maze;
}

static char *text_of(const struct maze *maze)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "\"bounds\": [0, 0, %d, %d], \"occluders\": [", SIDE, SIDE);
    for (const struct brick *brick = maze->bricks; brick < maze->bricks + BOXES; brick++)
        fprintf(
            out,
            "%s{\"center\": [%g, %g], \"half_size\": [%g, %g], \"rotation\": %g, \"albedo\": %g}",
            brick == maze->bricks ? "" : ",", brick->x, brick->y, brick->half[0], brick->half[1],
            brick->turn, brick->albedo);
    fputs("], \"lights\": [", out);
    for (const struct lamp *lamp = maze->lamps; lamp < maze->lamps + LAMPS; lamp++)
        fprintf(out, "%s{\"position\": [%.9g, %.9g], \"radius\": %g, \"falloff\": [1, 1, 0.001]}",
                lamp == maze->lamps ? "" : ",", lamp->x, lamp->y, lamp->radius);
    fputs("]", out);
    fclose(out);
    return text;
}

struct ray {
    double x, y, dx, dy;
};

struct meeting {
    double distance, normal[2], albedo;
};

static struct meeting meet(const struct maze *maze, struct ray ray)
{
    struct meeting first = {.distance = INFINITY};
    for (const struct brick *brick = maze->bricks; brick < maze->bricks + BOXES; brick++) {
        double axes[2][2] = {{brick->cosine, brick->sine}, {-brick->sine, brick->cosine}};
        struct meeting in = {.distance = 0, .albedo = brick->albedo};
        double out = INFINITY;
        for (int k = 0; k < 2; k++) {
            double from = (ray.x - brick->x) * axes[k][0] + (ray.y - brick->y) * axes[k][1];
            double speed = ray.dx * axes[k][0] + ray.dy * axes[k][1], sign = copysign(1, speed);
            double enters = (-sign * brick->half[k] - from) / speed;
            double leaves = (sign * brick->half[k] - from) / speed;
            if (enters > in.distance)
                in = (struct meeting){enters, {-sign * axes[k][0], -sign * axes[k][1]}, in.albedo};
            out = leaves < out ? leaves : out;
        }
        if (in.distance < out && in.distance < first.distance)
            first = in;
    }
    return first;
}

/* The mean radiance, or with a normal the irradiance / 2 pi. */
static double direct(const struct maze *maze, double x, double y, const double *normal)
{
    double sum = 0;
    for (const struct lamp *lamp = maze->lamps; lamp < maze->lamps + LAMPS; lamp++) {
        double dx = lamp->x - x, dy = lamp->y - y, distance = hypot(dx, dy);
        double cosine = normal ? fmax((dx * normal[0] + dy * normal[1]) / distance, 0) : 1;
        int points = lamp->radius > 0 ? LAMP_POINTS : 1;
        for (int i = 0; i < points && cosine > 0; i++) {
            double aside = lamp->radius / distance * (2 * (i + 0.5) / points - 1);
            if (meet(maze, (struct ray){x, y, dx - dy * aside, dy + dx * aside}).distance > 1)
                sum += cosine / (1 + 0.001 * distance * distance) / points;
        }
    }
    return sum;
}

static double path(struct maze *maze, struct ray ray, int bounces)
{
    struct meeting wall = meet(maze, ray);
    if (!bounces || isinf(wall.distance))
        return 0;
    const double *n = wall.normal;
    double x = ray.x + ray.dx * wall.distance + n[0] * 1e-6,
           y = ray.y + ray.dy * wall.distance + n[1] * 1e-6;
    double sine = 2 * random_unit(random_hash(++maze->state)) - 1, cosine = sqrt(1 - sine * sine);
    struct ray next = {x, y, n[0] * cosine - n[1] * sine, n[1] * cosine + n[0] * sine};
    return wall.albedo * (M_PI * direct(maze, x, y, n) + path(maze, next, bounces - 1));
}

START_TEST(direct_light_and_distance_match_at_every_pixel)
{
    bool soft = _i % 2;
    struct maze maze = maze_of(_i, soft);
    char *text = text_of(&maze);
    struct flat flat = flat_bake("'bounces': 0", "%s", text),
                field = flat_bake("'bounces': 0", "%s", text);
    flat_open(&field, "gi2d_distance.exr");
    int wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i += soft ? 37 : 1) {
        vec2 at = flat_center(&flat, i % SIDE, i / SIDE);
        double room = clearance(&maze, at.x, at.y),
               distance = flat_pixel(&field, i % SIDE, i / SIDE).x;
        if (room > 0 ? fabs(distance - room) > 0.001 : distance > room + 0.001)
            ck_abort_msg("a distance of %g, not %g, at %g, %g", distance, room, at.x, at.y);
        if (room > 0.001)
            wrong += fabs(flat_pixel(&flat, i % SIDE, i / SIDE).x -
                          direct(&maze, at.x, at.y, NULL)) > 0.008;
    }
    /* A hard shadow's edge may pass within rounding of a pixel's centre. */
    ck_assert_int_le(wrong, soft ? 0 : 3);
    flat_free(&flat);
    flat_free(&field);
    free(text);
}
END_TEST

START_TEST(bounced_light_matches_path_tracing)
{
    enum {
        POINTS = 24,
        PATHS = 2048
    };
    struct maze maze = maze_of(_i, false);
    char *text = text_of(&maze);
    struct flat flat = flat_bake("'bounces': 3", "%s", text);
    double error = 0, got_sum = 0, want_sum = 0;
    for (int done = 0; done < POINTS;) {
        double x = floor(draw(&maze, 0, SIDE - 1)) + 0.5, y = floor(draw(&maze, 0, SIDE - 1)) + 0.5;
        if (clearance(&maze, x, y) < 0.01)
            continue;
        double want = direct(&maze, x, y, NULL), got = flat_at(&flat, x, y).x;
        for (int i = 0; i < PATHS; i++) {
            double angle = 2 * M_PI * (i + 0.5) / PATHS;
            want += path(&maze, (struct ray){x, y, cos(angle), sin(angle)}, 3) / PATHS;
        }
        error += fabs(got - want);
        got_sum += got;
        want_sum += want;
        done++;
    }
    assert_near(got_sum, want_sum, 0.015);
    ck_assert_double_lt(error / want_sum, 0.03);
    flat_free(&flat);
    free(text);
}
END_TEST

/* So wide that each 128 rows are a chunk, with so many probes that they take several too. */
static const char wide[] =
    "{\"bounds\": [0, 0, 2100, 300], \"lights\": [{\"type\": \"directional\", \"direction\": [1, "
    "0.1]}],"
    "\"occluders\": [{\"center\": [2200, 100], \"half_size\": [5, 900], \"rotation\": 5}]}";

static struct flat bake_wide(int workers, int threads)
{
    struct task_input scene = {"upload", "scene/wide.json", {(const uint8_t *)wide, strlen(wide)}};
    return flat_run(&(struct run_options){workers, threads, &scene, 1}, "'gi2d.probe_size': 4");
}

START_TEST(chunks_leave_no_border_and_any_workers_give_the_same_bytes)
{
    struct flat one = bake_wide(1, 1), three = bake_wide(3, 3);
    ck_assert_uint_eq(one.run.artifacts.count, 5);
    for (size_t i = 0; i < one.run.artifacts.count; i++) {
        struct buffer mine = one.run.artifacts.items[i].content;
        struct bytes other = run_artifact(&three.run, one.run.artifacts.items[i].name);
        ck_assert(mine.size == other.size && memcmp(mine.data, other.data, mine.size) == 0);
    }
    double steps[300] = {0}, usual = 0;
    for (int y = 1; y < one.height; y++) {
        for (int x = 0; x < one.width; x++)
            steps[y] += fabsf(flat_pixel(&one, x, y).x - flat_pixel(&one, x, y - 1).x);
        usual += steps[y] / one.height;
    }
    ck_assert_double_lt(steps[128], 1.5 * usual);
    ck_assert_double_lt(steps[256], 1.5 * usual);
    flat_free(&one);
    flat_free(&three);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, direct_light_and_distance_match_at_every_pixel, 0, 12);
    tcase_add_loop_test(tests, bounced_light_matches_path_tracing, 0, 3);
    tcase_add_test(tests, chunks_leave_no_border_and_any_workers_give_the_same_bytes);
}
