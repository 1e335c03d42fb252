/* A patch while it is baked: its texels, where each lies in the scene, and which see each other.
 *
 * A sheet has every texel that a bilinear read inside the chart touches. One whose centre is off
 * the chart is lit at the chart's nearest point. */
#pragma once

#include "worker/bakes/effort.h"
#include "worker/bakes/lightmap/mask.h"
#include "worker/bakes/lightmap/patch.h"
#include "worker/light/filter.h"
#include "worker/light/gather.h"

#define NO_TEXEL UINT32_MAX

/* Normals within 20 degrees face alike. */
#define ALIKE_COSINE 0.94f

enum {
    BLOCK_SIDE = 8
};

enum texel_flag {
    TEXEL_CENTERED = 1 << 0,  /* its centre is on the chart */
    TEXEL_WHOLE = 1 << 1,     /* all of it is on one triangle */
    TEXEL_NEAR_WALL = 1 << 2, /* part of it may lie behind something */
    TEXEL_COVERED = 1 << 3,   /* something lies right on it, as a rug or a decal does */
    TEXEL_BURIED = 1 << 4,    /* it is inside a solid */
    TEXEL_IN_ROOM = 1 << 5,   /* it is part of a wide surface with open space over it */
    TEXEL_CROWDED = 1 << 6,   /* something is within its width of it */
};

struct texel {
    uint16_t x, y; /* in the page */
    uint8_t flags;
    uint8_t rank;      /* from 1 to 255 as its centre nears the chart: who gets a disputed texel */
    uint32_t triangle; /* the nearest to its centre */
    uint32_t pieces;   /* the first of the triangles that overlap it, or NO_TEXEL */
    float width;       /* in the scene */
};

struct piece {
    uint32_t triangle, next;
};

/* Up to FAN_MOST_SITES texels that lie together, and are traced together. */
struct block {
    uint32_t first, count;
};

/* What all sheets of a chunk share. */
struct sheet_setup {
    const struct settings *settings;
    const struct effort *effort;
    const struct atlas *atlas;
    struct gather_plan plan;
    struct gatherer *gatherers;
    struct pool *pool;
    struct oidn *oidn; /* NULL unless the settings ask for it */
    float typical;     /* light, from the survey */
    struct mask_lights mask;
};

struct sheet {
    const struct sheet_setup *setup;
    const struct patch *patch;
    int thread; /* that is baking it */
    int width, height;
    int stride;           /* texels of the page along a side of one of these: see coarse.h */
    int corrected_stride; /* 0, unless it is the part of a sheet that corrects a coarse one */
    uint32_t *grid;       /* the texel at each place of the patch, or NO_TEXEL */
    size_t count;
    struct texel *texels;
    struct site *sites;
    ARRAY(struct piece) pieces;
    ARRAY(struct block) blocks;
    /* Along x and y. Texels are linked if they face alike and nothing stands between them. */
    struct link *links[2];
    uint32_t *regions; /* the lowest texel that each is linked to, however indirectly */
};

/* raster.c: finds the texels and their sites. */
void sheet_open(struct sheet *sheet, const struct sheet_setup *setup, const struct patch *patch,
                int thread);
void sheet_close(struct sheet *sheet);

/* Puts a run of texels, which follows the last, into blocks. */
void sheet_add_to_blocks(struct sheet *sheet, size_t first, size_t count);

/* Gives the sites at up to 64 `offsets` from a texel's centre, and their number: there is none
 * where the chart is absent, or faces otherwise than the texel. */
size_t sheet_sites_within(const struct sheet *sheet, uint32_t texel, const vec2 *offsets,
                          size_t count, struct site *sites);

/* links.c: fills `links` and `regions`, and flags texels that are near walls or covered. */
void sheet_link(struct sheet *sheet);

/* Makes each texel a region of its own, linked to nothing. */
void sheet_unlink(struct sheet *sheet);

/* In texel widths. */
#define SHEET_LIFT 0.1f

/* Where rays between a texel's site and its neighbours run: just over bumps and creases. */
static inline vec3 sheet_lifted(const struct texel *texel, const struct site *site)
{
    return v3_madd(site->position, site->face, texel->width * SHEET_LIFT);
}

/* Takes page coordinates. */
static inline uint32_t sheet_texel_at(const struct sheet *sheet, int x, int y)
{
    x -= sheet->patch->low[0];
    y -= sheet->patch->low[1];
    return x < 0 || y < 0 || x >= sheet->width || y >= sheet->height
               ? NO_TEXEL
               : sheet->grid[y * sheet->width + x];
}

/* Calls body(context, block, thread) for each block, on any threads that are free. */
static inline void sheet_for_blocks(const struct sheet *sheet, void (*body)(void *, size_t, int),
                                    void *context)
{
    pool_for_within(sheet->setup->pool, sheet->thread, sheet->blocks.count, body, context);
}

static inline struct gatherer *sheet_gatherer(const struct sheet *sheet, int thread)
{
    return gatherer_of(sheet->setup->gatherers, thread);
}
