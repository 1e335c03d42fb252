#include "worker/bakes/lightmap/sheet.h"

/* Sites keep this many texel widths from a triangle's edges. */
#define EDGE_MARGIN 0.02f
/* Walls are often built exactly through texels' centres. Just beside the centre is on one side. */
#define NUDGE ((vec2){0.0037f, 0.0023f})

/* A triangle in the page, in texels. */
struct flat {
    vec2 corners[3];
    float twice_area; /* signed */
};

/* What the triangles so far have made of one place of the patch. */
struct claim {
    float distance; /* squared, from the centre to the nearest triangle */
    uint32_t triangle, pieces;
    bool whole;
};

static struct flat flat_load(const struct atlas *atlas, uint32_t triangle)
{
    struct flat flat;
    for (int i = 0; i < 3; i++)
        flat.corners[i] = v2_scale(atlas->uvs[triangle].corners[i], (float)atlas->size);
    flat.twice_area = v2_cross(v2_sub(flat.corners[1], flat.corners[0]),
                               v2_sub(flat.corners[2], flat.corners[0]));
    return flat;
}

static bool flat_is_collapsed(const struct flat *flat)
{
    return fabsf(flat->twice_area) < 1e-9f;
}

/* The weights of corners 1 and 2 that a step in the page adds. */
static vec2 flat_step(const struct flat *flat, vec2 step)
{
    return v2_scale((vec2){v2_cross(step, v2_sub(flat->corners[2], flat->corners[0])),
                           v2_cross(v2_sub(flat->corners[1], flat->corners[0]), step)},
                    1 / flat->twice_area);
}

static bool flat_holds(const struct flat *flat, vec2 point, vec2 *at)
{
    *at = flat_step(flat, v2_sub(point, flat->corners[0]));
    return !flat_is_collapsed(flat) && at->x >= 0 && at->y >= 0 && at->x + at->y <= 1;
}

/* Returns the squared distance to the triangle's nearest point, and gives its weights. */
static float flat_nearest(const struct flat *flat, vec2 point, vec2 *at)
{
    static const vec2 weights[4] = {{0, 0}, {1, 0}, {0, 1}, {0, 0}};
    if (flat_holds(flat, point, at))
        return 0;
    float least = INFINITY;
    for (int i = 0; i < 3; i++) {
        vec2 edge = v2_sub(flat->corners[(i + 1) % 3], flat->corners[i]);
        vec2 from = v2_sub(point, flat->corners[i]);
        float along = clampf(v2_dot(from, edge) / v2_dot(edge, edge), 0, 1);
        vec2 off = v2_sub(from, v2_scale(edge, along));
        if (v2_dot(off, off) < least) {
            least = v2_dot(off, off);
            *at = v2_lerp(weights[i], weights[i + 1], along);
        }
    }
    return least;
}

struct run {
    int first, last;
};

/* Narrows `run` to the texels of row `y` whose square, `reach` each way from the centre, gets to
 * the inner side of all three edges. With a negative reach, all of the square must be there. */
static struct run run_within(const struct flat *flat, int y, float reach, struct run run)
{
    float low = (float)run.first, high = (float)run.last, sign = flat->twice_area < 0 ? -1 : 1;
    for (int i = 0; i < 3; i++) {
        vec2 corner = flat->corners[i];
        vec2 edge = v2_scale(v2_sub(flat->corners[(i + 1) % 3], corner), sign);
        float room =
            edge.x * ((float)y + 0.5f - corner.y) + reach * (fabsf(edge.x) + fabsf(edge.y));
        if (edge.y > 0)
            high = minf(high, corner.x - 0.5f + room / edge.y);
        else if (edge.y < 0)
            low = maxf(low, corner.x - 0.5f + room / edge.y);
        else if (room < 0)
            return (struct run){0, -1};
    }
    return low <= high ? (struct run){(int)ceilf(low), (int)high} : (struct run){0, -1};
}

/* The texels along an axis that are within `reach` of the triangle's box, and in the patch. */
static struct run box_run(const struct flat *flat, const struct patch *patch, int axis, float reach)
{
    float low = INFINITY, high = -INFINITY;
    for (int i = 0; i < 3; i++) {
        float at = axis ? flat->corners[i].y : flat->corners[i].x;
        low = minf(low, at);
        high = maxf(high, at);
    }
    return (struct run){(int)ceilf(clampf(low - 0.5f - reach, patch->low[axis], 1e6f)),
                        (int)clampf(high + 0.5f + reach, 0, patch->high[axis]) - 1};
}

static vec2 center_of(int x, int y)
{
    return v2_add((vec2){(float)x + 0.5f, (float)y + 0.5f}, NUDGE);
}

static bool in_run(struct run run, int at)
{
    return at >= run.first && at <= run.last;
}

static void draw(struct sheet *sheet, struct claim *claims, uint32_t triangle)
{
    const struct patch *patch = sheet->patch;
    struct flat flat = flat_load(sheet->setup->atlas, triangle);
    struct run rows = box_run(&flat, patch, 1, READ_REACH);
    struct run columns = box_run(&flat, patch, 0, READ_REACH);
    if (columns.first > columns.last)
        return;
    struct run overlapped_rows = box_run(&flat, patch, 1, 0.5f);
    for (int y = rows.first; y <= rows.last; y++) {
        struct run reached = run_within(&flat, y, READ_REACH, columns);
        struct run overlapped = run_within(&flat, y, 0.5f, reached);
        struct run whole = run_within(&flat, y, -0.5f, overlapped);
        bool overlaps = in_run(overlapped_rows, y) && !flat_is_collapsed(&flat);
        for (int x = reached.first; x <= reached.last; x++) {
            struct claim *claim = &claims[(y - patch->low[1]) * sheet->width + x - patch->low[0]];
            if (overlaps && in_run(whole, x)) {
                *claim = (struct claim){0, triangle, NO_TEXEL, true};
                continue;
            }
            if (overlaps && in_run(overlapped, x)) {
                ARRAY_PUSH(sheet->pieces, (struct piece){triangle, claim->pieces});
                claim->pieces = (uint32_t)sheet->pieces.count - 1;
            }
            vec2 at;
            float distance = claim->distance > 0 ? flat_nearest(&flat, center_of(x, y), &at) : 0;
            if (distance < claim->distance) {
                claim->distance = distance;
                claim->triangle = triangle;
            }
        }
    }
}

void sheet_add_to_blocks(struct sheet *sheet, size_t first, size_t count)
{
    struct block *last = sheet->blocks.count ? &sheet->blocks.items[sheet->blocks.count - 1] : NULL;
    if (last && last->count + count <= FAN_MOST_SITES) {
        last->count += (uint32_t)count;
        return;
    }
    for (size_t at = 0; at < count; at += FAN_MOST_SITES)
        ARRAY_PUSH(sheet->blocks,
                   (struct block){(uint32_t)(first + at),
                                  (uint32_t)mini((int)(count - at), FAN_MOST_SITES)});
}

/* Texels of a block that share a place in the pattern's 2 x 2 follow each other, as their rays
 * point most alike. */
static void add_block(struct sheet *sheet, const struct claim *claims, int left, int top)
{
    size_t first = sheet->count;
    int right = mini(left + BLOCK_SIDE, sheet->width),
        bottom = mini(top + BLOCK_SIDE, sheet->height);
    for (int phase = 0; phase < 4; phase++) {
        for (int y = top + phase / 2; y < bottom; y += 2) {
            for (int x = left + phase % 2; x < right; x += 2) {
                const struct claim *claim = &claims[y * sheet->width + x];
                bool taken = claim->distance < INFINITY, centered = claim->distance == 0;
                sheet->grid[y * sheet->width + x] = taken ? (uint32_t)sheet->count : NO_TEXEL;
                if (!taken)
                    continue;
                sheet->texels[sheet->count++] = (struct texel){
                    .x = (uint16_t)(sheet->patch->low[0] + x),
                    .y = (uint16_t)(sheet->patch->low[1] + y),
                    .flags = (centered ? TEXEL_CENTERED : 0) | (claim->whole ? TEXEL_WHOLE : 0),
                    .rank = centered ? 255 : (uint8_t)maxf(254 - 120 * sqrtf(claim->distance), 1),
                    .triangle = claim->triangle,
                    .pieces = claim->pieces};
            }
        }
    }
    sheet_add_to_blocks(sheet, first, sheet->count - first);
}

/* What the texels of one triangle share. */
struct face {
    uint32_t triangle;
    struct flat flat;
    struct facet facet;
    vec3 span_u, span_v, inset;
    float width;
};

static struct face face_load(const struct sheet_setup *setup, uint32_t triangle)
{
    struct face face = {.triangle = triangle,
                        .flat = flat_load(setup->atlas, triangle),
                        .facet = facet_load(setup->plan.world->geometry, triangle)};
    const struct facet *facet = &face.facet;
    vec2 along_u = flat_step(&face.flat, (vec2){1, 0}),
         along_v = flat_step(&face.flat, (vec2){0, 1});
    face.span_u = v3_madd(v3_scale(facet->edge1, along_u.x), facet->edge2, along_u.y);
    face.span_v = v3_madd(v3_scale(facet->edge1, along_v.x), facet->edge2, along_v.y);
    /* Where UVs are collapsed or far too sparse, a texel's width means little. */
    float widest =
        minf(v3_length(facet->edge1) + v3_length(facet->edge2), 4 / setup->atlas->texels_per_meter);
    face.width = minf(minf(v3_length(face.span_u), v3_length(face.span_v)), widest);
    face.inset = facet_inset(facet, maxf(face.width * EDGE_MARGIN, 8 * facet->clearance));
    return face;
}

static void place_block(void *context, size_t index, int thread)
{
    (void)thread;
    struct sheet *sheet = context;
    struct block block = sheet->blocks.items[index];
    /* Texels come in an order that swaps between a few triangles. */
    struct face faces[8];
    for (size_t i = 0; i < COUNT_OF(faces); i++)
        faces[i].triangle = NO_TRIANGLE;
    for (uint32_t i = block.first; i < block.first + block.count; i++) {
        struct texel *texel = &sheet->texels[i];
        struct face *face = &faces[texel->triangle % COUNT_OF(faces)];
        if (face->triangle != texel->triangle)
            *face = face_load(sheet->setup, texel->triangle);
        vec2 at = {1 / 3.0f, 1 / 3.0f};
        flat_nearest(&face->flat, center_of(texel->x, texel->y), &at);
        struct site *site = &sheet->sites[i];
        *site = facet_site(&face->facet, facet_keep_inside(at, face->inset));
        site->pattern = pattern_place(texel->x, texel->y);
        texel->width = face->width;
        if (texel->flags & TEXEL_WHOLE) {
            site->span_u = v3_scale(face->span_u, 1 - 2 * EDGE_MARGIN);
            site->span_v = v3_scale(face->span_v, 1 - 2 * EDGE_MARGIN);
        }
    }
}

void sheet_open(struct sheet *sheet, const struct sheet_setup *setup, const struct patch *patch,
                int thread)
{
    *sheet = (struct sheet){.setup = setup,
                            .patch = patch,
                            .thread = thread,
                            .stride = 1,
                            .width = patch->high[0] - patch->low[0],
                            .height = patch->high[1] - patch->low[1]};
    size_t places = (size_t)sheet->width * (size_t)sheet->height;
    struct claim *claims = mem_resize(NULL, places, sizeof *claims);
    for (size_t i = 0; i < places; i++)
        claims[i] = (struct claim){.distance = INFINITY, .pieces = NO_TEXEL};
    const struct chart *chart = &setup->atlas->charts[patch->chart];
    for (uint32_t i = chart->first; i < chart->first + chart->count; i++)
        draw(sheet, claims, setup->atlas->chart_triangles[i]);

    sheet->grid = mem_resize(NULL, places, sizeof *sheet->grid);
    sheet->texels = mem_resize(NULL, places, sizeof *sheet->texels);
    for (int top = 0; top < sheet->height; top += BLOCK_SIDE)
        for (int left = 0; left < sheet->width; left += BLOCK_SIDE)
            add_block(sheet, claims, left, top);
    free(claims);
    sheet->sites = mem_resize(NULL, sheet->count, sizeof *sheet->sites);
    sheet_for_blocks(sheet, place_block, sheet);
}

void sheet_close(struct sheet *sheet)
{
    free(sheet->grid);
    free(sheet->texels);
    free(sheet->sites);
    free(sheet->pieces.items);
    free(sheet->blocks.items);
    free(sheet->links[0]);
    free(sheet->links[1]);
    free(sheet->regions);
}

size_t sheet_sites_within(const struct sheet *sheet, uint32_t index, const vec2 *offsets,
                          size_t count, struct site *sites)
{
    const struct texel *texel = &sheet->texels[index];
    const struct site *own = &sheet->sites[index];
    size_t found = 0;
    if (v3_dot(own->span_u, own->span_u) > 0) {
        for (; found < count; found++) {
            sites[found] = *own;
            sites[found].position = v3_madd(v3_madd(own->position, own->span_u, offsets[found].x),
                                            own->span_v, offsets[found].y);
        }
        return found;
    }
    struct piece only = {texel->triangle, NO_TEXEL};
    const struct piece *piece = texel->flags & TEXEL_WHOLE  ? &only
                                : texel->pieces == NO_TEXEL ? NULL
                                                            : &sheet->pieces.items[texel->pieces];
    uint64_t placed = 0;
    for (; piece; piece = piece->next == NO_TEXEL ? NULL : &sheet->pieces.items[piece->next]) {
        struct face face = face_load(sheet->setup, piece->triangle);
        for (size_t i = 0; i < count; i++) {
            vec2 at;
            if (placed >> i & 1 ||
                !flat_holds(&face.flat, v2_add(center_of(texel->x, texel->y), offsets[i]), &at))
                continue;
            placed |= (uint64_t)1 << i;
            sites[found] = facet_site(&face.facet, facet_keep_inside(at, face.inset));
            found += v3_dot(sites[found].normal, own->normal) > ALIKE_COSINE;
        }
    }
    return found;
}
