#include "worker/league/texture.h"

#include "worker/formats/cursor.h"
#include "worker/formats/image_read.h"
#include "worker/formats/writer.h"
#include "worker/league/blocks.h"

enum {
    TEX_BC3 = 12,
    DDS_HAS_ALPHA = 0x1,
    DDS_HAS_CODE = 0x4,
    DDS_IS_RGB = 0x40,
};

#define FOUR(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

struct dds_header {
    uint32_t magic, size, flags, height, width, top_size, depth, levels, reserved[11];
    uint32_t format_size, format_flags, code, bits, masks[4];
    uint32_t caps[5];
};

struct encoding {
    size_t size; /* of a block, or of a texel; 0 if the format is not read */
    void (*decode)(const uint8_t *block, uint8_t texels[16][4]);
    uint32_t masks[4]; /* without `decode`: where a texel has its bytes of R, G, B and A */
};

static const struct encoding bc1 = {.size = 8, .decode = bc1_decode},
                             bc3 = {.size = 16, .decode = bc3_decode},
                             bc7 = {.size = 16, .decode = bc7_decode},
                             bgra = {.size = 4, .masks = {0xff0000, 0xff00, 0xff, 0xff000000}},
                             rgba = {.size = 4, .masks = {0xff, 0xff00, 0xff0000, 0xff000000}};

struct layout {
    struct encoding encoding;
    size_t width, height;
    uint32_t levels;
    bool smallest_first;
};

bool texture_is_known(struct bytes file)
{
    return bytes_start_with(file, "TEX") || bytes_start_with(file, "DDS ");
}

static struct layout read_tex_header(struct cursor *in)
{
    struct layout layout = {.smallest_first = true};
    cursor_take(in, 4);
    layout.width = cursor_integer(in, 2);
    layout.height = cursor_integer(in, 2);
    cursor_take(in, 1);
    uint32_t format = cursor_integer(in, 1), kind = cursor_integer(in, 1);
    layout.levels = cursor_integer(in, 1) & 1 ? TEXTURE_MOST_LEVELS : 1;
    const struct encoding *const known[] = {
        [10] = &bc1, [11] = &bc1, [TEX_BC3] = &bc3, [13] = &bc7, [20] = &bgra};
    if (kind == 0 && format < COUNT_OF(known) && known[format])
        layout.encoding = *known[format];
    return layout;
}

static struct encoding dxgi_encoding(uint32_t format)
{
    /* Each is followed by its sRGB twin, but for BGRA. */
    const struct encoding *const known[] = {
        [28] = &rgba, [29] = &rgba, [71] = &bc1,  [72] = &bc1, [77] = &bc3,
        [78] = &bc3,  [87] = &bgra, [91] = &bgra, [98] = &bc7, [99] = &bc7};
    return format < COUNT_OF(known) && known[format] ? *known[format] : (struct encoding){0};
}

static struct encoding masked_encoding(const struct dds_header *header)
{
    struct encoding encoding = {.size = header->bits == 24 ? 3 : header->bits == 32 ? 4 : 0};
    for (int i = 0; i < (header->format_flags & DDS_HAS_ALPHA ? 4 : 3); i++) {
        uint32_t mask = encoding.masks[i] = header->masks[i];
        if (!mask || mask >> __builtin_ctz(mask) != 0xff)
            encoding.size = 0;
    }
    return encoding;
}

static struct layout read_dds_header(struct cursor *in)
{
    struct dds_header header = {0};
    struct bytes taken = cursor_take(in, sizeof header);
    memcpy(&header, taken.data, taken.size);
    struct layout layout = {.width = header.width,
                            .height = header.height,
                            .levels = header.levels ? header.levels : 1};
    uint32_t code = header.format_flags & DDS_HAS_CODE ? header.code : 0;
    if (code == FOUR('D', 'X', 'T', '1')) {
        layout.encoding = bc1;
    } else if (code == FOUR('D', 'X', 'T', '5')) {
        layout.encoding = bc3;
    } else if (code == FOUR('D', 'X', '1', '0')) {
        layout.encoding = dxgi_encoding(cursor_integer(in, 4));
        cursor_take(in, 16);
    } else if (header.format_flags & DDS_IS_RGB) {
        layout.encoding = masked_encoding(&header);
    }
    return layout;
}

static size_t level_size(const struct layout *layout, int level)
{
    size_t unit = layout->encoding.decode ? 4 : 1;
    return (texture_level_side(layout->width, level) + unit - 1) / unit *
           ((texture_level_side(layout->height, level) + unit - 1) / unit) * layout->encoding.size;
}

static void decode_blocks(const struct encoding *encoding, const uint8_t *block, struct bitmap *to)
{
    for (size_t y = 0; y < to->height; y += 4) {
        for (size_t x = 0; x < to->width; x += 4, block += encoding->size) {
            uint8_t texels[16][4];
            encoding->decode(block, texels);
            size_t across = to->width - x < 4 ? to->width - x : 4;
            for (size_t row = 0; row < 4 && y + row < to->height; row++)
                memcpy(to->pixels + 4 * ((y + row) * to->width + x), &texels[4 * row], 4 * across);
        }
    }
}

static void decode_texels(const struct encoding *encoding, const uint8_t *data, struct bitmap *to)
{
    for (size_t i = 0; i < to->width * to->height; i++) {
        uint32_t texel = bytes_integer((struct bytes){data + i * encoding->size, encoding->size});
        for (size_t channel = 0; channel < 4; channel++) {
            uint32_t mask = encoding->masks[channel];
            to->pixels[4 * i + channel] = mask ? (uint8_t)(texel >> __builtin_ctz(mask)) : 255;
        }
    }
}

bool texture_read(struct bytes file, size_t side, struct bitmap *bitmap, struct error *error)
{
    struct cursor in = {.rest = file};
    struct layout layout =
        bytes_start_with(file, "TEX") ? read_tex_header(&in) : read_dds_header(&in);
    if (in.broken)
        return error_set(error, ERROR_BAD_INPUT, "cut off in its header");
    if (!layout.encoding.size)
        return error_set(error, ERROR_BAD_INPUT, "not BC1, BC3, BC7 or 8-bit colour");
    size_t longest = layout.width > layout.height ? layout.width : layout.height;
    if (!layout.width || !layout.height || longest > UINT16_MAX ||
        layout.width * layout.height > (size_t)IMAGE_MAX_PIXELS)
        return error_set(error, ERROR_BAD_INPUT, "%zu x %zu texels", layout.width, layout.height);
    int levels = texture_level_count(longest), level = 0;
    if (layout.levels < (uint32_t)levels)
        levels = (int)layout.levels;
    while (level + 1 < levels && longest >> level > side)
        level++;
    const uint8_t *data = NULL;
    for (int i = 0; i < levels; i++) {
        int stored = layout.smallest_first ? levels - 1 - i : i;
        struct bytes taken = cursor_take(&in, level_size(&layout, stored));
        data = stored == level ? taken.data : data;
    }
    if (in.broken || !data)
        return error_set(error, ERROR_BAD_INPUT, "cut off after %zu bytes", file.size);
    bitmap->width = texture_level_side(layout.width, level);
    bitmap->height = texture_level_side(layout.height, level);
    bitmap->pixels = mem_resize(NULL, bitmap->width * bitmap->height, 4);
    (layout.encoding.decode ? decode_blocks : decode_texels)(&layout.encoding, data, bitmap);
    return true;
}

struct buffer texture_write_tex(const struct buffer *levels, size_t side)
{
    writer out = {0};
    write_integer(&out, FOUR('T', 'E', 'X', 0), 4);
    write_integer(&out, side, 2);
    write_integer(&out, side, 2);
    write_integer(&out, FOUR(1, TEX_BC3, 0, 1), 4); /* depth, format, 2D, has mips */
    for (int level = texture_level_count(side); level-- > 0;)
        write_bytes(&out, buffer_bytes(levels[level]));
    return (struct buffer){out.items, out.count};
}

struct buffer texture_write_dds(const struct buffer *levels, size_t side)
{
    struct dds_header header = {.magic = FOUR('D', 'D', 'S', ' '),
                                .size = sizeof header - 4,
                                .flags = 0xa1007, /* which fields hold */
                                .height = side,
                                .width = side,
                                .top_size = levels[0].size,
                                .levels = texture_level_count(side),
                                .format_size = 32,
                                .format_flags = DDS_HAS_CODE,
                                .code = FOUR('D', 'X', 'T', '5'),
                                .caps = {0x401008}}; /* a texture with mips */
    writer out = {0};
    write_bytes(&out, (struct bytes){(const uint8_t *)&header, sizeof header});
    for (uint32_t level = 0; level < header.levels; level++)
        write_bytes(&out, buffer_bytes(levels[level]));
    return (struct buffer){out.items, out.count};
}
