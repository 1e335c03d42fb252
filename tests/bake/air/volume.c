#include "tests/bake/air/air.h"
#include "worker/bakes/volume/dering.h"
#include "worker/base/random.h"

/* As three.js has it. `c` is nine coefficients of one channel, `stride` apart. */
static double irradiance(const float *c, size_t stride, vec3 n)
{
    const double basis[] = {0.282095,
                            0.488603 * n.y,
                            0.488603 * n.z,
                            0.488603 * n.x,
                            1.092548 * n.x * n.y,
                            1.092548 * n.y * n.z,
                            0.315392 * (3 * n.z * n.z - 1),
                            1.092548 * n.x * n.z,
                            0.546274 * (n.x * n.x - n.y * n.y)};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(basis); i++)
        sum += c[i * stride] * basis[i] * PI * (i == 0 ? 1 : i < 4 ? 2 / 3.0 : 0.25);
    return sum;
}

static vec3 spiral(int index, int count)
{
    float y = 1 - (float)(2 * index + 1) / (float)count, ring = sqrtf(1 - y * y),
          angle = 2.399963f * (float)index;
    return (vec3){ring * cosf(angle), y, ring * sinf(angle)};
}

static double least_irradiance(const float *c, size_t stride)
{
    double least = INFINITY;
    for (int i = 0; i < 2000; i++)
        least = fmin(least, irradiance(c, stride, spiral(i, 2000)));
    return least;
}

static const float *harmonics_of(const struct baked *baked, size_t probe)
{
    struct bytes file = run_artifact(&baked->run, "volume_sh.bin");
    ck_assert_uint_ge(file.size, (probe + 1) * 27 * sizeof(float));
    return (const float *)file.data + probe * 27;
}

/* A speck far below, as a scene must have some triangle. */
static struct level *empty_space(void)
{
    struct level *level = level_new();
    level_floor(level, (vec3){500, -1000, 0}, 0.01f, 0.01f);
    level_place(level);
    return level;
}

#define ONE_PROBE "'outputs': 'volume', 'volume.min': -1, 'volume.max': 1, 'volume.density': 1"

START_TEST(an_even_sky_is_the_first_harmonic_alone)
{
    struct baked *baked = bake(empty_space(), ONE_PROBE ", 'sky.color': 1");
    const float *c = harmonics_of(baked, 0);
    for (int i = 0; i < 27; i++)
        assert_below(fabs(c[i] - (i < 3 ? 3.545 : 0)), 0.001);
    assert_near(least_irradiance(c, 3), PI);
    baked_free(baked);
}
END_TEST

START_TEST(a_sun_rings_unless_that_is_removed)
{
    static const char *const settings[] = {"'volume.dering': false", "'seed': 0",
                                           "'volume.direct': false"};
    struct level *level = empty_space();
    level_sun(level, 1, DOWN);
    struct baked *baked = bake(level, ONE_PROBE ", %s", settings[_i]);
    const float *c = harmonics_of(baked, 0);
    assert_near(c[0], _i == 2 ? 0 : 0.282095);
    if (_i == 0) {
        assert_near(irradiance(c, 3, UP), 1.0625);
        assert_near(irradiance(c, 3, (vec3){1, 0, 0}), 0.094);
        assert_near(irradiance(c, 3, DOWN), 0.0625);
        assert_near(least_irradiance(c, 3), -0.040);
    } else if (_i == 1) {
        ck_assert_double_ge(least_irradiance(c, 3), 0);
        ck_assert_double_ge(irradiance(c, 3, UP), 0.94);
    }
    baked_free(baked);
}
END_TEST

START_TEST(deringing_stops_as_soon_as_no_normal_is_negative)
{
    for (uint32_t seed = 0; seed < 100; seed++) {
        vec3 radiance[HARMONICS] = {
            {random_unit(random_mix(seed, 9)) * 0.2f * (float)(seed % 2), 0, 0}};
        for (uint32_t lamp = 0; lamp <= seed % 3; lamp++) {
            float basis[HARMONICS];
            harmonics_basis(spiral((int)(random_mix(seed, lamp) % 500), 500), basis);
            for (int i = 0; i < HARMONICS; i++)
                radiance[i].x += basis[i] / (float)(1 + lamp * lamp);
        }
        vec3 before[HARMONICS];
        memcpy(before, radiance, sizeof before);
        dering(radiance);
        double mean = before[0].x * HARMONIC_0 * PI, least = least_irradiance(&radiance->x, 3);
        double least_before = least_irradiance(&before->x, 3);
        assert_below(-least, 0);
        assert_below(fabs(least - fmax(least_before, 0)), 0.03 * mean);
        assert_below(fabsf(radiance[0].x - before[0].x), 0);
    }
}
END_TEST

/* One side of one probe, as Bevy's shader finds it. */
static float bevy_side(const struct baked *baked, int x, int y, int z, int side)
{
    struct bytes file = run_artifact(&baked->run, "volume.ktx2");
    ck_assert_int_eq(short_at(file, 12), 123);
    int width = short_at(file, 20), height = short_at(file, 24), depth = short_at(file, 28);
    uint32_t texel;
    int at = ((z + side / 2 * depth / 3) * height + y + side % 2 * height / 2) * width + x;
    memcpy(&texel, file.data + short_at(file, 80) + 4 * at, sizeof texel);
    return ldexpf((float)(texel & 511), (int)(texel >> 27) - 24);
}

START_TEST(the_cubes_are_laid_out_as_bevy_reads_them)
{
    const vec3 lamp = {5, 9, -7};
    struct level *level = empty_space();
    level_lamp(level, 100, lamp);
    struct baked *baked = bake(
        level, "'outputs': 'volume', 'volume': {'min': [0, 1, 2], 'max': [4, 3, 5], 'density': 4}");
    ck_assert_mem_eq(run_artifact(&baked->run, "volume.ktx2").data + 20,
                     "\4\0\0\0\4\0\0\0\x09\0\0\0", 12);
    assert_near(noted_vector(baked->manifest, "volume.max").z, 5);
    for (int i = 0; i < 24; i++) {
        int x = i % 4, y = i / 4 % 2, z = i / 8;
        vec3 to = v3_sub(lamp, v3_add(noted_vector(baked->manifest, "volume.first"),
                                      (vec3){(float)x, (float)y, (float)z}));
        float light = 100 / v3_dot(to, to);
        for (int side = 0; side < 6; side++)
            assert_near(bevy_side(baked, x, y, z, side),
                        maxf(v3_axis(v3_normalize(to), side / 2) * (side % 2 ? -1.0f : 1.0f), 0) *
                            light / PI);
        assert_near(harmonics_of(baked, (size_t)i)[0], light * 0.282095);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_probe_in_a_solid_is_marked_and_lit_from_outside)
{
    struct level *level = level_new();
    level_box(level, ORIGIN, v3_splat(1), 0, false);
    level_place(level);
    struct baked *baked = bake(
        level, "'outputs': 'volume', 'sky.color': 1, 'volume': {'min': -3, 'max': 3, 'density': 3, "
               "'points': [[0.1, 0.3, 0], [0, 0.51, 0]]}");
    struct bytes valid = run_artifact(&baked->run, "volume_valid.bin");
    ck_assert_uint_eq(valid.size, 27);
    for (int i = 0; i < 27; i++)
        ck_assert_int_eq(valid.data[i], i == 13 ? 0 : 255);
    double mean = harmonics_of(baked, 13)[0] * 0.282095 * PI;
    ck_assert(mean > 1.4 && mean < 3.15);

    struct bytes text = run_artifact(&baked->run, "points.json");
    json_t *points = json_loadb((const char *)text.data, text.size, 0, NULL);
    ck_assert(json_is_false(noted(points, "probes.0.valid")) &&
              json_is_true(noted(points, "probes.1.valid")));
    assert_near(noted_number(points, "probes.0.cube.6"), 1);
    assert_below(noted_number(points, "probes.1.cube.9"), 0.01);
    assert_within(noted_number(points, "probes.1.sh.0"), 3.545 / 2, 0.04);
    json_decref(points);
    ck_assert(baked_warns(baked, "1 of volume.points"));
    baked_free(baked);
}
END_TEST

/* With bounds past the room, a read inside it also touches the first probes outside. */
START_TEST(no_light_from_outside_reaches_a_read_in_a_sealed_room)
{
    struct level *level = level_new();
    level_material(level, 0.8f, "");
    level_box(level, ORIGIN, v3_splat(2), 0, true);
    level_place(level);
    level_sun(level, 1000, (vec3){1, -2, 1});
    int side = _i ? 8 : 4;
    struct baked *baked = bake(
        level,
        "'outputs': 'volume', 'sky.color': 100, 'quality': 'draft', 'volume': {'density': %d%s}",
        side, _i ? ", 'min': -2, 'max': 2" : "");
    for (int i = 0; i < side * side * side; i++) {
        int x = i % side, y = i / side % side, z = i / side / side;
        bool outermost = _i && (mini(x, mini(y, z)) == 0 || maxi(x, maxi(y, z)) == side - 1);
        float light = harmonics_of(baked, (size_t)i)[0];
        ck_assert_msg(outermost ? light > 100 : light == 0, "probe %d %d %d has %g", x, y, z,
                      light);
    }
    baked_free(baked);
}
END_TEST

START_TEST(beside_a_surface_a_probe_has_the_lightmaps_light)
{
    struct baked *baked =
        bake(two_rooms(),
             "'outputs': 'lightmap,volume', 'lightmap.size': 128, 'output_name': 'L', 'volume': "
             "{'grid': false, 'points': [[-3, 0.01, 1], [-3.99, 0.5, -1]]}");
    struct bytes text = run_artifact(&baked->run, "L_points.json");
    json_t *points = json_loadb((const char *)text.data, text.size, 0, NULL);
    assert_within(noted_number(points, "probes.0.cube.6"),
                  read_image(baked, "L.exr", (vec3){-3, 0, 1}, UP).x, 0.05);
    assert_within(noted_number(points, "probes.1.cube.0"),
                  read_image(baked, "L.exr", (vec3){-4, 0.5f, -1}, (vec3){1, 0, 0}).x, 0.05);
    json_decref(points);
    baked_free(baked);
}
END_TEST

START_TEST(a_probe_right_at_a_lamp_does_not_flare)
{
    struct level *level = empty_space();
    level_lamp(level, 1, ORIGIN);
    struct baked *baked =
        bake(level, "'outputs': 'volume', 'volume': {'min': -3, 'max': 3, 'density': 3}");
    assert_near(harmonics_of(baked, 13)[0], 0.282095 / (0.4 * 0.4));
    assert_near(harmonics_of(baked, 14)[0], 0.282095 / (2 * 2));
    baked_free(baked);
}
END_TEST

static const char *const refusals[][2] = {
    {"'min': 1, 'max': [2, 0, 2]", "volume.max must lie beyond volume.min"},
    {"'min': 1, 'max': 1", "volume.max must lie beyond volume.min"},
    {"'min': 0, 'max': 1, 'density': 512", "the limit is"},
    {"'grid': false", "volume.points is empty"},
};

START_TEST(a_volume_that_cannot_be_baked_is_refused)
{
    struct baked *baked =
        bake_with(level_new_floor(1), NULL, (struct bytes){0},
                  quoted_json("{'outputs': 'volume', 'volume': {%s}}", refusals[_i][0]));
    ck_assert(!baked->run.ok);
    ck_assert_msg(strstr(baked->run.error.message, refusals[_i][1]), "%s",
                  baked->run.error.message);
    baked_free(baked);
}
END_TEST

void add_volume_tests(TCase *tests)
{
    tcase_add_test(tests, an_even_sky_is_the_first_harmonic_alone);
    tcase_add_loop_test(tests, a_sun_rings_unless_that_is_removed, 0, 3);
    tcase_add_test(tests, deringing_stops_as_soon_as_no_normal_is_negative);
    tcase_add_test(tests, the_cubes_are_laid_out_as_bevy_reads_them);
    tcase_add_test(tests, a_probe_in_a_solid_is_marked_and_lit_from_outside);
    tcase_add_loop_test(tests, no_light_from_outside_reaches_a_read_in_a_sealed_room, 0, 2);
    tcase_add_test(tests, beside_a_surface_a_probe_has_the_lightmaps_light);
    tcase_add_test(tests, a_probe_right_at_a_lamp_does_not_flare);
    tcase_add_loop_test(tests, a_volume_that_cannot_be_baked_is_refused, 0, COUNT_OF(refusals));
}
