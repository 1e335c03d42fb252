#include "worker/bakes/lightmap/encode.h"

#include "common/memory.h"

enum {
    HALVES = 0x7c00,
    WHITE = 255 << 8
};

uint8_t *page_to_bytes(const struct page *page, struct tone tone, size_t *clipped)
{
    /* The byte for each half, with 8 more bits for the dither to round. */
    uint16_t *codes = mem_alloc(HALVES, sizeof *codes);
    int too_bright = 0;
    for (; too_bright < HALVES; too_bright++) {
        float value = half_to_float((half)too_bright) * page->scale * tone.exposure;
        if (value > 1)
            break;
        codes[too_bright] = (uint16_t)(WHITE * powf(value, 1 / tone.gamma));
    }
    /* Bayer's matrix: it hides bands, and compresses far better than noise. */
    static const uint8_t dither[4][4] = {
        {8, 136, 40, 168}, {200, 72, 232, 104}, {56, 184, 24, 152}, {248, 120, 216, 88}};
    size_t size = page->size, channels = (size_t)tone.channels, over = 0;
    uint8_t *pixels = mem_resize(NULL, size * size, channels);
    for (size_t y = 0; y < size; y++) {
        for (size_t at = y * size; at < (y + 1) * size; at++) {
            bool clips = false;
            for (size_t c = 0; c < channels; c++) {
                half value = page->planes[c][at];
                clips |= value >= too_bright;
                int code = value < too_bright ? codes[value] : WHITE;
                pixels[at * channels + c] =
                    (uint8_t)((code + dither[y % 4][(at - y * size) % 4]) >> 8);
            }
            over += clips && page->ranks[at] == UINT8_MAX;
        }
    }
    *clipped = over;
    free(codes);
    return pixels;
}
