/* A glTF document with the bytes that it refers to. For one thread at a time. */
#pragma once

#include "common/memory.h"
#include "worker/gltf/field.h"
#include "worker/input/files.h"

enum {
    GLB_MAGIC = 0x46546c67,
    GLB_JSON_CHUNK = 0x4e4f534a,
    GLB_BINARY_CHUNK = 0x004e4942
};

struct view {
    struct bytes stored; /* as in the file */
    json_t *meshopt;     /* the extension, if `stored` is compressed */
    struct bytes plain;  /* see document_view */
};

struct image {
    struct bytes bytes; /* data is NULL if it is missing */
    struct label label;
};

struct document {
    json_t *root;
    size_t view_count, image_count;
    struct view *views;
    struct image *images;
    const struct accessor **accessors; /* those opened so far, by number */
    ARRAY(void *) blocks;
    size_t allocated;
};

/* Whether the file is a scene in another format than glTF. */
bool document_is_converted(const struct file *file);

/* Opens the scene file, converting it if it is not glTF. `report` learns of every missing file;
 * a missing image is only a warning. Call document_close even after a failure. */
bool document_open(struct document *document, struct files *files, const struct settings *settings,
                   struct report *report, struct error *error);
void document_close(struct document *document);

/* The object that `reference`, a JSON number, picks from a top-level array such as "meshes". */
json_t *document_item(const struct document *document, const char *array, const json_t *reference,
                      struct error *error);

/* The bytes of a buffer view, decompressed on first use. */
bool document_view(struct document *document, const json_t *reference, struct bytes *bytes,
                   struct error *error);

/* Zeroed memory that lives as long as the document, or NULL past LIMIT_UNPACKED_BYTES. */
void *document_allocate(struct document *document, size_t count, size_t size, struct error *error);

/* Hands a block from malloc to the document, and returns it. */
void *document_take(struct document *document, void *block);
