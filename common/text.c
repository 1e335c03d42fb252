#include "common/text.h"

#include "common/memory.h"

#include <string.h>
#include <unistr.h>

void text_repair(char *text)
{
    uint8_t *at = (uint8_t *)text, *end = at + strlen(text);
    for (uint8_t *byte = at; byte < end; byte++)
        if (*byte < ' ' || *byte == 0x7f)
            *byte = '?';
    while ((at = (uint8_t *)u8_check(at, (size_t)(end - at))))
        *at = '?';
}

bool text_is_clean(const char *text)
{
    char *repaired = mem_format("%s", text);
    text_repair(repaired);
    bool clean = strcmp(repaired, text) == 0;
    free(repaired);
    return clean;
}

json_t *text_to_json(const char *text)
{
    char *repaired = mem_format("%s", text);
    text_repair(repaired);
    json_t *string = json_string(repaired);
    free(repaired);
    return string;
}

json_t *error_to_json(const struct error *error)
{
    return json_pack("{ss ss}", "code", error_name(error->code), "message", error->message);
}

json_t *text_parse_json(const void *data, size_t size, const char *name, enum error_code code,
                        struct error *error)
{
    size_t mark = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t fault;
    json_t *root = json_loadb(size ? (const char *)data + mark : "", size - mark, 0, &fault);
    if (!root)
        error_format(error, code, "%s is not valid UTF-8 JSON: line %d, column %d: %s", name,
                     fault.line, fault.column, fault.text);
    return root;
}
