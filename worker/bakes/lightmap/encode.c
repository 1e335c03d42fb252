#include "worker/bakes/lightmap/encode.h"

#include "common/memory.h"
#include "worker/formats/tone.h"

uint8_t *page_to_bytes(const struct page *page, struct tone tone, size_t *clipped)
{
    struct tone_curve curve = tone_curve_new(page->scale * tone.exposure, tone.gamma);
    size_t size = page->size, channels = (size_t)tone.channels, over = 0;
    uint8_t *pixels = mem_resize(NULL, size * size, channels);
    for (size_t y = 0; y < size; y++) {
        for (size_t at = y * size; at < (y + 1) * size; at++) {
            bool clips = false;
            for (size_t c = 0; c < channels; c++) {
                half value = page->planes[c][at];
                clips |= value >= curve.too_bright;
                pixels[at * channels + c] = tone_byte(&curve, value, at - y * size, y);
            }
            over += clips && page->ranks[at] == UINT8_MAX;
        }
    }
    *clipped = over;
    free(curve.codes);
    return pixels;
}
