/* What the engine targets write. tests/targets runs their loaders. */
#include "tests/bake/baked.h"
#include "tests/scene/validator.h"
#include "worker/base/random.h"
#include "worker/formats/ktx2.h"
#include "worker/gltf/field.h"

#include <string.h>

#define SMALL "'quality': 'draft', 'lightmap.size': 64, 'outputs': 'lightmap'"

static float rgb9e5_channel(uint32_t texel, int channel)
{
    return ldexpf((float)(texel >> 9 * channel & 511), (int)(texel >> 27) - 24);
}

START_TEST(rgb9e5_is_within_half_a_step)
{
    for (uint32_t i = 0; i < 100000; i++) {
        float color[3];
        for (uint32_t c = 0; c < 3; c++)
            color[c] = ldexpf(random_unit(random_mix(i, c)), (int)(i % 46) - 30);
        uint32_t texel = rgb9e5_pack(v3_from(color));
        float allowed = maxf(v3_largest(v3_from(color)) / 511, 0x1p-25f);
        for (int c = 0; c < 3; c++)
            assert_below(fabsf(rgb9e5_channel(texel, c) - color[c]), allowed);
    }
    uint32_t extremes = rgb9e5_pack((vec3){INFINITY, NAN, -1});
    ck_assert(rgb9e5_channel(extremes, 0) == RGB9E5_MAX && !(extremes >> 9 & 0x3ffff));
}
END_TEST

/* Two floors share a mesh, whose UVs fill only a part of their square. A plate shades a corner of
 * the second. */
static struct level *two_floors(void)
{
    struct level *level = level_new();
    level_floor(level, ORIGIN, 2, 2);
    level_uv2(level, (vec2){0.25f, 0.5f}, (vec2){0.5f, 0}, (vec2){0, 0.5f});
    level_mesh(level);
    level_node(level, "'name': 'first', 'mesh': 0");
    level_node(level, "'name': 'second', 'mesh': 0, 'translation': [4, 0, 0]");
    level_floor(level, (vec3){4.6f, 1, 0.6f}, 1.2f, 1.2f);
    level_place_unbaked(level);
    level_sun(level, 10 * PI, DOWN);
    return level;
}

static float texel_at(const struct picture *page, double u, double v)
{
    return page
        ->pixels[3 * ((size_t)(v * page->size) * (size_t)page->size + (size_t)(u * page->size))];
}

/* Reads the second floor's triangles near their corners, as the engine's shader would. */
START_TEST(an_engine_finds_the_shadow_by_its_own_convention)
{
    bool unity = _i;
    struct baked *baked =
        bake(two_floors(), SMALL ", 'target': '%s', 'exposure': 0.5", unity ? "unity" : "bevy");
    const struct picture *page =
        baked_picture(baked, unity ? "lightmap_0_unity.exr" : "lightmap_0.exr");
    double r[4];
    ck_assert(field_numbers(baked_node(baked, "second"), unity ? "scale_offset" : "uv_rect", r, 4));
    const struct geometry *geometry = &baked->geometry;
    const struct instance *second = &geometry->instances[1];
    for (uint32_t i = second->first_vertex; i < second->first_vertex + second->vertex_count; i++) {
        vec2 uv = v2_lerp(geometry->uv2[i], (vec2){0.5f, 0.75f}, 0.5f);
        /* Unity's importers turn v over, and its textures start at the bottom row. */
        float got = unity
                        ? texel_at(page, uv.x * r[0] + r[2], 1 - ((1 - uv.y) * r[1] + r[3]))
                        : texel_at(page, r[0] + uv.x * (r[2] - r[0]), r[1] + uv.y * (r[3] - r[1]));
        bool shaded = geometry->positions[i].x > 4 && geometry->positions[i].z > 0;
        assert_near(got, shaded ? 0 : unity ? 5 : 10);
    }
    baked_free(baked);
}
END_TEST

static json_t *glb_json(struct bytes glb)
{
    uint32_t length;
    memcpy(&length, glb.data + 12, sizeof length);
    return json_loadb((const char *)glb.data + 20, length, 0, NULL);
}

START_TEST(a_second_bake_adds_no_markers)
{
    struct baked *first = bake(two_floors(), SMALL ", 'target': 'godot'");
    struct task_input again = {"upload", "scene/level.glb", run_artifact(&first->run, "scene.glb")};
    struct baked *second = bake_files(&again, 1, quoted_json("{" SMALL ", 'target': 'godot'}"));
    json_t *root = glb_json(run_artifact(&second->run, "scene.glb"));
    const json_t *nodes = json_object_get(root, "nodes");
    ck_assert_int_eq(json_array_size(nodes), 2 * 4);
    const json_t *marker = json_array_get(json_object_get(json_array_get(nodes, 1), "children"), 0);
    ck_assert_str_eq(field_text(json_array_get(nodes, field_as_size(marker)), "name"),
                     "bakefarm_1");
    json_decref(root);
    baked_free(first);
    baked_free(second);
}
END_TEST

START_TEST(the_preview_is_valid)
{
    struct level *level = two_floors();
    level_texture(level, (const uint8_t[]){255, 0, 0, 255, 0, 255, 0, 0}, 2);
    level_material_json(level,
                        quoted_json("{'alphaMode': 'MASK', 'doubleSided': true, "
                                    "'pbrMetallicRoughness': {'baseColorTexture': {'index': 0}}}"));
    level_floor(level, (vec3){0, 2, 4}, 1, 1);
    level_place(level);
    level_floor(level, (vec3){0, 2, 8}, 1, 1);
    level_place_unbaked(level);
    struct baked *baked = bake(level, SMALL ", 'preview': true");
    struct batch batch = batch_start();
    struct bytes glb = run_artifact(&baked->run, "preview.glb");
    batch_add(&batch, (struct buffer){(uint8_t *)glb.data, glb.size}, NULL);
    batch_finish(&batch);
    baked_free(baked);
}
END_TEST

/* A dim room in strong sun, with or without ground around it. */
START_TEST(exposure_is_for_the_room_unless_there_is_an_outdoors)
{
    struct level *level = _i ? level_new_floor(12) : level_new();
    level_sphere(level, (vec3){0, 2.5f, 0}, -2, 24, 12);
    level_box(level, (vec3){0, 2.5f, 0}, v3_splat(4.2f), 0, false);
    level_place(level);
    level_lamp(level, 4 * PI, (vec3){0, 2.5f, 0});
    level_sun(level, 100 * PI, DOWN);
    struct baked *baked = bake(level, "'outputs': 'probes', 'probes.density': 1");
    assert_within(field_number(baked->manifest, "exposure"), _i ? 0.008 : 0.8, 0.05);
    baked_free(baked);
}
END_TEST

void add_tests(TCase *tests)
{
    validator_require();
    tcase_add_test(tests, rgb9e5_is_within_half_a_step);
    tcase_add_loop_test(tests, an_engine_finds_the_shadow_by_its_own_convention, 0, 2);
    tcase_add_test(tests, a_second_bake_adds_no_markers);
    tcase_add_test(tests, the_preview_is_valid);
    tcase_add_loop_test(tests, exposure_is_for_the_room_unless_there_is_an_outdoors, 0, 2);
}
