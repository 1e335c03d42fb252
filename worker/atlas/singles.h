/* The layout of lightmap.per_mesh: a page for each instance. */
#pragma once

#include "worker/atlas/draft.h"

/* Lays out the draft's meshes, each as its `kind` says. */
bool singles_place(struct draft *draft, struct error *error);
