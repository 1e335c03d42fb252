#include "worker/league/blocks.h"

#include "worker/formats/cursor.h"

static void decode_colors(const uint8_t *block, bool always_four, uint8_t texels[16][4])
{
    uint8_t palette[4][4] = {0};
    int ends[2] = {block[0] | block[1] << 8, block[2] | block[3] << 8};
    for (int i = 0; i < 2; i++) {
        int red = ends[i] >> 11, green = ends[i] >> 5 & 63, blue = ends[i] & 31;
        palette[i][0] = (uint8_t)(red << 3 | red >> 2);
        palette[i][1] = (uint8_t)(green << 2 | green >> 4);
        palette[i][2] = (uint8_t)(blue << 3 | blue >> 2);
        palette[i][3] = 255;
    }
    bool four = always_four || ends[0] > ends[1];
    for (int channel = 0; channel < 4; channel++) {
        int a = palette[0][channel], b = palette[1][channel];
        palette[2][channel] = (uint8_t)(four ? (2 * a + b) / 3 : (a + b) / 2);
        palette[3][channel] = (uint8_t)(four ? (a + 2 * b) / 3 : 0);
    }
    for (int i = 0; i < 16; i++)
        memcpy(texels[i], palette[block[4 + i / 4] >> 2 * (i % 4) & 3], 4);
}

void bc1_decode(const uint8_t *block, uint8_t texels[16][4])
{
    decode_colors(block, false, texels);
}

void bc3_decode(const uint8_t *block, uint8_t texels[16][4])
{
    decode_colors(block + 8, true, texels);
    int a = block[0], b = block[1], steps = a > b ? 7 : 5;
    int palette[8] = {a, b, [7] = 255};
    for (int k = 1; k < steps; k++)
        palette[k + 1] = ((steps - k) * a + k * b) / steps;
    uint64_t picks = bytes_integer((struct bytes){block + 2, 6});
    for (int i = 0; i < 16; i++)
        texels[i][3] = (uint8_t)palette[picks >> 3 * i & 7];
}
