#include "worker/bakes/lightgrid/request.h"

#include "worker/bakes/loaded.h"
#include "worker/formats/cursor.h"
#include "worker/input/path.h"
#include "worker/task/plan.h"

#define UPLOAD_PREFIX "file/"

enum {
    MOST_CELLS_ALONG = 1024
};

static const char *shown_name(const char *upload)
{
    return upload + strlen(UPLOAD_PREFIX);
}

/* By its path or its last part, in any letter case. */
static bool is_called(const char *name, const char *wanted)
{
    char *folded = path_fold(name), *folded_wanted = path_fold(wanted);
    const char *slash = strrchr(folded, '/');
    bool same =
        strcmp(folded, folded_wanted) == 0 || (slash && strcmp(slash + 1, folded_wanted) == 0);
    free(folded);
    free(folded_wanted);
    return same;
}

/* Other programs' files end in .dat too. A grid of any version starts with a small number. */
static bool is_base(const struct task_input *input, const char *wanted,
                    struct grid_request *request)
{
    if (strncmp(input->name, UPLOAD_PREFIX, strlen(UPLOAD_PREFIX)) != 0)
        return false;
    if (*wanted)
        return is_called(shown_name(input->name), wanted);
    if (!path_has_extension(input->name, (const char *const[]){".dat", NULL}))
        return false;
    struct cursor in = {.rest = input->bytes};
    uint32_t version = cursor_integer(&in, 4);
    if (in.broken || (version > 0 && version <= UINT8_MAX))
        return true;
    request->passed_over = input->name;
    return false;
}

static bool find_upload(const struct task *task, struct grid_request *request,
                        const struct task_input **found, struct error *error)
{
    const char *wanted = task->settings.lightgrid.base;
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, "upload", NULL, input));) {
        if (!is_base(input, wanted, request))
            continue;
        if (*found)
            return error_set(
                error, ERROR_BAD_INPUT,
                "%s and %s could both be the grid to rebake: name one in lightgrid.base",
                shown_name((*found)->name), shown_name(input->name));
        *found = input;
    }
    return *found || !*wanted ||
           error_set(error, ERROR_BAD_SETTING, "lightgrid.base: no uploaded file is called \"%s\"",
                     wanted);
}

static bool adopt_header(struct task *task, const struct lightgrid_file *base, struct error *error)
{
    if (base->width > MOST_CELLS_ALONG || base->height > MOST_CELLS_ALONG)
        return error_set(error, ERROR_TOO_LARGE, "it has %d x %d cells; the limit is %d each way",
                         base->width, base->height, MOST_CELLS_ALONG);
    if (!(base->light_scale >= 1e-6f) || maxf(base->extent[0], base->extent[1]) > 1e9f)
        return error_set(error, ERROR_BAD_INPUT,
                         "nothing can be baked with a light scale of %g over %g x %g",
                         base->light_scale, base->extent[0], base->extent[1]);
    struct settings *settings = &task->settings;
    settings->lightgrid.width = base->width;
    settings->lightgrid.height = base->height;
    settings->lightgrid.light_scale = base->light_scale;
    settings->lightgrid.fullbright = base->fullbright;
    /* The file holds no corner. One with the very extent of the scene was fitted to it. */
    struct grid_frame own = grid_frame_of(&task->loaded->geometry, settings);
    if (own.extent[0] != base->extent[0] || own.extent[1] != base->extent[1])
        memcpy(settings->lightgrid.bounds, base->extent, sizeof base->extent);
    return true;
}

/* The cells whose centres lie in the region. */
static bool cut_region(const struct settings *settings, struct grid_request *request,
                       struct error *error)
{
    const struct grid_frame *frame = &request->frame;
    const float *min = settings->lightgrid.region_min, *max = settings->lightgrid.region_max;
    request->has_region = !isnan(min[0]) || !isnan(max[0]);
    if (request->has_region && !request->upload)
        return error_set(
            error, ERROR_BAD_SETTING,
            "lightgrid.region_min and region_max need an uploaded .dat file for the other cells");
    for (int axis = 0; axis < 2; axis++) {
        int cells = axis ? frame->height : frame->width;
        double per_unit = cells / (double)frame->extent[axis];
        /* fmax and fmin pass over a side that was not given. */
        double low = fmax(ceil((min[axis] - frame->corner[axis]) * per_unit - 0.5), 0);
        double high = fmin(floor((max[axis] - frame->corner[axis]) * per_unit - 0.5), cells - 1);
        if (low > high)
            return error_set(error, ERROR_BAD_SETTING,
                             "lightgrid.region_min and region_max hold no cell's centre: the "
                             "grid's %c runs from %.7g to %.7g",
                             "XZ"[axis], frame -> corner[axis],
                             frame -> corner[axis] + frame -> extent[axis]);
        request->low[axis] = (int)low;
        request->counts[axis] = (int)(high - low) + 1;
    }
    return true;
}

bool grid_request_load(struct task *task, struct grid_request *request, struct error *error)
{
    const struct task_input *upload = NULL;
    *request = (struct grid_request){0};
    if (!load_geometry(task, error) || !find_upload(task, request, &upload, error))
        return false;
    request->upload = upload ? upload->name : NULL;
    if (upload && !(lightgrid_file_read(upload->bytes, &request->base, error) &&
                    adopt_header(task, &request->base, error)))
        return error_context(error, "%s", shown_name(upload->name));
    request->frame = grid_frame_of(&task->loaded->geometry, &task->settings);
    return cut_region(&task->settings, request, error);
}

void grid_request_need(json_t *stage, const struct grid_request *request)
{
    if (request->upload)
        json_object_set_new(plan_need(stage, "upload", NULL), "outputs",
                            json_pack("[s]", request->upload));
}

void grid_request_tell(struct task *task, const struct grid_request *request)
{
    const struct grid_frame *frame = &request->frame;
    /* A check lists mistakes, and this is none. */
    if (frame->fitted && !task->settings.check_only)
        report_warn(
            &task->report,
            "The light grid is fitted to the scene: its corner is at X = %.7g, Z = %.7g in the "
            "game's axes. The game expects it at the origin; set lightgrid.bounds for that.",
            frame->corner[0], frame->corner[1]);
    if (request->upload)
        report_warn(&task->report,
                    "The light grid takes its header from %s, not from the settings: %d x %d cells "
                    "over %.7g x %.7g, light scale %g and fullbright %g.",
                    shown_name(request->upload), frame->width, frame->height, frame->extent[0],
                    frame->extent[1], request->base.light_scale, request->base.fullbright);
    else if (request->passed_over)
        report_warn(&task->report, "%s is no light grid, so the grid follows the settings.",
                    shown_name(request->passed_over));
    if (request->has_region && isnan(task->settings.exposure))
        report_warn(&task->report,
                    "The automatic exposure follows the scene, so the rebaked region may not match "
                    "the cells around it. Set exposure to that of the earlier bake.");
    task_note(task, json_pack("{s{si si s[ff] s[ff] si}}", "lightgrid", "width", frame->width,
                              "height", frame->height, "corner", frame->corner[0], frame->corner[1],
                              "extent", frame->extent[0], frame->extent[1], "baked_cells",
                              request->counts[0] * request->counts[1]));
}
