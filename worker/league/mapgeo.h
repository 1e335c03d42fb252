/* League of Legends map geometry. What a bake has no use for is kept as the bytes that it was, so a
 * file that is read and written again is the same file. */
#pragma once

#include "common/error.h"
#include "worker/formats/cursor.h"
#include "worker/league/block_list.h"

enum {
    MAPGEO_ELEMENTS = 15,
    MAPGEO_STREAMS = 8,
    MAPGEO_VERTICES = 65535,
};

enum element_name {
    ELEMENT_POSITION = 0,
    ELEMENT_NORMAL = 2,
    ELEMENT_DIFFUSE_UV = 7,
    ELEMENT_LIGHTMAP_UV = 14,
};

enum element_format {
    FORMAT_FLOAT2 = 1,
    FORMAT_FLOAT4 = 3,
    FORMAT_HALF2 = 7,
    FORMAT_HALF4 = 8,
};

enum render_flag {
    RENDER_DECAL = 1 << 0,
    RENDER_DISTORTION = 1 << 1,
    RENDER_WITH_EYE_CANDY = 1 << 2,
    RENDER_WITHOUT_EYE_CANDY = 1 << 3,
};

/* As in the file, unused slots included. */
struct declaration {
    uint32_t usage, count;
    struct element {
        uint32_t name, format;
    } elements[MAPGEO_ELEMENTS];
};

struct mapgeo_buffer {
    uint8_t layers;
    struct bytes bytes;
};

struct submesh {
    uint32_t hash;
    struct bytes material;
    uint32_t first_index, index_count, lowest_vertex, highest_vertex;
};

struct channel {
    struct bytes texture;
    float scale[2], bias[2];
};

struct mapgeo_mesh {
    struct bytes name;
    uint32_t vertex_count, stream_count, declaration, streams[MAPGEO_STREAMS];
    uint32_t index_count, index_buffer;
    uint32_t submesh_count;
    const struct submesh *submeshes;
    struct channel baked;
    /* The bytes before the submeshes, between them and `baked`, and after it. */
    struct bytes before, between, after;

    /* Read from those bytes, and never written. */
    uint8_t layers, qualities; /* masks */
    uint32_t region, controller, render_flags;
    bool two_sided;
    float transform[16];
    struct channel stationary;
    struct channel paint; /* or the override that stands for it */
    bool has_overrides;
};

typedef ARRAY(struct mapgeo_buffer) buffer_list;

struct mapgeo {
    uint32_t version;
    struct bytes heading; /* up to the declarations */
    ARRAY(struct declaration) declarations;
    buffer_list vertex_buffers, index_buffers;
    ARRAY(struct mapgeo_mesh) meshes;
    struct bytes ending; /* bucket grids and reflectors */
    block_list blocks;   /* what the above own */
};

/* Borrows `file`. Fails unless it ends where its last section does, and every mesh's streams and
 * submeshes lie within its buffers. Call mapgeo_free even after a failure. */
bool mapgeo_read(struct mapgeo *map, struct bytes file, struct error *error);
void mapgeo_free(struct mapgeo *map);

struct buffer mapgeo_write(const struct mapgeo *map);

/* In bytes; 0 for a format that the game does not take. */
size_t element_size(struct element element);
size_t declaration_stride(const struct declaration *declaration);
