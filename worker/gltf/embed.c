#include "worker/gltf/embed.h"

#include "worker/formats/image_read.h"
#include "worker/formats/image_write.h"
#include "worker/scene/limits.h"

static const char *media_type(struct bytes image)
{
    static const struct {
        size_t offset;
        const char *signature, *type;
    } kinds[] = {
        {0, "\x89PNG", "image/png"},  {0, "\xff\xd8\xff", "image/jpeg"},
        {8, "WEBP", "image/webp"},    {0, "\xabKTX 20", "image/ktx2"},
        {4, "ftypavi", "image/avif"}, {0, "DDS ", "image/vnd-ms.dds"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_hold_at(image, kinds[i].offset, kinds[i].signature))
            return kinds[i].type;
    return NULL;
}

/* Empty if the image cannot be decoded. */
static struct bytes encode_as_png(struct document *document, const struct image *image)
{
    struct error error;
    int width, height;
    uint8_t *pixels = image_read_rgba8(image->bytes, image->label.text, &width, &height, &error);
    if (!pixels)
        return (struct bytes){0};
    struct buffer png = image_write_png(pixels, 4, (size_t)width, (size_t)height);
    free(pixels);
    return (struct bytes){png.data ? document_take(document, png.data) : NULL, png.size};
}

static bool check_conversions(const struct document *document, struct error *error)
{
    uint64_t pixels = 0;
    for (size_t i = 0; i < document->image_count; i++) {
        const struct image *image = &document->images[i];
        int width, height;
        if (image->bytes.data && !media_type(image->bytes) &&
            image_read_size(image->bytes, image->label.text, &width, &height, error))
            pixels += (uint64_t)width * height;
    }
    return limit_check(pixels, LIMIT_CONVERTED_PIXELS, "pixels of TGA and BMP textures", error);
}

bool embed_images(struct writer *writer, struct error *error)
{
    struct document *document = writer->document;
    if (!check_conversions(document, error))
        return false;
    for (size_t i = 0; i < document->image_count; i++) {
        json_t *json = json_array_get(json_object_get(document->root, "images"), i);
        struct bytes bytes = document->images[i].bytes;
        const char *type = media_type(bytes);
        if (!bytes.data || (type && !json_object_get(json, "uri")))
            continue;
        if (!type) {
            bytes = encode_as_png(document, &document->images[i]);
            type = "image/png";
        }
        if (!bytes.data)
            continue;
        json_object_del(json, "uri");
        json_object_set(json, "bufferView", writer_add_view(writer, bytes));
        json_object_set_new(json, "mimeType", json_string(type));
    }
    return true;
}
