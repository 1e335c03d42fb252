/* What the commands can do with one kind of file. Each function reads the file's bytes first, and
 * fails as its reader does. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

#include <jansson.h>
#include <stdio.h>

struct picture {
    uint8_t *pixels; /* RGB; the caller's to free */
    size_t width, height;
};

struct kind {
    const char *name, *extension;
    bool (*summarize)(struct bytes bytes, FILE *out, struct error *error);
    bool (*print_json)(struct bytes bytes, FILE *out, struct error *error);
    bool (*draw)(struct bytes bytes, struct picture *picture, struct error *error);
    /* A new object with what the game would take at a point. */
    json_t *(*sample)(struct bytes bytes, vec3 point, struct error *error);
    /* The bytes of which print_json gives `json`. */
    bool (*from_json)(const json_t *json, struct buffer *bytes, struct error *error);
};

extern const struct kind probe_kind, grid_kind;

/* Panels of cells, side by side and in rows. Each cell is a square of pixels. */
struct panels {
    struct picture picture;
    size_t across, down; /* cells in a panel */
    size_t columns, scale;
};

struct panels panels_new(size_t count, size_t columns, size_t across, size_t down);

/* Colours a cell, less a rim `inset` pixels wide. 1 is white. */
void panels_paint(const struct panels *panels, size_t panel, size_t x, size_t y, size_t inset,
                  vec3 color);
