/* Builds atlases and checks them by plain geometry, with none of the packer's own means. */
#pragma once

#include "worker/atlas/atlas.h"

struct outcome {
    bool built;
    struct error error;
    struct report report;
    struct buffer blob;
    struct atlas atlas;
    int margin;
};

/* `json` is the "lightmap" object of the settings. Its strings may be in single quotes. */
struct outcome outcome_new(const struct geometry *geometry, const char *json, int threads);
void outcome_free(struct outcome *outcome);

/* Whether a warning holds `text`. */
bool outcome_warns(const struct outcome *outcome, const char *text);

/* Fails the test unless the atlas is well formed, and where it was unwrapped: every triangle is the
 * right way round, overlaps no other, keeps the margin to other charts, and is read on its page. */
void audit(const struct geometry *geometry, const struct outcome *outcome);

/* In texels; positive if it shows the triangle's front unmirrored. */
double texel_area(const struct atlas *atlas, size_t triangle);

/* An instance's mean texels per metre. */
double instance_density(const struct geometry *geometry, const struct atlas *atlas,
                        size_t instance);

/* The share of the surface whose density is within `factor` of the atlas's mean. */
double even_share(const struct geometry *geometry, const struct atlas *atlas, double factor);
