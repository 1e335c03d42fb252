#include "web/assets.h"

#include <string.h>

static const struct web_asset assets[] = {
#include "web/dist/site.inc"
};

const struct web_asset *web_asset_find(const char *path)
{
    const char *wanted = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (size_t i = 0; i < sizeof assets / sizeof *assets; i++) {
        if (strcmp(assets[i].path, wanted) == 0)
            return &assets[i];
    }
    return NULL;
}
