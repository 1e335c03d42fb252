#include "tests/bake/air/air.h"
#include "worker/bakes/probes/squeeze.h"
#include "worker/base/random.h"

#include <zlib.h>

struct stored {
    const uint8_t *lights, *indirect, *visibilities;
    int count;
};

/* The probe nearest to a point. Also checks that the file ends with its last probe. */
static struct stored probe_near(struct bytes file, vec3 point)
{
    ck_assert_mem_eq(file.data, "Prob\x64\x00", 6);
    int wanted = 0, total = 1;
    for (int axis = 0; axis < 3; axis++) {
        float steps =
            (v3_axis(point, axis) - float_at(file, 12 + 4 * axis)) / float_at(file, 24 + 4 * axis);
        wanted += total * clampi((int)roundf(steps), 0, short_at(file, 6 + 2 * axis) - 1);
        total *= short_at(file, 6 + 2 * axis);
    }
    const uint8_t *first = file.data + 38 + 49 * short_at(file, 36), *second = first;
    for (int i = 0; i < total; i++)
        second += 1 + *second;
    struct stored probe = {0};
    for (int i = 0; i < total; i++, second += 3 + *first, first += 1 + *first)
        if (i == wanted)
            probe = (struct stored){first + 1, second, second + 3, *first};
    ck_assert_ptr_eq(second, file.data + file.size);
    ck_assert_ptr_nonnull(probe.indirect);
    return probe;
}

START_TEST(probes_find_a_rooms_lamp_and_none_next_door)
{
    struct baked *baked =
        bake(two_rooms(), "'outputs': 'probes', 'probes.density': 16, 'sky.color': 5");
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    ck_assert_mem_eq(file.data + 6, "\x10\0\x04\0\x08\0", 6);
    for (int axis = 0; axis < 3; axis++) {
        assert_near(float_at(file, 12 + 4 * axis), ((float[]){-3.75f, 0.25f, -1.75f}[axis]));
        assert_near(float_at(file, 24 + 4 * axis), 0.5);
        assert_near(float_at(file, 39 + 4 * axis), ((float[]){-2, 1.5f, 0.1f}[axis]));
    }
    ck_assert_int_eq(short_at(file, 36), 1);
    ck_assert_int_eq(file.data[38], 0);

    struct stored lit = probe_near(file, (vec3){-2, 1, 1});
    ck_assert_int_eq(lit.count, 1);
    ck_assert_int_eq(lit.lights[0], 0);
    ck_assert_int_eq(lit.visibilities[0], 127);
    ck_assert_int_gt(lit.indirect[0], 30);
    /* The first of these is inside the wall, on the lit side. */
    ck_assert_int_gt(probe_near(file, (vec3){-0.25f, 1, 1}).indirect[0], 30);
    for (int i = 0; i < 8; i++) {
        struct stored dark = probe_near(file, (vec3){0.25f + 0.5f * (float)i, 0.25f, 0.25f});
        ck_assert_int_eq(dark.count, 0);
        ck_assert_mem_eq(dark.indirect, "\0\0\0", 3);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_probe_in_a_furnace_holds_its_radiance)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "'emissiveFactor': [1, 0.5, 0]");
    level_box(level, ORIGIN, v3_splat(2), 0, true);
    level_place(level);
    struct baked *baked =
        bake(level, "'outputs': 'probes', 'probes.density': 8, 'bounces': 2, 'exposure': 0.25");
    struct stored probe =
        probe_near(run_artifact(&baked->run, "scene.probe"), (vec3){0.1f, 0.4f, -0.4f});
    assert_near(probe.indirect[0], 127 * pow(0.25 * 1.75, 1 / 2.2));
    assert_near(probe.indirect[1], 127 * pow(0.125 * 1.75, 1 / 2.2));
    ck_assert_int_eq(probe.indirect[2], 0);
    baked_free(baked);
}
END_TEST

START_TEST(a_flat_scene_has_its_probes_above_it)
{
    struct level *level = level_new_floor(8);
    level_light(level, "'type': 'spot', 'intensity': 5, 'spot': {'outerConeAngle': 0.5}");
    level_aim(level, (vec3){0.5f, 3, 0.5f}, DOWN);
    level_sun(level, 1, (vec3){0.6f, -0.8f, 0});
    struct baked *baked =
        bake(level, "'outputs': 'probes', 'probes.density': 8, 'output_name': 'Level 1'");
    struct bytes file = run_artifact(&baked->run, "Level 1.probe");
    assert_near(float_at(file, 16), 0.5);
    assert_near(float_at(file, 28), 1);
    ck_assert_int_eq(file.data[38], 1);
    assert_near(float_at(file, 38 + 45), 0.5);
    ck_assert_int_eq(file.data[87], 2);
    assert_near(float_at(file, 87 + 13), 0.6);
    ck_assert_int_eq(probe_near(file, (vec3){0.5f, 0, 0.5f}).count, 2);
    ck_assert_int_eq(probe_near(file, (vec3){3.5f, 0, 0.5f}).count, 1);
    baked_free(baked);
}
END_TEST

START_TEST(lights_past_the_files_limit_become_indirect)
{
    struct level *level = level_new_floor(2);
    for (int i = 0; i < 300; i++)
        level_lamp(level, i < 44 ? 1 : 2, (vec3){0, 11, 0});
    struct baked *baked = bake(level, "'outputs': 'probes', 'probes.density': 1, 'exposure': 1");
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    ck_assert_int_eq(short_at(file, 36), 256);
    ck_assert_int_eq(probe_near(file, ORIGIN).count, 4);
    assert_near(probe_near(file, ORIGIN).indirect[0],
                127 * pow((44 + 252 * 2) / 100.0 / (4 * PI), 1 / 2.2));
    ck_assert(baked_warns(baked, "300 lights"));
    baked_free(baked);
}
END_TEST

START_TEST(a_probe_in_a_wall_takes_after_the_dark_side)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_box(level, UP, (vec3){8, 2, 4}, 0, true);
    /* The probes at x = -0.25 are in it, a hair from the lit room. */
    level_box(level, (vec3){-0.1f, 1, 0}, (vec3){0.34f, 2, 4}, 0, false);
    level_place(level);
    level_lamp(level, 10, (vec3){-2, 1.5f, 0.1f});
    struct baked *baked = bake(
        level, "'outputs': 'probes', 'probes.density': 16, 'probes.samples': 8, 'bounces': %d", _i);
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    for (int i = 0; i < 32; i++) {
        int layer = i / 8;
        vec3 at = {-0.25f, 0.25f + 0.5f * (float)layer, 0.5f * (float)(i % 8) - 1.75f};
        ck_assert_int_eq(probe_near(file, at).count, 0);
        ck_assert_mem_eq(probe_near(file, at).indirect, "\0\0\0", 3);
        at.x = -0.75f;
        ck_assert_int_eq(probe_near(file, at).count, 1);
    }
    baked_free(baked);
}
END_TEST

START_TEST(a_probe_lists_the_lamps_that_matter_and_keeps_the_others_light)
{
    struct level *level = level_new_floor(20);
    level_lamp(level, 4 * PI, (vec3){-9.5f, 2.5f, 0.5f});
    level_lamp(level, 4 * PI, (vec3){9.5f, 2.5f, 0.5f});
    level_light(level, "'type': 'point', 'intensity': 500, 'range': 4.1");
    level_aim(level, (vec3){0.5f, 4.5f, 9.5f}, DOWN);
    struct baked *baked = bake(level, "'outputs': 'probes', 'probes.density': 20, 'exposure': 0.5");
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    /* A texel 2 m from the lamp is 1. */
    assert_near(float_at(file, 38 + 33), pow(0.5, 1 / 2.2));
    struct stored beside = probe_near(file, (vec3){5.5f, 0, 0.5f});
    ck_assert_int_eq(beside.count, 1);
    ck_assert_int_eq(beside.lights[0], 1);
    assert_below(fabs(beside.indirect[0] - 127 * pow(0.5 / (15 * 15 + 4), 1 / 2.2)), 0.6);
    ck_assert_int_eq(probe_near(file, (vec3){0.5f, 0, 0.5f}).count, 2);
    /* At the very end of its range, the third lamp is a tenth of itself. */
    struct stored under = probe_near(file, (vec3){0.5f, 0, 9.5f});
    ck_assert_int_eq(under.count, 2);
    ck_assert_int_eq(under.lights[1], 1);
    ck_assert_int_gt(under.indirect[0], 40);
    baked_free(baked);
}
END_TEST

START_TEST(a_room_whose_faces_point_outward_is_no_solid)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "'emissiveFactor': [1, 1, 1], 'doubleSided': true");
    level_box(level, ORIGIN, v3_splat(2), 0, false);
    level_place(level);
    struct baked *baked =
        bake(level, "'outputs': 'probes', 'probes.density': 4, 'bounces': 0, 'exposure': 1");
    for (int i = 0; i < 4; i++)
        assert_near(
            probe_near(run_artifact(&baked->run, "scene.probe"), v3_splat(0.5f * (float)i - 0.75f))
                .indirect[0],
            127);
    baked_free(baked);
}
END_TEST

static size_t zipped_size(struct buffer file)
{
    uLongf size = compressBound(file.size);
    uint8_t *zipped = mem_alloc(size, 1);
    ck_assert_int_eq(compress(zipped, &size, file.data, file.size), Z_OK);
    free(zipped);
    return size;
}

START_TEST(a_large_file_is_nudged_until_it_zips_small)
{
    enum {
        SIDE = 40,
        COUNT = SIDE * SIDE * SIDE
    };
    struct probe *probes = mem_alloc(COUNT, sizeof *probes);
    const struct probe_sighting sighting = {0, 127};
    for (uint32_t i = 0; i < COUNT; i++) {
        probes[i] = (struct probe){.count = i % SIDE > 30, .sightings = &sighting};
        for (uint32_t k = 0; i % SIDE > 3 && k < 3; k++)
            probes[i].indirect[k] =
                (uint8_t)(i % SIDE + i / (SIDE * SIDE) * k + random_mix(i, k) % 3);
    }
    struct probe_file file = {.counts = {SIDE, SIDE, SIDE},
                              .lights = &(struct probe_light){0},
                              .light_count = 1,
                              .probes = probes},
                      read;
    float tolerance = NAN;
    struct buffer exact = probe_file_write(&file), small = squeeze_probes(&file, &tolerance, 6);
    ck_assert_uint_gt(zipped_size(exact), 50000);
    ck_assert_uint_le(zipped_size(small), 50000);
    struct error error;
    ck_assert(probe_file_read(buffer_bytes(small), &read, &error));
    for (size_t i = 0; i < COUNT; i++) {
        assert_below(abs(read.probes[i].count - probes[i].count), 0);
        for (int k = 0; k < 3; k++)
            assert_below(abs(read.probes[i].indirect[k] - probes[i].indirect[k]),
                         minf(tolerance, (float)probes[i].indirect[k] / 4));
    }
    probe_file_clear(&read);
    free(exact.data);
    free(small.data);
    free(probes);
}
END_TEST

void add_probe_tests(TCase *tests)
{
    tcase_add_test(tests, probes_find_a_rooms_lamp_and_none_next_door);
    tcase_add_test(tests, a_probe_in_a_furnace_holds_its_radiance);
    tcase_add_test(tests, a_flat_scene_has_its_probes_above_it);
    tcase_add_test(tests, lights_past_the_files_limit_become_indirect);
    tcase_add_loop_test(tests, a_probe_in_a_wall_takes_after_the_dark_side, 0, 2);
    tcase_add_test(tests, a_probe_lists_the_lamps_that_matter_and_keeps_the_others_light);
    tcase_add_test(tests, a_room_whose_faces_point_outward_is_no_solid);
    tcase_add_test(tests, a_large_file_is_nudged_until_it_zips_small);
}
