/* What must be known of a Collada file before Assimp reads it. Assimp recurses over the elements
 * and copies each instanced node, so it would run out of stack or memory. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"

/* Fails for nesting or instances past their limits, and for a node that instances itself. Other
 * faults are left to Assimp. */
bool collada_check(struct bytes xml, struct error *error);
