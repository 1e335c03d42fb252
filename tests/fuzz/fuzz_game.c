/* The same bytes as a .probe file, as a light grid, and as the JSON of either. What can be read
 * must come back from its JSON unchanged. */
#include "client/inspect/kind.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static struct buffer convert(const struct kind *kind, struct bytes text)
{
    struct error error;
    struct buffer bytes = {0};
    json_t *json = json_loadb((const char *)text.data, text.size, 0, NULL);
    if (json)
        kind->from_json(json, &bytes, &error);
    json_decref(json);
    return bytes;
}

static void read_as(const struct kind *kind, struct bytes input)
{
    struct error error;
    struct buffer text;
    FILE *out = open_memstream((char **)&text.data, &text.size);
    if (kind->print_json(input, out, &error)) {
        fflush(out);
        struct buffer again = convert(kind, buffer_bytes(text));
        fuzz_expect(again.size == input.size && memcmp(again.data, input.data, input.size) == 0);
        free(again.data);
        struct picture picture;
        fuzz_expect(kind->summarize(input, out, &error) && kind->draw(input, &picture, &error));
        free(picture.pixels);
        json_decref(kind->sample(input, (vec3){0.5f, -1, 3}, &error));
    }
    fclose(out);
    free(text.data);
    free(convert(kind, input).data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as(&probe_kind, (struct bytes){data, size});
    read_as(&grid_kind, (struct bytes){data, size});
    return 0;
}
