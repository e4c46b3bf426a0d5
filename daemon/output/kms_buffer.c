#include <errno.h>
#include <sys/mman.h>

#include "output/kms_card.h"

static int add_and_map(struct kms_buffer *buffer, int fd, int width, int height, const struct format *format)
{
    const uint32_t handles[4] = {buffer->handle}, pitches[4] = {buffer->pitch}, offsets[4] = {0};
    int result =
        drmModeAddFB2(fd, width, height, format->fourcc, handles, pitches, offsets, &buffer->framebuffer, 0);
    if (result < 0)
        return result;

    uint64_t offset;
    result = drmModeMapDumbBuffer(fd, buffer->handle, &offset);
    if (result < 0)
        return result;
    void *memory = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    if (memory == MAP_FAILED)
        return -errno;
    buffer->memory = memory;
    return 0;
}

int kms_buffer_init(struct kms_buffer *buffer, int fd, int width, int height, const struct format *format)
{
    *buffer = (struct kms_buffer){0};
    int result = drmModeCreateDumbBuffer(fd, width, height, format->bytes * 8, 0, &buffer->handle,
                                         &buffer->pitch, &buffer->size);
    if (result == 0)
        result = add_and_map(buffer, fd, width, height, format);
    if (result < 0)
        kms_buffer_finish(buffer, fd);
    return result;
}

void kms_buffer_finish(struct kms_buffer *buffer, int fd)
{
    if (buffer->memory)
        munmap(buffer->memory, buffer->size);
    if (buffer->handle)
        drmModeDestroyDumbBuffer(fd, buffer->handle);
    *buffer = (struct kms_buffer){0};
}
