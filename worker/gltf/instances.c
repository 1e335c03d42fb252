#include "worker/gltf/instances.h"

#include "worker/gltf/regions.h"
#include "worker/gltf/rules.h"

#include <stdio.h>

/* A scene farther from the origin than this many times its size is moved there. */
#define FAR_FOR_ITS_SIZE 16

/* What a node passes on to its children. */
struct heritage {
    struct controls controls;
    bool is_chosen; /* by lightmap.only */
    bool is_ground; /* by lightgrid.ground */
};

struct mesh_summary {
    struct box bounds;
    bool lacks_uv2;
};

struct lister {
    const struct model *model;
    struct instances instances;
    struct rules rules, only, ground;
    struct heritage *heritages; /* by node */
    struct mesh_summary *summaries;
    uint32_t triangle_count, vertex_count;
    double low[3], high[3]; /* roughly the scene's bounds */
};

static void add_object(struct lister *lister, const json_t *object, struct heritage *heritage)
{
    const char *name = field_text(object, "name");
    rules_add_extras(&lister->rules, object, NULL, &heritage->controls);
    rules_match(&lister->rules, name, &heritage->controls);
    heritage->is_chosen |= rules_match(&lister->only, name, &heritage->controls);
    heritage->is_ground |= rules_match(&lister->ground, name, &heritage->controls);
}

/* What a node's ancestors say, then `mesh` unless it is NULL, then the node itself. */
static struct heritage heritage_of(struct lister *lister, uint32_t index, const json_t *mesh)
{
    const struct node *node = &lister->model->tree.nodes[index];
    struct heritage heritage = {.is_chosen = !lister->only.count,
                                .is_ground = !lister->ground.count};
    if (node->parent != NO_NODE)
        heritage = lister->heritages[node->parent];
    if (mesh)
        add_object(lister, mesh, &heritage);
    add_object(lister, node->json, &heritage);
    return heritage;
}

static struct mesh_summary *summarize_meshes(const struct model *model)
{
    struct mesh_summary *summaries = mem_alloc(model->mesh_count, sizeof *summaries);
    for (size_t i = 0; i < model->primitives.count; i++) {
        const struct primitive *primitive = &model->primitives.items[i];
        struct mesh_summary *summary = &summaries[primitive->mesh];
        if (i == model->meshes[primitive->mesh].first_primitive)
            summary->bounds = box_empty();
        summary->bounds =
            box_grow(box_grow(summary->bounds, primitive->bounds.min), primitive->bounds.max);
        summary->lacks_uv2 |= !primitive_attribute(primitive, "TEXCOORD_1");
    }
    return summaries;
}

/* "Node (Mesh)", or the one name that there is. */
static uint32_t add_name(struct lister *lister, const struct user *user)
{
    const json_t *mesh_json = lister->model->meshes[user->mesh].json;
    const json_t *node_json = lister->model->tree.nodes[user->node].json;
    struct label mesh = field_label_of(field_text(mesh_json, "name"));
    struct label node = *mesh.text && !*field_text(node_json, "name")
                            ? mesh
                            : field_label(node_json, "node", user->node);
    bool both = *mesh.text && strcmp(mesh.text, node.text) != 0;

    struct instances *instances = &lister->instances;
    size_t offset = instances->names.count, room = 2 * sizeof(struct label) + sizeof " ()";
    ARRAY_RESERVE(instances->names, offset + room);
    instances->names.count += 1 + snprintf(instances->names.items + offset, room,
                                           both ? "%s (%s)" : "%s", node.text, mesh.text);
    return offset;
}

static struct instance describe_user(struct lister *lister, const struct user *user)
{
    const struct mesh *mesh = &lister->model->meshes[user->mesh];
    struct heritage heritage = heritage_of(lister, user->node, mesh->json);
    const struct rules *rules = &lister->rules;
    const struct controls *controls = &heritage.controls;
    uint32_t flags = lister->summaries[user->mesh].lacks_uv2 ? 0 : INSTANCE_HAS_UV2;
    if (heritage.is_chosen && rules_flag(rules, controls, "lightmap", true))
        flags |= INSTANCE_LIGHTMAPPED;
    if (rules_flag(rules, controls, "shadows", true))
        flags |= INSTANCE_CASTS_SHADOWS;
    if (rules_flag(rules, controls, "lightgrid_occluder", true))
        flags |= INSTANCE_GRID_OCCLUDER;
    if (!heritage.is_ground || !rules_flag(rules, controls, "lightgrid_ground", true))
        flags |= INSTANCE_NOT_GROUND;
    if (rules_flag(rules, controls, "keep_uvs", false))
        flags |= INSTANCE_KEEPS_UV2;
    uint32_t layers = json_number_value(rules_value(rules, controls, "visibility_layer"));
    return (struct instance){.triangle_count = mesh->triangle_count,
                             .vertex_count = mesh->vertex_count,
                             .mesh = user->mesh,
                             .name = add_name(lister, user),
                             .flags = flags,
                             .absent = layers ? ~layers : 0,
                             .density = rules_number(rules, controls, "density", 1)};
}

static void add_copies(struct lister *lister, size_t index, const struct pose *pose)
{
    const struct user *user = &lister->model->users.items[index];
    const struct instance common = describe_user(lister, user);
    struct box bounds = lister->summaries[user->mesh].bounds;
    lister->instances.has_uv2 |= (common.flags & INSTANCE_HAS_UV2) != 0;
    for (size_t copy = 0; copy < user->copy_count; copy++) {
        struct affine world =
            pose->joints ? pose->joints[0] : model_transform(lister->model, user, copy);
        struct instance instance = common;
        instance.first_triangle = lister->triangle_count;
        instance.first_vertex = lister->vertex_count;
        instance.region = regions_read(lister->model->tree.nodes[user->node].json, copy);
        if (affine_mirrors(&world))
            instance.flags |= INSTANCE_MIRRORED;
        lister->instances.items[user->first_copy + copy] = instance;
        lister->instances.users[user->first_copy + copy] = index;
        lister->triangle_count += instance.triangle_count;
        lister->vertex_count += instance.vertex_count;
        for (int axis = 0; axis < 3; axis++) {
            double a = affine_row(&world, axis, bounds.min),
                   b = affine_row(&world, axis, bounds.max);
            lister->low[axis] = fmin(lister->low[axis], fmin(a, b));
            lister->high[axis] = fmax(lister->high[axis], fmax(a, b));
        }
    }
}

/* Makes the first layer that draws anything layer 0. */
static void drop_empty_layers(struct instance *instances, size_t count)
{
    uint32_t used = 0;
    for (size_t i = 0; i < count; i++)
        used |= ~instances[i].absent;
    for (size_t i = 0; i < count; i++)
        instances[i].absent = ~(~instances[i].absent >> __builtin_ctz(used));
}

static void choose_origin(const double low[3], const double high[3], double origin[3])
{
    double size = 0, distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        size = fmax(size, high[axis] - low[axis]);
        distance = fmax(distance, fabs(low[axis] + high[axis]) / 2);
    }
    if (!(size > 0 && distance > FAR_FOR_ITS_SIZE * size && isfinite(distance)))
        return;
    /* A round number, so that coordinates that were exact stay so. */
    double step = ldexp(1, ilogb(size));
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = round((low[axis] + high[axis]) / 2 / step) * step;
}

struct instances instances_list(const struct model *model, const struct pose *poses,
                                const struct settings *settings, struct report *report)
{
    struct lister lister = {
        .model = model,
        .instances = {.items = mem_alloc(model->copy_count, sizeof(struct instance)),
                      .users = mem_alloc(model->copy_count, sizeof(uint32_t))},
        .rules = rules_open("rules.nodes", settings->rules.nodes, report),
        .only = rules_open("lightmap.only", settings->lightmap.only, report),
        .ground = rules_open("lightgrid.ground", settings->lightgrid.ground, report),
        .heritages = mem_alloc(model->tree.node_count, sizeof(struct heritage)),
        .summaries = summarize_meshes(model),
        .low = {INFINITY, INFINITY, INFINITY},
        .high = {-INFINITY, -INFINITY, -INFINITY},
    };
    for (size_t i = 0; i < model->tree.order.count; i++) {
        uint32_t node = model->tree.order.items[i];
        if (json_object_get(model->tree.nodes[node].json, "children"))
            lister.heritages[node] = heritage_of(&lister, node, NULL);
    }
    for (size_t i = 0; i < model->users.count; i++)
        add_copies(&lister, i, &poses[i]);
    drop_empty_layers(lister.instances.items, model->copy_count);
    choose_origin(lister.low, lister.high, lister.instances.origin);
    rules_close(&lister.rules, true);
    rules_close(&lister.only, true);
    rules_close(&lister.ground, true);
    free(lister.summaries);
    free(lister.heritages);
    return lister.instances;
}

void instances_free(struct instances *instances)
{
    free(instances->items);
    free(instances->users);
    free(instances->names.items);
}
