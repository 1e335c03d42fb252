/* The grid that a job asks for: from its settings, or from an uploaded grid that it rebakes. */
#pragma once

#include "worker/bakes/lightgrid/ground.h"
#include "worker/formats/lightgrid_file.h"
#include "worker/task/task.h"

struct grid_request {
    struct grid_frame frame;
    int low[2], counts[2];   /* the cells to bake, along X and Z */
    bool has_region;         /* the other cells are those of `base` */
    const char *upload;      /* the uploaded grid's name among the inputs, or NULL */
    const char *passed_over; /* a .dat file among them that is no grid, or NULL */
    struct lightgrid_file base;
};

/* Puts an uploaded grid's header into task->settings. The request borrows from the inputs. */
bool grid_request_load(struct task *task, struct grid_request *request, struct error *error);

/* Gives a planned stage what grid_request_load needs besides the geometry. */
void grid_request_need(json_t *stage, const struct grid_request *request);

/* Warns of what the user may not expect, and notes the frame in the manifest. */
void grid_request_tell(struct task *task, const struct grid_request *request);

/* The number in the whole grid of one of the cells to bake. */
static inline size_t grid_request_cell(const struct grid_request *request, size_t index)
{
    size_t across = (size_t)request->counts[0];
    return ((size_t)request->low[1] + index / across) * (size_t)request->frame.width +
           (size_t)request->low[0] + index % across;
}
