#include "worker/formats/ktx2.h"

#include "worker/formats/writer.h"

#include <zstd.h>

enum {
    VK_FORMAT_E5B9G9R9_UFLOAT_PACK32 = 123,
    SUPERCOMPRESSION_ZSTD = 2,
    ZSTD_LEVEL = 1,
    DESCRIPTOR_OFFSET = 104, /* after the header, the index and one level's entry */
    DESCRIPTOR_SIZE = 28 + 6 * 16,
};

static const char identifier[12] = "\xabKTX 20\xbb\r\n\x1a\n";
static const char only_pair[] = "KTXwriter\0bakefarm";

uint32_t rgb9e5_pack(vec3 color)
{
    vec3 held = {clampf(color.x, 0, RGB9E5_MAX), clampf(color.y, 0, RGB9E5_MAX),
                 clampf(color.z, 0, RGB9E5_MAX)};
    float largest = maxf(v3_largest(held), 0x1p-16f), per_step;
    uint32_t bits;
    memcpy(&bits, &largest, sizeof bits);
    /* Half a step is added first, since rounding may carry into the next exponent. */
    uint32_t exponent = ((bits + 0x4000) >> 23) - (127 - 16);
    memcpy(&per_step, &(uint32_t){(127 + 24 - exponent) << 23}, sizeof per_step);
    return exponent << 27 | (uint32_t)(held.z * per_step + 0.5) << 18 |
           (uint32_t)(held.y * per_step + 0.5) << 9 | (uint32_t)(held.x * per_step + 0.5);
}

#define WRITE_WORDS(out, ...) \
    write_words(out, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

/* Khronos's data format descriptor: RGB, BT.709, linear, 4 bytes a texel. Each channel has a
 * sample for its mantissa and one for the exponent: {offset, bits - 1, channel}, position, range.
 */
static void write_descriptor(writer *out)
{
    WRITE_WORDS(out, DESCRIPTOR_SIZE, 0, 2 | (DESCRIPTOR_SIZE - 4) << 16, 0x010101, 0, 4, 0);
    for (uint32_t channel = 0; channel < 3; channel++) {
        WRITE_WORDS(out, 9 * channel | 8 << 16 | channel << 24, 0, 0, 8448);
        WRITE_WORDS(out, 27 | 4 << 16 | (0x20 | channel) << 24, 0, 15, 31);
    }
}

struct buffer ktx2_write(const struct ktx2_image *image)
{
    size_t plain = image->width * image->height * (image->depth ? image->depth : 1) * 4;
    const uint32_t pairs_offset = DESCRIPTOR_OFFSET + DESCRIPTOR_SIZE,
                   pairs_size = 4 + (sizeof only_pair + 3) / 4 * 4,
                   level_offset = pairs_offset + pairs_size;
    size_t room = image->zstd ? ZSTD_compressBound(plain) : plain, stored = plain;
    writer out = {0};
    ARRAY_RESERVE(out, level_offset + room);
    memset(out.items, 0, level_offset);
    if (image->zstd)
        stored = ZSTD_compress(out.items + level_offset, room, image->texels, plain, ZSTD_LEVEL);
    else
        memcpy(out.items + level_offset, image->texels, plain);
    if (ZSTD_isError(stored)) {
        free(out.items);
        return (struct buffer){0};
    }

    memcpy(out.items, identifier, sizeof identifier);
    out.count = sizeof identifier;
    /* Format, type size, extent, layers, faces, levels, supercompression. */
    WRITE_WORDS(&out, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 4, image->width, image->height,
                image->depth, 0, 1, 1, image->zstd ? SUPERCOMPRESSION_ZSTD : 0);
    WRITE_WORDS(&out, DESCRIPTOR_OFFSET, DESCRIPTOR_SIZE, pairs_offset, pairs_size, 0, 0, 0, 0);
    WRITE_WORDS(&out, level_offset, 0, stored, (uint64_t)stored >> 32, plain,
                (uint64_t)plain >> 32);
    write_descriptor(&out);
    write_integer(&out, sizeof only_pair, 4);
    memcpy(out.items + out.count, only_pair, sizeof only_pair);
    return (struct buffer){out.items, level_offset + stored};
}
