/* What saves rays must cost no detail and let no light through. */
#include "tests/bake/baked.h"
#include "worker/base/random.h"
#include "worker/light/tree.h"

/* The share of the sky that an endless strip hides, at `x` from its middle. */
static float hidden_by_strip(float x, float half_width, float height)
{
    return ((x + half_width) / hypotf(x + half_width, height) -
            (x - half_width) / hypotf(x - half_width, height)) /
           2;
}

/* The strip is under three texels wide, and narrower than the squares that the sky is first
 * sampled in. */
START_TEST(a_thin_strip_casts_its_shade_on_a_fine_page)
{
    const float half_width = 0.01f, height = (float[]){0.012f, 0.04f, 0.15f}[_i];
    vec3 along = {sinf(0.3f * (float)_i), 0, cosf(0.3f * (float)_i)}, across = v3_cross(UP, along);
    struct level *level = level_new_floor(2);
    level_quad(level, v3_madd(v3_madd(v3_scale(UP, height), along, -20), across, -half_width),
               v3_scale(across, 2 * half_width), v3_scale(along, 40));
    level_place_unbaked(level);
    struct baked *baked = bake(level, "'lightmap.size': 256, 'sky.color': 1, 'ao.distance': 100, "
                                      "'outputs': ['lightmap', 'ao']");
    for (int step = -20; step <= 20; step++) {
        float x = (float)step * 0.005f, light = 0, open = 0;
        for (int i = 0; i < 50; i++) {
            vec3 point = v3_madd(v3_scale(across, x), along, (float)i * 0.03f - 0.75f);
            light += read_light(baked, point, UP) / PI / 50;
            open += read_image(baked, "ao_%d.png", point, UP).x / 255 / 50;
        }
        /* A texel is a mean over its area, and a read blends four. */
        float wanted = 1;
        for (int i = -2; i <= 2; i++)
            wanted -= hidden_by_strip(x + (float)i * 0.0028f, half_width, height) / 5;
        assert_below(fabsf(light - wanted), 0.05);
        assert_below(fabsf(open - wanted), 0.05);
    }
    baked_free(baked);
}
END_TEST

START_TEST(no_bounce_gets_under_a_thin_wall_on_a_fine_page)
{
    float turn = (float)_i * 0.37f;
    vec3 across = {cosf(turn), 0, -sinf(turn)}, along = {sinf(turn), 0, cosf(turn)};
    struct level *level = level_new();
    level_material(level, 0.7f, "");
    level_floor(level, ORIGIN, 2, 2);
    level_place(level);
    level_box(level, (vec3){0, 0.9f, 0}, v3_splat(2), 0, true);
    level_quad(level, v3_madd(DOWN, along, -2), v3_scale(along, 4), v3_scale(UP, 4));
    level_place_unbaked(level);
    level_lamp(level, 10, v3_madd(UP, across, -0.5f));
    struct baked *baked = bake(level, "'lightmap.size': 256, 'quality': 'draft'");
    for (int i = 0; i < 100 * 8; i++) {
        int step = i / 8;
        vec3 foot = v3_scale(along, (float)step / 60 - 0.8f);
        float out = 0.002f + 0.01f * (float)(i % 8);
        assert_below(read_light(baked, v3_madd(foot, across, out), UP), 0.001);
        assert_below(3, read_light(baked, v3_madd(foot, across, -0.02f - out), UP));
    }
    baked_free(baked);
}
END_TEST

/* The floor under the roof has the lamp alone, a thousand times dimmer than the sunlit rest. */
START_TEST(a_faint_lamp_keeps_its_light_and_its_shadow)
{
    struct level *level = level_new_floor(8);
    level_floor(level, (vec3){-2, 3, 0}, 4, 9);
    level_floor(level, (vec3){-2.5f, 1, 0}, 1, 9);
    level_place_unbaked(level);
    level_sun(level, 1000, DOWN);
    level_lamp(level, 4, (vec3){-2, 2, 0});
    struct baked *baked = bake(level, "'lightmap.size': 128");
    for (int i = 0; i < 60; i++) {
        float z = (float)i * 0.1f - 3, x = -1.85f + (float)(i % 7) * 0.25f;
        assert_near(read_floor(baked, x, z), 8 / powf((x + 2) * (x + 2) + 4 + z * z, 1.5f));
        assert_below(read_floor(baked, -2.15f - (float)(i % 7) * 0.25f, z), 0);
    }
    baked_free(baked);
}
END_TEST

/* The box faces outward, so all light comes by way of its backs. */
START_TEST(cached_backs_bounce_as_fronts_do)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "'emissiveFactor': [1, 1, 1], 'doubleSided': true");
    level_floor(level, ORIGIN, 1.8f, 1.8f);
    level_place(level);
    level_box(level, ORIGIN, v3_splat(2), 0, false);
    level_place_unbaked(level);
    struct baked *baked = bake(level, "'lightmap.size': 32, 'bounces': 3");
    assert_near(read_floor(baked, 0, 0), PI * 1.875f);
    assert_near(read_floor(baked, 0.8f, -0.8f), PI * 1.875f);
    baked_free(baked);
}
END_TEST

static vec3 random_point(uint32_t key)
{
    return (vec3){random_unit(random_mix(key, 0)) * 10, random_unit(random_mix(key, 1)) * 10,
                  random_unit(random_mix(key, 2)) * 10};
}

/* Receivers go down the tree together, and reach its leaves at different depths. */
START_TEST(the_tree_picks_each_light_with_the_chance_that_it_states)
{
    enum {
        DRAWS = 200
    };
    size_t count = (size_t[]){1, 2, 3, 7, 21}[_i];
    struct tree_light lights[21];
    for (uint32_t i = 0; i < count; i++)
        lights[i] = (struct tree_light){
            .center = random_point(i), .power = 1 + (float)i, .range = INFINITY, .id = i};
    struct tree tree;
    tree_build(&tree, lights, count);
    struct receivers receivers = {0};
    for (uint32_t i = 0; i < FAN_MOST_SITES - 3; i++)
        receivers_add(&receivers, &(struct site){.position = random_point(100 + i)});
    float picked[FAN_MOST_SITES][21] = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        float randoms[FAN_MOST_SITES];
        for (size_t i = 0; i < receivers.count; i++)
            randoms[i] = ((float)((draw + 7 * i) % DRAWS) + 0.5f) / DRAWS;
        struct picks picks;
        tree_pick(&tree, &receivers, randoms, &picks);
        for (size_t i = 0; i < receivers.count; i++) {
            size_t rank = 0;
            while (lights[rank].id != picks.id[i])
                rank++;
            vec3 position = site_get(receivers.position, i);
            assert_within(picks.chance[i], tree_chance(&tree, &position, &ORIGIN, rank), 1e-3);
            picked[i][rank] += 1.0f / DRAWS;
        }
    }
    for (size_t i = 0; i < receivers.count * count; i++) {
        vec3 position = site_get(receivers.position, i / count);
        float stated = tree_chance(&tree, &position, &ORIGIN, i % count);
        assert_below(fabsf(picked[i / count][i % count] - stated), 1.01 / DRAWS);
    }
    tree_clear(&tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_thin_strip_casts_its_shade_on_a_fine_page, 0, 3);
    tcase_add_loop_test(tests, no_bounce_gets_under_a_thin_wall_on_a_fine_page, 0, 3);
    tcase_add_test(tests, a_faint_lamp_keeps_its_light_and_its_shadow);
    tcase_add_test(tests, cached_backs_bounce_as_fronts_do);
    tcase_add_loop_test(tests, the_tree_picks_each_light_with_the_chance_that_it_states, 0, 5);
}
