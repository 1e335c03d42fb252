#include "tests/bake/level.h"

#include "common/memory.h"
#include "worker/formats/image_write.h"

#include <check.h>
#include <nettle/base64.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct vertex {
    vec3 position, normal;
    vec2 uv, uv2;
};

struct level {
    json_t *root, *lights;
    ARRAY(struct vertex) vertices;
    size_t open; /* the open mesh's first vertex */
    bool has_uv2;
};

static json_t *parse(const char *format, va_list arguments, bool braces)
{
    char *body;
    ck_assert_int_ge(vasprintf(&body, format, arguments), 0);
    char *text = mem_format(braces ? "{%s}" : "%s", body);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *json = json_loads(text, 0, NULL);
    ck_assert_msg(json, "not JSON: %.200s", text);
    free(body);
    free(text);
    return json;
}

json_t *quoted_json(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *json = parse(format, arguments, false);
    va_end(arguments);
    return json;
}

static int count_of(const struct level *level, const char *list)
{
    return (int)json_array_size(json_object_get(level->root, list));
}

static int add(struct level *level, const char *list, json_t *item)
{
    if (!json_object_get(level->root, list))
        json_object_set_new(level->root, list, json_array());
    json_array_append_new(json_object_get(level->root, list), item);
    return count_of(level, list) - 1;
}

static json_t *data_uri(const void *data, size_t size)
{
    char *coded = mem_alloc(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
    base64_encode_raw(coded, size, data);
    json_t *uri = json_sprintf("data:application/octet-stream;base64,%s", coded);
    free(coded);
    return uri;
}

struct level *level_new(void)
{
    struct level *level = mem_alloc(1, sizeof *level);
    level->root = quoted_json("{'asset': {'version': '2.0'}}");
    level->lights = json_array();
    level_material(level, 0, "");
    return level;
}

static json_t *roots_of(const struct level *level)
{
    const json_t *nodes = json_object_get(level->root, "nodes");
    bool *is_child = mem_alloc(json_array_size(nodes), sizeof *is_child);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *children = json_object_get(json_array_get(nodes, i), "children");
        for (size_t k = 0; k < json_array_size(children); k++)
            is_child[json_integer_value(json_array_get(children, k))] = true;
    }
    json_t *roots = json_array();
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (!is_child[i])
            json_array_append_new(roots, json_integer((json_int_t)i));
    free(is_child);
    return roots;
}

struct buffer level_finish(struct level *level)
{
    size_t size = level->vertices.count * sizeof(struct vertex);
    if (size) {
        add(level, "buffers",
            json_pack("{si so}", "byteLength", (int)size, "uri",
                      data_uri(level->vertices.items, size)));
        add(level, "bufferViews",
            quoted_json("{'buffer': 0, 'byteLength': %zu, 'byteStride': %zu}", size,
                        sizeof(struct vertex)));
    }
    add(level, "scenes", json_pack("{so}", "nodes", roots_of(level)));
    json_object_set_new(level->root, "extensions",
                        json_pack("{s{so}}", "KHR_lights_punctual", "lights", level->lights));
    char *text = json_dumps(level->root, 0);
    json_decref(level->root);
    free(level->vertices.items);
    free(level);
    return (struct buffer){(uint8_t *)text, strlen(text)};
}

void level_material_json(struct level *level, json_t *material)
{
    add(level, "materials", material);
}

void level_material(struct level *level, float albedo, const char *more)
{
    level_material_json(
        level, quoted_json("{'pbrMetallicRoughness': {'baseColorFactor': [%g, %g, %g, 1]}%s%s}",
                           albedo, albedo, albedo, *more ? ", " : "", more));
}

void level_texture(struct level *level, const uint8_t *pixels, int width)
{
    struct buffer png = image_write_png(pixels, 4, (size_t)width, 1);
    int image = add(level, "images", json_pack("{so}", "uri", data_uri(png.data, png.size)));
    add(level, "textures", json_pack("{si}", "source", image));
    free(png.data);
}

void level_triangle(struct level *level, const vec3 corners[3], const vec3 *normals)
{
    vec3 face =
        v3_normalize(v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0])));
    for (int i = 0; i < 3; i++)
        ARRAY_PUSH(level->vertices,
                   (struct vertex){.position = corners[i], .normal = normals ? normals[i] : face});
}

static const vec2 quad_corners[6] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};

void level_quad(struct level *level, vec3 corner, vec3 u, vec3 v)
{
    for (int i = 0; i < 6; i++)
        ARRAY_PUSH(level->vertices,
                   (struct vertex){.position = v3_madd(v3_madd(corner, u, quad_corners[i].x), v,
                                                       quad_corners[i].y),
                                   .normal = v3_normalize(v3_cross(u, v)),
                                   .uv = quad_corners[i]});
}

void level_uv2(struct level *level, vec2 corner, vec2 u, vec2 v)
{
    for (int i = 0; i < 6; i++)
        level->vertices.items[level->vertices.count - 6 + (size_t)i].uv2 =
            v2_add(corner, v2_add(v2_scale(u, quad_corners[i].x), v2_scale(v, quad_corners[i].y)));
    level->has_uv2 = true;
}

void level_floor(struct level *level, vec3 center, float width, float depth)
{
    level_quad(level, v3_sub(center, (vec3){width / 2, 0, depth / 2}), (vec3){0, 0, depth},
               (vec3){width, 0, 0});
}

void level_box(struct level *level, vec3 center, vec3 size, float turn, bool inward)
{
    vec3 axes[3] = {{cosf(turn) * size.x, 0, -sinf(turn) * size.x},
                    {0, size.y, 0},
                    {sinf(turn) * size.z, 0, cosf(turn) * size.z}};
    /* Each corner is computed once, so that the box has no cracks. */
    vec3 corners[8];
    for (int i = 0; i < 8; i++) {
        corners[i] = center;
        for (int axis = 0; axis < 3; axis++)
            corners[i] = v3_madd(corners[i], axes[axis], i >> axis & 1 ? 0.5f : -0.5f);
    }
    for (int side = 0; side < 6; side++) {
        int axis = side / 2, base = side % 2 << axis;
        bool along = (side % 2 == 1) != inward;
        int u = 1 << (axis + (along ? 1 : 2)) % 3, v = 1 << (axis + (along ? 2 : 1)) % 3;
        level_triangle(level, (vec3[]){corners[base], corners[base + u], corners[base + u + v]},
                       NULL);
        level_triangle(level, (vec3[]){corners[base], corners[base + u + v], corners[base + v]},
                       NULL);
    }
}

void level_sphere(struct level *level, vec3 center, float radius, int segments, int rings)
{
    for (int i = 0; i < segments * rings * 2; i++) {
        vec3 normals[3], corners[3];
        for (int k = 0; k < 3; k++) {
            int segment = (i / 2 + (int)quad_corners[i % 2 * 3 + k].x) % segments;
            int ring = i / 2 / segments + (int)quad_corners[i % 2 * 3 + k].y;
            float around = 2 * PI * (float)segment / (float)segments,
                  down = PI * (float)ring / (float)rings;
            float out = ring % rings ? sinf(down) : 0;
            normals[k] = (vec3){out * cosf(around), cosf(down), out * sinf(around)};
            corners[k] = v3_madd(center, normals[k], radius);
        }
        level_triangle(level, corners, normals);
    }
}

static int add_accessor(struct level *level, size_t offset, int components)
{
    return add(
        level, "accessors",
        quoted_json("{'bufferView': 0, 'byteOffset': %zu, 'componentType': 5126, 'count': %zu, "
                    "'type': 'VEC%d'}",
                    level->open * sizeof(struct vertex) + offset,
                    level->vertices.count - level->open, components));
}

void level_mesh(struct level *level)
{
    json_t *attributes = json_object();
    static const struct {
        const char *name;
        size_t offset;
        int components;
    } kinds[] = {{"POSITION", offsetof(struct vertex, position), 3},
                 {"NORMAL", offsetof(struct vertex, normal), 3},
                 {"TEXCOORD_0", offsetof(struct vertex, uv), 2},
                 {"TEXCOORD_1", offsetof(struct vertex, uv2), 2}};
    for (size_t i = 0; i < COUNT_OF(kinds) - !level->has_uv2; i++)
        json_object_set_new(
            attributes, kinds[i].name,
            json_integer(add_accessor(level, kinds[i].offset, kinds[i].components)));
    add(level, "meshes",
        json_pack("{s[{so si}]}", "primitives", "attributes", attributes, "material",
                  count_of(level, "materials") - 1));
    level->open = level->vertices.count;
    level->has_uv2 = false;
}

int level_node(struct level *level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *node = parse(format, arguments, true);
    va_end(arguments);
    if (!json_object_get(node, "name"))
        json_object_set_new(node, "name", json_sprintf("node%d", count_of(level, "nodes")));
    return add(level, "nodes", node);
}

void level_place(struct level *level)
{
    level_mesh(level);
    level_node(level, "'mesh': %d", count_of(level, "meshes") - 1);
}

void level_light(struct level *level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(level->lights, parse(format, arguments, true));
    va_end(arguments);
}

void level_aim(struct level *level, vec3 position, vec3 direction)
{
    vec3 z = v3_scale(v3_normalize(direction), -1), x, y;
    v3_basis(z, &x, &y);
    level_node(
        level,
        "'matrix': [%.9g, %.9g, %.9g, 0, %.9g, %.9g, %.9g, 0, %.9g, %.9g, %.9g, 0, %.9g, %.9g, "
        "%.9g, 1], 'extensions': {'KHR_lights_punctual': {'light': %zu}}",
        x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z, position.x, position.y, position.z,
        json_array_size(level->lights) - 1);
}

void level_sun(struct level *level, float lux, vec3 direction)
{
    level_light(level, "'type': 'directional', 'intensity': %.9g", lux);
    level_aim(level, ORIGIN, direction);
}

void level_lamp(struct level *level, float candela, vec3 position)
{
    level_light(level, "'type': 'point', 'intensity': %.9g", candela);
    level_aim(level, position, DOWN);
}

struct level *level_new_floor(float size)
{
    struct level *level = level_new();
    level_floor(level, ORIGIN, size, size);
    level_place(level);
    return level;
}

void level_place_unbaked(struct level *level)
{
    level_mesh(level);
    level_node(level, "'mesh': %d, 'extras': {'lightmap': false}", count_of(level, "meshes") - 1);
}
