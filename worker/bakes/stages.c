#include "worker/bakes/stages.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/checks/checks.h"
#include "worker/bakes/job.h"
#include "worker/bakes/league/league.h"
#include "worker/bakes/lightgrid/lightgrid.h"
#include "worker/bakes/lightmap/borders.h"
#include "worker/bakes/lightmap/lightmap.h"
#include "worker/bakes/lightmap/merge.h"
#include "worker/bakes/preview/live_preview.h"
#include "worker/bakes/probes/probes.h"
#include "worker/bakes/shadowmap/shadowmap.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/targets/preview.h"
#include "worker/bakes/targets/targets.h"
#include "worker/bakes/upload.h"
#include "worker/bakes/volume/volume.h"
#include "worker/gi2d/gi2d.h"

#include <string.h>

static const struct {
    const char *kind;
    bool (*run)(struct task *, struct error *);
} kinds[] = {
    {"import", job_import},
    {"lights", job_light},
    {"survey", survey_run},
    {"bounce", bounce_run},
    {"live-preview", live_preview_run},
    {"live-ground", live_preview_run_ground},
    {"atlas", lightmap_run_atlas},
    {"patches", lightmap_run_patches},
    {"texels", lightmap_run_texels},
    {"seams", borders_run_seams},
    {"borders", borders_run_copy},
    {"stitch", borders_run_stitch},
    {"pages", lightmap_run_page},
    {"export", lightmap_run_export},
    {"probes", probes_run},
    {"probe-file", probes_run_file},
    {"volume", volume_run},
    {"volume-file", volume_run_file},
    {"points", volume_run_points},
    {"points-file", volume_run_points_file},
    {"shadow-maps", shadowmap_run},
    {"ground", lightgrid_run_ground},
    {"cells", lightgrid_run_cells},
    {"grid-file", lightgrid_run_file},
    {"merge", merge_run},
    {"target", targets_run},
    {"preview-pages", preview_run_page},
    {"preview-file", preview_run_file},
    {"map-files", league_run_map_files},
    {"mod", league_run_mod},
    {"checks", checks_run},
    {"gi2d-scene", gi2d_run_scene},
    {"gi2d-walls", gi2d_run_walls},
    {"gi2d-probes", gi2d_run_probes},
    {"gi2d-pixels", gi2d_run_pixels},
    {"gi2d-images", gi2d_run_images},
    {"manifest", job_write_manifest},
};

bool stages_run(struct task *task, struct error *error)
{
    size_t i = 0;
    while (i < COUNT_OF(kinds) && strcmp(kinds[i].kind, task->kind) != 0)
        i++;
    if (i == COUNT_OF(kinds))
        return error_set(error, ERROR_INTERNAL, "this worker knows no stage of kind \"%s\"",
                         task->kind);
    if (!settings_load(task->resolved_settings, &task->settings, error))
        return false;
    upload_adopt(task);
    league_adopt(task);
    if (!kinds[i].run(task, error))
        return false;
    upload_hand_on(task);
    league_hand_on(task);
    if (task->report.warnings)
        task_note(task, json_pack("{sO}", "warnings", task->report.warnings));
    if (task->notes)
        task_emit(task, "notes", task_json_text(task->notes));
    return true;
}
