/* Hands Assimp the scene file from memory. It can open nothing else. */
#include "worker/input/converter.h"

#include "worker/input/collada.h"
#include "worker/input/lines.h"
#include "worker/input/path.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>

#define MAX_SOURCE_GIB 1

/* What Assimp is told that the scene is called, by enum source_format. */
static const char *const aliases[] = {"scene.obj", "scene.fbx", "scene.dae", "scene.ply"};

struct shelf {
    const char *alias;
    struct bytes scene;
};

struct stream {
    struct aiFile file; /* first, so that the callbacks can cast it */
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
    if (strcmp(name, shelf->alias) != 0)
        return NULL;
    struct stream *stream = mem_alloc(1, sizeof *stream);
    stream->file = (struct aiFile){.ReadProc = stream_read,
                                   .TellProc = stream_tell,
                                   .FileSizeProc = stream_size,
                                   .SeekProc = stream_seek};
    stream->bytes = shelf->scene;
    return &stream->file;
}

static void shelf_close(struct aiFileIO *io, struct aiFile *file)
{
    (void)io;
    free(file);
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
    if (converter->format == SOURCE_COLLADA && !collada_check(shelf->scene, error))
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
    struct bytes text = lines_start(file->bytes);
    if ((converter->format == SOURCE_COLLADA || converter->format == SOURCE_FBX) &&
        lines_are_text(text))
        text = lines_plain(text, &converter->plain);
    struct buffer tidy = {0};
    bool ok = converter->format == SOURCE_OBJ   ? tidy_obj(converter, text, &tidy)
              : converter->format == SOURCE_PLY ? tidy_ply(converter, text, &tidy)
                                                : true;
    struct shelf shelf = {aliases[converter->format], tidy.data ? buffer_bytes(tidy) : text};
    ok = ok && parse(converter, &shelf);
    free(tidy.data);
    return ok || error_context(converter->error, "%s", file->name);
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
