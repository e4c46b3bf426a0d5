#include "protocol/validate.h"

#include <errno.h>
#include <math.h>

#include "protocol/limits.h"
#include "protocol/number.h"
#include "protocol/paint.h"
#include "protocol/path.h"
#include "protocol/transform.h"
#include "protocol/utf8.h"
#include "protocol/value.h"

int refuse_in_field(struct refusal *refusal, const struct verb *verb, const struct field *field)
{
    bool is_key = field >= verb->fields + verb->positional_count;
    return refuse(refusal, "%s %s: %s", verb->name, is_key ? field->name : field->label, refusal->message);
}

/* A NaN is in no range. */
static bool in_range(const struct field *field, double value)
{
    return (field->flags & FIELD_ABOVE ? value > field->min : value >= field->min) &&
           (field->flags & FIELD_BELOW ? value < field->max : value <= field->max);
}

static int refuse_number(struct refusal *refusal, const struct field *field, double value)
{
    struct numeral numeral = numeral_of_double(value);
    refuse_value(refusal, field, scan_of(numeral.text));
    /* What a field allows is told without its type's own far limit. */
    double bound = value > field->max ? field->max : field->min;
    if (isfinite(value) && fabs(bound) > LIMIT_IMAGE_SIDE)
        refuse_more(refusal, ", which is past the limit of %s", numeral_of_double(bound).text);
    return -EINVAL;
}

int number_validate(const struct field *field, double value, struct refusal *refusal)
{
    return in_range(field, value) ? 0 : refuse_number(refusal, field, value);
}

int refuse_code(struct refusal *refusal, const struct field *field, uint32_t code)
{
    return refuse(refusal, "expected %s; got the unknown code %u", field->allowed, code);
}

int length_validate(const struct field *field, const struct rasterd_length *length, struct refusal *refusal)
{
    if (length->unit != RASTERD_UNIT_PIXELS && length->unit != RASTERD_UNIT_PERCENT)
        return refuse(refusal, "a length's unit is pixels or percent, not code %u", length->unit);
    return number_validate(field, length->value, refusal);
}

static int check_integer(const struct field *field, int64_t value, struct refusal *refusal)
{
    if (field_integer_word(field, value))
        return 0;
    if (field->one_of && !(value >= 0 && value < 32 && field->one_of >> value & 1))
        return refuse_value(refusal, field, scan_of(numeral_of_double((double)value).text));
    return number_validate(field, (double)value, refusal);
}

static int check_vector(const struct field *field, const struct rasterd_vector *vector,
                        struct refusal *refusal)
{
    const double values[] = {vector->x, vector->y, vector->z};
    for (size_t i = 0; i < 3; i++)
        if (!in_range(field, values[i]))
            return refuse_number(refusal, field, values[i]);
    return 0;
}

int color_validate(const struct rasterd_color *color, struct refusal *refusal)
{
    const float channels[] = {color->r, color->g, color->b, color->a};
    for (size_t i = 0; i < 4; i++)
        if (!(channels[i] >= 0 && channels[i] <= 1))
            return refuse(refusal, "a colour's channels are finite numbers from 0 to 1; got %s",
                          numeral_of_float(channels[i]).text);
    return 0;
}

static int check_clip_path(const char *data, struct refusal *refusal)
{
    if (scan_done(scan_trimmed(scan_of(data))))
        return refuse(refusal, "the path data is empty");
    return path_parse(data, NULL, refusal);
}

static int check_clip(const struct field *field, const struct rasterd_clip *clip, struct refusal *refusal)
{
    if (clip->kind == RASTERD_CLIP_PATH && clip->path)
        return check_clip_path(clip->path, refusal);
    if (clip->kind != RASTERD_CLIP_RECT || !clip->rect)
        return refuse_code(refusal, field, clip->kind);
    const struct rasterd_length *sides[] = {&clip->rect->x, &clip->rect->y, &clip->rect->w, &clip->rect->h};
    for (size_t i = 0; i < 4; i++)
        if (length_validate(field, sides[i], refusal) < 0)
            return -EINVAL;
    if (clip->rect->w.value < 0 || clip->rect->h.value < 0)
        return refuse(refusal, "W and H of rect(X,Y,W,H) must be at least 0");
    return 0;
}

static int check_string(struct scan text, bool is_name, struct refusal *refusal)
{
    size_t limit = is_name ? LIMIT_NAME_BYTES : LIMIT_TEXT_BYTES;
    if (scan_length(text) > limit)
        return refuse(refusal, "%zu bytes are too long; the limit is %zu", scan_length(text), limit);
    for (struct scan rest = text; !scan_done(rest);) {
        uint32_t character;
        rest.at += utf8_decode(rest.at, scan_length(rest), &character);
        if (character == UTF8_INVALID)
            return refuse(refusal, "\"%s\" is not valid UTF-8", excerpt(text.at, scan_length(text)).text);
        if (is_name && utf8_is_control(character))
            return refuse(refusal, "a name can't hold the control character U+%04X", character);
    }
    return 0;
}

int name_validate(const struct field *field, const char *name, struct refusal *refusal)
{
    if (!*name && !(field->flags & FIELD_EMPTY))
        return refuse(refusal, "a name can't be empty");
    return check_string(scan_of(name), true, refusal);
}

int layer_name_validate(const char *name, struct refusal *refusal)
{
    struct scan whole = scan_of(name);
    if (check_string(whole, true, refusal) < 0)
        return -EINVAL;
    if (scan_equals(whole, "-"))
        return refuse(refusal, "\"-\" can't name a layer, because events use it for none");
    for (size_t depth = 1;; depth++) {
        struct scan part = {name, strchrnul(name, '/')};
        if (scan_done(part) || scan_equals(part, ".") || scan_equals(part, ".."))
            return refuse(
                refusal,
                "\"%s\" is not a layer name: its parts are joined by /, and none can be empty, . or ..",
                excerpt(whole.at, scan_length(whole)).text);
        if (depth > LIMIT_LAYER_DEPTH)
            return refuse(refusal, "\"%s\" is nested too deep; the limit is %d layers",
                          excerpt(whole.at, scan_length(whole)).text, LIMIT_LAYER_DEPTH);
        if (part.end == whole.end)
            return 0;
        name = part.end + 1;
    }
}

static int check_points(const struct field *field, const struct rasterd_points *points,
                        struct refusal *refusal)
{
    size_t each = field->type == RASTERD_TYPE_POINTS ? 2 : 1;
    if (field->max_count && points->count > field->max_count)
        return refuse(refusal, "%zu %s are too many; the limit is %zu", (points->count + each - 1) / each,
                      each == 2 ? "points" : "lengths", field->max_count / each);
    if (points->count % each)
        return refuse(refusal, "expected %s; got an odd count of numbers, %zu", field->allowed,
                      points->count);
    if (points->count < field->min_count)
        return refuse(refusal, "expected at least %zu points; got %zu (a list with spaces needs quotes)",
                      field->min_count / 2, points->count / 2);
    for (size_t i = 0; i < points->count; i++)
        if (!in_range(field, points->values[i]))
            return refuse_number(refusal, field, points->values[i]);
    return 0;
}

static int check_array_count(const struct field *field, size_t count, struct refusal *refusal)
{
    if (count <= field->max_count)
        return 0;
    if (field->type == RASTERD_TYPE_BYTES)
        return refuse(refusal, "%zu bytes are too many; the limit is %zu", count, field->max_count);
    return refuse(refusal, "%zu numbers are too many; the limit for a mesh is %d triangles and %d vertices",
                  count, LIMIT_MESH_TRIANGLES, LIMIT_MESH_VERTICES);
}

static int check_text_field(const struct command *command, const struct field *field, const char *text,
                            struct refusal *refusal)
{
    switch (field->type) {
    case RASTERD_TYPE_NAME:
        return name_validate(field, text, refusal);
    case RASTERD_TYPE_LAYER:
        if (command->verb->kind == VERB_SCENE && strcmp(text, ".") == 0)
            return 0;
        return layer_name_validate(text, refusal);
    case RASTERD_TYPE_PATH:
        return path_parse(text, NULL, refusal);
    default:
        /* A file's name never leaves rasterctl, and may be any bytes. */
        if (field->flags & FIELD_LOCAL || command->verb->flags & VERB_FLAG_RASTERCTL)
            return 0;
        return check_string(scan_of(text), false, refusal);
    }
}

static int check_code(const struct field *field, uint32_t code, uint64_t highest, struct refusal *refusal)
{
    return code >= 1 && code <= highest ? 0 : refuse_code(refusal, field, code);
}

static int check_field(const struct command *command, const struct field *field, struct refusal *refusal)
{
    const void *value = command_value(command, field);
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        return length_validate(field, value, refusal);
    case RASTERD_TYPE_NUMBER:
        return number_validate(field, ((const struct rasterd_number *)value)->value, refusal);
    case RASTERD_TYPE_INTEGER:
        return check_integer(field, ((const struct rasterd_integer *)value)->value, refusal);
    case RASTERD_TYPE_DURATION:
        return number_validate(field, ((const struct rasterd_duration *)value)->seconds, refusal);
    case RASTERD_TYPE_SWITCH:
        return check_code(field, *(const uint32_t *)value, RASTERD_OFF, refusal);
    case RASTERD_TYPE_CHOICE:
        return check_code(field, *(const uint32_t *)value, field->word_count, refusal);
    case RASTERD_TYPE_SET:
        return check_code(field, *(const uint32_t *)value, ((uint64_t)1 << field->word_count) - 1, refusal);
    case RASTERD_TYPE_VECTOR:
        return check_vector(field, value, refusal);
    case RASTERD_TYPE_COLOR:
        return color_validate(value, refusal);
    case RASTERD_TYPE_PAINT:
        return paint_validate(field, value, refusal);
    case RASTERD_TYPE_CLIP:
        return check_clip(field, value, refusal);
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        return check_text_field(command, field, *(const char *const *)value, refusal);
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
        return check_points(field, value, refusal);
    case RASTERD_TYPE_TRANSFORM:
        return transform_validate(field, value, refusal);
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        return check_array_count(field, array_get(command, field).count, refusal);
    }
    return 0;
}

int field_validate(const struct command *command, const struct field *field, struct refusal *refusal)
{
    return check_field(command, field, refusal) < 0 ? refuse_in_field(refusal, command->verb, field) : 0;
}

static int check_remove(const struct command *command, struct refusal *refusal)
{
    const struct rasterd_remove *remove = &command->remove;
    bool is_layer = !remove->kind || remove->kind == RASTERD_KIND_LAYER;
    if (remove->scene && (is_layer || remove->kind == RASTERD_KIND_ASSET))
        return refuse(refusal, "remove: scene= needs kind=node, light, mesh or material");
    if (is_layer && layer_name_validate(remove->name, refusal) < 0)
        return refuse_in_field(refusal, command->verb, &command->verb->fields[0]);
    return 0;
}

bool inject_lacks_text(const struct rasterd_inject *inject)
{
    bool takes_text = inject->kind == RASTERD_INJECTION_SCAN || inject->kind == RASTERD_INJECTION_TEXT ||
                      inject->kind == RASTERD_INJECTION_TYPE;
    return takes_text && !inject->value && !inject->data && !inject->text;
}

int command_validate_whole(const struct command *command, uint64_t given, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    uint64_t missing = ~given & (((uint64_t)1 << verb->required_count) - 1);
    if (missing) {
        const struct field *field = &verb->fields[__builtin_ctzll(missing)];
        return refuse(refusal, "%s: missing %s (%s); usage: %s", verb->name, field->label, field->allowed,
                      verb->usage);
    }
    /* All that a widget's keys can need is id=, and it has one by itself. */
    for (uint64_t needy = verb->flags & VERB_FLAG_WIDGET ? 0 : given & verb->needy; needy;
         needy &= needy - 1) {
        const struct field *field = &verb->fields[__builtin_ctzll(needy)];
        if (!(given & field_bit(verb, field->needs)))
            return refuse(refusal, "%s: %s needs %s as well", verb->name, field->label, field->needs->label);
    }
    if (verb->kind == VERB_INJECT && command->inject.second && !command->inject.value)
        return refuse(refusal, "inject: SECOND needs VALUE as well");
    if (verb->kind == VERB_INJECT && inject_lacks_text(&command->inject))
        return refuse(refusal, "inject: the text is needed");
    return verb->kind == VERB_REMOVE ? check_remove(command, refusal) : 0;
}

int command_validate(const struct command *command, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    uint64_t given = 0;
    for (size_t i = 0; i < verb->field_count; i++) {
        if (!command_given(command, &verb->fields[i]))
            continue;
        given |= field_bit(verb, &verb->fields[i]);
        if (field_validate(command, &verb->fields[i], refusal) < 0)
            return -EINVAL;
    }
    return command_validate_whole(command, given, refusal);
}

int command_validate_for_socket(const struct command *command, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    if (verb->flags & VERB_FLAG_RASTERCTL)
        return refuse(refusal, "%s %s; use `rasterctl %s`", verb->name,
                      verb->positional_count ? "reads a file, and the daemon opens none"
                                             : "is not for the socket",
                      verb->usage);
    for (uint64_t local = verb->local; local; local &= local - 1) {
        size_t index = (size_t)__builtin_ctzll(local);
        const struct field *field = &verb->fields[index];
        if (!command_given(command, field))
            continue;
        if (index >= verb->positional_count)
            return refuse(refusal, "%s: %s is for rasterctl, and has no meaning on the socket", verb->name,
                          field->label);
        if (strcmp(*(const char *const *)command_value(command, field), "-") != 0)
            return refuse(refusal, "%s: the daemon opens no files; send `%s -`, or use `rasterctl %s %s`",
                          verb->name, verb->name, verb->name, field->label);
    }
    return 0;
}
