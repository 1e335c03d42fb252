#include "worker/atlas/links.h"

/* An edge is hard where the shading normals on its sides are more than 20 degrees apart. */
#define SMOOTH_COSINE 0.94f

/* Faces that leave an edge within this many radians of each other coincide. */
#define COINCIDENT 1e-3f

/* Where more edges than this meet, they are left open rather than compared pair by pair. */
enum {
    MOST_MEETING = 32
};

struct pair {
    uint32_t edges[2];
};

struct linking {
    struct surface *surface;
    const struct geometry *geometry;
    const struct instance *instance;
    uint32_t *twins; /* per edge */
    bool *open;      /* per edge: no other has the same two ends */
    struct fans open_from, open_to;
    ARRAY(struct pair) junctions;
};

struct fans fans_new(const uint32_t *vertices, size_t edge_count, size_t vertex_count)
{
    uint32_t *first = mem_alloc(vertex_count + 2, sizeof *first);
    for (size_t edge = 0; edge < edge_count; edge++)
        if (vertices[edge] != NONE)
            first[vertices[edge] + 2]++;
    for (size_t v = 2; v < vertex_count + 2; v++)
        first[v] += first[v - 1];
    uint32_t *edges = mem_alloc(first[vertex_count + 1], sizeof *edges);
    for (size_t edge = 0; edge < edge_count; edge++)
        if (vertices[edge] != NONE)
            edges[first[vertices[edge] + 1]++] = edge;
    return (struct fans){first, edges};
}

void fans_free(struct fans *fans)
{
    free(fans->first);
    free(fans->edges);
}

static void make_twins(struct linking *linking, uint32_t a, uint32_t b)
{
    linking->twins[a] = b;
    linking->twins[b] = a;
}

/* From an edge into its triangle. */
static vec3 inward(const struct surface *surface, uint32_t edge)
{
    return v3_normalize(v3_cross(surface->normals[edge / 3], surface_edge(surface, edge)));
}

/* Of several faces on one edge, each continues into the first that it meets when turned about the
 * edge towards its front. So a floor ends at a wall that stands on it, and the two sides of a
 * back-to-back sheet stay apart. */
static void match_around(struct linking *linking, const uint32_t *edges, size_t count)
{
    const struct surface *surface = linking->surface;
    for (size_t i = 0; i < count; i++) {
        if (linking->twins[edges[i]] != NONE)
            continue;
        vec3 own = inward(surface, edges[i]), normal = surface->normals[edges[i] / 3];
        float angles[MOST_MEETING], least = 2 * PI - 2 * COINCIDENT;
        for (size_t j = 0; j < count; j++) {
            vec3 other = inward(surface, edges[j]);
            angles[j] = atan2f(v3_dot(other, normal), v3_dot(other, own));
            angles[j] += angles[j] < COINCIDENT ? 2 * PI : 0;
            least = minf(least, angles[j]);
        }
        for (size_t j = 0; j < count && linking->twins[edges[i]] == NONE; j++)
            if (angles[j] < least + COINCIDENT && linking->twins[edges[j]] == NONE &&
                surface->vertices[edges[j]] != surface->vertices[edges[i]])
                make_twins(linking, edges[i], edges[j]);
    }
}

static void match(struct linking *linking, const uint32_t *edges, size_t count)
{
    const uint32_t *vertices = linking->surface->vertices;
    if (count == 1)
        linking->open[edges[0]] = true;
    else if (count == 2 && vertices[edges[0]] != vertices[edges[1]])
        make_twins(linking, edges[0], edges[1]);
    else if (count > 2 && count <= MOST_MEETING)
        match_around(linking, edges, count);
}

/* Groups edges by their lower vertex, and chains those of a group that share the higher one. */
static void find_twins(struct linking *linking, const bool *left_out)
{
    const struct surface *surface = linking->surface;
    const uint32_t *vertices = surface->vertices;
    size_t edge_count = 3 * surface->triangle_count, vertex_count = linking->instance->vertex_count;
    uint32_t *lower = mem_alloc(edge_count, sizeof *lower);
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        uint32_t a = vertices[edge], b = vertices[next_corner(edge)];
        lower[edge] = left_out[edge / 3] || !(surface->areas[edge / 3] > 0) ? NONE : a < b ? a : b;
        linking->twins[edge] = NONE;
    }
    struct fans fans = fans_new(lower, edge_count, vertex_count);
    uint32_t *chain = lower, *heads = mem_alloc(vertex_count, sizeof *heads); /* edges plus 1 */
    for (uint32_t v = 0; v < vertex_count; v++) {
        for (uint32_t i = fans.first[v + 1]; i-- > fans.first[v];) {
            uint32_t edge = fans.edges[i],
                     higher = vertices[edge] ^ vertices[next_corner(edge)] ^ v;
            chain[edge] = heads[higher];
            heads[higher] = edge + 1;
        }
        for (uint32_t i = fans.first[v]; i < fans.first[v + 1]; i++) {
            uint32_t edge = fans.edges[i],
                     higher = vertices[edge] ^ vertices[next_corner(edge)] ^ v;
            uint32_t edges[MOST_MEETING + 1], count = 0;
            for (uint32_t at = heads[higher]; at && count <= MOST_MEETING; at = chain[at - 1])
                edges[count++] = at - 1;
            heads[higher] = 0;
            match(linking, edges, count);
        }
    }
    free(heads);
    free(lower);
    fans_free(&fans);
}

/* Whether two edges run against each other along one line, for more than a point. */
static bool lie_together(const struct surface *surface, uint32_t a, uint32_t b)
{
    vec3 longer = surface_edge(surface, a), shorter = surface_edge(surface, b);
    if (v3_dot(longer, shorter) >= 0 || a / 3 == b / 3)
        return false;
    if (v3_dot(longer, longer) < v3_dot(shorter, shorter)) {
        uint32_t swap = a;
        a = b;
        b = swap;
        longer = shorter;
    }
    vec3 direction = v3_normalize(longer);
    vec3 start = v3_sub(surface_point(surface, b), surface_point(surface, a));
    vec3 end = v3_sub(surface_point(surface, next_corner(b)), surface_point(surface, a));
    float slack = 4 * surface->tolerance;
    return v3_length(v3_cross(start, direction)) < slack &&
           v3_length(v3_cross(end, direction)) < slack && v3_dot(start, direction) > slack &&
           v3_dot(end, direction) < v3_dot(longer, direction) - slack;
}

/* The open edge in a vertex's fan that lies along `edge`, and most nearly in its plane. */
static uint32_t find_alongside(const struct surface *surface, const struct fans *fans,
                               uint32_t vertex, uint32_t edge)
{
    uint32_t first = fans->first[vertex], count = fans->first[vertex + 1] - first, best = NONE;
    float flattest = -INFINITY;
    for (uint32_t i = 0; i < count && count <= MOST_MEETING; i++) {
        uint32_t other = fans->edges[first + i];
        if (!lie_together(surface, edge, other))
            continue;
        float cosine = v3_dot(surface->normals[edge / 3], surface->normals[other / 3]);
        if (cosine > flattest) {
            flattest = cosine;
            best = other;
        }
    }
    return best;
}

/* Closes a crack like a zip, from the start of `edge`, if the crack's other side ends there. A
 * crack that is shut at both ends is zipped from each. */
static void zip(struct linking *linking, uint32_t edge)
{
    const struct surface *surface = linking->surface;
    uint32_t other = find_alongside(surface, &linking->open_to, surface->vertices[edge], edge);
    vec3 direction = surface_edge(surface, edge);
    while (edge != NONE && other != NONE &&
           linking->junctions.count < 6 * surface->triangle_count) {
        ARRAY_PUSH(linking->junctions,
                   (struct pair){{edge < other ? edge : other, edge < other ? other : edge}});
        uint32_t own_end = surface->vertices[next_corner(edge)];
        uint32_t other_end = surface->vertices[other];
        if (own_end == other_end)
            return;
        vec3 lead = v3_sub(surface->positions[own_end], surface->positions[other_end]);
        if (v3_dot(lead, direction) < 0)
            edge = find_alongside(surface, &linking->open_from, own_end, other);
        else
            other = find_alongside(surface, &linking->open_to, other_end, edge);
    }
}

static void find_junctions(struct linking *linking)
{
    const struct surface *surface = linking->surface;
    size_t edge_count = 3 * surface->triangle_count, vertex_count = linking->instance->vertex_count;
    uint32_t *ends = mem_alloc(edge_count, sizeof *ends);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        ends[edge] = linking->open[edge] ? surface->vertices[edge] : NONE;
    linking->open_from = fans_new(ends, edge_count, vertex_count);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        ends[edge] = linking->open[edge] ? surface->vertices[next_corner(edge)] : NONE;
    linking->open_to = fans_new(ends, edge_count, vertex_count);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        if (linking->open[edge])
            zip(linking, edge);
    fans_free(&linking->open_from);
    fans_free(&linking->open_to);
    free(ends);

    struct pair *pairs = linking->junctions.items;
    uint32_t *first = sets_of_equal((const uint32_t *)pairs, linking->junctions.count, 2);
    size_t distinct = 0;
    for (size_t i = 0; i < linking->junctions.count; i++)
        if (first[i] == i)
            pairs[distinct++] = pairs[i];
    linking->junctions.count = distinct;
    free(first);
}

static vec3 shading_normal(const struct linking *linking, uint32_t edge)
{
    const struct geometry *geometry = linking->geometry;
    const uint32_t *corners =
        geometry->triangles[linking->instance->first_triangle + edge / 3].corners;
    vec3 sum = v3_add(geometry->normals[corners[edge % 3]],
                      geometry->normals[corners[next_corner(edge) % 3]]);
    return v3_dot(sum, sum) > 1e-6f ? v3_normalize(sum) : linking->surface->normals[edge / 3];
}

/* While links are added, first_link[edge + 1] is where the edge's next one goes. */
static void add_links(struct linking *linking, uint32_t a, uint32_t b, bool whole)
{
    struct surface *surface = linking->surface;
    bool hard = v3_dot(surface->normals[a / 3], surface->normals[b / 3]) < SMOOTH_COSINE &&
                v3_dot(shading_normal(linking, a), shading_normal(linking, b)) < SMOOTH_COSINE;
    surface->links[surface->first_link[a + 1]++] = (struct link){b, whole, hard};
    surface->links[surface->first_link[b + 1]++] = (struct link){a, whole, hard};
}

void links_find(struct surface *surface, const struct geometry *geometry,
                const struct instance *instance, const bool *left_out)
{
    size_t edge_count = 3 * surface->triangle_count;
    struct linking linking = {.surface = surface,
                              .geometry = geometry,
                              .instance = instance,
                              .twins = mem_alloc(edge_count, sizeof *linking.twins),
                              .open = mem_alloc(edge_count, sizeof *linking.open)};
    find_twins(&linking, left_out);
    find_junctions(&linking);

    uint32_t *first = surface->first_link = mem_alloc(edge_count + 2, sizeof *first);
    for (size_t i = 0; i < linking.junctions.count; i++)
        for (int side = 0; side < 2; side++)
            first[linking.junctions.items[i].edges[side] + 2]++;
    for (size_t edge = 0; edge < edge_count; edge++)
        first[edge + 2] += first[edge + 1] + (linking.twins[edge] != NONE);
    surface->links = mem_alloc(first[edge_count + 1], sizeof *surface->links);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        if (linking.twins[edge] < edge)
            add_links(&linking, edge, linking.twins[edge], true);
    for (size_t i = 0; i < linking.junctions.count; i++)
        add_links(&linking, linking.junctions.items[i].edges[0],
                  linking.junctions.items[i].edges[1], false);
    free(linking.twins);
    free(linking.open);
    free(linking.junctions.items);
}
