/* When the file's TEXCOORD_1 is kept, placed or refused. */
#include "tests/atlas/fixture.h"

#include <string.h>

static const vec2 LOW = {0, 0}, HIGH = {1, 1};

static void assert_same_placement(struct placement a, struct placement b)
{
    ck_assert_uint_eq(a.kind, b.kind);
    ck_assert(a.scale.x == b.scale.x && a.scale.y == b.scale.y);
    ck_assert(a.bias.x == b.bias.x && a.bias.y == b.bias.y);
}

static void assert_as_given(void)
{
    ck_assert_uint_eq(atlas->page_count, 1);
    for (size_t i = 0; i < maker.instances.count; i++) {
        struct placement expected = {PLACEMENT_KEPT, HIGH, LOW};
        assert_same_placement(atlas->placements[i], expected);
    }
    ck_assert_mem_eq(atlas->uvs, maker.uvs.items, maker.uvs.count * sizeof(vec2));
}

START_TEST(a_valid_atlas_is_kept_texel_for_texel)
{
    maker_mesh(&maker, "left");
    maker_tile(&maker, 0, 1, LOW, (vec2){0.25f, 1});
    maker_tile(&maker, 1, 1, (vec2){0.25f, 0}, (vec2){0.5f, 1}); /* joined to the first */
    maker_mesh(&maker, "right");
    maker_tile(&maker, 5, 1, (vec2){1, 0}, (vec2){0.75f, 1});    /* mirrored */
    maker_tile(&maker, 9, 1, (vec2){0.5f, 0}, (vec2){0.75f, 1}); /* touches only in the page */
    maker_triangle(&maker, ORIGIN, ORIGIN, ORIGIN);
    build("{'size': 64}");
    assert_as_given();
    ASSERT_QUIET();
    ck_assert_uint_eq(atlas->chart_count, 3);
    ASSERT_NEAR(atlas->texels_per_meter, 32, 1e-6);

    build("{'size': 64, 'unwrap': 'always'}");
    ck_assert_uint_eq(atlas->placements[0].kind, PLACEMENT_UNWRAPPED);
    ASSERT_QUIET();
}

START_TEST(overlap_is_valid_up_to_a_thousandth)
{
    /* Both layers count, so a strip of width w is 2 w of the area. */
    float width = _i % 2 ? 0.0007f : 0.0003f;
    maker_mesh(&maker, "floor");
    maker_tile(&maker, 0, 1, LOW, _i < 2 ? (vec2){0.5f + width, 1} : (vec2){1, 0.5f + width});
    maker_tile(&maker, 5, 1, _i < 2 ? (vec2){0.5f, 0} : (vec2){0, 0.5f}, HIGH);
    build("{}");
    ck_assert_uint_eq(atlas->placements[0].kind, _i % 2 ? PLACEMENT_UNWRAPPED : PLACEMENT_KEPT);
}

static const struct {
    vec2 min, max;
    const char *warning;
} FAULTS[] = {
    {{0, 0}, {0.5f, 1}, "\"floor\" (100.0 % overlapping)"},
    {{0.6f, -0.5f}, {1.5f, 1.5f}, "\"floor\" (outside 0 to 1)"},
    {{0.7f, 0.7f}, {0.7f, 0.7f}, "\"floor\" (50.0 % collapsed)"},
    {{0.7f, 0.1f}, {0.7f, 0.9f}, "\"floor\" (50.0 % collapsed)"},
    {{3e38f, 3e38f}, {-3e38f, -3e38f}, "\"floor\" (outside 0 to 1)"},
};

START_TEST(faulty_uvs_are_replaced_or_else_named)
{
    maker_mesh(&maker, "floor");
    maker_tile(&maker, 0, 1, LOW, (vec2){0.5f, 1});
    maker_tile(&maker, 5, 1, FAULTS[_i].min, FAULTS[_i].max);
    build("{'size': 64}");
    ck_assert_uint_eq(atlas->placements[0].kind, PLACEMENT_UNWRAPPED);
    ASSERT_WARNS(FAULTS[_i].warning);

    attempt("{'size': 64, 'unwrap': 'never'}");
    ck_assert(outcome.built);
    ck_assert_uint_eq(atlas->placements[0].kind, PLACEMENT_KEPT);
    ASSERT_WARNS(FAULTS[_i].warning);
    for (size_t corner = 0; corner < 12; corner++) {
        vec2 uv = atlas->uvs[corner / 3].corners[corner % 3];
        ck_assert(uv.x >= 0 && uv.x <= 1 && uv.y >= 0 && uv.y <= 1);
    }
}

START_TEST(a_large_surface_with_a_speck_of_uv_overlap_is_refused)
{
    maker_mesh(&maker, "level");
    maker_tile(&maker, 0, 1, LOW, HIGH);
    maker_tile(&maker, 5, 1, (vec2){0.5f, 0.5f}, (vec2){0.51f, 0.51f});
    build("{'size': 64}");
    ck_assert_uint_eq(atlas->placements[0].kind, PLACEMENT_UNWRAPPED);
}

START_TEST(a_collapsed_prop_in_a_valid_atlas_is_named)
{
    maker_mesh(&maker, "ground");
    maker_tile(&maker, 0, 100, LOW, HIGH);
    maker_mesh(&maker, "sign");
    maker_tile(&maker, 200, 1, LOW, LOW);
    build("{}");
    assert_as_given();
    ASSERT_WARNS("\"sign\" (100.0 % collapsed)");
    ck_assert(!outcome_warns(&outcome, "ground"));
}

START_TEST(instances_get_regions_that_suit_their_size)
{
    maker_mesh(&maker, "tile");
    maker_tile(&maker, 0, 1, LOW, HIGH);
    maker_copy(&maker, 0, (vec3){-1, 1, 1}, (vec3){5, 0, 0});
    maker_copy(&maker, 0, (vec3){3, 1, 1}, (vec3){10, 0, 0});
    maker_mesh(&maker, "other");
    maker_tile(&maker, 20, 2, (vec2){0.2f, 0.2f}, (vec2){0.3f, 0.3f});
    build(_i ? "{'size': 256, 'unwrap': 'never'}" : "{'size': 256}");
    ASSERT_QUIET();
    for (size_t i = 0; i < 4; i++) {
        ck_assert_uint_eq(atlas->placements[i].kind, PLACEMENT_KEPT);
        ASSERT_NEAR(density_of(i), atlas->texels_per_meter, 0.01);
    }
    ASSERT_NEAR(atlas->placements[2].scale.x / atlas->placements[2].scale.y, 3, 0.02);
    ck_assert_float_gt(atlas->texels_per_meter, 60);
}

START_TEST(meshes_without_uvs_are_unwrapped_or_left_out)
{
    maker_mesh(&maker, "floor");
    maker_tile(&maker, 0, 1, LOW, HIGH);
    maker_mesh(&maker, "crate");
    maker_box(&maker, ORIGIN, v3_splat(1));
    maker_mesh(&maker, "blocker")->flags = 0;
    maker_box(&maker, ORIGIN, v3_splat(1));
    build("{'size': 128}");
    ASSERT_QUIET();
    ck_assert_uint_eq(atlas->placements[0].kind, PLACEMENT_KEPT);
    ck_assert_uint_eq(atlas->placements[1].kind, PLACEMENT_UNWRAPPED);
    ck_assert_uint_eq(atlas->placements[2].kind, PLACEMENT_NONE);

    build("{'size': 128, 'unwrap': 'never'}");
    ck_assert_float_eq(atlas->placements[0].scale.x, 1);
    ck_assert_uint_eq(atlas->placements[1].kind, PLACEMENT_NONE);

    maker.instances.items[0].flags = 0;
    attempt("{'unwrap': 'never'}");
    ck_assert(!outcome.built && strstr(outcome.error.message, "TEXCOORD_1"));
}

START_TEST(meshes_that_each_fill_the_page_are_moved_apart)
{
    for (int i = 0; i < 2; i++) {
        maker_mesh(&maker, "tile");
        maker_tile(&maker, 5 * i, 1, LOW, HIGH);
    }
    build(_i ? "{'size': 64, 'unwrap': 'never'}" : "{'size': 64}");
    ASSERT_NEAR(density_of(1), 30, 0.001);
}

START_TEST(a_set_density_rescales_a_valid_atlas)
{
    maker_mesh(&maker, "floor");
    maker_tile(&maker, 0, 2, LOW, HIGH);
    build("{'texels_per_meter': 16}");
    ck_assert_uint_eq(atlas->placements[0].kind, PLACEMENT_KEPT);
    ASSERT_NEAR(atlas->texels_per_meter, 16, 0.001);
}

START_TEST(meshes_that_share_an_atlas_move_as_one)
{
    for (int i = 0; i < 4; i++) {
        maker_mesh(&maker, "scattered");
        for (int j = 0; j < 4; j++) {
            vec2 corner = {j / 4.0f, (i + j) % 4 / 4.0f};
            maker_tile(&maker, 2 * (4 * i + j), 1, corner, v2_add(corner, (vec2){0.23f, 0.23f}));
        }
    }
    maker_mesh(&maker, "newcomer");
    maker_box(&maker, ORIGIN, v3_splat(0.2f));
    build("{'size': 512}");
    ASSERT_QUIET();
    assert_same_placement(atlas->placements[0], atlas->placements[3]);
    ck_assert_float_gt(density_of(0), 100);
}

START_TEST(narrow_gaps_are_widened_or_else_named)
{
    /* At 16 texels per metre the two squares span 32 texels. */
    float gap = (float[]){4, 1.25f, 0.125f}[_i] / 32;
    maker_mesh(&maker, "pair");
    maker_tile(&maker, 0, 1, LOW, (vec2){0.5f - gap / 2, 0.5f});
    maker_tile(&maker, 5, 1, (vec2){0.5f + gap / 2, 0}, (vec2){1, 0.5f});
    build("{'texels_per_meter': 16}");
    ck_assert(outcome_warns(&outcome, "\"pair\" are less than a texel apart") == (_i == 2));
    if (_i == 0)
        ASSERT_NEAR(density_of(0), 16, 0.03);
    if (_i == 1)
        ASSERT_NEAR(gap * atlas->placements[0].scale.x * atlas->size, 2, 0.1);
}

START_TEST(a_damaged_blob_is_refused)
{
    maker_mesh(&maker, "floor");
    maker_tile(&maker, 0, 1, LOW, HIGH);
    build("{}");
    for (size_t size = 0; size < outcome.blob.size; size += 8)
        ck_assert(
            !atlas_view((struct bytes){outcome.blob.data, size}, &outcome.atlas, &outcome.error));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, a_valid_atlas_is_kept_texel_for_texel);
    tcase_add_loop_test(tests, overlap_is_valid_up_to_a_thousandth, 0, 4);
    tcase_add_loop_test(tests, faulty_uvs_are_replaced_or_else_named, 0, COUNT_OF(FAULTS));
    tcase_add_test(tests, a_large_surface_with_a_speck_of_uv_overlap_is_refused);
    tcase_add_test(tests, a_collapsed_prop_in_a_valid_atlas_is_named);
    tcase_add_loop_test(tests, instances_get_regions_that_suit_their_size, 0, 2);
    tcase_add_test(tests, meshes_without_uvs_are_unwrapped_or_left_out);
    tcase_add_loop_test(tests, meshes_that_each_fill_the_page_are_moved_apart, 0, 2);
    tcase_add_test(tests, a_set_density_rescales_a_valid_atlas);
    tcase_add_test(tests, meshes_that_share_an_atlas_move_as_one);
    tcase_add_loop_test(tests, narrow_gaps_are_widened_or_else_named, 0, 3);
    tcase_add_test(tests, a_damaged_blob_is_refused);
}
