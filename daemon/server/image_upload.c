#include "server/image_upload.h"

#include <errno.h>

#include "protocol/limits.h"
#include "protocol/upload.h"
#include "protocol/validate.h"

/* Few enough to be still in the cache when they are converted. */
enum { PIECE_PIXELS = 32768 };

/* Each channel becomes channel * alpha / 255, rounded to the nearest. Red and blue share one multiplication.
 */
static inline uint32_t premultiplied(uint32_t red, uint32_t green, uint32_t blue, uint32_t alpha)
{
    uint32_t outer = (red << 16 | blue) * alpha + 0x800080, inner = green * alpha + 0x80;
    return alpha << 24 | ((outer + (outer >> 8 & 0xff00ff)) >> 8 & 0xff00ff) |
           ((inner + (inner >> 8)) & 0xff00);
}

static inline uint32_t opaque(uint32_t red, uint32_t green, uint32_t blue)
{
    return 0xff000000 | red << 16 | green << 8 | blue;
}

/* `in` may be the last bytes of `out`: no pixel is written over one that is still to be read. */
static void convert(enum rasterd_format format, const uint8_t *in, uint32_t *out, size_t count)
{
    const uint32_t *end = out + count;
    switch (format) {
    case RASTERD_FORMAT_RGBA:
        for (; out < end; in += 4)
            *out++ = in[3] == 255 ? opaque(in[0], in[1], in[2]) : premultiplied(in[0], in[1], in[2], in[3]);
        break;
    case RASTERD_FORMAT_BGRA:
        for (; out < end; in += 4)
            *out++ = in[3] == 255 ? opaque(in[2], in[1], in[0]) : premultiplied(in[2], in[1], in[0], in[3]);
        break;
    case RASTERD_FORMAT_RGB:
        for (; out < end; in += 3)
            *out++ = opaque(in[0], in[1], in[2]);
        break;
    case RASTERD_FORMAT_BGRX:
        for (; out < end; in += 4)
            *out++ = opaque(in[2], in[1], in[0]);
        break;
    case RASTERD_FORMAT_GRAY:
        for (; out < end; in++)
            *out++ = opaque(in[0], in[0], in[0]);
        break;
    case RASTERD_FORMAT_GRAYA:
        for (; out < end; in += 2)
            *out++ = premultiplied(in[0], in[0], in[0], in[1]);
        break;
    }
}

/* A memfd is read into the image itself, so that a picture is in our memory only once. */
static int fill(const struct command *command, int fd, struct image *image, struct work *work,
                struct refusal *refusal)
{
    struct upload_pixels pixels = upload_pixels(command);
    size_t total = upload_pixel_count(command);
    for (size_t at = total; at < (size_t)image->width * (size_t)image->height; at++)
        image->pixels[at] = opaque(0, 0, 0);
    int error = 0;
    for (size_t at = 0; at < total && !error; at += PIECE_PIXELS) {
        size_t count = total - at < PIECE_PIXELS ? total - at : PIECE_PIXELS, size = count * pixels.depth;
        uint32_t *out = image->pixels + at;
        uint8_t *tail = (uint8_t *)(out + count) - size;
        if (command->deferred &&
            upload_read(command, command->deferred, fd, at * pixels.depth, tail, size, refusal) < 0)
            return -EINVAL;
        convert(pixels.format, command->deferred ? tail : pixels.bytes.values + at * pixels.depth, out,
                count);
        error = work_yield(work);
    }
    return error ? error : image_seal(image, work);
}

int image_upload(const struct command *command, int fd, struct budget *budget, struct work *work,
                 struct image **image, struct refusal *refusal)
{
    if (command_validate_arrays(command, refusal) < 0 ||
        (command->deferred && upload_check_memfd(command, fd, refusal) < 0))
        return -EINVAL;
    struct upload_pixels pixels = upload_pixels(command);
    size_t total = upload_pixel_count(command);
    if (total > (size_t)pixels.width * (size_t)pixels.height) {
        pixels.height = (int)((total + LIMIT_IMAGE_SIDE - 1) / LIMIT_IMAGE_SIDE);
        pixels.width = (int)((total + (size_t)pixels.height - 1) / (size_t)pixels.height);
    }
    struct image *made = image_create(budget, pixels.width, pixels.height);
    int error = made ? fill(command, fd, made, work, refusal) : -ENOMEM;
    if (error)
        image_unref(made);
    else
        *image = made;
    return error;
}
