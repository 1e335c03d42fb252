/* The light of sharp lamps on a sheet: one test a texel, and many where a shadow's edge crosses. */
#pragma once

#include "worker/bakes/lightmap/sheet.h"

/* Adds to `tally`, which has an entry for each texel. */
void sharp_light(const struct sheet *sheet, struct tally tally);
