/* The layout that MapgeoAddon's wiki describes, which has no upward or downward side. */
#pragma once

#include "worker/bakes/lattice/lattice.h"

/* Replaces a group's +Y sides with the sky's direct light on them, and its -Y sides with the mean
 * of the bounced light from all around. */
void wiki_amend(const struct gather_plan *plan, const struct lattice_group *group);
