/* What a bake needs of an OBJ, FBX, Collada or PLY material. */
#pragma once

#include "worker/base/vec.h"
#include "worker/input/files.h"
#include "worker/scene/scene.h"

/* The albedo of a material that states none. */
#define SURFACE_GREY 0.6f

/* A texture as one material uses it. */
struct slot {
    char *name; /* owned; NULL if there is no texture */
    unsigned uv_set;
    enum wrap wrap[2];
    float scale[2], shift[2]; /* with V running upwards */
};

enum slot_kind {
    SLOT_COLOR,
    SLOT_OPACITY,
    SLOT_EMISSION,
    SLOT_COUNT
};

struct surface {
    const struct file *from; /* the file in which the textures' names are written */
    vec3 color, emission;
    bool has_color; /* otherwise `color` is only for want of a texture or vertex colours */
    bool two_sided;
    float opacity;
    struct slot slots[SLOT_COUNT];
};

static inline struct surface surface_default(const struct file *from)
{
    struct surface surface = {.from = from, .color = v3_splat(SURFACE_GREY), .opacity = 1};
    for (int i = 0; i < SLOT_COUNT; i++)
        surface.slots[i].scale[0] = surface.slots[i].scale[1] = 1;
    return surface;
}

static inline void surface_free(struct surface *surface)
{
    for (int i = 0; i < SLOT_COUNT; i++)
        free(surface->slots[i].name);
}
