/* Times rasterd beside cairo, llvmpipe and Embree. docs/performance.md describes the method. */
#include <err.h>
#include <malloc.h>
#include <pango/pangocairo.h>
#include <stdio.h>
#include <string.h>

#include "base/pool.h"
#include "embree.h"
#include "parts.h"
#include "renderer.h"

static const char usage[] =
    "usage: rasterd-bench [OPTION]... [WORD]...\n"
    "Times rasterd beside cairo, llvmpipe and Embree: everything, or what is named.\n"
    "  2d       opaque rect circle rounded line polygon gradient image enlarged rotated text hidden\n"
    "  3d       1 2 3 4 5 6\n"
    "  content  tiger page bunny bunny-pbr suzanne\n"
    "  scaling  threads triangles\n"
    "  rays     primary scattered growth\n"
    "  worlds   terrain points voxels particles building\n"
    "  versions only names the peers\n\n";

static const struct {
    unsigned (*named)(const char *word);
    int (*run)(const struct options *options, unsigned chosen);
} parts[] = {{rows_named, rows_run},
             {scenes_named, scenes_run},
             {scaling_named, scaling_run},
             {rays_named, rays_run},
             {worlds_named, worlds_run}};

static void choose(unsigned *chosen, const char *word)
{
    unsigned any = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        unsigned bits = parts[i].named(word);
        chosen[i] |= bits;
        any |= bits;
    }
    if (!any)
        errx(2, "there is no part, row or scene '%s'; see --help", word);
}

static void print_versions(const struct options *options)
{
    printf("rasterd " RASTERD_VERSION " with %s, built by GCC " __VERSION__ "; cairo %s; Pango %s; ",
           isa_name(options->isa), cairo_version_string(), pango_version_string());
    printf("Embree %s; ", embree_version());
    llvmpipe_print_version();
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv, usage);
    if (*options.words && strcmp(*options.words, "versions") == 0) {
        print_versions(&options);
        return 0;
    }
    unsigned chosen[ARRAY_LENGTH(parts)] = {0};
    for (char **word = options.words; *word; word++)
        choose(chosen, *word);

    /* As the daemon does: freed memory is used again without page faults. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    int failures = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (chosen[i] || !*options.words)
            failures += parts[i].run(&options, *options.words ? chosen[i] : ~0U);
    return failures > 0;
}
