#include "worker/formats/probe_file.h"

#include "worker/formats/writer.h"

enum {
    FILE_VERSION = 100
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
    size_t count = 1;
    for (const char *magic = "Prob"; *magic; magic++)
        write_integer(&out, (uint8_t)*magic, 1);
    write_integer(&out, FILE_VERSION, 2);
    for (int axis = 0; axis < 3; axis++) {
        write_integer(&out, (uint32_t)file->counts[axis], 2);
        count *= (size_t)file->counts[axis];
    }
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
        for (int channel = 0; channel < 3; channel++)
            write_integer(&out, probe->indirect[channel], 1);
        for (size_t i = 0; i < probe->count; i++)
            write_integer(&out, probe->sightings[i].visibility, 1);
    }
    return (struct buffer){out.items, out.count};
}
