#include "worker/gltf/model.h"

#include "worker/scene/limits.h"

bool model_blame_mesh(const struct model *model, size_t mesh, struct error *error)
{
    return error_context(error, "mesh \"%s\"",
                         field_label(model->meshes[mesh].json, "mesh", mesh).text);
}

bool model_blame_file(const struct files *files, struct error *error)
{
    const char *name = files_scene(files)->name;
    return !strstr(error->message, name) && error_context(error, "%s", name);
}

static bool describe_mesh(struct model *model, size_t index, json_t *json, struct error *error)
{
    struct mesh *mesh = &model->meshes[index];
    *mesh = (struct mesh){.json = json, .first_primitive = model->primitives.count};
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "primitives"), i, item) {
        struct primitive primitive;
        if (!primitive_describe(&primitive, &model->document, item, error))
            return model_blame_mesh(model, index, error);
        primitive.mesh = index;
        if (primitive.triangle_count)
            ARRAY_PUSH(model->primitives, primitive);
    }
    mesh->primitive_count = model->primitives.count - mesh->first_primitive;
    return true;
}

static bool read_instancing(struct document *document, json_t *attributes, struct user *user,
                            struct error *error)
{
    const char *name;
    const json_t *reference;
    bool is_first = true;
    json_object_foreach (attributes, name, reference) {
        const struct accessor *accessor = accessor_open(document, reference, error);
        if (!accessor)
            return false;
        if (!is_first && accessor->count != user->copy_count)
            return error_set(error, ERROR_BAD_INPUT, "its instance attributes differ in count");
        is_first = false;
        user->copy_count = accessor->count;
        if (strcmp(name, "TRANSLATION") == 0)
            user->translations = accessor;
        if (strcmp(name, "ROTATION") == 0)
            user->rotations = accessor;
        if (strcmp(name, "SCALE") == 0)
            user->scales = accessor;
    }
    return true;
}

static bool add_user(struct model *model, uint32_t index, struct error *error)
{
    const json_t *node = model->tree.nodes[index].json, *reference = json_object_get(node, "mesh");
    if (!reference)
        return true;
    json_t *json = document_item(&model->document, "meshes", reference, error);
    json_t *instancing = json_object_get(field_extension(node, INSTANCING_EXTENSION), "attributes");
    struct user user = {.node = index,
                        .mesh = field_as_size(reference),
                        .first_copy = model->copy_count,
                        .copy_count = 1};
    if (!json || !read_instancing(&model->document, instancing, &user, error))
        return error_context(error, "node \"%s\"", field_label(node, "node", index).text);
    if (!user.copy_count)
        return true;
    struct mesh *mesh = &model->meshes[user.mesh];
    if (!mesh->json && !describe_mesh(model, user.mesh, json, error))
        return false;
    if (!mesh->primitive_count)
        return true;
    mesh->copy_count += user.copy_count;
    model->copy_count += user.copy_count;
    ARRAY_PUSH(model->users, user);
    return limit_check(model->copy_count, LIMIT_INSTANCES, "mesh instances", error);
}

/* Sums what is known so far, and lays the primitives of each mesh end to end. */
static bool count(struct model *model, struct error *error)
{
    model->triangle_count = model->vertex_count = 0;
    for (size_t i = 0; i < model->primitives.count; i++) {
        struct primitive *primitive = &model->primitives.items[i];
        struct mesh *mesh = &model->meshes[primitive->mesh];
        if (i == mesh->first_primitive)
            mesh->triangle_count = mesh->vertex_count = 0;
        primitive->first_triangle = mesh->triangle_count;
        primitive->first_vertex = mesh->vertex_count;
        mesh->triangle_count += primitive->triangle_count;
        mesh->vertex_count += primitive->vertex_count;
        model->triangle_count += mesh->copy_count * primitive->triangle_count;
        model->vertex_count += mesh->copy_count * primitive->vertex_count;
        if (!limit_check(model->triangle_count, LIMIT_TRIANGLES, "triangles", error) ||
            !limit_check(model->vertex_count, LIMIT_VERTICES, "vertices", error))
            return false;
    }
    return true;
}

static void decode_one(void *primitives, size_t index, int thread)
{
    (void)thread;
    primitive_decode((struct primitive *)primitives + index);
}

static bool open_primitives(struct model *model, struct pool *pool, struct error *error)
{
    /* In batches, so that few decoded Draco meshes are held beside their copies. */
    size_t batch = 16 * (size_t)pool_threads(pool), decoded = 0;
    for (size_t i = 0; i < model->primitives.count; i++) {
        struct primitive *primitive = &model->primitives.items[i];
        if (primitive->compressed.data && i >= decoded) {
            decoded = i + batch < model->primitives.count ? i + batch : model->primitives.count;
            pool_for(pool, decoded - i, decode_one, primitive);
        }
        if (!primitive_open(primitive, &model->document, error))
            return model_blame_mesh(model, primitive->mesh, error);
    }
    return true;
}

/* One for each thread. */
struct indexer {
    struct primitive *primitives;
    uint32_t *scratch;
    size_t failed; /* the first primitive that did, or SIZE_MAX */
    struct error error;
};

static void index_one(void *indexers, size_t index, int thread)
{
    struct indexer *indexer = (struct indexer *)indexers + thread;
    if (indexer->failed == SIZE_MAX &&
        !primitive_index(&indexer->primitives[index], indexer->scratch, &indexer->error))
        indexer->failed = index;
}

bool model_index(struct model *model, struct pool *pool, struct error *error)
{
    struct primitive *primitives = model->primitives.items;
    size_t longest = 0, failed = SIZE_MAX;
    for (size_t i = 0; i < model->primitives.count; i++)
        if (primitives[i].positions->count > longest)
            longest = primitives[i].positions->count;
    int threads = pool_threads(pool);
    struct indexer *indexers = mem_alloc(threads, sizeof *indexers);
    for (int i = 0; i < threads; i++)
        indexers[i] = (struct indexer){.primitives = primitives,
                                       .scratch = mem_alloc(longest, sizeof(uint32_t)),
                                       .failed = SIZE_MAX};
    pool_for(pool, model->primitives.count, index_one, indexers);
    for (int i = 0; i < threads; i++) {
        if (indexers[i].failed < failed) {
            failed = indexers[i].failed;
            *error = indexers[i].error;
        }
        free(indexers[i].scratch);
    }
    free(indexers);
    return failed == SIZE_MAX ? count(model, error)
                              : model_blame_mesh(model, primitives[failed].mesh, error);
}

bool model_read(struct model *model, struct files *files, const struct settings *settings,
                struct pool *pool, struct report *report, struct error *error)
{
    *model = (struct model){0};
    if (!document_open(&model->document, files, settings, report, error) ||
        !tree_read(&model->tree, &model->document, settings, error))
        return false;
    model->mesh_count = json_array_size(json_object_get(model->document.root, "meshes"));
    model->meshes = mem_alloc(model->mesh_count, sizeof *model->meshes);
    for (size_t i = 0; i < model->tree.order.count; i++)
        if (!add_user(model, model->tree.order.items[i], error))
            return false;
    if (!model->primitives.count)
        return error_set(error, ERROR_BAD_INPUT,
                         "nothing can be baked: the scene has no triangles");
    return count(model, error) && open_primitives(model, pool, error) && count(model, error);
}

void model_free(struct model *model)
{
    for (size_t i = 0; i < model->primitives.count; i++)
        draco_free(model->primitives.items[i].decoded);
    free(model->primitives.items);
    free(model->users.items);
    free(model->meshes);
    tree_free(&model->tree);
    document_close(&model->document);
}

struct affine model_transform(const struct model *model, const struct user *user, size_t copy)
{
    const struct affine *world = &model->tree.nodes[user->node].world;
    if (!user->translations && !user->rotations && !user->scales)
        return *world;
    float t[3] = {0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
    accessor_read(user->translations, copy, t, 3);
    accessor_read(user->rotations, copy, r, 4);
    accessor_read(user->scales, copy, s, 3);
    struct affine local =
        affine_from_parts((double[]){t[0], t[1], t[2]}, (double[]){r[0], r[1], r[2], r[3]},
                          (double[]){s[0], s[1], s[2]});
    return affine_multiply(world, &local);
}
