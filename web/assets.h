/* The dashboard's files, built into the program. They are constant, so any thread may use them. */
#pragma once

#include <stddef.h>

struct web_asset {
    const char *path, *content_type;
    const unsigned char *data;
    size_t size;
};

/* The file at a URL path such as "/main.js", or NULL. "/" gives the page. */
const struct web_asset *web_asset_find(const char *path);
