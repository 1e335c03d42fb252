#include "worker/gltf/regions.h"

/* The children that took over a node's mesh, which lie in a row. */
struct heirs {
    size_t first, count;
};

static void move_member(json_t *from, json_t *to, const char *key)
{
    json_object_set(to, key, json_object_get(from, key));
    json_object_del(from, key);
}

static struct heirs split_node(json_t *nodes, size_t index, struct parts parts)
{
    json_t *node = json_array_get(nodes, index), *pattern = json_object();
    struct heirs heirs = {json_array_size(nodes), parts.count};
    move_member(node, pattern, "mesh");
    move_member(node, pattern, "skin");
    move_member(node, pattern, "weights");
    json_t *instancing = field_extension(node, INSTANCING_EXTENSION);
    if (instancing)
        json_object_set_new(pattern, "extensions",
                            json_pack("{sO}", INSTANCING_EXTENSION, instancing));
    field_remove_extension(node, INSTANCING_EXTENSION);
    for (size_t i = 0; i < parts.count; i++) {
        json_t *child = json_copy(pattern);
        json_object_set_new(child, "mesh", json_integer(parts.items[i].mesh));
        json_object_set_new(
            child, "name",
            json_sprintf("%s page %u", field_label(node, "node", index).text, parts.items[i].page));
        json_array_append_new(field_ensure_array(node, "children"), json_integer(heirs.first + i));
        json_array_append_new(nodes, child);
    }
    json_decref(pattern);
    return heirs;
}

/* Morph weights are animated on the node that has the mesh. */
static void redirect_channels(json_t *channels, const struct heirs *heirs, size_t node_count)
{
    for (size_t i = 0, count = json_array_size(channels); i < count; i++) {
        json_t *channel = json_array_get(channels, i), *target = json_object_get(channel, "target");
        size_t node = field_size(target, "node", BAD_SIZE);
        if (node >= node_count || strcmp(field_text(target, "path"), "weights") != 0)
            continue;
        for (size_t heir = 0; heir < heirs[node].count; heir++) {
            if (heir)
                json_array_append_new(channels, channel = json_deep_copy(channel));
            json_object_set_new(json_object_get(channel, "target"), "node",
                                json_integer(heirs[node].first + heir));
        }
    }
}

/* Also drops the regions of an earlier bake. Returns each node's heirs, for the caller to free. */
static struct heirs *prepare_nodes(const struct model *model, const struct parts *parts)
{
    json_t *nodes = json_object_get(model->document.root, "nodes");
    struct heirs *heirs = mem_alloc(model->tree.node_count, sizeof *heirs);
    for (size_t i = 0; i < model->tree.node_count; i++) {
        const json_t *node = json_array_get(nodes, i);
        json_object_del(json_object_get(node, "extras"), REGION_KEY);
        json_object_del(json_object_get(node, "extras"), INSTANCE_REGIONS_KEY);
        size_t mesh = field_size(node, "mesh", BAD_SIZE);
        if (mesh < model->mesh_count && parts[mesh].count > 1)
            heirs[i] = split_node(nodes, i, parts[mesh]);
    }
    const json_t *animations = json_object_get(model->document.root, "animations");
    for (size_t i = 0; i < json_array_size(animations); i++)
        redirect_channels(json_object_get(json_array_get(animations, i), "channels"), heirs,
                          model->tree.node_count);
    return heirs;
}

/* A page that each instance is on, or NO_PAGE. The caller frees it. */
static uint32_t *find_pages(const struct remesher *remesher)
{
    const struct atlas *atlas = remesher->atlas;
    uint32_t *pages = mem_resize(NULL, remesher->geometry->instance_count, sizeof *pages);
    for (size_t i = 0; i < remesher->geometry->instance_count; i++)
        pages[i] = NO_PAGE;
    for (size_t i = 0; i < atlas->chart_count; i++)
        pages[atlas->charts[i].instance] = atlas->charts[i].page;
    return pages;
}

struct lister {
    json_t *nodes, *list;
    const struct placement *placements;
};

/* Extras that are not an object have no room for a region, and stay as they are. */
static json_t *extras_of(json_t *node)
{
    if (!json_object_get(node, "extras"))
        json_object_set_new(node, "extras", json_object());
    return json_object_get(node, "extras");
}

/* Records the region of one of a user's copies on the node `index`. */
static void add_region(const struct lister *lister, const struct user *user, size_t copy,
                       size_t index, uint32_t page)
{
    json_t *node = json_array_get(lister->nodes, index);
    const struct placement *placement = &lister->placements[user->first_copy + copy];
    json_t *region = json_pack("{si s[ff] s[ff]}", "page", (int)page, "scale", placement->scale.x,
                               placement->scale.y, "bias", placement->bias.x, placement->bias.y);
    json_t *entry =
        json_pack("{sI ss}", "node", (json_int_t)index, "name", field_text(node, "name"));
    bool is_instanced = field_extension(node, INSTANCING_EXTENSION) != NULL;
    if (is_instanced)
        json_object_set_new(entry, "instance", json_integer(copy));
    json_object_update(entry, region);
    json_array_append_new(lister->list, entry);

    json_t *extras = extras_of(node);
    if (is_instanced && json_is_object(extras)) {
        json_t *regions = field_ensure_array(extras, INSTANCE_REGIONS_KEY);
        while (json_array_size(regions) < user->copy_count)
            json_array_append_new(regions, json_null());
        json_array_set_new(regions, copy, region);
    } else {
        json_object_set_new(extras, REGION_KEY, region);
    }
}

/* With TEXCOORD_1 and no word of a region, a node would seem to cover page 0. */
static void deny_region(const struct lister *lister, const struct user *user, struct heirs heirs)
{
    if (!heirs.count)
        heirs = (struct heirs){user->node, 1};
    for (size_t i = heirs.first; i < heirs.first + heirs.count; i++)
        json_object_set_new(extras_of(json_array_get(lister->nodes, i)), REGION_KEY, json_null());
}

json_t *regions_write(const struct remesher *remesher, const struct parts *parts)
{
    const struct model *model = remesher->model;
    struct heirs *heirs = prepare_nodes(model, parts);
    uint32_t *pages = find_pages(remesher);
    struct lister lister = {json_object_get(model->document.root, "nodes"), json_array(),
                            remesher->atlas->placements};
    for (size_t i = 0; i < model->users.count; i++) {
        const struct user *user = &model->users.items[i];
        struct heirs own = heirs[user->node];
        bool is_placed = false;
        for (size_t copy = 0; copy < user->copy_count; copy++) {
            uint32_t page = pages[user->first_copy + copy];
            is_placed |= page != NO_PAGE;
            if (page != NO_PAGE && !own.count)
                add_region(&lister, user, copy, user->node, page);
            for (size_t heir = 0; page != NO_PAGE && heir < own.count; heir++)
                add_region(&lister, user, copy, own.first + heir,
                           parts[user->mesh].items[heir].page);
        }
        if (!is_placed && user->copy_count &&
            (parts[user->mesh].count ||
             remesher->geometry->instances[user->first_copy].flags & INSTANCE_HAS_UV2))
            deny_region(&lister, user, own);
    }
    free(pages);
    free(heirs);
    return lister.list;
}

static bool read_pair(const json_t *object, const char *key, vec2 *pair)
{
    double numbers[2] = {pair->x, pair->y};
    bool ok = !json_object_get(object, key) || field_numbers(object, key, numbers, 2);
    *pair = (vec2){(float)numbers[0], (float)numbers[1]};
    return ok && isfinite(pair->x) && isfinite(pair->y);
}

struct lightmap_region regions_read(const json_t *node, size_t copy)
{
    const json_t *extras = json_object_get(node, "extras");
    const json_t *given = json_array_get(json_object_get(extras, INSTANCE_REGIONS_KEY), copy);
    if (!given)
        given = json_object_get(extras, REGION_KEY);
    if (json_is_null(given))
        return (struct lightmap_region){.page = NO_PAGE};
    size_t page = field_size(given, "page", 0);
    struct lightmap_region region = {(uint32_t)page, {1, 1}, {0, 0}};
    if (given &&
        (!json_is_object(given) || page >= UNREADABLE_PAGE ||
         !read_pair(given, "scale", &region.scale) || !read_pair(given, "bias", &region.bias)))
        return (struct lightmap_region){.page = UNREADABLE_PAGE};
    return region;
}
