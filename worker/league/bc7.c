#include "worker/league/blocks.h"

#include <string.h>

/* The format's 64 partitions: the subset of each texel, from the lowest bits. */
static const uint16_t halves[64] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80,
    0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310,
    0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa,
    0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc,
    0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6,
    0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
static const uint32_t thirds[64] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};

/* For each partition, in hexadecimal, the texels whose indices are stored one bit short: that of
 * the second half, then those of the second and the last third. Texel 0 always is. */
static const char anchors[3][65] = {
    "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f",
    "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33",
    "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8"};

/* Numbers of bits, but for `subsets` and `sharing`. */
struct mode {
    uint8_t subsets, partition, rotation, exchange, color, alpha;
    uint8_t sharing; /* how many endpoints share a lowest bit; 0 if they have none */
    uint8_t indices[2];
};

static const struct mode modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, {3, 0}}, {2, 6, 0, 0, 6, 0, 2, {3, 0}}, {3, 6, 0, 0, 5, 0, 0, {2, 0}},
    {2, 6, 0, 0, 7, 0, 1, {2, 0}}, {1, 0, 2, 1, 5, 6, 0, {2, 3}}, {1, 0, 2, 0, 7, 8, 0, {2, 2}},
    {1, 0, 0, 0, 7, 7, 1, {4, 0}}, {2, 6, 0, 0, 5, 5, 1, {2, 0}},
};

struct bits {
    const uint8_t *block;
    int at;
};

static int take(struct bits *bits, int count)
{
    int value = 0;
    for (int i = 0; i < count; i++, bits->at++)
        value |= (bits->block[bits->at / 8] >> bits->at % 8 & 1) << i;
    return value;
}

static void read_endpoints(struct bits *bits, const struct mode *mode, int ends[6][4])
{
    int count = 2 * mode->subsets, lowest = 0, extra = mode->sharing > 0;
    for (int channel = 0; channel < 4; channel++)
        for (int i = 0; i < count; i++)
            ends[i][channel] = take(bits, channel < 3 ? mode->color : mode->alpha);
    for (int i = 0; i < count; i++) {
        if (extra && i % mode->sharing == 0)
            lowest = take(bits, 1);
        for (int channel = 0; channel < 4; channel++) {
            int width = (channel < 3 ? mode->color : mode->alpha) + extra;
            int value = (ends[i][channel] << extra | lowest) << (8 - width);
            ends[i][channel] = channel < 3 || mode->alpha ? value | value >> width : 255;
        }
    }
}

static bool is_anchor(const struct mode *mode, int partition, int texel)
{
    char digit = "0123456789abcdef"[texel];
    if (mode->subsets == 3)
        return !texel || anchors[1][partition] == digit || anchors[2][partition] == digit;
    return !texel || (mode->subsets == 2 && anchors[0][partition] == digit);
}

/* Gives each texel's place between its endpoints, from 0 to 64. */
static void read_weights(struct bits *bits, const struct mode *mode, int partition, int width,
                         int weights[16])
{
    int steps = (1 << width) - 1;
    for (int i = 0; i < 16; i++)
        weights[i] = (take(bits, width - is_anchor(mode, partition, i)) * 64 + steps / 2) / steps;
}

void bc7_decode(const uint8_t *block, uint8_t texels[16][4])
{
    memset(texels, 0, 16 * sizeof *texels);
    if (!block[0])
        return;
    struct bits bits = {block, __builtin_ctz(block[0]) + 1};
    const struct mode *mode = &modes[bits.at - 1];
    int partition = take(&bits, mode->partition), rotation = take(&bits, mode->rotation);
    int for_color = take(&bits, mode->exchange), for_alpha = mode->indices[1] && !for_color;
    int ends[6][4] = {0}, weights[2][16] = {0};
    read_endpoints(&bits, mode, ends);
    for (int set = 0; set < 2 && mode->indices[set]; set++)
        read_weights(&bits, mode, partition, mode->indices[set], weights[set]);
    for (size_t i = 0; i < 16; i++) {
        size_t subset = mode->subsets == 3   ? thirds[partition] >> 2 * i & 3
                        : mode->subsets == 2 ? halves[partition] >> i & 1u
                                             : 0;
        for (int channel = 0; channel < 4; channel++) {
            int weight = weights[channel < 3 ? for_color : for_alpha][i];
            int to = channel == rotation - 1    ? 3
                     : rotation && channel == 3 ? rotation - 1
                                                : channel;
            texels[i][to] = (uint8_t)((ends[2 * subset][channel] * (64 - weight) +
                                       ends[2 * subset + 1][channel] * weight + 32) >>
                                      6);
        }
    }
}
