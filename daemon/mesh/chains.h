/* Joins edges into chains, so that dashes run on from one to the next. */
#pragma once

#include "mesh/stroke.h"

/* As stroke_trace for all of an instance's edges, but with their dashes. It may also give -ENOMEM. */
int chains_trace(const struct frame *frame, const struct instance *instance, stroke_sink *sink, void *data,
                 struct budget *budget, struct work *work);
