#include "worker/gi2d/light/exchange.h"

#include "worker/base/random.h"
#include "worker/gi2d/rays.h"

enum {
    BATCH_ELEMENTS = 512,
    TINT_BITS = 10,
    TINT_MOST = (1 << TINT_BITS) - 1
};

/* Steps of 2^32 / the golden ratio keep any run of neighbours' offsets evenly spread. */
#define GOLDEN_STEP 0x9e3779b9U

struct sightline {
    uint32_t element, tint;
};

struct batch {
    ARRAY(struct sightline) lines;
    uint32_t ends[BATCH_ELEMENTS]; /* of each element's lines */
};

struct exchange {
    const struct plane *plane;
    const struct element *elements;
    size_t count, batch_count;
    uint32_t rays, seed;
    struct pool *pool;
    struct batch *batches;
    const vec3 *sent;
    vec3 *sums;
};

static uint32_t pack(vec3 tint)
{
    vec3 codes = v3_madd(v3_splat(0.5f), tint, TINT_MOST);
    return (uint32_t)codes.x | (uint32_t)codes.y << TINT_BITS | (uint32_t)codes.z << 2 * TINT_BITS;
}

/* Times TINT_MOST. */
static vec3 unpack(uint32_t tint)
{
    return (vec3){(float)(tint & TINT_MOST), (float)(tint >> TINT_BITS & TINT_MOST),
                  (float)(tint >> 2 * TINT_BITS)};
}

static void look_around(const struct exchange *exchange, size_t index, struct batch *batch)
{
    const struct element *element = &exchange->elements[index];
    vec2 normal = element->normal;
    float offset = random_unit((uint32_t)index * GOLDEN_STEP + random_hash(exchange->seed));
    struct sheaf sheaf = {.origin = element->point, .reach = SHEAF_ENDLESS};
    for (uint32_t first = 0; first < exchange->rays; first += SHEAF_RAYS) {
        for (int ray = 0; ray < SHEAF_RAYS; ray++) {
            /* Even steps of the sine weigh the directions by the cosine. */
            float sine = ((float)((int)first + ray) + offset) * 2 / (float)exchange->rays - 1;
            float cosine = sqrtf(maxf(1 - sine * sine, 1e-6f));
            sheaf.x[ray] = normal.x * cosine - normal.y * sine;
            sheaf.y[ray] = normal.y * cosine + normal.x * sine;
        }
        struct sight sight;
        rays_trace(exchange->plane, &sheaf, &sight);
        for (const struct sighting *seen = sight.sightings; seen < sight.sightings + sight.count;
             seen++)
            ARRAY_PUSH(batch->lines, (struct sightline){seen->element, pack(seen->tint)});
    }
}

static void trace_batch(void *context, size_t index, int thread)
{
    (void)thread;
    const struct exchange *exchange = context;
    struct batch *batch = &exchange->batches[index];
    ARRAY_RESERVE(batch->lines, (size_t)BATCH_ELEMENTS * exchange->rays);
    for (size_t i = 0; i < BATCH_ELEMENTS && index * BATCH_ELEMENTS + i < exchange->count; i++) {
        look_around(exchange, index * BATCH_ELEMENTS + i, batch);
        batch->ends[i] = (uint32_t)batch->lines.count;
    }
}

struct exchange *exchange_new(const struct plane *plane, const struct element *elements,
                              uint32_t rays, uint32_t seed, struct pool *pool)
{
    size_t count = plane->heading->element_count;
    struct exchange *exchange = mem_alloc(1, sizeof *exchange);
    *exchange = (struct exchange){.plane = plane,
                                  .elements = elements,
                                  .count = count,
                                  .batch_count = (count + BATCH_ELEMENTS - 1) / BATCH_ELEMENTS,
                                  .rays = rays,
                                  .seed = seed,
                                  .pool = pool,
                                  .sums = mem_alloc(count, sizeof *exchange->sums)};
    exchange->batches = mem_alloc(exchange->batch_count, sizeof *exchange->batches);
    pool_for(pool, exchange->batch_count, trace_batch, exchange);
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    for (size_t i = 0; i < exchange->batch_count; i++)
        free(exchange->batches[i].lines.items);
    free(exchange->batches);
    free(exchange->sums);
    free(exchange);
}

static void sum_batch(void *context, size_t index, int thread)
{
    (void)thread;
    const struct exchange *exchange = context;
    const struct batch *batch = &exchange->batches[index];
    const struct sightline *line = batch->lines.items;
    for (size_t i = 0; i < BATCH_ELEMENTS && index * BATCH_ELEMENTS + i < exchange->count; i++) {
        vec3 sum = v3_splat(0);
        for (; line < batch->lines.items + batch->ends[i]; line++)
            sum = v3_add(sum, v3_mul(exchange->sent[line->element], unpack(line->tint)));
        exchange->sums[index * BATCH_ELEMENTS + i] = sum;
    }
}

void exchange_pass(struct exchange *exchange, const vec3 *sent, vec3 *received)
{
    exchange->sent = sent;
    pool_for(exchange->pool, exchange->batch_count, sum_batch, exchange);
    const vec3 *sums = exchange->sums;
    /* Neighbours on one edge have other offsets, so blending them takes out most of the noise. */
    for (size_t i = 0; i < exchange->count; i++) {
        const struct edge *edge = exchange->elements[i].edge;
        size_t before = i - (i > edge->first_element);
        size_t after = i + (i + 1 < edge->first_element + edge->element_count);
        received[i] = v3_scale(v3_madd(v3_add(sums[before], sums[after]), sums[i], 2),
                               0.25f / TINT_MOST / (float)exchange->rays);
    }
}
