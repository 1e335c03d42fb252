#include "worker/input/mtl.h"

#include "worker/formats/cursor.h"
#include "worker/input/lines.h"

#include <ctype.h>
#include <string.h>

#define MAX_MATERIALS 1000000

static size_t take_numbers(struct bytes *line, float numbers[3])
{
    size_t count = 0;
    while (count < 3 && lines_take_number(line, &numbers[count]))
        count++;
    return count;
}

/* One number is a grey. */
static bool read_color(struct bytes line, vec3 *color)
{
    float numbers[3];
    size_t count = take_numbers(&line, numbers);
    if (count == 1 || count == 3)
        *color = count == 3 ? v3_from(numbers) : v3_splat(numbers[0]);
    return count == 1 || count == 3;
}

static void take_pair(struct bytes *line, float pair[2])
{
    float numbers[3] = {pair[0], pair[1]};
    take_numbers(line, numbers);
    memcpy(pair, numbers, 2 * sizeof *pair);
}

static bool take_option(struct bytes *line, struct slot *slot)
{
    static const char *const unused[] = {"-blendu", "-blendv",  "-bm",     "-boost",     "-cc",
                                         "-type",   "-imfchan", "-texres", "-colorspace"};
    if (lines_take(line, "-s")) {
        take_pair(line, slot->scale);
    } else if (lines_take(line, "-o")) {
        take_pair(line, slot->shift);
    } else if (lines_take(line, "-t") || lines_take(line, "-mm")) {
        take_pair(line, (float[2]){0});
    } else if (lines_take(line, "-clamp")) {
        if (lines_take(line, "on"))
            slot->wrap[0] = slot->wrap[1] = WRAP_CLAMP;
        lines_take(line, "off");
    } else {
        size_t i = 0;
        while (i < COUNT_OF(unused) && !lines_take(line, unused[i]))
            i++;
        if (i == COUNT_OF(unused))
            return false;
        lines_skip(line);
    }
    return true;
}

/* Options, then a name that may hold spaces. */
static void read_slot(struct bytes line, struct slot *slot)
{
    while (take_option(&line, slot))
        continue;
    if (line.size >= 2 && line.data[0] == '"' && line.data[line.size - 1] == '"')
        line = (struct bytes){line.data + 1, line.size - 2};
    free(slot->name);
    slot->name = line.size ? bytes_to_text(line) : NULL;
}

/* False for a line that matters and cannot be read. `has_d` spans a material: "d" outranks "Tr",
 * whose sense exporters disagree on. */
static bool read_line(struct bytes line, struct surface *surface, bool *has_d)
{
    float clear;
    if (lines_take(&line, "Kd"))
        return surface->has_color = read_color(line, &surface->color);
    if (lines_take(&line, "Ke"))
        return read_color(line, &surface->emission);
    if (lines_take(&line, "d")) {
        lines_take(&line, "-halo");
        return *has_d = lines_take_number(&line, &surface->opacity);
    }
    if (lines_take(&line, "Tr") && !*has_d && lines_take_number(&line, &clear))
        surface->opacity = 1 - clear;
    else if (lines_take(&line, "map_Kd"))
        read_slot(line, &surface->slots[SLOT_COLOR]);
    else if (lines_take(&line, "map_d"))
        read_slot(line, &surface->slots[SLOT_OPACITY]);
    else if (lines_take(&line, "map_Ke"))
        read_slot(line, &surface->slots[SLOT_EMISSION]);
    return true;
}

static bool read_file(struct mtl *mtl, const struct file *file, struct report *report,
                      struct error *error)
{
    if (json_object_get(mtl->read, file->name))
        return true;
    json_object_set_new_nocheck(mtl->read, file->name, json_true());
    size_t first = mtl->surfaces.count;
    bool has_d = false;
    for (struct bytes text = file->bytes, line; lines_next_plain(&text, &line, &mtl->plain);) {
        size_t count = mtl->surfaces.count;
        if (lines_take(&line, "newmtl")) {
            if (count == MAX_MATERIALS)
                return error_set(error, ERROR_TOO_LARGE, "%s is past the limit of %d materials",
                                 file->name, MAX_MATERIALS);
            char *name = bytes_to_text(line);
            json_object_set_new_nocheck(mtl->named, name, json_integer((json_int_t)count));
            free(name);
            ARRAY_PUSH(mtl->surfaces, surface_default(file));
            has_d = false;
        } else if (count > first && !read_line(line, &mtl->surfaces.items[count - 1], &has_d)) {
            report_warn(report, "%s: the line \"%.*s\" is not understood and is left out.",
                        file->name, line.size < 80 ? (int)line.size : 80, line.data);
        }
    }
    if (mtl->surfaces.count == first)
        report_warn(report, "%s defines no material, or is not UTF-8 text.", file->name);
    return true;
}

/* A line may list several files, and a name may hold spaces, so a name ends after ".mtl". */
static char *take_name(char **list)
{
    char *name = *list + strspn(*list, " \t\""), *end = name;
    while (
        *end && *end != '"' &&
        !(isspace((unsigned char)*end) && end - name >= 4 && strncasecmp(end - 4, ".mtl", 4) == 0))
        end++;
    *list = end + (*end != 0);
    *end = 0;
    return name;
}

bool mtl_read(struct mtl *mtl, const struct files *files, struct bytes list, struct report *report,
              struct error *error)
{
    if (!mtl->named) {
        mtl->named = json_object();
        mtl->read = json_object();
    }
    char *names = bytes_to_text(list);
    bool ok = true;
    for (char *rest = names, *name; ok && *(name = take_name(&rest));) {
        const struct file *file = files_find(files, files_scene(files), name, report, error);
        ok = file ? read_file(mtl, file, report, error) : error->code == ERROR_NOT_FOUND;
        if (ok && !file)
            report_warn(report, "%s. Its materials are grey.", error->message);
    }
    free(names);
    return ok;
}

const struct surface *mtl_find(const struct mtl *mtl, const char *name)
{
    const json_t *index = json_object_get(mtl->named, name);
    return index ? &mtl->surfaces.items[json_integer_value(index)] : NULL;
}

void mtl_free(struct mtl *mtl)
{
    for (size_t i = 0; i < mtl->surfaces.count; i++)
        surface_free(&mtl->surfaces.items[i]);
    free(mtl->surfaces.items);
    free(mtl->plain.data);
    json_decref(mtl->named);
    json_decref(mtl->read);
    *mtl = (struct mtl){0};
}
