/* Uploaded lightmaps, and merging. */
#include "tests/bake/baked.h"
#include "worker/formats/image_write.h"

#include <string.h>

enum {
    SIZE = 32
};

/* Grey: `left` in the left half, and `right` in the other. */
static struct buffer exr_of(float left, float right, size_t width, size_t height)
{
    half *plane = mem_alloc(width * height, sizeof *plane);
    float scale = maxf(left, right);
    for (size_t i = 0; i < width * height; i++)
        plane[i] = half_from_float((i % width < width / 2 ? left : right) / scale);
    struct buffer file = image_write_exr((half *[]){plane, plane, plane}, scale, width, height);
    free(plane);
    return file;
}

static struct buffer even_exr(float value)
{
    return exr_of(value, value, SIZE, SIZE);
}

/* Takes all its arguments. `second` may be empty. */
static struct baked *upload(struct level *level, struct buffer first, struct buffer second,
                            json_t *settings)
{
    struct buffer scene = level_finish(level);
    struct task_input uploads[] = {{"upload", "scene/level.gltf", buffer_bytes(scene)},
                                   {"upload", "lightmap/z.img", buffer_bytes(first)},
                                   {"upload", "lightmap/a.img", buffer_bytes(second)}};
    struct baked *baked = bake_files(uploads, second.data ? 3 : 2, settings);
    free(scene.data);
    free(first.data);
    free(second.data);
    return baked;
}

static struct baked *succeeded(struct baked *baked)
{
    ck_assert_msg(baked->run.ok, "%s", baked->run.error.message);
    return baked;
}

#define NO_FILE ((struct buffer){0})

/* An open mesh: a 2 m room whose six faces all lie on the left quarter of the page. */
static struct level *room(void)
{
    static const vec3 axes[3] = {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}};
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    for (int i = 0; i < 3; i++) {
        vec3 u = axes[i], v = axes[(i + 1) % 3];
        for (int far = 0; far < 2; far++) {
            level_quad(level, v3_madd(v3_splat(-1), axes[(i + 2) % 3], (float)far), far ? v : u,
                       far ? u : v);
            level_uv2(level, (vec2){0, 0}, (vec2){0.25f, 0}, (vec2){0, 1});
        }
    }
    return level;
}

static struct level *room_with(const char *extras)
{
    struct level *level = room();
    level_mesh(level);
    level_node(level, "'name': 'Room', 'mesh': 0, 'extras': {%s}", extras);
    return level;
}

typedef ARRAY(uint8_t) byte_list;

static byte_list indirect_bytes(const struct baked *baked)
{
    struct bytes file = run_artifact(&baked->run, "scene.probe");
    uint16_t counts[3], lights;
    memcpy(counts, file.data + 6, sizeof counts);
    memcpy(&lights, file.data + 36, sizeof lights);
    size_t total = (size_t)counts[0] * counts[1] * counts[2];
    const uint8_t *first = file.data + 38 + 49 * (size_t)lights, *second = first;
    for (size_t i = 0; i < total; i++)
        second += 1 + *second;
    byte_list bytes = {0};
    for (size_t i = 0; i < total; i++, second += 3 + *first, first += 1 + *first)
        for (int channel = 0; channel < 3; channel++)
            ARRAY_PUSH(bytes, second[channel]);
    return bytes;
}

/* Frees the bake. */
static void assert_probes_hold(struct baked *baked, double exposed)
{
    byte_list bytes = indirect_bytes(succeeded(baked));
    ck_assert_uint_gt(bytes.count, 0);
    for (size_t i = 0; i < bytes.count; i++)
        assert_below(fabs(bytes.items[i] - 127 * pow(exposed, 1 / 2.2)), 1);
    free(bytes.items);
    baked_free(baked);
}

static json_t *probes_with(const char *keys)
{
    return quoted_json("{'outputs': 'probes', 'probes.density': 4, %s}", keys);
}

START_TEST(probes_hold_albedo_times_the_texel)
{
    float value = (float[]){0.8f, 1e6f, 1e-7f}[_i];
    char keys[64];
    snprintf(keys, sizeof keys, "'exposure': %g, 'bounces': %d", 1 / value, _i);
    struct baked *baked =
        upload(room_with(""), exr_of(value, 9 * value, 64, 16), NO_FILE, probes_with(keys));
    ck_assert_uint_eq(json_array_size(json_object_get(succeeded(baked)->manifest, "warnings")), 0);
    assert_probes_hold(baked, 0.5);
}
END_TEST

START_TEST(a_region_picks_the_page_and_the_place)
{
    struct level *level =
        room_with("'lightmap_region': {'page': 1, 'scale': [0.5, 1], 'bias': [0.75, 0]}");
    assert_probes_hold(
        upload(level, even_exr(3), exr_of(2, 0.6f, SIZE, SIZE), probes_with("'exposure': 1")), 0.3);
}
END_TEST

START_TEST(bytes_are_gamma_encoded_and_exposed)
{
    uint8_t pixels[SIZE * SIZE];
    memset(pixels, 20, sizeof pixels);
    struct baked *baked = succeeded(upload(room_with(""), image_write_png(pixels, 1, SIZE, SIZE),
                                           NO_FILE, quoted_json(_i ? "{'exposure': 4}" : "{}")));
    assert_within(baked_picture(baked, "lightmap_0.exr")->pixels[0],
                  pow(20 / 255.0, 2.2) / (_i ? 4 : 1), 0.001);
    baked_free(baked);
}
END_TEST

START_TEST(automatic_exposure_comes_from_the_upload)
{
    struct level *level = room_with("");
    level_floor(level, (vec3){0, -1.5f, 0}, 4, 4);
    level_place(level);
    struct baked *baked = succeeded(
        upload(level, even_exr(40), NO_FILE,
               quoted_json("{'outputs': 'probes,lightgrid', 'probes.density': 8, 'lightgrid': "
                           "{'width': 3, 'height': 3, 'ground_level': -1}}")));
    assert_near(json_number_value(json_object_get(baked->manifest, "exposure")), 0.8 / 40);
    ck_assert(baked_warns(baked, "TEXCOORD_1 is missing from \"node1\""));
    ck_assert(!baked_warns(baked, "white sky"));
    /* The last probe is outside the room, where there is no light at all. */
    byte_list bytes = indirect_bytes(baked);
    ck_assert_ptr_nonnull(memchr(bytes.items, 255, bytes.count));
    ck_assert_int_eq(bytes.items[bytes.count - 1], 0);
    assert_near(json_number_value(json_object_get(json_object_get(baked->manifest, "probes"),
                                                  "indirect_exposure")),
                pow(255 / 127.0, 2.2) / 20);
    struct bytes grid = run_artifact(&baked->run, "lightgrid.dat");
    const uint8_t *middle = grid.data + grid.size - (size_t)5 * 24;
    for (size_t side = 0; side < 6; side++)
        assert_near(middle[4 * side], 255 * pow(0.4, 1 / 2.2));
    free(bytes.items);
    baked_free(baked);
}
END_TEST

START_TEST(a_mesh_off_the_lightmap_passes_its_light_on)
{
    /* A white ball in even light is invisible. */
    struct level *level = room_with("");
    level_material(level, 1, "");
    level_sphere(level, ORIGIN, 0.3f, 12, 6);
    level_place_unbaked(level);
    assert_probes_hold(
        upload(level, even_exr(2), NO_FILE, probes_with("'exposure': 1, 'probes.samples': 256")),
        1);
}
END_TEST

/* A crate is sunk into the floor, whose texels are as bright under it as around it. */
START_TEST(a_buried_probe_takes_its_neighbours_light)
{
    struct level *level = room_with("");
    level_material(level, 0, "");
    level_box(level, (vec3){0, -0.8f, 0}, (vec3){0.4f, 0.5f, 0.4f}, 0, false);
    level_place_unbaked(level);
    struct baked *baked =
        succeeded(upload(level, even_exr(2), NO_FILE, probes_with("'exposure': 1")));
    byte_list bytes = indirect_bytes(baked);
    for (size_t i = 0; i < bytes.count; i++)
        assert_below(127 * pow(0.6, 1 / 2.2), bytes.items[i]);
    free(bytes.items);
    baked_free(baked);
}
END_TEST

START_TEST(faults_are_named)
{
    static const struct {
        const char *extras, *keys;
        size_t height, second_size;
        const char *message;
    } cases[] = {
        {"'lightmap_region': {'page': 1}", "", SIZE, 0, "needs 2 lightmap pages, as \"Room\""},
        {"", "", SIZE, SIZE, "2 lightmap pages were uploaded, but the scene uses 1"},
        {"'lightmap_region': {'page': 1}", "", SIZE, 16, "a.img is 16 x 16 texels"},
        {"", "", 16, 0, "z.img is 32 x 16 texels"},
        {"'lightmap_region': {'scale': 2}", "", SIZE, 0, "in the extras of \"Room\""},
        {"'lightmap': false", "", SIZE, 0, "no mesh takes"},
        {"", "'lightmap.split': true", SIZE, 0, "lightmap.split"},
        {NULL, "", SIZE, 0, "TEXCOORD_1, which is missing from \"node0\""},
    };
    size_t second = cases[_i].second_size;
    struct baked *baked = upload(
        cases[_i].extras ? room_with(cases[_i].extras) : level_new_floor(1),
        exr_of(1, 1, SIZE, cases[_i].height), second ? exr_of(1, 1, second, second) : NO_FILE,
        quoted_json("{%s}", cases[_i].keys));
    ck_assert(!baked->run.ok);
    ck_assert_msg(strstr(baked->run.error.message, cases[_i].message), "%s",
                  baked->run.error.message);
    baked_free(baked);
}
END_TEST

/* Two rooms, one of them dark, and copies of a crate. */
static struct level *warehouse(void)
{
    struct level *level = level_new();
    level_material(level, 0.5f, "");
    level_box(level, UP, (vec3){8, 2, 4}, 0, true);
    level_box(level, (vec3){2, 1, 0}, (vec3){0.3f, 2, 4}, 0, false);
    level_place(level);
    level_box(level, ORIGIN, v3_splat(0.7f), 0.3f, false);
    level_mesh(level);
    for (int i = 0; i < 4; i++)
        level_node(level, "'name': 'crate%d', 'mesh': 1, 'translation': [%g, 0.3, %g]", i,
                   1.3 * i - 3, i % 2 - 0.6);
    level_lamp(level, 10, (vec3){-2, 1.5f, 0.1f});
    return level;
}

#define ROUND_TRIP "'outputs': 'merged,probes', 'probes.density': 16, 'exposure': 0.5"

static struct baked *upload_again(const struct baked *first, size_t pages)
{
    struct task_input uploads[8] = {
        {"upload", "scene/scene.glb", run_artifact(&first->run, "scene.glb")}};
    char names[8][48];
    for (size_t i = 0; i < pages; i++) {
        snprintf(names[i], sizeof names[i], "lightmap/lightmap_%zu.exr", i);
        uploads[1 + i] = (struct task_input){"upload", names[i],
                                             run_artifact(&first->run, strchr(names[i], '/') + 1)};
    }
    return succeeded(bake_files(uploads, 1 + pages, quoted_json("{" ROUND_TRIP "}")));
}

static void assert_same_pages(struct baked *first, struct baked *second, const char *image,
                              size_t pages, double mean_difference)
{
    for (size_t page = 0; page < pages; page++) {
        char name[48];
        snprintf(name, sizeof name, image, page);
        const struct picture *a = baked_picture(first, name), *b = baked_picture(second, name);
        ck_assert_int_eq(a->size, b->size);
        double sum = 0;
        for (int i = 0; i < 3 * a->size * a->size; i++)
            sum += fabsf(a->pixels[i] - b->pixels[i]);
        assert_below(sum / (3 * a->size * a->size), mean_difference);
    }
}

START_TEST(our_own_bake_makes_the_round_trip)
{
    struct baked *first =
        bake(warehouse(), ROUND_TRIP ", 'lightmap': {'size': 80, 'texels_per_meter': 8}, "
                                     "'rules.nodes': [{'match': 'crate2', 'lightmap': false}]");
    size_t pages =
        json_array_size(json_object_get(json_object_get(first->manifest, "lightmap"), "pages"));
    ck_assert(pages >= 2 && pages < 8);
    struct baked *second = upload_again(first, pages);
    ck_assert_uint_eq(second->run.artifacts.count, first->run.artifacts.count);
    ck_assert_uint_eq(json_array_size(json_object_get(second->manifest, "warnings")), 0);
    ck_assert_ptr_null(baked_node(second, "crate2"));
    ck_assert(json_equal(baked_node(first, "crate3"), baked_node(second, "crate3")));
    assert_same_pages(first, second, "lightmap_%zu.exr", pages, 0);
    assert_same_pages(first, second, "merged_%zu.png", pages, 2);

    byte_list baked = indirect_bytes(first), read = indirect_bytes(second);
    ck_assert_uint_eq(baked.count, read.count);
    double sum = 0, lit = 0;
    for (size_t i = 0; i < baked.count; i++) {
        sum += abs(baked.items[i] - read.items[i]);
        lit += baked.items[i] > 0;
        if (i / 3 % 16 >= 12)
            ck_assert_int_eq(read.items[i], 0);
    }
    assert_below(baked.count / 2.0, lit);
    assert_below(sum / lit, 2);
    free(baked.items);
    free(read.items);
    baked_free(first);
    baked_free(second);
}
END_TEST

/* Two floors, each a whole page. A roof at height h over the first leaves (h / distance)^2 open. */
static struct level *two_floors(void)
{
    struct level *level = level_new();
    level_floor(level, (vec3){0, 0.5f, 0}, 8, 8);
    level_place_unbaked(level);
    level_floor(level, ORIGIN, 1, 1);
    level_uv2(level, (vec2){0, 0}, (vec2){1, 0}, (vec2){0, 1});
    level_mesh(level);
    level_node(level, "'name': 'roofed', 'mesh': 1");
    level_node(level, "'name': 'open', 'mesh': 1, 'translation': [20, 0, 0], "
                      "'extras': {'lightmap_region': {'page': 1}}");
    return level;
}

static double mean_byte(struct baked *baked, const char *name)
{
    const struct picture *picture = baked_picture(baked, name);
    double sum = 0;
    for (int i = 0; i < 3 * picture->size * picture->size; i++)
        sum += picture->pixels[i];
    return sum / (3 * picture->size * picture->size);
}

START_TEST(a_merge_follows_its_ratio_gamma_and_gain)
{
    /* The light is 1 and 10, and the openness 0.25 and 1. */
    static const struct {
        const char *keys;
        double gamma, roofed, open;
    } cases[] = {
        {"'merge': {}", 2.2, 0.4 * 0.25, 1},
        {"'merge': {'multiplier': 0.8, 'gamma': 1}", 1, 0.08 * 0.25, 0.8},
        {"'merge': {'ratio': 0}", 2.2, 0.25, 1},
        {"'merge': {'ratio': 0.25, 'multiplier': 0.5}", 2.2, (0.25 + 0.05 * 0.25) / 2, 0.75},
        {"'merge': {'ratio': 0.75}", 2.2, (0.4 + 0.4 * 0.25) / 2, 1},
        {"'merge': {'ratio': 1, 'normalize': false}, 'exposure': 0.05", 2.2, 0.05, 0.5},
    };
    struct baked *baked =
        succeeded(upload(two_floors(), even_exr(1), even_exr(10),
                         quoted_json("{'outputs': 'merged', %s}", cases[_i].keys)));
    assert_near(mean_byte(baked, "merged_0.png"), 255 * pow(cases[_i].roofed, 1 / cases[_i].gamma));
    assert_near(mean_byte(baked, "merged_1.png"), 255 * pow(cases[_i].open, 1 / cases[_i].gamma));
    assert_near(mean_byte(baked, "ao_0.png"), 255 * 0.25);
    assert_within(baked_picture(baked, "lightmap_1.exr")->pixels[0], 10, 0);
    baked_free(baked);
}
END_TEST

START_TEST(a_baked_lightmap_merges_under_the_outputs_name)
{
    struct level *level = level_new_floor(2);
    level_sun(level, 7, DOWN);
    struct baked *baked = bake(level, "'outputs': 'merged', 'output_name': 'Level', "
                                      "'lightmap.size': 32, 'merge.multiplier': 0.5");
    assert_near(read_image(baked, "Level_merged.png", ORIGIN, UP).x, 255 * pow(0.5, 1 / 2.2));
    assert_near(read_image(baked, "Level.exr", ORIGIN, UP).x, 7 / PI);
    baked_free(baked);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, probes_hold_albedo_times_the_texel, 0, 3);
    tcase_add_test(tests, a_region_picks_the_page_and_the_place);
    tcase_add_loop_test(tests, bytes_are_gamma_encoded_and_exposed, 0, 2);
    tcase_add_test(tests, automatic_exposure_comes_from_the_upload);
    tcase_add_test(tests, a_mesh_off_the_lightmap_passes_its_light_on);
    tcase_add_test(tests, a_buried_probe_takes_its_neighbours_light);
    tcase_add_loop_test(tests, faults_are_named, 0, 8);
    tcase_add_test(tests, our_own_bake_makes_the_round_trip);
    tcase_add_loop_test(tests, a_merge_follows_its_ratio_gamma_and_gain, 0, 6);
    tcase_add_test(tests, a_baked_lightmap_merges_under_the_outputs_name);
}
