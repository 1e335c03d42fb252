#include "worker/base/bundle.h"

#include "common/memory.h"

#include <string.h>

enum {
    ALIGNMENT = 16
};

struct heading {
    uint64_t count, item_size;
};

static size_t padded(size_t size)
{
    return (size + 2 * ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

void *bundle_add(struct buffer *bundle, const void *items, size_t count, size_t item_size)
{
    struct heading heading = {count, item_size};
    size_t size = count * item_size, copied = items ? size : 0;
    bundle->data = mem_resize(bundle->data, bundle->size + sizeof heading + padded(size), 1);
    memcpy(bundle->data + bundle->size, &heading, sizeof heading);
    uint8_t *array = bundle->data + bundle->size + sizeof heading;
    if (copied)
        memcpy(array, items, copied);
    memset(array + copied, 0, padded(size) - copied);
    bundle->size += sizeof heading + padded(size);
    return array;
}

const void *bundle_next(struct bundle_reader *reader, size_t item_size, size_t *count)
{
    struct heading heading = {0};
    size_t room = 0;
    if (reader->rest.size >= sizeof heading) {
        memcpy(&heading, reader->rest.data, sizeof heading);
        room = reader->rest.size - sizeof heading;
    }
    reader->broken |= !item_size || heading.item_size != item_size ||
                      heading.count > room / item_size || padded(heading.count * item_size) > room;
    *count = reader->broken ? 0 : heading.count;
    if (reader->broken)
        return NULL;
    const uint8_t *array = reader->rest.data + sizeof heading;
    size_t size = padded(*count * item_size);
    reader->rest = (struct bytes){array + size, room - size};
    return *count ? array : NULL;
}

const void *bundle_exactly(struct bundle_reader *reader, size_t item_size, size_t count)
{
    size_t found;
    const void *array = bundle_next(reader, item_size, &found);
    reader->broken |= found != count;
    return reader->broken ? NULL : array;
}
