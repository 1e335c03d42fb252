#include "client/inspect/exact.h"
#include "client/inspect/kind.h"
#include "common/memory.h"
#include "worker/formats/json_vector.h"
#include "worker/formats/lightgrid_file.h"

#include <limits.h>

static const char *const side_names[LIGHTGRID_SIDES] = {"+x", "-x", "+y", "-y", "+z", "-z"};

static bool summarize(struct bytes bytes, FILE *out, struct error *error)
{
    struct lightgrid_file file;
    if (!lightgrid_file_read(bytes, &file, error))
        return false;
    fprintf(out,
            "light grid, version %d\ncells: %d x %d\nextent: %.7g x %.7g\nlight scale: "
            "%g\nfullbright: %g\n",
            LIGHTGRID_VERSION, file.width, file.height, file.extent[0], file.extent[1],
            file.light_scale, file.fullbright);
    size_t cells = lightgrid_side_count(&file) / LIGHTGRID_SIDES;
    for (size_t side = 0; side < LIGHTGRID_SIDES; side++) {
        double sums[3] = {0}, full = 0, share = 1 / (double)cells;
        for (size_t cell = 0; cell < cells; cell++) {
            struct lightgrid_color color = file.sides[cell * LIGHTGRID_SIDES + side];
            sums[0] += color.r;
            sums[1] += color.g;
            sums[2] += color.b;
            full += color.r == UINT8_MAX || color.g == UINT8_MAX || color.b == UINT8_MAX;
        }
        fprintf(out, "side %s: mean bytes %.1f %.1f %.1f; %.1f %% at 255\n", side_names[side],
                sums[0] * share, sums[1] * share, sums[2] * share, 100 * full * share);
    }
    return true;
}

static bool print_json(struct bytes bytes, FILE *out, struct error *error)
{
    struct lightgrid_file file;
    if (!lightgrid_file_read(bytes, &file, error))
        return false;
    exact_begin(out,
                json_pack("{ss si si si s[ff] sf sf so so}", "format", grid_kind.name, "version",
                          LIGHTGRID_VERSION, "width", file.width, "height", file.height, "extent",
                          file.extent[0], file.extent[1], "light_scale", file.light_scale,
                          "fullbright", file.fullbright, "gap", exact_bytes(file.gap), "trailing",
                          exact_bytes(file.trailing)),
                "cells");
    for (size_t cell = 0; cell < lightgrid_side_count(&file) / LIGHTGRID_SIDES; cell++) {
        exact_begin_item(out, cell);
        for (size_t side = 0; side < LIGHTGRID_SIDES; side++) {
            struct lightgrid_color color = file.sides[cell * LIGHTGRID_SIDES + side];
            fprintf(out, "%c[%d,%d,%d,%d]", side ? ',' : '[', color.r, color.g, color.b, color.a);
        }
        fputc(']', out);
    }
    exact_end(out);
    return true;
}

static struct lightgrid_color *take_cells(struct taker *taker, const json_t *cells, size_t count)
{
    count = take_array(taker, cells, "cells", count, count);
    struct lightgrid_color *sides = mem_alloc(count, LIGHTGRID_SIDES * sizeof *sides);
    for (size_t i = 0; i < count && taker->ok; i++) {
        const json_t *cell = json_array_get(cells, i);
        take_array(taker, cell, "cell", LIGHTGRID_SIDES, LIGHTGRID_SIDES);
        for (size_t side = 0; side < LIGHTGRID_SIDES; side++) {
            uint8_t rgba[4] = {0};
            take_byte_array(taker, json_array_get(cell, side), "side", rgba, 4);
            sides[i * LIGHTGRID_SIDES + side] =
                (struct lightgrid_color){rgba[2], rgba[1], rgba[0], rgba[3]};
        }
        if (!taker->ok)
            error_format_context(taker->error, "cells[%zu]", i);
    }
    return sides;
}

static bool from_json(const json_t *json, struct buffer *bytes, struct error *error)
{
    struct taker taker = {error, true};
    struct lightgrid_file file = {0};
    take_integer(&taker, json_object_get(json, "version"), "version", LIGHTGRID_VERSION,
                 LIGHTGRID_VERSION);
    file.width = take_integer(&taker, json_object_get(json, "width"), "width", 1, INT_MAX);
    file.height = take_integer(&taker, json_object_get(json, "height"), "height", 1, INT_MAX);
    const json_t *extent = json_object_get(json, "extent");
    for (size_t i = 0, count = take_array(&taker, extent, "extent", 2, 2); i < count; i++)
        file.extent[i] = take_float(&taker, json_array_get(extent, i), "extent");
    file.light_scale = take_float(&taker, json_object_get(json, "light_scale"), "light_scale");
    file.fullbright = take_float(&taker, json_object_get(json, "fullbright"), "fullbright");
    struct buffer gap = take_bytes(&taker, json_object_get(json, "gap"), "gap");
    struct buffer trailing = take_bytes(&taker, json_object_get(json, "trailing"), "trailing");
    file.gap = buffer_bytes(gap);
    file.trailing = buffer_bytes(trailing);
    struct lightgrid_color *sides = take_cells(&taker, json_object_get(json, "cells"),
                                               (size_t)file.width * (size_t)file.height);
    file.sides = sides;
    if (taker.ok)
        *bytes = lightgrid_file_write(&file);
    free(sides);
    free(gap.data);
    free(trailing.data);
    return taker.ok;
}

/* From above, with +Z at the top. The positive sides are the upper row. */
static bool draw(struct bytes bytes, struct picture *picture, struct error *error)
{
    struct lightgrid_file file;
    if (!lightgrid_file_read(bytes, &file, error))
        return false;
    size_t width = (size_t)file.width, height = (size_t)file.height;
    struct panels panels = panels_new(LIGHTGRID_SIDES, 3, width, height);
    for (size_t cell = 0; cell < width * height; cell++)
        for (int side = 0; side < LIGHTGRID_SIDES; side++)
            panels_paint(&panels, (size_t)side / 2 + (size_t)side % 2 * 3, cell % width,
                         height - 1 - cell / width, 0, lightgrid_decode(&file, cell, side));
    *picture = panels.picture;
    return true;
}

static json_t *sample(struct bytes bytes, vec3 point, struct error *error)
{
    struct lightgrid_file file;
    if (!lightgrid_file_read(bytes, &file, error))
        return NULL;
    size_t cell = lightgrid_cell_at(&file, point.x, point.z);
    json_t *sides = json_object();
    for (int side = 0; side < LIGHTGRID_SIDES; side++)
        json_object_set_new(sides, side_names[side],
                            json_of_vec3(lightgrid_decode(&file, cell, side)));
    return json_pack("{s[ii] so sf}", "cell", (int)(cell % (size_t)file.width),
                     (int)(cell / (size_t)file.width), "sides", sides, "fullbright",
                     file.fullbright);
}

const struct kind grid_kind = {"lightgrid", ".dat", summarize, print_json, draw, sample, from_json};
