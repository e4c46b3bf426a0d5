#include "figure.h"

#include <err.h>
#include <jansson.h>
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "renderer.h"

static bool reaches_target(const struct figure *figure)
{
    double value = figure->peer ? figure->ratio : figure->ours;
    return figure->bound == TARGET_NONE ||
           (figure->bound == TARGET_AT_LEAST ? value >= figure->target : value <= figure->target);
}

static json_t *number_if(bool given, double value)
{
    return given ? json_real(value) : NULL;
}

static void print_json(const struct figure *figure)
{
    bool compared = figure->least_psnr > 0;
    json_t *object = json_pack(
        "{ss ss ss* ss sf ss* so* so* so* so* so* so*}", "part", figure->part, "name", figure->name, "column",
        figure->column, "unit", figure->unit, "ours", figure->ours, "peer", figure->peer, "theirs",
        number_if(figure->peer, figure->theirs), "ratio", number_if(figure->peer, figure->ratio), "at_least",
        number_if(figure->bound == TARGET_AT_LEAST, figure->target), "at_most",
        number_if(figure->bound == TARGET_AT_MOST, figure->target), "psnr",
        number_if(compared, fmin(figure->psnr, EQUAL_PSNR)), "least_psnr",
        number_if(compared, figure->least_psnr));
    if (!object || (figure->peer && !isfinite(figure->ratio)))
        errx(1, "'%s' has no finite result", figure->name);
    json_dumpf(object, stdout, 0);
    json_decref(object);
}

static void print_text(const struct figure *figure)
{
    printf("%-9s %-44s %-6s %9.3f %s", figure->part, figure->name, figure->column ? figure->column : "",
           figure->ours, figure->unit);
    if (figure->peer)
        printf(", %s %.3f: %.3gx", figure->peer, figure->theirs, figure->ratio);
    if (figure->bound != TARGET_NONE)
        printf(" (at %s %.3g)", figure->bound == TARGET_AT_LEAST ? "least" : "most", figure->target);
    if (figure->least_psnr > 0)
        printf(", %.1f dB", figure->psnr);
    if (figure->psnr < figure->least_psnr)
        printf("  THE PICTURES DIFFER");
    else if (!reaches_target(figure))
        printf("  MISSED");
}

int figure_report(const struct options *options, const struct figure *figure)
{
    (options->json ? print_json : print_text)(figure);
    putchar('\n');
    fflush(stdout);
    return !options->json && (figure->psnr < figure->least_psnr || !reaches_target(figure));
}

void figure_save(const struct options *options, const char *name, const char *whose, const uint32_t *pixels,
                 int width, int height)
{
    if (!options->pictures)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s-%s.png", options->pictures, name, whose);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = width,
                       .height = height,
                       .format = PNG_FORMAT_BGRA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        errx(1, "%s: %s", path, image.message);
}

double figure_compare(const struct options *options, const char *name, uint32_t *ours, uint32_t *theirs,
                      int width, int height)
{
    figure_save(options, name, "rasterd", ours, width, height);
    figure_save(options, name, "peer", theirs, width, height);
    double psnr = pictures_psnr(ours, theirs, (size_t)width * height);
    free(ours);
    free(theirs);
    return psnr;
}
