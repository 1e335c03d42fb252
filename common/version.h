#pragma once

/* A hash of the baker's sources, made by the build. Programs for which it is equal
 * bake alike, so one may take the other's results. */
extern const char baker_version[];
