/* The shadow mask: how much of a light each texel sees. A page has three planes, so the mask's
 * fourth channel is an image of its own until the file is written. */
#pragma once

#include "worker/bakes/lightmap/images.h"
#include "worker/scene/scene.h"
#include "worker/task/task.h"

enum {
    MASK_CHANNELS = 4
};

/* Borrowed from the scene; NULL where there is none. */
struct mask_lights {
    const struct light *channels[MASK_CHANNELS], *sun;
};

struct page;
struct sheet;

/* Needs load_scene. */
struct mask_lights mask_choose(const struct task *task);

/* Fills those of the visibility images that are not NULL. The sheet must be linked. */
void mask_shade(const struct sheet *sheet, vec3 *images[IMAGE_COUNT]);

/* For the stage "pages", with each finished visibility image in turn. `*held` starts as NULL, and
 * is for the caller to free. The file is added to `listed`, the page's entry in the manifest. */
bool mask_write(struct task *task, enum image image, const struct page *page, uint8_t **held,
                json_t *listed, struct error *error);
