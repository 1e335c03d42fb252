#include "worker/league/bin.h"

#include "worker/formats/writer.h"
#include "worker/scene/limits.h"

#include <ctype.h>
#include <strings.h>

struct parser {
    struct bin *bin;
    struct cursor in;
    size_t values;
    int depth;
    struct error *error;
};

/* In bytes; -1 for a type that has no one size. */
static int size_of(uint8_t type)
{
    static const int sizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 12, 16, 64, 4, -1, 4, 8};
    if (type == BIN_LINK || type == BIN_FLAG)
        return type == BIN_LINK ? 4 : 1;
    return type < COUNT_OF(sizes) ? sizes[type] : -1;
}

static bool is_struct(const struct bin_value *value)
{
    return value && (value->type == BIN_POINTER || value->type == BIN_EMBEDDED);
}

static bool is_whole(const struct parser *parser)
{
    return !parser->in.broken ||
           error_set(parser->error, ERROR_BAD_INPUT, "the file is cut off or damaged");
}

static bool read_value(struct parser *parser, struct bin_value *value);

static bool read_items(struct parser *parser, struct bin_value *value, uint64_t count)
{
    bool may_be_empty = !is_struct(value) && value->item_type == 0;
    parser->in.broken |= !may_be_empty && count / 2 > parser->in.rest.size;
    if (!is_whole(parser) ||
        !limit_check(parser->values += count, BIN_MOST_VALUES, "values", parser->error) ||
        !limit_check(++parser->depth, BIN_MOST_NESTING, "levels of nesting", parser->error))
        return false;
    value->count = (uint32_t)count;
    value->items = blocks_keep(&parser->bin->blocks, mem_alloc(count, sizeof *value->items));
    for (size_t i = 0; i < count; i++) {
        struct bin_value *item = &value->items[i];
        item->type = value->type == BIN_MAP && i % 2 == 0 ? value->key_type : value->item_type;
        if (is_struct(value)) {
            item->name = cursor_integer(&parser->in, 4);
            item->type = cursor_integer(&parser->in, 1);
        }
        if (!read_value(parser, item))
            return false;
    }
    parser->depth--;
    return true;
}

/* A size, an object's name, a count, and the items. */
static bool read_sized(struct parser *parser, struct bin_value *value)
{
    struct cursor *in = &parser->in;
    uint32_t size = cursor_integer(in, 4);
    struct cursor start = *in;
    if (!parser->depth)
        value->name = cursor_integer(in, 4);
    uint64_t count = cursor_integer(in, is_struct(value) ? 2 : 4);
    return read_items(parser, value, value->type == BIN_MAP ? 2 * count : count) &&
           (cursor_since(in, start).size == size ||
            error_set(parser->error, ERROR_BAD_INPUT, "a value claims %u bytes but has %zu", size,
                      cursor_since(in, start).size));
}

static bool read_value(struct parser *parser, struct bin_value *value)
{
    struct cursor *in = &parser->in;
    if (value->type == BIN_STRING || size_of(value->type) >= 0) {
        value->bytes = value->type == BIN_STRING ? cursor_counted(in, 2)
                                                 : cursor_take(in, size_of(value->type));
        return is_whole(parser);
    }
    if (value->type < BIN_LIST || value->type > BIN_FLAG)
        return error_set(parser->error, ERROR_BAD_INPUT, "a value has the unknown type %u",
                         value->type);
    if (is_struct(value)) {
        value->class = cursor_integer(in, 4);
        return value->class ? read_sized(parser, value) : is_whole(parser);
    }
    value->key_type = cursor_integer(in, value->type == BIN_MAP);
    value->item_type = cursor_integer(in, 1);
    if (value->type != BIN_OPTION)
        return read_sized(parser, value);
    uint32_t present = cursor_integer(in, 1);
    in->broken |= present > 1;
    return read_items(parser, value, present);
}

static bool read_heading(struct parser *parser)
{
    struct cursor *in = &parser->in, start = *in;
    struct bytes magic = cursor_take(in, 4);
    if (bytes_start_with(magic, "PTCH"))
        return error_set(
            parser->error, ERROR_BAD_INPUT,
            "it is a patch (PTCH), not a whole file: send the map's own materials.bin");
    if (!in->broken && !bytes_start_with(magic, "PROP"))
        return error_set(parser->error, ERROR_BAD_INPUT,
                         "not a binary .bin file: it does not start with PROP");
    uint32_t version = cursor_integer(in, 4);
    if (!in->broken && (version < 1 || version > 3))
        return error_set(parser->error, ERROR_BAD_INPUT,
                         "version %u is unknown: those read are 1 to 3", version);
    for (uint32_t links = version >= 2 ? cursor_count(in, 2) : 0; links; links--)
        cursor_counted(in, 2);
    parser->bin->heading = cursor_since(in, start);
    return is_whole(parser);
}

/* Objects of one name keep their order. */
static int compare_objects(const void *left, const void *right)
{
    const struct bin_value *a = *(struct bin_value *const *)left,
                           *b = *(struct bin_value *const *)right;
    return a->name != b->name ? (a->name > b->name) - (a->name < b->name) : (a > b) - (a < b);
}

bool bin_read(struct bin *bin, struct bytes file, struct error *error)
{
    *bin = (struct bin){0};
    struct parser parser = {.bin = bin, .in = {.rest = file}, .error = error};
    if (!read_heading(&parser))
        return false;
    size_t count = parser.values = cursor_count(&parser.in, 14);
    if (!is_whole(&parser) || !limit_check(count, BIN_MOST_VALUES, "values", error))
        return false;
    bin->objects = mem_alloc(count, sizeof *bin->objects);
    bin->by_name = mem_alloc(count, sizeof(struct bin_value *));
    for (size_t i = 0; i < count; i++) {
        bin->objects[i].type = BIN_EMBEDDED;
        bin->objects[i].class = cursor_integer(&parser.in, 4);
        bin->by_name[i] = &bin->objects[i];
    }
    for (size_t i = 0; i < count; i++)
        if (!read_sized(&parser, &bin->objects[i]))
            return error_context(error, "object %zu", i);
    bin->count = count;
    qsort(bin->by_name, count, sizeof(struct bin_value *), compare_objects);
    return !parser.in.rest.size ||
           error_set(error, ERROR_BAD_INPUT, "%zu bytes follow its last object",
                     parser.in.rest.size);
}

void bin_free(struct bin *bin)
{
    free(bin->objects);
    free(bin->by_name);
    blocks_free(&bin->blocks);
}

static void write_value(writer *out, const struct bin_value *value);

static void write_items(writer *out, const struct bin_value *value)
{
    for (uint32_t i = 0; i < value->count; i++) {
        if (is_struct(value)) {
            write_integer(out, value->items[i].name, 4);
            write_integer(out, value->items[i].type, 1);
        }
        write_value(out, &value->items[i]);
    }
}

static void write_sized(writer *out, const struct bin_value *value, bool is_object)
{
    write_integer(out, 0, 4);
    size_t start = out->count;
    write_integer(out, value->name, is_object ? 4 : 0);
    write_integer(out, value->count / (value->type == BIN_MAP ? 2 : 1), is_struct(value) ? 2 : 4);
    write_items(out, value);
    uint32_t size = out->count - start;
    memcpy(out->items + start - sizeof size, &size, sizeof size);
}

static void write_value(writer *out, const struct bin_value *value)
{
    if (value->type == BIN_STRING || size_of(value->type) >= 0) {
        write_counted(out, value->bytes, value->type == BIN_STRING ? 2 : 0);
    } else if (is_struct(value)) {
        write_integer(out, value->class, 4);
        if (value->class)
            write_sized(out, value, false);
    } else if (value->type == BIN_OPTION) {
        write_integer(out, value->item_type, 1);
        write_integer(out, value->count, 1);
        write_items(out, value);
    } else {
        write_integer(out, value->key_type, value->type == BIN_MAP);
        write_integer(out, value->item_type, 1);
        write_sized(out, value, false);
    }
}

struct buffer bin_write(const struct bin *bin)
{
    writer out = {0};
    write_bytes(&out, bin->heading);
    write_integer(&out, bin->count, 4);
    for (size_t i = 0; i < bin->count; i++)
        write_integer(&out, bin->objects[i].class, 4);
    for (size_t i = 0; i < bin->count; i++)
        write_sized(&out, &bin->objects[i], true);
    return (struct buffer){out.items, out.count};
}

/* FNV-1a. */
uint32_t bin_hash(struct bytes name)
{
    uint32_t hash = 0x811c9dc5;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ (uint32_t)tolower(name.data[i])) * 0x01000193;
    return hash;
}

struct bin_value *bin_object(const struct bin *bin, uint32_t name)
{
    size_t low = 0, high = bin->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (bin->by_name[middle]->name < name)
            low = middle + 1;
        else
            high = middle;
    }
    return low < bin->count && bin->by_name[low]->name == name ? bin->by_name[low] : NULL;
}

struct bin_value *bin_field_of(const struct bin_value *parent, uint32_t name)
{
    for (uint32_t i = 0; is_struct(parent) && i < parent->count; i++)
        if (parent->items[i].name == name)
            return &parent->items[i];
    return NULL;
}

struct bin_value *bin_item(const struct bin_value *list, size_t index)
{
    return list && !is_struct(list) && index < list->count ? &list->items[index] : NULL;
}

struct bytes bin_text(const struct bin_value *value)
{
    return value && value->type == BIN_STRING ? value->bytes : (struct bytes){0};
}

bool bin_text_is(const struct bin_value *value, const char *text)
{
    struct bytes bytes = bin_text(value);
    return bytes.size && bytes.size == strlen(text) &&
           strncasecmp((const char *)bytes.data, text, bytes.size) == 0;
}

static bool holds_floats(const struct bin_value *value)
{
    return value && value->type >= BIN_F32 && value->type <= BIN_VEC4;
}

uint64_t bin_integer(const struct bin_value *value, uint64_t fallback)
{
    return value && !holds_floats(value) && size_of(value->type) > 0 && value->bytes.size <= 8
               ? bytes_integer(value->bytes)
               : fallback;
}

void bin_floats(const struct bin_value *value, float *floats, size_t count)
{
    float found[4];
    if (!holds_floats(value) || value->bytes.size < count * sizeof *found)
        return;
    memcpy(found, value->bytes.data, count * sizeof *found);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(found[i]))
            return;
    memcpy(floats, found, count * sizeof *found);
}

struct bin_value *bin_append(struct bin *bin, struct bin_value *parent, struct bin_value child)
{
    struct bin_value *items = mem_alloc(parent->count + 1, sizeof *items);
    if (parent->count)
        memcpy(items, parent->items, parent->count * sizeof *items);
    parent->items = blocks_keep(&bin->blocks, items);
    items[parent->count] = child;
    return &items[parent->count++];
}

void bin_set(struct bin *bin, struct bin_value *parent, const char *name, enum bin_type type,
             struct bytes bytes)
{
    bytes.data = blocks_keep(&bin->blocks, mem_copy(bytes.data, bytes.size, 1));
    struct bin_value value = {.name = bin_name(name), .type = type, .bytes = bytes};
    struct bin_value *old = bin_field(parent, name);
    if (old)
        *old = value;
    else
        bin_append(bin, parent, value);
}
