/* Step 1 of unwrap.h. */
#include "worker/atlas/unwrap.h"

/* A patch takes faces up to 42 degrees from its axis, which projection shortens by a quarter. */
#define CONE_COSINE 0.74f

/* Triangles that are looked at to choose a patch's axis. */
enum {
    MOST_SCOUTED = 2048
};

/* Appends to batch.triangles all that can be reached from `seed` over smooth edges while facing
 * along `axis`, and marks it as the next patch. A NULL `border` only scouts, and lays out nothing.
 */
static void spread(struct batch *batch, struct patch *patch, uint32_t seed, vec3 axis,
                   struct border *border)
{
    struct unwrapping *mesh = batch->mesh;
    const struct surface *surface = &mesh->surface;
    mesh->group[seed] = batch->patches.count;
    ARRAY_PUSH(batch->triangles, seed);
    size_t end = border ? SIZE_MAX : patch->first + MOST_SCOUTED;
    for (size_t i = patch->first; i < batch->triangles.count && i < end; i++) {
        uint32_t from = batch->triangles.items[i];
        for (uint32_t l = surface->first_link[3 * from]; l < surface->first_link[3 * from + 3];
             l++) {
            uint32_t to = surface->links[l].edge / 3;
            if (surface->links[l].hard || mesh->group[to] != NONE ||
                v3_dot(surface->normals[to], axis) < CONE_COSINE)
                continue;
            if (border) {
                unwrapping_project(mesh, &patch->frame, to);
                if (!border_admits(border, to))
                    continue;
                border_add(border, to);
                patch->rim_edges = maxi(patch->rim_edges, border->count);
            }
            mesh->group[to] = batch->patches.count;
            ARRAY_PUSH(batch->triangles, to);
        }
    }
    patch->count = batch->triangles.count - patch->first;
    vec3 sum = {0};
    double area = 0;
    for (size_t i = patch->first; i < batch->triangles.count; i++) {
        uint32_t t = batch->triangles.items[i];
        sum = v3_madd(sum, surface->normals[t], surface->areas[t]);
        area += surface->areas[t];
    }
    patch->area = area;
    patch->normal = v3_normalize(v3_scale(sum, 1 / maxf(patch->area, FLT_MIN)));
}

/* The mean normal around the seed, whose own may be that of a bump. */
static vec3 choose_axis(struct batch *batch, uint32_t seed)
{
    struct patch scout = {.first = batch->triangles.count};
    vec3 own = batch->mesh->surface.normals[seed];
    spread(batch, &scout, seed, own, NULL);
    while (batch->triangles.count > scout.first)
        batch->mesh->group[batch->triangles.items[--batch->triangles.count]] = NONE;
    return v3_dot(scout.normal, own) >= CONE_COSINE ? scout.normal : own;
}

static void grow_patch(struct batch *batch, uint32_t seed, float texel, float weight,
                       struct border *border)
{
    struct unwrapping *mesh = batch->mesh;
    const struct surface *surface = &mesh->surface;
    struct patch patch = {.first = batch->triangles.count, .rim_edges = 3, .weight = weight};
    vec3 axis = choose_axis(batch, seed);
    patch.frame.origin = surface_point(surface, 3 * seed);
    v3_basis(axis, &patch.frame.u, &patch.frame.v);
    unwrapping_project(mesh, &patch.frame, seed);
    if (!(unwrapping_area(mesh, seed) > 0)) {
        /* Rounding has taken its shape, so any will do, at the size of a speck. */
        float side = maxf(v3_length(surface_edge(surface, 3 * seed)), surface->tolerance);
        vec2 *uv = mesh->uvs + 3 * (size_t)seed;
        uv[0] = (vec2){0, 0};
        uv[1] = (vec2){side, 0};
        uv[2] = (vec2){0, surface->tolerance};
        axis = v3_splat(0);
    }
    border_start(border, surface, mesh->uvs, mesh->slots, texel);
    border_add(border, seed);
    spread(batch, &patch, seed, axis, border);

    for (size_t i = 0; i < border->count; i++) {
        uint32_t edge = border->edges[i], l = surface->first_link[edge];
        if (l == surface->first_link[edge + 1] ||
            mesh->group[surface->links[l].edge / 3] != batch->patches.count)
            patch.perimeter += v3_length(surface_edge(surface, edge));
    }
    ARRAY_PUSH(batch->patches, patch);
}

void patches_grow(struct batch *batch, struct gauge gauge, struct border *borders)
{
    struct unwrapping *mesh = batch->mesh;
    for (uint32_t p = batch->first_part; p < batch->first_part + batch->part_count; p++) {
        const struct part *part = &mesh->surface.parts.items[p];
        const uint32_t *triangles = mesh->surface.order + part->first;
        for (size_t i = 0; i < part->count; i++)
            mesh->group[triangles[i]] = NONE;
        for (size_t i = 0; i < part->count; i++)
            if (mesh->group[triangles[i]] == NONE)
                grow_patch(batch, triangles[i], gauge.texel / part->weight, part->weight, borders);
    }
}
