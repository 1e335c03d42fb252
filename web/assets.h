/* The dashboard's files, built into the program. They are constant, so any thread may use them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct web_content {
    const char *data;
    size_t size;
};

struct web_asset {
    const char *path, *content_type, *etag;
    bool immutable; /* its name changes when it does */
    struct web_content plain;
    struct web_content gzipped; /* empty if that would save little */
};

/* The file at a URL path such as "/icon.svg", or NULL. "/" gives the page. */
const struct web_asset *web_asset_find(const char *path);
