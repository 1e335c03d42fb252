#include "worker/light/cache.h"

#include "common/memory.h"
#include "worker/base/random.h"
#include "worker/light/surface.h"

enum {
    MOST_ROWS = 255,
    AREA_CLASSES = 256
};

/* In areas of a whole cell: the least that is worth a cell of its own. */
#define LEAST_AREA 0.125f
/* So that a vast ground plane leaves cells for what stands on it. */
#define LARGEST_SHARE (1 / 32.0f)
/* Neighbours that differ by more than this factor in both passes are not averaged. */
#define STEEPEST_STEP 1.5f

typedef ARRAY(struct cache_cell) cell_list;

/* The side of a cell such that about `budget` of them cover the scene. */
static float choose_cell_size(const struct geometry *geometry, size_t budget)
{
    double sums[AREA_CLASSES] = {0}, counts[AREA_CLASSES] = {0}, total = 0;
    for (size_t i = 0; i < geometry->triangle_count; i++) {
        float area = geometry_area(geometry, i);
        uint32_t bits;
        memcpy(&bits, &area, sizeof bits);
        sums[bits >> 23 & 0xff] += area;
        counts[bits >> 23 & 0xff]++;
        total += area;
    }
    double cell_area = total / (double)budget;
    for (int round = 0; round < 16; round++) {
        double cells = 0;
        for (int i = 0; i < AREA_CLASSES; i++)
            cells += fmin(sums[i] / cell_area, counts[i] * (double)budget * LARGEST_SHARE);
        if (cells < (double)budget / 2 && (double)geometry->triangle_count * LARGEST_SHARE < 2)
            break;
        cell_area *= cells / (double)budget;
    }
    return (float)sqrt(cell_area);
}

static void cut_into_rows(struct cache_triangle *entry, uint32_t triangle, vec3 edges, float area,
                          cell_list *cells)
{
    float shortest = minf(edges.x, minf(edges.y, edges.z)), longest = v3_largest(edges);
    entry->apex = shortest == edges.x ? 0 : shortest == edges.y ? 1 : 2;
    entry->cell_size = maxf(entry->cell_size, longest / MOST_ROWS);
    float size = entry->cell_size, worth = area / (size * size * LEAST_AREA * 2);
    entry->rows = (uint8_t)clampf(minf(longest / size + 0.3f, worth), 1, MOST_ROWS);
    float columns = maxf(sqrtf(shortest * 2 * area / longest) / size, 1);
    entry->shift = (uint8_t)clampf(log2f((float)entry->rows / columns) + 0.5f, 0, 8);
    entry->cell_size = maxf(size, longest / (float)entry->rows / 2);
    entry->first_cell = (uint32_t)cells->count;
    for (int row = 0; row < entry->rows; row++)
        for (int column = 0; column <= row >> entry->shift; column++)
            ARRAY_PUSH(*cells, (struct cache_cell){triangle, (uint8_t)row, (uint8_t)column, false});
}

struct cluster {
    uint64_t key; /* 0 for a free slot */
    vec3 moment;
    float area, nearest;
    uint32_t cell, middle; /* its cell, and the triangle nearest to its centre */
};

/* An open-addressed table. */
struct clusters {
    struct cluster *slots;
    size_t capacity, count;
};

static vec3 center_of(const struct facet *facet)
{
    return facet_point(facet, (vec2){1 / 3.0f, 1 / 3.0f});
}

/* The slot for the cube that holds the triangle and the nearest of 26 directions to its normal,
 * or NO_CELL if the table is full. */
static uint32_t cluster_of(struct clusters *clusters, const struct facet *facet, vec3 corner,
                           float size)
{
    vec3 cube = v3_scale(v3_sub(center_of(facet), corner), 1 / size);
    uint64_t key = 1;
    for (int axis = 0; axis < 3; axis++) {
        key = key << 19 | (uint64_t)clampf(v3_axis(cube, axis) + 0.37f, 0, 500000);
        key = key << 2 | (uint64_t)(v3_axis(facet->face, axis) * 1.3f + 1.5f);
    }
    size_t slot = random_mix((uint32_t)(key >> 32), (uint32_t)key) % clusters->capacity;
    while (clusters->slots[slot].key && clusters->slots[slot].key != key)
        slot = (slot + 1) % clusters->capacity;
    if (!clusters->slots[slot].key) {
        if (clusters->count >= clusters->capacity / 4 * 3)
            return NO_CELL;
        clusters->count++;
        clusters->slots[slot] = (struct cluster){.key = key, .nearest = INFINITY, .cell = NO_CELL};
    }
    return (uint32_t)slot;
}

/* Turns a small triangle's slot into a cell, if its cluster is large enough. */
static void join_cluster(struct cache_triangle *entry, uint32_t triangle, struct cluster *cluster,
                         const struct geometry *geometry, cell_list *cells)
{
    entry->first_cell = NO_CELL;
    if (cluster->area < entry->cell_size * entry->cell_size * LEAST_AREA)
        return;
    if (cluster->cell == NO_CELL) {
        cluster->cell = (uint32_t)cells->count;
        ARRAY_PUSH(*cells, (struct cache_cell){0});
    }
    entry->first_cell = cluster->cell;
    struct facet facet = facet_load(geometry, triangle);
    float distance =
        v3_length(v3_sub(center_of(&facet), v3_scale(cluster->moment, 1 / cluster->area)));
    if (distance < cluster->nearest) {
        cluster->nearest = distance;
        cluster->middle = triangle;
    }
}

static void make_cells(struct cache_triangle *entries, const struct geometry *geometry,
                       size_t budget, cell_list *cells)
{
    float size = choose_cell_size(geometry, budget);
    struct clusters clusters = {.capacity = 4 + 4 * budget};
    clusters.slots = mem_alloc(clusters.capacity, sizeof *clusters.slots);
    for (uint32_t i = 0; i < geometry->triangle_count; i++) {
        struct facet facet = facet_load(geometry, i);
        vec3 edges = {v3_length(v3_sub(facet.edge2, facet.edge1)), v3_length(facet.edge2),
                      v3_length(facet.edge1)};
        float area = geometry_area(geometry, i);
        entries[i].cell_size = maxf(size, sqrtf(area / ((float)budget * LARGEST_SHARE)));
        if (area >= size * size * LEAST_AREA) {
            cut_into_rows(&entries[i], i, edges, area, cells);
        } else if (area > 0 && v3_largest(edges) < 1.5f * size) {
            entries[i].first_cell = cluster_of(&clusters, &facet, geometry->bounds.min, size);
            if (entries[i].first_cell == NO_CELL)
                continue;
            struct cluster *cluster = &clusters.slots[entries[i].first_cell];
            cluster->area += area;
            cluster->moment = v3_madd(cluster->moment, center_of(&facet), area);
        }
    }
    for (uint32_t i = 0; i < geometry->triangle_count; i++)
        if (entries[i].rows == 0 && entries[i].first_cell != NO_CELL)
            join_cluster(&entries[i], i, &clusters.slots[entries[i].first_cell], geometry, cells);
    for (size_t i = 0; i < clusters.capacity; i++)
        if (clusters.slots[i].key && clusters.slots[i].cell < cells->count)
            cells->items[clusters.slots[i].cell].triangle = clusters.slots[i].middle;
    free(clusters.slots);
}

static vec3 anchor_of(const struct cache_layout *layout, const struct geometry *geometry,
                      size_t cell)
{
    uint32_t triangle = layout->cells[cell].triangle;
    struct facet facet = facet_load(geometry, triangle);
    vec3 point = facet_point(&facet, cache_cell_point(layout, cell, (vec2){0.5f, 0.5f}));
    /* A shared cell may be curved, and has to be seen over its own bulge. */
    const struct cache_triangle *entry = &layout->triangles[triangle];
    float height = facet.clearance + (entry->rows ? 0 : entry->cell_size / 4);
    return v3_madd(point, facet.face, layout->cells[cell].back ? -height : height);
}

void cache_layout_build(struct cache_layout *layout, const struct geometry *geometry,
                        const struct materials *materials, size_t budget)
{
    struct cache_triangle *entries = mem_alloc(geometry->triangle_count, sizeof *entries);
    for (uint32_t i = 0; i < geometry->triangle_count; i++) {
        const struct material *material = &materials->items[materials->of_triangle[i]];
        entries[i].first_cell = NO_CELL;
        entries[i].material = materials->of_triangle[i];
        entries[i].plain = !material_is_sheer(material) && !material_emits(material) &&
                           material->albedo_texture == NO_TEXTURE && !material->vertex_colored;
    }
    cell_list cells = {0};
    if (budget)
        make_cells(entries, geometry, budget, &cells);
    for (size_t i = 0, fronts = cells.count; i < fronts; i++) {
        struct cache_cell cell = cells.items[i];
        cell.back = true;
        ARRAY_PUSH(cells, cell);
    }
    *layout = (struct cache_layout){entries, cells.items, mem_alloc(cells.count, sizeof(vec3)),
                                    cells.count};
    for (size_t cell = 0; cell < cells.count; cell++)
        layout->anchors[cell] = anchor_of(layout, geometry, cell);
}

void cache_layout_clear(struct cache_layout *layout)
{
    free(layout->triangles);
    free(layout->cells);
    free(layout->anchors);
    *layout = (struct cache_layout){0};
}

vec2 cache_cell_point(const struct cache_layout *layout, size_t cell, vec2 within)
{
    const struct cache_cell *place = &layout->cells[cell];
    const struct cache_triangle *entry = &layout->triangles[place->triangle];
    /* Rows widen, so the square root spreads points evenly by area. */
    float row = place->row, squared = row * row + within.y * (2 * row + 1);
    float depth = minf(sqrtf(maxf(squared, 0)) / maxf(entry->rows, 1), 1);
    float across = ((float)place->column + within.x) / (float)((place->row >> entry->shift) + 1);
    across = clampf(across, 0, 1);
    float weights[3];
    weights[entry->apex] = 1 - depth;
    weights[(entry->apex + 1) % 3] = depth * (1 - across);
    weights[(entry->apex + 2) % 3] = depth * across;
    return (vec2){weights[1], weights[2]};
}

/* A cell's light in two passes, without what was aimed for. */
struct gathered {
    vec3 passes[2];
    float least, most; /* brightness, with it */
};

static bool are_alike(const struct gathered *a, const struct gathered *b)
{
    return a->least <= STEEPEST_STEP * b->most && b->least <= STEEPEST_STEP * a->most;
}

/* Lists the whole cells of the three by three around one, and returns their number. */
static int neighbours_of(const struct cache_layout *layout, const uint8_t *states, size_t cell,
                         size_t found[9])
{
    const struct cache_cell *place = &layout->cells[cell];
    const struct cache_triangle *entry = &layout->triangles[place->triangle];
    float across = ((float)place->column + 0.5f) / (float)((place->row >> entry->shift) + 1);
    int count = 0;
    for (int row = maxi(place->row - 1, 0); row <= mini(place->row + 1, entry->rows - 1); row++) {
        int last = row >> entry->shift, middle = (int)(across * (float)(last + 1));
        size_t first = entry->first_cell + place->back * (layout->cell_count / 2) +
                       cache_cells_before((uint32_t)row, entry->shift);
        /* A corner's cell counts only by way of the one between, so that no wall is crossed. */
        if (states[first + (size_t)middle] != CELL_WHOLE)
            continue;
        for (int column = maxi(middle - 1, 0); column <= mini(middle + 1, last); column++)
            if (states[first + (size_t)column] == CELL_WHOLE)
                found[count++] = first + (size_t)column;
    }
    return count;
}

void cache_smooth(const struct cache_layout *layout, const uint8_t *states, const vec3 *aimed,
                  vec3 *const passes[2])
{
    struct gathered *gathered = mem_resize(NULL, layout->cell_count, sizeof *gathered);
    for (size_t cell = 0; cell < layout->cell_count; cell++) {
        for (int pass = 0; pass < 2; pass++)
            gathered[cell].passes[pass] =
                v3_max(v3_sub(passes[pass][cell], aimed[cell]), v3_splat(0));
        gathered[cell].least = minf(v3_mean(passes[0][cell]), v3_mean(passes[1][cell]));
        gathered[cell].most = maxf(v3_mean(passes[0][cell]), v3_mean(passes[1][cell]));
    }
    for (size_t cell = 0; cell < layout->cell_count; cell++) {
        size_t near[9];
        int count = states[cell] == CELL_WHOLE ? neighbours_of(layout, states, cell, near) : 0;
        vec3 sums[2] = {0};
        float alike = 0;
        for (int i = 0; i < count; i++) {
            if (!are_alike(&gathered[cell], &gathered[near[i]]))
                continue;
            for (int pass = 0; pass < 2; pass++)
                sums[pass] = v3_add(sums[pass], gathered[near[i]].passes[pass]);
            alike++;
        }
        for (int pass = 0; alike > 0 && pass < 2; pass++)
            passes[pass][cell] = v3_madd(aimed[cell], sums[pass], 1 / alike);
    }
    free(gathered);
}
