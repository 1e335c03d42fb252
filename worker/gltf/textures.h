/* The textures that a bake reads. Materials ask for theirs, and then all are decoded at once. */
#pragma once

#include "worker/base/pool.h"
#include "worker/gltf/document.h"
#include "worker/gltf/shrink.h"

enum texture_use {
    USE_COLOR,
    USE_ALPHA_ONLY, /* white, with the image's alpha */
    USE_MEAN_COLOR, /* this and the next give `mean`, and no pixels */
    USE_MEAN_RED,   /* red is a plain number here, not sRGB */
};

struct texture_form {
    enum texture_use use;
    enum alpha_mode alpha_mode;
    int cutoff; /* of a mask: the least alpha that shows, out of 255 */
    enum wrap wrap_u, wrap_v;
};

/* One form of one image. */
struct texture_order {
    struct texture_form form;
    uint32_t next; /* for the same image */

    /* Set by textures_decode. An image that could not be read acts as opaque white. */
    struct picture picture;
    uint32_t number; /* among those that have pixels, or NO_TEXTURE */
    vec3 mean;
    int least_alpha;
};

struct textures {
    const struct document *document;
    struct report *report;
    struct srgb_tables srgb;
    uint32_t *first_order; /* of each image */
    ARRAY(struct texture_order) orders;
    ARRAY(struct texture) packed; /* by number */
    size_t pixel_count;
};

void textures_init(struct textures *textures, const struct document *document,
                   struct report *report);
void textures_free(struct textures *textures);

/* Asks for the texture of a glTF "textureInfo", and gives the order's index. The form's wrapping
 * comes from the document. NO_TEXTURE if `info` is NULL or the image is not there. */
uint32_t textures_order(struct textures *textures, const json_t *info, struct texture_form form);

/* An image that cannot be decoded costs a warning; only the limits make this fail. */
bool textures_decode(struct textures *textures, struct pool *pool, struct error *error);

/* Writes the pixel_count pixels that `packed` refers to. */
void textures_copy_pixels(const struct textures *textures, struct rgba8 *pixels);
