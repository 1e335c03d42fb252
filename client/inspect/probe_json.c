#include "client/inspect/probe_json.h"

#include "client/inspect/exact.h"
#include "common/memory.h"

#include <string.h>

const char *const probe_type_names[] = {"omni", "spot", "directional"};

static json_t *describe_light(const struct probe_light *light)
{
    return json_pack("{ss so so so so so so}", "type", probe_type_names[light->type], "position",
                     exact_vec3(light->position), "direction", exact_vec3(light->direction),
                     "energy", exact_float(light->energy), "range", exact_float(light->range),
                     "color", exact_vec3(light->color), "half_angle",
                     exact_float(light->half_angle));
}

static void print_probe(FILE *out, const struct probe *probe)
{
    fprintf(out, "{\"indirect\": [%d,%d,%d], \"lights\": [", probe->indirect[0], probe->indirect[1],
            probe->indirect[2]);
    for (size_t i = 0; i < probe->count; i++)
        fprintf(out, "%s%d", i ? "," : "", probe->sightings[i].light);
    fputs("], \"visibility\": [", out);
    for (size_t i = 0; i < probe->count; i++)
        fprintf(out, "%s%d", i ? "," : "", probe->sightings[i].visibility);
    fputs("]}", out);
}

bool probe_print_json(struct bytes bytes, FILE *out, struct error *error)
{
    struct probe_file file;
    if (!probe_file_read(bytes, &file, error))
        return false;
    json_t *lights = json_array();
    for (size_t i = 0; i < file.light_count; i++)
        json_array_append_new(lights, describe_light(&file.lights[i]));
    exact_begin(out,
                json_pack("{ss si s[iii] so so so so}", "format", probe_kind.name, "version",
                          PROBE_VERSION, "counts", file.counts[0], file.counts[1], file.counts[2],
                          "first", exact_vec3(file.first), "spacing", exact_vec3(file.spacing),
                          "lights", lights, "trailing", exact_bytes(file.trailing)),
                "probes");
    for (size_t i = 0; i < probe_file_count(&file); i++) {
        exact_begin_item(out, i);
        print_probe(out, &file.probes[i]);
    }
    exact_end(out);
    probe_file_clear(&file);
    return true;
}

static struct probe_light take_light(struct taker *taker, const json_t *json)
{
    struct probe_light light = {0};
    const char *type = json_string_value(json_object_get(json, "type"));
    while (type && light.type < PROBE_DIRECTIONAL &&
           strcmp(type, probe_type_names[light.type]) != 0)
        light.type++;
    if (!type || strcmp(type, probe_type_names[light.type]) != 0)
        taker->ok =
            error_set(taker->error, ERROR_BAD_INPUT, "\"type\" must be omni, spot or directional");
    light.position = take_vec3(taker, json_object_get(json, "position"), "position");
    light.direction = take_vec3(taker, json_object_get(json, "direction"), "direction");
    light.energy = take_float(taker, json_object_get(json, "energy"), "energy");
    light.range = take_float(taker, json_object_get(json, "range"), "range");
    light.color = take_vec3(taker, json_object_get(json, "color"), "color");
    light.half_angle = take_float(taker, json_object_get(json, "half_angle"), "half_angle");
    return light;
}

static void take_lights(struct taker *taker, const json_t *list, struct probe_file *file)
{
    file->light_count = take_array(taker, list, "lights", 0, UINT16_MAX);
    struct probe_light *lights = mem_alloc(file->light_count, sizeof *lights);
    file->lights = lights;
    for (size_t i = 0; i < file->light_count && taker->ok; i++) {
        lights[i] = take_light(taker, json_array_get(list, i));
        if (!taker->ok)
            error_format_context(taker->error, "lights[%zu]", i);
    }
}

static void take_probes(struct taker *taker, const json_t *list, struct probe_file *file)
{
    size_t count =
               take_array(taker, list, "probes", probe_file_count(file), probe_file_count(file)),
           listed = 0;
    for (size_t i = 0; i < count; i++)
        listed += json_array_size(json_object_get(json_array_get(list, i), "lights"));
    struct probe *probes = mem_alloc(count, sizeof *probes);
    struct probe_sighting *next = mem_alloc(listed, sizeof *next);
    file->probes = probes;
    file->storage = next;
    for (size_t i = 0; i < count && taker->ok; i++) {
        const json_t *json = json_array_get(list, i), *lights = json_object_get(json, "lights");
        probes[i] = (struct probe){
            .count = (uint8_t)take_array(taker, lights, "lights", 0, PROBE_MOST_LISTED),
            .sightings = next};
        uint8_t numbers[PROBE_MOST_LISTED], visibilities[PROBE_MOST_LISTED];
        take_byte_array(taker, json_object_get(json, "indirect"), "indirect", probes[i].indirect,
                        3);
        take_byte_array(taker, lights, "lights", numbers, probes[i].count);
        take_byte_array(taker, json_object_get(json, "visibility"), "visibility", visibilities,
                        probes[i].count);
        for (size_t k = 0; taker->ok && k < probes[i].count; k++)
            *next++ = (struct probe_sighting){numbers[k], visibilities[k]};
        if (!taker->ok)
            error_format_context(taker->error, "probes[%zu]", i);
    }
}

bool probe_from_json(const json_t *json, struct buffer *bytes, struct error *error)
{
    struct taker taker = {error, true};
    struct probe_file file = {0};
    take_integer(&taker, json_object_get(json, "version"), "version", PROBE_VERSION, PROBE_VERSION);
    const json_t *counts = json_object_get(json, "counts");
    for (size_t i = 0, count = take_array(&taker, counts, "counts", 3, 3); i < count; i++)
        file.counts[i] = take_integer(&taker, json_array_get(counts, i), "counts", 1, UINT16_MAX);
    file.first = take_vec3(&taker, json_object_get(json, "first"), "first");
    file.spacing = take_vec3(&taker, json_object_get(json, "spacing"), "spacing");
    struct buffer trailing = take_bytes(&taker, json_object_get(json, "trailing"), "trailing");
    file.trailing = buffer_bytes(trailing);
    take_lights(&taker, json_object_get(json, "lights"), &file);
    take_probes(&taker, json_object_get(json, "probes"), &file);
    if (taker.ok)
        *bytes = probe_file_write(&file);
    probe_file_clear(&file);
    free(trailing.data);
    return taker.ok;
}
