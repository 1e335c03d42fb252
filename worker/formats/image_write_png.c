/* Apart from the other formats, so that the command can link it alone.
 *
 * PNG libraries stream through zlib, which takes nearly three times as long as libdeflate and gives
 * a larger file. A job waits for this at its very end. */
#include "worker/formats/image_write.h"

#include "common/memory.h"

#include <arpa/inet.h>
#include <libdeflate.h>
#include <string.h>

enum {
    FILTER_UP = 2,
    CHUNK_HEAD = 8, /* its length and type */
    CHUNK_FRAME = CHUNK_HEAD + 4,
    HEADER_SIZE = 13
};

static void put_u32(uint8_t *to, size_t value)
{
    memcpy(to, &(uint32_t){htonl((uint32_t)value)}, sizeof(uint32_t));
}

/* Frames the `size` bytes that are already in place, and returns where the next chunk starts. */
static uint8_t *close_chunk(uint8_t *chunk, const char type[4], size_t size)
{
    put_u32(chunk, size);
    memcpy(chunk + 4, type, 4);
    put_u32(chunk + CHUNK_HEAD + size, libdeflate_crc32(0, chunk + 4, 4 + size));
    return chunk + CHUNK_FRAME + size;
}

/* Each row as its difference from the one above. */
static uint8_t *filter_rows(const uint8_t *restrict pixels, size_t row_size, size_t height)
{
    uint8_t *restrict rows = mem_resize(NULL, height, row_size + 1);
    memcpy(rows + 1, pixels, row_size);
    for (size_t y = 0; y < height; y++) {
        rows[y * (row_size + 1)] = FILTER_UP;
        for (size_t at = y * row_size; y && at < (y + 1) * row_size; at++)
            rows[at + y + 1] = (uint8_t)(pixels[at] - pixels[at - row_size]);
    }
    return rows;
}

/* Samples of two bytes are big-endian. */
static struct buffer write_png(const void *pixels, int channels, uint8_t bytes, size_t width,
                               size_t height)
{
    static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    static const uint8_t color_types[] = {[1] = 0, [3] = 2, [4] = 6};
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        return (struct buffer){0};
    size_t row_size = width * (size_t)channels * bytes, size = (row_size + 1) * height;
    size_t room = libdeflate_zlib_compress_bound(compressor, size);
    uint8_t *file = mem_alloc(sizeof signature + HEADER_SIZE + room + (size_t)3 * CHUNK_FRAME, 1);
    uint8_t *chunk = mempcpy(file, signature, sizeof signature), *header = chunk + CHUNK_HEAD;
    put_u32(header, width);
    put_u32(header + 4, height);
    header[8] = 8 * bytes;
    header[9] = color_types[channels];
    chunk = close_chunk(chunk, "IHDR", HEADER_SIZE);
    uint8_t *rows = filter_rows(pixels, row_size, height);
    size = libdeflate_zlib_compress(compressor, rows, size, chunk + CHUNK_HEAD, room);
    size = (size_t)(close_chunk(close_chunk(chunk, "IDAT", size), "IEND", 0) - file);
    free(rows);
    libdeflate_free_compressor(compressor);
    return (struct buffer){mem_resize(file, size, 1), size};
}

struct buffer image_write_png(const uint8_t *pixels, int channels, size_t width, size_t height)
{
    return write_png(pixels, channels, sizeof *pixels, width, height);
}

struct buffer image_write_grey16_png(const uint16_t *values, size_t width, size_t height)
{
    uint16_t *samples = mem_resize(NULL, width * height, sizeof *samples);
    for (size_t i = 0; i < width * height; i++)
        samples[i] = htons(values[i]);
    struct buffer file = write_png(samples, 1, sizeof *samples, width, height);
    free(samples);
    return file;
}
