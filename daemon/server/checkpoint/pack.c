#include "server/checkpoint/pack.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lz4.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#define BLOB_MAGIC "BLOB"

/* Other services fail when /run is full, so we leave them an eighth of it, or this much. */
#define SPARE_BYTES (16 << 20)

enum { NUMBER_DIGITS = 16 };

struct blob_header {
    char magic[4];
    uint32_t checksum; /* of the rest of the header */
    struct stamp name;
    uint32_t packed_size, size;
};

struct pack_name {
    char text[sizeof PACK_PREFIX + NUMBER_DIGITS];
};

static struct pack_name pack_name(uint64_t number)
{
    struct pack_name name;
    (void)snprintf(name.text, sizeof name.text, PACK_PREFIX "%016" PRIx64, number);
    return name;
}

struct stamp blob_name(uint32_t uid, const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct stamp){hash.low64, (uint32_t)hash.high64, uid};
}

static uint64_t number_of(const struct dirent *entry)
{
    return strtoull(entry->d_name + strlen(PACK_PREFIX), NULL, 16);
}

static int is_pack(const struct dirent *entry)
{
    return strlen(entry->d_name) == strlen(PACK_PREFIX) + NUMBER_DIGITS &&
           strcmp(entry->d_name, pack_name(number_of(entry)).text) == 0;
}

int packs_list(const struct directory *directory, int (*found)(void *data, uint64_t number), void *data)
{
    struct dirent **entries;
    int count = scandirat(directory->fd, ".", &entries, is_pack, alphasort), error = 0;
    if (count < 0)
        return -errno;
    for (int i = 0; i < count; i++) {
        error = error ? error : found(data, number_of(entries[i]));
        free(entries[i]);
    }
    free(entries);
    return error;
}

int pack_create(const struct directory *directory, uint64_t number)
{
    struct statvfs space;
    if (fstatvfs(directory->fd, &space) == 0 && space.f_bavail < space.f_blocks / 8 &&
        (uint64_t)space.f_bavail * space.f_frsize < SPARE_BYTES)
        return -ENOSPC;
    return directory_create_file(directory, pack_name(number).text);
}

int pack_open(const struct directory *directory, uint64_t number, int access)
{
    return directory_open_file(directory, pack_name(number).text, access);
}

void pack_remove(const struct directory *directory, uint64_t number)
{
    unlinkat(directory->fd, pack_name(number).text, 0);
}

uint64_t pack_size(const struct directory *directory, uint64_t number)
{
    struct stat file;
    return fstatat(directory->fd, pack_name(number).text, &file, AT_SYMLINK_NOFOLLOW) == 0
               ? (uint64_t)file.st_size
               : 0;
}

static uint32_t header_checksum(const struct blob_header *header)
{
    size_t start = offsetof(struct blob_header, name);
    return (uint32_t)XXH3_64bits((const char *)header + start, sizeof *header - start);
}

static bool header_valid(const struct blob_header *header)
{
    return memcmp(header->magic, BLOB_MAGIC, sizeof header->magic) == 0 &&
           header->checksum == header_checksum(header) && header->size <= BLOB_MAX_BYTES &&
           header->packed_size <= LZ4_COMPRESSBOUND(BLOB_MAX_BYTES);
}

bool pack_find(int fd, uint64_t from, uint64_t end, struct stamp *name, struct extent *extent)
{
    struct blob_header header;
    char window[1024];
    while (from + sizeof header <= end) {
        size_t size = end - from < sizeof window ? (size_t)(end - from) : sizeof window;
        if (file_read(fd, window, size, from) < 0)
            return false;
        for (size_t at = 0; at + sizeof header <= size; at++, from++) {
            memcpy(&header, window + at, sizeof header);
            if (header_valid(&header) && from + sizeof header + header.packed_size <= end) {
                *name = header.name;
                *extent = (struct extent){from, sizeof header + header.packed_size};
                return true;
            }
        }
    }
    return false;
}

static char *make_room(struct buffer *buffer, size_t size)
{
    buffer->length = 0;
    buffer->failed = false;
    return buffer_reserve(buffer, size + 1);
}

int pack_write(int fd, struct extent *extent, struct stamp name, const void *bytes, size_t size,
               struct buffer *scratch)
{
    if (size > BLOB_MAX_BYTES)
        return -EFBIG;
    struct blob_header header = {BLOB_MAGIC, .name = name, .size = (uint32_t)size};
    int room = LZ4_compressBound((int)size);
    char *stored = make_room(scratch, sizeof header + (size_t)room);
    if (!stored)
        return -ENOMEM;
    header.packed_size = (uint32_t)LZ4_compress_default(bytes, stored + sizeof header, (int)size, room);
    header.checksum = header_checksum(&header);
    memcpy(stored, &header, sizeof header);
    extent->size = sizeof header + header.packed_size;
    return file_write(fd, stored, extent->size, extent->offset);
}

int pack_read(int fd, struct extent extent, struct stamp name, struct buffer *bytes, struct buffer *scratch)
{
    struct blob_header header;
    char *stored = make_room(scratch, extent.size);
    if (!stored)
        return -ENOMEM;
    if (file_read(fd, stored, extent.size, extent.offset) < 0)
        return -EBADMSG;
    memcpy(&header, stored, sizeof header);
    if (!header_valid(&header))
        return -EBADMSG;
    char *unpacked = make_room(bytes, header.size);
    if (!unpacked)
        return -ENOMEM;
    int size = LZ4_decompress_safe(stored + sizeof header, unpacked, (int)(extent.size - sizeof header),
                                   (int)header.size);
    if (size < 0)
        return -EBADMSG;
    bytes->length = (size_t)size;
    struct stamp found = blob_name(name.uid, unpacked, bytes->length);
    return memcmp(&found, &name, sizeof name) == 0 ? 0 : -EBADMSG;
}
