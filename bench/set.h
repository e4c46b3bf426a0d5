/* The 3D scenes: each is a stage and all that it points to. Any failure ends the program with a message. */
#pragma once

#include "options.h"
#include "renderer.h"

#define SET_CUBES 1000

enum subject { SUBJECT_KNOT, SUBJECT_CUBES, SUBJECT_SHADOW };

struct recipe {
    enum subject subject;
    enum shading shading;
    int samples;
    int along, around; /* a knot's quads */
    const char *file;  /* of a model in the corpus, which takes the place of the knot */
};

/* Belongs to one thread at a time. */
struct set {
    struct stage stage;
    struct stage peer_stage; /* the same picture in as few draw calls as it takes */
    struct light light;
    struct shape shape, floor, merged;
    struct prop props[SET_CUBES + 1], peer_props[2];
    struct budget budget;
    struct image *textures[2];
    int frames; /* drawn so far, by anyone */
};

/* NULL if the recipe's file is absent. */
struct set *set_create(const struct recipe *recipe, const struct options *options);
void set_destroy(struct set *set);

/* Draws frames for so many nanoseconds, no two alike, and gives their mean time in milliseconds. */
double set_time_frames(struct set *set, struct renderer *renderer, int64_t duration);
/* The same for a tenth of a second. */
double set_time_round(struct set *set, struct renderer *renderer);
/* Has both draw one frame, and tells how well they agree. `name` is for --pictures. */
double set_compare(struct set *set, struct renderer *ours, struct renderer *theirs, const char *name,
                   const struct options *options);
