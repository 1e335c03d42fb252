#include "worker/formats/image_read.h"
#include "worker/gi2d/input/draft.h"

/* A mask over the image, or over its own bounds. */
struct picture {
    struct cells cells;
    uint8_t *pixels; /* RGBA; NULL after a fault */
};

/* Finds the file even after a fault, so that one job reports all that are missing. */
static struct picture read_picture(const struct draft *draft, const struct entry *masks,
                                   const char *key)
{
    vec2 extent = raster_extent(&draft->heading.pixels);
    struct picture picture = {.cells = {.corner = {-extent.x / 2, extent.y / 2},
                                        .across = {extent.x, 0},
                                        .down = {0, -extent.y}}};
    if (entry_field(masks, "bounds"))
        draft_read_bounds(draft, masks, &picture.cells);
    entry_text(masks, key, "");
    const char *name = json_string_value(json_object_get(masks->json, key));
    if (!name)
        return picture;
    struct error error;
    const struct file *file =
        files_find(draft->files, files_scene(draft->files), name, draft->report, &error);
    if (masks->reading->failed)
        return picture;
    if (file)
        picture.pixels = image_read_rgba8(file->bytes, file->name, &picture.cells.width,
                                          &picture.cells.height, &error);
    if (!picture.pixels)
        entry_fail(masks, error.code, "%s: %s", key, error.message);
    return picture;
}

static size_t pixel_count(const struct picture *picture)
{
    return (size_t)picture->cells.width * (size_t)picture->cells.height;
}

/* With any transparency, what is opaque is a wall. Without, what is light. */
static void add_walls(struct draft *draft, const struct entry *masks, const struct picture *picture)
{
    size_t count = pixel_count(picture);
    bool by_alpha = false, invert = entry_flag(masks, "invert", false);
    for (size_t i = 0; i < count; i++)
        by_alpha |= picture->pixels[4 * i + 3] < 128;
    bool *filled = mem_alloc(count, sizeof *filled);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *pixel = &picture->pixels[4 * i];
        filled[i] =
            (by_alpha ? pixel[3] >= 128 : (pixel[0] | pixel[1] | pixel[2]) >= 128) != invert;
    }
    draft_start_shape(draft,
                      shapes_read_material(draft, &(struct entry){.reading = masks->reading}),
                      (struct form){0});
    draft_outline_cells(draft, masks, &picture->cells, filled);
    free(filled);
}

/* What glows on the open floor shines from its outline, and lets all light through. */
static void add_glow(struct draft *draft, const struct entry *masks, const struct picture *picture)
{
    bool *filled = mem_alloc(pixel_count(picture), sizeof *filled);
    for (size_t i = 0; i < pixel_count(picture); i++) {
        const uint8_t *pixel = &picture->pixels[4 * i];
        filled[i] = pixel[3] && (pixel[0] | pixel[1] | pixel[2]);
    }
    struct shape glow = {.tint = v3_splat(1), .substance = SUBSTANCE_CLEAR, .painted = true};
    draft_start_shape(draft, glow, (struct form){0});
    draft_outline_cells(draft, masks, &picture->cells, filled);
    free(filled);
}

static vec2 per_cell(vec2 side, int cells)
{
    return v2_scale(side, (float)cells / v2_dot(side, side));
}

/* Takes the pixels. */
static void keep(struct draft *draft, const struct entry *masks, enum mask_kind kind,
                 const struct picture *picture)
{
    const struct cells *cells = &picture->cells;
    if (draft->masks[kind])
        entry_fail(masks, ERROR_BAD_INPUT, "the scene has such a mask already, for all layers");
    free(draft->masks[kind]);
    draft->masks[kind] = picture->pixels;
    draft->heading.masks[kind] =
        (struct mask){cells->width,
                      cells->height,
                      cells->corner,
                      per_cell(cells->across, cells->width),
                      per_cell(cells->down, cells->height),
                      (float)entry_number(masks, "intensity", 0, ENTRY_BRIGHTEST, 1)};
}

void masks_read(struct draft *draft, const struct entry *layer)
{
    struct entry masks = entry_member(layer, "masks");
    entry_allow(&masks, "occluders, invert, albedo, emission, intensity, bounds");
    struct picture walls = read_picture(draft, &masks, "occluders");
    if (walls.pixels)
        add_walls(draft, &masks, &walls);
    free(walls.pixels);
    struct picture albedo = read_picture(draft, &masks, "albedo");
    if (albedo.pixels)
        keep(draft, &masks, MASK_ALBEDO, &albedo);
    struct picture emission = read_picture(draft, &masks, "emission");
    if (emission.pixels) {
        add_glow(draft, &masks, &emission);
        keep(draft, &masks, MASK_EMISSION, &emission);
    }
}
