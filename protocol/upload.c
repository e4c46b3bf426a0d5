#include "protocol/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "protocol/validate.h"
#include "protocol/value.h"
#include "protocol/write_all.h"

/* 0 for a field that is no array or is not given. */
static size_t array_bytes(const struct command *command, const struct field *field)
{
    if (!field_is_array(field) || !command_given(command, field))
        return 0;
    return array_get(command, field).count * array_element(field);
}

size_t upload_size(const struct command *command)
{
    size_t size = 0;
    for (size_t i = 0; command->verb->flags & VERB_FLAG_CHUNKED && i < command->verb->field_count; i++)
        size += array_bytes(command, &command->verb->fields[i]);
    return size;
}

int upload_create(const struct command *command)
{
    int fd = memfd_create("rasterd-upload", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    for (size_t i = 0; i < command->verb->field_count; i++) {
        const struct field *field = &command->verb->fields[i];
        size_t size = array_bytes(command, field);
        int result = size ? write_all(fd, array_get(command, field).values, size) : 0;
        if (result < 0) {
            close(fd);
            return result;
        }
    }
    return fd;
}

/* Reading any other kind of file could block. Asking for seals never does, so that comes first. */
int upload_check_memfd(const struct command *command, int fd, struct refusal *refusal)
{
    struct stat status;
    if (fcntl(fd, F_GET_SEALS) < 0 || fstat(fd, &status) < 0)
        return refuse(refusal, "%s: the descriptor sent with it is not a memfd", command->verb->name);
    uint64_t available = (uint64_t)status.st_size;
    for (const struct deferred *deferred = command->deferred; deferred; deferred = deferred->next) {
        size_t size = array_bytes(command, deferred->field);
        if (deferred->offset > available || size > available - deferred->offset) {
            refuse(refusal, "%zu bytes at offset %llu lie outside the memfd, which has %llu", size,
                   (unsigned long long)deferred->offset, (unsigned long long)available);
            return refuse_in_field(refusal, command->verb, deferred->field);
        }
    }
    return 0;
}

int upload_read(const struct command *command, const struct deferred *deferred, int fd, size_t start,
                void *bytes, size_t size, struct refusal *refusal)
{
    for (size_t done = 0; done < size;) {
        off_t offset = (off_t)(deferred->offset + start + done);
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, (char *)bytes + done, size - done, offset));
        if (got <= 0) {
            refuse(refusal, "the memfd %s", got == 0 ? "shrank while it was read" : "can't be read");
            return refuse_in_field(refusal, command->verb, deferred->field);
        }
        done += (size_t)got;
    }
    return 0;
}

/* The array is copied, never mapped, so that the client can't change it once it is checked. */
static int load_array(struct command *command, const struct deferred *deferred, int fd, struct arena *arena,
                      struct refusal *refusal)
{
    size_t size = array_bytes(command, deferred->field);
    char *values = arena_alloc(arena, size);
    if (!values)
        return refuse_memory(refusal);
    if (upload_read(command, deferred, fd, 0, values, size, refusal) < 0)
        return -EINVAL;
    array_set(command, deferred->field, (struct array){values, size / array_element(deferred->field)});
    return 0;
}

int upload_load(struct command *command, int fd, struct arena *arena, struct refusal *refusal)
{
    if (command->deferred && upload_check_memfd(command, fd, refusal) < 0)
        return -EINVAL;
    for (; command->deferred; command->deferred = command->deferred->next) {
        int result = load_array(command, command->deferred, fd, arena, refusal);
        if (result < 0)
            return result;
    }
    return command_validate_arrays(command, refusal);
}

static struct upload_pixels pixels_of(struct rasterd_integer width, struct rasterd_integer height,
                                      enum rasterd_format format, struct rasterd_bytes bytes)
{
    static const uint8_t depths[] = {
        [RASTERD_FORMAT_RGBA] = 4,  [RASTERD_FORMAT_RGB] = 3,  [RASTERD_FORMAT_GRAY] = 1,
        [RASTERD_FORMAT_GRAYA] = 2, [RASTERD_FORMAT_BGRA] = 4, [RASTERD_FORMAT_BGRX] = 4,
    };
    format = format ? format : RASTERD_FORMAT_RGBA;
    return (struct upload_pixels){(int)width.value, (int)height.value, format, depths[format], bytes};
}

struct upload_pixels upload_pixels(const struct command *command)
{
    const struct rasterd_asset *asset = &command->asset;
    const struct rasterd_bitmap *bitmap = &command->bitmap;
    return command->verb->kind == VERB_ASSET
               ? pixels_of(asset->w, asset->h, asset->format, asset->pixels)
               : pixels_of(bitmap->columns, bitmap->rows, bitmap->format, bitmap->pixels);
}

struct upload_patch upload_patch(const struct rasterd_bitmap *bitmap, size_t frame)
{
    if (frame == 0 || !bitmap->patches.count)
        return (struct upload_patch){0, 0, (int)bitmap->columns.value, (int)bitmap->rows.value};
    const double *numbers = bitmap->patches.values + 4 * (frame - 1);
    return (struct upload_patch){(int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3]};
}

static uint64_t frame_pixels(const struct rasterd_bitmap *bitmap)
{
    uint64_t count = 0;
    for (size_t i = 0; i < bitmap->delays.count; i++) {
        struct upload_patch patch = upload_patch(bitmap, i);
        count += (uint64_t)patch.width * (uint64_t)patch.height;
    }
    return count;
}

size_t upload_pixel_count(const struct command *command)
{
    if (command->verb->kind == VERB_BITMAP && command->bitmap.delays.count)
        return (size_t)frame_pixels(&command->bitmap);
    struct upload_pixels pixels = upload_pixels(command);
    return (size_t)pixels.width * (size_t)pixels.height;
}

static int check_plain(const char *key, const struct rasterd_points *list, bool whole,
                       struct refusal *refusal)
{
    for (size_t i = 0; i < list->count; i++)
        if ((list->percent && list->percent[i]) || (whole && list->values[i] != (int)list->values[i]))
            return refuse(refusal, "bitmap %s=: expected %snumbers without %% (item %zu of the list)", key,
                          whole ? "whole " : "", i + 1);
    return 0;
}

int upload_check_frames(const struct rasterd_bitmap *bitmap, struct refusal *refusal)
{
    size_t frames = bitmap->delays.count, numbers = frames ? 4 * (frames - 1) : 0;
    if (check_plain("delays", &bitmap->delays, false, refusal) < 0 ||
        check_plain("patches", &bitmap->patches, true, refusal) < 0)
        return -EINVAL;
    if (bitmap->patches.count && bitmap->patches.count != numbers)
        return refuse(refusal,
                      "bitmap patches=: expected X,Y,W,H for each frame after the first, which makes %zu "
                      "numbers; got %zu",
                      numbers, bitmap->patches.count);
    for (size_t i = 1; i < frames; i++) {
        struct upload_patch patch = upload_patch(bitmap, i);
        if (patch.x + patch.width > bitmap->columns.value || patch.y + patch.height > bitmap->rows.value)
            return refuse(refusal,
                          "bitmap patches=: that of frame %zu, %d,%d,%d,%d, reaches beyond the picture",
                          i + 1, patch.x, patch.y, patch.width, patch.height);
    }
    if (frame_pixels(bitmap) > LIMIT_FILM_PIXELS)
        return refuse(refusal, "bitmap: the frames of an animation may have at most %d megapixels together",
                      LIMIT_FILM_PIXELS / 1000000);
    return 0;
}
