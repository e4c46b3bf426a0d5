#include "server/loading.h"

#include <errno.h>

#include "protocol/upload.h"
#include "server/access.h"
#include "server/connection.h"
#include "server/image_upload.h"
#include "server/scene_verbs_mesh.h"
#include "server/video.h"

static int join_chunks(struct loading *loading, struct work *work)
{
    struct assembler *assembler = &loading->connection->intake.reader.assembler;
    int error = work_yield(work);
    if (error) {
        assembler_finish(assembler);
        return error;
    }
    work_stand_aside(work);
    loading->reading.command = assembler_take(assembler, loading->arena);
    work_rejoin(work);
    return loading->reading.command ? work_yield(work) : -ENOMEM;
}

static int load(struct job *job, struct work *work)
{
    struct loading *loading = container_of(job, struct loading, job);
    const struct reading *reading = &loading->reading;
    struct budget *budget = &loading->connection->owner->budget;
    int error = reading->unjoined ? join_chunks(loading, work) : 0;
    if (error)
        return error;
    if (access_user_key(reading->command))
        return access_subject(loading->connection, reading->command, work, &loading->subject,
                              &loading->refusal);
    if (reading->verb->kind == VERB_PLANES)
        return video_load(reading->command, reading->fd, loading->arena, work, &loading->refusal);
    if (upload_has_pixels(reading->verb))
        return image_upload(reading->command, reading->fd, budget, work, &loading->image, &loading->refusal);
    return mesh_upload_load(reading->command, reading->fd, budget, work, &loading->upload, &loading->refusal);
}

static void end_loading(struct job *job, int error)
{
    struct loading *loading = container_of(job, struct loading, job);
    reader_discard_fd(&loading->connection->intake.reader, loading->reading.fd);
    loading->done(job, error);
}

void loading_start(struct loading *loading, struct batch *batch, struct reading *reading,
                   void (*done)(struct job *job, int error))
{
    struct connection *connection = batch->connection;
    *loading = (struct loading){
        .active = true, .done = done, .connection = connection, .reading = *reading, .arena = &batch->arena};
    loading->job =
        (struct job){load, end_loading, &connection->owner->account, LIMIT_BATCH_SECONDS * NS_PER_S};
    reading->fd = -1;
    reading->unjoined = false;
    pool_submit(connection->server->pool, &loading->job);
}

void loading_hand_over(const struct loading *loading, struct batch *batch)
{
    struct request *request = &batch->requests[batch->count - 1];
    request->upload = loading->upload;
    request->image = loading->image;
    if (request->image)
        batch->image_bytes +=
            (size_t)request->image->width * (size_t)request->image->height * sizeof(uint32_t);
}

void loading_discard(const struct loading *loading)
{
    mesh_upload_destroy(loading->upload);
    image_unref(loading->image);
}
