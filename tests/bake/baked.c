#include "tests/bake/baked.h"

#include "worker/formats/image_read.h"
#include "worker/light/site.h"

#include <stdarg.h>
#include <string.h>

static void import_scene(struct baked *baked, const char *name)
{
    struct error error;
    struct settings settings;
    struct report report = {0};
    json_t *resolved = settings_resolve(NULL, &error);
    ck_assert(settings_load(resolved, &settings, &error));
    struct file file = {"scene", name, run_artifact(&baked->run, name)};
    struct files *files = files_new(&file, 1, &settings, &error);
    struct pool *pool = pool_new(1);
    ck_assert_msg(
        files && scene_import(files, &settings, pool, &baked->imported, &report, &error) &&
            geometry_view(buffer_bytes(baked->imported.geometry), &baked->geometry, &error),
        "%s", error.message);
    pool_free(pool);
    files_free(files);
    report_clear(&report);
    json_decref(resolved);
}

struct baked *bake_with(struct level *level, const char *name, struct bytes file, json_t *settings)
{
    struct buffer scene = level_finish(level);
    struct task_input uploads[] = {{"upload", "scene/level.gltf", buffer_bytes(scene)},
                                   {"upload", name, file}};
    struct baked *baked = bake_files(uploads, name ? 2 : 1, settings);
    free(scene.data);
    return baked;
}

struct baked *bake_files(const struct task_input *uploads, size_t count, json_t *settings)
{
    struct baked *baked = mem_alloc(1, sizeof *baked);
    baked->run = run_job(
        settings, &(struct run_options){.threads = 2, .uploads = uploads, .upload_count = count});
    json_decref(settings);
    if (!baked->run.ok)
        return baked;
    struct bytes text = run_artifact(&baked->run, "manifest.json");
    baked->manifest = json_loadb((const char *)text.data, text.size, 0, NULL);
    const char *glb =
        json_string_value(json_object_get(json_object_get(baked->manifest, "lightmap"), "scene"));
    if (glb)
        import_scene(baked, glb);
    return baked;
}

struct baked *bake(struct level *level, const char *format, ...)
{
    char keys[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(keys, sizeof keys, format, arguments);
    va_end(arguments);
    struct baked *baked = bake_with(level, NULL, (struct bytes){0}, quoted_json("{%s}", keys));
    ck_assert_msg(baked->run.ok, "%s", baked->run.error.message);
    return baked;
}

void baked_free(struct baked *baked)
{
    for (size_t i = 0; i < baked->pictures.count; i++)
        free(baked->pictures.items[i].pixels);
    free(baked->pictures.items);
    imported_free(&baked->imported);
    json_decref(baked->manifest);
    run_clear(&baked->run);
    free(baked);
}

static float *png_bytes(struct bytes file, int *size, struct error *error)
{
    uint8_t *bytes = image_read_rgba8(file, "image", size, size, error);
    ck_assert_msg(bytes, "%s", error->message);
    float *pixels = mem_alloc((size_t)*size * (size_t)*size, 3 * sizeof *pixels);
    for (int i = 0; i < *size * *size; i++)
        for (int channel = 0; channel < 3; channel++)
            pixels[3 * i + channel] = bytes[4 * i + channel];
    free(bytes);
    return pixels;
}

const struct picture *baked_picture(struct baked *baked, const char *name)
{
    for (size_t i = 0; i < baked->pictures.count; i++)
        if (strcmp(baked->pictures.items[i].name, name) == 0)
            return &baked->pictures.items[i];
    struct error error;
    struct picture picture;
    struct bytes file = run_artifact(&baked->run, name);
    snprintf(picture.name, sizeof picture.name, "%s", name);
    picture.pixels = strstr(name, ".png")
                         ? png_bytes(file, &picture.size, &error)
                         : image_read_linear(file, name, &picture.size, &picture.size, &error);
    ck_assert_msg(picture.pixels, "%s", error.message);
    /* Room for all at once, so that the pictures handed out never move. */
    ARRAY_RESERVE(baked->pictures, 64);
    ARRAY_PUSH(baked->pictures, picture);
    return &baked->pictures.items[baked->pictures.count - 1];
}

bool baked_warns(const struct baked *baked, const char *text)
{
    const json_t *warnings = json_object_get(baked->manifest, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strstr(json_string_value(json_array_get(warnings, i)), text))
            return true;
    return false;
}

/* An instance is called "Node" or "Node (Mesh)". */
static bool is_called(const char *instance, const char *node)
{
    size_t length = strlen(node);
    return strncmp(instance, node, length) == 0 &&
           (!instance[length] || strncmp(instance + length, " (", 2) == 0);
}

const json_t *baked_node(const struct baked *baked, const char *name)
{
    const json_t *nodes = json_object_get(json_object_get(baked->manifest, "lightmap"), "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (is_called(name, json_string_value(json_object_get(json_array_get(nodes, i), "name"))))
            return json_array_get(nodes, i);
    return NULL;
}

static const char *node_of(const struct geometry *geometry, uint32_t triangle)
{
    return geometry->names + geometry->instances[geometry_instance_of(geometry, triangle)].name;
}

static vec3 bilinear(const struct picture *picture, vec2 uv)
{
    float x = uv.x * (float)picture->size - 0.5f, y = uv.y * (float)picture->size - 0.5f;
    vec2 part = {x - floorf(x), y - floorf(y)};
    vec3 sum = {0};
    for (int i = 0; i < 4; i++) {
        int column = clampi((int)floorf(x) + i % 2, 0, picture->size - 1);
        int row = clampi((int)floorf(y) + i / 2, 0, picture->size - 1);
        sum = v3_madd(sum, v3_from(&picture->pixels[3 * (row * picture->size + column)]),
                      (i % 2 ? part.x : 1 - part.x) * (i / 2 ? part.y : 1 - part.y));
    }
    return sum;
}

vec3 read_triangle(struct baked *baked, const char *image, uint32_t triangle, vec2 at)
{
    const struct geometry *geometry = &baked->geometry;
    int page;
    double scale[2], bias[2];
    if (json_unpack((json_t *)baked_node(baked, node_of(geometry, triangle)), "{si s[FF] s[FF]}",
                    "page", &page, "scale", &scale[0], &scale[1], "bias", &bias[0], &bias[1]) != 0)
        ck_abort_msg("the manifest has no region for %s", node_of(geometry, triangle));
    const uint32_t *corners = geometry->triangles[triangle].corners;
    vec2 uv = v2_add(v2_lerp(geometry->uv2[corners[0]], geometry->uv2[corners[1]], at.x),
                     v2_scale(v2_sub(geometry->uv2[corners[2]], geometry->uv2[corners[0]]), at.y));
    char name[64];
    snprintf(name, sizeof name, image, page);
    return bilinear(baked_picture(baked, name),
                    (vec2){(float)(uv.x * scale[0] + bias[0]), (float)(uv.y * scale[1] + bias[1])});
}

vec3 read_image(struct baked *baked, const char *image, vec3 point, vec3 normal)
{
    const struct geometry *geometry = &baked->geometry;
    point = v3_sub(point, geometry_in_world(geometry, ORIGIN));
    float least = INFINITY;
    uint32_t found = 0;
    vec2 found_at = {0};
    for (uint32_t i = 0; i < geometry->triangle_count; i++) {
        struct facet facet = facet_load(geometry, i);
        vec3 from = v3_sub(point, facet.corner);
        float twice_area = 2 * geometry_area(geometry, i), off = fabsf(v3_dot(from, facet.face));
        vec2 at = {v3_dot(v3_cross(from, facet.edge2), facet.face) / twice_area,
                   v3_dot(v3_cross(facet.edge1, from), facet.face) / twice_area};
        if (v3_dot(facet.face, normal) > 0.5f && at.x > -1e-4f && at.y > -1e-4f &&
            at.x + at.y < 1.0001f && off < least) {
            least = off;
            found = i;
            found_at = at;
        }
    }
    if (least == INFINITY)
        ck_abort_msg("no surface at %g, %g, %g", point.x, point.y, point.z);
    return read_triangle(baked, image, found, found_at);
}

float read_light(struct baked *baked, vec3 point, vec3 normal)
{
    return PI * v3_mean(read_image(baked, "lightmap_%d.exr", point, normal));
}

float read_floor(struct baked *baked, float x, float z)
{
    return read_light(baked, (vec3){x, 0, z}, UP);
}

float read_brightest(struct baked *baked, const char *node)
{
    enum {
        STEPS = 48
    };
    float brightest = -1;
    for (uint32_t triangle = 0; triangle < baked->geometry.triangle_count; triangle++) {
        if (strcmp(node_of(&baked->geometry, triangle), node) != 0)
            continue;
        for (int u = 0; u <= STEPS; u++) {
            for (int v = 0; u + v <= STEPS; v++) {
                vec2 at = {(float)u / STEPS, (float)v / STEPS};
                brightest = maxf(brightest,
                                 v3_largest(read_triangle(baked, "lightmap_%d.exr", triangle, at)));
            }
        }
    }
    ck_assert_msg(brightest >= 0, "no node is called %s", node);
    return PI * brightest;
}
