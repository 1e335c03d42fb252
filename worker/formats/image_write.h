/* Encoding images. Rows run from the top. On failure the buffer is empty. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/base/half.h"

/* Red, green and blue planes, each value times `scale`. Unless that is 1, the file holds floats. */
struct buffer image_write_exr(half *const planes[3], float scale, size_t width, size_t height);

/* Grey, RGB or RGBA bytes. */
struct buffer image_write_png(const uint8_t *pixels, int channels, size_t width, size_t height);

/* One channel, at full precision. The EXR's is called Y. */
struct buffer image_write_grey_exr(const float *values, size_t width, size_t height);
struct buffer image_write_grey16_png(const uint16_t *values, size_t width, size_t height);
