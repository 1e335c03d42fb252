#include "tests/input/view.h"

struct view view_open(struct job job)
{
    struct view view = {.job = job};
    struct error *error = &view.job.error;
    struct pool *pool = pool_new(1);
    bool ok = job.files &&
              scene_import(job.files, &job.settings, pool, &view.blobs, &view.job.report, error) &&
              geometry_view(buffer_bytes(view.blobs.geometry), &view.geometry, error) &&
              materials_view(buffer_bytes(view.blobs.materials), &view.materials, error) &&
              lights_view(buffer_bytes(view.blobs.lights), &view.lights, error);
    ck_assert_msg(ok, "%s", error->message);
    pool_free(pool);
    return view;
}

void view_close(struct view *view)
{
    imported_free(&view->blobs);
    job_close(&view->job);
}
