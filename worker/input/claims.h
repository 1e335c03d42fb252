/* Which path each file has been taken for. An upload that lost its folders fits "wood/a.png" and
 * "stone/a.png" alike, and can be only one of them. */
#pragma once

#include "worker/input/catalog.h"

/* Records in the object `claims` that `reference`, written in the file at the clean path `from`,
 * was given this match. Returns the path of another file that has it already, or NULL. */
const char *claims_add(json_t *claims, struct match match, const char *from, const char *reference);
