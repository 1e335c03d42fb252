#include "server/cache.h"

#include "common/digest.h"
#include "common/version.h"
#include "server/store/reuse.h"

#include <stdio.h>
#include <sys/statvfs.h>

/* Intermediate blobs are not synced, so they are trusted only until the machine restarts. */
static char *name_epoch(void)
{
    struct digest boot = digest_random(DIGEST_LENGTH);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        (void)!fgets(boot.hex, sizeof boot.hex, file);
        fclose(file);
    }
    return mem_format("%s %s", baker_version, boot.hex);
}

bool cache_start(struct farm *farm, int64_t max_bytes, struct error *error)
{
    struct statvfs disk;
    if (max_bytes < 0 && statvfs(farm->data->blobs, &disk) == 0)
        max_bytes = (int64_t)(disk.f_blocks * disk.f_frsize / 10);
    char *epoch = name_epoch();
    reuse_start(farm_begin(farm, false), max_bytes, epoch);
    free(epoch);
    return farm_end(farm, true, error);
}
