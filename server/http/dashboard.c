/* The dashboard's files. They hold no data, so they need no token. */
#include "server/http/routes.h"
#include "web/assets.h"

#include <string.h>

/* Blobs are thumbnails, a scene's textures, and the Draco decoder's worker. That decoder and
 * meshopt's are WebAssembly. */
static const char policy[] =
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; font-src 'self'; "
    "img-src 'self' blob:; connect-src 'self' blob:; worker-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'";

static bool header_has(const struct request *request, const char *name, const char *text)
{
    const char *header = request_header(request, name);
    return header && strstr(header, text);
}

static bool answer(struct request *request)
{
    const struct web_asset *asset = web_asset_find(request->path);
    if (!asset)
        return error_set(&request->error, ERROR_NOT_FOUND, "there is no page %s", request->path);
    bool unchanged = header_has(request, MHD_HTTP_HEADER_IF_NONE_MATCH, asset->etag);
    bool gzipped =
        asset->gzipped.size && header_has(request, MHD_HTTP_HEADER_ACCEPT_ENCODING, "gzip");
    struct web_content content = gzipped ? asset->gzipped : asset->plain;
    /* libmicrohttpd leaves out a 304's body. */
    struct MHD_Response *response =
        MHD_create_response_from_buffer(content.size, (void *)content.data, MHD_RESPMEM_PERSISTENT);
    if (gzipped)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ETAG, asset->etag);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL,
                            asset->immutable ? "max-age=31536000, immutable" : "no-cache");
    MHD_add_response_header(response, "Content-Security-Policy", policy);
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    return request_respond(request, unchanged ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK,
                           asset->content_type, response);
}

const struct handler dashboard_handler = {.answer = answer};
