#include "worker/light/oidn.h"

#include "common/memory.h"

#ifdef OIDN_LIBRARY

#include <OpenImageDenoise/oidn.h>
#include <dlfcn.h>

#define FUNCTIONS(X)            \
    X(oidnNewDevice)            \
    X(oidnSetDeviceInt)         \
    X(oidnCommitDevice)         \
    X(oidnGetDeviceError)       \
    X(oidnReleaseDevice)        \
    X(oidnNewFilter)            \
    X(oidnSetSharedFilterImage) \
    X(oidnSetFilterFloat)       \
    X(oidnCommitFilter)         \
    X(oidnExecuteFilter)        \
    X(oidnReleaseFilter)

/* The network was trained on images that average this. */
#define MIDDLE_GREY 0.18f

/* One thread's. */
struct lane {
    OIDNDevice device;
    bool failed;
    struct error error;
};

struct oidn {
#define X(name) __typeof__(name) *(name);
    FUNCTIONS(X)
#undef X
    int threads;
    struct lane lanes[];
};

bool oidn_is_present(void)
{
    return dlopen(OIDN_LIBRARY, RTLD_LAZY);
}

struct oidn *oidn_new(int threads, struct error *error)
{
    struct oidn *oidn = mem_alloc(1, sizeof *oidn + (size_t)threads * sizeof *oidn->lanes);
    oidn->threads = threads;
    /* Never closed: later chunks find it loaded. */
    void *library = dlopen(OIDN_LIBRARY, RTLD_NOW);
    bool ok = library;
#define X(name) ok = ok && (*(void **)&oidn->name = dlsym(library, #name));
    FUNCTIONS(X)
#undef X
    if (ok)
        return oidn;
    error_format(error, ERROR_UNAVAILABLE, "this worker cannot load Open Image Denoise: %s",
                 dlerror());
    free(oidn);
    return NULL;
}

static bool is_sound(const struct oidn *oidn, struct lane *lane)
{
    const char *message = NULL;
    if (!lane->failed && oidn->oidnGetDeviceError(lane->device, &message) != OIDN_ERROR_NONE) {
        lane->failed = true;
        error_format(&lane->error, ERROR_INTERNAL, "Open Image Denoise failed: %s",
                     message ? message : "it gave no reason");
    }
    return !lane->failed;
}

void oidn_run(struct oidn *oidn, int thread, vec3 *pixels, size_t width, size_t height)
{
    struct lane *lane = &oidn->lanes[thread];
    if (!lane->device && (lane->device = oidn->oidnNewDevice(OIDN_DEVICE_TYPE_CPU))) {
        oidn->oidnSetDeviceInt(lane->device, "numThreads", 1);
        oidn->oidnSetDeviceInt(lane->device, "setAffinity", 0);
        oidn->oidnCommitDevice(lane->device);
    }
    if (!is_sound(oidn, lane))
        return;
    OIDNFilter filter = oidn->oidnNewFilter(lane->device, "RTLightmap");
    if (filter) {
        for (int i = 0; i < 2; i++)
            oidn->oidnSetSharedFilterImage(filter, i ? "output" : "color", pixels,
                                           OIDN_FORMAT_FLOAT3, width, height, 0, 0, 0);
        oidn->oidnSetFilterFloat(filter, "inputScale", MIDDLE_GREY);
        oidn->oidnCommitFilter(filter);
        oidn->oidnExecuteFilter(filter);
        oidn->oidnReleaseFilter(filter);
    }
    is_sound(oidn, lane);
}

bool oidn_finish(struct oidn *oidn, struct error *error)
{
    bool ok = true;
    for (int i = 0; oidn && i < oidn->threads; i++) {
        if (oidn->lanes[i].device)
            oidn->oidnReleaseDevice(oidn->lanes[i].device);
        if (oidn->lanes[i].failed) {
            *error = oidn->lanes[i].error;
            ok = false;
        }
    }
    free(oidn);
    return ok;
}

#else

bool oidn_is_present(void)
{
    return false;
}

struct oidn *oidn_new(int threads, struct error *error)
{
    (void)threads;
    error_format(error, ERROR_UNAVAILABLE, "this worker was built without Open Image Denoise");
    return NULL;
}

void oidn_run(struct oidn *oidn, int thread, vec3 *pixels, size_t width, size_t height)
{
    (void)oidn, (void)thread, (void)pixels, (void)width, (void)height;
}

bool oidn_finish(struct oidn *oidn, struct error *error)
{
    (void)oidn, (void)error;
    return true;
}

#endif
