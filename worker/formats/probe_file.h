/* LLightmap's .probe file, version 100. docs/formats.md has the layout. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/base/vec.h"

enum {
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
    const struct probe *probes; /* X fastest, then Y, then Z */
};

struct buffer probe_file_write(const struct probe_file *file);
