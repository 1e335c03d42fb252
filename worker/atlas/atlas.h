/* Where each triangle lies in the lightmap pages. It depends on geometry and settings alone. */
#pragma once

#include "common/settings.h"
#include "worker/base/pool.h"
#include "worker/base/report.h"
#include "worker/scene/scene.h"

#define NO_CHART UINT32_MAX

enum placement_kind {
    PLACEMENT_NONE,      /* no lightmap */
    PLACEMENT_KEPT,      /* the file's TEXCOORD_1 */
    PLACEMENT_UNWRAPPED, /* new UVs */
};

/* page UV = the mesh's UV * scale + bias. All lightmapped instances of one mesh have the same kind
 * and the same mesh UVs, and each lies on one page. An unwrapped mesh with just one has scale 1
 * and bias 0, and may span pages unless lightmap.whole_meshes or League forbids it. */
struct placement {
    uint32_t kind;
    vec2 scale, bias;
};

/* Page UVs, 0 to 1 with v = 0 at the top row, in the order of the triangle's corners. */
struct triangle_uvs {
    vec2 corners[3];
};

/* Triangles of one instance that are joined both in space and in the page. */
struct chart {
    uint32_t page, instance;
    uint32_t first, count; /* its part of atlas.chart_triangles */
};

/* A read-only view into a blob. */
struct atlas {
    uint32_t size, page_count;
    float texels_per_meter; /* the mean, by area */
    size_t chart_count;
    const struct chart *charts;         /* sorted by page, then by visibility layer */
    const uint32_t *chart_triangles;    /* triangle numbers, chart by chart */
    const uint32_t *chart_of_triangle;  /* NO_CHART for those with no lightmap or no area */
    const struct triangle_uvs *uvs;     /* per triangle */
    const struct placement *placements; /* per instance */
};

/* Lays out the pages as settings->lightmap says, and gives the blob. The bytes do not depend on
 * the pool's size. Fails if nothing gets a lightmap. */
bool atlas_build(const struct geometry *geometry, const struct settings *settings,
                 struct pool *pool, struct buffer *blob, struct report *report,
                 struct error *error);

/* `blob` must outlive the view. */
bool atlas_view(struct bytes blob, struct atlas *atlas, struct error *error);
