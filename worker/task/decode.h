/* Decodes images for the command, which links no decoder so that it starts quickly. */
#pragma once

#include <stdbool.h>

/* Prints a line of JSON, {width, height} or {error}, and after the first the linear RGB floats. */
bool decode_image(const char *path);
