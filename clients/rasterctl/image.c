#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/uploads.h"
#include "protocol/validate.h"

static struct rasterd_length length_in(const struct message *message, const char *key)
{
    const char *text = message_text(message, key);
    if (!text)
        return (struct rasterd_length){0};
    return strchr(text, '%') ? RASTERD_PERCENT(strtod(text, NULL)) : RASTERD_PX(strtod(text, NULL));
}

static void take_answer(struct lineage *lineage, const struct message *message)
{
    if (message->kind == MESSAGE_SCREEN) {
        lineage->screen_width = message_number(message, "width", 0);
        lineage->screen_height = message_number(message, "height", 0);
    }
    int level =
        message->kind == MESSAGE_EXTENT && message->subject ? lineage_level(lineage, message->subject) : -1;
    if (level >= 0) {
        lineage->sizes[level].w = length_in(message, "w");
        lineage->sizes[level].h = length_in(message, "h");
    }
    if (level == 0) {
        lineage->made_width = message_number(message, "screen_w", 0);
        lineage->made_height = message_number(message, "screen_h", 0);
    }
}

/* On a connection of its own, the answer doesn't wait for what a script has sent before. */
static enum status ask_daemon(const struct session *session, struct lineage *lineage)
{
    struct refusal refusal;
    if (layer_name_validate(lineage->path, &refusal) < 0)
        return fail(session->failure, STATUS_REFUSED, "image id=: %s", refusal.message);

    struct session aside;
    session_init(&aside, session->options, session->failure);
    enum status status =
        session_send(&aside, &(struct command){.verb = &verbs[VERB_INFO], .info.layer = lineage->path});
    const struct rasterd_message *answer;
    while (!status && !(status = session_receive(&aside, &answer)) &&
           received_message(answer)->kind != MESSAGE_DAEMON)
        take_answer(lineage, received_message(answer));
    session_finish(&aside);
    return status;
}

static enum status describe_view(const struct session *session, const struct rasterd_image *image, char *view,
                                 size_t size)
{
    struct lineage lineage;
    tracker_locate(&session->tracker, &image->as_target, &lineage);
    lineage.screen_width = session->options->width;
    lineage.screen_height = session->options->height;
    enum status status = session->options->print ? STATUS_OK : ask_daemon(session, &lineage);
    if (status)
        return status;

    double width, height, m[6];
    tracker_amend(&session->tracker, &lineage);
    lineage_size(&lineage, &width, &height);
    tracker_transform(&session->tracker, &image->transform, width, height, m);
    snprintf(view, size, "%a %a %a %a %a %a %a %a", width, height, m[0], m[1], m[2], m[3], m[4], m[5]);
    return STATUS_OK;
}

enum status image_execute(struct session *session, const struct command *command)
{
    /* A file that can't be read needs no daemon to say so. */
    const struct rasterd_image *image = &command->image;
    if (strcmp(image->file, "-") != 0 && access(image->file, R_OK) < 0)
        return fail(session->failure, STATUS_REFUSED, "%s: %s", image->file, strerror(errno));

    char view[256];
    enum status status = describe_view(session, image, view, sizeof(view));
    if (status)
        return status;
    struct command placement = {.verb = command->verb,
                                .image = {.file = "-",
                                          .animate = image->animate,
                                          .loops = image->loops,
                                          .as_placement = image->as_placement}};
    struct command rest = {.verb = command->verb,
                           .image = {.as_style = image->as_style, .as_target = image->as_target}};
    return upload_through_loader(session, &(struct upload){&placement, image->file, view, &rest});
}

enum status asset_execute(struct session *session, const struct command *command)
{
    const struct rasterd_asset *asset = &command->asset;
    if (asset->pixels.values || asset->format || asset->more)
        return fail(session->failure, STATUS_REFUSED, "asset: file= can't go with pixels=, format= or more=");
    return upload_through_loader(session, &(struct upload){command, asset->name, asset->file});
}
