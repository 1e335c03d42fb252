/* JSON that loses no bit of a file. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

#include <jansson.h>
#include <stdio.h>

/* New values. A float that is not finite is its bits as a text, such as "0x7f800000", and bytes
 * are a text of hexadecimal digits. */
json_t *exact_float(float value);
json_t *exact_vec3(vec3 value);
json_t *exact_bytes(struct bytes bytes);

/* Prints an object, which it takes, with one more key whose array is left open. Each item then
 * starts with exact_begin_item, so that it has a line of its own. */
void exact_begin(FILE *out, json_t *header, const char *key);
void exact_begin_item(FILE *out, size_t index);
void exact_end(FILE *out);

/* Reads values back. After the first that does not fit, `error` says so and `ok` is false; the
 * results are then harmless zeros. `name` is for that message. */
struct taker {
    struct error *error;
    bool ok;
};

int take_integer(struct taker *taker, const json_t *value, const char *name, int min, int max);
float take_float(struct taker *taker, const json_t *value, const char *name);
vec3 take_vec3(struct taker *taker, const json_t *value, const char *name);
/* Checks that `value` is an array with from `min` to `max` items, and returns their number. */
size_t take_array(struct taker *taker, const json_t *value, const char *name, size_t min,
                  size_t max);
/* An absent value is no bytes. */
struct buffer take_bytes(struct taker *taker, const json_t *value, const char *name);
/* An array of `count` numbers from 0 to 255. */
void take_byte_array(struct taker *taker, const json_t *value, const char *name, uint8_t *bytes,
                     size_t count);
