/* LLightmap's .probe file, version 100. docs/probes.md has the layout. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

enum {
    PROBE_VERSION = 100,
    PROBE_MOST_LIGHTS = 256,
    PROBE_MOST_LISTED = 255
};

enum probe_light_type {
    PROBE_OMNI,
    PROBE_SPOT,
    PROBE_DIRECTIONAL
};

struct probe_light {
    enum probe_light_type type;
    vec3 position, direction;
    float energy, range;
    vec3 color; /* times energy */
    float half_angle;
};

struct probe_sighting {
    uint8_t light, visibility;
};

struct probe {
    uint8_t indirect[3];
    uint8_t count;
    const struct probe_sighting *sightings;
};

struct probe_file {
    int counts[3];
    vec3 first, spacing;
    const struct probe_light *lights;
    size_t light_count;
    const struct probe *probes;           /* X fastest, then Y, then Z */
    struct bytes trailing;                /* the runtime skips it */
    const struct probe_sighting *storage; /* of all sightings, in a file that was read */
};

static inline size_t probe_file_count(const struct probe_file *file)
{
    return (size_t)file->counts[0] * (size_t)file->counts[1] * (size_t)file->counts[2];
}

struct buffer probe_file_write(const struct probe_file *file);

bool probe_file_is(struct bytes bytes);

/* `trailing` borrows from `bytes`. Unless it fails, release `file` with probe_file_clear.
 */
bool probe_file_read(struct bytes bytes, struct probe_file *file, struct error *error);
void probe_file_clear(struct probe_file *file);
