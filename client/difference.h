/* How far one image of light is from another. docs/pipelines.md gives the formula. */
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

struct difference {
    bool same_size; /* if not, there is nothing else */
    size_t width, height;
    double error, bias; /* shares of the first image's light */
    uint8_t *heat_map;  /* RGB, for the caller to free */
};

/* It runs the baker to decode the files. */
bool difference_measure(const char *first, const char *second, struct difference *difference,
                        struct error *error);
