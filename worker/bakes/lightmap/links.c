#include "worker/bakes/lightmap/sheet.h"

enum {
    LEAST_QUERIED = 24 /* texels of a block */
};

/* A texel's ways to its next neighbours in x and in y. */
enum way {
    WAY_NONE,
    WAY_BLOCKED,
    WAY_OPEN
};

struct linking {
    struct sheet *sheet;
    uint8_t (*ways)[2];
};

static uint32_t next_along(const struct sheet *sheet, uint32_t texel, int axis)
{
    return sheet_texel_at(sheet, sheet->texels[texel].x + (axis == 0),
                          sheet->texels[texel].y + (axis == 1));
}

static void find_covered(struct sheet *sheet, struct block block, struct rays *rays)
{
    rays->count = 0;
    for (uint32_t i = block.first; i < block.first + block.count; i++)
        rays_push_segment(rays, sheet->sites[i].position,
                          sheet_lifted(&sheet->texels[i], &sheet->sites[i]), i);
    trace_shadow(sheet->setup->plan.world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        if (!rays_is_open(rays, i))
            sheet->texels[rays->owner[i]].flags |= TEXEL_COVERED;
}

/* Holds all the rays that would link a block. */
struct extent {
    struct box box;
    float low, high; /* along the first site's face, from there */
};

INLINED void extend(struct extent *extent, const struct sheet *sheet, const struct site *first,
                    uint32_t texel)
{
    const struct site *site = &sheet->sites[texel];
    float height = v3_dot(v3_sub(site->position, first->position), first->face);
    extent->box = box_grow(extent->box, site->position);
    extent->low = minf(extent->low, height - site->clearance / 2);
    extent->high = maxf(extent->high, height + sheet->texels[texel].width * SHEET_LIFT);
}

/* Opens the ways between texels that face alike, and returns whether that needs no test, as the
 * block is flat and nothing lies close over it. One query then saves three rays a texel. */
static bool open_ways(const struct linking *linking, struct block block)
{
    const struct sheet *sheet = linking->sheet;
    const struct site *first = &sheet->sites[block.first];
    struct extent extent = {box_empty(), INFINITY, -INFINITY};
    for (uint32_t i = block.first; i < block.first + block.count; i++) {
        extend(&extent, sheet, first, i);
        for (int axis = 0; axis < 2; axis++) {
            uint32_t next = next_along(sheet, i, axis);
            if (next == NO_TEXEL ||
                v3_dot(sheet->sites[i].normal, sheet->sites[next].normal) < ALIKE_COSINE)
                continue;
            linking->ways[i][axis] = WAY_OPEN;
            if (next - block.first >= block.count)
                extend(&extent, sheet, first, next);
        }
    }
    if (block.count < LEAST_QUERIED || extent.low < -first->clearance)
        return false;
    vec3 center = v3_lerp(extent.box.min, extent.box.max, 0.5f);
    float base = v3_dot(v3_sub(center, first->position), first->face);
    struct slab slab = {center, first->face, v3_length(box_size(extent.box)) / 2 + 2 * extent.high,
                        extent.low - base, extent.high * 1.1f - base};
    return trace_is_clear(sheet->setup->plan.world->tracer, &slab);
}

/* A wall can stand right on a site, where rounding hides it from the rays on both sides. So each
 * ray runs a little past both ends. */
static void push_way(const struct sheet *sheet, struct rays *rays, uint32_t texel, int axis)
{
    uint32_t next = next_along(sheet, texel, axis);
    vec3 from = sheet_lifted(&sheet->texels[texel], &sheet->sites[texel]);
    vec3 to = sheet_lifted(&sheet->texels[next], &sheet->sites[next]);
    float past = maxf(sheet->texels[texel].width * 0.005f, sheet->sites[texel].clearance / 2);
    vec3 more = v3_scale(v3_normalize(v3_sub(to, from)), past);
    rays_push_segment(rays, v3_sub(from, more), v3_add(to, more), 2 * texel + (uint32_t)axis);
}

static void trace_block(void *context, size_t index, int thread)
{
    struct linking *linking = context;
    struct sheet *sheet = linking->sheet;
    struct block block = sheet->blocks.items[index];
    if (open_ways(linking, block))
        return;
    struct rays *rays = &gatherer_shadows(sheet_gatherer(sheet, thread))->rays;
    find_covered(sheet, block, rays);
    rays->count = 0;
    for (int axis = 0; axis < 2; axis++) {
        for (uint32_t i = block.first; i < block.first + block.count; i++) {
            if (linking->ways[i][axis] == WAY_NONE)
                continue;
            push_way(sheet, rays, i, axis);
        }
    }
    trace_shadow(sheet->setup->plan.world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        if (!rays_is_open(rays, i))
            linking->ways[rays->owner[i] / 2][rays->owner[i] % 2] = WAY_BLOCKED;
}

/* Flags the texels of the two squares of centres that share a blocked way. Their rays must all
 * start at their sites, which are known to be on one side. */
static void mark_wall(struct sheet *sheet, uint32_t texel, int axis)
{
    for (int along = 0; along < 2; along++) {
        for (int aside = -1; aside <= 1; aside++) {
            uint32_t near = sheet_texel_at(sheet, sheet->texels[texel].x + (axis ? aside : along),
                                           sheet->texels[texel].y + (axis ? along : aside));
            if (near == NO_TEXEL)
                continue;
            sheet->texels[near].flags |= TEXEL_NEAR_WALL;
            sheet->sites[near].span_u = sheet->sites[near].span_v = v3_splat(0);
        }
    }
}

static uint32_t region_of(uint32_t *regions, uint32_t texel)
{
    while (regions[texel] != texel)
        texel = regions[texel] = regions[regions[texel]];
    return texel;
}

static void join(struct sheet *sheet, uint32_t texel, uint32_t next, int axis)
{
    sheet->links[axis][texel].forth = next;
    sheet->links[axis][next].back = texel;
    uint32_t a = region_of(sheet->regions, texel), b = region_of(sheet->regions, next);
    sheet->regions[a < b ? b : a] = a < b ? a : b;
}

void sheet_unlink(struct sheet *sheet)
{
    sheet->regions = mem_resize(NULL, sheet->count, sizeof *sheet->regions);
    for (int axis = 0; axis < 2; axis++)
        sheet->links[axis] = mem_resize(NULL, sheet->count, sizeof(struct link));
    for (uint32_t i = 0; i < sheet->count; i++) {
        sheet->regions[i] = i;
        sheet->links[0][i] = sheet->links[1][i] = (struct link){i, i};
    }
}

void sheet_link(struct sheet *sheet)
{
    struct linking linking = {sheet, mem_alloc(sheet->count, sizeof *linking.ways)};
    sheet_for_blocks(sheet, trace_block, &linking);

    sheet_unlink(sheet);
    for (uint32_t i = 0; i < sheet->count; i++) {
        for (int axis = 0; axis < 2; axis++) {
            if (linking.ways[i][axis] == WAY_NONE)
                continue;
            uint32_t next = next_along(sheet, i, axis);
            if (linking.ways[i][axis] == WAY_BLOCKED ||
                (sheet->texels[i].flags ^ sheet->texels[next].flags) & TEXEL_COVERED)
                mark_wall(sheet, i, axis);
            else
                join(sheet, i, next, axis);
        }
    }
    for (uint32_t i = 0; i < sheet->count; i++)
        sheet->regions[i] = sheet->regions[sheet->regions[i]];
    free(linking.ways);
}
