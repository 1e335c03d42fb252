/* The fields of one JSON object of a 2D scene. After the first fault, which is kept in the reading,
 * all calls give their defaults, so a caller checks once for many fields. */
#pragma once

#include "common/error.h"
#include "worker/base/vec.h"

#include <jansson.h>

struct reading {
    struct error *error;
    bool failed;
    bool raw_colors; /* sRGB components are used as they are */
};

struct entry {
    struct reading *reading;
    const json_t *json;
    char place[320]; /* as messages give it: level.json: lights[3] "torch" */
};

/* A default that makes the field required. */
#define REQUIRED NAN
#define ENTRY_FARTHEST 1e12
#define ENTRY_BRIGHTEST 1e9

struct entry entry_root(struct reading *reading, const json_t *json, const char *file_name);

/* The object under `key`. If there is none, an entry without fields. */
struct entry entry_member(const struct entry *parent, const char *key);

/* The length of the array under `key`, which is 0 after a fault; and one of its objects. */
size_t entry_count(const struct entry *parent, const char *key);
struct entry entry_item(const struct entry *parent, const char *key, size_t index);

void entry_fail(const struct entry *entry, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Refuses any field but "name", "comment" and `keys`, which have ", " between them. */
void entry_allow(const struct entry *entry, const char *keys);

/* A null counts as absent. */
const json_t *entry_field(const struct entry *entry, const char *key);

double entry_number(const struct entry *entry, const char *key, double least, double most,
                    double otherwise);

/* A required array of `count`. After a fault they are all `least`. */
void entry_numbers(const struct entry *entry, const char *key, size_t count, double least,
                   double most, double *numbers);

/* Whether `array` is that, which it then copies. */
bool entry_copy_numbers(const json_t *array, size_t count, double least, double most,
                        double *numbers);

/* [r, g, b], one number for all three, or "#rrggbb" in sRGB. */
vec3 entry_color(const struct entry *entry, const char *key, double most, vec3 otherwise);

/* The value of an sRGB component. */
float entry_decode(const struct reading *reading, unsigned byte);

bool entry_flag(const struct entry *entry, const char *key, bool otherwise);

/* Required if `otherwise` is NULL; after a fault it is then "". */
const char *entry_text(const struct entry *entry, const char *key, const char *otherwise);
