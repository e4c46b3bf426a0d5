/* librsvg and its libraries take longer to load than most pictures to decode, so they are in a module. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "clients/loader/decoders.h"
#include "clients/loader/fail.h"

#define MODULE_NAME "rasterd-loader-svg.so"

struct picture decode_svg(struct source *source, struct chooser chooser)
{
    char path[PATH_MAX + sizeof(MODULE_NAME)] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX) < 0)
        fail(source->label, "can't find " MODULE_NAME ": /proc/self/exe: %s", strerror(errno));
    memcpy(strrchr(path, '/') + 1, MODULE_NAME, sizeof(MODULE_NAME));
    if (access(path, F_OK) < 0)
        fail(source->label, "SVG needs %s, which is not installed; build with -Dsvg=enabled", path);

    void *module = dlopen(path, RTLD_LAZY);
    decoder *render = module ? (decoder *)dlsym(module, "svg_render") : NULL;
    if (!render)
        fail(source->label, "SVG needs %s", dlerror());
    return render(source, chooser);
}
