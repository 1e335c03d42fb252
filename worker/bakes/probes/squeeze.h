/* Makes a .probe file zip smaller. A zip stores a run of bytes that it has seen before in about
 * three bytes, so runs of probes that are nearly the same as earlier ones are made the same. */
#pragma once

#include "worker/formats/probe_file.h"

/* The file's bytes, with no indirect byte off by more than `*tolerance`, or by much for its own
 * size: black stays black. If that is NAN, it becomes the least up to `most` that brings the zipped
 * file within the format's aim. */
struct buffer squeeze_probes(const struct probe_file *file, float *tolerance, int most);
