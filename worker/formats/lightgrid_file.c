#include "worker/formats/lightgrid_file.h"

#include "worker/formats/writer.h"

enum {
    FILE_VERSION = 3,
    HEADER_SIZE = 32,
    SIDES = 6
};

struct buffer lightgrid_file_write(const struct lightgrid_file *file)
{
    writer out = {0};
    write_integer(&out, FILE_VERSION, 4);
    write_integer(&out, HEADER_SIZE, 4);
    write_integer(&out, (uint32_t)file->width, 4);
    write_integer(&out, (uint32_t)file->height, 4);
    write_float(&out, file->extent[0]);
    write_float(&out, file->extent[1]);
    write_float(&out, file->light_scale);
    write_float(&out, file->fullbright);
    for (size_t i = 0; i < (size_t)file->width * (size_t)file->height * SIDES; i++) {
        struct rgba8 side = file->sides[i];
        write_integer(&out, side.b | side.g << 8 | side.r << 16 | (uint32_t)side.a << 24, 4);
    }
    return (struct buffer){out.items, out.count};
}
