#include "worker/bakes/preview/thumbnail.h"

#include "worker/bakes/survey.h"
#include "worker/formats/image_write.h"

/* Soft light is sampled at one pixel of each block. */
enum {
    WIDTH = 192,
    HEIGHT = 120,
    PIXELS = WIDTH * HEIGHT,
    BLOCK = 4,
    BLOCK_COLUMNS = WIDTH / BLOCK,
    BLOCK_ROWS = HEIGHT / BLOCK,
    BLOCKS = BLOCK_COLUMNS * BLOCK_ROWS,
    BLUR_BLOCKS = 3
};
_Static_assert((int)WIDTH <= (int)RAY_BATCH, "a row is one batch");

/* What the exposure takes the view's typical brightness to. */
#define INDOOR_GREY 0.17f
#define OUTDOOR_GREY 0.3f
/* Exposed. Seen from outside, a scene would vanish against the sky that lights it. */
#define BACKDROP 0.006f

struct pixel {
    int site; /* or -1 for the sky and for back faces */
    float distance;
    vec3 albedo, color;
};

struct picture {
    const struct world *world;
    const struct camera *camera;
    struct pixel pixels[PIXELS];
    struct site sites[PIXELS], soft_sites[BLOCKS];
    vec3 sharp[PIXELS], soft[BLOCKS], blurred[BLOCKS];
    int soft_pixels[BLOCKS];
    int blocks[BLOCK_ROWS][BLOCK_COLUMNS]; /* the soft site, or -1 */
    size_t site_count, soft_count;
};

static void trace_row(void *context, size_t row, int thread)
{
    (void)thread;
    struct picture *picture = context;
    const struct world *world = picture->world;
    struct rays rays = {0};
    for (uint32_t x = 0; x < WIDTH; x++) {
        vec2 at = {((float)x + 0.5f) / WIDTH, ((float)row + 0.5f) / HEIGHT};
        rays_push(&rays, picture->camera->eye, camera_ray(picture->camera, at), INFINITY,
                  v3_splat(1), x);
    }
    trace_nearest(world->tracer, &rays);
    for (size_t x = 0; x < WIDTH; x++) {
        struct hit hit = rays_hit(&rays, x);
        vec3 ray = rays_direction(&rays, x);
        struct pixel *pixel = &picture->pixels[row * WIDTH + x];
        *pixel = (struct pixel){.site = -1};
        if (picture->camera->inside)
            pixel->color = sky_gathered(&world->sky, ray, ray);
        if (hit.triangle == NO_TRIANGLE)
            continue;
        pixel->color =
            v3_mul(pixel->color, surface_passing(&world->surfaces, hit.triangle, hit.at));
        if (v3_dot(hit.face, ray) > 0)
            continue;
        struct facet facet = facet_load(world->geometry, hit.triangle);
        pixel->site = (int)(row * WIDTH + x);
        pixel->distance = hit.distance;
        pixel->albedo = surface_albedo(&world->surfaces, hit.triangle, hit.at);
        pixel->color =
            v3_add(pixel->color, surface_emission(&world->surfaces, hit.triangle, hit.at));
        picture->sites[pixel->site] = facet_site(&facet, hit.at);
    }
}

/* Closes the gaps among the sites, and picks those that get soft light. */
static void list_sites(struct picture *picture)
{
    memset(picture->blocks, -1, sizeof picture->blocks);
    for (size_t i = 0; i < PIXELS; i++) {
        struct pixel *pixel = &picture->pixels[i];
        if (pixel->site < 0)
            continue;
        struct site site = picture->sites[pixel->site];
        pixel->site = (int)picture->site_count++;
        int *block = &picture->blocks[i / WIDTH / BLOCK][i % WIDTH / BLOCK];
        if (*block < 0) {
            site.pattern = pattern_place(i % WIDTH / BLOCK, (uint32_t)(i / WIDTH / BLOCK));
            *block = (int)picture->soft_count++;
            picture->soft_pixels[*block] = (int)i;
            picture->soft_sites[*block] = site;
        }
        picture->sites[pixel->site] = site;
    }
}

/* The mean of `light` over the blocks around a pixel, favouring those that lie in its plane. */
static vec3 blend(const struct picture *picture, const vec3 *light, int at, int reach)
{
    const struct pixel *pixel = &picture->pixels[at];
    const struct site *site = &picture->sites[pixel->site];
    int x = at % WIDTH, y = at / WIDTH, span = reach * BLOCK + 1;
    int last_row = mini(y / BLOCK + reach, BLOCK_ROWS - 1),
        last_column = mini(x / BLOCK + reach, BLOCK_COLUMNS - 1);
    vec3 sum = {0};
    float total = 0;
    for (int row = maxi((y - span + BLOCK) / BLOCK, 0); row <= last_row; row++)
        for (int column = maxi((x - span + BLOCK) / BLOCK, 0); column <= last_column; column++) {
            int block = picture->blocks[row][column];
            if (block < 0)
                continue;
            const struct site *other = &picture->soft_sites[block];
            float apart = fabsf(v3_dot(v3_sub(other->position, site->position), site->face));
            float alike = maxf(v3_dot(other->normal, site->normal), 0);
            float near = (float)((span - abs(row * BLOCK - y)) * (span - abs(column * BLOCK - x)));
            float weight = near * (1e-3f + (apart < 0.04f * pixel->distance ? alike * alike : 0));
            sum = v3_madd(sum, light[block], weight);
            total += weight;
        }
    return v3_scale(sum, 1 / total);
}

static void blur_soft_light(struct picture *picture)
{
    for (size_t i = 0; i < picture->soft_count; i++)
        picture->blurred[i] = blend(picture, picture->soft, picture->soft_pixels[i], BLUR_BLOCKS);
    for (size_t i = 0; i < picture->soft_count; i++)
        picture->soft[i] = blend(picture, picture->blurred, picture->soft_pixels[i], BLUR_BLOCKS);
}

static void shade_row(void *context, size_t row, int thread)
{
    (void)thread;
    struct picture *picture = context;
    for (int at = (int)row * WIDTH; at < ((int)row + 1) * WIDTH; at++) {
        struct pixel *pixel = &picture->pixels[at];
        if (pixel->site < 0)
            continue;
        vec3 light = v3_add(picture->sharp[pixel->site], blend(picture, picture->soft, at, 1));
        pixel->color = v3_add(pixel->color, v3_mul(pixel->albedo, light));
    }
}

/* From the mean of square roots, which neither a lamp nor a black corner sways much. */
static float choose_exposure(const struct picture *picture)
{
    double sum = 0;
    for (size_t i = 0; i < PIXELS; i++)
        if (picture->pixels[i].site >= 0)
            sum += sqrtf(v3_mean(picture->pixels[i].color));
    double root = sum / (double)(picture->site_count + 1);
    float grey = picture->camera->inside ? INDOOR_GREY : OUTDOOR_GREY;
    return root > 0 && root < INFINITY ? (float)fmin(grey / (root * root), 1e12) : 1;
}

static void emit_png(struct task *task, const uint8_t *pixels, size_t width, size_t height)
{
    task_emit(task, "preview/thumbnail.png", image_write_png(pixels, 3, width, height));
}

static void emit_exposed(struct task *task, const struct picture *picture, float exposure)
{
    enum {
        LEVELS = 1024,
        PER_WHITE = 256
    };
    /* The dashboard's viewer has the same curve. */
    uint8_t curve[LEVELS], *bytes = mem_alloc(PIXELS, 3);
    for (int i = 0; i < LEVELS; i++)
        curve[i] =
            (uint8_t)(255.5f * powf(1 - expf(-1.5f * (float)i / PER_WHITE), 1 / DISPLAY_GAMMA));
    for (size_t i = 0; i < (size_t)3 * PIXELS; i++) {
        const struct pixel *pixel = &picture->pixels[i / 3];
        float level = PER_WHITE * (v3_axis(pixel->color, (int)(i % 3)) * exposure +
                                   (pixel->site < 0 ? BACKDROP : 0));
        bytes[i] = curve[level > 0 ? (int)minf(level + 0.5f, LEVELS - 1) : 0];
    }
    emit_png(task, bytes, WIDTH, HEIGHT);
    free(bytes);
}

float thumbnail_render(struct task *task, const struct glance *glance, const struct camera *camera)
{
    struct picture *picture = mem_alloc(1, sizeof *picture);
    picture->world = glance->plan.world;
    picture->camera = camera;
    pool_for(task->pool, HEIGHT, trace_row, picture);
    list_sites(picture);
    glance_sharp(glance, picture->sites, picture->site_count, picture->sharp);
    glance_soft(glance, picture->soft_sites, picture->soft_count, picture->soft);
    blur_soft_light(picture);
    pool_for(task->pool, HEIGHT, shade_row, picture);
    float exposure = choose_exposure(picture);
    emit_exposed(task, picture, exposure);
    free(picture);
    return exposure;
}

void thumbnail_emit(struct task *task, const uint8_t *pixels, size_t width, size_t height)
{
    size_t step = 1 + ((width > height ? width : height) - 1) / WIDTH;
    size_t columns = (width + step - 1) / step, rows = (height + step - 1) / step;
    uint8_t *shrunk = mem_alloc(columns * rows, 3);
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < columns; x++)
            memcpy(shrunk + 3 * (y * columns + x), pixels + 3 * step * (y * width + x), 3);
    emit_png(task, shrunk, columns, rows);
    free(shrunk);
}
