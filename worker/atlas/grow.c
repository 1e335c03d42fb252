/* Step 1 of unwrap.h. Each smooth region is projected onto the faces of a box that is turned to
 * suit it, so a sphere gives six patches, a pipe four, and a floor or a hillside one. */
#include "worker/atlas/unwrap.h"

/* A region whose normals have a mean this long lies mostly in one plane. Its first patch takes all
 * that is within 53 degrees of that plane. */
#define FLATTISH 0.75f
#define FLATTISH_COSINE 0.6f

/* A patch keeps a triangle that faces another side of the box only slightly more. Otherwise a rough
 * surface would crumble along the box's edges. */
#define RELUCTANCE 0.1f

/* Marks in mesh->group the triangles of the region in hand that have no patch yet. */
#define WAITING (NONE - 1)

struct region {
    ARRAY(uint32_t) triangles;
    vec3 axes[3]; /* of the box */
    bool flattish;
    float texel, weight;
};

struct sum {
    vec3 normal; /* the mean by area, not made unit */
    float area;
};

static struct sum sum_of(const struct surface *surface, const uint32_t *triangles, size_t count)
{
    double area = 0, x = 0, y = 0, z = 0;
    for (size_t i = 0; i < count; i++) {
        double own = surface->areas[triangles[i]];
        area += own;
        x += own * surface->normals[triangles[i]].x;
        y += own * surface->normals[triangles[i]].y;
        z += own * surface->normals[triangles[i]].z;
    }
    double divisor = area + DBL_MIN;
    return (struct sum){{x / divisor, y / divisor, z / divisor}, area};
}

static void flood_region(struct unwrapping *mesh, struct region *region, uint32_t seed)
{
    const struct surface *surface = &mesh->surface;
    region->triangles.count = 0;
    mesh->group[seed] = WAITING;
    ARRAY_PUSH(region->triangles, seed);
    for (size_t i = 0; i < region->triangles.count; i++) {
        uint32_t from = 3 * region->triangles.items[i];
        for (uint32_t l = surface->first_link[from]; l < surface->first_link[from + 3]; l++) {
            uint32_t to = surface->links[l].edge / 3;
            if (!surface->links[l].hard && mesh->group[to] == NONE) {
                mesh->group[to] = WAITING;
                ARRAY_PUSH(region->triangles, to);
            }
        }
    }
}

/* The first axis is the region's mean normal or its largest triangle's. The second follows the
 * largest triangle that stands across it. */
static void turn_box(const struct surface *surface, struct region *region)
{
    vec3 mean = sum_of(surface, region->triangles.items, region->triangles.count).normal;
    region->flattish = v3_length(mean) > FLATTISH;
    vec3 first =
        region->flattish ? v3_normalize(mean) : surface->normals[region->triangles.items[0]];
    vec3 second, third;
    v3_basis(first, &second, &third);
    float best = 0;
    for (size_t i = 0; i < region->triangles.count; i++) {
        uint32_t t = region->triangles.items[i];
        vec3 across = v3_madd(surface->normals[t], first, -v3_dot(surface->normals[t], first));
        float squared = v3_dot(across, across);
        if (squared > 0.1f && squared * surface->areas[t] > best) {
            best = squared * surface->areas[t];
            second = v3_normalize(across);
        }
    }
    region->axes[0] = first;
    region->axes[1] = second;
    region->axes[2] = v3_cross(first, second);
}

/* The side of the box that a normal belongs to. */
static vec3 side_for(const struct region *region, vec3 normal)
{
    if (region->flattish && v3_dot(normal, region->axes[0]) >= FLATTISH_COSINE)
        return region->axes[0];
    int best = 0;
    for (int axis = 1; axis < 3; axis++)
        if (fabsf(v3_dot(normal, region->axes[axis])) > fabsf(v3_dot(normal, region->axes[best])))
            best = axis;
    return v3_scale(region->axes[best], copysignf(1, v3_dot(normal, region->axes[best])));
}

/* Whether a triangle has two sides on a patch, so that leaving it out would leave a notch. */
static bool is_notch(const struct unwrapping *mesh, uint32_t triangle, uint32_t patch)
{
    int count = 0;
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        uint32_t twin = surface_twin(&mesh->surface, edge);
        count += twin != NONE && mesh->group[twin / 3] == patch;
    }
    return count >= 2;
}

static bool belongs(const struct batch *batch, const struct region *region, uint32_t triangle,
                    vec3 axis)
{
    vec3 normal = batch->mesh->surface.normals[triangle];
    float cosine = v3_dot(normal, axis);
    return cosine >= LEAST_PROJECTED &&
           (cosine + RELUCTANCE >= v3_dot(normal, side_for(region, normal)) ||
            is_notch(batch->mesh, triangle, batch->patches.count));
}

static void add_triangle(struct batch *batch, struct patch *patch, struct border *border,
                         uint32_t triangle)
{
    border_add(border, triangle);
    patch->rim_edges = maxi(patch->rim_edges, border->count);
    patch->count++;
    batch->mesh->group[triangle] = batch->patches.count;
    ARRAY_PUSH(batch->triangles, triangle);
}

static void spread(struct batch *batch, const struct region *region, struct patch *patch, vec3 axis,
                   struct border *border)
{
    struct unwrapping *mesh = batch->mesh;
    const struct surface *surface = &mesh->surface;
    for (size_t i = patch->first; i < batch->triangles.count; i++) {
        uint32_t from = 3 * batch->triangles.items[i];
        for (uint32_t l = surface->first_link[from]; l < surface->first_link[from + 3]; l++) {
            uint32_t to = surface->links[l].edge / 3;
            if (surface->links[l].hard || mesh->group[to] != WAITING ||
                !belongs(batch, region, to, axis))
                continue;
            unwrapping_project(mesh, &patch->frame, to);
            if (border_admits(border, to))
                add_triangle(batch, patch, border, to);
        }
    }
}

/* Without the cracks at T-junctions, which stay on the border. */
static float perimeter_of(const struct batch *batch, const struct border *border)
{
    const struct surface *surface = &batch->mesh->surface;
    float perimeter = 0;
    for (size_t i = 0; i < border->count; i++) {
        uint32_t edge = border->edges[i], l = surface->first_link[edge];
        if (l == surface->first_link[edge + 1] ||
            batch->mesh->group[surface->links[l].edge / 3] != batch->patches.count)
            perimeter += v3_length(surface_edge(surface, edge));
    }
    return perimeter;
}

/* For a triangle whose shape has been lost to rounding, any will do. */
static void lay_out_speck(struct unwrapping *mesh, uint32_t triangle)
{
    const struct surface *surface = &mesh->surface;
    vec2 *uvs = mesh->uvs + 3 * (size_t)triangle;
    uvs[0] = (vec2){0, 0};
    uvs[1] = (vec2){maxf(v3_length(surface_edge(surface, 3 * triangle)), surface->tolerance), 0};
    uvs[2] = (vec2){0, surface->tolerance};
}

static void grow_patch(struct batch *batch, const struct region *region, uint32_t seed,
                       struct border *border)
{
    struct unwrapping *mesh = batch->mesh;
    const struct surface *surface = &mesh->surface;
    struct patch patch = {.first = batch->triangles.count, .weight = region->weight};
    vec3 axis = side_for(region, surface->normals[seed]);
    patch.frame.origin = surface_point(surface, 3 * seed);
    v3_basis(axis, &patch.frame.u, &patch.frame.v);
    unwrapping_project(mesh, &patch.frame, seed);
    bool is_speck = !(surface->areas[seed] > 0 && unwrapping_area(mesh, seed) > 0);
    if (is_speck)
        lay_out_speck(mesh, seed);
    border_start(border, surface, mesh->uvs, mesh->slots, region->texel);
    add_triangle(batch, &patch, border, seed);
    if (!is_speck)
        spread(batch, region, &patch, axis, border);

    struct sum sum = sum_of(surface, batch->triangles.items + patch.first, patch.count);
    patch.normal = v3_normalize(sum.normal);
    patch.area = is_speck ? 0 : sum.area;
    patch.perimeter = perimeter_of(batch, border);
    ARRAY_PUSH(batch->patches, patch);
}

static void grow_region(struct batch *batch, struct region *region, uint32_t seed,
                        struct border *border)
{
    flood_region(batch->mesh, region, seed);
    turn_box(&batch->mesh->surface, region);
    for (size_t i = 0; i < region->triangles.count; i++)
        if (batch->mesh->group[region->triangles.items[i]] == WAITING)
            grow_patch(batch, region, region->triangles.items[i], border);
}

void patches_grow(struct batch *batch, struct gauge gauge, struct border *borders)
{
    struct unwrapping *mesh = batch->mesh;
    struct region region = {0};
    for (uint32_t p = batch->first_part; p < batch->first_part + batch->part_count; p++) {
        const struct part *part = &mesh->surface.parts.items[p];
        const uint32_t *triangles = mesh->surface.order + part->first;
        region.weight = part->weight;
        region.texel = gauge.texel / part->weight;
        for (size_t i = 0; i < part->count; i++)
            mesh->group[triangles[i]] = NONE;
        for (size_t i = 0; i < part->count; i++)
            if (mesh->group[triangles[i]] == NONE)
                grow_region(batch, &region, triangles[i], borders);
    }
    free(region.triangles.items);
}
