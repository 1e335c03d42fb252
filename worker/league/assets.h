/* Finds and decodes the textures that a map names. */
#pragma once

#include "worker/input/files.h"
#include "worker/league/material.h"
#include "worker/league/texture.h"

struct assets {
    const struct files *files;
    json_t *numbers; /* of files, by each hashed name that they may stand for */
    uint64_t decoded_pixels;
};

struct assets assets_index(const struct files *files);
void assets_free(struct assets *assets);

/* Its path, or its hashed name. The caller frees it. */
char *asset_name(struct asset asset);

/* Decodes it with no side over `side`. Without the file it fails with ERROR_NOT_FOUND, and tells
 * `report`; past the limit on all textures together, with ERROR_TOO_LARGE. */
bool assets_load(struct assets *assets, struct asset asset, size_t side, struct bitmap *bitmap,
                 struct report *report, struct error *error);
