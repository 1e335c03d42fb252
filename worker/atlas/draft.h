/* An atlas while it is being made, and the meshes that it is for. */
#pragma once

#include "common/memory.h"
#include "worker/atlas/atlas.h"

/* A mesh that gets a lightmap. A corner is numbered 3 * its triangle + 0, 1 or 2. */
struct mesh {
    const uint32_t *instances; /* those that are lightmapped and have area */
    size_t instance_count;
    const struct instance *model; /* the largest of them; arrays per corner follow its order */
    uint32_t kind;                /* enum placement_kind */
    bool on_one_page;             /* even if it has just one instance */
};

struct draft {
    const struct geometry *geometry;
    const struct settings *settings;
    struct pool *pool;
    struct report *report;
    double *areas; /* per instance; 0 if it gets no lightmap */
    ARRAY(struct mesh) meshes;
    uint32_t *mesh_instances;

    /* As in struct atlas, but charts are in any order and have only their page and instance. */
    uint32_t page_count;
    ARRAY(struct chart) charts;
    uint32_t *chart_of_triangle;
    struct triangle_uvs *uvs;
    struct placement *placements;
};

/* Finds the meshes. Nothing is placed yet. */
struct draft draft_new(const struct geometry *geometry, const struct settings *settings,
                       struct pool *pool, struct report *report);
void draft_free(struct draft *draft);

/* Appends `count` charts and returns the number of the first. */
uint32_t draft_add_charts(struct draft *draft, uint32_t instance, uint32_t page, uint32_t count);

/* The blob that atlas_view reads. Triangles without area leave their charts here. */
struct buffer draft_pack(struct draft *draft);

/* Which corner of a triangle of `instance` is corner `k` of that triangle in the model. */
static inline int mesh_corner(const struct mesh *mesh, const struct instance *instance, int k)
{
    return k && ((mesh->model->flags ^ instance->flags) & INSTANCE_MIRRORED) ? 3 - k : k;
}

/* `more` must not be empty. */
static inline struct box box_around(struct box box, struct box more)
{
    return box_grow(box_grow(box, more.min), more.max);
}

static inline vec2 placement_apply(const struct placement *placement, vec2 uv)
{
    return (vec2){clampf(uv.x * placement->scale.x + placement->bias.x, 0, 1),
                  clampf(uv.y * placement->scale.y + placement->bias.y, 0, 1)};
}

void names_add_instance(struct names *names, const struct geometry *geometry,
                        const struct instance *instance, const char *remark);
