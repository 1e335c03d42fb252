#include "tests/fuzz/fuzz.h"

#include "common/memory.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

json_t *fuzz_settings(const char *text, struct settings *settings)
{
    struct error error;
    json_t *typed = json_loads(text, 0, NULL), *given = json_object();
    fuzz_expect(settings_merge(given, typed, &error));
    json_t *resolved = settings_resolve(given, &error);
    fuzz_expect(resolved && settings_load(resolved, settings, &error));
    json_decref(typed);
    json_decref(given);
    return resolved;
}

/* A value in a document, under a key or else at an index. */
struct place {
    json_t *parent, *value;
    const char *key;
    size_t index;
};

/* One of the places below `root`, each as likely as any other; none if it is empty. */
static struct place pick_place(json_t *root, unsigned *seed)
{
    ARRAY(struct place) places = {0};
    ARRAY_PUSH(places, (struct place){.value = root});
    for (size_t i = 0; i < places.count; i++) {
        json_t *parent = places.items[i].value, *value;
        const char *key;
        json_object_foreach (parent, key, value)
            ARRAY_PUSH(places, (struct place){parent, value, key, 0});
        for (size_t index = 0; index < json_array_size(parent); index++)
            ARRAY_PUSH(places, (struct place){parent, json_array_get(parent, index), NULL, index});
    }
    struct place place = places.items[places.count > 1 ? 1 + rand_r(seed) % (places.count - 1) : 0];
    free(places.items);
    return place;
}

static json_t *edge_number(unsigned *seed)
{
    static const json_int_t whole[] = {-1,    0,     1,         2,          3,         4,
                                       5,     6,     7,         12,         255,       5120,
                                       5121,  5122,  5123,      5125,       5126,      4096,
                                       65535, 65536, INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MIN};
    static const double real[] = {0.5, -0.5, 1e-45, 1e-20, 1e9, 1e20, 3e38, -3e38, 1e300, -1e300};
    return rand_r(seed) % 3 ? json_integer(whole[rand_r(seed) % COUNT_OF(whole)])
                            : json_real(real[rand_r(seed) % COUNT_OF(real)]);
}

static void change(json_t *root, unsigned *seed)
{
    struct place place = pick_place(root, seed), other = pick_place(root, seed);
    int kind = rand_r(seed) % 8;
    if (kind == 0) {
        place.key ? json_object_del(place.parent, place.key)
                  : json_array_remove(place.parent, place.index);
        return;
    }
    json_t *value = kind < 3 ? json_deep_copy(other.value)
                    : kind == 3
                        ? json_integer(json_integer_value(place.value) ^ (1 << rand_r(seed) % 5))
                        : edge_number(seed);
    if (kind == 1 && !place.key)
        json_array_append_new(place.parent, value);
    else if (place.key)
        json_object_set_new(place.parent, kind == 1 && other.key ? other.key : place.key, value);
    else
        json_array_set_new(place.parent, place.index, value);
}

/* Changed bytes seldom leave JSON valid, so an input that is JSON mostly has a value changed. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    json_t *root = rand_r(&seed) % 4 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!root)
        return LLVMFuzzerMutate(data, size, capacity);
    change(root, &seed);
    size_t length = json_dumpb(root, (char *)data, capacity, JSON_COMPACT);
    json_decref(root);
    return length < capacity ? length : capacity;
}
