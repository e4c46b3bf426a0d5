#include "server/checkpoint/record.h"

#include <errno.h>
#include <string.h>

#include "protocol/binary.h"
#include "protocol/validate.h"

struct record_header {
    uint32_t tag, size;
};

struct writer writer_within(const struct writer *outer)
{
    return (struct writer){
        .store = outer->store, .uid = outer->uid, .error = outer->error, .scribe = outer->scribe};
}

void writer_add(struct writer *writer, enum tag tag, const void *value, size_t size)
{
    buffer_append(&writer->bytes, &(struct record_header){tag, (uint32_t)size}, sizeof(struct record_header));
    if (size)
        buffer_append(&writer->bytes, value, size);
    if (writer->bytes.failed || writer->links.failed)
        writer->error = -ENOMEM;
}

void writer_add_command(struct writer *writer, const struct command *command)
{
    if (writer->scribe) {
        int error = writer->scribe->command(writer->scribe, command);
        writer->error = writer->error ? writer->error : error;
        return;
    }
    writer_add(writer, TAG_COMMAND, NULL, 0);
    size_t start = writer->bytes.length;
    if (writer->error || (writer->error = binary_encode(&writer->bytes, command, false)))
        return;
    uint32_t size = (uint32_t)(writer->bytes.length - start);
    memcpy(writer->bytes.data + start - sizeof size, &size, sizeof size);
}

static void add_link(struct writer *writer, enum tag tag, struct stamp name)
{
    buffer_append(&writer->links, &name, sizeof name);
    writer_add(writer, tag, &name, sizeof name);
}

static void put(struct writer *writer, enum tag tag, const void *bytes, size_t size,
                const struct buffer *links, struct stamp *stamp)
{
    struct stamp name;
    if (writer->error || writer->scribe ||
        (writer->error = store_put(writer->store, writer->uid, bytes, size, (const void *)links->data,
                                   links->length / sizeof name, &name)))
        return;
    add_link(writer, tag, name);
    if (stamp)
        *stamp = name;
}

void writer_add_bytes(struct writer *writer, enum tag tag, const void *bytes, size_t size,
                      struct stamp *stamp)
{
    put(writer, tag, bytes, size, &(struct buffer){0}, stamp);
}

void writer_add_blob(struct writer *writer, enum tag tag, struct writer *inner, struct stamp *stamp)
{
    if (inner->error)
        writer->error = inner->error;
    put(writer, tag, inner->bytes.length ? inner->bytes.data : "", inner->bytes.length, &inner->links, stamp);
    buffer_finish(&inner->bytes);
    buffer_finish(&inner->links);
}

bool writer_add_stamped(struct writer *writer, enum tag tag, const struct stamp *stamp)
{
    if (writer->scribe || (!writer->error && !store_keep(writer->store, *stamp)))
        return false;
    add_link(writer, tag, *stamp);
    return true;
}

int writer_commit(struct writer *root)
{
    int error = root->error ? root->error : store_commit(root->store, &root->bytes);
    if (error)
        store_abort(root->store);
    buffer_finish(&root->bytes);
    buffer_finish(&root->links);
    return error;
}

int source_render(const struct source *source, int (*render)(void *data, struct work *work), void *data)
{
    if (*source->render_time <= 0)
        return -ETIME;
    int64_t start = now_ns();
    work_limit(source->work, *source->render_time);
    int error = render(data, source->work);
    work_limit(source->work, 0);
    *source->render_time -= now_ns() - start;
    return error;
}

static size_t end_of(const struct buffer *records, const struct record *record)
{
    return record->value ? (size_t)(record->value - records->data) + record->size : 0;
}

bool record_next(const struct buffer *records, struct record *record)
{
    size_t at = end_of(records, record);
    struct record_header header;
    if (records->length - at < sizeof header)
        return false;
    memcpy(&header, records->data + at, sizeof header);
    at += sizeof header;
    if (records->length - at < header.size)
        return false;
    *record = (struct record){header.tag, header.size, records->data + at};
    return true;
}

int records_check(const struct buffer *records)
{
    struct record record = {0};
    while (record_next(records, &record))
        continue;
    return end_of(records, &record) == records->length ? 0 : -EBADMSG;
}

int record_value(const struct record *record, void *value, size_t size)
{
    if (record->size != size)
        return -EBADMSG;
    memcpy(value, record->value, size);
    return 0;
}

int record_command(const struct record *record, struct arena *arena, struct command **command)
{
    struct refusal refusal;
    int error = binary_decode(record->value, record->size, arena, command, &refusal);
    if (error)
        return error == -ENOMEM ? error : -EBADMSG;
    return (*command)->deferred || command_validate_for_socket(*command, &refusal) < 0 ? -EBADMSG : 0;
}

int record_get_bytes(const struct source *source, const struct record *record, struct buffer *bytes)
{
    struct stamp name;
    if (record_value(record, &name, sizeof name) < 0 || name.uid != source->owner->uid)
        return -EBADMSG;
    return store_get(source->store, name, bytes);
}

int record_get_records(const struct source *source, const struct record *record, struct buffer *records)
{
    int error = record_get_bytes(source, record, records);
    return error ? error : records_check(records);
}

bool record_find(const struct buffer *records, enum tag tag, struct record *record)
{
    for (*record = (struct record){0}; record_next(records, record);)
        if (record->tag == tag)
            return true;
    return false;
}
