/* Carries out commands. Most are only sent; the verbs below need work on this side of the socket. */
#pragma once

#include "clients/rasterctl/session.h"

/* Files that the command names must be resolved already. */
enum status execute(struct session *session, const struct command *command);

/* Selects $RASTERD_LAYER, if it is set. */
enum status execute_default_layer(struct session *session);

enum status asset_execute(struct session *session, const struct command *command);
enum status calibrate_execute(struct session *session, const struct command *command);
enum status doctor_execute(struct session *session);
enum status dump_execute(struct session *session, const struct command *command);
enum status events_execute(struct session *session, const struct command *command);
enum status image_execute(struct session *session, const struct command *command);
enum status model_execute(struct session *session, const struct command *command);
enum status screenshot_execute(struct session *session, const struct command *command);
enum status terrain_execute(struct session *session, const struct command *command);
enum status trace_execute(struct session *session, const struct command *command);
enum status video_execute(struct session *session, const struct command *command);
