/* The numbers that glTF takes from OpenGL. */
#pragma once

#include "worker/scene/scene.h"

enum {
    GL_UNSIGNED_INT = 5125,
    GL_FLOAT = 5126,
    GL_LINEAR = 9729,
    GL_REPEAT = 10497,
    GL_CLAMP_TO_EDGE = 33071,
    GL_MIRRORED_REPEAT = 33648,
    GL_ARRAY_BUFFER = 34962,
    GL_ELEMENT_ARRAY_BUFFER = 34963
};

static inline int gl_wrap(enum wrap wrap)
{
    return wrap == WRAP_CLAMP    ? GL_CLAMP_TO_EDGE
           : wrap == WRAP_MIRROR ? GL_MIRRORED_REPEAT
                                 : GL_REPEAT;
}
