/* League of Legends property files, such as materials.bin, as a tree. Numbers and texts stay the
 * bytes that they were, so a file that is read and written again is the same file. */
#pragma once

#include "common/error.h"
#include "worker/formats/cursor.h"
#include "worker/league/block_list.h"

#define BIN_MOST_VALUES 10000000
#define BIN_MOST_NESTING 64

enum bin_type {
    BIN_BOOL = 1,
    BIN_U8 = 3,
    BIN_U32 = 7,
    BIN_F32 = 10,
    BIN_VEC4 = 13,
    BIN_STRING = 16,
    BIN_FILE = 18,
    BIN_LIST = 0x80,
    BIN_SET,
    BIN_POINTER,
    BIN_EMBEDDED,
    BIN_LINK,
    BIN_OPTION,
    BIN_MAP,
    BIN_FLAG,
};

struct bin_value {
    uint32_t name;  /* of a field, or the path of an object */
    uint32_t class; /* of a struct or an object; 0 for a null struct */
    uint8_t type, key_type, item_type;
    uint32_t count;
    struct bin_value *items; /* fields or items; a map's are key, value, key and so on */
    struct bytes bytes;      /* of any other type; a string's without its length */
};

struct bin {
    struct bytes heading; /* up to the objects */
    struct bin_value *objects;
    size_t count;
    struct bin_value **by_name; /* the objects, sorted */
    block_list blocks;
};

/* Borrows `file`. Fails for a patch, and unless every size is right and the file ends with its last
 * object. Call bin_free even after a failure. {0} is a file with no objects. */
bool bin_read(struct bin *bin, struct bytes file, struct error *error);
void bin_free(struct bin *bin);

struct buffer bin_write(const struct bin *bin);

/* What the file stores for a name, in any letter case. */
uint32_t bin_hash(struct bytes name);

static inline uint32_t bin_name(const char *name)
{
    return bin_hash(bytes_of_text(name));
}

/* Look-ups give NULL, nothing or the fallback if what they seek is absent or of another type. They
 * all take NULL, so they can be chained. */
struct bin_value *bin_object(const struct bin *bin, uint32_t name);
struct bin_value *bin_field_of(const struct bin_value *parent, uint32_t name);

static inline struct bin_value *bin_field(const struct bin_value *parent, const char *name)
{
    return bin_field_of(parent, bin_name(name));
}

/* An item of a list or a map; NULL past the last. */
struct bin_value *bin_item(const struct bin_value *list, size_t index);

struct bytes bin_text(const struct bin_value *value);
bool bin_text_is(const struct bin_value *value, const char *text); /* in any letter case */
uint64_t bin_integer(const struct bin_value *value, uint64_t fallback);

/* Leaves `floats` as they are unless the value has that many, all finite. */
void bin_floats(const struct bin_value *value, float *floats, size_t count);

/* Adds a field or an item, and returns it. Pointers to the others go stale. */
struct bin_value *bin_append(struct bin *bin, struct bin_value *parent, struct bin_value child);

/* Adds or replaces a field that holds a copy of `bytes`. */
void bin_set(struct bin *bin, struct bin_value *parent, const char *name, enum bin_type type,
             struct bytes bytes);
