#include "worker/gltf/field.h"

#include "common/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

size_t field_as_size(const json_t *value)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;
    return number >= 0 && number < BAD_SIZE && number == floor(number) ? (size_t)number : BAD_SIZE;
}

size_t field_size(const json_t *object, const char *key, size_t fallback)
{
    const json_t *value = json_object_get(object, key);
    return value ? field_as_size(value) : fallback;
}

double field_number_or(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

const char *field_text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

bool field_numbers(const json_t *object, const char *key, double *numbers, size_t count)
{
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < count; i++)
        if (!json_is_number(json_array_get(array, i)))
            return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = json_number_value(json_array_get(array, i));
    return true;
}

vec3 field_color(const double color[3], double factor, float most)
{
    return (vec3){clampf(color[0] * factor, 0, most), clampf(color[1] * factor, 0, most),
                  clampf(color[2] * factor, 0, most)};
}

json_t *field_extension(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "extensions"), name);
}

void field_remove_extension(json_t *object, const char *name)
{
    json_t *extensions = json_object_get(object, "extensions");
    if (json_object_del(extensions, name) == 0 && json_object_size(extensions) == 0)
        json_object_del(object, "extensions");
}

json_t *field_ensure_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

struct label field_label_of(const char *text)
{
    struct label label = {0};
    memcpy(label.text, text, strnlen(text, sizeof label.text - 1));
    text_repair(label.text);
    return label;
}

struct label field_label(const json_t *object, const char *kind, size_t index)
{
    struct label label = field_label_of(field_text(object, "name"));
    if (!*label.text)
        snprintf(label.text, sizeof label.text, "%s %zu", kind, index);
    return label;
}
