/* The same bytes as a lights file, as settings in JSON and as KEY=VALUE, and as a chunk's result.
 */
#include "server/plan.h"
#include "tests/fuzz/fuzz.h"
#include "worker/formats/cursor.h"
#include "worker/input/lighting.h"
#include "worker/input/lines.h"

#include <stdlib.h>
#include <string.h>

static void read_as_lights(struct bytes input)
{
    struct settings settings;
    json_t *resolved = fuzz_settings("{\"scene.scale\": 1000}", &settings);
    struct error error;
    struct report report = {0};
    struct light *lights;
    size_t count;
    lighting_read_lights(&(struct file){"lights", "lights.json", input}, &settings, (double[3]){0},
                         &lights, &count, &report, &error);
    for (size_t i = 0; i < count; i++) {
        const struct light *light = &lights[i];
        fuzz_expect(fabsf(v3_length(light->direction) - 1) < 1e-3f);
        fuzz_expect(isfinite(v3_mean(light->position) + v3_mean(light->intensity) +
                             v3_mean(light->half_u) + v3_mean(light->half_v) + light->radius));
    }
    free(lights);
    report_clear(&report);
    json_decref(resolved);
}

/* What was accepted must load. Takes `given`. */
static void resolve(json_t *given)
{
    struct error error;
    struct settings settings;
    json_t *resolved = settings_resolve(given, &error);
    fuzz_expect(!resolved || settings_load(resolved, &settings, &error));
    json_decref(resolved);
    json_decref(given);
}

static void read_as_assignments(struct bytes input)
{
    json_t *given = json_object();
    for (struct bytes line; lines_next(&input, &line);) {
        struct error error;
        char *key = bytes_to_text(line), *equals = strchr(key, '=');
        if (equals) {
            *equals = 0;
            settings_set_text(given, key, equals + 1, &error);
        }
        free(key);
    }
    resolve(given);
}

static void read_as_json(struct bytes input)
{
    json_t *root = json_loadb((const char *)input.data, input.size, 0, NULL);
    if (!root)
        return;
    struct error error;
    json_t *given = json_object();
    settings_merge(given, root, &error);
    resolve(given);
    json_t *stages = json_pack("[{ss si sf}]", "name", "import", "chunks", 1, "share", 0.05);
    result_check(root, &error);
    plan_check(json_object_get(root, "plan"), stages, &error);
    json_decref(stages);
    json_decref(root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    read_as_lights(input);
    read_as_assignments(input);
    read_as_json(input);
    return 0;
}
