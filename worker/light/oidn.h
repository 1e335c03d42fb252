/* Open Image Denoise's lightmap network. The library is loaded only by a job that asks for it. */
#pragma once

#include "common/error.h"
#include "worker/base/vec.h"

#include <stddef.h>

struct oidn;

bool oidn_is_present(void);

/* Fails if this machine lacks the library. */
struct oidn *oidn_new(int threads, struct error *error);

/* Denoises, in place, an image whose values lie around 1. It runs on the calling thread alone, so
 * the bytes do not depend on how many there are. A failure is kept for oidn_finish. */
void oidn_run(struct oidn *oidn, int thread, vec3 *pixels, size_t width, size_t height);

/* Frees `oidn`, which may be NULL. Fails if any run did. */
bool oidn_finish(struct oidn *oidn, struct error *error);
