#include "worker/league/restream.h"

#include "worker/formats/writer.h"
#include "worker/league/shapes.h"

#define NONE UINT32_MAX

/* A vertex of the new buffers. */
struct split {
    uint32_t source;
    vec2 uv;
    uint32_t earlier; /* the split of the same source before it, or NONE */
};

struct splitter {
    struct mapgeo *map;
    const struct mapgeo_mesh *mesh;
    uint32_t declaration; /* the first of the new ones */
    uint32_t uv_stream, stream_count;
    uint32_t *latest; /* by old vertex: its last split, or NONE */
    /* The part that is being filled. */
    ARRAY(struct split) vertices;
    writer indices;
    ARRAY(struct submesh) submeshes;
};

/* The stream that has lightmap UVs. Else a second one, but no third: no map of the game has one. */
static uint32_t choose_stream(const struct mapgeo *map, const struct mapgeo_mesh *mesh)
{
    for (uint32_t stream = 0; stream < mesh->stream_count; stream++) {
        const struct declaration *list = &map->declarations.items[mesh->declaration + stream];
        for (uint32_t i = 0; i < list->count; i++)
            if (list->elements[i].name == ELEMENT_LIGHTMAP_UV)
                return stream;
    }
    return mesh->stream_count == 1 ? 1 : mesh->stream_count - 1;
}

static struct declaration old_declaration(const struct splitter *work, uint32_t stream)
{
    return stream < work->mesh->stream_count
               ? work->map->declarations.items[work->mesh->declaration + stream]
               : (struct declaration){0};
}

/* A mesh's declarations must follow each other. Maps have few, so a run is often there already. */
static uint32_t place_run(struct mapgeo *map, const struct declaration *run, size_t count)
{
    size_t first = map->declarations.count > 1000 ? map->declarations.count - 1000 : 0;
    for (; first + count <= map->declarations.count; first++)
        if (memcmp(map->declarations.items + first, run, count * sizeof *run) == 0)
            return first;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(map->declarations, run[i]);
    return map->declarations.count - count;
}

/* The new UVs come last in their stream, as two floats. */
static bool declare(struct splitter *work, struct error *error)
{
    struct declaration run[MAPGEO_STREAMS] = {0};
    for (uint32_t stream = 0; stream < work->stream_count; stream++)
        run[stream] = old_declaration(work, stream);
    struct declaration *list = &run[work->uv_stream];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->elements[i].name != ELEMENT_LIGHTMAP_UV)
            list->elements[kept++] = list->elements[i];
    if (kept == MAPGEO_ELEMENTS)
        return error_set(error, ERROR_BAD_INPUT, "its vertices have no room for lightmap UVs");
    list->elements[kept] = (struct element){ELEMENT_LIGHTMAP_UV, FORMAT_FLOAT2};
    list->count = kept + 1;
    work->declaration = place_run(work->map, run, work->stream_count);
    return true;
}

/* Takes `data`. Its layers are set once its users are known. */
static uint32_t add_buffer(struct mapgeo *map, buffer_list *buffers, writer data)
{
    ARRAY_PUSH(*buffers, (struct mapgeo_buffer){
                             .bytes = {blocks_keep(&map->blocks, data.items), data.count}});
    return buffers->count - 1;
}

static uint32_t add_stream(const struct splitter *work, uint32_t stream)
{
    struct declaration list = old_declaration(work, stream);
    size_t stride = declaration_stride(&list);
    const uint8_t *old =
        list.count ? work->map->vertex_buffers.items[work->mesh->streams[stream]].bytes.data : NULL;
    writer data = {0};
    for (size_t v = 0; v < work->vertices.count; v++) {
        const struct split *split = &work->vertices.items[v];
        for (size_t i = 0, at = split->source * stride; i < list.count; i++) {
            size_t size = element_size(list.elements[i]);
            if (stream != work->uv_stream || list.elements[i].name != ELEMENT_LIGHTMAP_UV)
                write_bytes(&data, (struct bytes){old + at, size});
            at += size;
        }
        if (stream == work->uv_stream)
            write_bytes(&data, (struct bytes){(const uint8_t *)&split->uv, sizeof split->uv});
    }
    return add_buffer(work->map, &work->map->vertex_buffers, data);
}

static void finish_part(struct splitter *work, mesh_list *parts)
{
    struct mapgeo_mesh part = *work->mesh;
    part.vertex_count = work->vertices.count;
    part.declaration = work->declaration;
    part.stream_count = work->stream_count;
    for (uint32_t stream = 0; stream < work->stream_count; stream++)
        part.streams[stream] = add_stream(work, stream);
    part.index_count = work->indices.count / 2;
    part.index_buffer = add_buffer(work->map, &work->map->index_buffers, work->indices);
    part.submesh_count = work->submeshes.count;
    part.submeshes = blocks_keep(&work->map->blocks, work->submeshes.items);
    ARRAY_PUSH(*parts, part);
    for (size_t v = 0; v < work->vertices.count; v++)
        work->latest[work->vertices.items[v].source] = NONE;
    work->vertices.count = 0;
    work->indices = (writer){0};
    memset(&work->submeshes, 0, sizeof work->submeshes);
}

static void start_submesh(struct splitter *work, const struct submesh *old)
{
    ARRAY_PUSH(work->submeshes, (struct submesh){.hash = old->hash,
                                                 .material = old->material,
                                                 .first_index = work->indices.count / 2});
}

static void add_corner(struct splitter *work, uint32_t source, vec2 uv)
{
    /* The middle of a fan may have a split for every triangle, so only its last few are tried. */
    uint32_t vertex = work->latest[source];
    for (int tries = 16; vertex != NONE; tries--) {
        const struct split *split = &work->vertices.items[vertex];
        if (split->uv.x == uv.x && split->uv.y == uv.y)
            break;
        vertex = tries ? split->earlier : NONE;
    }
    if (vertex == NONE) {
        ARRAY_PUSH(work->vertices, (struct split){source, uv, work->latest[source]});
        vertex = work->latest[source] = work->vertices.count - 1;
    }
    write_integer(&work->indices, vertex, 2);
    struct submesh *submesh = &work->submeshes.items[work->submeshes.count - 1];
    if (!submesh->index_count++ || vertex < submesh->lowest_vertex)
        submesh->lowest_vertex = vertex;
    if (vertex > submesh->highest_vertex)
        submesh->highest_vertex = vertex;
}

bool restream(struct mapgeo *map, const struct mapgeo_mesh *mesh, const vec2 *uvs, mesh_list *parts,
              struct error *error)
{
    struct splitter work = {.map = map, .mesh = mesh, .uv_stream = choose_stream(map, mesh)};
    work.stream_count = mesh->stream_count + (work.uv_stream == mesh->stream_count);
    if (!declare(&work, error))
        return false;
    ARRAY_RESERVE(work.vertices, mesh->vertex_count);
    work.latest = mem_alloc(mesh->vertex_count, sizeof *work.latest);
    memset(work.latest, 0xff, mesh->vertex_count * sizeof *work.latest);
    for (uint32_t i = 0; i < mesh->submesh_count; i++) {
        const struct submesh *old = &mesh->submeshes[i];
        for (size_t t = 0; t < old->index_count / 3; t++) {
            bool is_full = work.vertices.count + 3 > MAPGEO_VERTICES;
            if (is_full)
                finish_part(&work, parts);
            if (is_full || t == 0)
                start_submesh(&work, old);
            for (size_t k = 0; k < 3; k++)
                add_corner(&work, mesh_index(map, mesh, old->first_index + 3 * t + k), *uvs++);
        }
    }
    finish_part(&work, parts);
    free(work.vertices.items);
    free(work.latest);
    return true;
}

void restream_adopt(struct mapgeo_mesh *mesh, const struct mapgeo_mesh *part)
{
    mesh->vertex_count = part->vertex_count;
    mesh->stream_count = part->stream_count;
    mesh->declaration = part->declaration;
    memcpy(mesh->streams, part->streams, sizeof mesh->streams);
    mesh->index_count = part->index_count;
    mesh->index_buffer = part->index_buffer;
    mesh->submesh_count = part->submesh_count;
    mesh->submeshes = part->submeshes;
}
