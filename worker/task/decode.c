#include "worker/task/decode.h"

#include "common/file.h"
#include "worker/formats/image_read.h"

#include <stdlib.h>

#define MAX_FILE_BYTES ((size_t)2 << 30)

bool decode_image(const char *path)
{
    struct error error;
    struct buffer file;
    int width = 0, height = 0;
    file.data = file_read(path, MAX_FILE_BYTES, &file.size, &error);
    float *pixels =
        file.data ? image_read_linear(buffer_bytes(file), path, &width, &height, &error) : NULL;
    free(file.data);
    json_t *line = pixels ? json_pack("{si si}", "width", width, "height", height)
                          : json_pack("{ss}", "error", error.message);
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(line);
    size_t count = (size_t)width * (size_t)height * 3;
    bool printed = pixels && fwrite(pixels, sizeof *pixels, count, stdout) == count;
    free(pixels);
    return printed;
}
