/* Materials that are named like glass, and block light. */
#include "worker/bakes/checks/parts.h"

#include <ctype.h>
#include <strings.h>

static const char *const glass_words[] = {"glass", "glazing", "pane",   "windowpane", "glas",
                                          "verre", "vetro",   "vidrio", "vidro"};
/* As in "glass_door_frame". */
static const char *const opaque_words[] = {"frame", "handle", "mirror", "opaque",
                                           "fibre", "fiber",  "wool"};

/* A word ends at anything but a letter, and before the capital in "windowGlass". */
static size_t word_length(const unsigned char *text)
{
    size_t length = 0;
    while (isalpha(text[length]) && !(length && islower(text[length - 1]) && isupper(text[length])))
        length++;
    return length;
}

static bool has_word(const char *name, const char *const *words, size_t count)
{
    while (*name) {
        size_t length = word_length((const unsigned char *)name);
        for (size_t i = 0; i < count; i++)
            if (strlen(words[i]) == length && strncasecmp(name, words[i], length) == 0)
                return true;
        name += length ? length : 1;
    }
    return false;
}

/* By material: whether a node that casts shadows has it. For the caller to free. */
static bool *find_casters(const struct loaded *loaded)
{
    bool *casts = mem_alloc(loaded->materials.count, sizeof *casts);
    for (size_t i = 0; i < loaded->geometry.instance_count; i++) {
        const struct instance *instance = &loaded->geometry.instances[i];
        if (instance->flags & INSTANCE_CASTS_SHADOWS)
            for (uint32_t k = 0; k < instance->triangle_count; k++)
                casts[loaded->materials.of_triangle[instance->first_triangle + k]] = true;
    }
    return casts;
}

void check_glass(struct task *task)
{
    const struct materials *materials = &task->loaded->materials;
    bool *casts = find_casters(task->loaded);
    struct names names = {0};
    for (size_t i = 0; i < materials->count; i++) {
        const struct material *material = &materials->items[i];
        const char *name = materials->names + material->name;
        if (casts[i] && material->casts_shadows && !material_is_sheer(material) &&
            !material_emits(material) && has_word(name, glass_words, COUNT_OF(glass_words)) &&
            !has_word(name, opaque_words, COUNT_OF(opaque_words)) &&
            !material->transmission_is_chosen)
            names_add(&names, name, NULL);
    }
    free(casts);
    if (names.count)
        report_warn(&task->report,
                    "Some materials are named like glass but let no light through: %s. Give them a "
                    "transmission in rules.materials, such as 0.9, or 0 if they are meant to be "
                    "opaque.",
                    names.text);
}
