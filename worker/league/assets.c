#include "worker/league/assets.h"

#include "common/game_hash.h"
#include "worker/formats/image_read.h"
#include "worker/input/path.h"
#include "worker/scene/limits.h"

static const char *const extensions[] = {".tex", ".dds", ".png", NULL};

static void add_name(struct assets *assets, uint64_t hash, size_t number)
{
    struct hashed_name name = game_hashed_name(hash);
    if (!json_object_get(assets->numbers, name.text))
        json_object_set_new(assets->numbers, name.text, json_integer((json_int_t)number));
}

/* The game's root may be any of the file's folders. */
static void add_file(struct assets *assets, size_t number, const char *extension)
{
    const char *name = files_at(assets->files, number)->name;
    char *path = mem_format("%.*s%s", (int)(strrchr(name, '.') - name), name, extension);
    char *rest = path, *end;
    for (char *slash; (slash = strchr(rest, '/')); rest = slash + 1)
        add_name(assets, game_hash(rest), number);
    uint64_t hash = strtoull(rest, &end, 16);
    add_name(assets, end - rest == 16 && *end == '.' ? hash : game_hash(rest), number);
    free(path);
}

struct assets assets_index(const struct files *files)
{
    struct assets assets = {.files = files, .numbers = json_object()};
    /* A file stands for its namesakes in other formats only where those were not sent. */
    for (int as_other = 0; as_other < 2; as_other++) {
        const struct file *file;
        for (size_t i = 0; (file = files_at(files, i)); i++) {
            if (!path_has_extension(file->name, extensions))
                continue;
            add_file(&assets, i, as_other ? ".tex" : strrchr(file->name, '.'));
            if (as_other)
                add_file(&assets, i, ".dds");
        }
    }
    return assets;
}

void assets_free(struct assets *assets)
{
    json_decref(assets->numbers);
}

char *asset_name(struct asset asset)
{
    return asset.path.size ? bytes_to_text(asset.path)
                           : mem_format("%s", game_hashed_name(asset.hash).text);
}

static const struct file *find(const struct assets *assets, struct asset asset,
                               struct report *report, struct error *error)
{
    char *name = asset_name(asset);
    uint64_t hash = asset.path.size ? game_hash(name) : asset.hash;
    const json_t *number = json_object_get(assets->numbers, game_hashed_name(hash).text);
    const struct file *file = number ? files_at(assets->files, json_integer_value(number))
                                     : files_find(assets->files, NULL, name, report, error);
    if (!file) {
        /* An extractor that did not know the path has used this name. */
        report_missing(report, game_hashed_name(hash).text);
        error_format(error, ERROR_NOT_FOUND, "%s",
                     error->code == ERROR_NOT_FOUND ? "not sent" : "send it with its folders");
    }
    free(name);
    return file;
}

static bool decode(const struct file *file, size_t side, struct bitmap *bitmap, struct error *error)
{
    if (texture_is_known(file->bytes))
        return texture_read(file->bytes, side, bitmap, error);
    int width = 0, height = 0;
    bitmap->pixels = image_read_rgba8(file->bytes, file->name, &width, &height, error);
    bitmap->width = (size_t)width;
    bitmap->height = (size_t)height;
    return bitmap->pixels || error_set(error, ERROR_BAD_INPUT, "not an image that can be read");
}

/* In place, as a mip level is made. */
static void halve(struct bitmap *bitmap)
{
    size_t width = texture_level_side(bitmap->width, 1),
           height = texture_level_side(bitmap->height, 1);
    size_t right = bitmap->width > 1 ? 4 : 0, down = bitmap->height > 1 ? 4 * bitmap->width : 0;
    uint8_t *to = bitmap->pixels;
    for (size_t y = 0; y < height; y++) {
        for (size_t i = 0; i < 4 * width; i++) {
            const uint8_t *from = bitmap->pixels + 2 * y * down + i / 4 * 8 + i % 4;
            *to++ = (uint8_t)((from[0] + from[right] + from[down] + from[down + right] + 2) / 4);
        }
    }
    bitmap->width = width;
    bitmap->height = height;
}

bool assets_load(struct assets *assets, struct asset asset, size_t side, struct bitmap *bitmap,
                 struct report *report, struct error *error)
{
    if (!limit_check(assets->decoded_pixels, LIMIT_DECODED_PIXELS, "pixels of textures", error))
        return false;
    const struct file *file = find(assets, asset, report, error);
    if (!file || !decode(file, side, bitmap, error))
        return false;
    assets->decoded_pixels += bitmap->width * bitmap->height;
    while (bitmap->width > side || bitmap->height > side)
        halve(bitmap);
    return true;
}
