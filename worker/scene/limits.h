/* What a scene may hold. Each limit is checked before the memory that it guards is spent. */
#pragma once

#include "common/error.h"

#include <stdint.h>

#define LIMIT_TRIANGLES 50000000 /* counting every instance, as do the next two */
#define LIMIT_VERTICES 100000000
#define LIMIT_MORPH_OFFSETS 400000000 /* vertices times morph targets that have weight */
#define LIMIT_INSTANCES 2000000
#define LIMIT_NODES 1000000
#define LIMIT_NESTING 4096
#define LIMIT_LIGHTS 100000
#define LIMIT_ATTRIBUTES 64 /* of one primitive */
#define LIMIT_JSON_OBJECTS 5000000
#define LIMIT_JSON_VALUES 40000000
#define LIMIT_DECODED_PIXELS 4000000000   /* of all the images that a bake reads */
#define LIMIT_KEPT_PIXELS 400000000       /* of the same, once shrunk */
#define LIMIT_CONVERTED_PIXELS 1000000000 /* of the images that scene.glb turns into PNG */
#define LIMIT_UNPACKED_BYTES 3000000000   /* of compressed, sparse and rewritten data */
#define LIMIT_GLB_BYTES 4000000000
/* Beyond this, the square of a triangle's area overflows a float. */
#define LIMIT_METERS 1e9

static inline bool limit_check(uint64_t count, uint64_t limit, const char *what,
                               struct error *error)
{
    return count <= limit || error_set(error, ERROR_TOO_LARGE, "more than the limit of %llu %s",
                                       (unsigned long long)limit, what);
}
