/* The UVs that came with the file: whether they will do, and their charts. */
#pragma once

#include "worker/atlas/draft.h"

#define SLIGHT_SHARE 0.001

/* UVs from another baker leave the page by less than this. */
#define TOLERATED_OUTSIDE 0.01f

/* What is wrong with an instance's TEXCOORD_1. */
struct faults {
    float outside; /* how far it leaves 0 to 1 */
    double world_area, world_overlapped, world_collapsed;
    double uv_area, uv_overlapped;
};

/* Lays the instances' UVs over each other and fills one `faults` for each. `checks` is how many
 * such checks the scene needs: with very many, each samples more coarsely. */
void given_check(const struct geometry *geometry, const uint32_t *instances, size_t count,
                 size_t checks, struct faults *faults);

struct faults faults_sum(const struct faults *faults, size_t count);

/* The overlapped and collapsed share, of the surface or of the UVs, whichever is greater. */
double faults_share(struct faults faults);

/* Whether that share is under SLIGHT_SHARE. */
bool faults_are_slight(struct faults faults);

/* The charts of a mesh. */
struct given_charts {
    uint32_t count;
    uint32_t *of_triangle; /* for the caller to free */
};

struct given_charts given_charts(const struct geometry *geometry, const struct instance *instance);

/* Puts an instance in the draft, with its own UVs. The draft must already have its charts. */
void given_place(struct draft *draft, uint32_t instance, struct given_charts charts,
                 uint32_t first_chart, vec2 scale, vec2 bias);
