/* The protocol's lengths as a layer's, and back. */
#pragma once

#include "model/layer.h"
#include "protocol/command.h"

static inline struct measure measure_of(struct rasterd_length length)
{
    return (struct measure){length.value, length.unit == RASTERD_UNIT_PERCENT};
}

static inline struct rasterd_length length_of(struct measure measure)
{
    return measure.percent ? RASTERD_PERCENT(measure.value) : RASTERD_PX(measure.value);
}
