/* What League of Legends adds to a job:
 *
 *   import: the map's daylight -> lights: the game's sun, the exposure, the grid's extent
 *   atlas -> map-files (scene.mapgeo, materials.bin) -+
 *   pages (the game's encoding), grid-file -----------+-> mod (mod.zip)
 *
 * Under other targets only a .mapgeo's daylight applies. */
#pragma once

#include "worker/bakes/lightmap/images.h"
#include "worker/bakes/lightmap/page.h"
#include "worker/input/files.h"
#include "worker/task/task.h"

/* lighting.c: for the import. */
bool league_import(struct task *task, const struct files *files, struct error *error);

/* For the stage "lights", after load_geometry: lamps_read with the map's daylight, if there is one.
 * It settles the task's settings that the map decides. */
bool league_read_lamps(struct task *task, const struct files *files, struct buffer *blob,
                       json_t *nodes, struct error *error);

/* Before any task runs, and after it: takes those settings from its params, and hands them on to
 * the stages that it has planned. */
void league_adopt(struct task *task);
void league_hand_on(const struct task *task);

/* pages.c: whether the image's files are league_write_page's to write. */
static inline bool league_encodes(enum image image, const struct settings *settings)
{
    return settings->sun_visibility && (image == IMAGE_LIGHT || image == IMAGE_SUN);
}

/* For the stage "pages", with the light and then the sun. `*held` starts as NULL, and is the
 * caller's to free. `listed` is the page's entry in the manifest. */
bool league_write_page(struct task *task, enum image image, const struct page *page, uint8_t **held,
                       json_t *listed, struct error *error);

/* mod.c: adds the last stages, once any pages and grid are planned. */
void league_plan(json_t *plan, size_t pages, const struct settings *settings);
bool league_run_map_files(struct task *task, struct error *error);
bool league_run_mod(struct task *task, struct error *error);
