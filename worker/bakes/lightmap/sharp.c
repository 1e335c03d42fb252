#include "worker/bakes/lightmap/sharp.h"

enum {
    CORNERS = 4,
    MOST_SAMPLES = 64,
    FAINT_SAMPLES = 5,
    LEAST_SCOUTS = 3
};

struct sharpening {
    const struct sheet *sheet;
    const struct lamp_set *lamps;
    struct tally tally;
    uint64_t *reached; /* the marks of the lamps that light each texel's site */
    vec2 offsets[MOST_SAMPLES], faint_offsets[FAINT_SAMPLES];
};

static struct shadows *begin(const struct sharpening *work, int thread, struct tally tally,
                             uint64_t *reached)
{
    struct shadows *shadows = gatherer_shadows(sheet_gatherer(work->sheet, thread));
    shadows_begin(shadows, work->sheet->setup->plan.world, tally);
    shadows->reached = reached;
    return shadows;
}

static uint64_t faint_lamps(const struct sharpening *work, struct block block)
{
    const struct sheet_setup *setup = work->sheet->setup;
    return direct_faint(work->lamps, work->sheet->sites + block.first, block.count,
                        setup->effort->faint_light * setup->typical);
}

/* Lights the block's texels that are `scouts` or those that are not, with the lamps of `marks`.
 * Returns the marks of the lamps that may reach the others. */
static uint64_t light_some(const struct sharpening *work, struct block block, bool scouts,
                           uint64_t marks, int thread)
{
    const struct sheet *sheet = work->sheet;
    struct site sites[FAN_MOST_SITES];
    uint32_t texels[FAN_MOST_SITES];
    size_t count = 0, values = response_values(work->tally.response);
    for (uint32_t i = block.first; i < block.first + block.count; i++) {
        if (scouts == ((sheet->texels[i].x | sheet->texels[i].y) % 2 == 0)) {
            texels[count] = i;
            sites[count++] = sheet->sites[i];
        }
    }
    vec3 light[2 * FAN_MOST_SITES] = {0};
    uint64_t reached[FAN_MOST_SITES] = {0}, any = count < LEAST_SCOUTS ? UINT64_MAX : 0;
    struct shadows *shadows =
        begin(work, thread, (struct tally){work->tally.response, light}, reached);
    direct_sharp(shadows, work->lamps, marks, sites, count, 1, 0, 1);
    shadows_flush(shadows);
    for (size_t i = 0; i < count; i++) {
        memcpy(work->tally.values + texels[i] * values, light + i * values, values * sizeof(vec3));
        any |= work->reached[texels[i]] = reached[i];
    }
    return any;
}

/* In a level of many rooms, most lamps are far away and behind walls. So a faint lamp is first
 * tested at every fourth texel, and no further if it reaches none of them. */
static void light_centers(void *context, size_t index, int thread)
{
    const struct sharpening *work = context;
    struct block block = work->sheet->blocks.items[index];
    uint64_t faint = faint_lamps(work, block);
    if (faint) {
        uint64_t seen = light_some(work, block, true, UINT64_MAX, thread);
        light_some(work, block, false, ~faint | seen, thread);
        return;
    }
    struct shadows *shadows = begin(work, thread, work->tally, work->reached);
    direct_sharp(shadows, work->lamps, UINT64_MAX, work->sheet->sites + block.first, block.count, 1,
                 block.first, 1);
    shadows_flush(shadows);
}

/* The lamps that light some but not all of a texel and its eight neighbours. */
static uint64_t suspects_of(const struct sharpening *work, uint32_t texel)
{
    struct link *const *links = work->sheet->links;
    uint32_t row[3] = {links[0][texel].back, texel, links[0][texel].forth};
    uint64_t own = work->reached[texel], differing = 0;
    for (int i = 0; i < 3; i++)
        differing |= (own ^ work->reached[row[i]]) | (own ^ work->reached[links[1][row[i]].back]) |
                     (own ^ work->reached[links[1][row[i]].forth]);
    return differing;
}

/* A texel stands for the part of its area that is on the same side of any wall as its site. */
static size_t open_sites(const struct sharpening *work, uint32_t texel, const vec2 *offsets,
                         size_t count, struct site *sites, struct shadows *shadows)
{
    const struct sheet *sheet = work->sheet;
    const struct texel *own = &sheet->texels[texel];
    count = sheet_sites_within(sheet, texel, offsets, count, sites);
    if (!(own->flags & TEXEL_NEAR_WALL))
        return count;
    shadows_flush(shadows);
    struct rays *rays = &shadows->rays;
    for (size_t i = 0; i < count; i++)
        rays_push_segment(rays, sheet_lifted(own, &sheet->sites[texel]),
                          sheet_lifted(own, &sites[i]), 0);
    trace_shadow(shadows->world->tracer, rays);
    size_t open = 0;
    for (size_t i = 0; i < count; i++)
        if (rays_is_open(rays, i))
            sites[open++] = sites[i];
    rays->count = 0;
    return open;
}

/* Keeps the suspects that also differ between a texel's corners and its site. */
static void confirm(const struct sharpening *work, struct block block, uint64_t *suspects,
                    int thread)
{
    static const vec2 corners[CORNERS] = {
        {-0.45f, -0.47f}, {0.47f, -0.45f}, {0.45f, 0.47f}, {-0.47f, 0.45f}};
    vec3 unused[FAN_MOST_SITES * CORNERS] = {0};
    uint64_t reached[FAN_MOST_SITES * CORNERS] = {0};
    size_t counts[FAN_MOST_SITES] = {0};
    struct shadows *shadows =
        begin(work, thread, (struct tally){RESPONSE_SURFACE, unused}, reached);
    for (uint32_t i = 0; i < block.count; i++) {
        if (!suspects[i])
            continue;
        struct site sites[CORNERS];
        counts[i] = open_sites(work, block.first + i, corners, CORNERS, sites, shadows);
        direct_sharp(shadows, work->lamps, suspects[i], sites, counts[i], 1, i * CORNERS, 1);
    }
    shadows_flush(shadows);
    for (uint32_t i = 0; i < block.count; i++) {
        uint64_t differing = counts[i] < CORNERS ? suspects_of(work, block.first + i) : 0;
        for (size_t corner = 0; corner < counts[i]; corner++)
            differing |= reached[i * CORNERS + corner] ^ work->reached[block.first + i];
        suspects[i] &= differing;
    }
}

/* The samples' mean takes the place of what the centre gave. */
static void resample(const struct sharpening *work, struct shadows *shadows, uint32_t texel,
                     uint64_t marks, const vec2 *offsets, size_t count)
{
    struct site sites[MOST_SAMPLES];
    count = marks ? open_sites(work, texel, offsets, count, sites, shadows) : 0;
    if (!count)
        return;
    direct_sharp(shadows, work->lamps, marks & work->reached[texel], &work->sheet->sites[texel], 1,
                 1, texel, -1);
    direct_sharp(shadows, work->lamps, marks, sites, count, count, texel, 1 / (float)count);
}

static void smooth_edges(void *context, size_t index, int thread)
{
    const struct sharpening *work = context;
    const struct sheet *sheet = work->sheet;
    const struct effort *effort = sheet->setup->effort;
    struct block block = sheet->blocks.items[index];
    uint64_t suspects[FAN_MOST_SITES], strong[FAN_MOST_SITES], any = 0;
    for (uint32_t i = 0; i < block.count; i++)
        any |= suspects[i] = effort->seeks_edges ? UINT64_MAX : suspects_of(work, block.first + i);
    if (!any)
        return;
    uint64_t faint = faint_lamps(work, block);
    for (uint32_t i = 0; i < block.count; i++)
        strong[i] = suspects[i] & ~faint;
    confirm(work, block, strong, thread);
    struct shadows *shadows = begin(work, thread, work->tally, NULL);
    for (uint32_t i = 0, texel = block.first; i < block.count; i++, texel++) {
        resample(work, shadows, texel, strong[i], work->offsets, effort->edge_samples);
        resample(work, shadows, texel, suspects_of(work, texel) & faint, work->faint_offsets,
                 FAINT_SAMPLES);
    }
    shadows_flush(shadows);
}

/* A Fibonacci lattice measures the area beside an edge well at any angle. */
static void lay_out(vec2 *offsets, int count)
{
    int stride = (int)((float)count * 0.618034f + 0.5f);
    for (int i = 0; i < count; i++)
        offsets[i] =
            (vec2){((float)i + 0.5f) / (float)count - 0.5f,
                   ((float)((i * stride + count / 3) % count) + 0.5f) / (float)count - 0.5f};
}

void sharp_light(const struct sheet *sheet, struct tally tally)
{
    struct sharpening work = {
        .sheet = sheet, .lamps = &sheet->setup->plan.world->lamps[LAMPS_SHOWN], .tally = tally};
    if (!work.lamps->count)
        return;
    lay_out(work.offsets, (int)sheet->setup->effort->edge_samples);
    lay_out(work.faint_offsets, FAINT_SAMPLES);
    work.reached = mem_alloc(sheet->count, sizeof *work.reached);
    sheet_for_blocks(sheet, light_centers, &work);
    sheet_for_blocks(sheet, smooth_edges, &work);
    free(work.reached);
}
