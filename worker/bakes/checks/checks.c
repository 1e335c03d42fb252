#include "worker/bakes/checks/checks.h"

#include "worker/bakes/checks/parts.h"
#include "worker/task/plan.h"

json_t *checks_plan(json_t *plan, const struct settings *settings, bool has_atlas)
{
    json_t *stage = plan_add(
        plan, &(struct stage){.name = "checks", .activity = "Checking the scene", .cost = 1e4});
    need_scene(stage);
    if (settings->check_only && has_atlas)
        plan_need(stage, "atlas", "atlas");
    return stage;
}

bool checks_run(struct task *task, struct error *error)
{
    if (!load_world(task, error))
        return false;
    check_rooms(task);
    check_glass(task);
    check_buried_lamps(task);
    bool *named_meshes = mem_alloc(task->loaded->geometry.mesh_count, sizeof *named_meshes);
    check_facing(task, named_meshes);
    check_flipped_parts(task, named_meshes);
    free(named_meshes);
    return !task->settings.check_only || note_needs(task, error);
}
