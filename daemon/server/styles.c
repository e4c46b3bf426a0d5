#include "server/styles.h"

#include "protocol/transform.h"
#include "server/tracing.h"

static void apply_stroke_keys(struct chosen *chosen, const struct pad *pad, const struct rasterd_style *keys)
{
    static const enum cap caps[] = {
        [RASTERD_CAP_BUTT] = CAP_BUTT, [RASTERD_CAP_ROUND] = CAP_ROUND, [RASTERD_CAP_SQUARE] = CAP_SQUARE};
    static const enum join joins[] = {[RASTERD_JOIN_MITER] = JOIN_MITER,
                                      [RASTERD_JOIN_ROUND] = JOIN_ROUND,
                                      [RASTERD_JOIN_BEVEL] = JOIN_BEVEL};
    struct style *style = &chosen->style;
    if (keys->stroke.kind)
        chosen->stroke = &keys->stroke;
    if (keys->width.unit)
        style->width = length_resolve(keys->width, pad->shorter);
    if (keys->cap)
        style->cap = caps[keys->cap];
    if (keys->join)
        style->join = joins[keys->join];
    if (keys->miter.given)
        style->miter_limit = keys->miter.value;
    if (keys->dash.values)
        chosen->dash = &keys->dash;
    if (keys->dashoffset.unit)
        style->dashes.offset = length_resolve(keys->dashoffset, pad->shorter);
}

static void apply_transform(struct style *style, const struct pad *pad,
                            const struct rasterd_transform *transform)
{
    double m[6];
    transform_resolve(transform, pad->width, pad->height, m);
    style->transform =
        matrix_multiply(&style->transform, &(struct matrix){m[0], m[1], m[2], m[3], m[4], m[5]});
}

static struct clip *apply_clip(struct chosen *chosen, struct pad *pad, const struct rasterd_clip *clip)
{
    if (clip->kind == RASTERD_CLIP_RECT) {
        const struct rasterd_clip_rect *rect = clip->rect;
        return clip_to_rect(&pad->canvas, pad_rect(pad, rect->x, rect->y, rect->w, rect->h), &chosen->style);
    }
    struct tracing tracing = {pad, .data = clip->path};
    return clip_to_path(&pad->canvas, (struct path){tracing_data, &tracing}, chosen->clip_even_odd,
                        &chosen->style);
}

void chosen_apply(struct chosen *chosen, struct pad *pad, const struct rasterd_style *keys)
{
    static const enum blend blends[] = {
        [RASTERD_BLEND_OVER] = BLEND_OVER,         [RASTERD_BLEND_SOURCE] = BLEND_SOURCE,
        [RASTERD_BLEND_ERASE] = BLEND_ERASE,       [RASTERD_BLEND_ADD] = BLEND_ADD,
        [RASTERD_BLEND_MULTIPLY] = BLEND_MULTIPLY, [RASTERD_BLEND_SCREEN] = BLEND_SCREEN,
    };
    struct style *style = &chosen->style;
    apply_stroke_keys(chosen, pad, keys);
    if (keys->fill.kind)
        chosen->fill = &keys->fill;
    if (keys->rule)
        style->even_odd = keys->rule == RASTERD_RULE_EVENODD;
    if (keys->cliprule)
        chosen->clip_even_odd = keys->cliprule == RASTERD_RULE_EVENODD;
    if (keys->opacity.given)
        style->opacity *= keys->opacity.value;
    if (keys->blend)
        style->blend = blends[keys->blend];
    if (keys->aa)
        style->aliased = keys->aa == RASTERD_OFF;
    if (keys->transform.count)
        apply_transform(style, pad, &keys->transform);
    chosen->clip = keys->clip.kind ? apply_clip(chosen, pad, &keys->clip) : NULL;
}

void styles_init(struct styles *styles)
{
    styles->depth = 0;
    styles->pushes[0] = NULL;
    styles->levels[0] = (struct chosen){STYLE_DEFAULT};
}

/* `depth` is that of `pushed`, and at most the limit on nested pushes. */
static void enter(struct styles *styles, struct pad *pad, const struct pushed *pushed, int depth)
{
    if (!pushed || (depth <= styles->depth && styles->pushes[depth] == pushed)) {
        for (; styles->depth > depth; styles->depth--)
            clip_release(&pad->canvas, styles->levels[styles->depth].clip);
        return;
    }
    enter(styles, pad, pushed->outer, depth - 1);
    styles->depth = depth;
    styles->pushes[depth] = pushed;
    styles->levels[depth] = styles->levels[depth - 1];
    chosen_apply(&styles->levels[depth], pad, command_style(pushed->command));
}

const struct chosen *styles_enter(struct styles *styles, struct pad *pad, const struct pushed *pushed)
{
    if (pushed != styles->pushes[styles->depth]) {
        int depth = 0;
        for (const struct pushed *level = pushed; level; level = level->outer)
            depth++;
        enter(styles, pad, pushed, depth);
    }
    return &styles->levels[styles->depth];
}
