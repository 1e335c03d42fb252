#include "common/memory.h"
#include "worker/gi2d/input/tiled_parts.h"

#include <nettle/base64.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

/* In all of a map's layers that are read. */
#define MOST_CELLS (1 << 26)
/* The rest of a tile's number says how it is flipped. */
#define TILE_BITS 0x0fffffffU

/* In tiles, with Y down. */
struct extent {
    int64_t x, y, width, height;
};

static struct extent extent_of(const struct entry *entry)
{
    return (struct extent){(int64_t)entry_number(entry, "x", -TILED_FARTHEST, TILED_FARTHEST, 0),
                           (int64_t)entry_number(entry, "y", -TILED_FARTHEST, TILED_FARTHEST, 0),
                           (int64_t)entry_number(entry, "width", 0, TILED_FARTHEST, REQUIRED),
                           (int64_t)entry_number(entry, "height", 0, TILED_FARTHEST, REQUIRED)};
}

static struct extent extent_of_chunks(const struct entry *layer)
{
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < entry_count(layer, "chunks"); i++) {
        struct entry entry = entry_item(layer, "chunks", i);
        struct extent chunk = extent_of(&entry);
        low[0] = fmin(low[0], (double)chunk.x);
        low[1] = fmin(low[1], (double)chunk.y);
        high[0] = fmax(high[0], (double)(chunk.x + chunk.width));
        high[1] = fmax(high[1], (double)(chunk.y + chunk.height));
    }
    return isinf(low[0])
               ? (struct extent){0}
               : (struct extent){(int64_t)low[0], (int64_t)low[1], (int64_t)(high[0] - low[0]),
                                 (int64_t)(high[1] - low[1])};
}

static void bounds_of(const struct tiled *tiled, struct extent extent, const double offset[2],
                      double bounds[4])
{
    bounds[0] = (double)extent.x * tiled->tile[0] + offset[0];
    bounds[3] = tiled->height - (double)extent.y * tiled->tile[1] - offset[1];
    bounds[2] = bounds[0] + (double)extent.width * tiled->tile[0];
    bounds[1] = bounds[3] - (double)extent.height * tiled->tile[1];
}

void tiled_measure(struct tiled *tiled, const struct entry *layer)
{
    struct extent extent = extent_of_chunks(layer);
    double bounds[4];
    bounds_of(tiled, extent, (double[2]){0}, bounds);
    for (int i = 0; i < 4 && extent.width; i++)
        tiled->bounds[i] = (i < 2 ? fmin : fmax)(tiled->bounds[i], bounds[i]);
}

/* Whether `packed` holds exactly `size` bytes, which it then puts in `out`. */
static bool unpack(const char *compression, struct bytes packed, uint8_t *out, size_t size)
{
    if (!*compression)
        return packed.size == size && memcpy(out, packed.data, size);
    if (strcmp(compression, "zstd") == 0)
        return ZSTD_decompress(out, size, packed.data, packed.size) == size;
    z_stream stream = {.next_in = (uint8_t *)packed.data,
                       .avail_in = (uInt)packed.size,
                       .next_out = out,
                       .avail_out = (uInt)size};
    /* The 32 takes zlib's header and gzip's. */
    bool whole = inflateInit2(&stream, MAX_WBITS + 32) == Z_OK &&
                 inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    return whole;
}

static bool decode_text(const json_t *data, const char *compression, uint32_t *tiles, size_t count)
{
    size_t length = json_string_length(data), size = BASE64_DECODE_LENGTH(length);
    uint8_t *packed = mem_alloc(size + 1, 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    bool whole = base64_decode_update(&decoder, &size, packed, length, json_string_value(data)) &&
                 unpack(compression, (struct bytes){packed, size}, (uint8_t *)tiles, 4 * count);
    free(packed);
    return whole;
}

static bool decode_array(const json_t *data, uint32_t *tiles, size_t count)
{
    bool whole = json_array_size(data) == count;
    for (size_t i = 0; whole && i < count; i++) {
        double number = json_number_value(json_array_get(data, i));
        /* Some exporters write the flags of a flipped tile as a sign. */
        whole = json_is_number(json_array_get(data, i)) && fabs(number) <= UINT32_MAX;
        tiles[i] = whole ? (uint32_t)(int64_t)number : 0;
    }
    return whole;
}

static bool has_room(struct tiled *tiled, const struct entry *entry, struct extent extent)
{
    tiled->cells += (double)extent.width * (double)extent.height;
    if (tiled->cells > MOST_CELLS)
        entry_fail(entry, ERROR_TOO_LARGE, "a map's layers of walls are limited to %d tiles in all",
                   MOST_CELLS);
    return !entry->reading->failed && extent.width && extent.height;
}

/* Marks the tiles of a layer or chunk in `marks`, which cover `whole`. */
static void mark(const struct entry *entry, const char *compression, struct extent part,
                 struct extent whole, char *marks)
{
    size_t count = (size_t)(part.width * part.height);
    uint32_t *tiles = mem_alloc(count, sizeof *tiles);
    const json_t *data = entry_field(entry, "data");
    if (!(json_is_string(data) ? decode_text(data, compression, tiles, count)
                               : decode_array(data, tiles, count)))
        entry_fail(entry, ERROR_BAD_INPUT, "data must hold width x height = %zu tiles", count);
    for (int64_t y = 0; y < part.height; y++)
        for (int64_t x = 0; x < part.width; x++)
            if (tiles[y * part.width + x] & TILE_BITS)
                marks[(part.y - whole.y + y) * whole.width + part.x - whole.x + x] = '#';
    free(tiles);
}

json_t *tiled_read_tiles(struct tiled *tiled, const struct entry *layer,
                         const struct heritage *heritage, bool *full)
{
    bool chunked = entry_field(layer, "chunks");
    struct extent whole = chunked ? extent_of_chunks(layer) : extent_of(layer);
    const char *compression = entry_text(layer, "compression", "");
    if (!has_room(tiled, layer, whole))
        return NULL;
    size_t width = (size_t)whole.width, count = width * (size_t)whole.height;
    char *marks = memset(mem_resize(NULL, count, 1), '.', count);
    if (!chunked)
        mark(layer, compression, whole, whole, marks);
    for (size_t i = 0; i < entry_count(layer, "chunks"); i++) {
        struct entry chunk = entry_item(layer, "chunks", i);
        if (has_room(tiled, &chunk, extent_of(&chunk)))
            mark(&chunk, compression, extent_of(&chunk), whole, marks);
    }
    *full = !memchr(marks, '.', count);
    json_t *shape = NULL;
    if (memchr(marks, '#', count)) {
        double bounds[4];
        bounds_of(tiled, whole, heritage->offset, bounds);
        shape = json_pack("{ss s[ffff] s[]}", "name", entry_text(layer, "name", ""), "bounds",
                          bounds[0], bounds[1], bounds[2], bounds[3], "tiles");
        for (size_t at = 0; at < count; at += width)
            json_array_append_new(json_object_get(shape, "tiles"), json_stringn(marks + at, width));
    }
    free(marks);
    return shape;
}
