/* The dashboard's files. They hold no data, so they need no token. */
#include "server/http/routes.h"
#include "web/assets.h"

static bool answer(struct request *request)
{
    const struct web_asset *asset = web_asset_find(request->path);
    if (!asset)
        return error_set(&request->error, ERROR_NOT_FOUND, "there is no page %s", request->path);
    return request_respond(
        request, MHD_HTTP_OK, asset->content_type,
        MHD_create_response_from_buffer(asset->size, (void *)asset->data, MHD_RESPMEM_PERSISTENT));
}

const struct handler dashboard_handler = {.answer = answer};
