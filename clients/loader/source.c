#include "clients/loader/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

static size_t read_stream(struct source *source, void *data, size_t size)
{
    size_t got = source->stream ? fread(data, 1, size, source->stream) : 0;
    if (source->stream && ferror(source->stream))
        fail(source->label, "%s", strerror(errno));
    return got;
}

void source_open(struct source *source, const char *path)
{
    if (strcmp(path, "-") == 0)
        *source = (struct source){.label = "standard input", .stream = stdin};
    else
        *source = (struct source){.label = path, .path = path, .stream = fopen(path, "rbe")};
    if (!source->stream)
        fail(path, "%s", strerror(errno));
    if (isatty(fileno(source->stream)))
        fail(source->label, "this is a terminal; name a file or pipe one in");
    source->ahead = source->start;
    source->ahead_size = read_stream(source, source->start, sizeof(source->start));
}

void source_init(struct source *source, const char *label, const void *data, size_t size)
{
    *source = (struct source){.label = label, .ahead = data, .ahead_size = size};
}

void source_finish(struct source *source)
{
    /* Whatever writes into a pipe would die of SIGPIPE over bytes after the picture's end. */
    while (source->stream && ftell(source->stream) < 0 &&
           read_stream(source, source->start, sizeof(source->start)))
        continue;
    if (source->path)
        fclose(source->stream);
    free(source->loaded);
}

size_t source_read_some(struct source *source, void *data, size_t size)
{
    if (!source->ahead_size) {
        size = read_stream(source, data, size);
        if (!size)
            source_fail_cut_off(source);
        return size;
    }
    size = size < source->ahead_size ? size : source->ahead_size;
    memcpy(data, source->ahead, size);
    source->ahead += size;
    source->ahead_size -= size;
    return size;
}

void source_read(struct source *source, void *data, size_t size)
{
    for (size_t done = 0; done < size;)
        done += source_read_some(source, (uint8_t *)data + done, size - done);
}

void source_skip(struct source *source, size_t size)
{
    uint8_t ignored[4096];
    while (size)
        size -= source_read_some(source, ignored, size < sizeof(ignored) ? size : sizeof(ignored));
}

static void check_size(const struct source *source, uint64_t size)
{
    if (size > LIMIT_IMAGE_FILE_BYTES)
        fail(source->label, "larger than the limit of %d bytes", LIMIT_IMAGE_FILE_BYTES);
}

void source_load(struct source *source)
{
    if (!source->stream || source->loaded)
        return;
    struct stat status;
    if (fstat(fileno(source->stream), &status) == 0)
        check_size(source, (uint64_t)status.st_size);
    size_t size = source->ahead_size, capacity = sizeof(source->start);
    uint8_t *data = memcpy(allocate(source->label, capacity, 1), source->ahead, size);
    do {
        capacity = 2 * capacity > LIMIT_IMAGE_FILE_BYTES ? LIMIT_IMAGE_FILE_BYTES + 1 : 2 * capacity;
        data = reallocate(source->label, data, capacity, 1);
        size += read_stream(source, data + size, capacity - size);
        check_size(source, size);
    } while (size == capacity);
    source->ahead = source->loaded = data;
    source->ahead_size = size;
}

void source_fail_cut_off(const struct source *source)
{
    fail(source->label, "the %s file is truncated", source->format);
}

void source_fail_damaged(const struct source *source, const char *cause)
{
    fail(source->label, "the %s file is damaged: %s", source->format, cause);
}
