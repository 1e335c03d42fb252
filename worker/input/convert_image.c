/* Textures go into the buffer. PNG and JPEG go as they are; glTF allows no other format and has no
 * separate opacity map, so the rest is encoded anew. */
#include "worker/input/converter.h"

#include "common/text.h"
#include "worker/formats/image_read.h"
#include "worker/formats/image_write.h"
#include "worker/input/path.h"

/* Pixels encoded anew in one scene. */
#define MAX_ENCODED_PIXELS ((int64_t)4 * IMAGE_MAX_PIXELS)

struct pixels {
    uint8_t *rgba;
    int width, height;
};

/* An FBX material may name by its author's path a texture that is embedded under another. */
static char *embedded_key(const char *name)
{
    char *clean = path_clean(name), *key = path_fold(basename(clean));
    free(clean);
    return key;
}

static const struct aiTexture *find_embedded(struct converter *converter, const char *name)
{
    const struct aiScene *scene = converter->scene;
    if (!json_object_size(converter->embedded))
        for (unsigned i = 0; i < scene->mNumTextures; i++) {
            char *keys[] = {embedded_key(scene->mTextures[i]->mFilename.data),
                            mem_format("/%s", scene->mTextures[i]->mFilename.data),
                            mem_format("/*%u", i)};
            for (size_t k = 0; k < COUNT_OF(keys); k++) {
                json_object_set_new_nocheck(converter->embedded, keys[k], json_integer(i));
                free(keys[k]);
            }
        }
    char *exact = mem_format("/%s", name), *loose = embedded_key(name);
    const json_t *index = json_object_get(converter->embedded, exact);
    index = index ? index : json_object_get(converter->embedded, loose);
    free(exact);
    free(loose);
    return index ? scene->mTextures[json_integer_value(index)] : NULL;
}

static const struct file *find_uploaded(struct converter *converter, const struct file *from,
                                        const char *name)
{
    const struct file *file =
        files_find(converter->files, from, name, converter->report, converter->error);
    if (file || converter->error->code != ERROR_NOT_FOUND)
        return file;
    /* Model sites move textures to a folder of their own and leave the references as they were. */
    file = files_find_namesake(converter->files, from, name);
    if (file)
        report_warn(converter->report, "%s. %s is used instead.", converter->error->message,
                    file->name);
    return file;
}

/* Leaves `*found` empty, and the name NULL, if the texture is missing or of an unknown kind. */
static bool find_texture(struct converter *converter, const struct file *from, const char **name,
                         struct file *found)
{
    *found = (struct file){0};
    if (!*name)
        return true;
    const struct aiTexture *embedded = find_embedded(converter, *name);
    struct file inside = {.name = *name};
    const struct file *file = &inside;
    if (embedded && embedded->mHeight == 0) /* then mWidth counts the bytes of an image file */
        inside.bytes = (struct bytes){(const uint8_t *)embedded->pcData, embedded->mWidth};
    else if (!(file = find_uploaded(converter, from, *name)) &&
             converter->error->code != ERROR_NOT_FOUND)
        return false;
    int width, height;
    if (file && image_read_size(file->bytes, file->name, &width, &height, converter->error)) {
        *found = *file;
        return true;
    }
    if (converter->error->code == ERROR_TOO_LARGE)
        return false;
    report_warn(converter->report, "%s. Its material's plain colour is used.",
                converter->error->message);
    *name = NULL;
    return true;
}

static bool decode(struct converter *converter, const struct file *file, struct pixels *pixels)
{
    return !file->name || (pixels->rgba = image_read_rgba8(file->bytes, file->name, &pixels->width,
                                                           &pixels->height, converter->error));
}

/* An opacity map is its alpha channel if it uses one. Otherwise it is its grey, unless it is the
 * colour texture itself. */
static int opacity_channel(const struct pixels *map, bool is_color)
{
    for (size_t i = 0; i < (size_t)map->width * map->height; i++)
        if (map->rgba[4 * i + 3] != UINT8_MAX)
            return 3;
    return is_color ? 3 : 1;
}

static const uint8_t *nearest(const struct pixels *from, const struct pixels *to, size_t x,
                              size_t y)
{
    static const uint8_t white[4] = {UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX};
    if (!from->rgba)
        return white;
    size_t row = y * from->height / to->height, column = x * from->width / to->width;
    return from->rgba + 4 * (row * from->width + column);
}

/* As large as the larger of the two. */
static struct pixels merge(const struct pixels *color, const struct pixels *alpha, bool same)
{
    bool color_leads = (size_t)color->width * color->height > (size_t)alpha->width * alpha->height;
    struct pixels merged = color_leads ? *color : *alpha;
    uint8_t *out = merged.rgba = mem_resize(NULL, (size_t)merged.width * merged.height, 4);
    int channel = opacity_channel(alpha, same);
    for (int y = 0; y < merged.height; y++)
        for (int x = 0; x < merged.width; x++, out += 4) {
            memcpy(out, nearest(color, &merged, x, y), 3);
            out[3] = nearest(alpha, &merged, x, y)[channel];
        }
    return merged;
}

static bool encode_png(const struct pixels *pixels, struct buffer *png, struct error *error)
{
    *png = image_write_png(pixels->rgba, 4, (size_t)pixels->width, (size_t)pixels->height);
    return png->data || error_set(error, ERROR_INTERNAL, "cannot encode a PNG");
}

static bool encode_anew(struct converter *converter, const struct file *color,
                        const struct file *alpha, struct buffer *png)
{
    struct pixels colors = {0}, alphas = {0}, merged = {0};
    bool ok = decode(converter, color, &colors) && decode(converter, alpha, &alphas);
    if (ok) {
        merged = merge(&colors, &alphas, color->bytes.data == alpha->bytes.data);
        converter->encoded_pixels += (int64_t)merged.width * merged.height;
        ok = converter->encoded_pixels <= MAX_ENCODED_PIXELS
                 ? encode_png(&merged, png, converter->error)
                 : error_set(converter->error, ERROR_TOO_LARGE,
                             "%s: its textures are past the limit of %lld pixels",
                             files_scene(converter->files)->name, (long long)MAX_ENCODED_PIXELS);
    }
    free(colors.rgba);
    free(alphas.rgba);
    free(merged.rgba);
    return ok;
}

static bool add_image(struct converter *converter, const struct file *color,
                      const struct file *alpha, const char *key)
{
    struct bytes bytes = color->bytes;
    struct buffer png = {0};
    bool is_jpeg = bytes_start_with(bytes, "\xff\xd8");
    bool is_png = bytes_start_with(bytes, "\x89PNG");
    if (!(is_jpeg || is_png) || (alpha->name && alpha->bytes.data != bytes.data)) {
        if (!encode_anew(converter, color, alpha, &png))
            return false;
        bytes = buffer_bytes(png);
        is_jpeg = false;
    }
    json_t *image =
        json_pack("{so ss si}", "name", text_to_json((color->name ? color : alpha)->name),
                  "mimeType", is_jpeg ? "image/jpeg" : "image/png", "bufferView",
                  document_add_view(converter, bytes, 0, 0));
    free(png.data);
    json_object_set_new(converter->image_of, key,
                        json_integer(document_append(converter->document, "images", image)));
    return true;
}

bool convert_image(struct converter *converter, const struct file *from, const char **color,
                   const char **alpha, int *image)
{
    struct file colors, alphas;
    *image = -1;
    if (!find_texture(converter, from, color, &colors) ||
        !find_texture(converter, from, alpha, &alphas))
        return false;
    if (!colors.name && !alphas.name)
        return true;
    char key[64];
    snprintf(key, sizeof key, "%p %p", (const void *)colors.bytes.data,
             (const void *)alphas.bytes.data);
    if (!json_object_get(converter->image_of, key) && !add_image(converter, &colors, &alphas, key))
        return false;
    *image = (int)json_integer_value(json_object_get(converter->image_of, key));
    return true;
}
