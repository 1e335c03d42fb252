#include "tests/bake/air/air.h"

#include <stb/stb_image.h>

enum {
    SIDE = 64
};

#define MASK "'outputs': 'shadowmask', 'bounces': 0, 'lightmap.size': 64"

/* A floor of 4 m whose texel (0, 0) is at x = z = -2, and a plate 1 m over all that has x < edge.
 */
static struct level *half_roofed(float edge)
{
    struct level *level = level_new();
    level_quad(level, (vec3){-2, 0, -2}, (vec3){0, 0, 4}, (vec3){4, 0, 0});
    level_uv2(level, (vec2){0, 0}, (vec2){0, 1}, (vec2){1, 0});
    level_place(level);
    level_floor(level, (vec3){edge - 20, 1, 0}, 40, 40);
    level_place_unbaked(level);
    return level;
}

static uint8_t *read_mask(const struct baked *baked)
{
    const char *name = json_string_value(noted(baked->manifest, "lightmap.pages.0.shadowmask.png"));
    ck_assert_str_eq(name, "shadowmask_0.png");
    struct bytes file = run_artifact(&baked->run, name);
    int width, height, channels;
    uint8_t *pixels =
        stbi_load_from_memory(file.data, (int)file.size, &width, &height, &channels, 0);
    ck_assert(pixels && width == SIDE && height == SIDE && channels == 4);
    return pixels;
}

static float middle_of(int column)
{
    return ((float)column + 0.5f) * 4 / SIDE - 2;
}

START_TEST(each_channel_of_the_mask_is_one_lights_antialiased_shadow)
{
    struct level *level = half_roofed(0.02f);
    for (int i = 0; i < 5; i++) {
        /* The spot points away, and its range is short: neither is part of visibility. */
        level_light(level, "'intensity': %d, 'range': 0.5, 'type': '%s'", i + 1,
                    i == 1 ? "spot" : "point");
        level_aim(level, (vec3){0.5f * (float)i - 1, 2, 0}, UP);
    }
    struct baked *baked = bake(
        level, MASK ", 'shadowmask.lights': 'NODE5, node4, node3, node2, lost', 'rules.lights': "
                    "[{'match': 'node4', 'bake': 'indirect'}]");
    ck_assert(baked_warns(baked, "\"lost\" matches nothing"));
    ck_assert_str_eq(json_string_value(noted(baked->manifest, "shadowmask.lights.3.name")),
                     "node2");
    uint8_t *pixels = read_mask(baked);
    for (int i = 0; i < SIDE * SIDE * 4; i++) {
        float edge = 0.04f - (0.5f - 0.5f * (float)(i % 4));
        float lit = clampf((middle_of(i / 4 % SIDE) - edge) * SIDE / 4 + 0.5f, 0, 1);
        assert_below(fabsf((float)pixels[i] / 255 - lit), lit == 0 || lit == 1 ? 0 : 0.06);
    }
    free(pixels);
    baked_free(baked);
}
END_TEST

START_TEST(a_wide_sun_that_only_bounces_has_a_penumbra_in_the_mask)
{
    struct level *level = half_roofed(0);
    level_lamp(level, 1000, (vec3){0, -1, 0});
    level_sun(level, 1, DOWN);
    struct baked *baked =
        bake(level, MASK ", 'rules.lights': [{'match': '*', 'bake': 'indirect', 'angle': 20}]");
    uint8_t *pixels = read_mask(baked);
    for (int i = 0; i < SIDE * SIDE; i++) {
        /* The share of a disc that is on one side of a chord. */
        float x = middle_of(i % SIDE), chord = clampf(x / hypotf(x, 1) / sinf(PI / 18), -1, 1);
        float lit = 0.5f + (asinf(chord) + chord * sqrtf(1 - chord * chord)) / PI;
        assert_below(fabsf((float)pixels[4 * i] / 255 - lit), 0.08);
        ck_assert_mem_eq(&pixels[4 * i + 1], "\0\0\xff", 3);
    }
    free(pixels);
    baked_free(baked);
}
END_TEST

START_TEST(an_uploaded_lightmap_gets_the_same_mask)
{
    struct level *levels[2];
    for (int i = 0; i < 2; i++) {
        levels[i] = half_roofed(0.3f);
        level_lamp(levels[i], 1, (vec3){0, 2, 0});
    }
    struct baked *first = bake(levels[0], MASK);
    struct baked *second =
        bake_with(levels[1], "lightmap/old.exr", run_artifact(&first->run, "lightmap_0.exr"),
                  quoted_json("{" MASK "}"));
    ck_assert_msg(second->run.ok, "%s", second->run.error.message);
    uint8_t *masks[] = {read_mask(first), read_mask(second)};
    ck_assert(masks[0][0] == 0 && masks[0][4 * (SIDE - 1)] == 255);
    ck_assert_mem_eq(masks[0], masks[1], (size_t)4 * SIDE * SIDE);
    free(masks[0]);
    free(masks[1]);
    baked_free(first);
    baked_free(second);
}
END_TEST

void add_mask_tests(TCase *tests)
{
    tcase_add_test(tests, an_uploaded_lightmap_gets_the_same_mask);
    tcase_add_test(tests, each_channel_of_the_mask_is_one_lights_antialiased_shadow);
    tcase_add_test(tests, a_wide_sun_that_only_bounces_has_a_penumbra_in_the_mask);
}
