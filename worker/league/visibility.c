#include "worker/league/visibility.h"

#include "worker/scene/scene.h"

enum {
    LAYERS = 8,
    PITS = 4,
    QUALITIES = 5,
    PARENT_MODE_NONE_OF = 3
};

/* Classes and fields whose names are not known. */
#define LAYER_CONTROLLER 0xc406a533
#define LAYER_BITS 0x27639032
#define PIT_CONTROLLER 0xec733fe2
#define PIT_BITS 0x8bff8cdf

/* Sets of scenes, with a bit for each pit of each layer: bit LAYERS * pit + layer. */
#define ALL_SCENES UINT32_MAX

static uint32_t scenes_of_layers(uint64_t layers)
{
    return layers & UINT8_MAX ? (uint32_t)(layers & UINT8_MAX) * 0x01010101 : ALL_SCENES;
}

static uint32_t scenes_of_pits(uint64_t pits)
{
    uint32_t scenes = 0;
    for (int pit = 0; pit < PITS; pit++)
        scenes |= (uint32_t)(pits >> pit & 1) * UINT8_MAX << LAYERS * pit;
    return scenes;
}

/* `known` has an entry for each object: 0 until it is met. What is not understood hides nothing. */
static uint32_t scenes_of_controller(const struct bin *bin, uint32_t name, uint32_t *known,
                                     int depth)
{
    const struct bin_value *object = bin_object(bin, name), *parent;
    if (!object || depth > BIN_MOST_NESTING)
        return ALL_SCENES;
    uint32_t *entry = &known[object - bin->objects], scenes = 0;
    if (*entry)
        return *entry;
    *entry = ALL_SCENES; /* which ends a cycle */
    if (object->class == LAYER_CONTROLLER)
        scenes = scenes_of_layers(bin_integer(bin_field_of(object, LAYER_BITS), 0));
    if (object->class == PIT_CONTROLLER)
        scenes = scenes_of_pits(bin_integer(bin_field_of(object, PIT_BITS), 0));
    const struct bin_value *parents = bin_field(object, "Parents");
    for (size_t i = 0; (parent = bin_item(parents, i)); i++)
        scenes |= scenes_of_controller(bin, bin_integer(parent, 0), known, depth + 1);
    if (bin_integer(bin_field(object, "ParentMode"), 0) == PARENT_MODE_NONE_OF)
        scenes = ~scenes;
    return *entry = scenes ? scenes : ALL_SCENES;
}

/* A state has one bit in each; a mesh has those of all the states that draw it. */
struct states {
    uint32_t scenes;
    uint8_t qualities, candies; /* with eye candy, then without */
};

static struct states states_of(const struct map *map, const struct mapgeo_mesh *mesh,
                               uint32_t *known)
{
    uint32_t own = scenes_of_layers(mesh->layers), controlled = ALL_SCENES;
    if (mesh->controller)
        controlled = scenes_of_controller(&map->bin, mesh->controller, known, 0);
    uint8_t qualities = mesh->qualities % (1 << QUALITIES);
    uint8_t candies = mesh->render_flags / RENDER_WITH_EYE_CANDY % 4;
    return (struct states){own & controlled ? own & controlled : controlled,
                           qualities ? qualities : UINT8_MAX, candies ? candies : UINT8_MAX};
}

/* The states in the order of how likely players are to see them. */
static struct states state_at(uint32_t rank, uint32_t first_layer)
{
    uint32_t turn = rank % LAYERS, pit = rank / LAYERS % PITS, rest = rank / LAYERS / PITS;
    uint32_t layer = turn == 0 ? first_layer : turn - (turn <= first_layer);
    return (struct states){1u << (LAYERS * pit + layer), 1 << (QUALITIES - 1 - rest % QUALITIES),
                           1 << rest / QUALITIES};
}

static bool draws(struct states state, struct states mesh)
{
    return state.scenes & mesh.scenes && state.qualities & mesh.qualities &&
           state.candies & mesh.candies;
}

uint32_t *visibility_layers(const struct map *map, uint32_t layer)
{
    size_t count = map->mapgeo.meshes.count;
    uint32_t *layers = mem_alloc(count, sizeof *layers);
    uint32_t *known = mem_alloc(map->bin.count, sizeof *known);
    struct states *meshes = mem_alloc(count, sizeof *meshes);
    for (size_t i = 0; i < count; i++)
        meshes[i] = states_of(map, &map->mapgeo.meshes.items[i], known);
    for (uint32_t rank = 0, used = 0;
         rank < LAYERS * PITS * QUALITIES * 2 && used < VISIBILITY_LAYERS; rank++) {
        struct states state = state_at(rank, layer);
        bool is_needed = false;
        for (size_t i = 0; i < count && !is_needed; i++)
            is_needed = !layers[i] && draws(state, meshes[i]);
        for (size_t i = 0; i < count && is_needed; i++)
            layers[i] |= (uint32_t)draws(state, meshes[i]) << used;
        used += is_needed;
    }
    free(meshes);
    free(known);
    return layers;
}
