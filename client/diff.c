#include "client/diff.h"

#include "client/difference.h"
#include "common/field.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/spool.h"
#include "common/text.h"
#include "worker/formats/image_write.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#define HEAT_MAP_ENDING ".diff.png"

struct diff {
    const struct arguments *arguments;
    json_t *files;                  /* the report */
    size_t images, others, failing; /* those measured; that differ and are no image; too far off */
    struct error *error;
};

static bool ends_with(const char *name, const char *ending)
{
    return strlen(name) >= strlen(ending) &&
           strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

static bool is_image(const char *name)
{
    return ends_with(name, ".exr") || ends_with(name, ".png") || ends_with(name, ".hdr");
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* `measured` is NULL, or an image's. */
static void report(struct diff *diff, const char *name, const char *state,
                   const struct difference *measured)
{
    json_t *entry = json_pack("{so ss}", "name", text_to_json(name), "state", state);
    json_array_append_new(diff->files, entry);
    if (measured)
        json_object_update_new(
            entry, json_pack("{sf sf}", "error", measured->error, "bias", measured->bias));
    if (diff->arguments->json)
        return;
    printf("%s: %s", field_text(entry, "name"), state);
    if (measured)
        printf(", error %.2f%%, bias %+.2f%%", 100 * measured->error, 100 * measured->bias);
    putchar('\n');
}

static bool save_heat_map(const struct difference *difference, const char *path,
                          struct error *error)
{
    struct buffer png =
        image_write_png(difference->heat_map, 3, difference->width, difference->height);
    bool saved = png.data ? spool_save(path, png.data, png.size, error)
                          : error_set(error, ERROR_INTERNAL, "cannot encode %s", path);
    free(png.data);
    return saved;
}

/* `heat_map` is a path, or NULL. */
static bool compare_images(struct diff *diff, const char *name, const char *first,
                           const char *second, const char *heat_map)
{
    struct difference difference;
    if (!difference_measure(first, second, &difference, diff->error))
        return false;
    bool close =
        difference.same_size && 100 * difference.error <= diff->arguments->tolerance_percent;
    diff->images++;
    diff->failing += !close;
    if (difference.same_size)
        report(diff, name, close ? "close" : "far", &difference);
    else
        report(diff, name, "resized", NULL);
    bool done =
        !heat_map || !difference.same_size || save_heat_map(&difference, heat_map, diff->error);
    free(difference.heat_map);
    return done;
}

static bool compare_files(struct diff *diff, const char *name, const char *first,
                          const char *second)
{
    if (!is_file(first) || !is_file(second)) {
        report(diff, name, is_file(first) ? "removed" : "added", NULL);
        diff->failing++;
        return true;
    }
    struct digest a, b;
    int64_t size;
    if (!digest_of_file(first, &a, &size, diff->error) ||
        !digest_of_file(second, &b, &size, diff->error))
        return false;
    bool same = strcmp(a.hex, b.hex) == 0;
    if (same || !is_image(name)) {
        report(diff, name, same ? "same" : "changed", NULL);
        diff->images += is_image(name);
        diff->others += !same;
        return true;
    }
    const char *folder = diff->arguments->output;
    char *heat_map = folder ? mem_format("%s/%s" HEAT_MAP_ENDING, folder, name) : NULL;
    bool done = compare_images(diff, name, first, second, heat_map);
    free(heat_map);
    return done;
}

static int is_result(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !ends_with(entry->d_name, HEAT_MAP_ENDING);
}

/* Goes through the files of one side: all of the first's, and those that only the second has. */
static bool compare_side(struct diff *diff, int side)
{
    char **folders = diff->arguments->operands;
    struct dirent **entries;
    int count = scandir(folders[side], &entries, is_result, versionsort);
    if (count < 0)
        return error_set(diff->error, ERROR_IO, "cannot read the folder %s: %s", folders[side],
                         strerror(errno));
    bool done = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *first = file_under(folders[0], name), *second = file_under(folders[1], name);
        if (done && (side ? is_file(second) && !is_file(first) : is_file(first)))
            done = compare_files(diff, name, first, second);
        free(first);
        free(second);
        free(entries[i]);
    }
    free(entries);
    return done;
}

static bool compare_folders(struct diff *diff)
{
    const struct arguments *arguments = diff->arguments;
    return (!arguments->output || folder_make(arguments->output, 0777, diff->error)) &&
           compare_side(diff, 0) && compare_side(diff, 1) &&
           (json_array_size(diff->files) ||
            error_set(diff->error, ERROR_NOT_FOUND, "there are no results in %s or %s",
                      arguments->operands[0], arguments->operands[1]));
}

static bool compare_pair(struct diff *diff)
{
    const char *heat_map = diff->arguments->output;
    char **paths = diff->arguments->operands;
    for (int i = 0; heat_map && i < 2; i++)
        if (!ends_with(heat_map, ".png") ||
            strcmp(file_identity(heat_map).text, file_identity(paths[i]).text) == 0)
            return error_set(diff->error, ERROR_BAD_REQUEST,
                             "for two images, -o must name a .png that is neither of them");
    return compare_images(diff, basename(paths[1]), paths[0], paths[1], heat_map);
}

static bool compare(struct diff *diff)
{
    char **paths = diff->arguments->operands;
    for (int i = 0; i < 2; i++)
        if (!*file_identity(paths[i]).text)
            return error_set(diff->error, ERROR_NOT_FOUND, "cannot find %s", paths[i]);
    if (is_file(paths[0]) != is_file(paths[1]))
        return error_set(diff->error, ERROR_BAD_REQUEST, "give two folders, or two images");
    return is_file(paths[0]) ? compare_pair(diff) : compare_folders(diff);
}

bool command_diff(struct session *session, const struct arguments *arguments,
                  struct outcome *outcome, struct error *error)
{
    (void)session;
    struct diff diff = {arguments, json_array(), .error = error};
    json_object_set_new(outcome->report, "files", diff.files);
    if (!compare(&diff))
        return false;
    /* Noise changes the other files' bytes too, so they decide only if there is nothing better. */
    size_t failing = diff.failing + (arguments->strict || !diff.images ? diff.others : 0);
    outcome->status = EXIT_DIFFERENT;
    return !failing || error_set(error, ERROR_CONFLICT, "files that differ: %zu of %zu", failing,
                                 json_array_size(diff.files));
}
