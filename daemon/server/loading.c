#include "server/loading.h"

#include "protocol/upload.h"
#include "server/connection.h"
#include "server/image_upload.h"
#include "server/scene_verbs_mesh.h"
#include "server/video.h"

static int load(struct job *job, struct work *work)
{
    struct loading *loading = container_of(job, struct loading, job);
    const struct reading *reading = &loading->reading;
    if (reading->verb->kind == VERB_PLANES)
        return video_load(reading->command, reading->fd, loading->arena, work, &loading->refusal);
    if (upload_has_pixels(reading->verb))
        return image_upload(reading->command, reading->fd, &loading->owner->budget, work, &loading->image,
                            &loading->refusal);
    return mesh_upload_load(reading->command, reading->fd, &loading->owner->budget, work, &loading->upload,
                            &loading->refusal);
}

static void end_loading(struct job *job, int error)
{
    struct loading *loading = container_of(job, struct loading, job);
    reader_discard_fd(loading->reader, loading->reading.fd);
    loading->done(job, error);
}

void loading_start(struct loading *loading, struct batch *batch, struct reading *reading,
                   void (*done)(struct job *job, int error))
{
    struct owner *owner = batch->connection->owner;
    *loading = (struct loading){.active = true, .owner = owner, .reading = *reading, .arena = &batch->arena};
    loading->done = done;
    loading->reader = &batch->connection->intake.reader;
    loading->job = (struct job){load, end_loading, &owner->account, LIMIT_BATCH_SECONDS * NS_PER_S};
    reading->fd = -1;
    pool_submit(batch->connection->server->pool, &loading->job);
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
    if (loading->upload)
        mesh_upload_destroy(loading->upload);
    image_unref(loading->image);
}
