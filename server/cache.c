#include "server/cache.h"

#include "common/digest.h"
#include "server/store/reuse.h"
#include "server/store/steering.h"

#include <stdio.h>
#include <sys/statvfs.h>

/* Intermediate blobs are not synced, so they are trusted only until the machine restarts. */
static struct digest name_boot(void)
{
    struct digest boot = digest_random(DIGEST_LENGTH);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        (void)!fgets(boot.hex, sizeof boot.hex, file);
        fclose(file);
    }
    return boot;
}

bool cache_start(struct farm *farm, int64_t max_bytes, struct error *error)
{
    struct statvfs disk;
    if (max_bytes < 0 && statvfs(farm->data->blobs, &disk) == 0)
        max_bytes = (int64_t)(disk.f_blocks * disk.f_frsize / 10);
    struct db *db = farm_begin(farm, false);
    bool foreign = reuse_has_other_baker(db);
    reuse_start(db, max_bytes, name_boot().hex);
    if (foreign)
        store_restart_running_jobs(db);
    return farm_end(farm, true, error);
}
