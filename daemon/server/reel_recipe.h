/* All that is needed to render a reel's faces, and the rendering. On workers. */
#pragma once

#include "model/layer.h"
#include "protocol/command.h"
#include "server/shapes.h"

struct film_frame {
    int64_t end;      /* from the start of a loop */
    struct box patch; /* the pixels that it replaces */
    size_t offset;    /* of those in the film's image */
    size_t key;       /* the last frame up to this one that replaces all */
};

/* Constant once it is measured, but for the reel's own part and the stamp. */
struct reel_recipe {
    struct reel reel;
    struct budget *budget;
    struct arena arena;
    struct shape shape; /* with copies and references of its own */
    struct size size;   /* of the layer */
    int screen_height;
    struct film_frame *frames;
    size_t frame_count;
    struct stamp stamp;
};

static inline struct reel_recipe *reel_recipe_of(const struct reel *reel)
{
    return container_of(reel, struct reel_recipe, reel);
}

/* For which moment a face is rendered, and with what. */
struct reel_order {
    int64_t time, wall_lead;
    struct reel_face previous; /* lent; all zeros if there is none */
    enum isa isa;
    struct fonts *fonts;
    struct work *work;
};

/* Whether the drawing moves, or as a ticker may. */
static inline bool reel_recipe_suits(const struct command *command)
{
    enum verb_kind kind = command->verb->kind;
    return kind == VERB_CLOCK || (kind == VERB_BITMAP && command->bitmap.delays.count) ||
           (kind == VERB_TEXT &&
            (command->text.overflow == RASTERD_OVERFLOW_SCROLL || command->text.speed.unit));
}

/* Release it with reel_unref. NULL if memory is refused. */
struct reel_recipe *reel_recipe_create(const struct shape *shape, struct size size, int screen_height,
                                       struct budget *budget);

enum { REEL_STILL = 1 };

/*
 * Finds the reel's place, which may be empty. Gives 0; REEL_STILL for text that fits; -EINVAL with the
 * refusal filled in; -ENOMEM, or the error of work_yield.
 */
int reel_recipe_measure(struct reel_recipe *recipe, const struct reel_order *order, struct refusal *refusal);
/* Gives the caller a face that serves at the order's time. */
int reel_recipe_render(const struct reel_recipe *recipe, const struct reel_order *order,
                       struct reel_face *face);
