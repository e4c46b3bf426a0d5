#include "clients/loader/film.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "clients/loader/fail.h"
#include "clients/loader/raster.h"
#include "protocol/upload.h"

#define FIRST_FRAME_ADVICE "animate=off shows its first frame"

/* Files that ask for no delay were made for browsers, which show such a frame for a tenth of a second. */
enum { NO_DELAY_MS = 10, USUAL_DELAY_MS = 100, LONGEST_DELAY_MS = 86400000 };

void filming_init(struct filming *filming, const struct source *source, struct chooser chooser, int64_t width,
                  int64_t height, int orientation, int64_t frames)
{
    if (frames > LIMIT_FILM_FRAMES)
        fail(source->label, "its frames are past the limit of %d; " FIRST_FRAME_ADVICE, LIMIT_FILM_FRAMES);
    if (width * height > LIMIT_FILM_PIXELS || frames * width * height > LIMIT_FILM_FILE_PIXELS)
        fail(source->label,
             "%" PRId64 " frames of %" PRId64 "x%" PRId64
             " pixels are past the limit of %d megapixels each, or %d together; " FIRST_FRAME_ADVICE,
             frames, width, height, LIMIT_FILM_PIXELS / 1000000, LIMIT_FILM_FILE_PIXELS / 1000000);
    *filming = (struct filming){source, chooser, width, height, orientation};
    filming->picture.film = allocate(source->label, 1, sizeof(struct film));
}

static struct window choose_once(void *context, struct outline outline)
{
    struct filming *filming = context;
    if (!filming->window.columns)
        filming->window = filming->chooser.choose(filming->chooser.context, outline);
    return filming->window;
}

static struct picture scale(struct filming *filming, const uint8_t *canvas)
{
    struct raster raster;
    raster_init(&raster, filming->source, (struct chooser){choose_once, filming}, filming->width,
                filming->height, filming->orientation);
    for (int64_t y = 0; y < filming->height; y++)
        raster_add(&raster, canvas + y * filming->width * 4);
    return raster_finish(&raster);
}

/* The box round the pixels that differ; all zeros if none does. */
static struct upload_patch find_change(const uint8_t *last, struct picture frame)
{
    if (!last)
        return (struct upload_patch){0, 0, frame.columns, frame.rows};
    size_t stride = (size_t)frame.columns * 4, left = stride, right = 0;
    int top = frame.rows, bottom = 0;
    for (int y = 0; y < frame.rows; y++) {
        const uint8_t *old = last + y * stride, *new = frame.pixels + y *stride;
        if (memcmp(old, new, stride) == 0)
            continue;
        size_t first = 0, end = stride;
        while (first < left && old[first] == new[first])
            first++;
        while (end > right && old[end - 1] == new[end - 1])
            end--;
        left = first;
        right = end;
        top = MIN(top, y);
        bottom = y + 1;
    }
    int x = (int)(left / 4);
    return bottom ? (struct upload_patch){x, top, (int)((right + 3) / 4) - x, bottom - top}
                  : (struct upload_patch){0};
}

static void add_patch(struct filming *filming, struct picture frame, struct upload_patch patch)
{
    const char *label = filming->source->label;
    struct picture *picture = &filming->picture;
    struct film *film = picture->film;
    size_t needed = film->pixel_count + (size_t)patch.width * patch.height;
    if (needed > LIMIT_FILM_PIXELS)
        fail(label,
             "at the size they are shown, its frames change more than the limit of %d megapixels; make it "
             "smaller or shorter, or play it with `video`; " FIRST_FRAME_ADVICE,
             LIMIT_FILM_PIXELS / 1000000);
    if (needed > filming->capacity) {
        filming->capacity = needed + needed / 2;
        picture->pixels = reallocate(label, picture->pixels, filming->capacity, 4);
    }
    for (int y = patch.y; y < patch.y + patch.height; y++, film->pixel_count += patch.width)
        memcpy(picture->pixels + film->pixel_count * 4,
               frame.pixels + ((size_t)y * frame.columns + patch.x) * 4, (size_t)patch.width * 4);
    if (film->frames)
        memcpy(&film->patches[4 * (film->frames - 1)],
               (double[]){patch.x, patch.y, patch.width, patch.height}, 4 * sizeof(double));
    film->frames++;
}

void filming_add(struct filming *filming, const uint8_t *canvas, int milliseconds)
{
    struct film *film = filming->picture.film;
    struct picture frame = scale(filming, canvas);
    struct upload_patch patch = find_change(filming->last, frame);
    int delay = milliseconds > NO_DELAY_MS ? milliseconds : USUAL_DELAY_MS;
    if (patch.width || film->delays[film->frames - 1] + delay > LONGEST_DELAY_MS)
        add_patch(filming, frame, patch);
    film->delays[film->frames - 1] += delay;
    free(filming->last);
    filming->last = frame.pixels;
}

struct picture filming_finish(struct filming *filming, int loops)
{
    struct picture picture = filming->picture;
    picture.columns = filming->window.columns;
    picture.rows = filming->window.rows;
    picture.film->loops = loops;
    if (picture.film->frames == 1) {
        free(picture.film);
        picture.film = NULL;
    }
    free(filming->last);
    return picture;
}
