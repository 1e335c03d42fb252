#include "worker/league/relight.h"

#include "common/game_hash.h"
#include "worker/league/restream.h"
#include "worker/league/shapes.h"

struct relighting {
    struct mapgeo *map;
    const struct geometry *geometry;
    const struct atlas *atlas;
    struct shapes shapes;
    size_t mesh_count;     /* before any is split */
    uint32_t *instance_of; /* by mesh, for those that have a shape */
    uint32_t *page_of;     /* by mesh; NO_PAGE if it gets no lightmap */
    mesh_list *parts;      /* by shape; none until it is restreamed */
};

static bool match_instances(struct relighting *work, struct error *error)
{
    const struct geometry *geometry = work->geometry;
    uint32_t *pages = mem_alloc(geometry->instance_count, sizeof *pages), next = 0;
    for (size_t i = 0; i < work->atlas->chart_count; i++)
        pages[work->atlas->charts[i].instance] = work->atlas->charts[i].page + 1;
    bool ok = true;
    for (size_t i = 0; ok && i < work->mesh_count; i++) {
        uint32_t shape = work->shapes.of_mesh[i];
        work->page_of[i] = NO_PAGE;
        if (shape == NO_SHAPE)
            continue;
        ok = next < geometry->instance_count && geometry->instances[next].triangle_count ==
                                                    work->shapes.all.items[shape].triangle_count;
        if (ok && pages[next])
            work->page_of[i] = pages[next] - 1;
        work->instance_of[i] = next++;
    }
    free(pages);
    return ok || error_set(error, ERROR_INTERNAL, "the map is not the scene that was baked");
}

static void reserve_name(json_t *taken, struct bytes texture)
{
    char *path = bytes_to_text(texture);
    json_object_set_new(taken, game_hashed_name(game_hash(path)).text, json_true());
    free(path);
}

static json_t *name_pages(const struct relighting *work, const char *folder)
{
    json_t *taken = json_object(), *paths = json_array();
    for (size_t i = 0; i < work->mesh_count; i++) {
        const struct mapgeo_mesh *mesh = &work->map->meshes.items[i];
        if (work->page_of[i] == NO_PAGE)
            reserve_name(taken, mesh->baked.texture);
        reserve_name(taken, mesh->stationary.texture);
        reserve_name(taken, mesh->paint.texture);
    }
    for (size_t number = 0; json_array_size(paths) < work->atlas->page_count; number++) {
        json_t *path = json_sprintf("%s/%zu.tex", folder, number);
        if (!json_object_get(taken, game_hashed_name(game_hash(json_string_value(path))).text))
            json_array_append(paths, path);
        json_decref(path);
    }
    json_decref(taken);
    return paths;
}

/* The mesh's own UVs, in the order of the file's corners, for the caller to free. */
static vec2 *corner_uvs(const struct relighting *work, const struct shape *shape, uint32_t number)
{
    const struct instance *instance = &work->geometry->instances[number];
    const struct placement *placement = &work->atlas->placements[number];
    bool swapped = shape->swapped != !!(instance->flags & INSTANCE_MIRRORED);
    vec2 *uvs = mem_alloc(shape->triangle_count, 3 * sizeof *uvs);
    for (size_t t = 0; t < shape->triangle_count; t++) {
        size_t triangle = instance->first_triangle + t;
        for (size_t k = 0; k < 3 && work->atlas->chart_of_triangle[triangle] != NO_CHART; k++) {
            vec2 uv = v2_sub(work->atlas->uvs[triangle].corners[swapped ? (3 - k) % 3 : k],
                             placement->bias);
            uvs[3 * t + k] = (vec2){clampf(uv.x / placement->scale.x, 0, 1),
                                    clampf(uv.y / placement->scale.y, 0, 1)};
        }
    }
    return uvs;
}

/* A mesh that outgrows its indices goes on in new meshes at the end, so that none is renumbered. */
static bool light_mesh(struct relighting *work, size_t index, const json_t *paths,
                       struct error *error)
{
    uint32_t shape = work->shapes.of_mesh[index], instance = work->instance_of[index];
    const struct placement *placement = &work->atlas->placements[instance];
    struct mapgeo_mesh mesh = work->map->meshes.items[index];
    mesh.baked = (struct channel){
        bytes_of_text(json_string_value(json_array_get(paths, work->page_of[index]))),
        {placement->scale.x, placement->scale.y},
        {placement->bias.x, placement->bias.y}};
    work->map->meshes.items[index] = mesh;
    if (placement->kind != PLACEMENT_UNWRAPPED)
        return true;
    mesh_list *parts = &work->parts[shape];
    vec2 *uvs = parts->count ? NULL : corner_uvs(work, &work->shapes.all.items[shape], instance);
    bool ok = !uvs || restream(work->map, &mesh, uvs, parts, error);
    free(uvs);
    for (size_t i = 0; i < parts->count; i++) {
        restream_adopt(&mesh, &parts->items[i]);
        if (i)
            ARRAY_PUSH(work->map->meshes, mesh);
        else
            work->map->meshes.items[index] = mesh;
    }
    return ok || error_context(error, "mesh %zu", index);
}

/* A mesh's references to one kind of buffer. */
static uint32_t *references(struct mapgeo *map, const buffer_list *buffers, size_t mesh,
                            uint32_t *count)
{
    struct mapgeo_mesh *user = &map->meshes.items[mesh];
    *count = buffers == &map->index_buffers ? 1 : user->stream_count;
    return buffers == &map->index_buffers ? &user->index_buffer : user->streams;
}

/* Drops the buffers that no mesh uses, and gives new ones the layers of their users. */
static void tidy_buffers(struct mapgeo *map, buffer_list *buffers, size_t old_count)
{
    uint32_t *places = mem_alloc(buffers->count, sizeof *places), count, kept = 0;
    for (size_t i = 0; i < map->meshes.count; i++) {
        const uint32_t *used = references(map, buffers, i, &count);
        for (uint32_t k = 0; k < count; k++) {
            places[used[k]] = true;
            if (used[k] >= old_count)
                buffers->items[used[k]].layers |= map->meshes.items[i].layers;
        }
    }
    for (size_t i = 0; i < buffers->count; i++)
        if (places[i])
            buffers->items[places[i] = kept++] = buffers->items[i];
    buffers->count = kept;
    for (size_t i = 0; i < map->meshes.count; i++) {
        uint32_t *used = references(map, buffers, i, &count);
        for (uint32_t k = 0; k < count; k++)
            used[k] = places[used[k]];
    }
    free(places);
}

static json_t *light_meshes(struct relighting *work, const char *folder, struct error *error)
{
    struct mapgeo *map = work->map;
    size_t vertex_buffers = map->vertex_buffers.count, index_buffers = map->index_buffers.count;
    json_t *paths = name_pages(work, folder);
    for (size_t i = 0; i < work->mesh_count; i++) {
        if (work->page_of[i] != NO_PAGE && !light_mesh(work, i, paths, error)) {
            json_decref(paths);
            return NULL;
        }
    }
    tidy_buffers(map, &map->vertex_buffers, vertex_buffers);
    tidy_buffers(map, &map->index_buffers, index_buffers);
    return paths;
}

json_t *relight_meshes(struct map *map, const struct geometry *geometry, const struct atlas *atlas,
                       const char *folder, struct error *error)
{
    size_t count = map->mapgeo.meshes.count;
    struct relighting work = {.map = &map->mapgeo,
                              .geometry = geometry,
                              .atlas = atlas,
                              .mesh_count = count,
                              .instance_of = mem_alloc(count, sizeof *work.instance_of),
                              .page_of = mem_alloc(count, sizeof *work.page_of),
                              .parts = mem_alloc(count, sizeof *work.parts)};
    json_t *paths = shapes_find(&work.shapes, work.map, error) && match_instances(&work, error)
                        ? light_meshes(&work, folder, error)
                        : NULL;
    for (size_t i = 0; i < count; i++)
        free(work.parts[i].items);
    free(work.parts);
    free(work.page_of);
    free(work.instance_of);
    shapes_free(&work.shapes);
    return paths;
}
