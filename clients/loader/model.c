#include "clients/loader/model.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"

void *model_allocate(struct model *model, size_t count, size_t size)
{
    size_t bytes = 0;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : arena_alloc(&model->arena, bytes);
    if (!memory)
        fail(model->file.label, "out of memory");
    return memset(memory, 0, bytes);
}

char *model_format(struct model *model, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail(model->file.label, "out of memory");
    char *copy = memcpy(model_allocate(model, length + 1, 1), text, length + 1);
    free(text);
    return copy;
}

const uint32_t *model_sequence(struct model *model, size_t count)
{
    uint32_t *indices = model_allocate(model, count, sizeof(*indices));
    for (size_t i = 0; i < count; i++)
        indices[i] = i;
    return indices;
}

void model_add_influence(float joints[INFLUENCES], float weights[INFLUENCES], float joint, float weight)
{
    int weakest = 0;
    for (int i = 1; i < INFLUENCES; i++)
        weakest = weights[i] < weights[weakest] ? i : weakest;
    if (weight > weights[weakest]) {
        joints[weakest] = joint;
        weights[weakest] = weight;
    }
}

float clamp_unit(double value)
{
    return (float)fmin(fmax(value, 0), 1);
}

float srgb_from_linear(double value)
{
    value = clamp_unit(value);
    return clamp_unit(value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055);
}
