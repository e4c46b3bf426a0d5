/* What the kinds of reel share while they measure or render, and each kind's part in that. */
#pragma once

#include "server/reel_recipe.h"
#include "server/styles.h"

/* A canvas, and a recipe's style on it. It points into itself, and belongs to one worker. */
struct easel {
    const struct reel_recipe *recipe;
    const struct reel_order *order;
    struct shapes shapes;
    struct pad pad;
    struct styles styles;
    struct chosen chosen; /* whose paints are yet to be resolved */
    double dashes[LIMIT_DASHES];
};

/* The style to draw with, moved by whole pixels. */
int easel_style(struct easel *easel, struct point shift, struct style *style);
/* The whole pixels of the layer, and of the clip, that a rectangle comes to lie on. */
struct box easel_box(const struct easel *easel, struct rect rect);
/* How far a stroke may stick out, in the drawing's own units. */
double easel_stroke_reach(const struct easel *easel);

/* As reel_recipe_measure, but -ENOENT without fonts. */
int ticker_measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal);
int clock_measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal);
int film_measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal);

/* These draw on the easel, and fill in all of the face but its sheet. */
int ticker_draw(struct easel *easel, struct reel_face *face);
int clock_draw(struct easel *easel, struct reel_face *face);
int film_draw(struct easel *easel, struct reel_face *face);
