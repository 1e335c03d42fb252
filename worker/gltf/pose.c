#include "worker/gltf/pose.h"

#include "worker/scene/limits.h"

struct reader {
    struct model *model;
    struct pose *skins; /* the joints of those read so far, by number */
    uint64_t morph_offsets;
};

static bool open_offsets(struct document *document, const struct primitive *primitive,
                         const json_t *reference, const struct accessor **offsets,
                         struct error *error)
{
    if (reference)
        *offsets = primitive_open_target(primitive, document, reference, error);
    return !reference || *offsets;
}

static bool open_targets(struct document *document, struct primitive *primitive,
                         const struct pose *pose, struct error *error)
{
    const json_t *targets = json_object_get(primitive->json, "targets");
    if (!primitive->targets) {
        primitive->target_count = json_array_size(targets);
        primitive->targets =
            document_take(document, mem_alloc(primitive->target_count, sizeof *primitive->targets));
    }
    for (size_t i = 0; i < pose->morph_count; i++) {
        const json_t *json = json_array_get(targets, pose->morphs[i].target);
        if (!json)
            break;
        struct morph_target *target = &primitive->targets[pose->morphs[i].target];
        if (!open_offsets(document, primitive, json_object_get(json, "POSITION"),
                          &target->positions, error) ||
            !open_offsets(document, primitive, json_object_get(json, "NORMAL"), &target->normals,
                          error))
            return false;
    }
    return true;
}

static bool read_morphs(struct reader *reader, const struct user *user, struct pose *pose,
                        struct error *error)
{
    struct model *model = reader->model;
    const struct mesh *mesh = &model->meshes[user->mesh];
    const json_t *weights = json_object_get(model->tree.nodes[user->node].json, "weights");
    if (!weights)
        weights = json_object_get(mesh->json, "weights");
    if (!json_array_size(weights))
        return true;
    struct morph *morphs =
        document_allocate(&model->document, json_array_size(weights), sizeof *morphs, error);
    if (!morphs)
        return false;
    pose->morphs = morphs;
    for (size_t i = 0; i < json_array_size(weights); i++) {
        float weight = json_number_value(json_array_get(weights, i));
        if (weight != 0)
            morphs[pose->morph_count++] = (struct morph){i, weight};
    }
    reader->morph_offsets += pose->morph_count * mesh->vertex_count * user->copy_count;
    if (!limit_check(reader->morph_offsets, LIMIT_MORPH_OFFSETS, "morph target offsets", error))
        return false;
    for (size_t i = 0; pose->morph_count && i < mesh->primitive_count; i++)
        if (!open_targets(&model->document, &model->primitives.items[mesh->first_primitive + i],
                          pose, error))
            return false;
    return true;
}

static struct affine read_matrix(const struct accessor *matrices, size_t index)
{
    float stored[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    double columns[16];
    accessor_read(matrices, index, stored, 16);
    for (int i = 0; i < 16; i++)
        columns[i] = stored[i];
    return affine_from_columns(columns);
}

static bool read_joints(struct model *model, const json_t *skin, struct pose *pose,
                        struct error *error)
{
    const json_t *list = json_object_get(skin, "joints");
    const json_t *reference = json_object_get(skin, "inverseBindMatrices");
    const struct accessor *binds =
        reference ? accessor_open(&model->document, reference, error) : NULL;
    if (reference && !binds)
        return false;
    size_t count = json_array_size(list);
    if (!count || (binds && (binds->count < count || binds->components != 16)))
        return error_set(error, ERROR_BAD_INPUT, "its skin lacks joints or bind matrices");
    struct affine *joints = document_allocate(&model->document, count, sizeof *joints, error);
    if (!joints)
        return false;
    pose->joint_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!document_item(&model->document, "nodes", json_array_get(list, i), error))
            return false;
        const struct node *joint = &model->tree.nodes[field_as_size(json_array_get(list, i))];
        if (!joint->json)
            return true; /* A skeleton outside the scene leaves the mesh as it was modelled. */
        struct affine bind = read_matrix(binds, i);
        joints[i] = affine_multiply(&joint->world, &bind);
    }
    pose->joints = joints;
    return true;
}

static bool read_skin(struct reader *reader, const struct user *user, struct pose *pose,
                      struct error *error)
{
    struct model *model = reader->model;
    const json_t *reference = json_object_get(model->tree.nodes[user->node].json, "skin");
    if (!reference)
        return true;
    const json_t *json = document_item(&model->document, "skins", reference, error);
    if (!json)
        return false;
    struct pose *skin = &reader->skins[field_as_size(reference)];
    if (!skin->joint_count && !read_joints(model, json, skin, error))
        return false;
    *pose = *skin;
    return true;
}

struct pose *poses_read(struct model *model, struct error *error)
{
    size_t skin_count = json_array_size(json_object_get(model->document.root, "skins"));
    struct reader reader = {model, mem_alloc(skin_count, sizeof *reader.skins), 0};
    struct pose *poses = mem_alloc(model->users.count, sizeof *poses);
    for (size_t i = 0; poses && i < model->users.count; i++) {
        const struct user *user = &model->users.items[i];
        if (!read_skin(&reader, user, &poses[i], error) ||
            !read_morphs(&reader, user, &poses[i], error)) {
            model_blame_mesh(model, user->mesh, error);
            free(poses);
            poses = NULL;
        }
    }
    free(reader.skins);
    return poses;
}

struct influences pose_influences(const struct primitive *primitive)
{
    struct influences influences;
    for (size_t set = 0; set < MAX_JOINT_SETS; set++) {
        influences.joints[set] = primitive_set(primitive, "JOINTS", set);
        influences.weights[set] = primitive_set(primitive, "WEIGHTS", set);
    }
    return influences;
}

void pose_morph(const struct pose *pose, const struct primitive *primitive, size_t element,
                vec3 *position, vec3 *normal)
{
    for (size_t i = 0; i < pose->morph_count && pose->morphs[i].target < primitive->target_count;
         i++) {
        const struct morph_target *target = &primitive->targets[pose->morphs[i].target];
        float weight = pose->morphs[i].weight;
        *position = v3_madd(*position, accessor_vec3(target->positions, element), weight);
        *normal = v3_madd(*normal, accessor_vec3(target->normals, element), weight);
    }
}

bool pose_skin(const struct pose *pose, const struct influences *influences, size_t element,
               struct affine *blend)
{
    struct affine sum = {0};
    double total = 0;
    for (size_t set = 0; set < MAX_JOINT_SETS && influences->joints[set]; set++) {
        float joints[4] = {0}, weights[4] = {0};
        accessor_read(influences->joints[set], element, joints, 4);
        accessor_read(influences->weights[set], element, weights, 4);
        for (int i = 0; i < 4; i++) {
            if (!(weights[i] > 0 && joints[i] >= 0 && (double)joints[i] < pose->joint_count))
                continue;
            const struct affine *joint = &pose->joints[(size_t)joints[i]];
            for (int at = 0; at < 12; at++)
                sum.m[at / 4][at % 4] += weights[i] * joint->m[at / 4][at % 4];
            total += weights[i];
        }
    }
    for (int at = 0; total > 0 && at < 12; at++)
        blend->m[at / 4][at % 4] = sum.m[at / 4][at % 4] / total;
    return total > 0;
}
