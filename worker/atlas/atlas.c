/* Decides whose UVs are kept. */
#include "worker/atlas/exact.h"
#include "worker/atlas/plan.h"
#include "worker/atlas/singles.h"

/* Valid UVs leave 0 to 1 by no more than rounding does. */
#define VALID_OUTSIDE 1e-4f

/* Under `never`, UVs stay where they are unless they leave the page by TOLERATED_OUTSIDE, or this
 * share of the surface lies under other meshes. An atlas from another baker does neither. */
#define TOLERATED_SHARE 0.05

/* In an atlas that is valid as a whole, a mesh is named when this share of it is at fault. */
#define NOTABLE_SHARE 0.02

struct review {
    struct draft *draft;
    struct faults *faults; /* per mesh */
    struct given_charts *charts;
};

static bool is_valid(struct faults faults)
{
    return faults.outside <= VALID_OUTSIDE && faults_are_slight(faults);
}

static void name_faults(struct names *names, const struct draft *draft, size_t mesh,
                        struct faults faults)
{
    char remark[40] = "outside 0 to 1";
    if (faults.outside <= VALID_OUTSIDE)
        snprintf(remark, sizeof remark, "%.1f %% %s", 100 * fmin(faults_share(faults), 1),
                 faults.world_collapsed > faults.world_overlapped ? "collapsed" : "overlapping");
    names_add_instance(names, draft->geometry, draft->meshes.items[mesh].model, remark);
}

static void warn_of_kept_faults(struct draft *draft, const struct faults *faults, double share)
{
    struct names names = {0};
    for (size_t m = 0; m < draft->meshes.count; m++)
        if (draft->meshes.items[m].kind == PLACEMENT_KEPT &&
            (faults[m].outside > VALID_OUTSIDE || faults_share(faults[m]) >= share))
            name_faults(&names, draft, m, faults[m]);
    if (names.count)
        report_warn(draft->report,
                    "TEXCOORD_1 was kept, but is faulty in %s. Parts that overlap or are collapsed "
                    "may get the wrong light. Repair the UVs, or set lightmap.unwrap=always.",
                    names.text);
}

static void check_mesh(void *context, size_t index, int thread)
{
    (void)thread;
    struct review *review = context;
    const struct geometry *geometry = review->draft->geometry;
    const struct instance *model = review->draft->meshes.items[index].model;
    uint32_t instance = model - geometry->instances;
    if (model->flags & INSTANCE_HAS_UV2)
        given_check(geometry, &instance, 1, review->draft->meshes.count, &review->faults[index]);
}

/* Index 0 checks all meshes together, while the others find each one's charts. */
static void check_whole(void *context, size_t index, int thread)
{
    (void)thread;
    struct review *review = context;
    const struct draft *draft = review->draft;
    if (index == 0)
        given_check(draft->geometry, draft->mesh_instances, draft->meshes.count, 1, review->faults);
    else
        review->charts[index - 1] =
            given_charts(draft->geometry, draft->meshes.items[index - 1].model);
}

static bool is_tolerable(struct draft *draft, struct faults whole)
{
    struct review alone = {draft, mem_alloc(draft->meshes.count, sizeof *alone.faults), NULL};
    pool_for(draft->pool, draft->meshes.count, check_mesh, &alone);
    double within = faults_sum(alone.faults, draft->meshes.count).world_overlapped;
    free(alone.faults);
    return whole.outside <= TOLERATED_OUTSIDE &&
           whole.world_overlapped - within < TOLERATED_SHARE * whole.world_area;
}

/* Keeps the file's atlas texel for texel, if it has one. */
static bool keep_whole(struct draft *draft)
{
    int unwrap = draft->settings->lightmap.unwrap;
    size_t count = draft->meshes.count;
    if (unwrap == UNWRAP_ALWAYS || draft->settings->lightmap.texels_per_meter > 0)
        return false;
    for (size_t m = 0; m < count; m++)
        if (draft->meshes.items[m].instance_count > 1 ||
            !(draft->meshes.items[m].model->flags & INSTANCE_HAS_UV2))
            return false;

    struct review review = {draft, mem_alloc(count, sizeof *review.faults),
                            mem_alloc(count, sizeof *review.charts)};
    pool_for(draft->pool, count + 1, check_whole, &review);
    struct faults whole = faults_sum(review.faults, count);
    bool keep = is_valid(whole) || (unwrap == UNWRAP_NEVER && is_tolerable(draft, whole));
    for (size_t m = 0; m < count; m++) {
        if (keep) {
            draft->meshes.items[m].kind = PLACEMENT_KEPT;
            uint32_t instance = draft->mesh_instances[m];
            uint32_t first = draft_add_charts(draft, instance, 0, review.charts[m].count);
            given_place(draft, instance, review.charts[m], first, (vec2){1, 1}, (vec2){0, 0});
        }
        free(review.charts[m].of_triangle);
    }
    if (keep)
        warn_of_kept_faults(draft, review.faults, is_valid(whole) ? NOTABLE_SHARE : SLIGHT_SHARE);
    free(review.faults);
    free(review.charts);
    return keep;
}

static bool must_keep(const struct draft *draft, const struct mesh *mesh)
{
    const uint32_t wanted = INSTANCE_HAS_UV2 | INSTANCE_KEEPS_UV2;
    for (size_t i = 0; i < mesh->instance_count; i++)
        if ((draft->geometry->instances[mesh->instances[i]].flags & wanted) == wanted)
            return true;
    return false;
}

/* Sets the kind of each mesh by its own TEXCOORD_1. */
static void judge_meshes(struct draft *draft)
{
    int unwrap = draft->settings->lightmap.unwrap;
    struct review review = {draft, mem_alloc(draft->meshes.count, sizeof *review.faults), NULL};
    if (unwrap != UNWRAP_ALWAYS)
        pool_for(draft->pool, draft->meshes.count, check_mesh, &review);
    struct names refused = {0};
    for (size_t m = 0; m < draft->meshes.count; m++) {
        struct mesh *mesh = &draft->meshes.items[m];
        bool offered = unwrap != UNWRAP_ALWAYS && (mesh->model->flags & INSTANCE_HAS_UV2);
        bool keep = must_keep(draft, mesh) ||
                    (offered && (unwrap == UNWRAP_NEVER || is_valid(review.faults[m])));
        mesh->kind = keep ? PLACEMENT_KEPT : PLACEMENT_UNWRAPPED;
        if (offered && !keep)
            name_faults(&refused, draft, m, review.faults[m]);
    }
    if (refused.count)
        report_warn(draft->report,
                    "TEXCOORD_1 cannot serve for a lightmap in %s, so new UVs were made. Use the "
                    "lightmap with the scene file that comes with it.",
                    refused.text);
    warn_of_kept_faults(draft, review.faults, SLIGHT_SHARE);
    free(review.faults);
}

static bool some_instance_spans_pages(const struct draft *draft)
{
    const struct chart *charts = draft->charts.items;
    for (size_t c = 1; c < draft->charts.count; c++)
        if (charts[c].instance == charts[c - 1].instance && charts[c].page != charts[c - 1].page)
            return true;
    return false;
}

/* For meshes that can name only one texture. Loose charts pack tighter, so they are tried first. */
static bool plan_whole_meshes(struct draft *draft, struct error *error)
{
    struct report *report = draft->report, trial = {0};
    draft->report = &trial;
    bool ok = plan_run(draft, error), again = ok && some_instance_spans_pages(draft);
    draft->report = report;
    for (size_t i = 0; !again && i < json_array_size(trial.warnings); i++)
        report_warn(report, "%s", json_string_value(json_array_get(trial.warnings, i)));
    report_clear(&trial);
    if (!again)
        return ok;
    draft->charts.count = draft->page_count = 0;
    for (size_t m = 0; m < draft->meshes.count; m++)
        draft->meshes.items[m].on_one_page = true;
    return plan_run(draft, error);
}

static bool lay_out(struct draft *draft, struct error *error)
{
    if (!draft->meshes.count)
        return error_set(error, ERROR_BAD_INPUT, "no mesh gets a lightmap: %s",
                         draft->settings->lightmap.unwrap == UNWRAP_NEVER
                             ? "with lightmap.unwrap=never only those with TEXCOORD_1 do"
                             : "see lightmap.only, the node rules and the nodes' extras");
    if (draft->settings->uploaded_pages) {
        exact_place(draft);
        return true;
    }
    if (!draft->settings->lightmap.per_mesh && keep_whole(draft))
        return true;
    judge_meshes(draft);
    if (draft->settings->lightmap.per_mesh)
        return singles_place(draft, error);
    bool whole = draft->settings->lightmap.whole_meshes || draft->settings->target == TARGET_LEAGUE;
    return whole ? plan_whole_meshes(draft, error) : plan_run(draft, error);
}

bool atlas_build(const struct geometry *geometry, const struct settings *settings,
                 struct pool *pool, struct buffer *blob, struct report *report, struct error *error)
{
    struct draft draft = draft_new(geometry, settings, pool, report);
    bool built = lay_out(&draft, error);
    if (built)
        *blob = draft_pack(&draft);
    draft_free(&draft);
    return built;
}
