/* Moving a document's images into its binary chunk. */
#pragma once

#include "worker/gltf/writer.h"

/* Kinds that glTF lacks, such as TGA, become PNG. Missing images keep their references. */
bool embed_images(struct writer *writer, struct error *error);
