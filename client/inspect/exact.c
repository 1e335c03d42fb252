#include "client/inspect/exact.h"

#include "common/memory.h"

#include <nettle/base16.h>
#include <string.h>

#define DIGITS_OF_A_FLOAT JSON_REAL_PRECISION(9)

json_t *exact_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isfinite(value) ? json_real(value) : json_sprintf("0x%08x", bits);
}

json_t *exact_vec3(vec3 value)
{
    return json_pack("[ooo]", exact_float(value.x), exact_float(value.y), exact_float(value.z));
}

json_t *exact_bytes(struct bytes bytes)
{
    char *text = mem_alloc(bytes.size + 1, 2);
    base16_encode_update(text, bytes.size, bytes.data);
    json_t *json = json_string(text);
    free(text);
    return json;
}

void exact_begin(FILE *out, json_t *header, const char *key)
{
    fputc('{', out);
    json_dumpf(header, out, JSON_EMBED | DIGITS_OF_A_FLOAT);
    fprintf(out, ",\n\"%s\": [", key);
    json_decref(header);
}

void exact_begin_item(FILE *out, size_t index)
{
    fputs(index ? ",\n" : "\n", out);
}

void exact_end(FILE *out)
{
    fputs("\n]}\n", out);
}

#define REFUSE(taker, ...) \
    ((taker)->ok = (taker)->ok && error_set((taker)->error, ERROR_BAD_INPUT, __VA_ARGS__))

int take_integer(struct taker *taker, const json_t *value, const char *name, int min, int max)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number) || number < min || number > max)
        REFUSE(taker, "\"%s\" takes whole numbers from %d to %d", name, min, max);
    return taker->ok ? (int)number : 0;
}

float take_float(struct taker *taker, const json_t *value, const char *name)
{
    const char *text = json_string_value(value);
    float number = (float)json_number_value(value);
    if (text && strlen(text) == 10 && strncmp(text, "0x", 2) == 0 &&
        strspn(text + 2, "0123456789abcdefABCDEF") == 8) {
        uint32_t bits = (uint32_t)strtoul(text, NULL, 16);
        memcpy(&number, &bits, sizeof number);
    } else if (!json_is_number(value) || !isfinite(number)) {
        REFUSE(taker, "\"%s\" takes numbers that fit a float", name);
    }
    return number;
}

vec3 take_vec3(struct taker *taker, const json_t *value, const char *name)
{
    float parts[3] = {0};
    for (size_t i = 0, count = take_array(taker, value, name, 3, 3); i < count; i++)
        parts[i] = take_float(taker, json_array_get(value, i), name);
    return v3_from(parts);
}

size_t take_array(struct taker *taker, const json_t *value, const char *name, size_t min,
                  size_t max)
{
    size_t size = json_array_size(value);
    if (!json_is_array(value) || size < min || size > max)
        REFUSE(taker, "\"%s\" must be a list of %s%zu items", name, min < max ? "up to " : "", max);
    return taker->ok ? size : 0;
}

struct buffer take_bytes(struct taker *taker, const json_t *value, const char *name)
{
    size_t length = json_string_length(value);
    struct buffer bytes = {mem_alloc(BASE16_DECODE_LENGTH(length), 1), 0};
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    if (value && !(json_is_string(value) &&
                   base16_decode_update(&decoder, &bytes.size, bytes.data, length,
                                        json_string_value(value)) &&
                   base16_decode_final(&decoder)))
        REFUSE(taker, "\"%s\" must be a text of hexadecimal bytes", name);
    return bytes;
}

void take_byte_array(struct taker *taker, const json_t *value, const char *name, uint8_t *bytes,
                     size_t count)
{
    for (size_t i = 0, size = take_array(taker, value, name, count, count); i < size; i++)
        bytes[i] = (uint8_t)take_integer(taker, json_array_get(value, i), name, 0, UINT8_MAX);
}
