/* What is left of the stretch from 0 to 1 as shadows are laid over it. */
#pragma once

#include "common/memory.h"
#include "worker/base/vec.h"

struct gap {
    float low, high;
    vec3 tint;
};

/* In rising order. {0} is closed; free(gaps.items) releases it. */
typedef ARRAY(struct gap) gap_list;

/* Leaves one untinted gap, or none if it is empty. */
void gaps_open(gap_list *gaps, float low, float high);

bool gaps_meet(const gap_list *gaps, float low, float high);

/* Multiplies a stretch by `tint`. Black closes it. */
void gaps_cover(gap_list *gaps, float low, float high, vec3 tint);
