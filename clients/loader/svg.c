/* The SVG module. It calls back into the loader for what the other decoders use too. */
#include <ctype.h>
#include <librsvg/rsvg.h>
#include <math.h>
#include <string.h>

#include "clients/loader/decoders.h"
#include "clients/loader/fail.h"

enum {
    CSS_DPI = 96,
    /* What CSS gives an image that says nothing of its size. */
    DEFAULT_WIDTH = 300,
    DEFAULT_HEIGHT = 150,
    /* libxml2 refuses longer attributes, which is what embedded photographs are. */
    XML_TEXT_LIMIT = 10000000,
};

struct page {
    RsvgRectangle viewport; /* what the document is laid out in */
    RsvgRectangle shown;    /* the part of that plane which is the image */
};

static _Noreturn void fail_with(const struct source *source, GError *error)
{
    fail(source->label, "the %s file is truncated or not valid: %s", source->format,
         g_strstrip(error->message));
}

static RsvgHandle *parse(struct source *source)
{
    source_load(source);
    const uint8_t *text = source->ahead, *end = text + source->ahead_size;
    /* XML forbids the blank lines that editors and templates put before its declaration. */
    if (end - text > 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text < end && isspace(*text))
        text++;

    /* Lifting that limit also lifts the one on entities, which can expand without end. */
    size_t size = end - text;
    bool unlimited = size > XML_TEXT_LIMIT && text[0] == '<' && text[1] && !memmem(text, size, "<!ENTITY", 8);
    GInputStream *stream = g_memory_input_stream_new_from_data(text, (gssize)size, NULL);
    GFile *base = source->path ? g_file_new_for_path(source->path) : NULL;
    GError *error = NULL;
    RsvgHandle *handle = rsvg_handle_new_from_stream_sync(
        stream, base, unlimited ? RSVG_HANDLE_FLAG_UNLIMITED : RSVG_HANDLE_FLAGS_NONE, NULL, &error);
    if (!handle)
        fail_with(source, error);
    g_clear_object(&base);
    g_object_unref(stream);
    rsvg_handle_set_dpi(handle, CSS_DPI);
    return handle;
}

/* 0 for a length that depends on the viewport. A font's size is taken to be librsvg's default. */
static double in_pixels(RsvgLength length)
{
    static const double units[] = {
        [RSVG_UNIT_PX] = 1,
        [RSVG_UNIT_EM] = 12,
        [RSVG_UNIT_EX] = 6,
        [RSVG_UNIT_IN] = CSS_DPI,
        [RSVG_UNIT_CM] = CSS_DPI / 2.54,
        [RSVG_UNIT_MM] = CSS_DPI / 25.4,
        [RSVG_UNIT_PT] = CSS_DPI / 72.0,
        [RSVG_UNIT_PC] = CSS_DPI / 6.0,
    };
    return length.unit < G_N_ELEMENTS(units) ? length.length * units[length.unit] : 0;
}

/* An image that has no shape of its own takes that of its drawing. */
static struct page page_of_ink(const struct source *source, RsvgHandle *handle, double width, double height)
{
    RsvgRectangle viewport = {0, 0, width > 0 ? width : DEFAULT_WIDTH, height > 0 ? height : DEFAULT_HEIGHT};
    RsvgRectangle ink, shown = viewport;
    GError *error = NULL;
    if (!rsvg_handle_get_geometry_for_layer(handle, NULL, &viewport, &ink, NULL, &error))
        fail_with(source, error);
    if (ink.width > 0 && ink.height > 0) {
        shown.x = floor(ink.x);
        shown.y = floor(ink.y);
        shown.width = ceil(ink.x + ink.width) - shown.x;
        shown.height = ceil(ink.y + ink.height) - shown.y;
    }
    return (struct page){viewport, shown};
}

static struct page find_page(const struct source *source, RsvgHandle *handle)
{
    RsvgRectangle page = {0}, view;
    if (rsvg_handle_get_intrinsic_size_in_pixels(handle, &page.width, &page.height))
        return (struct page){page, page};

    RsvgLength given_width, given_height;
    gboolean has_view;
    rsvg_handle_get_intrinsic_dimensions(handle, NULL, &given_width, NULL, &given_height, &has_view, &view);
    double width = in_pixels(given_width), height = in_pixels(given_height);
    if (!has_view)
        return page_of_ink(source, handle, width, height);
    double scale = width > 0 ? width / view.width : height > 0 ? height / view.height : 1;
    page = (RsvgRectangle){0, 0, view.width * scale, view.height * scale};
    return (struct page){page, page};
}

static void unpremultiply(struct picture *picture)
{
    uint8_t *pixel = picture->pixels;
    for (size_t count = (size_t)picture->columns * picture->rows; count--; pixel += 4) {
        uint32_t argb;
        memcpy(&argb, pixel, 4);
        uint32_t alpha = argb >> 24;
        for (int channel = 0; channel < 3; channel++) {
            uint32_t value = argb >> (16 - 8 * channel) & 255;
            pixel[channel] = (uint8_t)(alpha % 255 ? (value * 255 + alpha / 2) / alpha : value);
        }
        pixel[3] = (uint8_t)alpha;
    }
}

struct picture svg_render(struct source *source, struct chooser chooser)
{
    RsvgHandle *handle = parse(source);
    struct page page = find_page(source, handle);
    if (!isnormal(page.shown.width) || !isnormal(page.shown.height))
        fail(source->label, "the SVG's width or height is 0");
    struct window window =
        chooser.choose(chooser.context, (struct outline){page.shown.width, page.shown.height, true});

    struct picture picture = {window.columns, window.rows};
    picture.pixels = allocate(source->label, (size_t)window.columns * window.rows, 4);
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        picture.pixels, CAIRO_FORMAT_ARGB32, window.columns, window.rows, window.columns * 4);
    cairo_t *cairo = cairo_create(surface);
    cairo_scale(cairo, window.columns / window.width, window.rows / window.height);
    cairo_translate(cairo, -page.shown.x - window.x, -page.shown.y - window.y);
    GError *error = NULL;
    if (!rsvg_handle_render_document(handle, cairo, &page.viewport, &error))
        fail(source->label, "can't render the SVG: %s", error ? error->message : "its size is out of range");
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    g_object_unref(handle);
    unpremultiply(&picture);
    return picture;
}
