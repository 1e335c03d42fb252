#include "worker/gltf/textures.h"

#include "worker/formats/image_read.h"
#include "worker/scene/gl.h"
#include "worker/scene/limits.h"

#include <string.h>

void textures_init(struct textures *textures, const struct document *document,
                   struct report *report)
{
    *textures = (struct textures){.document = document, .report = report};
    srgb_tables_init(&textures->srgb);
    textures->first_order = mem_alloc(document->image_count, sizeof *textures->first_order);
    for (size_t i = 0; i < document->image_count; i++)
        textures->first_order[i] = NO_TEXTURE;
}

void textures_free(struct textures *textures)
{
    for (size_t i = 0; i < textures->orders.count; i++)
        free(textures->orders.items[i].picture.pixels);
    free(textures->orders.items);
    free(textures->packed.items);
    free(textures->first_order);
}

/* The first of a texture's images that is there. The kinds that we cannot decode come last, so
 * that the warning can name them. */
static size_t choose_image(const struct textures *textures, const json_t *texture, size_t number)
{
    const json_t *holders[] = {field_extension(texture, "EXT_texture_webp"), texture,
                               field_extension(texture, "KHR_texture_basisu"),
                               field_extension(texture, "EXT_texture_avif"),
                               field_extension(texture, "MSFT_texture_dds")};
    bool has_image = false;
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        size_t image = field_size(holders[i], "source", BAD_SIZE);
        if (image >= textures->document->image_count)
            continue;
        if (textures->document->images[image].bytes.data)
            return image;
        has_image = true;
    }
    if (!has_image)
        report_warn(
            textures->report,
            "The texture \"%s\" has no image, so its materials bake with their plain colour.",
            field_label(texture, "texture", number).text);
    return BAD_SIZE;
}

static enum wrap read_wrap(const json_t *sampler, const char *key)
{
    size_t mode = field_size(sampler, key, 0);
    return mode == GL_CLAMP_TO_EDGE     ? WRAP_CLAMP
           : mode == GL_MIRRORED_REPEAT ? WRAP_MIRROR
                                        : WRAP_REPEAT;
}

uint32_t textures_order(struct textures *textures, const json_t *info, struct texture_form form)
{
    if (!info)
        return NO_TEXTURE;
    const json_t *root = textures->document->root;
    size_t number = field_size(info, "index", BAD_SIZE);
    const json_t *texture = json_array_get(json_object_get(root, "textures"), number);
    size_t image = choose_image(textures, texture, number);
    if (image == BAD_SIZE)
        return NO_TEXTURE;
    const json_t *sampler =
        json_array_get(json_object_get(root, "samplers"), field_size(texture, "sampler", BAD_SIZE));
    form.wrap_u = read_wrap(sampler, "wrapS");
    form.wrap_v = read_wrap(sampler, "wrapT");

    uint32_t *first = &textures->first_order[image];
    for (uint32_t i = *first; i != NO_TEXTURE; i = textures->orders.items[i].next)
        if (memcmp(&textures->orders.items[i].form, &form, sizeof form) == 0)
            return i;
    ARRAY_PUSH(textures->orders, (struct texture_order){.form = form,
                                                        .next = *first,
                                                        .number = NO_TEXTURE,
                                                        .mean = v3_splat(1),
                                                        .least_alpha = 255});
    return *first = textures->orders.count - 1;
}

static vec3 mean_of(const struct srgb_tables *srgb, struct picture image, enum texture_use use)
{
    size_t count = (size_t)image.width * image.height;
    double sum[3] = {0};
    for (size_t i = 0; i < count; i++) {
        struct rgba8 pixel = image.pixels[i];
        sum[0] += use == USE_MEAN_RED ? pixel.r / 255.0 : srgb->linear[pixel.r];
        sum[1] += srgb->linear[pixel.g];
        sum[2] += srgb->linear[pixel.b];
    }
    return (vec3){sum[0] / count, sum[1] / count, sum[2] / count};
}

static void fill_order(const struct srgb_tables *srgb, struct picture image,
                       struct texture_order *order)
{
    struct texture_form form = order->form;
    if (form.use == USE_MEAN_COLOR || form.use == USE_MEAN_RED) {
        order->mean = mean_of(srgb, image, form.use);
        return;
    }
    size_t count = (size_t)image.width * image.height;
    for (size_t i = 0; form.alpha_mode != ALPHA_OPAQUE && i < count; i++)
        order->least_alpha = mini(order->least_alpha, image.pixels[i].a);
    if (order->least_alpha >= (form.alpha_mode == ALPHA_MASK ? form.cutoff : 255))
        form.alpha_mode = ALPHA_OPAQUE;

    struct picture small = shrink_size(image.width, image.height, form.alpha_mode != ALPHA_OPAQUE);
    count = (size_t)small.width * small.height;
    small.pixels = mem_resize(NULL, count, sizeof *small.pixels);
    shrink(srgb, image, form.alpha_mode, form.cutoff, small);
    for (size_t i = 0; form.use == USE_ALPHA_ONLY && i < count; i++)
        small.pixels[i] = (struct rgba8){255, 255, 255, small.pixels[i].a};
    order->picture = small;
}

struct decoding {
    struct textures *textures;
    size_t image;
    uint64_t pixel_count;
    char *failure;
};

static void decode_one(void *decodings, size_t index, int thread)
{
    (void)thread;
    struct decoding *decoding = (struct decoding *)decodings + index;
    struct textures *textures = decoding->textures;
    const struct image *source = &textures->document->images[decoding->image];
    struct error error;
    struct picture image;
    image.pixels = (struct rgba8 *)image_read_rgba8(source->bytes, source->label.text, &image.width,
                                                    &image.height, &error);
    if (!image.pixels) {
        decoding->failure = mem_format("%s", error.message);
        return;
    }
    struct texture_order *orders = textures->orders.items;
    for (uint32_t i = textures->first_order[decoding->image]; i != NO_TEXTURE; i = orders[i].next)
        fill_order(&textures->srgb, image, &orders[i]);
    free(image.pixels);
}

/* Lists the images that were ordered, and counts their pixels from their headers. */
static bool plan(struct textures *textures, struct decoding *decodings, size_t *count,
                 struct error *error)
{
    uint64_t decoded = 0, kept = 0;
    const struct texture_order *orders = textures->orders.items;
    for (size_t image = 0; image < textures->document->image_count; image++) {
        if (textures->first_order[image] == NO_TEXTURE)
            continue;
        const struct image *source = &textures->document->images[image];
        int width, height;
        if (!image_read_size(source->bytes, source->label.text, &width, &height, error)) {
            if (error->code == ERROR_TOO_LARGE)
                return false;
            width = height = 0;
        }
        uint64_t pixel_count = (uint64_t)width * height;
        decodings[(*count)++] = (struct decoding){textures, image, pixel_count, NULL};
        for (uint32_t i = textures->first_order[image]; i != NO_TEXTURE; i = orders[i].next) {
            struct picture small =
                shrink_size(width, height, orders[i].form.alpha_mode != ALPHA_OPAQUE);
            decoded += pixel_count;
            kept += (uint64_t)small.width * small.height;
        }
    }
    return limit_check(decoded, LIMIT_DECODED_PIXELS, "texture pixels", error) &&
           limit_check(kept, LIMIT_KEPT_PIXELS, "texture pixels after shrinking", error);
}

/* Largest first, so that no thread is left with a big one at the end. */
static int compare_decodings(const void *left, const void *right)
{
    const struct decoding *a = left, *b = right;
    if (a->pixel_count != b->pixel_count)
        return a->pixel_count > b->pixel_count ? -1 : 1;
    return a->image < b->image ? -1 : 1;
}

static void number_pictures(struct textures *textures)
{
    for (size_t i = 0; i < textures->orders.count; i++) {
        struct texture_order *order = &textures->orders.items[i];
        if (!order->picture.pixels)
            continue;
        order->number = textures->packed.count;
        ARRAY_PUSH(textures->packed,
                   (struct texture){textures->pixel_count, order->picture.width,
                                    order->picture.height, order->form.wrap_u, order->form.wrap_v});
        textures->pixel_count += (size_t)order->picture.width * order->picture.height;
    }
}

bool textures_decode(struct textures *textures, struct pool *pool, struct error *error)
{
    struct decoding *decodings = mem_alloc(textures->orders.count, sizeof *decodings);
    size_t count = 0;
    bool ok = plan(textures, decodings, &count, error);
    if (ok) {
        qsort(decodings, count, sizeof *decodings, compare_decodings);
        pool_for(pool, count, decode_one, decodings);
        number_pictures(textures);
    }
    for (size_t i = 0; i < count; i++) {
        if (decodings[i].failure)
            report_warn(
                textures->report,
                "A texture cannot be read, so its materials bake with their plain colour: %s",
                decodings[i].failure);
        free(decodings[i].failure);
    }
    free(decodings);
    return ok;
}

void textures_copy_pixels(const struct textures *textures, struct rgba8 *pixels)
{
    for (size_t i = 0; i < textures->orders.count; i++) {
        struct picture picture = textures->orders.items[i].picture;
        size_t count = (size_t)picture.width * picture.height;
        if (count) {
            memcpy(pixels, picture.pixels, count * sizeof *pixels);
            pixels += count;
        }
    }
}
