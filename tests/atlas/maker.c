#include "tests/atlas/maker.h"

#include <string.h>

static struct instance *last_instance(struct maker *maker)
{
    return &maker->instances.items[maker->instances.count - 1];
}

static struct instance *start(struct maker *maker, struct instance instance)
{
    instance.first_triangle = maker->triangles.count;
    instance.first_vertex = maker->positions.count;
    instance.triangle_count = instance.vertex_count = 0;
    ARRAY_PUSH(maker->instances, instance);
    return last_instance(maker);
}

struct instance *maker_mesh(struct maker *maker, const char *name)
{
    uint32_t offset = maker->names.count;
    for (size_t i = 0; i <= strlen(name); i++)
        ARRAY_PUSH(maker->names, name[i]);
    return start(maker, (struct instance){.mesh = maker->mesh_count++,
                                          .name = offset,
                                          .flags = INSTANCE_LIGHTMAPPED,
                                          .density = 1});
}

void maker_triangle(struct maker *maker, vec3 a, vec3 b, vec3 c)
{
    uint32_t first = maker->positions.count;
    for (int k = 0; k < 3; k++) {
        ARRAY_PUSH(maker->positions, k == 0 ? a : k == 1 ? b : c);
        ARRAY_PUSH(maker->normals, v3_splat(0));
        ARRAY_PUSH(maker->uvs, (vec2){0, 0});
    }
    ARRAY_PUSH(maker->triangles, (struct triangle){{first, first + 1, first + 2}});
    last_instance(maker)->triangle_count++;
    last_instance(maker)->vertex_count += 3;
}

/* Which corner of a quad each of its six vertices is: bit 0 along u, bit 1 along v. */
static const int QUAD[6] = {0, 1, 3, 0, 3, 2};

static void add_corners(struct maker *maker, const vec3 corners[4])
{
    for (int k = 0; k < 6; k += 3)
        maker_triangle(maker, corners[QUAD[k]], corners[QUAD[k + 1]], corners[QUAD[k + 2]]);
}

void maker_quad(struct maker *maker, vec3 corner, vec3 u, vec3 v)
{
    add_corners(maker, (vec3[]){corner, v3_add(corner, u), v3_add(corner, v),
                                v3_add(corner, v3_add(u, v))});
}

void maker_tile(struct maker *maker, float x, float side, vec2 uv_min, vec2 uv_max)
{
    maker_quad(maker, (vec3){x, 0, 0}, (vec3){0, 0, side}, (vec3){side, 0, 0});
    for (int k = 0; k < 6; k++)
        maker->uvs.items[maker->uvs.count - 6 + k] =
            (vec2){QUAD[k] & 2 ? uv_max.x : uv_min.x, QUAD[k] & 1 ? uv_max.y : uv_min.y};
    last_instance(maker)->flags |= INSTANCE_HAS_UV2;
}

void maker_box(struct maker *maker, vec3 corner, vec3 size)
{
    vec3 edges[3] = {{size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}};
    for (int axis = 0; axis < 3; axis++) {
        vec3 u = edges[(axis + 1) % 3], v = edges[(axis + 2) % 3];
        maker_quad(maker, corner, v, u);
        maker_quad(maker, v3_add(corner, edges[axis]), u, v);
    }
}

void maker_sheet(struct maker *maker, vec3 (*shape)(float u, float v), int columns, int rows,
                 float scale, vec3 offset)
{
    for (int cell = 0; cell < columns * rows; cell++) {
        vec3 corners[4], normals[4];
        for (int k = 0; k < 4; k++) {
            int column = cell % columns + k % 2, row = cell / columns + k / 2;
            float u = (float)column / columns, v = (float)row / rows;
            corners[k] = v3_madd(offset, shape(u, v), scale);
            v = clampf(v, 0.002f, 0.998f);
            normals[k] = v3_normalize(v3_cross(v3_sub(shape(u + 1e-3f, v), shape(u - 1e-3f, v)),
                                               v3_sub(shape(u, v + 1e-3f), shape(u, v - 1e-3f))));
        }
        add_corners(maker, corners);
        for (int k = 0; k < 6; k++)
            maker->normals.items[maker->normals.count - 6 + k] = normals[QUAD[k]];
    }
}

vec3 shape_plane(float u, float v)
{
    return (vec3){v, 0, u};
}

static vec3 around(float turns, float radius, float height)
{
    return (vec3){radius * cosf(2 * PI * turns), height, radius * sinf(2 * PI * turns)};
}

vec3 shape_sphere(float u, float v)
{
    return around(u, sinf(PI * v) / 2, cosf(PI * v) / 2);
}

vec3 shape_tube(float u, float v)
{
    return around(u, 0.5f, -v);
}

vec3 shape_torus(float u, float v)
{
    return around(u, 0.35f + 0.15f * cosf(2 * PI * v), -0.15f * sinf(2 * PI * v));
}

vec3 shape_helix(float u, float v)
{
    return around(3 * u, 0.25f + v / 4, u / 2);
}

vec3 shape_hills(float u, float v)
{
    return (vec3){v, 0.08f * sinf(17 * u) * cosf(11 * v + 3 * u), u};
}

struct instance *maker_copy(struct maker *maker, size_t instance, vec3 scale, vec3 offset)
{
    struct instance original = maker->instances.items[instance];
    bool mirrors = scale.x * scale.y * scale.z < 0;
    start(maker, original)->flags ^= mirrors ? INSTANCE_MIRRORED : 0;
    for (uint32_t t = 0; t < original.triangle_count; t++) {
        uint32_t from = original.first_vertex + 3 * t, to = maker->positions.count;
        maker_triangle(maker, offset, offset, offset);
        for (int k = 0; k < 3; k++) {
            vec3 n = maker->normals.items[from + k];
            maker->positions.items[to + k] =
                v3_add(offset, v3_mul(maker->positions.items[from + k], scale));
            maker->normals.items[to + k] =
                v3_normalize((vec3){n.x / scale.x, n.y / scale.y, n.z / scale.z});
            maker->uvs.items[to + k] = maker->uvs.items[from + k];
        }
        if (last_instance(maker)->flags & INSTANCE_MIRRORED)
            maker->triangles.items[maker->triangles.count - 1] =
                (struct triangle){{to, to + 2, to + 1}};
    }
    return last_instance(maker);
}

const struct geometry *maker_geometry(struct maker *maker)
{
    maker->geometry = (struct geometry){
        .bounds = box_empty(),
        .vertex_count = maker->positions.count,
        .triangle_count = maker->triangles.count,
        .instance_count = maker->instances.count,
        .mesh_count = maker->mesh_count,
        .positions = maker->positions.items,
        .normals = maker->normals.items,
        .uv2 = maker->uvs.items,
        .triangles = maker->triangles.items,
        .instances = maker->instances.items,
        .names = maker->names.items,
    };
    for (size_t v = 0; v < maker->positions.count; v++)
        maker->geometry.bounds = box_grow(maker->geometry.bounds, maker->positions.items[v]);
    return &maker->geometry;
}

void maker_free(struct maker *maker)
{
    free(maker->positions.items);
    free(maker->normals.items);
    free(maker->uvs.items);
    free(maker->triangles.items);
    free(maker->instances.items);
    free(maker->names.items);
    *maker = (struct maker){0};
}
