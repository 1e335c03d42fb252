#include "worker/formats/probe_file.h"

#include "worker/formats/cursor.h"
#include "worker/formats/writer.h"

#define MAGIC "Prob"

enum {
    LIGHT_BYTES = 49,
    LEAST_PROBE_BYTES = 4
};

static void write_light(writer *out, const struct probe_light *light)
{
    write_integer(out, light->type, 1);
    write_vec3(out, light->position);
    write_vec3(out, light->direction);
    write_float(out, light->energy);
    write_float(out, light->range);
    write_vec3(out, light->color);
    write_float(out, light->half_angle);
}

struct buffer probe_file_write(const struct probe_file *file)
{
    writer out = {0};
    size_t count = probe_file_count(file);
    write_bytes(&out, bytes_of_text(MAGIC));
    write_integer(&out, PROBE_VERSION, 2);
    for (int axis = 0; axis < 3; axis++)
        write_integer(&out, (uint32_t)file->counts[axis], 2);
    write_vec3(&out, file->first);
    write_vec3(&out, file->spacing);
    write_integer(&out, (uint32_t)file->light_count, 2);
    for (size_t i = 0; i < file->light_count; i++)
        write_light(&out, &file->lights[i]);

    for (const struct probe *probe = file->probes; probe < file->probes + count; probe++) {
        write_integer(&out, probe->count, 1);
        for (size_t i = 0; i < probe->count; i++)
            write_integer(&out, probe->sightings[i].light, 1);
    }
    for (const struct probe *probe = file->probes; probe < file->probes + count; probe++) {
        write_bytes(&out, (struct bytes){probe->indirect, sizeof probe->indirect});
        for (size_t i = 0; i < probe->count; i++)
            write_integer(&out, probe->sightings[i].visibility, 1);
    }
    write_bytes(&out, file->trailing);
    return (struct buffer){out.items, out.count};
}

bool probe_file_is(struct bytes bytes)
{
    return bytes_start_with(bytes, MAGIC);
}

static bool cut_off(const char *part, struct error *error)
{
    return error_set(error, ERROR_BAD_INPUT, "it is cut off: it ends within its %s", part);
}

static bool read_header(struct cursor *in, struct probe_file *file, struct error *error)
{
    if (in->rest.size >= strlen(MAGIC) && !probe_file_is(in->rest))
        return error_set(error, ERROR_BAD_INPUT,
                         "it is no .probe file: those start with \"" MAGIC "\"");
    cursor_take(in, strlen(MAGIC));
    uint32_t version = cursor_integer(in, 2);
    if (!in->broken && version != PROBE_VERSION)
        return error_set(
            error, ERROR_BAD_INPUT,
            "it has the wrong version for a .probe file: %u, where the runtime reads %d", version,
            PROBE_VERSION);
    for (int axis = 0; axis < 3; axis++)
        file->counts[axis] = (int)cursor_integer(in, 2);
    file->first = cursor_vec3(in);
    file->spacing = cursor_vec3(in);
    file->light_count = cursor_integer(in, 2);
    if (in->broken)
        return cut_off("header", error);
    return probe_file_count(file) || error_set(error, ERROR_BAD_INPUT, "it has no probes");
}

static bool read_lights(struct cursor *in, struct probe_file *file, struct error *error)
{
    if (file->light_count * LIGHT_BYTES > in->rest.size)
        return cut_off("lights", error);
    struct probe_light *lights = mem_alloc(file->light_count, sizeof *lights);
    file->lights = lights;
    for (struct probe_light *light = lights; light < lights + file->light_count; light++) {
        uint32_t type = cursor_integer(in, 1);
        if (type > PROBE_DIRECTIONAL)
            return error_set(error, ERROR_BAD_INPUT, "its light %td has the unknown type %u",
                             light - lights, type);
        light->type = (enum probe_light_type)type;
        light->position = cursor_vec3(in);
        light->direction = cursor_vec3(in);
        light->energy = cursor_float(in);
        light->range = cursor_float(in);
        light->color = cursor_vec3(in);
        light->half_angle = cursor_float(in);
    }
    return true;
}

static bool read_probes(struct cursor *in, struct probe_file *file, struct error *error)
{
    size_t count = probe_file_count(file);
    if (count * LEAST_PROBE_BYTES > in->rest.size)
        return cut_off("probes", error);
    struct probe *probes = mem_alloc(count, sizeof *probes);
    struct probe_sighting *next = mem_alloc(in->rest.size, sizeof *next);
    file->probes = probes;
    file->storage = next;
    struct cursor lists = *in;
    for (size_t i = 0; i < count; i++)
        cursor_take(in, cursor_integer(in, 1));
    for (size_t i = 0; i < count && !in->broken; i++) {
        probes[i] = (struct probe){.count = (uint8_t)cursor_integer(&lists, 1), .sightings = next};
        for (int channel = 0; channel < 3; channel++)
            probes[i].indirect[channel] = (uint8_t)cursor_integer(in, 1);
        for (size_t k = 0; k < probes[i].count; k++, next++) {
            *next = (struct probe_sighting){(uint8_t)cursor_integer(&lists, 1),
                                            (uint8_t)cursor_integer(in, 1)};
            if (next->light >= file->light_count)
                return error_set(error, ERROR_BAD_INPUT,
                                 "its probe %zu lists light %d, but it has %zu lights", i,
                                 next->light, file->light_count);
        }
    }
    file->trailing = in->rest;
    return !in->broken || cut_off("probes", error);
}

bool probe_file_read(struct bytes bytes, struct probe_file *file, struct error *error)
{
    struct cursor in = {.rest = bytes};
    *file = (struct probe_file){0};
    if (read_header(&in, file, error) && read_lights(&in, file, error) &&
        read_probes(&in, file, error))
        return true;
    probe_file_clear(file);
    return false;
}

void probe_file_clear(struct probe_file *file)
{
    free((void *)file->lights);
    free((void *)file->probes);
    free((void *)file->storage);
}
