#include "worker/bakes/preview/sketch.h"

#include <string.h>

enum {
    MOST_TRIANGLES = 400000,
    MOST_PARTS = 512,
    OCTAVES = 256
};

struct sketch {
    ARRAY(vec3) positions;
    ARRAY(struct rgba8) colors;
    ARRAY(uint32_t) corners;
    uint32_t *numbers; /* for each of the scene's vertices: 1 + its place here, or 0 */
};

json_t *sketch_point(vec3 point)
{
    return json_pack("[fff]", point.x, point.y, point.z);
}

static int octave_of(const struct geometry *geometry, size_t triangle)
{
    float area = geometry_area(geometry, triangle);
    return area > 0 ? clampi(ilogbf(area) + OCTAVES / 2, 0, OCTAVES - 1) : 0;
}

/* A scene with too many triangles loses its smallest. */
static int least_octave(const struct geometry *geometry)
{
    if (geometry->triangle_count <= MOST_TRIANGLES)
        return 0;
    size_t counts[OCTAVES] = {0};
    for (size_t i = 0; i < geometry->triangle_count; i++)
        counts[octave_of(geometry, i)]++;
    int least = OCTAVES;
    size_t kept = 0;
    while (least > 0 && (!kept || kept + counts[least - 1] <= MOST_TRIANGLES))
        kept += counts[--least];
    return least;
}

/* The square root of the albedo in the triangle's middle. */
static struct rgba8 color_of(const struct surfaces *surfaces, uint32_t triangle)
{
    vec3 albedo = surface_albedo(surfaces, triangle, (vec2){1 / 3.0f, 1 / 3.0f});
    return (struct rgba8){(uint8_t)(255 * sqrtf(albedo.x)), (uint8_t)(255 * sqrtf(albedo.y)),
                          (uint8_t)(255 * sqrtf(albedo.z)), 255};
}

static void add_triangle(struct sketch *sketch, const struct surfaces *surfaces, uint32_t triangle)
{
    const struct geometry *geometry = surfaces->geometry;
    struct rgba8 color = color_of(surfaces, triangle);
    for (int i = 0; i < 3; i++) {
        uint32_t vertex = geometry->triangles[triangle].corners[i];
        if (!sketch->numbers[vertex]) {
            ARRAY_PUSH(sketch->positions, geometry->positions[vertex]);
            ARRAY_PUSH(sketch->colors, color);
            sketch->numbers[vertex] = (uint32_t)sketch->positions.count;
        }
        ARRAY_PUSH(sketch->corners, sketch->numbers[vertex] - 1);
    }
}

/* Names and boxes, for finding the meshes that warnings speak of. */
static json_t *list_parts(const struct geometry *geometry)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < geometry->instance_count && i < MOST_PARTS; i++) {
        const struct instance *instance = &geometry->instances[i];
        struct box box = box_empty();
        for (size_t v = 0; v < instance->vertex_count; v++)
            box = box_grow(box, geometry->positions[instance->first_vertex + v]);
        if (instance->vertex_count)
            json_array_append_new(
                parts, json_pack("{ss so so}", "name", geometry->names + instance->name, "min",
                                 sketch_point(box.min), "max", sketch_point(box.max)));
    }
    return parts;
}

static size_t append(uint8_t *file, size_t at, const void *items, size_t size)
{
    if (size)
        memcpy(file + at, items, size);
    return at + size;
}

void sketch_emit(struct task *task, const struct surfaces *surfaces, json_t *description)
{
    const struct geometry *geometry = surfaces->geometry;
    struct sketch sketch = {.numbers = mem_alloc(geometry->vertex_count, sizeof(uint32_t))};
    int least = least_octave(geometry);
    double area = 0;
    for (size_t i = 0; i < geometry->triangle_count; i++)
        area += geometry_area(geometry, i);
    for (uint32_t i = 0; i < geometry->triangle_count && sketch.corners.count / 3 < MOST_TRIANGLES;
         i++) {
        bool is_glass = v3_mean(surface_material(surfaces, i)->transmission) > 0.5f;
        if (!is_glass && (!least || octave_of(geometry, i) >= least))
            add_triangle(&sketch, surfaces, i);
    }

    size_t vertices = sketch.positions.count, corners = sketch.corners.count;
    struct buffer file = {
        .data = mem_alloc(vertices * (sizeof(vec3) + sizeof(struct rgba8)) + 4 * corners, 1)};
    file.size = append(file.data, 0, sketch.positions.items, vertices * sizeof(vec3));
    file.size = append(file.data, file.size, sketch.colors.items, vertices * sizeof(struct rgba8));
    file.size = append(file.data, file.size, sketch.corners.items, 4 * corners);
    task_emit(task, "preview/mesh.bin", file);
    json_object_update_new(description,
                           json_pack("{sf sI sI so}", "area", area, "vertices",
                                     (json_int_t)vertices, "triangles", (json_int_t)corners / 3,
                                     "parts", list_parts(geometry)));
    free(sketch.positions.items);
    free(sketch.colors.items);
    free(sketch.corners.items);
    free(sketch.numbers);
}
