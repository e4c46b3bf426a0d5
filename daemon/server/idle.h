/*
 * What happens when nobody touches the screen: it dims and goes dark, subscribers hear of it, and the gesture
 * that wakes it does nothing else. It belongs to the loop's thread.
 */
#pragma once

#include "input/input.h"

struct server;

/* Shown every event, injected ones too, before it is routed. False means that it must go no further. */
bool idle_admits(struct server *server, const struct input_event *event);

/* After the timeline has been held, released or moved. */
void idle_look(struct server *server);
