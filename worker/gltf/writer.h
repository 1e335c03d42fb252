/* Adds data to a document and writes it as a GLB. Nothing in the document is ever renumbered,
 * since extensions that we do not know may hold indices: new accessors and buffer views take the
 * places of those that fell out of use. */
#pragma once

#include "worker/gltf/accessor.h"

/* An accessor or buffer view that has no place yet. */
struct addition {
    json_t *json;
    json_t *reference; /* the number that will name it */
    struct bytes data;
};

struct writer {
    struct document *document;
    bool *accessor_was_used, *view_was_used;
    ARRAY(struct addition) accessors, views;
};

/* Call it before the document is changed. */
void writer_init(struct writer *writer, struct document *document);
void writer_free(struct writer *writer);

/* Both return a JSON number that belongs to the writer, to be set wherever the new item is meant.
 * Its value is settled by writer_finish. The data must last until then. */
json_t *writer_add_view(struct writer *writer, struct bytes data);

/* For a vertex attribute, whose stride is a multiple of 4, or with `is_index` for indices. Other
 * fields are copied from accessor->json, which may be NULL. With `bounded`, or if that has
 * bounds, they are computed. */
json_t *writer_add_accessor(struct writer *writer, const struct accessor *accessor, bool is_index,
                            bool bounded);

bool writer_finish(struct writer *writer, struct buffer *glb, struct error *error);
