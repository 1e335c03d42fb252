/* Damaged scenes must be refused, or give blobs that keep the promises of scene.h and a GLB that
 * can be read again. Under the sanitizers this also finds reads out of bounds. */
#include "tests/scene/fixture.h"

/* Build with a larger -DROUNDS for a deeper search. */
#ifndef ROUNDS
#define ROUNDS 400
#endif

static size_t draw(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

struct place {
    json_t *parent;
    const char *key; /* or else */
    size_t index;
};
typedef ARRAY(struct place) places;

static void list_places(json_t *json, places *list)
{
    const char *key;
    json_t *member;
    json_object_foreach (json, key, member) {
        ARRAY_PUSH(*list, (struct place){json, key, 0});
        list_places(member, list);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        ARRAY_PUSH(*list, (struct place){json, NULL, i});
        list_places(json_array_get(json, i), list);
    }
}

/* Removes one value, or replaces it with an awkward one or a copy of another. */
static void mutate_json(json_t *root, unsigned *seed)
{
    static const char *const values[] = {
        "0",    "1",    "2",    "3",     "5",      "7",    "-1", "0.5", "255",      "4294967296",
        "5120", "5123", "5125", "1e300", "1e-300", "null", "[]", "{}",  "\"MAT4\"", "\"SCALAR\""};
    places list = {0};
    list_places(root, &list);
    if (!list.count)
        return;
    struct place place = list.items[draw(seed, list.count)],
                 other = list.items[draw(seed, list.count)];
    size_t kind = draw(seed, 6);
    json_t *value = NULL;
    if (kind == 1)
        value = json_deep_copy(other.key ? json_object_get(other.parent, other.key)
                                         : json_array_get(other.parent, other.index));
    else if (kind > 1)
        value = json_loads(values[draw(seed, COUNT_OF(values))], JSON_DECODE_ANY, NULL);
    if (value && place.key)
        json_object_set_new(place.parent, place.key, value);
    else if (value)
        json_array_set_new(place.parent, place.index, value);
    else if (place.key)
        json_object_del(place.parent, place.key);
    else
        json_array_remove(place.parent, place.index);
    free(list.items);
}

static struct buffer mutant_of(struct source source, unsigned *seed)
{
    json_t *root = json_loads(source.text, 0, NULL);
    size_t changes = draw(seed, 4);
    for (size_t i = 0; i < changes; i++)
        mutate_json(root, seed);
    source.text = json_dumps(root, JSON_COMPACT);
    struct buffer glb = source_as_glb(source);
    for (size_t i = 0; !changes && i < 3; i++) {
        size_t at = draw(seed, 20) ? glb.size - 1 - draw(seed, source.binary.size) : draw(seed, 20);
        glb.data[at] = draw(seed, 256);
    }
    free(source.text);
    json_decref(root);
    return glb;
}

static bool is_finite(vec3 v)
{
    return isfinite(v.x + v.y + v.z);
}

static bool is_sound(const struct scene *scene)
{
    const struct geometry *geometry = &scene->geometry;
    const struct materials *materials = &scene->materials;
    bool ok = true;
    for (size_t i = 0; i < geometry->vertex_count; i++)
        ok &= is_finite(geometry->positions[i]) && is_finite(geometry->normals[i]);
    for (size_t i = 0; i < 3 * geometry->triangle_count; i++)
        ok &= geometry->triangles[i / 3].corners[i % 3] < geometry->vertex_count &&
              materials->of_triangle[i / 3] < materials->count;
    for (size_t i = 0; i < materials->count; i++) {
        const struct material *material = &materials->items[i];
        ok &= v3_largest(material->albedo) <= 1 && is_finite(material->emission) &&
              (material->albedo_texture == NO_TEXTURE ||
               material->albedo_texture < materials->texture_count);
    }
    for (size_t i = 0; i < scene->lights.count; i++) {
        const struct light *light = &scene->lights.items[i];
        ok &= is_finite(light->position) && is_finite(light->intensity) &&
              fabsf(v3_length(light->direction) - 1) < 1e-4f && light->range > 0;
    }
    return ok;
}

/* Says whether the file was accepted. */
static bool try_mutant(struct buffer glb, struct buffer png, int round)
{
    struct scene scene = scene_try_uploads(
        round % 2 ? "{'lightmap.size':32}"
                  : "{'lightmap.size':32,'lightmap.unwrap':'always','scene.up':'z'}",
        FILES(buffer_file("a.glb", glb), buffer_file("wall.png", png)), 1);
    bool accepted = scene.ok;
    ck_assert_msg(!accepted || is_sound(&scene), "round %d gave unsound blobs", round);
    if (accepted && scene_bake(&scene)) {
        struct scene again = scene_try_uploads("{}", FILES(buffer_file("b.glb", scene.glb)), 1);
        ck_assert_msg(again.ok, "round %d: %s", round, again.job.error.message);
        ck_assert_uint_eq(again.geometry.triangle_count, scene.geometry.triangle_count);
        scene_close(&again);
    } else {
        ck_assert_msg(!error_is_retryable(scene.job.error.code), "round %d: %s", round,
                      scene.job.error.message);
    }
    scene_close(&scene);
    return accepted;
}

START_TEST(mutants_are_refused_or_read_soundly)
{
    char *members = _i == 0   ? draco_scene()
                    : _i == 1 ? meshopt_scene()
                              : mem_format("%s", rich_scene);
    struct source source = source_make(members);
    struct buffer png = make_wall_png();
    unsigned seed = _i;
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct buffer glb = mutant_of(source, &seed);
        accepted += try_mutant(glb, png, round);
        free(glb.data);
    }
    ck_assert(accepted > ROUNDS / 20 && accepted < ROUNDS - ROUNDS / 20);
    free(png.data);
    source_free(source);
    free(members);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, mutants_are_refused_or_read_soundly, 0, 3);
}
