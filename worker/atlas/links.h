/* Finding what lies across each edge of a surface. */
#pragma once

#include "worker/atlas/surface.h"

/* Edges by vertex: those of v are edges[first[v]] to before edges[first[v + 1]]. */
struct fans {
    uint32_t *first, *edges;
};

/* `vertices` names one for each edge, or NONE to leave it out. */
struct fans fans_new(const uint32_t *vertices, size_t edge_count, size_t vertex_count);
void fans_free(struct fans *fans);

/* Fills surface->first_link and surface->links. Links come in pairs, one each way. */
void links_find(struct surface *surface, const struct geometry *geometry,
                const struct instance *instance, const bool *left_out);
