#include "clients/loader/picture.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "clients/loader/decoders.h"
#include "clients/loader/fail.h"
#include "protocol/limits.h"

struct signature {
    const char *format;
    decoder *decode; /* NULL for a format that we can only name */
    size_t offset;
    const char *bytes;
    size_t size;
};

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1

static const struct signature signatures[] = {
    {"PNG", decode_png, AT(0, "\x89PNG")},
    {"JPEG", decode_jpeg, AT(0, "\xff\xd8\xff")},
    {"WebP", decode_webp, AT(8, "WEBP")},
    {"GIF", decode_gif, AT(0, "GIF8")},
    {"BMP", decode_bmp, AT(0, "BM")},
    {"gzip-compressed SVG", decode_svg, AT(0, "\x1f\x8b")},
    {"AVIF", NULL, AT(4, "ftypavi")},
    {"HEIC", NULL, AT(4, "ftyphe")},
    {"HEIC or AVIF", NULL, AT(4, "ftypmif1")},
    {"HEIC or AVIF", NULL, AT(4, "ftypmsf1")},
    {"Canon raw", NULL, AT(4, "ftypcrx")},
    {"MP4 or QuickTime video", NULL, AT(4, "ftyp")},
    {"WebM or Matroska video", NULL, AT(0, "\x1a\x45\xdf\xa3")},
    {"PDF", NULL, AT(0, "%PDF")},
    {"PostScript", NULL, AT(0, "%!PS")},
    {"PostScript", NULL, AT(0, "\xc5\xd0\xd3\xc6")},
    {"TIFF", NULL, AT(0, "II*\0")},
    {"TIFF", NULL, AT(0, "MM\0*")},
    {"JPEG XL", NULL, AT(0, "\xff\x0a")},
    {"JPEG XL", NULL, AT(4, "JXL ")},
    {"JPEG 2000", NULL, AT(4, "jP  ")},
    {"JPEG 2000", NULL, AT(0, "\xff\x4f\xff\x51")},
    {"Photoshop", NULL, AT(0, "8BPS")},
    {"GIMP XCF", NULL, AT(0, "gimp xcf")},
    {"ICO", NULL, AT(0, "\0\0\1\0")},
    {"QOI", NULL, AT(0, "qoif")},
    {"OpenEXR", NULL, AT(0, "\x76\x2f\x31\x01")},
    {"DDS", NULL, AT(0, "DDS ")},
    {"KTX", NULL, AT(0, "\xabKTX")},
    {"Netpbm", NULL, AT(0, "P5\n")},
    {"Netpbm", NULL, AT(0, "P6\n")},
    {"ZIP", NULL, AT(0, "PK\3\4")},
};

/* The first characters in lower case, without white space, or what UTF-16 and a byte-order mark add. */
static void first_characters(const struct source *source, char *text, size_t size)
{
    size_t length = 0;
    for (size_t i = 0; i < source->ahead_size && length + 1 < size; i++) {
        uint8_t byte = source->ahead[i];
        bool is_mark = i < 3 && byte >= 0x80;
        if (byte && !is_mark && !isspace(byte))
            text[length++] = (char)tolower(byte);
    }
    text[length] = '\0';
}

static struct signature identify(const struct source *source)
{
    for (size_t i = 0; i < sizeof(signatures) / sizeof(*signatures); i++) {
        const struct signature *signature = &signatures[i];
        if (source->ahead_size >= signature->offset + signature->size &&
            memcmp(source->ahead + signature->offset, signature->bytes, signature->size) == 0)
            return *signature;
    }
    char text[sizeof("<!doctypehtml")];
    first_characters(source, text, sizeof(text));
    if (strcmp(text, "<!doctypehtml") == 0 || strncmp(text, "<html", strlen("<html")) == 0)
        return (struct signature){"HTML"};
    return text[0] == '<' ? (struct signature){"SVG", decode_svg} : (struct signature){0};
}

struct window window_whole(struct outline outline, double columns, double rows)
{
    double shrink = fmin(1, LIMIT_IMAGE_SIDE / fmax(columns, rows));
    return (struct window){.width = outline.width,
                           .height = outline.height,
                           .columns = (int)fmax(1, round(columns * shrink)),
                           .rows = (int)fmax(1, round(rows * shrink))};
}

struct picture picture_decode(struct source *source, struct chooser chooser)
{
    static const char known[] = "PNG, JPEG, WebP, GIF, BMP or SVG";
    if (!source->ahead_size)
        fail(source->label, "the file is empty");
    struct signature signature = identify(source);
    if (!signature.format)
        fail(source->label, "unknown image format; it is not %s", known);
    if (!signature.decode)
        fail(source->label, "the format %s is not supported; use %s", signature.format, known);

    source->format = signature.format;
    return signature.decode(source, chooser);
}
