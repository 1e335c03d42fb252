/* A scene file's own lights, before any setting has touched them. The import writes them down, so
 * that a job whose light differs need not read the scene again. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"

#include <jansson.h>

#define LIGHTS_EXTENSION "KHR_lights_punctual"

struct model;

struct fixtures {
    const char *file_name; /* the scene's, for messages */
    double origin[3];      /* the geometry's */
    float emission;        /* the radiance of the brightest material */
    /* {generator, lights, nodes}. The first two are the glTF document's. The nodes are those that
     * hold a light or have one below them, parents first. Each has its glTF name, extras and
     * extensions, its `index` in the document, its `parent` in this list, its `direction`, and its
     * `position` unless that is past the limit. */
    json_t *json;
};

struct buffer fixtures_gather(const struct model *model, const char *file_name,
                              const double origin[3], float emission);

/* The blob must outlive `fixtures`, whose `json` the caller releases. */
bool fixtures_read(struct bytes blob, struct fixtures *fixtures, struct error *error);
