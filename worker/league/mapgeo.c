#include "worker/league/mapgeo.h"

#include "worker/formats/writer.h"
#include "worker/scene/limits.h"

#define PAINT_SAMPLER "BAKED_DIFFUSE_TEXTURE"

/* Sizes in bytes. */
enum {
    LEAST_MESH = 100,
    LEAST_SUBMESH = 24,
    BOX = 24,
    POINT_LIGHT = 12,
    HARMONICS = 108,
    GRID_FRAME = 32,
    BUCKET = 20,
    REFLECTOR = 100
};

struct parser {
    struct mapgeo *map;
    struct cursor in;
    bool has_point_lights;
    uint32_t paint_sampler;
    struct error *error;
};

size_t element_size(struct element element)
{
    static const uint8_t sizes[] = {4, 8, 12, 16, 4, 4, 4, 4, 8};
    return element.format < COUNT_OF(sizes) ? sizes[element.format] : 0;
}

size_t declaration_stride(const struct declaration *declaration)
{
    size_t stride = 0;
    for (uint32_t i = 0; i < declaration->count; i++)
        stride += element_size(declaration->elements[i]);
    return stride;
}

static bool is_whole(const struct parser *parser, const char *section)
{
    return !parser->in.broken || error_set(parser->error, ERROR_BAD_INPUT,
                                           "the file is cut off or damaged in its %s", section);
}

static bool read_heading(struct parser *parser)
{
    struct cursor *in = &parser->in, start = *in;
    struct bytes magic = cursor_take(in, 4);
    if (!in->broken && !bytes_start_with(magic, "OEGM"))
        return error_set(parser->error, ERROR_BAD_INPUT,
                         "not a .mapgeo file: it does not start with OEGM");
    uint32_t version = parser->map->version = cursor_integer(in, 4);
    if (!in->broken && (version < 5 || version == 8 || version == 10 || version > 18))
        return error_set(parser->error, ERROR_BAD_INPUT,
                         "version %u is unknown: those read are 5 to 7, 9, and 11 to 18", version);
    parser->has_point_lights = version < 7 && cursor_integer(in, 1);
    for (int i = 0; version < 17 && i < (version >= 9) + (version >= 11); i++)
        cursor_counted(in, 4);
    for (uint32_t left = version >= 17 ? cursor_count(in, 8) : 0; left; left--) {
        uint32_t index = cursor_integer(in, 4);
        struct bytes name = cursor_counted(in, 4);
        if (name.size == strlen(PAINT_SAMPLER) && bytes_start_with(name, PAINT_SAMPLER))
            parser->paint_sampler = index;
    }
    parser->map->heading = cursor_since(in, start);
    return is_whole(parser, "header");
}

static bool read_declarations(struct parser *parser)
{
    for (uint32_t left = cursor_count(&parser->in, sizeof(struct declaration)); left; left--) {
        struct declaration declaration;
        memcpy(&declaration, cursor_take(&parser->in, sizeof declaration).data, sizeof declaration);
        ARRAY_PUSH(parser->map->declarations, declaration);
    }
    return is_whole(parser, "vertex declarations");
}

static bool read_buffers(struct parser *parser, buffer_list *buffers, const char *section)
{
    for (uint32_t left = cursor_count(&parser->in, 4); left && !parser->in.broken; left--) {
        uint8_t layers = parser->map->version >= 13 ? cursor_integer(&parser->in, 1) : UINT8_MAX;
        struct bytes bytes = cursor_counted(&parser->in, 4);
        ARRAY_PUSH(*buffers, (struct mapgeo_buffer){layers, bytes});
    }
    return is_whole(parser, section);
}

static struct channel read_channel(struct cursor *in)
{
    struct channel channel = {.texture = cursor_counted(in, 4)};
    cursor_floats(in, channel.scale, 2);
    cursor_floats(in, channel.bias, 2);
    return channel;
}

static void read_submeshes(struct parser *parser, struct mapgeo_mesh *mesh)
{
    struct cursor *in = &parser->in;
    mesh->submesh_count = cursor_count(in, LEAST_SUBMESH);
    struct submesh *items = mem_alloc(mesh->submesh_count, sizeof *items);
    mesh->submeshes = blocks_keep(&parser->map->blocks, items);
    for (uint32_t i = 0; i < mesh->submesh_count; i++) {
        items[i].hash = cursor_integer(in, 4);
        items[i].material = cursor_counted(in, 4);
        items[i].first_index = cursor_integer(in, 4);
        items[i].index_count = cursor_integer(in, 4);
        items[i].lowest_vertex = cursor_integer(in, 4);
        items[i].highest_vertex = cursor_integer(in, 4);
    }
}

static void read_placing(struct parser *parser, struct mapgeo_mesh *mesh)
{
    struct cursor *in = &parser->in, start = *in;
    uint32_t version = parser->map->version;
    mesh->two_sided = version != 5 && cursor_integer(in, 1);
    cursor_take(in, BOX);
    cursor_floats(in, mesh->transform, 16);
    mesh->qualities = cursor_integer(in, 1);
    if (version >= 7 && version <= 12)
        mesh->layers = cursor_integer(in, 1);
    cursor_take(in, version >= 14); /* how it changes between layers */
    mesh->render_flags = cursor_integer(in, (version >= 11) + (version >= 16));
    cursor_take(in, (parser->has_point_lights ? POINT_LIGHT : 0) + (version < 9 ? HARMONICS : 0));
    mesh->between = cursor_since(in, start);
}

static void read_other_channels(struct parser *parser, struct mapgeo_mesh *mesh)
{
    struct cursor *in = &parser->in, start = *in;
    uint32_t version = parser->map->version;
    if (version >= 9)
        mesh->stationary = read_channel(in);
    if (version >= 12 && version <= 16)
        mesh->paint = read_channel(in);
    if (version >= 17) {
        for (uint32_t left = cursor_count(in, 8); left; left--) {
            uint32_t sampler = cursor_integer(in, 4);
            struct bytes texture = cursor_counted(in, 4);
            mesh->has_overrides |= texture.size > 0;
            if (sampler == parser->paint_sampler)
                mesh->paint.texture = texture;
        }
        cursor_floats(in, mesh->paint.scale, 2);
        cursor_floats(in, mesh->paint.bias, 2);
    }
    mesh->after = cursor_since(in, start);
}

static bool read_mesh(struct parser *parser, struct mapgeo_mesh *mesh)
{
    struct cursor *in = &parser->in;
    uint32_t version = parser->map->version;
    if (version <= 11)
        mesh->name = cursor_counted(in, 4);
    mesh->vertex_count = cursor_integer(in, 4);
    mesh->stream_count = cursor_integer(in, 4);
    mesh->declaration = cursor_integer(in, 4);
    if (mesh->stream_count > MAPGEO_STREAMS)
        return error_set(parser->error, ERROR_BAD_INPUT, "it claims %u vertex streams",
                         mesh->stream_count);
    for (uint32_t i = 0; i < mesh->stream_count; i++)
        mesh->streams[i] = cursor_integer(in, 4);
    mesh->index_count = cursor_integer(in, 4);
    mesh->index_buffer = cursor_integer(in, 4);
    struct cursor start = *in;
    mesh->layers = version >= 13 ? cursor_integer(in, 1) : UINT8_MAX;
    mesh->region = version >= 18 ? cursor_integer(in, 4) : 0;
    mesh->controller = version >= 15 ? cursor_integer(in, 4) : 0;
    mesh->before = cursor_since(in, start);
    read_submeshes(parser, mesh);
    read_placing(parser, mesh);
    mesh->baked = read_channel(in);
    read_other_channels(parser, mesh);
    return is_whole(parser, "record");
}

static bool check_stream(const struct mapgeo *map, const struct mapgeo_mesh *mesh, uint32_t stream,
                         struct error *error)
{
    if ((uint64_t)mesh->declaration + stream >= map->declarations.count ||
        mesh->streams[stream] >= map->vertex_buffers.count)
        return error_set(error, ERROR_BAD_INPUT, "it names a vertex stream that is not there");
    const struct declaration *declaration = &map->declarations.items[mesh->declaration + stream];
    if (declaration->count > MAPGEO_ELEMENTS)
        return error_set(error, ERROR_BAD_INPUT, "its vertices claim %u elements",
                         declaration->count);
    for (uint32_t i = 0; i < declaration->count; i++)
        if (!element_size(declaration->elements[i]))
            return error_set(error, ERROR_BAD_INPUT, "its vertices have the unknown format %u",
                             declaration->elements[i].format);
    return mesh->vertex_count * declaration_stride(declaration) <=
               map->vertex_buffers.items[mesh->streams[stream]].bytes.size ||
           error_set(error, ERROR_BAD_INPUT, "its vertex buffer is too short for %u vertices",
                     mesh->vertex_count);
}

static bool check_mesh(const struct mapgeo *map, const struct mapgeo_mesh *mesh,
                       struct error *error)
{
    for (uint32_t i = 0; i < mesh->stream_count; i++)
        if (!check_stream(map, mesh, i, error))
            return false;
    if (mesh->index_buffer >= map->index_buffers.count)
        return error_set(error, ERROR_BAD_INPUT, "it names an index buffer that is not there");
    size_t indices = map->index_buffers.items[mesh->index_buffer].bytes.size / 2;
    for (uint32_t i = 0; i < mesh->submesh_count; i++)
        if ((uint64_t)mesh->submeshes[i].first_index + mesh->submeshes[i].index_count > indices)
            return error_set(error, ERROR_BAD_INPUT, "submesh %u runs past its index buffer", i);
    return true;
}

static bool read_meshes(struct parser *parser)
{
    uint32_t count = cursor_count(&parser->in, LEAST_MESH);
    if (!limit_check(count, LIMIT_NODES, "meshes", parser->error))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        struct mapgeo_mesh mesh = {0};
        if (!read_mesh(parser, &mesh) || !check_mesh(parser->map, &mesh, parser->error))
            return error_context(parser->error, "mesh %u", i);
        ARRAY_PUSH(parser->map->meshes, mesh);
    }
    return is_whole(parser, "meshes");
}

static void skip_bucket_grid(struct cursor *in, uint32_t version)
{
    cursor_take(in, 4 * ((version >= 15) + (version >= 18)) + GRID_FRAME);
    uint64_t side = cursor_integer(in, 2);
    bool disabled = cursor_integer(in, 1), has_masks = cursor_integer(in, 1) & 1;
    uint64_t vertices = cursor_integer(in, 4), indices = cursor_integer(in, 4);
    if (!disabled)
        cursor_take(in, sizeof(vec3) * vertices + 2 * indices + BUCKET * side * side +
                            (has_masks ? indices / 3 : 0));
}

static bool read_ending(struct parser *parser)
{
    struct cursor *in = &parser->in;
    uint32_t version = parser->map->version;
    parser->map->ending = in->rest;
    for (uint32_t left = version >= 15 ? cursor_count(in, GRID_FRAME) : 1; left; left--)
        skip_bucket_grid(in, version);
    if (!is_whole(parser, "bucket grids"))
        return false;
    if (version >= 13)
        cursor_take(in, (uint64_t)cursor_integer(in, 4) * REFLECTOR);
    return is_whole(parser, "reflectors") &&
           (!in->rest.size ||
            error_set(parser->error, ERROR_BAD_INPUT,
                      "%zu bytes follow its last section, so it is not laid out as version %u is",
                      in->rest.size, version));
}

bool mapgeo_read(struct mapgeo *map, struct bytes file, struct error *error)
{
    *map = (struct mapgeo){0};
    struct parser parser = {
        .map = map, .in = {.rest = file}, .paint_sampler = UINT32_MAX, .error = error};
    return read_heading(&parser) && read_declarations(&parser) &&
           read_buffers(&parser, &map->vertex_buffers, "vertex buffers") &&
           read_buffers(&parser, &map->index_buffers, "index buffers") && read_meshes(&parser) &&
           read_ending(&parser);
}

void mapgeo_free(struct mapgeo *map)
{
    free(map->declarations.items);
    free(map->vertex_buffers.items);
    free(map->index_buffers.items);
    free(map->meshes.items);
    blocks_free(&map->blocks);
}

static void write_buffers(writer *out, const buffer_list *buffers, uint32_t version)
{
    write_integer(out, buffers->count, 4);
    for (size_t i = 0; i < buffers->count; i++) {
        write_integer(out, buffers->items[i].layers, version >= 13);
        write_counted(out, buffers->items[i].bytes, 4);
    }
}

static void write_mesh(writer *out, const struct mapgeo_mesh *mesh, uint32_t version)
{
    if (version <= 11)
        write_counted(out, mesh->name, 4);
    write_words(out, (uint32_t[]){mesh->vertex_count, mesh->stream_count, mesh->declaration}, 3);
    write_words(out, mesh->streams, mesh->stream_count);
    write_words(out, (uint32_t[]){mesh->index_count, mesh->index_buffer}, 2);
    write_bytes(out, mesh->before);
    write_integer(out, mesh->submesh_count, 4);
    for (uint32_t i = 0; i < mesh->submesh_count; i++) {
        const struct submesh *part = &mesh->submeshes[i];
        write_integer(out, part->hash, 4);
        write_counted(out, part->material, 4);
        write_words(out, (uint32_t[]){part->first_index, part->index_count}, 2);
        write_words(out, (uint32_t[]){part->lowest_vertex, part->highest_vertex}, 2);
    }
    write_bytes(out, mesh->between);
    write_counted(out, mesh->baked.texture, 4);
    write_words(out, mesh->baked.scale, 2);
    write_words(out, mesh->baked.bias, 2);
    write_bytes(out, mesh->after);
}

struct buffer mapgeo_write(const struct mapgeo *map)
{
    writer out = {0};
    write_bytes(&out, map->heading);
    write_integer(&out, map->declarations.count, 4);
    write_words(&out, map->declarations.items,
                map->declarations.count * sizeof(struct declaration) / 4);
    write_buffers(&out, &map->vertex_buffers, map->version);
    write_buffers(&out, &map->index_buffers, map->version);
    write_integer(&out, map->meshes.count, 4);
    for (size_t i = 0; i < map->meshes.count; i++)
        write_mesh(&out, &map->meshes.items[i], map->version);
    write_bytes(&out, map->ending);
    return (struct buffer){out.items, out.count};
}
