#include "tests/scene/validator.h"

#include "common/memory.h"

#include <check.h>
#include <ftw.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    AUTOMAKE_SKIP = 77
};

void validator_require(void)
{
    char *path = mem_format("%s/web/node_modules/gltf-validator", getenv("BAKEFARM_SOURCE"));
    bool is_there = access(path, F_OK) == 0;
    free(path);
    if (!is_there) {
        puts("skipped: gltf-validator is not installed; web/bundle installs it");
        exit(AUTOMAKE_SKIP);
    }
}

struct batch batch_start(void)
{
    struct batch batch = {mem_format("%s/tests/scene/batch-XXXXXX", getenv("BAKEFARM_BUILD")), 0};
    ck_assert_ptr_nonnull(mkdtemp(batch.folder));
    return batch;
}

void batch_add(struct batch *batch, struct buffer glb, const char *input)
{
    char *path = mem_format("%s/%d.glb", batch->folder, batch->count);
    char *link = mem_format("%s/%d.input", batch->folder, batch->count++);
    FILE *stream = fopen(path, "wb");
    ck_assert(stream && fwrite(glb.data, 1, glb.size, stream) == glb.size && fclose(stream) == 0);
    ck_assert(!input || symlink(input, link) == 0);
    free(link);
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void batch_finish(struct batch *batch)
{
    char *script = mem_format("%s/tests/scene/validate.mjs", getenv("BAKEFARM_SOURCE"));
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, "node", NULL, NULL, (char *[]){"node", script, batch->folder, NULL},
                     environ) == 0)
        waitpid(child, &status, 0);
    nftw(batch->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    free(batch->folder);
    free(script);
    ck_assert_msg(status == 0, "the validator found errors, or did not run");
}
