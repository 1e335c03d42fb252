/* An OBJ's materials. Assimp's reader drops texture options, takes "Kd 0.5" for red, fails on some
 * valid lines and does not say which file it lacked. */
#pragma once

#include "common/memory.h"
#include "worker/input/surface.h"

/* {0} is empty. */
struct mtl {
    ARRAY(struct surface) surfaces;
    json_t *named;       /* name: position in `surfaces` */
    json_t *read;        /* the files read so far */
    struct buffer plain; /* for lines_plain */
};

/* Reads the files listed after an "mtllib" of the scene file. A missing one costs a warning. */
bool mtl_read(struct mtl *mtl, const struct files *files, struct bytes list, struct report *report,
              struct error *error);

/* NULL if no file defines that material. */
const struct surface *mtl_find(const struct mtl *mtl, const char *name);

void mtl_free(struct mtl *mtl);
