#include "tests/input/job.h"
#include "worker/input/lighting.h"
#include "worker/light/lamp.h"

struct result {
    bool ok;
    size_t count;
    struct light lights[8];
    struct error error;
};

static struct result read_lights(const char *settings, const char *json, double origin_x)
{
    struct job job = JOB(settings, text_file("a.gltf", ""));
    char *text = requote(json);
    struct file file = text_file("lamps.json", text);
    struct result result = {0};
    struct light *lights;
    result.ok = lighting_read_lights(&file, &job.settings, (double[3]){origin_x}, &lights,
                                     &result.count, &job.report, &result.error);
    for (size_t i = 0; i < result.count; i++)
        result.lights[i] = lights[i];
    free(lights);
    free(text);
    job_close(&job);
    return result;
}

START_TEST(our_lights_file_gives_every_type)
{
    struct result result =
        read_lights("{}",
                    "\xef\xbb\xbf{'lights': [\r\n"
                    "{'type': 'point', 'name': 'bulb', 'position': [1, 2, 3], 'color': [1, 0.5, 0],"
                    " 'intensity': 4, 'radius': 0.1},"
                    "{'type': 'point', 'bake': 'none'},"
                    "{'type': 'spot', 'direction': [0, 0, 5], 'inner_angle': 30, 'outer_angle': "
                    "60, 'range': 9, 'fade': 'smooth'},"
                    "{'type': 'sun', 'angle': 10, 'bake': 'indirect'},"
                    "{'type': 'rectangle', 'size': [2, 1]},"
                    "{'type': 'rectangle', 'size': [2, 1], 'direction': [1, 0, 0]},"
                    "{'type': 'disc', 'radius': 3}]}",
                    0);
    ck_assert_msg(result.ok, "%s", result.error.message);
    ck_assert_uint_eq(result.count, 6);
    const struct light *light = result.lights;
    ck_assert_str_eq(light[0].name, "bulb");
    assert_vec3(light[0].position, 1, 2, 3);
    assert_vec3(light[0].intensity, 4, 2, 0);
    assert_near(light[0].radius, 0.1);
    ck_assert(light[0].range == INFINITY && !light[0].indirect_only);
    assert_vec3(light[1].direction, 0, 0, 1);
    assert_near(light[1].cos_inner, sqrt(0.75));
    assert_near(light[1].cos_outer, 0.5);
    assert_near(light[1].range, 9);
    float cosine = 0.5f + (light[1].cos_inner - 0.5f) / 4;
    assert_near(lamp_beam(&light[1], (vec3){sqrtf(1 - cosine * cosine), 0, -cosine}), 5 / 32.0);
    ck_assert(light[2].type == LIGHT_SUN && light[2].indirect_only);
    assert_near(light[2].radius, 5 * M_PI / 180);
    assert_vec3(v3_abs(light[3].half_u), 1, 0, 0);
    assert_vec3(v3_abs(light[3].half_v), 0, 0, 0.5);
    assert_vec3(v3_abs(light[4].half_u), 0, 0, 1);
    assert_vec3(light[4].half_v, 0, 0.5, 0);
    ck_assert_int_eq(light[5].type, LIGHT_DISC);
    assert_near(v3_length(v3_cross(light[5].half_u, light[5].half_v)), 9);
}

START_TEST(lengths_follow_the_scenes_scale_and_origin)
{
    struct result result =
        read_lights("{'scene.scale': 0.01}",
                    "{'lights': [{'type': 'point', 'position': [100000000025, 200, 0],"
                    " 'radius': 10, 'range': 500, 'intensity': 4}]}",
                    (double)0.01f * 1e11);
    assert_vec3(result.lights[0].position, 0.25, 2, 0);
    assert_vec3(result.lights[0].intensity, 4, 4, 4);
    assert_near(result.lights[0].radius, 0.1);
    assert_near(result.lights[0].range, 5);
}

START_TEST(the_addons_lights_take_gltfs_axes_and_units)
{
    struct result result = read_lights(
        "{}",
        "{'version': 1, 'note': 'MapgeoAddon light export', 'lights': ["
        "{'name': 'Lamp', 'type': 'SPOT', 'location': [1, 2, 3], 'rotation': [1.5707963, 0, 0],"
        " 'power': 100, 'color': [1, 1, 0], 'radius': 0.25, 'spot_size': 2, 'spot_blend': 0.25,"
        " 'cutoff_distance': 40, 'mapgeo_light': true},"
        "{'type': 'SUN', 'location': [0, 0, 0], 'rotation': [1.5707963, 0, 1.5707963], 'power': 2},"
        "{'type': 'AREA', 'location': [0, 0, 0], 'rotation': [0, 0, 0], 'power': 10},"
        "{'mesh_name': 'Torch', 'type': 'point', 'position': [1, 2, 3], 'intensity': 500,"
        " 'radius': 5, 'offset_z': 2},"
        "{'mesh': 'Candle', 'position': [1, 2, 3]}]}",
        0);
    ck_assert_msg(result.ok, "%s", result.error.message);
    const struct light *light = result.lights;
    assert_vec3(light[0].position, 1, 3, -2);
    assert_vec3(light[0].direction, 0, 0, -1);
    assert_vec3(light[0].intensity, 7.958, 7.958, 0);
    assert_near(light[0].cos_outer, cos(1));
    assert_near(light[0].cos_inner, cos(0.75));
    assert_near(light[0].range, 40);
    assert_vec3(light[1].direction, -1, 0, 0);
    assert_near(light[1].intensity.x, 2);
    assert_vec3(light[2].direction, 0, -1, 0);
    assert_near(light[2].intensity.x, 10 / M_PI);
    ck_assert_str_eq(light[3].name, "Torch");
    assert_vec3(light[3].position, 1, 5, -2);
    assert_near(light[3].intensity.x, 500 / (4 * M_PI));
    assert_vec3(light[4].position, 1, 3, -2);
}

static const char *const refused[][2] = {
    {"[]", "\"lights\" array"},
    {"{'lights': [", "line 1"},
    {"{'lights': [], 'sky': 1}", "\"sky\" is not a key"},
    {"{'lights': [7]}", "lights[0]: must be an object"},
    {"{'lights': [{}]}", "\"type\" is missing"},
    {"{'lights': [{'type': 'laser'}]}", "point, spot, sun"},
    {"{'lights': [{'type': 'point', 'name': 'Hall', 'colour': 1}]}", "Hall: \"colour\" is not"},
    {"{'lights': [{'type': 'point', 'location': [0, 0, 0]}]}", "\"location\" is not"},
    {"{'lights': [{'type': 'sun', 'radius': 1}]}", "\"radius\" is not"},
    {"{'lights': [{'type': 'sun', 'direction': [0, 0, 0]}]}", "\"direction\" must not be zero"},
    {"{'lights': [{'type': 'point', 'intensity': -1}]}", "\"intensity\" must be"},
    {"{'lights': [{'type': 'point', 'position': [1, 2]}]}", "\"position\" must be 3 numbers"},
    {"{'lights': [{'type': 'spot', 'inner_angle': 50}]}", "\"inner_angle\" must not exceed"},
};

START_TEST(a_bad_lights_file_is_refused_by_name)
{
    struct result result = read_lights("{}", refused[_i][0], 0);
    ck_assert(!result.ok);
    assert_holds(result.error.message, "lamps.json");
    assert_holds(result.error.message, refused[_i][1]);
}

static struct sky read_sky(const char *settings, struct buffer image)
{
    struct job job = JOB(settings, text_file("a.gltf", ""), buffer_file("skies/Noon.hdr", image));
    struct sky sky;
    ck_assert_msg(lighting_read_sky(job.files, &job.settings, &sky, &job.report, &job.error), "%s",
                  job.error.message);
    job_close(&job);
    return sky;
}

/* The integral of radiance times height^power over the rows from `top` to `bottom`, over 2 pi. */
static double integrate(const struct sky *sky, int power, double top, double bottom)
{
    double sum = 0;
    for (uint32_t y = top * sky->height; y < bottom * sky->height; y++) {
        double upper = cos(M_PI * y / sky->height), lower = cos(M_PI * (y + 1) / sky->height);
        for (uint32_t x = 0; x < sky->width; x++)
            sum +=
                sky->pixels[y * sky->width + x].x * (pow(upper, power + 1) - pow(lower, power + 1));
    }
    return sky->color.x * sum / (power + 1) / sky->width;
}

START_TEST(a_plain_sky_is_its_colour_times_its_intensity)
{
    struct sky sky = read_sky("{}", (struct buffer){0});
    assert_vec3(sky.color, 0, 0, 0);
    sky = read_sky("{'sky.color': [1, 2, 3], 'sky.intensity': 2}", (struct buffer){0});
    assert_vec3(sky.color, 2, 4, 6);
    ck_assert(!sky.pixels);
}

/* A colour that is linear in height gives a floor one third of the horizon's and two of the pole's.
 */
static const struct {
    const char *settings;
    double floor, ceiling;
} gradients[] = {
    {"{'sky': {'zenith': [4, 0, 0], 'horizon': [1, 0, 0], 'ground': [0, 0, 0]}}", 3, 1.0 / 3},
    {"{'sky': {'zenith': [2, 0, 0], 'intensity': 3}}", 6, 6},
    {"{'sky': {'color': [3, 0, 0], 'ground': [0, 0, 0]}}", 3, 1},
};

START_TEST(a_gradient_lights_floors_and_ceilings_as_its_closed_form)
{
    struct sky sky = read_sky(gradients[_i].settings, (struct buffer){0});
    assert_near(2 * integrate(&sky, 1, 0, 0.5), gradients[_i].floor);
    assert_near(-2 * integrate(&sky, 1, 0.5, 1), gradients[_i].ceiling);
    free((void *)sky.pixels);
}

START_TEST(a_huge_sky_shrinks_and_keeps_its_sun)
{
    int width = _i ? 2300 : 40, height = _i ? 40 : 1150;
    vec3 *pixels = mem_alloc((size_t)width * height, sizeof *pixels);
    for (int i = 0; i < width * height; i++)
        pixels[i] = v3_splat(1);
    pixels[9 * width + 27] = v3_splat(1 << 26);
    struct sky full = {.color.x = 1, .width = width, .height = height, .pixels = pixels};
    struct buffer image = make_hdr(width, height, &pixels->x);
    struct sky sky = read_sky("{'sky.image': 'noon.hdr', 'sky.rotation': 90}", image);
    ck_assert(sky.width == (_i ? 2048 : 40) && sky.height == (_i ? 40 : 1024));
    assert_near(sky.rotation, M_PI / 2);
    assert_near(integrate(&sky, 0, 0, 1), integrate(&full, 0, 0, 1));
    ck_assert_float_gt(sky.pixels[_i ? 9 * 2048 + 24 : 8 * 40 + 27].x, 1 << 25);
    for (uint32_t i = 20 * sky.width; i < sky.width * sky.height; i += 97)
        assert_near(sky.pixels[i].x, 1);
    free((void *)sky.pixels);
    free(image.data);
    free(pixels);
}

START_TEST(a_missing_sky_is_asked_for)
{
    struct job job = JOB("{'sky.image': 'skies/dusk.exr'}", text_file("a.gltf", ""));
    struct sky sky;
    ck_assert(!lighting_read_sky(job.files, &job.settings, &sky, &job.report, &job.error));
    assert_holds(job.error.message, "sky.image");
    ck_assert(any_holds(job.report.missing_files, "skies/dusk.exr"));
    job_close(&job);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, our_lights_file_gives_every_type);
    tcase_add_test(tests, lengths_follow_the_scenes_scale_and_origin);
    tcase_add_test(tests, the_addons_lights_take_gltfs_axes_and_units);
    tcase_add_loop_test(tests, a_bad_lights_file_is_refused_by_name, 0, COUNT_OF(refused));
    tcase_add_test(tests, a_plain_sky_is_its_colour_times_its_intensity);
    tcase_add_loop_test(tests, a_gradient_lights_floors_and_ceilings_as_its_closed_form, 0,
                        COUNT_OF(gradients));
    tcase_add_loop_test(tests, a_huge_sky_shrinks_and_keeps_its_sun, 0, 2);
    tcase_add_test(tests, a_missing_sky_is_asked_for);
}
