/* Hands Assimp the scene file, and for an OBJ its materials, from memory. It can open nothing else.
 * Names are resolved here, because Assimp mangles them and does not say what it missed. */
#include "worker/input/converter.h"

#include "worker/input/path.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <ctype.h>

#define MAX_SOURCE_GIB 1
#define MAX_LIBRARIES 4096

/* What Assimp is told that the scene is called, by enum source_format. */
static const char *const aliases[] = {"scene.obj", "scene.fbx", "scene.dae", "scene.ply"};

struct shelf {
    const char *alias;
    struct bytes scene;
    ARRAY(uint8_t) materials; /* all the MTL files as one */
};

struct stream {
    struct aiFile file; /* first, so that the callbacks can cast it */
    struct shelf *shelf;
    struct bytes bytes;
    size_t at;
};

enum source_format source_format_of(const struct file *file)
{
    enum source_format format = SOURCE_OBJ;
    while (format < SOURCE_UNKNOWN &&
           !path_has_extension(file->name, (const char *[]){strchr(aliases[format], '.'), NULL}))
        format++;
    return format;
}

static size_t stream_read(struct aiFile *file, char *out, size_t size, size_t count)
{
    struct stream *stream = (struct stream *)file;
    size_t left = size ? (stream->bytes.size - stream->at) / size : 0;
    count = count < left ? count : left;
    if (count)
        memcpy(out, stream->bytes.data + stream->at, count * size);
    stream->at += count * size;
    /* The first mtllib line gets every material, and leaves nothing for the others to parse. */
    if (count && stream->bytes.data == stream->shelf->materials.items)
        stream->shelf->materials.count = 0;
    return count;
}

static size_t stream_tell(struct aiFile *file)
{
    return ((struct stream *)file)->at;
}

static size_t stream_size(struct aiFile *file)
{
    return ((struct stream *)file)->bytes.size;
}

static enum aiReturn stream_seek(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    struct stream *stream = (struct stream *)file;
    size_t base = origin == aiOrigin_SET   ? 0
                  : origin == aiOrigin_CUR ? stream->at
                                           : stream->bytes.size;
    if (base + offset > stream->bytes.size)
        return aiReturn_FAILURE;
    stream->at = base + offset;
    return aiReturn_SUCCESS;
}

static struct aiFile *shelf_open(struct aiFileIO *io, const char *name, const char *mode)
{
    (void)mode;
    struct shelf *shelf = (struct shelf *)io->UserData;
    struct stream *stream = mem_alloc(1, sizeof *stream);
    stream->file = (struct aiFile){.ReadProc = stream_read,
                                   .TellProc = stream_tell,
                                   .FileSizeProc = stream_size,
                                   .SeekProc = stream_seek};
    stream->shelf = shelf;
    stream->bytes = strcmp(name, shelf->alias) == 0
                        ? shelf->scene
                        : (struct bytes){shelf->materials.items, shelf->materials.count};
    return &stream->file;
}

static void shelf_close(struct aiFileIO *io, struct aiFile *file)
{
    (void)io;
    free(file);
}

static struct bytes without_mark(struct bytes text)
{
    size_t mark = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return mark ? (struct bytes){text.data + mark, text.size - mark} : text;
}

/* Takes the next line that is not blank off `text`, without the space around it. */
static bool next_line(struct bytes *text, struct bytes *line)
{
    for (; text->size && isspace(*text->data); text->size--)
        text->data++;
    *line = (struct bytes){text->data, 0};
    for (; text->size && *text->data != '\n' && *text->data != '\r'; text->size--, text->data++)
        line->size++;
    while (line->size && isspace(line->data[line->size - 1]))
        line->size--;
    return line->size;
}

/* What follows `keyword` on the line, for the caller to free; NULL on any other line. */
static char *argument_of(struct bytes line, const char *keyword)
{
    size_t at = strlen(keyword);
    if (line.size <= at || memcmp(line.data, keyword, at) != 0 || !isspace(line.data[at]))
        return NULL;
    while (isspace(line.data[at]))
        at++;
    return mem_format("%.*s", (int)(line.size - at), line.data + at);
}

static void shelve_library(struct converter *converter, struct shelf *shelf,
                           const struct file *library)
{
    for (size_t i = 0; i < converter->libraries.count; i++)
        if (converter->libraries.items[i] == library)
            return;
    for (struct bytes text = without_mark(library->bytes), line; next_line(&text, &line);) {
        char *name = argument_of(line, "newmtl");
        if (name)
            json_object_set_new_nocheck(converter->library_of, name,
                                        json_integer((json_int_t)converter->libraries.count));
        free(name);
        ARRAY_RESERVE(shelf->materials, shelf->materials.count + line.size + 1);
        memcpy(shelf->materials.items + shelf->materials.count, line.data, line.size);
        shelf->materials.count += line.size;
        ARRAY_PUSH(shelf->materials, '\n');
    }
    ARRAY_PUSH(converter->libraries, library);
}

/* A line may list several files, and a name may hold spaces: a name ends after ".mtl". */
static bool shelve_libraries(struct converter *converter, struct shelf *shelf, char *list)
{
    while (*(list += strspn(list, " \t\""))) {
        char *name = list;
        while (*list && *list != '"' &&
               !(isspace((unsigned char)*list) && list - name >= 4 &&
                 strncasecmp(list - 4, ".mtl", 4) == 0))
            list++;
        if (*list)
            *list++ = 0;
        const struct file *library = files_find(converter->files, files_scene(converter->files),
                                                name, converter->report, converter->error);
        if (library)
            shelve_library(converter, shelf, library);
        else if (converter->error->code == ERROR_NOT_FOUND)
            report_warn(converter->report, "%s. Its materials are grey.",
                        converter->error->message);
        else
            return false;
        if (converter->libraries.count > MAX_LIBRARIES)
            return error_set(converter->error, ERROR_TOO_LARGE,
                             "%s is past the limit of %d MTL files",
                             files_scene(converter->files)->name, MAX_LIBRARIES);
    }
    return true;
}

static bool shelve_materials(struct converter *converter, struct shelf *shelf)
{
    bool ok = true;
    for (struct bytes text = shelf->scene, line; ok && next_line(&text, &line);) {
        char *list = argument_of(line, "mtllib");
        ok = !list || shelve_libraries(converter, shelf, list);
        free(list);
    }
    return ok;
}

/* Assimp allocates what a PLY header promises, and never returns from one that has no end. */
static bool check_ply_header(struct bytes text, struct error *error)
{
    for (struct bytes line; next_line(&text, &line);) {
        if (line.size == strlen("end_header") && memcmp(line.data, "end_header", line.size) == 0)
            return true;
        char *element = argument_of(line, "element");
        bool fits = !element || strtoull(element + strcspn(element, " \t"), NULL, 10) <= text.size;
        free(element);
        if (!fits)
            break;
    }
    return error_set(error, ERROR_BAD_INPUT, "not a PLY file, or one that is cut short");
}

/* Assimp's own validation also refuses faults that do not matter here, as in animations. */
static bool check_indices(const struct aiMesh *mesh, struct error *error)
{
    for (unsigned f = 0; f < mesh->mNumFaces; f++) {
        const struct aiFace *face = &mesh->mFaces[f];
        bool valid = mesh->mVertices && face->mNumIndices;
        for (unsigned i = 0; valid && i < face->mNumIndices; i++)
            valid = face->mIndices[i] < mesh->mNumVertices;
        if (!valid)
            return error_set(error, ERROR_BAD_INPUT,
                             "face %u of mesh \"%s\" lacks vertices that it names", f,
                             mesh->mName.data);
    }
    return true;
}

static bool parse(struct converter *converter, struct shelf *shelf)
{
    struct error *error = converter->error;
    if (converter->format == SOURCE_PLY && !check_ply_header(shelf->scene, error))
        return false;
    struct aiFileIO io = {shelf_open, shelf_close, (char *)shelf};
    struct aiPropertyStore *options = aiCreatePropertyStore();
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION,
                               converter->settings->scene.up != UP_AUTO);
    converter->scene = aiImportFileExWithProperties(shelf->alias, 0, &io, options);
    aiReleasePropertyStore(options);
    if (!converter->scene || !converter->scene->mRootNode)
        return error_set(error, ERROR_BAD_INPUT, "not a readable %s file: %s",
                         strchr(shelf->alias, '.'), aiGetErrorString());
    for (unsigned i = 0; i < converter->scene->mNumMeshes; i++)
        if (!check_indices(converter->scene->mMeshes[i], error))
            return false;
    converter->scene = aiApplyPostProcessing(converter->scene, aiProcess_Triangulate);
    return converter->scene ||
           error_set(error, ERROR_BAD_INPUT, "its polygons cannot be cut into triangles");
}

bool source_load(struct converter *converter)
{
    const struct file *file = files_scene(converter->files);
    if (file->bytes.size > (size_t)MAX_SOURCE_GIB << 30)
        return error_set(converter->error, ERROR_TOO_LARGE,
                         "%s is past the limit of %d GiB for its format: export it as glTF",
                         file->name, MAX_SOURCE_GIB);
    struct shelf shelf = {.alias = aliases[converter->format], .scene = without_mark(file->bytes)};
    bool ok = (converter->format != SOURCE_OBJ || shelve_materials(converter, &shelf)) &&
              (parse(converter, &shelf) || error_context(converter->error, "%s", file->name));
    free(shelf.materials.items);
    return ok;
}

const struct file *source_of_material(const struct converter *converter, const char *name)
{
    const json_t *library = json_object_get(converter->library_of, name);
    return library ? converter->libraries.items[json_integer_value(library)]
                   : files_scene(converter->files);
}

unsigned source_uv_sets(const struct aiMesh *mesh)
{
    unsigned sets = 0;
    while (sets < AI_MAX_NUMBER_OF_TEXTURECOORDS && mesh->mTextureCoords[sets])
        sets++;
    return sets;
}

static struct aiMetadataEntry metadata(const struct converter *converter, const char *key)
{
    const struct aiMetadata *all = converter->scene->mMetaData;
    for (unsigned i = 0; all && i < all->mNumProperties; i++)
        if (strcmp(all->mKeys[i].data, key) == 0)
            return all->mValues[i];
    return (struct aiMetadataEntry){.mType = AI_META_MAX};
}

double source_number(const struct converter *converter, const char *key, double otherwise)
{
    struct aiMetadataEntry entry = metadata(converter, key);
    return entry.mType == AI_INT32    ? (double)*(int32_t *)entry.mData
           : entry.mType == AI_FLOAT  ? *(float *)entry.mData
           : entry.mType == AI_DOUBLE ? *(double *)entry.mData
                                      : otherwise;
}

const char *source_text(const struct converter *converter, const char *key)
{
    struct aiMetadataEntry entry = metadata(converter, key);
    return entry.mType == AI_AISTRING ? ((struct aiString *)entry.mData)->data : "";
}
