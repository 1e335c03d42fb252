#include "client/inspect/kind.h"
#include "common/memory.h"

#include <string.h>

enum {
    WANTED_WIDTH = 1600,
    LARGEST_SCALE = 48,
    BACKGROUND = 64
};

struct panels panels_new(size_t count, size_t columns, size_t across, size_t down)
{
    /* A gap of one cell parts the panels. */
    size_t width = columns * (across + 1) - 1,
           height = (count + columns - 1) / columns * (down + 1) - 1;
    size_t scale =
        (size_t)clampi((int)(WANTED_WIDTH / (width > height ? width : height)), 1, LARGEST_SCALE);
    struct picture picture = {mem_resize(NULL, width * scale, height * scale * 3), width * scale,
                              height * scale};
    memset(picture.pixels, BACKGROUND, picture.width * picture.height * 3);
    return (struct panels){picture, across, down, columns, scale};
}

void panels_paint(const struct panels *panels, size_t panel, size_t x, size_t y, size_t inset,
                  vec3 color)
{
    size_t left = (panel % panels->columns * (panels->across + 1) + x) * panels->scale;
    size_t top = (panel / panels->columns * (panels->down + 1) + y) * panels->scale;
    uint8_t bytes[3];
    for (int i = 0; i < 3; i++)
        bytes[i] = (uint8_t)(255 * clampf(v3_axis(color, i), 0, 1) + 0.5f);
    for (size_t row = top + inset; row + inset < top + panels->scale; row++)
        for (size_t column = left + inset; column + inset < left + panels->scale; column++)
            memcpy(panels->picture.pixels + 3 * (row * panels->picture.width + column), bytes, 3);
}
