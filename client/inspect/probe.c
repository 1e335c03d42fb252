#include "client/inspect/exact.h"
#include "client/inspect/probe_json.h"

/* Where the runtime puts a directional light, unless the game tells it otherwise. */
#define SUN_DISTANCE 15

static vec3 indirect_of(const struct probe *probe)
{
    return v3_scale((vec3){probe->indirect[0], probe->indirect[1], probe->indirect[2]}, 1 / 127.0f);
}

static void summarize_lights(const struct probe_file *file, const size_t *listers, FILE *out)
{
    fprintf(out, "lights: %zu\n", file->light_count);
    for (size_t i = 0; i < file->light_count; i++) {
        const struct probe_light *light = &file->lights[i];
        bool sun = light->type == PROBE_DIRECTIONAL;
        vec3 where = sun ? light->direction : light->position;
        fprintf(out, "  %zu: %s %s %.4g %.4g %.4g; colour %.2f %.2f %.2f; listed by %zu probes\n",
                i, probe_type_names[light->type], sun ? "along" : "at", where.x, where.y, where.z,
                light->color.x, light->color.y, light->color.z,
                i < PROBE_MOST_LIGHTS ? listers[i] : 0);
    }
}

static bool summarize(struct bytes bytes, FILE *out, struct error *error)
{
    struct probe_file file;
    if (!probe_file_read(bytes, &file, error))
        return false;
    size_t count = probe_file_count(&file), listers[PROBE_MOST_LIGHTS] = {0};
    double means[3] = {0};
    for (const struct probe *probe = file.probes; probe < file.probes + count; probe++) {
        for (int channel = 0; channel < 3; channel++)
            means[channel] += probe->indirect[channel] / (double)count;
        for (size_t i = 0; i < probe->count; i++)
            listers[probe->sightings[i].light]++;
    }
    fprintf(out,
            "light probes, version %d\nprobes: %d x %d x %d\nfirst: %.7g %.7g %.7g\nspacing: %.7g "
            "%.7g %.7g\n"
            "indirect: mean bytes %.1f %.1f %.1f\n",
            PROBE_VERSION, file.counts[0], file.counts[1], file.counts[2], file.first.x,
            file.first.y, file.first.z, file.spacing.x, file.spacing.y, file.spacing.z, means[0],
            means[1], means[2]);
    summarize_lights(&file, listers, out);
    probe_file_clear(&file);
    return true;
}

/* A panel for each layer from the lowest up, seen from above with -Z at the top. A probe that lists
 * lights has a dot of their colour. */
static bool draw(struct bytes bytes, struct picture *picture, struct error *error)
{
    struct probe_file file;
    if (!probe_file_read(bytes, &file, error))
        return false;
    size_t across = (size_t)file.counts[0], layers = (size_t)file.counts[1],
           down = (size_t)file.counts[2];
    double columns = ceil(sqrt((double)layers * (double)(down + 1) / (double)(across + 1)));
    struct panels panels = panels_new(layers, (size_t)fmin(columns, (double)layers), across, down);
    for (size_t i = 0; i < probe_file_count(&file); i++) {
        const struct probe *probe = &file.probes[i];
        size_t x = i % across, layer = i / across % layers, z = i / across / layers;
        vec3 color = indirect_of(probe);
        panels_paint(&panels, layer, x, z, 0, color);
        for (size_t k = 0; k < probe->count; k++)
            color = v3_madd(color, file.lights[probe->sightings[k].light].color,
                            1 / (float)probe->count);
        panels_paint(&panels, layer, x, z, (panels.scale + 1) / 3, color);
    }
    *picture = panels.picture;
    probe_file_clear(&file);
    return true;
}

/* Blends the eight probes around a point. The runtime rounds towards zero and clamps the cell but
 * not the weights, so just before the first probe it extrapolates. */
static vec3 blend(const struct probe_file *file, vec3 point, float powers[PROBE_MOST_LIGHTS])
{
    vec3 indirect = {0};
    for (int corner = 0; corner < 8; corner++) {
        size_t index = 0;
        float weight = 1;
        for (int axis = 2; axis >= 0; axis--) {
            float place =
                (v3_axis(point, axis) - v3_axis(file->first, axis)) / v3_axis(file->spacing, axis);
            float part = place - truncf(place);
            int beyond = corner >> axis & 1, last = file->counts[axis] - 1;
            weight *= beyond ? part : 1 - part;
            index = index * (size_t)file->counts[axis] +
                    (size_t)mini((int)clampf(place, 0, (float)last) + beyond, last);
        }
        const struct probe *probe = &file->probes[index];
        indirect = v3_madd(indirect, indirect_of(probe), weight);
        bool listed[PROBE_MOST_LIGHTS] = {0};
        for (size_t i = 0; i < probe->count; i++)
            listed[probe->sightings[i].light] = true;
        for (size_t light = 0; light < PROBE_MOST_LIGHTS; light++)
            powers[light] += listed[light] ? weight : 0;
    }
    return indirect;
}

static json_t *sample(struct bytes bytes, vec3 point, struct error *error)
{
    struct probe_file file;
    if (!probe_file_read(bytes, &file, error))
        return NULL;
    float powers[PROBE_MOST_LIGHTS] = {0}, total = 0, strongest = 0;
    vec3 indirect = blend(&file, point, powers), position = {0}, color = {0};
    for (size_t i = 0; i < PROBE_MOST_LIGHTS; i++) {
        if (powers[i] == 0)
            continue;
        const struct probe_light *light = &file.lights[i];
        vec3 at = light->type == PROBE_DIRECTIONAL ? v3_madd(point, light->direction, -SUN_DISTANCE)
                                                   : light->position;
        float weight = powers[i] / (v3_dot(v3_sub(at, point), v3_sub(at, point)) + 1);
        position = v3_madd(position, at, weight);
        color = v3_madd(color, light->color, weight);
        total += weight;
        strongest = maxf(strongest, powers[i]);
    }
    probe_file_clear(&file);
    return json_pack("{so so so}", "light_pos",
                     exact_vec3(total > 0 ? v3_scale(position, 1 / total) : v3_splat(0)),
                     "light_color",
                     exact_vec3(total > 0 ? v3_scale(color, strongest / total) : v3_splat(0)),
                     "light_indirect", exact_vec3(indirect));
}

const struct kind probe_kind = {"probe", ".probe", summarize,      probe_print_json,
                                draw,    sample,   probe_from_json};
