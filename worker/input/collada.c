#include "worker/input/collada.h"

#include "common/memory.h"
#include "worker/scene/limits.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#define MAX_NESTING 1000
#define NO_NODE UINT32_MAX

/* A <visual_scene>, <node> or <instance_node>. Its descendants follow it in the list. */
struct node {
    struct bytes id;
    struct bytes url; /* of an instance, less the "#" */
    uint32_t end;     /* past its last descendant */
    bool is_scene, is_open;
    uint32_t height; /* 0 until it is measured */
    uint64_t size;   /* in nodes, with instances copied */
};

struct outline {
    ARRAY(struct node) nodes;
    /* From a name to a node. Assimp tries the ids of scenes and of the library's own nodes first,
     * and then the ids and names of the nodes within a scene. */
    json_t *library, *placed;
    struct level {
        uint32_t node; /* the innermost one */
        bool is_node, in_scene;
    } levels[MAX_NESTING + 2];
    size_t depth;
};

/* Takes off `text` all up to `mark` and the mark itself, and returns the former. */
static struct bytes take_until(struct bytes *text, const char *mark)
{
    const uint8_t *at = text->size ? memmem(text->data, text->size, mark, strlen(mark)) : NULL;
    struct bytes before = {text->data, at ? (size_t)(at - text->data) : text->size};
    size_t taken = before.size + (at ? strlen(mark) : 0);
    if (taken)
        *text = (struct bytes){text->data + taken, text->size - taken};
    return before;
}

/* What stands between the brackets of a tag, whose values may hold ">". */
static struct bytes take_tag(struct bytes *xml)
{
    struct bytes tag = {xml->data, 0};
    for (uint8_t quote = 0; tag.size < xml->size && (quote || tag.data[tag.size] != '>');) {
        uint8_t byte = tag.data[tag.size++];
        if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = quote ? 0 : byte;
    }
    *xml = (struct bytes){xml->data + tag.size, xml->size - tag.size};
    return tag;
}

static bool is_named(struct bytes tag, const char *name)
{
    size_t size = strlen(name);
    return bytes_start_with(tag, name) &&
           (tag.size == size || isspace(tag.data[size]) || tag.data[size] == '/');
}

static struct bytes attribute(struct bytes tag, const char *name)
{
    while (tag.size) {
        struct bytes key = take_until(&tag, "=");
        while (key.size && isspace(key.data[key.size - 1]))
            key.size--;
        size_t start = key.size;
        while (start && !isspace(key.data[start - 1]))
            start--;
        while (tag.size && isspace(*tag.data))
            tag = (struct bytes){tag.data + 1, tag.size - 1};
        const char *quote = bytes_start_with(tag, "'") ? "'" : "\"";
        take_until(&tag, quote);
        struct bytes value = take_until(&tag, quote);
        if (is_named((struct bytes){key.data + start, key.size - start}, name))
            return value;
    }
    return (struct bytes){0};
}

static const json_t *look_up(const json_t *table, struct bytes name)
{
    return name.size ? json_object_getn(table, (const char *)name.data, name.size) : NULL;
}

static void list(json_t *table, struct bytes name, uint32_t node, bool replace)
{
    if (name.size && (replace || !look_up(table, name)))
        json_object_setn_new_nocheck(table, (const char *)name.data, name.size, json_integer(node));
}

static void open_element(struct outline *outline, struct bytes tag)
{
    struct level outer = outline->levels[outline->depth];
    struct level *level = &outline->levels[++outline->depth];
    *level = (struct level){outer.node, false, outer.in_scene};
    struct node node = {.is_scene = is_named(tag, "visual_scene")};
    uint32_t number = (uint32_t)outline->nodes.count;
    if (is_named(tag, "instance_node")) {
        node.url = attribute(tag, "url");
        take_until(&node.url, "#");
    } else if (node.is_scene || is_named(tag, "node")) {
        struct bytes id = attribute(tag, "id"), name = attribute(tag, "name");
        node.id = id.size ? id : name;
        if (outer.node == NO_NODE) {
            list(outline->library, id, number, true);
        } else if (outer.in_scene) {
            list(outline->placed, id, number, false);
            list(outline->placed, name, number, false);
        }
    } else {
        return;
    }
    node.end = number + 1;
    ARRAY_PUSH(outline->nodes, node);
    *level = (struct level){number, true, outer.in_scene || node.is_scene};
}

static void close_element(struct outline *outline)
{
    struct level level = outline->levels[outline->depth];
    if (level.is_node)
        outline->nodes.items[level.node].end = (uint32_t)outline->nodes.count;
    outline->depth -= outline->depth > 0;
}

static bool read_outline(struct outline *outline, struct bytes xml, struct error *error)
{
    for (take_until(&xml, "<"); xml.size; take_until(&xml, "<")) {
        if (bytes_start_with(xml, "!--")) {
            take_until(&xml, "-->");
        } else if (bytes_start_with(xml, "![CDATA[")) {
            take_until(&xml, "]]>");
        } else if (*xml.data == '/') {
            close_element(outline);
        } else if (*xml.data != '!' && *xml.data != '?') {
            struct bytes tag = take_tag(&xml);
            open_element(outline, tag);
            if (tag.size && tag.data[tag.size - 1] == '/')
                close_element(outline);
        }
        if (!limit_check(outline->depth, MAX_NESTING, "levels of nesting", error) ||
            !limit_check(outline->nodes.count, LIMIT_NODES, "nodes", error))
            return false;
    }
    return true;
}

static bool measure(struct outline *outline, uint32_t number, uint32_t depth, struct error *error);

static bool add_child(struct outline *outline, struct node *parent, uint32_t child, uint32_t depth,
                      struct error *error)
{
    struct bytes url = outline->nodes.items[child].url;
    if (url.size) {
        const json_t *found = look_up(outline->library, url);
        if (!found && !(found = look_up(outline->placed, url)))
            return true;
        child = (uint32_t)json_integer_value(found);
    }
    const struct node *node = &outline->nodes.items[child];
    if (node->is_open)
        return error_set(error, ERROR_BAD_INPUT, "node \"%.*s\" holds an instance of itself",
                         (int)node->id.size, node->id.size ? (const char *)node->id.data : "");
    if (!node->height && !measure(outline, child, depth + 1, error))
        return false;
    parent->size += node->size;
    parent->height = node->height < parent->height ? parent->height : node->height + 1;
    return limit_check(depth + parent->height, MAX_NESTING, "levels of nesting", error) &&
           limit_check(parent->size, LIMIT_NODES, "nodes", error);
}

/* The recursion ends at the limit of nesting. */
static bool measure(struct outline *outline, uint32_t number, uint32_t depth, struct error *error)
{
    struct node *nodes = outline->nodes.items, *node = &nodes[number];
    node->size = node->height = 1;
    node->is_open = true;
    bool ok = limit_check(depth, MAX_NESTING, "levels of nesting", error);
    for (uint32_t child = number + 1; ok && child < node->end; child = nodes[child].end)
        ok = add_child(outline, node, child, depth, error);
    node->is_open = false;
    return ok;
}

bool collada_check(struct bytes xml, struct error *error)
{
    struct outline outline = {
        .library = json_object(), .placed = json_object(), .levels = {{.node = NO_NODE}}};
    bool ok = read_outline(&outline, xml, error);
    for (uint32_t i = 0; ok && i < outline.nodes.count; i++)
        if (outline.nodes.items[i].is_scene && !outline.nodes.items[i].height)
            ok = measure(&outline, i, 0, error);
    free(outline.nodes.items);
    json_decref(outline.library);
    json_decref(outline.placed);
    return ok;
}
