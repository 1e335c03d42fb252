#include "worker/formats/lightgrid_file.h"

#include "worker/formats/cursor.h"
#include "worker/formats/writer.h"

enum {
    HEADER_SIZE = 32
};

struct buffer lightgrid_file_write(const struct lightgrid_file *file)
{
    writer out = {0};
    write_integer(&out, LIGHTGRID_VERSION, 4);
    write_integer(&out, HEADER_SIZE + (uint32_t)file->gap.size, 4);
    write_integer(&out, (uint32_t)file->width, 4);
    write_integer(&out, (uint32_t)file->height, 4);
    write_float(&out, file->extent[0]);
    write_float(&out, file->extent[1]);
    write_float(&out, file->light_scale);
    write_float(&out, file->fullbright);
    write_bytes(&out, file->gap);
    write_words(&out, file->sides, lightgrid_side_count(file));
    write_bytes(&out, file->trailing);
    return (struct buffer){out.items, out.count};
}

static bool check_header(const struct lightgrid_file *file, uint32_t offset, struct error *error)
{
    if (offset < HEADER_SIZE)
        return error_set(error, ERROR_BAD_INPUT, "its cells start at byte %u, inside the header",
                         offset);
    if (file->width < 1 || file->height < 1)
        return error_set(error, ERROR_BAD_INPUT, "its size of %d x %d cells is not valid",
                         file->width, file->height);
    for (int axis = 0; axis < 2; axis++)
        if (!(file->extent[axis] >= 1 && isfinite(file->extent[axis])))
            return error_set(error, ERROR_BAD_INPUT,
                             "its extent along %c is %g, but must be at least 1", "XZ"[axis],
                             file -> extent[axis]);
    return (isfinite(file->light_scale) && isfinite(file->fullbright)) ||
           error_set(error, ERROR_BAD_INPUT, "its light scale or fullbright is not a number");
}

bool lightgrid_file_read(struct bytes bytes, struct lightgrid_file *file, struct error *error)
{
    struct cursor in = {.rest = bytes};
    uint32_t version = cursor_integer(&in, 4);
    if (!in.broken && version != LIGHTGRID_VERSION)
        return error_set(error, ERROR_BAD_INPUT,
                         "it has the wrong version for a light grid: %u, where the game reads %d",
                         version, LIGHTGRID_VERSION);
    uint32_t offset = cursor_integer(&in, 4);
    file->width = (int)cursor_integer(&in, 4);
    file->height = (int)cursor_integer(&in, 4);
    for (int axis = 0; axis < 2; axis++)
        file->extent[axis] = cursor_float(&in);
    file->light_scale = cursor_float(&in);
    file->fullbright = cursor_float(&in);
    if (in.broken)
        return error_set(error, ERROR_BAD_INPUT,
                         "it is cut off: %zu bytes, where the header has %d", bytes.size,
                         HEADER_SIZE);
    if (!check_header(file, offset, error))
        return false;
    double needed =
        offset + (double)file->width * file->height * LIGHTGRID_SIDES * sizeof *file->sides;
    if (needed > (double)bytes.size)
        return error_set(error, ERROR_BAD_INPUT,
                         "it is cut off: %zu bytes, where %d x %d cells need %.0f", bytes.size,
                         file->width, file->height, needed);
    file->gap = cursor_take(&in, offset - HEADER_SIZE);
    file->sides =
        (const void *)cursor_take(&in, lightgrid_side_count(file) * sizeof *file->sides).data;
    file->trailing = in.rest;
    return true;
}

static size_t cell_along(float place, int cells, float extent)
{
    return (size_t)fmin(fmax((double)place * cells / extent, 0), cells - 1);
}

size_t lightgrid_cell_at(const struct lightgrid_file *file, float x, float z)
{
    return cell_along(z, file->height, file->extent[1]) * (size_t)file->width +
           cell_along(x, file->width, file->extent[0]);
}

vec3 lightgrid_decode(const struct lightgrid_file *file, size_t cell, int side)
{
    struct lightgrid_color color = file->sides[cell * LIGHTGRID_SIDES + (size_t)side];
    return v3_scale((vec3){color.r, color.g, color.b}, file->light_scale * (4 / 255.0f));
}
