#include "worker/gltf/seams.h"

/* A hub where thousands of charts meet must not cost their square. Missing an older copy only
 * costs a spare vertex. */
#define MOST_COPIES_TRIED 32

/* The copies of each vertex form a list. Links are a copy's number plus one, and 0 ends it. */
struct splitter {
    struct split split;
    uint32_t *latest;  /* by the primitive's vertex */
    uint32_t *earlier; /* by copy */
};

/* With no `uv`, any copy will do. */
static uint32_t copy_of(struct splitter *splitter, uint32_t vertex, const vec2 *uv)
{
    struct split *split = &splitter->split;
    uint32_t link = splitter->latest[vertex];
    for (int i = 0; link && i < MOST_COPIES_TRIED; i++, link = splitter->earlier[link - 1])
        if (!uv || (split->uvs[link - 1].x == uv->x && split->uvs[link - 1].y == uv->y))
            return link - 1;
    uint32_t copy = split->vertex_count++;
    split->elements[copy] = vertex;
    split->uvs[copy] = uv ? *uv : (vec2){0, 0};
    splitter->earlier[copy] = splitter->latest[vertex];
    splitter->latest[vertex] = copy + 1;
    return copy;
}

struct split seams_split(const struct primitive *primitive, const struct mapped_triangle *triangles,
                         size_t count, uint32_t *scratch)
{
    size_t corner_count = 3 * count;
    struct splitter splitter = {
        .split = {.index_count = corner_count,
                  .elements = mem_resize(NULL, corner_count, sizeof(uint32_t)),
                  .uvs = mem_resize(NULL, corner_count, sizeof(vec2)),
                  .indices = mem_resize(NULL, corner_count, sizeof(uint32_t))},
        .latest = scratch,
        .earlier = mem_resize(NULL, corner_count, sizeof(uint32_t)),
    };
    struct split *split = &splitter.split;
    /* Triangles with no chart go second, to share the vertices that the others made. */
    for (int charted = 1; charted >= 0; charted--)
        for (size_t i = 0; i < count; i++)
            for (int corner = 0; triangles[i].has_chart == charted && corner < 3; corner++)
                split->indices[3 * i + corner] =
                    copy_of(&splitter, primitive->triangles[triangles[i].number].corners[corner],
                            charted ? &triangles[i].uvs[corner] : NULL);
    for (size_t i = 0; i < split->vertex_count; i++) {
        scratch[split->elements[i]] = 0;
        split->elements[i] = primitive->elements[split->elements[i]];
    }
    free(splitter.earlier);
    return *split;
}
