#include <errno.h>

#include "protocol/number.h"
#include "protocol/planes.h"
#include "protocol/upload.h"
#include "protocol/validate.h"
#include "protocol/validate_voxels.h"
#include "protocol/value.h"

static int check_floats(const struct field *field, struct array array, struct refusal *refusal)
{
    const float *values = array.values, low = (float)field->min, high = (float)field->max;
    for (size_t i = 0; i < array.count; i++) {
        if (values[i] >= low && values[i] <= high)
            continue;
        return refuse(refusal, "expected finite numbers from %s to %s; got %s (item %zu of the list)",
                      numeral_of_float(low).text, numeral_of_float(high).text,
                      numeral_of_float(values[i]).text, i + 1);
    }
    return 0;
}

/* `vertices` is 0 if it is not known. */
static int check_per_vertex(const struct field *field, size_t count, size_t vertices, struct refusal *refusal)
{
    for (size_t each = 1; each < 32; each++)
        if (field->one_of >> each & 1 && (vertices ? count == each * vertices : count % each == 0))
            return 0;
    int fewest = __builtin_ctz(field->one_of), most = 31 - __builtin_clz(field->one_of);
    refuse(refusal, "expected %d", fewest);
    if (most != fewest)
        refuse_more(refusal, " or %d", most);
    if (vertices)
        return refuse_more(refusal, " numbers for each of %zu vertices; got %zu numbers", vertices, count);
    return refuse_more(refusal, " numbers for each vertex; got %zu numbers", count);
}

static int check_indices(struct array array, const struct rasterd_floats *positions, struct refusal *refusal)
{
    const uint32_t *indices = array.values;
    size_t vertices = positions->count / 3;
    for (size_t i = 0; positions->values && i < array.count; i++)
        if (indices[i] >= vertices)
            return refuse(
                refusal,
                "index %u is out of range: there are %zu vertices, counted from 0 (item %zu of the list)",
                indices[i], vertices, i + 1);
    return 0;
}

static int check_array(const struct command *command, const struct field *field, struct refusal *refusal)
{
    const struct rasterd_floats *positions = &command->mesh.positions;
    struct array array = array_get(command, field);
    if (array.count == 0)
        return 0;
    if (field->type == RASTERD_TYPE_INDICES)
        return check_indices(array, positions, refusal);
    size_t vertices = command_value(command, field) == positions ? 0 : positions->count / 3;
    if (field->one_of && check_per_vertex(field, array.count, vertices, refusal) < 0)
        return -EINVAL;
    return check_floats(field, array, refusal);
}

static int check_times(const struct rasterd_floats *times, struct refusal *refusal)
{
    for (size_t i = 1; i < times->count; i++)
        if (times->values[i] < times->values[i - 1])
            return refuse(
                refusal, "keyframes times=: they must rise, but %s follows %s (item %zu of the list)",
                numeral_of_float(times->values[i]).text, numeral_of_float(times->values[i - 1]).text, i + 1);
    return 0;
}

static int check_lists(const struct command *command, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    for (size_t i = 0; i < verb->field_count; i++) {
        const struct field *field = &verb->fields[i];
        if (field->type == RASTERD_TYPE_FLOATS && check_floats(field, array_get(command, field), refusal) < 0)
            return refuse_in_field(refusal, verb, field);
    }
    if (verb->kind == VERB_VOXELS)
        return validate_voxels(&command->voxels, refusal);
    return verb->kind == VERB_KEYFRAMES ? check_times(&command->keyframes.times, refusal) : 0;
}

static int check_pixels(const struct command *command, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    const struct field *field = field_by_name(verb, "pixels", 6), *format = field_by_name(verb, "format", 6);
    struct upload_pixels pixels = upload_pixels(command);
    if (!command_given(command, field))
        return refuse(refusal, "%s: missing pixels= (%s)%s", verb->name, field->allowed,
                      verb->local ? ", or rasterctl's file=" : "");
    if (!pixels.width || !pixels.height)
        return refuse(refusal, "%s: pixels= needs w= and h= as well", verb->name);
    if (verb->kind == VERB_BITMAP && upload_check_frames(&command->bitmap, refusal) < 0)
        return -EINVAL;
    size_t expected = upload_pixel_count(command) * pixels.depth;
    if (pixels.bytes.count == expected)
        return 0;
    bool animated = verb->kind == VERB_BITMAP && command->bitmap.delays.count;
    refuse(refusal, "expected %zu bytes for %s%dx%d pixels of format=%s; got %zu", expected,
           animated ? "the frames of " : "", pixels.width, pixels.height, format->words[pixels.format - 1],
           pixels.bytes.count);
    return refuse_in_field(refusal, verb, field);
}

static int check_planes(const struct command *command, struct refusal *refusal)
{
    const struct rasterd_planes *planes = &command->planes;
    const struct field *format = field_by_name(command->verb, "format", 6);
    struct planes_layout layout = planes_layout(planes);
    if (planes->pixels.count == layout.bytes)
        return 0;
    refuse(refusal, "expected %zu bytes for %dx%d pixels of format=%s; got %zu", layout.bytes, layout.width,
           layout.height, format->words[planes->format ? planes->format - 1 : 0], planes->pixels.count);
    return refuse_in_field(refusal, command->verb, field_by_name(command->verb, "pixels", 6));
}

int command_validate_arrays(const struct command *command, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    if (upload_has_pixels(verb))
        return check_pixels(command, refusal);
    if (verb->kind == VERB_PLANES)
        return check_planes(command, refusal);
    if (verb->kind != VERB_MESH)
        return verb->flags & VERB_FLAG_SCENE ? check_lists(command, refusal) : 0;
    for (size_t i = 0; i < verb->field_count; i++)
        if (field_is_array(&verb->fields[i]) && check_array(command, &verb->fields[i], refusal) < 0)
            return refuse_in_field(refusal, verb, &verb->fields[i]);
    return 0;
}
