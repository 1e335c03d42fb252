#include "worker/atlas/surface.h"

#include "worker/atlas/links.h"

/* Of the largest coordinate: two to four steps of a float. */
#define TOLERANCE 0x1p-22f

/* Bounds the search for a sliver's host around a vertex where very many triangles meet. */
enum {
    MOST_HOSTS = 64
};

static void weld(struct surface *surface, const struct geometry *geometry,
                 const struct instance *instance)
{
    float largest = 1e-20f;
    for (size_t v = 0; v < instance->vertex_count; v++)
        largest = maxf(largest, v3_largest(v3_abs(surface->positions[v])));
    surface->tolerance = largest * TOLERANCE;

    /* A power of two, so that round coordinates lie in the middle of their cells. */
    double cells_per_meter = ldexp(1, -ilogbf(surface->tolerance));
    uint32_t *cells = mem_alloc(instance->vertex_count, 3 * sizeof *cells);
    for (size_t v = 0; v < instance->vertex_count; v++)
        for (int axis = 0; axis < 3; axis++)
            cells[3 * v + axis] = lrint(v3_axis(surface->positions[v], axis) * cells_per_meter);
    uint32_t *first = sets_of_equal(cells, instance->vertex_count, 3);
    const struct triangle *triangles = geometry->triangles + instance->first_triangle;
    for (size_t t = 0; t < surface->triangle_count; t++)
        for (int k = 0; k < 3; k++)
            surface->vertices[3 * t + k] = first[triangles[t].corners[k] - instance->first_vertex];
    free(first);
    free(cells);
}

/* Fills in normals and areas, and marks the triangles that are too thin. Returns their number. */
static size_t measure(struct surface *surface, bool *thin)
{
    size_t count = 0;
    for (uint32_t t = 0; t < surface->triangle_count; t++) {
        vec3 a = surface_edge(surface, 3 * t), b = surface_edge(surface, 3 * t + 1);
        vec3 c = v3_add(a, b), cross = v3_cross(a, b);
        float longest = sqrtf(maxf(v3_dot(a, a), maxf(v3_dot(b, b), v3_dot(c, c))));
        surface->normals[t] = v3_normalize(cross);
        surface->areas[t] = v3_dot(cross, surface->normals[t]) / 2;
        thin[t] = !(surface->areas[t] > longest * surface->tolerance);
        count += thin[t];
    }
    return count;
}

static bool lies_on(const struct surface *surface, uint32_t sliver, uint32_t edge)
{
    for (uint32_t corner = 3 * sliver; corner < 3 * sliver + 3; corner++) {
        vec3 point = surface_point(surface, corner);
        vec3 foot = v3_madd(surface_point(surface, edge), surface_edge(surface, edge),
                            surface_along(surface, edge, point));
        if (v3_length(v3_sub(point, foot)) > 4 * surface->tolerance)
            return false;
    }
    return true;
}

static uint32_t find_host(const struct surface *surface, const struct fans *fans, uint32_t sliver)
{
    for (uint32_t corner = 3 * sliver; corner < 3 * sliver + 3; corner++) {
        uint32_t first = fans->first[surface->vertices[corner]];
        uint32_t count = fans->first[surface->vertices[corner] + 1] - first;
        for (uint32_t i = 0; i < count && i < MOST_HOSTS; i++) {
            uint32_t leaving = fans->edges[first + i], arriving = next_corner(next_corner(leaving));
            if (lies_on(surface, sliver, leaving))
                return leaving;
            if (lies_on(surface, sliver, arriving))
                return arriving;
        }
    }
    return NONE;
}

/* Rounding can give a triangle area in one instance and none in another. */
static bool ever_has_area(const struct geometry *geometry, const struct mesh *mesh,
                          uint32_t triangle)
{
    for (size_t i = 0; i < mesh->instance_count; i++)
        if (geometry_area(geometry,
                          geometry->instances[mesh->instances[i]].first_triangle + triangle) > 0)
            return true;
    return false;
}

/* A thin triangle that has area but finds no host loses its mark, and is charted like any other. */
static void host_slivers(struct surface *surface, const struct geometry *geometry,
                         const struct mesh *mesh, bool *thin)
{
    uint32_t *starts = mem_copy(surface->vertices, 3 * surface->triangle_count, sizeof *starts);
    for (size_t edge = 0; edge < 3 * surface->triangle_count; edge++)
        if (thin[edge / 3])
            starts[edge] = NONE;
    struct fans fans = fans_new(starts, 3 * surface->triangle_count, mesh->model->vertex_count);
    for (uint32_t t = 0; t < surface->triangle_count; t++) {
        uint32_t host = thin[t] ? find_host(surface, &fans, t) : NONE;
        if (host != NONE)
            ARRAY_PUSH(surface->slivers, (struct sliver){t, host});
        else if (thin[t])
            thin[t] = !ever_has_area(geometry, mesh, t);
    }
    fans_free(&fans);
    free(starts);
}

void surface_place_sliver(const struct surface *surface, struct sliver sliver, vec2 *uvs)
{
    for (uint32_t corner = 3 * sliver.triangle; corner < 3 * sliver.triangle + 3; corner++)
        uvs[corner] = v2_lerp(uvs[sliver.host], uvs[next_corner(sliver.host)],
                              surface_along(surface, sliver.host, surface_point(surface, corner)));
}

static void find_parts(struct surface *surface, const bool *left_out)
{
    size_t count = surface->triangle_count;
    uint32_t *sets = mem_alloc(count, sizeof *sets), *keys = mem_alloc(count, sizeof *keys);
    for (uint32_t t = 0; t < count; t++) {
        sets[t] = t;
        keys[t] = sets_key_falling(surface->areas[t]);
        for (uint32_t l = surface->first_link[3 * t]; l < surface->first_link[3 * t + 3]; l++)
            if (surface->links[l].edge / 3 < t)
                sets_join(sets, t, surface->links[l].edge / 3);
    }
    uint32_t *by_area = sets_order(keys, count), *part_of = keys;
    for (uint32_t t = 0; t < count; t++) {
        if (left_out[t])
            continue;
        uint32_t root = sets_root(sets, t);
        part_of[t] = root == t ? surface->parts.count : part_of[root];
        if (root == t)
            ARRAY_PUSH(surface->parts, (struct part){.weight = 1});
        surface->parts.items[part_of[t]].count++;
    }
    for (uint32_t p = 0, first = 0; p < surface->parts.count; p++) {
        surface->parts.items[p].first = first;
        first += surface->parts.items[p].count;
        surface->parts.items[p].count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t t = by_area[i];
        if (left_out[t])
            continue;
        struct part *part = &surface->parts.items[part_of[t]];
        surface->order[part->first + part->count++] = t;
        part->area += surface->areas[t];
    }
    free(by_area);
    free(keys);
    free(sets);
}

struct surface surface_new(const struct geometry *geometry, const struct mesh *mesh)
{
    const struct instance *instance = mesh->model;
    size_t count = instance->triangle_count;
    struct surface surface = {
        .triangle_count = count,
        .positions = geometry->positions + instance->first_vertex,
        .vertices = mem_alloc(3 * count, sizeof *surface.vertices),
        .normals = mem_alloc(count, sizeof *surface.normals),
        .areas = mem_alloc(count, sizeof *surface.areas),
        .order = mem_alloc(count, sizeof *surface.order),
    };
    bool *left_out = mem_alloc(count, sizeof *left_out);
    weld(&surface, geometry, instance);
    if (measure(&surface, left_out))
        host_slivers(&surface, geometry, mesh, left_out);
    links_find(&surface, geometry, instance, left_out);
    find_parts(&surface, left_out);
    free(left_out);
    return surface;
}

void surface_free(struct surface *surface)
{
    free(surface->vertices);
    free(surface->normals);
    free(surface->areas);
    free(surface->first_link);
    free(surface->links);
    free(surface->slivers.items);
    free(surface->parts.items);
    free(surface->order);
}
