#include "protocol/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/validate.h"
#include "protocol/value.h"

/* 0 for a field that is no array or is not given. */
static size_t array_bytes(const struct command *command, const struct field *field)
{
    if (!field_is_array(field) || !command_given(command, field))
        return 0;
    return array_get(command, field).count * ARRAY_ELEMENT;
}

size_t upload_size(const struct command *command)
{
    size_t size = 0;
    for (size_t i = 0; command->verb->flags & VERB_FLAG_CHUNKED && i < command->verb->field_count; i++)
        size += array_bytes(command, &command->verb->fields[i]);
    return size;
}

static int write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));
        if (written < 0)
            return -errno;
        data += written;
        size -= (size_t)written;
    }
    return 0;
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
static int check_memfd(const struct command *command, int fd, struct refusal *refusal)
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

/* The array is copied, never mapped, so that the client can't change it once it is checked. */
static int load_array(struct command *command, const struct deferred *deferred, int fd, struct arena *arena,
                      struct refusal *refusal)
{
    size_t size = array_bytes(command, deferred->field);
    char *values = arena_alloc(arena, size);
    if (!values)
        return refuse_memory(refusal);
    for (size_t done = 0; done < size;) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, values + done, size - done, (off_t)(deferred->offset + done)));
        if (got <= 0) {
            refuse(refusal, "the memfd %s", got == 0 ? "shrank while it was read" : "can't be read");
            return refuse_in_field(refusal, command->verb, deferred->field);
        }
        done += (size_t)got;
    }
    array_set(command, deferred->field, (struct array){values, size / ARRAY_ELEMENT});
    return 0;
}

int upload_load(struct command *command, int fd, struct arena *arena, struct refusal *refusal)
{
    if (command->deferred && check_memfd(command, fd, refusal) < 0)
        return -EINVAL;
    for (; command->deferred; command->deferred = command->deferred->next) {
        int result = load_array(command, command->deferred, fd, arena, refusal);
        if (result < 0)
            return result;
    }
    return command_validate_arrays(command, refusal);
}
