/* Step 2 of unwrap.h. */
#include "worker/atlas/unwrap.h"

/* Patches whose mean normals are within 60 degrees are not folded over each other. */
#define GENTLE_COSINE 0.5f
/* Nothing is folded by more than 107 degrees: it would mix the two sides of a sheet. */
#define FOLD_COSINE (-0.3f)

/* To be worth its awkward shape, a join must close this share of the patch's perimeter. */
#define LEAST_SMOOTH_CONTACT 0.1f
#define LEAST_HARD_CONTACT 0.2f

enum {
    MOST_ATTEMPTS = 12
};

struct state {
    uint32_t chart;   /* the patch from which its chart grew, or NONE */
    uint32_t visitor; /* the last patch that looked at it */
    uint32_t attempts;
    bool hard; /* some edge between it and the visitor is */
};

/* A vertex of the patch being tried, and where the chart has it. */
struct pin {
    uint32_t vertex;
    vec2 uv;
};

/* A stretch along which the patch being tried meets the chart in space. */
struct contact {
    uint32_t edge;  /* of the patch */
    uint32_t patch; /* on the chart's side */
    bool whole;
    float length;
    vec3 points[2];
    vec2 uvs[2]; /* where the chart has those points */
};

struct joining {
    struct batch *batch;
    struct unwrapping *mesh;
    const uint32_t *triangles; /* patch by patch */
    struct state *states;      /* per patch */
    struct border *border, *spare;
    struct gauge gauge; /* for the chart's weight */
    uint32_t chart;
    ARRAY(uint32_t) members, neighbours;
    ARRAY(struct pin) pins;
    ARRAY(struct contact) contacts;
};

static float distance(vec2 a, vec2 b)
{
    return sqrtf(v2_dot(v2_sub(a, b), v2_sub(a, b)));
}

static struct contact contact_new(const struct unwrapping *mesh, uint32_t edge, struct link link)
{
    const struct surface *surface = &mesh->surface;
    struct contact contact = {
        .edge = edge, .patch = mesh->group[link.edge / 3], .whole = link.whole};
    uint32_t ends[2] = {next_corner(link.edge), link.edge};
    for (int end = 0; end < 2; end++) {
        contact.points[end] = surface_point(surface, ends[end]);
        contact.uvs[end] = mesh->uvs[ends[end]];
        if (link.whole)
            continue;
        contact.points[end] = v3_madd(surface_point(surface, edge), surface_edge(surface, edge),
                                      surface_along(surface, edge, contact.points[end]));
        contact.uvs[end] = v2_lerp(mesh->uvs[ends[1]], mesh->uvs[ends[0]],
                                   surface_along(surface, link.edge, contact.points[end]));
    }
    contact.length = v3_length(v3_sub(contact.points[0], contact.points[1]));
    return contact;
}

/* Returns their total length. */
static float find_contacts(struct joining *joining, const struct patch *patch)
{
    const struct unwrapping *mesh = joining->mesh;
    const struct surface *surface = &mesh->surface;
    float length = 0;
    joining->contacts.count = 0;
    for (uint32_t i = patch->first; i < patch->first + patch->count; i++)
        for (uint32_t edge = 3 * joining->triangles[i], k = 0; k < 3; k++, edge++)
            for (uint32_t l = surface->first_link[edge]; l < surface->first_link[edge + 1]; l++) {
                struct link link = surface->links[l];
                if (joining->states[mesh->group[link.edge / 3]].chart != joining->chart)
                    continue;
                struct contact contact = contact_new(mesh, edge, link);
                ARRAY_PUSH(joining->contacts, contact);
                length += contact.length;
            }
    return length;
}

/* `frame`, turned and moved to bring the contacts with `host` as close as can be. */
static struct frame fit_frame(const struct joining *joining, struct frame frame, uint32_t host)
{
    vec2 own_mean = {0}, host_mean = {0};
    float count = 0;
    frame.offset = (vec2){0, 0};
    for (size_t c = 0; c < joining->contacts.count; c++) {
        const struct contact *contact = &joining->contacts.items[c];
        for (int end = 0; end < 2 && contact->patch == host; end++) {
            count++;
            own_mean = v2_lerp(own_mean, frame_project(&frame, contact->points[end]), 1 / count);
            host_mean = v2_lerp(host_mean, contact->uvs[end], 1 / count);
        }
    }
    vec3 turn = {0};
    for (size_t c = 0; c < joining->contacts.count; c++) {
        const struct contact *contact = &joining->contacts.items[c];
        for (int end = 0; end < 2 && contact->patch == host; end++) {
            vec2 from = v2_sub(frame_project(&frame, contact->points[end]), own_mean);
            vec2 to = v2_sub(contact->uvs[end], host_mean);
            turn = v3_add(turn, (vec3){v2_dot(from, to), v2_cross(from, to), 0});
        }
    }
    turn = v3_normalize(turn);
    return (struct frame){
        .origin = frame.origin,
        .u = v3_madd(v3_scale(frame.u, turn.x), frame.v, -turn.y),
        .v = v3_madd(v3_scale(frame.u, turn.y), frame.v, turn.x),
        .offset = v2_sub(host_mean, (vec2){own_mean.x * turn.x - own_mean.y * turn.y,
                                           own_mean.x * turn.y + own_mean.y * turn.x}),
    };
}

static int compare_pins(const void *a, const void *b)
{
    uint32_t left = ((const struct pin *)a)->vertex, right = ((const struct pin *)b)->vertex;
    return (left > right) - (left < right);
}

/* Keeps the pins sorted, and the first for each vertex. */
static void add_pin(struct joining *joining, struct pin pin)
{
    ARRAY_RESERVE(joining->pins, joining->pins.count + 1);
    struct pin *pins = joining->pins.items;
    size_t at = joining->pins.count;
    while (at > 0 && pins[at - 1].vertex > pin.vertex)
        at--;
    if (at > 0 && pins[at - 1].vertex == pin.vertex)
        return;
    memmove(pins + at + 1, pins + at, (joining->pins.count++ - at) * sizeof pin);
    pins[at] = pin;
}

/* Pins the contacts that `frame` brings close enough to shut. Returns their length. */
static float pin_contacts(struct joining *joining, const struct frame *frame)
{
    const struct surface *surface = &joining->mesh->surface;
    float length = 0;
    joining->pins.count = 0;
    ARRAY_RESERVE(joining->pins, 1);
    for (size_t c = 0; c < joining->contacts.count; c++) {
        const struct contact *contact = &joining->contacts.items[c];
        float reach = contact->whole ? 0.3f * contact->length : 6 * surface->tolerance;
        if (!(distance(frame_project(frame, contact->points[0]), contact->uvs[0]) <= reach &&
              distance(frame_project(frame, contact->points[1]), contact->uvs[1]) <= reach))
            continue;
        length += contact->length;
        uint32_t corners[2] = {contact->edge, next_corner(contact->edge)};
        for (int end = 0; end < 2 && contact->whole; end++)
            add_pin(joining, (struct pin){surface->vertices[corners[end]], contact->uvs[end]});
    }
    return length;
}

/* Whether a triangle's area and edges in the plane are within `least` and its inverse of the real
 * ones. */
static bool keeps_shape(const struct unwrapping *mesh, uint32_t triangle, float least)
{
    float ratio = unwrapping_area(mesh, triangle) / mesh->surface.areas[triangle];
    if (!(ratio >= least && ratio * least <= 1))
        return false;
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        vec3 real = surface_edge(&mesh->surface, edge);
        vec2 flat = v2_sub(mesh->uvs[next_corner(edge)], mesh->uvs[edge]);
        if (v2_dot(flat, flat) * least > v3_dot(real, real))
            return false;
    }
    return true;
}

static bool lay_out(struct joining *joining, const struct patch *patch, const struct frame *frame)
{
    struct unwrapping *mesh = joining->mesh;
    /* Distortion hardly shows in a patch of a few texels. */
    float texel = joining->gauge.texel;
    float least = patch->area < 4 * texel * texel ? 0.25f : LEAST_PROJECTED;
    for (uint32_t i = patch->first; i < patch->first + patch->count; i++) {
        uint32_t t = joining->triangles[i];
        unwrapping_project(mesh, frame, t);
        for (uint32_t corner = 3 * t; corner < 3 * t + 3; corner++) {
            struct pin key = {.vertex = mesh->surface.vertices[corner]};
            const struct pin *pin =
                bsearch(&key, joining->pins.items, joining->pins.count, sizeof key, compare_pins);
            if (pin)
                mesh->uvs[corner] = pin->uv;
        }
        if (!keeps_shape(mesh, t, least))
            return false;
    }
    return true;
}

/* Whether the patch, as laid out, is clear both of the chart and of itself. */
static bool is_clear(struct joining *joining, const struct patch *patch)
{
    struct unwrapping *mesh = joining->mesh;
    border_start(joining->spare, &mesh->surface, mesh->uvs, mesh->slots, joining->gauge.texel);
    for (uint32_t i = patch->first; i < patch->first + patch->count; i++) {
        uint32_t t = joining->triangles[i];
        if (!border_admits(joining->border, t) ||
            (i > patch->first && !border_admits(joining->spare, t)))
            return false;
        border_add(joining->spare, t);
    }
    return true;
}

static bool try_frame(struct joining *joining, struct patch *patch, struct frame frame,
                      float least_contact)
{
    if (pin_contacts(joining, &frame) < least_contact || !lay_out(joining, patch, &frame) ||
        !is_clear(joining, patch))
        return false;
    patch->frame = frame;
    return true;
}

static void add_member(struct joining *joining, uint32_t number)
{
    const struct patch *patch = &joining->batch->patches.items[number];
    joining->states[number].chart = joining->chart;
    ARRAY_PUSH(joining->members, number);
    for (uint32_t i = patch->first; i < patch->first + patch->count; i++) {
        border_add(joining->border, joining->triangles[i]);
        ARRAY_PUSH(joining->batch->triangles, joining->triangles[i]);
    }
}

/* A join must not smear light from a face onto another that is lit differently, unless both are
 * so narrow that their gutters would cost far more than their texels. */
static bool may_join(const struct joining *joining, const struct patch *host,
                     const struct patch *patch, bool hard)
{
    float cosine = v3_dot(host->normal, patch->normal);
    float wider = maxf(patch_width(host), patch_width(patch));

    if (wider < joining->gauge.narrow)
        return cosine > FOLD_COSINE;
    if (hard)
        return false;
    /* A smooth but thin rim, as of a door, would bring front and back within a texel. So a chart
     * may end in a thin patch that turns sharply, but does not go on from one. */
    float thin = 1.5f * joining->gauge.texel;
    return cosine > GENTLE_COSINE ||
           (patch_width(host) > thin && (patch_width(patch) > thin || cosine > 0.1f));
}

static void try_patch(struct joining *joining, uint32_t host_number, uint32_t number)
{
    struct patch *patch = &joining->batch->patches.items[number];
    const struct patch *host = &joining->batch->patches.items[host_number];
    struct state *state = &joining->states[number];
    if (!(patch->area > 0 && host->area > 0) || !may_join(joining, host, patch, state->hard) ||
        state->attempts++ >= MOST_ATTEMPTS ||
        joining->border->count + patch->rim_edges + 3 > BORDER_MOST_EDGES)
        return;
    float length = find_contacts(joining, patch);
    float least = patch->perimeter * (state->hard ? LEAST_HARD_CONTACT : LEAST_SMOOTH_CONTACT);
    if (length < least)
        return;
    float with_host = 0;
    for (size_t c = 0; c < joining->contacts.count; c++)
        if (joining->contacts.items[c].patch == host_number)
            with_host += joining->contacts.items[c].length;
    least = maxf(least, 0.9f * with_host);
    vec3 host_axis = v3_cross(host->frame.u, host->frame.v);
    if (try_frame(joining, patch, fit_frame(joining, patch->frame, host_number), least) ||
        (v3_dot(host_axis, patch->normal) > LEAST_PROJECTED &&
         try_frame(joining, patch, host->frame, least))) {
        add_member(joining, number);
        return;
    }
    for (uint32_t i = patch->first; i < patch->first + patch->count; i++)
        unwrapping_project(joining->mesh, &patch->frame, joining->triangles[i]);
}

static void find_neighbours(struct joining *joining, uint32_t number)
{
    const struct surface *surface = &joining->mesh->surface;
    const struct patch *patch = &joining->batch->patches.items[number];
    joining->neighbours.count = 0;
    for (uint32_t i = patch->first; i < patch->first + patch->count; i++) {
        uint32_t t = joining->triangles[i];
        for (uint32_t l = surface->first_link[3 * t]; l < surface->first_link[3 * t + 3]; l++) {
            uint32_t other = joining->mesh->group[surface->links[l].edge / 3];
            struct state *state = &joining->states[other];
            if (state->chart != NONE)
                continue;
            if (state->visitor != number) {
                state->visitor = number;
                state->hard = false;
                ARRAY_PUSH(joining->neighbours, other);
            }
            state->hard |= surface->links[l].hard;
        }
    }
}

static void grow_chart(struct joining *joining, uint32_t seed, struct gauge gauge)
{
    struct unwrapping *mesh = joining->mesh;
    float weight = joining->batch->patches.items[seed].weight;
    joining->gauge =
        (struct gauge){gauge.texel / weight, gauge.page / weight, gauge.narrow / weight};
    joining->chart = seed;
    joining->members.count = 0;
    border_start(joining->border, &mesh->surface, mesh->uvs, mesh->slots, joining->gauge.texel);
    add_member(joining, seed);
    for (size_t m = 0; m < joining->members.count; m++) {
        find_neighbours(joining, joining->members.items[m]);
        for (size_t n = 0; n < joining->neighbours.count; n++)
            try_patch(joining, joining->members.items[m], joining->neighbours.items[n]);
    }
}

void patches_join(struct batch *batch, struct gauge gauge, struct border *borders)
{
    size_t count = batch->patches.count;
    uint32_t *by_patch = mem_copy(batch->triangles.items, batch->triangles.count, sizeof *by_patch);
    struct joining joining = {.batch = batch,
                              .mesh = batch->mesh,
                              .triangles = by_patch,
                              .states = mem_alloc(count, sizeof *joining.states),
                              .border = &borders[0],
                              .spare = &borders[1]};
    uint32_t *keys = mem_alloc(count, sizeof *keys);
    for (size_t p = 0; p < count; p++) {
        keys[p] = sets_key_falling(batch->patches.items[p].area);
        joining.states[p] = (struct state){.chart = NONE, .visitor = NONE};
    }
    uint32_t *by_area = sets_order(keys, count);
    batch->triangles.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (joining.states[by_area[i]].chart != NONE)
            continue;
        struct chart_run chart = {.first = batch->triangles.count,
                                  .weight = batch->patches.items[by_area[i]].weight};
        grow_chart(&joining, by_area[i], gauge);
        chart.count = batch->triangles.count - chart.first;
        ARRAY_PUSH(batch->charts, chart);
    }
    free(by_area);
    free(keys);
    free(by_patch);
    free(joining.states);
    free(joining.members.items);
    free(joining.neighbours.items);
    free(joining.pins.items);
    free(joining.contacts.items);
}
