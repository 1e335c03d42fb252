#include "worker/input/claims.h"

#include "common/field.h"
#include "worker/input/path.h"

#include <string.h>

/* A new claim. Its ending is the reference from a slash on, less any steps up. */
static json_t *claim_of(struct match match, const char *from, const char *reference)
{
    char *path = path_beside(from, reference), *clean = path_clean(reference);
    char *folded = path_fold(path), *ending = path_fold(clean);
    const char *tail = ending + (*ending == '/');
    while (strncmp(tail, "../", 3) == 0)
        tail += 3;
    json_t *claim = json_pack("{so so so sb sb}", "path", json_string_nocheck(path), "folded",
                              json_string_nocheck(folded), "ending", json_sprintf("/%s", tail),
                              "foreign", path_is_foreign(reference), "shortened", match.shortened);
    free(path);
    free(clean);
    free(folded);
    free(ending);
    return claim;
}

/* Exporters name one file both by where it was on the author's disk and by a relative path. */
static bool spells_out(const json_t *longer, const json_t *shorter)
{
    const char *const endings[] = {field_text(shorter, "ending"), NULL};
    return field_is_true(longer, "foreign") &&
           path_has_extension(field_text(longer, "ending"), endings);
}

static bool contradict(const json_t *a, const json_t *b)
{
    return (field_is_true(a, "shortened") || field_is_true(b, "shortened")) &&
           !field_is(a, "folded", field_text(b, "folded")) && !spells_out(a, b) &&
           !spells_out(b, a);
}

const char *claims_add(json_t *claims, struct match match, const char *from, const char *reference)
{
    json_t *claim = claim_of(match, from, reference);
    const json_t *earlier = json_object_get(claims, match.file->name);
    bool contested = earlier && contradict(earlier, claim);
    /* The claim that says most is kept. */
    if (!earlier || (!contested && spells_out(claim, earlier)))
        json_object_set_nocheck(claims, match.file->name, claim);
    json_decref(claim);
    return contested ? field_text(earlier, "path") : NULL;
}
