/* Reading fields of glTF objects. Any object may be NULL or of the wrong type. */
#pragma once

#include "common/field.h"
#include "worker/base/vec.h"

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* Stands for a value that is not a whole number from 0 up. It fails every check of a range, and
 * sums and small multiples of it do not overflow. */
#define BAD_SIZE ((size_t)1 << 40)

size_t field_as_size(const json_t *value);
size_t field_size(const json_t *object, const char *key, size_t fallback);
double field_number_or(const json_t *object, const char *key, double fallback);
const char *field_text_or(const json_t *object, const char *key, const char *fallback);

/* Fills `numbers` if the field is an array that starts with `count` numbers, and says so. */
bool field_numbers(const json_t *object, const char *key, double *numbers, size_t count);

/* `color` times `factor`, held between 0 and `most`. */
vec3 field_color(const double color[3], double factor, float most);

json_t *field_extension(const json_t *object, const char *name);
void field_remove_extension(json_t *object, const char *name);

/* The array under `key`, which is made if there is none. */
json_t *field_ensure_array(json_t *object, const char *key);

/* How messages call an object: its name, or else as in "mesh 3". */
struct label {
    char text[100];
};
struct label field_label(const json_t *object, const char *kind, size_t index);
struct label field_label_of(const char *text);
