/* What holds for every atlas, on seeded random scenes. */
#include "tests/atlas/fixture.h"

#include <stdio.h>

enum {
    SEEDS = 120,
    NEEDLE_SEED = 4975 /* has a needle of no width that points into its neighbour */
};

static uint64_t state;

static float uniform(float low, float high)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * (float)(state >> 40) * 0x1p-24f;
}

static int below(int count)
{
    return mini((int)uniform(0, count), count - 1);
}

static vec3 random_point(float low, float high)
{
    float x = uniform(low, high), y = uniform(low, high);
    return (vec3){x, y, uniform(low, high)};
}

/* On a lattice, so that faces coincide, cross, and meet in T-junctions and crowded edges. */
static vec3 lattice_point(int low, int high)
{
    vec3 point = random_point(low, high + 1);
    return (vec3){floorf(point.x), floorf(point.y), floorf(point.z)};
}

static void add_sheet(void)
{
    static vec3 (*const SHAPES[])(float, float) = {shape_plane, shape_sphere, shape_tube,
                                                   shape_torus, shape_helix,  shape_hills};
    int shape = below(COUNT_OF(SHAPES)), columns = 3 + below(30), rows = 2 + below(12);
    float scale = uniform(0.3f, 6);
    size_t first = maker.normals.count;
    maker_sheet(&maker, SHAPES[shape], columns, rows, scale, lattice_point(-3, 3));
    for (size_t v = below(3) ? maker.normals.count : first; v < maker.normals.count; v++)
        maker.normals.items[v] = v3_splat(0);
}

static void add_shape(bool untidy)
{
    int kind = below(untidy ? 4 : 2);
    if (kind == 0)
        add_sheet();
    for (int i = kind == 1 ? below(8) : -1; i >= 0; i--) {
        vec3 corner = lattice_point(0, 3);
        maker_box(&maker, corner, lattice_point(1, 3));
    }
    for (int i = kind == 2 ? below(150) : -1; i >= 0; i--) {
        vec3 a = lattice_point(0, 2), b = lattice_point(0, 2);
        maker_triangle(&maker, a, b, lattice_point(0, 2));
    }
    for (int i = kind == 3 ? below(60) : -1; i >= 0; i--) {
        vec3 a = random_point(-3, 3), b = random_point(-3, 3);
        float thickness = powf(10, uniform(-8, 0));
        maker_triangle(&maker, a, b, v3_madd(v3_lerp(a, b, 0.3f), random_point(-1, 1), thickness));
    }
}

static void add_mesh(bool untidy)
{
    size_t original = maker.instances.count;
    maker_mesh(&maker, "mesh");
    if (below(5) == 0) {
        maker_tile(&maker, 0, uniform(0.5f, 4), (vec2){0, 0}, (vec2){1, 1});
    } else {
        for (int i = below(3); i >= 0; i--)
            add_shape(untidy);
    }
    for (int i = below(3) ? 0 : 1 + below(4); i > 0; i--) {
        vec3 scale = untidy ? random_point(-3, 3) : v3_splat(uniform(0.7f, 1.5f));
        maker_copy(&maker, original, scale, random_point(-20, 20));
    }
}

/* Turns, scales and moves everything, so that nothing is exact. */
static void displace(void)
{
    vec3 up = v3_normalize(random_point(-1, 1)), right, ahead;
    v3_basis(up, &ahead, &right);
    float scale = powf(10, uniform(-3, 2));
    vec3 offset = v3_scale(random_point(-50, 50), scale);
    for (size_t v = 0; v < maker.positions.count; v++) {
        vec3 p = v3_scale(maker.positions.items[v], scale), n = maker.normals.items[v];
        maker.positions.items[v] =
            v3_madd(v3_madd(v3_madd(offset, right, p.x), up, p.y), ahead, p.z);
        maker.normals.items[v] = v3_madd(v3_madd(v3_scale(right, n.x), up, n.y), ahead, n.z);
    }
}

static void make_scene(int seed, bool untidy)
{
    state = (seed + 1) * 0x9e3779b97f4a7c15u;
    for (int i = below(6); i >= 0; i--)
        add_mesh(untidy);
    if (below(2))
        displace();
}

START_TEST(any_scene_gives_a_sound_and_repeatable_atlas)
{
    make_scene(_i, true);
    int margin = (int[]){0, 1, 2, 2, 2, 3, 7}[below(7)],
        size = 40 * (margin + 2) + below(1 << below(13));
    char settings[100];
    snprintf(settings, sizeof settings, "{'size': %d, 'margin': %d}", size, margin);
    build(settings);
    if (below(3) == 0) {
        snprintf(settings, sizeof settings, "{'size': %d, 'margin': %d, 'texels_per_meter': %g}",
                 size, margin, fmin(atlas->texels_per_meter * uniform(0.2f, 3), 1e6));
        build(settings);
    }
    struct outcome again = outcome_new(&maker.geometry, settings, 2 + below(4));
    ck_assert_uint_eq(again.blob.size, outcome.blob.size);
    ck_assert_mem_eq(again.blob.data, outcome.blob.data, outcome.blob.size);
    outcome_free(&again);
}

START_TEST(a_tidy_scene_gets_one_page_at_an_even_density)
{
    make_scene(_i, false);
    build("{'size': 1024}");
    ck_assert_uint_eq(atlas->page_count, 1);
    if (!outcome_warns(&outcome, "Very large surfaces"))
        ck_assert_double_gt(even_share(&maker.geometry, atlas, 1.25), 0.9);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, any_scene_gives_a_sound_and_repeatable_atlas, 0, SEEDS);
    tcase_add_loop_test(tests, any_scene_gives_a_sound_and_repeatable_atlas, NEEDLE_SEED,
                        NEEDLE_SEED + 1);
    tcase_add_loop_test(tests, a_tidy_scene_gets_one_page_at_an_even_density, 0, SEEDS / 4);
}
